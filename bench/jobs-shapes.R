# Times shapes of data that are drawn at random, each against the fastest peer: the elastic net,
# Firth's regression and matched sets.
# Usage: Rscript bench/jobs-shapes.R [enet] [firth] [matched]. The environment variables SEED,
# SHAPES (how many) and CELLS (the most stored values) change the draw.

source("bench/measure.R")
source("bench/inputs.R")
source("bench/matched.R")

setting <- function(name, default) as.numeric(Sys.getenv(name, default))

# glmnet can take very long to give up on a path, so it is first tried in a process of its own.
ends_within <- function(job, seconds) {
  trial <- parallel::mcparallel(is.null(job()))
  has_ended <- !is.null(parallel::mccollect(trial, wait = FALSE, timeout = seconds))
  if (!has_ended) {
    tools::pskill(trial$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(trial))
  }
  has_ended
}

seconds_of <- function(timings) vapply(timings, `[[`, 0, "seconds")

# How many times faster than its peers each job is, and how far our objective is above glmnet's.
compare_enet <- function(shape) {
  input <- draw_input(shape)
  folds <- sample(rep_len(1:10, shape$rows))
  settings <- list(alpha = shape$alpha, weights = if (shape$weighted) input$weights)
  fitting <- function(fitter, ...) {
    function() do.call(fitter, c(list(quote(input$x), quote(input$y), ...), settings))
  }
  like_glmnet <- function(fitter, ...) {
    fitting(fitter, family = "binomial", penalty.factor = input$factors, ...)
  }
  if (!ends_within(like_glmnet(glmnet::glmnet), 5)) stop("glmnet's path takes over 5 s")
  timings <- race(enough = 0.1, most = 1, list(
    like_glmnet(rarelogit::glmnet), like_glmnet(glmnet::glmnet),
    like_glmnet(rarelogit::cv.glmnet, foldid = folds),
    like_glmnet(glmnet::cv.glmnet, foldid = folds),
    fitting(rarelogit::logit_enet, penalty_factor = input$factors, folds = folds)
  ))
  seconds <- seconds_of(timings)
  if (is.matrix(input$x) && shape$alpha > 0) {
    seconds[2L] <- min(seconds[2L], seconds_of(python_peer("adelie", "lasso", input, shape$alpha)))
  }
  excess <- objective_excess(
    input$x, input$y, timings[[1L]]$value, timings[[2L]]$value, shape$alpha,
    input$weights, input$factors
  )
  c(seconds[c(2L, 4L, 4L)] / seconds[c(1L, 3L, 5L)], excess)
}

# Likewise for the estimate, and for it with all limits and tests.
compare_firth <- function(shape) {
  input <- draw_input(shape)
  input$weights <- round(input$weights)
  firth <- function() rarelogit::logit_firth(input$x, input$y, if (shape$weighted) input$weights)
  x <- cbind(1, as.matrix(input$x))
  timings <- race(enough = 0.1, most = 1, list(
    firth, function() rarelogit::tidy(firth(), conf.int = TRUE),
    function() fastglm::fastglm(x, input$y, binomial(), input$weights, firth = TRUE, method = 2)
  ))
  peers <- lapply(c("estimate", "profile"), python_peer, name = "firthmodels", input = input)
  if (any(lengths(peers) == 0L)) stop("firthmodels fails or takes over a minute")
  fastest <- c(min(seconds_of(c(timings[3L], peers[[1L]]))), seconds_of(peers[[2L]]))
  difference <- largest_difference(coef(timings[[1L]]$value)[-1L], peers[[1L]][[1L]]$value)
  c(fastest / seconds_of(timings[1:2]), difference)
}

# Likewise against `clogit()` and, where it has the likelihood, `cv.glmnet()`.
compare_matched <- function(shape) {
  input <- draw_matched_input(shape)
  folds <- sample(rep_len(1:10, shape$sets))
  timings <- race(enough = 0.1, most = 1, c(
    conditionally(input, rarelogit::logit_ml), by_clogit(input),
    if (shape$cases == 1 && shape$sets <= 5000) {
      lasso <- conditionally(input, rarelogit::logit_lasso, folds = folds[input$set])
      c(lasso, by_glmnet(input, folds))
    }
  ))
  seconds <- seconds_of(timings)
  values <- c(timings[[2L]]$value$loglik[[2L]], logLik(timings[[1L]]$value))
  c(seconds[c(2L, 4L)] / seconds[c(1L, 3L)], values[[1L]] - values[[2L]])
}

# A shape that cannot be timed is shown with the cause, and another is drawn in its place.
report_shapes <- function(draw, compare, jobs, agreement) {
  set.seed(setting("SEED", 1))
  wanted <- setting("SHAPES", 60)
  shapes <- replicate(2 * wanted, draw(setting("CELLS", 5e6)), simplify = FALSE)
  table_head("Random shapes", names(shapes[[1L]]), jobs, agreement)
  ratios <- NULL
  for (k in seq_along(shapes)) {
    set.seed(setting("SEED", 1) + k)
    found <- tryCatch(compare(shapes[[k]]), error = conditionMessage)
    shown <- if (is.character(found)) found else signif(found, 2L)
    table_row(vapply(shapes[[k]], format, "", digits = 2L), shown)
    if (!is.character(found)) ratios <- cbind(ratios, found[seq_along(jobs)])
    if (length(ratios) == wanted * length(jobs)) break
  }
  table_head("Speed ratios over those", "Job", "Shapes", "Worst", "Tenth percentile", "Median")
  for (k in seq_along(jobs)) {
    found <- na.omit(ratios[k, ])
    table_row(jobs[k], length(found), paste0(signif(quantile(found, c(0, 0.1, 0.5)), 2L), "x"))
  }
}

invisible(loadNamespace("glmnet"))
kinds <- requested(c("enet", "firth", "matched"))
if ("enet" %in% kinds) {
  jobs <- c("glmnet()", "cv.glmnet()", "logit_enet()")
  report_shapes(draw_shape, compare_enet, jobs, "Objective above glmnet's")
}
if ("firth" %in% kinds) {
  jobs <- c("logit_firth()", "with limits and tests")
  report_shapes(draw_firth_shape, compare_firth, jobs, "Difference in the estimates")
}
if ("matched" %in% kinds) {
  jobs <- c("logit_ml()", "logit_lasso()")
  report_shapes(draw_matched_shape, compare_matched, jobs, "Log-likelihood below clogit's")
}
