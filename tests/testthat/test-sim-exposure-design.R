test_that("the default design is the paper's", {
  design <- exposure_design()
  expect_equal(range(design$prevalence), c(0.00005, 0.03))
  expect_equal(sd(diff(log(design$prevalence))), 0, tolerance = 1e-12)
  relevant <- design$effects[design$effects != 0]
  expect_equal(relevant, c(x1 = 1, x13 = -1, x26 = 1, x39 = -1, x50 = 1))
  ratios <- log(design$joint / outer(design$prevalence, design$prevalence))
  expect_within(sd(ratios[lower.tri(ratios)]), 0.25, 0.02)
  expect_identical(sort(simulate_exposure_data(design, seed = 1)$y), rep(0:1, each = 5000))
  expect_output(print(design), "50 exposures with prevalences of 0.005% to 3%")
})

test_that("prevalences and joint probabilities match their targets", {
  prevalence <- c(0.5, 0.2, 0.03, 0.01, 0.002)
  ratios <- diag(5)
  ratios[lower.tri(ratios)] <- c(3, 0.5, 2, 1, 2, 0.4, 4, 6, 1, 8)
  ratios <- ratios + t(ratios)
  design <- exposure_design(
    prevalence,
    effects = 0, dependence = ratios, confounding = 0, population = 1e6, cases = 3e5, controls = 3e5
  )
  both <- unname(design$joint)
  first_only <- prevalence - both
  implied <- both * (1 - outer(prevalence, prevalence, "+") + both) / (first_only * t(first_only))
  expect_equal(implied[lower.tri(implied)], ratios[lower.tri(ratios)])
  expect_equal(diag(both), prevalence)

  x <- as.matrix(simulate_exposure_data(design, seed = 1)[-1])
  expect_within(crossprod(x) / 6e5, both, 4 * sqrt(both * (1 - both) / 6e5))
})

test_that("the normal correlation of two rare exposures integrates to their joint probability", {
  design <- exposure_design(c(0.03, 0.00005), dependence = matrix(2.5, 2, 2))
  correlation <- attr(design, "root")[2, 1]
  cuts <- qnorm(design$prevalence, lower.tail = FALSE)
  given <- function(z) dnorm(z) * pnorm((correlation * z - cuts[1]) / sqrt(1 - correlation^2))
  expect_within(integrate(given, cuts[2], 12, rel.tol = 1e-10)$value / design$joint[2, 1], 1, 1e-6)
})

test_that("case-control sampling keeps the odds ratios, and confounders distort them", {
  log_odds_ratio <- function(...) {
    design <- exposure_design(0.5, 0.7, ..., population = 1e7, cases = 2e4, controls = 6e4)
    counts <- table(simulate_exposure_data(design, seed = 1))
    log(counts[1, 1] * counts[2, 2] / (counts[1, 2] * counts[2, 1]))
  }
  expect_within(log_odds_ratio(confounding = 0, intercept = -3), 0.7, 0.06)

  # An odds ratio of 9 between two halves means that 3/4 of the exposed have the confounder.
  risk <- function(eta, share) {
    sum(c(1 - share, share) * (plogis(eta + 0:1) + plogis(eta + -1:0))) / 2
  }
  marginal <- qlogis(risk(0.7, 0.75)) - qlogis(risk(0, 0.25))
  expect_within(log_odds_ratio(confounding = 1, confounder_odds_ratio = 9), marginal, 0.06)
})

test_that("effects can be given in full, by position or by name", {
  prevalence <- c(a = 0.1, b = 0.05, c = 0.01)
  expected <- c(a = 0, b = 0.5, c = 0)
  expect_identical(exposure_design(prevalence, c(0, 0.5, 0))$effects, expected)
  expect_identical(exposure_design(prevalence, 0.5, relevant = 2)$effects, expected)
  expect_identical(exposure_design(prevalence, c(b = 0.5))$effects, expected)
})

test_that("impossible designs are refused by name", {
  expect_refusal(exposure_design(c(0.1, 3)), "`prevalence`")
  expect_refusal(exposure_design(c(0.1, NA)), "`prevalence`")
  expect_refusal(exposure_design(c(y = 0.1)), "names of `prevalence`")
  expect_refusal(exposure_design(effects = 1:3), "`effects` has 3 values")
  expect_refusal(exposure_design(effects = c(x99 = 1)), "names of `effects`")
  expect_refusal(exposure_design(relevant = 51), "`relevant`")
  expect_refusal(exposure_design(dependence = 5), "Weaken `dependence`")
  expect_refusal(exposure_design(dependence = diag(2)), "50 x 50")
  expect_refusal(exposure_design(population = 9000), "`population`")
  expect_refusal(simulate_exposure_data(exposure_design(intercept = -5)), "too few cases")
  edited <- exposure_design()
  edited$prevalence[1] <- 0.5
  expect_refusal(simulate_exposures(edited), "edited")
})
