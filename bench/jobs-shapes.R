# Times the elastic net against glmnet on shapes of data that are drawn at random.
# Usage: Rscript bench/jobs-shapes.R. The environment variables SEED, SHAPES (how many) and CELLS
# (the most stored values) change the draw.

source("bench/measure.R")
source("bench/inputs.R")
source("bench/peers.R")

setting <- function(name, default) as.numeric(Sys.getenv(name, default))
log_uniform <- function(from, to) exp(runif(1L, log(from), log(to)))

# The limit on cells keeps glmnet's cross-validation to about a minute.
draw_shape <- function(cells = setting("CELLS", 5e6)) {
  repeat {
    shape <- list(
      rows = round(log_uniform(50, 5e5)), columns = round(log_uniform(2, 5e4)),
      density = if (runif(1L) < 0.5) 1 else log_uniform(1e-4, 0.5), correlation = 0.9 * runif(1L)^2,
      rate = log_uniform(0.005, 0.5), alpha = sample(c(0, 1, 1, runif(1L)), 1L),
      signal = log_uniform(0.2, 4), weighted = runif(1L) < 0.3, unpenalized = runif(1L) < 0.3
    )
    stored <- shape$rows * shape$density
    if (stored * shape$columns <= cells && stored >= 5 && shape$rows * shape$rate >= 15) {
      return(shape)
    }
  }
}

# Sparse columns are correlated through rows that have more entries than others.
draw_input <- function(shape) {
  n <- shape$rows
  p <- shape$columns
  x <- if (shape$density == 1) {
    cohort(n, p, 0, 0, shape$correlation)$x
  } else {
    count <- ceiling(n * p * shape$density)
    rows <- sample.int(n, count, TRUE, rlnorm(n, sdlog = shape$correlation))
    columns <- sample.int(p, count, TRUE)
    Matrix::sparseMatrix(rows, columns, x = 1, dims = c(n, p), use.last.ij = TRUE)
  }
  signals <- ceiling(log_uniform(1, p))
  eta <- as.numeric(x %*% c(rnorm(signals), numeric(p - signals)))
  input <- with_outcome(x, qlogis(shape$rate) + shape$signal * (eta - mean(eta)) / sd(eta))
  input$weights <- if (shape$weighted) runif(n, 0.5, 2) else rep(1, n)
  input$factors <- c(if (shape$unpenalized) 0 else 1, rep(1, p - 1))
  input
}

# How many times faster than glmnet each job is, and how far our objective is above its.
compare <- function(shape) {
  input <- draw_input(shape)
  folds <- sample(rep_len(1:10, shape$rows))
  settings <- list(alpha = shape$alpha, weights = if (shape$weighted) input$weights)
  fitting <- function(fitter, ...) {
    function() do.call(fitter, c(list(quote(input$x), quote(input$y), ...), settings))
  }
  like_glmnet <- function(fitter, ...) {
    fitting(fitter, family = "binomial", penalty.factor = input$factors, ...)
  }
  timings <- race(enough = 0.1, most = 1, list(
    like_glmnet(rarelogit::glmnet), like_glmnet(glmnet::glmnet),
    like_glmnet(rarelogit::cv.glmnet, foldid = folds),
    like_glmnet(glmnet::cv.glmnet, foldid = folds),
    fitting(rarelogit::logit_enet, penalty_factor = input$factors, folds = folds)
  ))
  seconds <- vapply(timings, `[[`, 0, "seconds")
  excess <- objective_excess(
    input$x, input$y, timings[[1L]]$value, timings[[2L]]$value, shape$alpha,
    input$weights, input$factors
  )
  c(seconds[c(2L, 4L, 4L)] / seconds[c(1L, 3L, 5L)], excess)
}

jobs <- c("glmnet()", "cv.glmnet()", "logit_enet()")
set.seed(setting("SEED", 1))
shapes <- replicate(setting("SHAPES", 60), draw_shape(), simplify = FALSE)
table_head("Random shapes", names(shapes[[1L]]), jobs, "Objective above glmnet's")
ratios <- vapply(seq_along(shapes), function(k) {
  set.seed(setting("SEED", 1) + k)
  found <- tryCatch(compare(shapes[[k]]), error = conditionMessage)
  shown <- if (is.character(found)) found else signif(found, 2L)
  table_row(vapply(shapes[[k]], format, "", digits = 2L), shown)
  if (is.character(found)) rep(NA_real_, length(jobs)) else found[seq_along(jobs)]
}, numeric(length(jobs)))

table_head("Speed ratios over those shapes", "Job", "Shapes", "Worst", "Tenth percentile", "Median")
for (k in seq_along(jobs)) {
  found <- na.omit(ratios[k, ])
  table_row(jobs[k], length(found), paste0(signif(quantile(found, c(0, 0.1, 0.5)), 2L), "x"))
}
