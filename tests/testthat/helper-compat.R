small_study <- function() {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(120), z = rbinom(120, 1, 0.4))
  data$y <- rbinom(120, 1, plogis(-1 + data$x + 0.7 * data$z))
  data$g <- factor(rep(c("low", "mid", "high"), 40), c("low", "mid", "high"))
  data
}

three_columns <- function() {
  withr::local_seed(1)
  x <- matrix(rnorm(600), 200, dimnames = list(NULL, c("a", "b", "c")))
  list(x = x, y = rbinom(200, 1, plogis(x %*% c(3, -2, 0))))
}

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
