balanced_births <- function() {
  births <- MASS::birthwt
  births <- births[c(which(births$low == 1), which(births$low == 0)[1:59]), ]
  births[c("low", "age", "lwt", "smoke", "ptl", "ht", "ui", "ftv")]
}

test_that("the path equals GAMBoost's", {
  # GAMBoost 1.2-3 on these rows, with columns centred and divided by sd(), and penalty 118.
  steps <- c(0, 1, 2, 5, 10, 25, 50, 100)
  deviance <- c(
    163.5827346, 158.9876929, 155.9945383, 151.5798049,
    147.5303174, 143.1099379, 141.3907207, 140.8278269
  )
  df <- c(
    1, 1.198641766, 1.354194228, 1.758149743, 2.383967318, 3.45135691, 4.974227327, 6.784562618
  )
  at_10 <- c(0.2694097474, -0.02223844252, 0, 0, 1.167332851, 0.4259960177, 0, 0)
  at_100 <- c(
    1.127066149, -0.07520901474, 0.000671700307, 0.1686998018,
    2.064411051, 1.415638672, 0.2892708007, -0.06269853578
  )
  fit <- logit_boost(
    low ~ ., balanced_births(),
    steps = 100, penalty = 118, stop = "none", standardize = TRUE
  )
  expect_equal(fit$path$deviance[steps + 1], deviance, tolerance = 1e-7)
  expect_equal(fit$path$df[steps + 1], df, tolerance = 1e-7)
  expect_equal(fit$path$aic[steps + 1], deviance + 2 * df, tolerance = 1e-7)
  expect_equal(unname(coef(fit, step = 10)), at_10, tolerance = 1e-7)
  expect_same_coefficients(fit, at_100, tolerance = 1e-7)
  expect_equal(path_coefficients(fit)[, steps + 1], coef(fit, step = steps), ignore_attr = TRUE)
})

test_that("slopes and degrees of freedom equal those from the whole hat matrix", {
  data <- cohort_data()
  x <- scale(model.matrix(~ x + z + g, data)[, -1])
  expected <- plain_boost(x, data$y, steps = 25, penalty = 40)
  fit <- logit_boost(x, data$y, steps = 25, penalty = 40, stop = "none", standardize = TRUE)
  expect_equal(unname(coef(fit)[-1]), expected$slopes, tolerance = 1e-7)
  expect_equal(attr(logLik(fit), "df"), expected$df, tolerance = 1e-7)
  expect_equal(deviance(fit), expected$deviance, tolerance = 1e-7)
})

test_that("among many sparse columns, each step is still the best of all", {
  withr::local_seed(1)
  x <- cbind(age = rnorm(400), dose = rexp(400), matrix(rbinom(400 * 120, 1, 0.1), 400))
  y <- rbinom(400, 1, plogis(x[, 1:12] %*% rep(c(0.7, -0.7), 6) - 1))
  deviance_at <- function(eta) -2 * colSums(plogis((2 * y - 1) * as.matrix(eta), log.p = TRUE))
  for (unpenalized in list(NULL, 1L)) {
    free <- cbind(1, x[, unpenalized, drop = FALSE])
    others <- x[, setdiff(seq_len(ncol(x)), unpenalized)]
    eta <- glm.fit(free, y, family = binomial(), control = list(epsilon = 1e-14))$linear.predictors
    expected <- numeric(80)
    for (step in seq_along(expected)) {
      information <- crossprod(free, free * dlogis(eta))
      eta <- eta + drop(free %*% solve(information, crossprod(free, y - plogis(eta))))
      changes <- colSums(others * (y - plogis(eta))) / (colSums(others^2 * dlogis(eta)) + 30)
      tried <- eta + sweep(others, 2L, changes, `*`)
      eta <- tried[, which.min(deviance_at(tried))]
      expected[step] <- deviance_at(eta)
    }
    fit <- logit_boost(
      x, y, steps = 80, penalty = 30, stop = "none", standardize = FALSE, unpenalized = unpenalized
    )
    expect_equal(fit$path$deviance[-1L], expected, tolerance = 1e-9)
  }
})

test_that("step 0 is maximum likelihood on the unpenalised terms", {
  data <- cohort_data()
  fit <- logit_boost(y ~ g + x + z, data, unpenalized = "g")
  expected <- c(coef(tight_glm(y ~ g, data = data)), x = 0, z = 0)
  expect_equal(coef(fit, step = 0), expected, tolerance = 1e-7)
  expect_equal(fit$path$df[1], 3)
  expect_identical(selected_terms(fit, step = 0), "g")
})

test_that("each rule stops at the least of its criterion", {
  withr::local_seed(1)
  criteria <- c(aic = "aic", bic = "bic", cv = "cv_mean")
  for (stop in names(criteria)) {
    fit <- logit_boost(low ~ ., balanced_births(), stop = stop)
    expect_identical(fit$step, which.min(fit$path[[criteria[[stop]]]]) - 1L)
    expect_equal(coef(fit), coef(fit, step = fit$step))
    expect_equal(AIC(fit), fit$path$aic[fit$step + 1])
  }
})

test_that("the default penalty puts the optimum late, and a late optimum lengthens the path", {
  expect_gt(logit_boost(low ~ ., balanced_births())$step, 50)
  slow <- logit_boost(low ~ ., balanced_births(), penalty = 2000)
  expect_gt(slow$step, 500)
  expect_lt(slow$step, max(slow$path$step))
  expect_warning(update(slow, steps = 20), "last step \\(20\\)")
})

test_that("one column is enough, and bad arguments are named", {
  case <- signal_data()
  boost <- function(...) logit_boost(case$x[, "a", drop = FALSE], case$y, ...)
  converged <- boost(penalty = 1, stop = "none")
  expect_same_coefficients(converged, logit_ml(case$x[, "a"], case$y))
  expect_refusal(coef(converged, step = 501), "`step`.*at most 500")
  expect_refusal(boost(steps = 1e9), "`steps`.*at most 1,000,000")
  expect_refusal(boost(penalty = -1), "`penalty`")
  expect_refusal(boost(folds = 5), "only with `stop = \"cv\"`")
})

test_that("the path doubles as often as its optimum needs", {
  case <- signal_data()
  usual <- logit_boost(case$x, case$y, penalty = 1000)
  slow <- logit_boost(case$x, case$y, penalty = 1e5)
  expect_gt(slow$step, 8000)
  expect_equal(coef(slow), coef(usual), tolerance = 0.01)
})
