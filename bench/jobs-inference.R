# Times backward elimination and a scan of exposures beside logistf, on one thread each, and checks
# that both sides give the same answer.
# Usage: Rscript bench/jobs-inference.R

options(rarelogit.threads = 1L)
set.seed(1)

# CPU seconds per call, repeating quick calls until a second has passed.
cpu <- function(job) {
  clock <- function() sum(proc.time()[c("user.self", "sys.self")])
  started <- clock()
  calls <- 0L
  while (calls == 0L || clock() - started < 1) {
    value <- job()
    calls <- calls + 1L
  }
  list(value = value, seconds = (clock() - started) / calls)
}

report <- function(job, ours, peer) {
  cat(sprintf(
    "%s\n  rarelogit %.4f s, logistf %.1f s: %.0f times faster (target 100)\n",
    job, ours, peer, peer / ours
  ))
}

# Normal predictors with correlation 0.3, of which the first `signals` have an effect.
cohort <- function(n, p, signals) {
  x <- sqrt(0.7) * matrix(rnorm(n * p), n) + sqrt(0.3) * rnorm(n)
  beta <- c(rep_len(c(0.6, -0.4, 0.3), signals), numeric(p - signals))
  data.frame(y = rbinom(n, 1, plogis(-2.5 + drop(x %*% beta))), x)
}

clinical <- cohort(2000, 20, 10)
formula <- reformulate(names(clinical)[-1], "y")
ours_full <- rarelogit::logit_firth(formula, clinical)
peer_full <- do.call(logistf::logistf, list(formula, quote(clinical)))
ours <- cpu(function() rarelogit::select_backward(ours_full, 0.05))
peer <- cpu(function() logistf::backward(peer_full, data = clinical, slstay = 0.05, trace = FALSE))
stopifnot(setequal(names(coef(ours$value)), names(coef(peer$value))))
report("Backward elimination at 0.05: 2,000 rows, 20 predictors", ours$seconds, peer$seconds)

registry <- cohort(10000, 10, 10)
prevalence <- exp(seq(log(0.03), log(0.0005), length.out = 2000))
exposures <- vapply(prevalence, function(share) as.double(runif(10000) < share), numeric(10000))
ours <- cpu(function() rarelogit::scan_exposures(y ~ ., registry, exposures))

# The loop is timed on 20 exposures, spread over the prevalences, and scaled up.
usable <- which(ours$value$status == "ok")
sampled <- usable[round(seq(1, length(usable), length.out = 20))]
peer <- cpu(function() {
  vapply(sampled, function(j) {
    fit <- logistf::logistf(y ~ ., cbind(exposure = exposures[, j], registry), plconf = 2)
    c(coef(fit)[[2]], fit$ci.lower[[2]], fit$ci.upper[[2]], fit$prob[[2]])
  }, numeric(4))
})
report(
  "Scan with profile limits and tests: 10,000 rows, 10 covariates, 2,000 rare exposures",
  ours$seconds, peer$seconds * ncol(exposures) / length(sampled)
)
ours_sampled <- as.matrix(ours$value[sampled, c("estimate", "conf.low", "conf.high", "p.value")])
cat(sprintf("  Largest difference from logistf: %.1e\n", max(abs(ours_sampled - t(peer$value)))))
