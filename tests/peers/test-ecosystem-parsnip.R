formula <- weight ~ age + race + smoke
engine <- parsnip::set_engine
plain <- parsnip::logistic_reg()
lasso <- engine(parsnip::logistic_reg(penalty = 0.01, mixture = 1), "rarelogit_enet")

test_that("parsnip's engines give the fits and predictions of the fitters", {
  penalised <- parsnip::logistic_reg(penalty = 0.01, mixture = 0.3)
  pairs <- list(
    list(
      engine(plain, "rarelogit_firth", correction = "flic"),
      logit_firth(formula, births, correction = "flic")
    ),
    list(engine(plain, "rarelogit_logf", m = 2), logit_logf(formula, births, m = 2)),
    list(engine(plain, "rarelogit_firth", event = "normal"), logit_firth(formula, births)),
    list(
      engine(penalised, "rarelogit_enet"), logit_enet(formula, births, alpha = 0.3, lambda = 0.01)
    ),
    list(engine(plain, "rarelogit_boost", stop = "bic"), logit_boost(formula, births, stop = "bic"))
  )
  for (pair in pairs) {
    fitted <- parsnip::fit(pair[[1]], formula, births)
    risk <- unname(predict(pair[[2]], births, "response"))
    expect_equal(
      as.list(predict(fitted, births, "prob")), list(.pred_normal = 1 - risk, .pred_low = risk),
      tolerance = 1e-6
    )
    expect_equal(
      predict(fitted, births)$.pred_class, factor(risk > 0.5, c(FALSE, TRUE), c("normal", "low"))
    )
  }
  weights <- parsnip::frequency_weights(births$ftv + 1L)
  fitted <- parsnip::fit(engine(plain, "rarelogit_firth"), formula, births, case_weights = weights)
  expect_equal(coef(fitted$fit), coef(logit_firth(formula, births, weights = ftv + 1)))
  fitted <- parsnip::fit_xy(
    engine(plain, "rarelogit_firth"), births[c("age", "race", "smoke")], births$weight
  )
  expect_equal(parsnip::tidy(fitted)$estimate, unname(coef(logit_firth(formula, births))))
})

test_that("the event may be the first level, and unused levels get probability 0", {
  risk <- unname(fitted(logit_firth(formula, births)))
  births$weight <- factor(births$weight, c("low", "normal"))
  expect_silent(fitted <- parsnip::fit(engine(plain, "rarelogit_firth"), formula, births))
  expect_equal(predict(fitted, births, "prob")$.pred_low, risk)
  births$weight <- factor(births$weight, c("unknown", "low", "normal"))
  expect_warning(
    fitted <- parsnip::fit(engine(plain, "rarelogit_firth"), formula, births), "multinom_reg"
  )
  expect_equal(
    as.list(predict(fitted, births, "prob")),
    list(.pred_unknown = 0 * risk, .pred_low = risk, .pred_normal = 1 - risk)
  )
})

test_that("conf_int has the columns of the glm engine, with normal limits", {
  limits <- function(specification) {
    fitted <- parsnip::fit(specification, formula, births)
    predict(fitted, births, "conf_int", level = 0.8, std_error = TRUE)
  }
  ours <- limits(engine(plain, "rarelogit_firth", tau = 0))
  expect_named(ours, names(limits(plain)))
  link <- predict(glm(formula, binomial, births, control = tight), se.fit = TRUE)
  upper <- unname(plogis(link$fit + qnorm(0.9) * link$se.fit))
  expect_equal(ours$.pred_upper_low, upper, tolerance = 1e-6)
  expect_equal(ours$.pred_lower_normal, 1 - upper, tolerance = 1e-6)
})

test_that("multi_predict() and tidy() give the model at other penalties and steps", {
  fitted <- parsnip::fit(lasso, formula, births)
  at <- lapply(c(0.002, 0.05), function(lambda) logit_lasso(formula, births, lambda = lambda))
  tables <- parsnip::multi_predict(fitted, births[1:3, ], "prob", penalty = c(0.05, 0.002))$.pred
  expect_equal(tables[[3]]$penalty, c(0.002, 0.05))
  expect_equal(tables[[3]]$.pred_low, vapply(at, function(fit) fitted(fit)[[3]], 0))
  expect_equal(tidy(fitted, penalty = 0.05)$estimate, unname(coef(at[[2]])))

  boost <- engine(plain, "rarelogit_boost", steps = 30, stop = "none")
  fitted <- parsnip::fit(boost, formula, births)
  expect_equal(fitted$fit$step, 30)
  expect_equal(
    parsnip::multi_predict(fitted, births[1, ], "prob", steps = 5)$.pred[[1]]$.pred_low,
    unname(predict(fitted$fit, births[1, ], "response", step = 5))
  )
})

test_that("sparse predictors stay sparse, and give the fit of dense ones", {
  x <- Matrix::Matrix(as.matrix(births[c("smoke", "ht", "ui")]), sparse = TRUE)
  fitted <- parsnip::fit_xy(lasso, x, births$weight)
  expect_s4_class(model.matrix(fitted$fit), "dgCMatrix")
  dense <- logit_lasso(weight ~ smoke + ht + ui, births, lambda = 0.01)
  expect_equal(predict(fitted, x, "prob")$.pred_low, unname(fitted(dense)), tolerance = 1e-6)

  columns <- sparsevctrs::coerce_to_sparse_tibble(x)
  fitted <- parsnip::fit(lasso, y ~ smoke * ui, tibble::add_column(columns, y = births$weight))
  dense <- logit_lasso(weight ~ smoke * ui, births, lambda = 0.01)
  expect_equal(predict(fitted, columns, "prob")$.pred_low, unname(fitted(dense)), tolerance = 1e-6)
})

test_that("tune tries the steps and penalties that it reports", {
  withr::local_seed(1)
  folds <- rsample::vfold_cv(births, 2)
  check <- function(specification, grid, fitter) {
    tuned <- tune::tune_grid(specification, formula, folds, grid = grid)
    brier <- function(split, value) {
      new <- rsample::assessment(split)
      mean((new$low - predict(fitter(rsample::analysis(split), value), new, "response"))^2)
    }
    expect_equal(
      subset(tune::collect_metrics(tuned), .metric == "brier_class")$mean,
      vapply(grid[[1]], function(value) mean(vapply(folds$splits, brier, 0, value)), 0),
      tolerance = 1e-6
    )
  }
  boost <- engine(plain, "rarelogit_boost", steps = tune::tune(), stop = "none")
  expect_equal(dials::range_get(tune::extract_parameter_set_dials(boost)$object[[1]])$upper, 500)
  check(boost, data.frame(steps = c(2, 40)), function(data, steps) {
    logit_boost(formula, data, steps = steps, stop = "none")
  })
  lasso <- parsnip::set_args(lasso, penalty = tune::tune())
  check(lasso, data.frame(penalty = c(0.001, 0.05)), function(data, lambda) {
    logit_lasso(formula, data, lambda = lambda)
  })
})
