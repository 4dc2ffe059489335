# Five versions of the data that differ in 15 values.
imputed_fits <- function(...) {
  withr::local_seed(7)
  lapply(1:5, function(i) {
    data <- cohort_data()
    data$x[1:15] <- rnorm(15)
    logit_firth(factor(y) ~ x + z, data, ...)
  })
}

test_that("pooled limits and p-values follow from the mean of the profiles", {
  fits <- imputed_fits()
  pooled <- pool_profiles(fits)
  below <- function(j, value) {
    mean(sapply(fits, function(fit) {
      statistic <- plain_statistic(coef(fit), model.matrix(fit), cohort_data()$y, j, value)
      pnorm(sign(value - coef(fit)[[j]]) * sqrt(statistic))
    }))
  }
  expect_equal(pooled$estimate, unname(rowMeans(sapply(fits, coef))))
  tails <- c(below(2, pooled$conf.low[2]), 1 - below(2, pooled$conf.high[2]))
  expect_equal(tails, c(0.025, 0.025), tolerance = 1e-5)
  expect_equal(pooled$p.value[3], 2 * below(3, 0), tolerance = 1e-5)
  expect_equal(pool_profiles(fits, parm = "z"), pooled[3, ], ignore_attr = TRUE)
})

test_that("pooling copies of a fit gives its own inference", {
  for (correction in c("none", "flic", "flac")) {
    fit <- imputed_fits(correction = correction)[[1]]
    pooled <- pool_profiles(list(fit, fit, fit), level = 0.9)
    single <- tidy(fit, TRUE, conf.level = 0.9)
    expect_equal(pooled[1:5], single[names(pooled)[1:5]], tolerance = 1e-6)
  }
})

test_that("a limit is infinite only if enough of the fits are separated", {
  x <- rep(0:1, c(30, 6))
  outcome <- function(events) c(rep(0:1, 15), seq_len(6) <= events)
  separated <- suppressWarnings(logit_ml(x, outcome(6)))
  finite <- logit_ml(x, outcome(4))
  upper <- function(count) {
    pool_profiles(c(list(separated), rep(list(finite), count)), method = "profile")$conf.high[2]
  }
  expect_equal(upper(5), Inf)
  root <- function(fit, events) {
    sqrt(deviance(tight_glm(outcome(events) ~ 1, offset = upper(24) * x)) - deviance(fit))
  }
  tail <- (pnorm(root(separated, 6)) + 24 * pnorm(-root(finite, 4))) / 25
  expect_equal(tail, 0.025, tolerance = 1e-5)
})

test_that("fits of different models are refused", {
  data <- cohort_data()
  fit <- logit_firth(y ~ x + z, data)
  expect_refusal(pool_profiles(fit), "list of fits")
  expect_refusal(pool_profiles(list(fit, 1)), "fits[[2]]", fixed = TRUE)
  expect_refusal(pool_profiles(list(fit, logit_firth(y ~ z + x, data))), "coefficients")
  expect_refusal(pool_profiles(list(fit, logit_ml(y ~ x + z, data))), "estimator")
  expect_refusal(pool_profiles(list(fit, logit_firth(y ~ x + z, data, event = 0))), "event")
  expect_refusal(pool_profiles(list(fit, select_backward(fit))), "stepwise")
})
