# The paper selects by likelihood-ratio tests.
eliminate <- function(fit, threshold) select_backward(fit, threshold, method = "profile")

all_strategies <- names(strategy_labels)

test_that("a replicate's coefficients are those of the public fitters", {
  design <- one_scenario(
    epv = c(1.5, 10), distribution = c("binary", "normal_0.3"), effects = "half_noise"
  )
  results <- simulate_performance(design, 3, all_strategies, seed = 5, per_replicate = TRUE)
  results <- results[!results$skipped & !results$separated, ]
  expect_true(any(results$leave_one_out) && !all(results$leave_one_out))
  for (rows in split(results, results[c("n", "distribution", "replicate")], drop = TRUE)) {
    data <- simulate_data(rows[1L, ], seed = 5, replicate = rows$replicate[1L])
    folds <- attr(data, "folds")
    ml <- logit_ml(y ~ ., data)
    firth <- logit_firth(y ~ ., data)
    fits <- suppressWarnings(list(
      ml = ml, ml_p = eliminate(ml, 0.05), ml_aic = eliminate(ml, 0.157),
      hs = logit_heuristic(y ~ ., data, fallback = "ml"),
      firth = firth, firth_p = eliminate(firth, 0.05),
      firth_aic = eliminate(firth, 0.157), logf = logit_logf(y ~ ., data),
      ridge = logit_ridge(
        y ~ ., data,
        folds = folds, nlambda = 200, lambda_min_ratio = 1e-4^(199 / 99), grid = "fixed"
      ),
      lasso = logit_lasso(y ~ ., data, folds = folds, grid = "glmnet"),
      flic = logit_firth(y ~ ., data, correction = "flic"),
      flac = logit_firth(y ~ ., data, correction = "flac"),
      enet = logit_enet(y ~ ., data, folds = folds, grid = "glmnet"),
      boost = logit_boost(y ~ ., data)
    ))
    for (strategy in all_strategies) {
      expected <- 0 * coef(ml)
      expected[names(coef(fits[[strategy]]))] <- coef(fits[[strategy]])
      actual <- rows$coefficients[[match(strategy, rows$strategy)]]
      expect_equal(actual, unname(expected), tolerance = 1e-7, label = strategy)
    }
  }
})

test_that("exact validation matches sums over the population", {
  design <- rbind(
    one_scenario(epv = 3, distribution = c("binary", "binary_0.2"), predictors = c(2, 9)),
    one_scenario(epv = 3, distribution = "normal_0.5", auc = c(0.65, 0.9), events_fraction = 0.1),
    one_scenario(predictors = 1)
  )
  results <- simulate_performance(design, 2, c("firth", "ml_p"), seed = 2, per_replicate = TRUE)
  results <- results[!results$skipped & !results$separated, ]
  expect_true(any(results$empty_model))
  for (row in split(results, seq_len(nrow(results)))) {
    expected <- points_performance(population_points(row, row$coefficients[[1L]]))
    # The grid of normal points meets a kink in MAPE and ties in the AUC.
    rough <- if (startsWith(row$distribution, "binary")) 1e-9 else 2e-5
    smooth <- c("mspe", "brier", "cil")
    expect_within(unlist(row[smooth]), expected[smooth], 1e-8)
    expect_within(c(row$mape, row$auc + row$delta_auc), expected[c("mape", "auc")], rough)
    expect_equal(row$calibration_slope, expected[["calibration_slope"]], tolerance = 1e-6)
  }
})

test_that("a separated data set stays in, and is validated accurately", {
  scenario <- one_scenario(epv = 2, auc = 0.9, events_fraction = 0.5)
  results <- simulate_performance(scenario, 30, "ml", seed = 1, per_replicate = TRUE)
  row <- results[results$separated, ][1L, ]
  data <- simulate_data(scenario, seed = 1, replicate = row$replicate)
  expect_true(check_separation(y ~ ., data)$separated)
  expected <- points_performance(population_points(row, row$coefficients[[1L]], step = 0.01))
  expect_within(unlist(row[c("mspe", "mape", "cil")]), expected[c("mspe", "mape", "cil")], 1e-3)
  expect_identical(
    simulate_performance(scenario, 30, "firth", seed = 1)$separated, sum(results$separated)
  )
})

test_that("sampled validation agrees with exact validation", {
  design <- one_scenario(distribution = c("binary", "normal_0.3"), events_fraction = 0.4)
  run <- function(validation) {
    simulate_performance(design, 60, "firth", validation, seed = 3, per_replicate = TRUE)
  }
  exact <- run("exact")
  sampled <- run("sample")
  expect_identical(sampled$coefficients, exact$coefficients)
  for (metric in names(metric_labels)) {
    for (gap in split(sampled[[metric]] - exact[[metric]], exact$distribution)) {
      expect_gt(sd(gap), 0)
      expect_within(mean(gap), 0, 4 * sd(gap) / sqrt(60))
    }
  }
})

test_that("many binary predictors are validated on a sample", {
  scenario <- one_scenario(predictors = 40, distribution = "binary")
  expect_identical(
    simulate_performance(scenario, 2, "ml", "exact", seed = 1),
    simulate_performance(scenario, 2, "ml", "sample", seed = 1)
  )
})

