test_that("a metamodel is ridge regression at a penalty that predicts well", {
  withr::local_seed(1)
  results <- epv_design(c(5, 20), auc = c(0.65, 0.85), predictors = c(4, 8))
  results$strategy <- "ml"
  x <- with(results, cbind(
    log(n), log(events_fraction), log(predictors), log(auc),
    c(binary = 0, normal_0 = 0, normal_0.3 = 0.3, normal_0.5 = 0.5)[distribution],
    distribution == "binary", effects %in% c("one_noise", "half_noise")
  ))
  truth <- c(-1, 0.4, 0.9, 0.3, -0.5, 0.1, 0.2)
  for (noise in c(0.01, 10)) {
    y <- drop(x %*% truth) + rnorm(nrow(x), sd = noise)
    results$mspe <- exp(y)
    model <- fit_metamodel(results, "mspe", form = "full", seed = 1)
    standardised <- scale(x)
    slopes <- solve(cor(x) + diag(model$lambda, 7), cov(standardised, y)) / apply(x, 2L, sd)
    expect_equal(unname(coef(model)), c(mean(y) - colMeans(x) %*% slopes, slopes))
    expect_equal(model$r_squared, 1 - var(y - predict(model, results, "link")) / var(y))
    if (noise < 1) expect_within(coef(model)[-1L], truth, 0.01) else expect_gt(model$lambda, 0.1)
  }
})

test_that("a covariate that never varies has no coefficient", {
  results <- simulate_performance(one_scenario(epv = 5:9, events_fraction = 2:3 / 10), 20, "firth")
  model <- fit_metamodel(results, "mape", "firth", seed = 1)
  expect_identical(names(which(is.na(coef(model)))), "log_p")
  expect_false(anyNA(predict(model, results)))
  expect_error(fit_metamodel(results, "mape", "boost"), "`strategy`", class = "rarelogit_error")
  expect_refusal(fit_metamodel(results[1:2, ], "mape", "firth"), "3 scenarios")
  expect_error(predict(model, data.frame(n = 100)), "`events_fraction`", class = "rarelogit_error")
})

test_that("the published metamodels have the printed coefficients", {
  model <- published_metamodel("delta_auc", "lasso", "full")
  expect_identical(coef(model), c(
    intercept = -6.11, log_n = 1.93, log_events_fraction = 1.24, log_p = -1.63, log_auc = 7.3,
    cor = 2.11, bin = -0.45, noise = -0.08
  ))
  expect_identical(model$r_squared, 0.713)
  expect_output(print(model), "van Smeden")
  expect_equal(
    predict(published_metamodel("brier", "ml", "epv_only"), data.frame(epv = 10)),
    exp(-2.06 - 0.04 * log(10))
  )
})

test_that("published full and simplified metamodels agree on average over the design", {
  design <- epv_design(epv = c(3, 10, 50))
  for (outcome in names(metamodel_scales)) {
    for (strategy in unique(van_smeden_metamodels$strategy)) {
      average <- function(form) {
        mean(predict(published_metamodel(outcome, strategy, form), design, "link"))
      }
      # One pair of slopes differs by 0.01 in rounding, which log n multiplies by 6.
      expect_within(average("full"), average("simplified"), 0.07)
    }
  }
})
