# The inputs on which speed is compared. Each is a list of a matrix `x` (sparse for `million`
# and claims data), a 0/1 outcome `y`, and where they make sense `sparse`, `data` and `formula`.

log_spaced <- function(from, to, length) exp(seq(log(from), log(to), length.out = length))

with_outcome <- function(x, eta) list(x = x, y = rbinom(nrow(x), 1, plogis(as.numeric(eta))))

# Equally correlated normal predictors, of which the first `signals` have an effect.
cohort <- function(n, p, signals, intercept, correlation = 0.3, strength = 1) {
  x <- sqrt(1 - correlation) * matrix(rnorm(n * p), n) + sqrt(correlation) * rnorm(n)
  beta <- strength * c(rep_len(c(0.6, -0.4, 0.3), signals), numeric(p - signals))
  with_outcome(x, intercept + x %*% beta)
}

# 0/1 columns, each with at least one 1.
indicators <- function(n, prevalences) {
  rows <- lapply(prevalences, function(share) sample.int(n, max(1, rbinom(1, n, share))))
  columns <- rep(seq_along(rows), lengths(rows))
  Matrix::sparseMatrix(unlist(rows), columns, x = 1, dims = c(n, length(rows)))
}

# Every tenth exposure has a log odds ratio of 1 or -1, and each confounder 0.3 or -0.3.
exposures <- function(n, prevalences, confounders = numeric(), dense = TRUE) {
  beta <- numeric(length(prevalences))
  relevant <- round(seq(1, length(beta), length.out = length(beta) / 10))
  beta[relevant] <- rep_len(c(1, -1), length(relevant))
  beta <- c(beta, rep_len(c(0.3, -0.3), length(confounders)))
  sparse <- indicators(n, c(prevalences, confounders))
  c(with_outcome(if (dense) as.matrix(sparse) else sparse, sparse %*% beta), sparse = sparse)
}

factors_and_splines <- function(n) {
  data <- data.frame(
    site = factor(sample.int(80, n, TRUE)), job = factor(sample.int(25, n, TRUE)),
    age = runif(n, 20, 90), dose = rlnorm(n)
  )
  formula <- y ~ site + job + splines::ns(age, 5) + splines::ns(dose, 4)
  x <- model.matrix(formula[-2L], data)[, -1L]
  input <- with_outcome(x, -2 + rnorm(80, sd = 0.5)[data$site] + sin(data$age / 15))
  c(input, list(data = cbind(y = input$y, data), formula = formula))
}

mixed_columns <- function(n) {
  x <- cbind(cohort(n, 10, 0, 0)$x, as.matrix(indicators(n, log_spaced(0.02, 0.0005, 100))))
  with_outcome(x, -2 + x %*% c(rep(c(0.4, -0.3), 5), rep(c(1, 0, 0, 0), 25)))
}

hospitals <- function(n, count) {
  data <- data.frame(site = factor(sample.int(count, n, TRUE)), age = rnorm(n))
  x <- model.matrix(~., data)[, -1L]
  input <- with_outcome(x, -3 + rnorm(count, sd = 0.3)[data$site] + 0.4 * data$age)
  c(input, list(data = cbind(y = input$y, data), formula = y ~ .))
}

# Counts of an allele, with ten covariates and 1.6% events.
variants <- function(n, frequencies) {
  input <- cohort(n, 10, 10, -4.3, correlation = 0, strength = 0.5)
  c(input, alleles = indicators(n, frequencies) + indicators(n, frequencies))
}

# Up to 200 of the first 2,000 columns have a normal effect.
with_effects <- function(x, size, intercept) {
  beta <- numeric(ncol(x))
  signals <- sample.int(min(ncol(x), 2000L), min(ncol(x), 200L))
  beta[signals] <- rnorm(length(signals), sd = size)
  eta <- as.numeric(x %*% beta)
  with_outcome(x, intercept + eta - mean(eta))
}

# Diagnosis and drug codes, whose prevalence falls with their rank.
claims <- function(n, p, commonness) {
  with_effects(indicators(n, pmin(0.3, commonness * seq_len(p)^-0.9)), 0.6, -3)
}

markers <- function(n, p) with_effects(cohort(n, p, 0, 0, correlation = 0.1)$x, 0.12, -1.5)

makers <- list(
  small = function(k) cohort(240 * k, 6, 4, -1.5),
  clinical = function(k) cohort(2000 * k, 20, 10, -2.5),
  tall = function(k) cohort(100000 * k, 50, 20, -3),
  rare = function(k) exposures(10000 * k, log_spaced(0.03, 0.00005, 50)),
  registry = function(k) {
    exposures(round(50728 * k), log_spaced(0.02, 0.00005, 234), log_spaced(0.5, 0.05, 16))
  },
  wide = function(k) cohort(500 * k, 10000, 20, 0, correlation = 0.1),
  tiny = function(k) cohort(20 * k, 2, 2, 0),
  factors = function(k) factors_and_splines(8000 * k),
  correlated = function(k) cohort(3000 * k, 40, 10, -1, correlation = 0.95),
  few_events = function(k) cohort(30000 * k, 15, 5, -5),
  near_separated = function(k) cohort(400 * k, 12, 12, 0, strength = 8),
  mixed = function(k) mixed_columns(20000 * k),
  levels = function(k) hospitals(3000 * k, 100),
  million = function(k) exposures(1e6 * k, log_spaced(0.01, 0.00005, 2000), dense = FALSE),
  claims_small = function(k) claims(50000 * k, 5000, 3),
  claims = function(k) claims(200000 * k, 20000, 3),
  sparse_wide = function(k) claims(10000 * k, 50000, 5),
  square = function(k) markers(5000 * k, 2000),
  omics = function(k) markers(1000 * k, 20000)
)

# `scale` multiplies the rows. The environment variable SEED gives other data of the same kind.
bench_input <- function(name, scale = 1) {
  set.seed(as.integer(Sys.getenv("SEED", "2")))
  input <- makers[[name]](scale)
  colnames(input$x) <- paste0("x", seq_len(ncol(input$x)))
  if (is.null(input$data) && ncol(input$x) <= 1000L) {
    input$data <- data.frame(y = input$y, input$x)
    input$formula <- y ~ .
  }
  input
}

log_uniform <- function(from, to) exp(runif(1L, log(from), log(to)))

# A random shape of data. A limit on the stored `cells` keeps glmnet's cross-validation short.
draw_shape <- function(cells) {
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

# Those with more events than columns, on which the peers can profile every coefficient in time.
draw_firth_shape <- function(cells) {
  repeat {
    shape <- draw_shape(cells)
    if (shape$columns < shape$rows * shape$rate && shape$rows * shape$columns^2 < 5 * cells) {
      return(shape[setdiff(names(shape), c("alpha", "unpenalized"))])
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
  input$factors <- c(if (isTRUE(shape$unpenalized)) 0 else 1, rep(1, p - 1))
  input
}