test_that("summaries are those of the replicates, under the paper's rules", {
  scenario <- one_scenario(epv = 1.5, auc = 0.65)
  each <- simulate_performance(scenario, 200, c("hs", "ml", "ml_p"), seed = 4, per_replicate = TRUE)
  summary <- simulate_performance(scenario, 200, c("hs", "ml", "ml_p"), seed = 4)
  by_strategy <- function(values, f, ...) as.vector(tapply(values, each$strategy, f, ...))
  expect_equal(summary$mape, by_strategy(each$mape, mean, na.rm = TRUE))
  expect_equal(summary$mape_sd, by_strategy(each$mape, sd, na.rm = TRUE))
  expect_equal(summary$mape_mcse, summary$mape_sd / sqrt(200 - summary$skipped))
  expect_equal(summary$rmspe, sqrt(by_strategy(each$mspe, mean, na.rm = TRUE)))
  expect_equal(summary$calibration_slope, by_strategy(each$calibration_slope, median, na.rm = TRUE))
  expect_equal(
    summary$calibration_slope_q25, by_strategy(each$calibration_slope, quantile, 0.25, na.rm = TRUE)
  )
  for (count in count_columns) expect_identical(summary[[count]], by_strategy(each[[count]], sum))

  ml <- each[each$strategy == "ml", ]
  events <- vapply(1:200, function(r) sum(simulate_data(scenario, seed = 4, replicate = r)$y), 0)
  expect_true(any(events < 3))
  expect_identical(ml$skipped, events < 3)
  expect_identical(ml$leave_one_out, events >= 3 & events < 8)
  hs <- each[each$strategy == "hs", ]
  expect_true(any(hs$fallback))
  expect_identical(hs$coefficients[hs$fallback], ml$coefficients[hs$fallback])
  empty <- each[each$empty_model, ]
  expect_within(empty$delta_auc, 0.5 - 0.65, 1e-8)
  expect_true(all(is.na(empty$calibration_slope)))
})

test_that("Monte Carlo errors describe the spread between seeds", {
  scenario <- one_scenario()
  runs <- do.call(rbind, lapply(1:60, function(seed) {
    simulate_performance(scenario, 100, "ml", seed = seed)
  }))
  for (metric in c(names(metric_labels), "calibration_slope_q75")) {
    expect_within(mean(runs[[paste0(metric, "_mcse")]]) / sd(runs[[metric]]), 1, 0.3)
  }
})

test_that("a result depends on its seed, scenario and strategy alone", {
  design <- one_scenario(epv = c(3, 10), distribution = c("binary", "normal_0"))
  run <- function(threads, ...) {
    withr::with_options(list(rarelogit.threads = threads), simulate_performance(...))
  }
  whole <- run(2, design, 12, seed = 1)
  expect_identical(run(1, design, 12, seed = 1), whole)
  part <- run(1, design[3L, ], 12, c("ml_p", "firth_p", "lasso"), seed = 1)
  expect_identical(part$mape, whole$mape[18 + c(2, 6, 9)])
  expect_false(any(run(1, design, 12, "ml", seed = 2)$mape %in% whole$mape))

  withr::local_seed(1)
  before <- .Random.seed
  simulate_performance(design, 2, "ml", seed = 3)
  expect_identical(.Random.seed, before)
  first <- simulate_performance(design, 2, "ml")
  set.seed(1)
  expect_identical(simulate_performance(design, 2, "ml"), first)
})

test_that("bad requests are refused, and hopeless ones flagged", {
  design <- one_scenario()
  expect_error(simulate_performance(design, 0), "`replicates`", class = "rarelogit_error")
  expect_error(simulate_performance(design, 2, "forest"), "forest", class = "rarelogit_error")
  expect_error(simulate_performance(design[0L, ]), "one row", class = "rarelogit_error")
  expect_error(simulate_performance(design[1:6]), "`beta`", class = "rarelogit_error")
  expect_error(simulate_performance(one_scenario(n = 4)), "too few", class = "rarelogit_error")
  expect_warning(
    results <- simulate_performance(one_scenario(n = 5), 3, "ml"),
    class = "rarelogit_skipped"
  )
  expect_true(is.na(results$mape))
  expect_identical(results$skipped, 3L)
})

test_that("results print, plot and export", {
  design <- tibble::as_tibble(one_scenario(epv = c(5, 10)))
  design$label <- c("small", "large")
  results <- simulate_performance(design, 10, c("ml", "firth"), seed = 1)
  expect_identical(results$label, rep(c("small", "large"), each = 2L))
  expect_output(print(results), "AUC|auc 0.75")
  expect_output(print(results[c("strategy", "mape")]), "firth")
  drawn <- ggplot2::layer_data(plot(results, "mape"), 2L)
  expect_setequal(drawn$y, results$mape)
  file <- withr::local_tempfile()
  utils::write.csv(results, file)
  expect_equal(utils::read.csv(file)$mape, results$mape)
})
