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

test_that("the shipped study reproduces the paper's slopes and empty models", {
  expect_identical(nrow(van_smeden_study), 9L * 4032L)
  for (outcome in c("mspe", "mape", "brier")) {
    for (strategy in unique(van_smeden_study$strategy)) {
      expect_within(
        coef(fit_metamodel(van_smeden_study, outcome, strategy, seed = 1))[-1L],
        coef(published_metamodel(outcome, strategy))[-1L],
        if (strategy %in% c("hs", "ridge", "lasso")) 0.05 else 0.03
      )
    }
  }
  rates <- with(van_smeden_study, 100 * tapply(empty_model / replicates, strategy, mean))
  paper <- c(ml_p = 3.22, ml_aic = 0.89, firth_p = 3.56, firth_aic = 1.01, lasso = 3.69)
  expect_within(rates[names(paper)], paper, 0.4)
})

test_that("the shipped study is what the engine gives today", {
  design <- one_scenario(epv = 5, distribution = c("binary", "normal_0.3"))
  fresh <- simulate_performance(design, van_smeden_study$replicates[1L], seed = 2019)
  both <- merge(fresh, van_smeden_study, by = c(names(design)[1:6], "strategy"))
  expect_identical(nrow(both), 18L)
  expect_equal(signif(both$mape.x, 4L), both$mape.y)
})
