# The estimate, limits and p-value of one coefficient of a `logistf()` fit.
table_row <- function(fit, term) {
  unname(c(coef(fit)[term], fit$ci.lower[term], fit$ci.upper[term], fit$prob[term]))
}

# Each number within a relative 1e-5, however small it is.
expect_digits <- function(actual, expected) {
  actual <- as.double(as.matrix(actual))
  testthat::expect_length(actual, length(expected))
  testthat::expect_lte(max(abs(actual - expected) - 1e-5 * abs(expected)), 0)
}
