random_problems <- function() {
  withr::local_seed(20)
  lapply(c(60, 90, 400), function(n) {
    x <- cbind(a = rnorm(n), b = rexp(n), c = rbinom(n, 1, 0.4), d = rbinom(n, 1, 0.25))
    list(
      x = x, y = rbinom(n, 1, plogis(-0.8 + 1.2 * x[, "a"] + 0.6 * x[, "c"])),
      order = sample(n), counts = sample(0:3, n, replace = TRUE), offset = runif(n, -1, 1)
    )
  })
}

test_each_fitter("the order of rows and columns does not matter", function(fitter) {
  for (case in random_problems()) {
    expected <- coef(fitter(case$x, case$y))
    shuffled <- fitter(case$x[case$order, 4:1], case$y[case$order])
    expect_equal(coef(shuffled)[names(expected)], expected, tolerance = 1e-6)
  }
})

# The log-F prior is on the odds ratio per unit, so units are part of the model.
test_each_fitter("units and origin do not matter", except = "logf", function(fitter) {
  units <- c(1e-6, 1e7, -3, 1)
  for (case in random_problems()) {
    fit <- fitter(case$x, case$y)
    moved <- fitter(sweep(sweep(case$x, 2, c(2015, -40, 0, 1), "+"), 2, units, "*"), case$y)
    expect_equal(coef(moved)[-1] * units, coef(fit)[-1], tolerance = 1e-6)
    expect_equal(fitted(moved), fitted(fit), tolerance = 1e-6)
  }
})

test_each_fitter("swapping the outcome's levels flips the signs", function(fitter) {
  for (case in random_problems()) {
    expect_same_coefficients(fitter(case$x, case$y, event = 0), -coef(fitter(case$x, case$y)))
  }
})

test_each_fitter("weights equal replication, and weight 0 equals absence", function(fitter) {
  for (case in random_problems()) {
    rows <- rep(seq_along(case$y), case$counts)
    weighted <- fitter(case$x, case$y, weights = case$counts, offset = case$offset)
    replicated <- fitter(case$x[rows, ], case$y[rows], offset = case$offset[rows])
    expect_same_coefficients(weighted, replicated)
    expect_equal(BIC(weighted), BIC(replicated), tolerance = 1e-6)
  }
})

test_each_fitter("a constant offset moves only the intercept", function(fitter) {
  for (case in random_problems()) {
    fit <- fitter(case$x, case$y, offset = case$offset)
    shifted <- fitter(case$x, case$y, offset = case$offset + 7)
    expect_same_coefficients(shifted, coef(fit) - c(7, 0, 0, 0, 0))
    expect_equal(predict(shifted), predict(fit), tolerance = 1e-6)
  }
})

test_that("an offset along a predictor moves that coefficient in ML and Firth fits", {
  for (case in random_problems()) {
    for (fitter in fitters[c("ml", "firth", "flic", "flac")]) {
      shifted <- fitter(case$x, case$y, offset = 0.7 * case$x[, "b"])
      expect_same_coefficients(shifted, coef(fitter(case$x, case$y)) - c(0, 0, 0.7, 0, 0))
    }
  }
})

test_each_fitter("dense, sparse, framed and collapsed data agree", function(fitter) {
  case <- exposure_data()
  expected <- fitter(case$x, case$y)
  frame <- data.frame(case$x, y = case$y)
  counts <- aggregate(cbind(events = y, trials = 1) ~ ., frame, sum)
  patterns <- as.matrix(counts[colnames(case$x)])
  forms <- list(
    fitter(Matrix::Matrix(case$x, sparse = TRUE), case$y),
    fitter(as.data.frame(case$x == 1), case$y),
    fitter(y ~ ., frame),
    fitter(cbind(events, trials - events) ~ ., counts),
    fitter(patterns, counts$events / counts$trials, weights = counts$trials)
  )
  for (fit in forms) expect_equal(coef(fit), coef(expected), tolerance = 1e-6)
})

test_each_fitter("a constant column changes nothing else", function(fitter) {
  case <- signal_data()
  fit <- suppressWarnings(fitter(cbind(zero = 0, case$x, three = 3), case$y))
  expect_equal(coef(fit)[-c(2, 6)], coef(fitter(case$x, case$y)), tolerance = 1e-6)
  unpenalized <- inherits(fit, c("rarelogit_ml", "rarelogit_firth"))
  expect_identical(unname(coef(fit)[c(2, 6)]), rep(if (unpenalized) NA_real_ else 0, 2))
  # A log-F prior estimates every term, even one about which the data are silent.
  expect_identical(c("zero", "three") %in% selected_terms(fit), rep(!is.null(fit[["m"]]), 2))
})

test_each_fitter("missing values follow na.action, and infinite ones are named", function(fitter) {
  case <- signal_data()
  expected <- fitter(case$x[-(1:2), ], case$y[-(1:2)])
  case$x[1, "b"] <- NA
  case$y[2] <- NA
  fit <- fitter(case$x, case$y, na.action = na.exclude)
  expect_same_coefficients(fit, expected)
  expect_equal(fitted(fit), c(NA, NA, fitted(expected)), ignore_attr = TRUE)
  expect_refusal(fitter(case$x, case$y, na.action = na.fail), "missing values in `b`, `y`")
  case$x[5, "a"] <- Inf
  expect_refusal(fitter(case$x, case$y), "infinite values in `a`, first in row 5")
})

test_each_fitter("an outcome coded 1/2 and unknown arguments are refused", function(fitter) {
  case <- signal_data()
  expect_refusal(fitter(case$x, case$y + 1), "`y` must be coded 0/1.*1, 2")
  expect_same_coefficients(fitter(case$x, case$y + 1, event = 2), fitter(case$x, case$y))
  expect_refusal(fitter(case$x, case$y, family = "binomial"), "Unknown argument: `family`")
})

test_that("any small matrix gives a fit or one of the package's own errors", {
  withr::local_seed(3)
  tuned <- list(logit_lasso, logit_ridge, function(...) logit_boost(..., steps = 20))
  values <- c(0, 0, 0, 1, 1, -1, 2.5, 1e-9, 1e9)
  outcomes <- character()
  for (trial in 1:80) {
    n <- sample(9, 1)
    p <- sample(0:4, 1)
    x <- matrix(sample(values, n * p, replace = TRUE), n, p)
    y <- rbinom(n, 1, 0.5)
    for (fitter in c(fitters, tuned)) {
      outcomes <- c(outcomes, tryCatch(
        {
          fit <- suppressMessages(suppressWarnings(fitter(x, y), "rarelogit_warning"))
          if (isTRUE(all(fitted(fit) >= 0 & fitted(fit) <= 1))) "fit" else "invalid risks"
        },
        rarelogit_error = function(error) "refusal"
      ))
    }
  }
  expect_setequal(outcomes, c("fit", "refusal"))
})
