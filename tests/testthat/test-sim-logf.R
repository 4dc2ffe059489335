# Log-F priors in the simulations, planning and validation, against logit_logf().

test_that("the strategy is logit_logf() on each simulated data set", {
  for (distribution in c("normal_0.3", "binary_0.05")) {
    scenario <- one_scenario(n = 40, auc = 0.55, distribution = distribution)
    results <- simulate_performance(scenario, 8, "logf", seed = 1, per_replicate = TRUE)
    for (replicate in 1:8) {
      fit <- logit_logf(y ~ ., simulate_data(scenario, seed = 1, replicate = replicate))
      expect_equal(results$coefficients[[replicate]], unname(coef(fit)), tolerance = 1e-7)
    }
  }
  expect_true(any(results$constant_predictor))
})

test_that("a size planned for log-F meets its target when logit_logf() is fitted", {
  plan <- sample_size(4, 1 / 4, 0.75, mape = 0.07, strategy = "logf", precision = 0.05, seed = 1)
  expected <- expected_performance(plan$n, 4, 1 / 4, 0.75, "logf", replicates = 2, seed = 2)
  scenario <- one_scenario(n = plan$n)
  new <- simulate_data(scenario, 5000, seed = 3)
  risk <- plogis(scenario$intercept + drop(as.matrix(new[-1L]) %*% scenario$beta[[1L]]))
  errors <- vapply(1:200, function(replicate) {
    fit <- logit_logf(y ~ ., simulate_data(scenario, seed = 2, replicate = replicate))
    mean(abs(predict(fit, new, type = "response") - risk))
  }, 0)
  expect_within(mean(errors), 0.07, 4 * sd(errors) / sqrt(200))
  expect_equal(expected$mape, mean(errors[1:2]), tolerance = 0.05)
  expect_draws(plot(expected))
})

test_that("the exposure study estimates and selects as logit_logf() does", {
  design <- exposure_design(c(0.2, 0.01, 0.002, 5e-4), c(1, 0, 1, 0), cases = 400, controls = 400)
  results <- simulate_exposures(design, 8, "logf", seed = 3)
  expect_true(any(results$absent > 0))
  for (replicate in 1:8) {
    fit <- logit_logf(y ~ ., simulate_exposure_data(design, replicate, seed = 3))
    expect_equal(attr(results, "estimates")[, 1L, replicate], coef(fit)[-1L], tolerance = 1e-7)
    selected <- names(which(attr(results, "selected")[, 1L, replicate]))
    expect_setequal(selected, selected_terms(select_backward(fit, method = "profile")))
  }
  expect_draws(plot(results))
})

test_that("subsamples put priors on the exposures and none on the confounders", {
  data <- do.call(rbind, lapply(split(MASS::birthwt, ~low), utils::head, 50L))
  formula <- low ~ smoke + ht + ui + age
  results <- compare_subsamples(formula, data, 100, 1, "logf", 1, "ui", implausible = Inf)
  fit <- logit_logf(formula, data, m = c(ui = 0, age = 0))
  expect_equal(attr(results, "estimates")[, 1L, 1L], coef(fit)[c("smoke", "ht")], tolerance = 1e-7)
})

test_that("validation refits with the priors, and counts a lost exposure", {
  data <- transform(MASS::birthwt, rare = seq_along(low) == 1L)
  formula <- low ~ smoke + lwt + rare
  fit <- logit_logf(formula, data)
  validation <- validate_fit(fit, replicates = 50, seed = 1)
  assessed <- assess_predictions(data$low, predict(fit, type = "response"))
  expect_equal(validation$apparent, unname(unlist(assessed[validation$metric])), tolerance = 1e-6)

  # The same resamples lose the exposure under ML, and the others are separated.
  ml <- validate_fit(suppressWarnings(logit_ml(formula, data)), replicates = 50, seed = 1)
  counts <- attr(validation, "counts")
  expect_gt(counts[["lost_column"]], 0L)
  expect_identical(counts[["lost_column"]], attr(ml, "counts")[["lost_column"]])
  expect_identical(counts[["separated"]], 0L)
  expect_equal(attr(validation, "inclusion")$frequency[3L], 1 - counts[["lost_column"]] / 50)

  # A strong prior leaves the refitted models little room to differ.
  strong <- validate_fit(logit_logf(formula, data, m = 1000), replicates = 50, seed = 1)
  expect_lt(attr(strong, "instability")$mape, attr(validation, "instability")$mape)
})
