# Each pair of an event (row) and a non-event (column): 1 if in order, and 1/2 if tied.
pair_scores <- function(y, risk) (sign(outer(risk[y == 1], risk[y == 0], "-")) + 1) / 2

# The metrics of `assess_predictions()`, by their definitions.
plain_metrics <- function(y, risk) {
  eta <- qlogis(risk)
  fit <- function(x, ...) glm.fit(x, y, family = binomial(), control = list(epsilon = 1e-12), ...)
  c(
    auc = mean(pair_scores(y, risk)), brier = mean((risk - y)^2),
    calibration_slope = fit(cbind(1, eta))$coefficients[[2]],
    calibration_intercept = fit(matrix(1, length(y)), offset = eta)$coefficients[[1]],
    calibration_in_the_large = mean(risk - y), observed_expected = sum(y) / sum(risk)
  )
}

plain_net_benefit <- function(y, risk, thresholds) {
  vapply(thresholds, function(t) mean((risk >= t) * (y - (1 - y) * t / (1 - t))), 0)
}

noise_data <- function(n, p) {
  withr::local_seed(1)
  data.frame(y = rbinom(n, 1, 0.4), x = matrix(rnorm(n * p), n))
}

# Legends and layers are only worked out when a figure is drawn.
expect_draws <- function(figure) {
  withr::local_pdf(NULL)
  testthat::expect_silent(print(figure))
}
