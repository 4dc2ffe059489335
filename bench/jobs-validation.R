# Times 200 bootstrap samples of validate_fit() beside rms::validate() on the same ML model, on one
# thread each, and shows that both give the same answer.
# Usage: Rscript bench/jobs-validation.R

options(rarelogit.threads = 1L)
set.seed(1)

# CPU seconds per call after a first one, repeating quick calls until a second has passed.
cpu <- function(job) {
  clock <- function() sum(proc.time()[c("user.self", "sys.self")])
  value <- job()
  started <- clock()
  calls <- 0L
  while (calls == 0L || clock() - started < 1) {
    job()
    calls <- calls + 1L
  }
  list(value = value, seconds = (clock() - started) / calls)
}

x <- sqrt(0.7) * matrix(rnorm(2000 * 20), 2000) + sqrt(0.3) * rnorm(2000)
models <- list(
  "birthwt, 189 x 8" = list(
    formula = low ~ age + lwt + race + smoke + ptl + ht + ui,
    data = transform(MASS::birthwt, race = factor(race))
  ),
  "cohort, 2,000 x 20" = list(
    formula = y ~ .,
    data = data.frame(y = rbinom(2000, 1, plogis(-2 + x[, 1:6] %*% rep(c(0.6, -0.4, 0.3), 2))), x)
  )
)
for (name in names(models)) {
  model <- models[[name]]
  fit <- rarelogit::logit_ml(model$formula, model$data)
  peer_fit <- rms::lrm(model$formula, model$data, x = TRUE, y = TRUE)
  ours <- cpu(function() rarelogit::validate_fit(fit, replicates = 200))
  peer <- cpu(function() rms::validate(peer_fit, B = 200))
  theirs <- unclass(peer$value)[c("Dxy", "Slope"), "index.corrected"]
  cat(sprintf(
    paste0(
      "%s\n  rarelogit %.3f s, rms %.2f s: %.0f times faster (target 20)\n",
      "  corrected AUC %.3f and %.3f; slope %.3f and %.3f\n"
    ),
    name, ours$seconds, peer$seconds, peer$seconds / ours$seconds,
    ours$value$corrected[1L], (1 + theirs[[1L]]) / 2, ours$value$corrected[3L], theirs[[2L]]
  ))
}
