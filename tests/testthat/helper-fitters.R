# One call per estimator, free of randomness, for properties that all of them share.
fitters <- list(
  ml = function(...) logit_ml(...),
  firth = function(...) logit_firth(...),
  flic = function(...) logit_firth(..., correction = "flic"),
  flac = function(...) logit_firth(..., correction = "flac"),
  logf = function(...) logit_logf(...),
  heuristic = function(...) logit_heuristic(...),
  ridge = function(...) logit_ridge(..., lambda = 0.02),
  lasso = function(...) logit_lasso(..., lambda = 0.01),
  enet = function(...) logit_enet(..., lambda = 0.01),
  boost = function(...) {
    logit_boost(..., steps = 15, penalty = 100, stop = "none", standardize = TRUE)
  }
)

# Runs `check(fitter)` for every estimator, as a test of its own.
test_each_fitter <- function(description, check, except = NULL) {
  for (name in setdiff(names(fitters), except)) {
    testthat::test_that(paste0(name, ": ", description), {
      check(fitters[[name]])
    })
  }
}

expect_same_coefficients <- function(fit, expected, tolerance = 1e-6) {
  if (inherits(expected, "rarelogit_fit")) expected <- coef(expected)
  testthat::expect_equal(unname(coef(fit)), unname(expected), tolerance = tolerance)
}
