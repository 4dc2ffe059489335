test_that("a fit at one lambda meets the optimality conditions", {
  case <- signal_data()
  x <- sweep(case$x, 2, c(1, 10, 0.1), "*")
  for (alpha in c(0, 0.3, 1)) {
    for (standardize in c(TRUE, FALSE)) {
      beta <- coef(logit_enet(x, case$y, alpha = alpha, lambda = 0.02, standardize = standardize))
      expect_lt(enet_violation(beta, x, case$y, 0.02, alpha, standardize = standardize), 1e-8)
    }
  }
})

test_that("whole paths meet them, for one column, sparse columns and more columns than rows", {
  withr::local_seed(4)
  wide <- matrix(rnorm(30 * 80), 30)
  cases <- list(
    list(x = signal_data()$x[, 1, drop = FALSE], y = signal_data()$y),
    exposure_data(),
    list(x = wide, y = rbinom(30, 1, plogis(2 * wide[, 1])))
  )
  for (case in cases) {
    for (alpha in c(0, 0.5, 1)) {
      fit <- logit_enet(case$x, case$y, alpha = alpha, folds = 0)
      path <- path_coefficients(fit)
      violations <- vapply(seq_len(ncol(path)), function(k) {
        enet_violation(path[, k], case$x, case$y, fit$path$lambda[k], alpha)
      }, 0)
      expect_lt(max(violations), 1e-5)
      expect_equal(fit$path$df, colSums(path[-1, , drop = FALSE] != 0))
      link <- cbind(1, case$x) %*% path
      deviance <- -2 * colSums(plogis((2 * case$y - 1) * link, log.p = TRUE))
      expect_equal(fit$path$deviance, deviance, tolerance = 1e-6)
    }
  }
})

test_that("the path starts at the least lambda that leaves no slope", {
  case <- signal_data()
  fit <- logit_lasso(case$x, case$y, folds = 0, nlambda = 7, lambda_min_ratio = 0.1, grid = "fixed")
  top <- max(abs(crossprod(scale(case$x), case$y))) / sqrt(200 * 199)
  expect_equal(fit$path$lambda, top * 0.1^(0:6 / 6))
  expect_named(fit$path, c("lambda", "df", "deviance"))
})

test_that("coef() and predict() solve exactly between and below the path's values", {
  case <- signal_data()
  for (alpha in 0:1) {
    fit <- logit_enet(case$x, case$y, alpha = alpha, folds = 0, nlambda = 10)
    beta <- coef(fit, lambda = c(0.01, 1e-6))
    expect_lt(enet_violation(beta[, 1], case$x, case$y, 0.01, alpha), 1e-8)
    expect_lt(enet_violation(beta[, 2], case$x, case$y, 1e-6, alpha), 1e-8)
    expect_equal(predict(fit, case$x, lambda = 0.01), drop(cbind(1, case$x) %*% beta[, 1]))
    expect_equal(coef(fit, lambda = 0), coef(logit_ml(case$x, case$y)), tolerance = 1e-7)
  }
  expect_refusal(coef(fit, s = 0.01), "Unknown argument: `s`")
  expect_refusal(coef(fit, step = 1), "only to boosted")
})

test_that("penalty factors and unpenalised terms can be given in every form", {
  data <- cohort_data()
  x <- model.matrix(~ x + z + g, data)[, -1]
  enet <- function(...) coef(logit_enet(y ~ x + z + g, data, lambda = 0.05, ...))
  expected <- enet(penalty_factor = c(1, 3, 0, 0))
  expect_lt(enet_violation(expected, x, data$y, 0.05, 0.5, c(1, 3, 0, 0)), 1e-8)
  expect_equal(enet(penalty_factor = c(1, 3, 0)), expected)
  for (free in list("g", c("gmid", "ghigh"), ~g, 3:4, c(FALSE, FALSE, TRUE, TRUE))) {
    expect_equal(enet(penalty_factor = c(z = 3), unpenalized = free), expected)
  }
  expect_identical(enet(penalty_factor = c(x = Inf))[["x"]], 0)
  interaction <- logit_lasso(y ~ x * z, data, lambda = 9, unpenalized = ~ z:x)
  expect_identical(selected_terms(interaction), "x:z")
  expect_refusal(enet(unpenalized = "age"), "`unpenalized` names `age`")
  expect_refusal(enet(unpenalized = 5), "from 1 to 4")
  expect_refusal(enet(penalty_factor = 1:2), "`penalty_factor` has 2 values")
})

test_that("the cross-validation curve is that of fitting each training part by hand", {
  case <- signal_data()
  fold <- rep(1:4, 50)
  lambda <- c(0.2, 0.05, 0.002, 0)
  scores <- list(
    deviance = function(link, y) -2 * mean(plogis((2 * y - 1) * link, log.p = TRUE)),
    brier = function(link, y) mean((y - plogis(link))^2),
    class = function(link, y) mean((link > 0) != y),
    auc = function(link, y) mean(sign(outer(link[y == 1], link[y == 0], "-")) + 1) / 2
  )
  for (measure in names(scores)) {
    by_fold <- sapply(1:4, function(k) {
      held <- fold == k
      beta <- coef(logit_lasso(case$x[!held, ], case$y[!held], lambda = 1), lambda = lambda)
      unname(apply(cbind(1, case$x[held, ]) %*% beta, 2, scores[[measure]], case$y[held]))
    })
    fit <- logit_lasso(case$x, case$y, lambda = lambda, folds = letters[fold], measure = measure)
    expect_equal(fit$path$cv_mean, rowMeans(by_fold), tolerance = 1e-3)
    expect_equal(fit$path$cv_se, apply(by_fold, 1, sd) / 2, tolerance = 1e-3)
  }
})

test_that("the rules pick the best lambda and the largest within a standard error", {
  data <- cohort_data()
  best <- withr::with_seed(1, logit_lasso(y ~ ., data))
  cautious <- withr::with_seed(1, logit_lasso(y ~ ., data, rule = "1se"))
  path <- best$path
  k <- which.min(path$cv_mean)
  expect_identical(best$lambda, path$lambda[k])
  close <- path$cv_mean <= path$cv_mean[k] + path$cv_se[k]
  expect_identical(cautious$lambda, max(path$lambda[close]))
  expect_identical(coef(best, lambda = "1se"), coef(cautious))
  expect_equal(coef(best), coef(best, lambda = best$lambda), tolerance = 1e-7)
})

test_that("folds are stratified, stored, repeatable and replaceable by leave-one-out", {
  x <- signal_data()$x
  y <- rep(1:0, c(3, 197))
  fit <- withr::with_seed(1, logit_lasso(x, y, repeats = 30, nlambda = 10))
  expect_identical(dim(fit$folds), c(200L, 30L))
  expect_true(all(apply(fit$folds[1:3, ], 2, anyDuplicated) == 0))

  data <- cohort_data()
  fit <- withr::with_seed(1, logit_ridge(y ~ ., data))
  expect_identical(update(fit, folds = fit$folds[, 1])$path, fit$path)
  expect_false(identical(withr::with_seed(2, logit_ridge(y ~ ., data))$folds, fit$folds))
  expect_equal(update(fit, folds = "loo")$path, update(fit, folds = 1:120)$path)
})

test_that("given folds follow their rows past missing values", {
  data <- transform(cohort_data(), x = replace(x, 1:2, NA))
  fold <- rep(1:5, each = 24)
  expected <- logit_lasso(y ~ ., data[-(1:2), ], folds = fold[-(1:2)])
  expect_identical(logit_lasso(y ~ ., data, folds = fold)$path, expected$path)
})

test_that("the grid grows past a best value at its end, and a fixed one says that it cannot", {
  case <- signal_data()
  fold <- rep(1:10, 20)
  fit <- logit_ridge(case$x, case$y, folds = fold)
  expect_gt(fit$lambda, min(fit$path$lambda))
  held_out_deviance <- function(log_lambda) {
    mean(sapply(1:10, function(k) {
      held <- fold == k
      link <- predict(logit_ridge(case$x, case$y, subset = !held, lambda = exp(log_lambda)), case$x)
      -2 * mean(plogis(((2 * case$y - 1) * link)[held], log.p = TRUE))
    }))
  }
  optimum <- optimize(held_out_deviance, c(-9, -3), tol = 0.01)$minimum
  expect_lt(abs(log(fit$lambda) - optimum), diff(log(fit$path$lambda[2:1])))
  expect_warning(logit_ridge(case$x, case$y, folds = fold, grid = "fixed"), "smallest `lambda`")
})

test_that("a ridge path on any grid equals the fits at its single lambdas", {
  withr::local_seed(1)
  grids <- list(
    10^seq(12, -18, length.out = 100), 10^seq(9, 7, length.out = 40),
    10^seq(-9, -12, length.out = 40), seq(2, 0.001, length.out = 60),
    sort(c(rlnorm(30, -4, 0.01), rlnorm(30, 0, 3)), decreasing = TRUE)
  )
  case <- signal_data()
  case$x[, 2L] <- case$x[, 1L] + 0.05 * case$x[, 2L]
  for (grid in grids) {
    path <- path_coefficients(logit_ridge(case$x, case$y, lambda = grid, folds = 0))
    single <- function(lambda) coef(logit_ridge(case$x, case$y, lambda = lambda))
    expect_within(as.matrix(path), vapply(grid, single, numeric(nrow(path))), 5e-5)
  }
})

test_that("a lasso follows separated data down a coarse grid to a negligible penalty", {
  withr::local_seed(1)
  grid <- 10^seq(0, -14, length.out = 30)
  for (repetition in 1:25) {
    x <- cbind(matrix(rlnorm(300), 30), replicate(10, sample(30) <= 3))
    y <- c(0, 1, rbinom(28, 1, plogis(x[-(1:2), 1L] - x[-(1:2), 2L])))
    path <- path_coefficients(logit_lasso(x, y, lambda = grid, folds = 0))
    expect_lt(enet_violation(path[, 30L], x, y, grid[30L], 1), 1e-8)
  }
})

test_that("terms that separate without a penalty are refused by name", {
  x <- signal_data()$x
  expect_refusal(logit_lasso(x, x[, "a"] > 0, lambda = 0), "no finite")
  formula <- low ~ age + factor(ptl)
  for (fitter in list(logit_lasso, logit_ridge, logit_boost)) {
    expect_refusal(fitter(formula, MASS::birthwt, unpenalized = "factor(ptl)"), "`factor.ptl.3`")
  }
})

test_that("the degrees of freedom are the trace of the hat matrix", {
  case <- signal_data()
  fit <- logit_ridge(case$x, case$y, lambda = 0.1, unpenalized = "b")
  x <- model.matrix(fit)
  information <- crossprod(x, x * dlogis(predict(fit)))
  penalty <- 0.1 * c(0, 1.5, 0, 1.5) * 199 * apply(x, 2, var)
  expect_equal(attr(logLik(fit), "df"), sum(diag(solve(information + diag(penalty), information))))
  expect_equal(attr(logLik(logit_lasso(case$x, case$y, lambda = 0.02)), "df"), 3)
})

test_that("bad tuning arguments are named", {
  lasso <- function(...) logit_lasso(y ~ x, cohort_data(), ...)
  expect_refusal(lasso(alpha = 0.5), "`alpha` is 1")
  expect_refusal(logit_enet(y ~ x, cohort_data(), alpha = 2), "`alpha` must be")
  expect_refusal(lasso(lambda = c(1, NA)), "`lambda` must hold")
  expect_refusal(lasso(folds = 1), "`folds` must be")
  expect_refusal(lasso(folds = 1:7), "`folds` has 7 values")
  expect_refusal(lasso(folds = rep(1, 120)), "`folds`")
  expect_refusal(lasso(folds = "loo", repeats = 2), "`repeats` needs random folds")
  expect_refusal(lasso(folds = "loo", measure = "auc"), "AUC")
  expect_refusal(lasso(repeats = 1e9), "at most 1,000")
  expect_refusal(lasso(measure = "r2"), "`measure` must be one of")
})

test_that("tuning finds a strong predictor however rare the events, and on any scale of weights", {
  withr::local_seed(1)
  x <- cbind(a = c(rnorm(100, 0.8), rnorm(100)), b = rnorm(200))
  y <- rep(1:0, each = 100)
  weights <- rep(c(1, 1e7 + 0.5), each = 100)
  fold <- rep(1:5, 40)
  boost <- function(...) logit_boost(..., stop = "cv", penalty = 200 * weights[1L])
  for (fitter in list(logit_lasso, logit_ridge, boost)) {
    fit <- fitter(x, y, weights = weights, folds = fold)
    expect_gt(coef(fit)[["a"]], 0.7 * coef(logit_ml(x, y, weights = weights))[["a"]])
    weights <- weights * 1e-6
    expect_equal(coef(fitter(x, y, weights = weights, folds = fold)), coef(fit), tolerance = 1e-4)
  }
})

test_that("a row that a separating unpenalised term decides is not scored", {
  case <- signal_data()
  fold <- rep(1:4, 50)
  # Each training part that lacks the one exposed event is separated.
  exposed <- c(which(case$y == 1 & fold == 1)[1L], which(case$y == 0 & fold %in% 2:3)[1:6])
  x <- cbind(case$x, rare = seq_len(200) %in% exposed)
  fit <- logit_lasso(x, case$y, unpenalized = "rare", lambda = c(9, 8), folds = fold)
  deviance <- unlist(lapply(1:4, function(k) {
    risk <- tapply(case$y[fold != k], x[fold != k, "rare"], mean)[1 + x[fold == k, "rare"]]
    -2 * dbinom(case$y[fold == k], 1, risk, log = TRUE)[risk > 0]
  }))
  expect_length(deviance, 199)
  expect_equal(fit$path$cv_mean, rep(mean(deviance), 2), tolerance = 1e-4)
})

test_that("a fine or short automatic grid still reaches the best lambda", {
  case <- signal_data()
  lasso <- function(...) logit_lasso(case$x, case$y, folds = rep(1:10, 20), ...)$lambda
  expect_lt(abs(log(lasso(nlambda = 500, lambda_min_ratio = 0.999) / lasso())), 0.1)
})

test_that("a path that ends in a perfect fit says so", {
  x <- cbind(c(-(11:30), 11:30))
  expect_warning(logit_lasso(x, x[, 1L] > 0, folds = rep(1:4, 10)), "separate the outcome")
})

test_that("the degrees of freedom of a wide fit are the trace of its hat matrix", {
  withr::local_seed(1)
  x <- matrix(rnorm(20 * 90), 20)
  fit <- logit_ridge(x, rep(0:1, 10), lambda = 2, standardize = FALSE)
  information <- crossprod(cbind(1, x) * sqrt(dlogis(predict(fit))))
  hat <- solve(information + diag(c(0, rep(40, 90))), information)
  expect_equal(attr(logLik(fit), "df"), sum(diag(hat)))
})

test_that("leaving one out of many rows gives the curve of refitting each time", {
  withr::local_seed(1)
  x <- cbind(matrix(rnorm(3000), 1000), rare = seq_len(1000) <= 4)
  y <- c(0, 1, 1, 0, rbinom(996, 1, plogis(x[-(1:4), 1L] - 1)))
  for (standardize in c(TRUE, FALSE)) {
    curve <- function(folds) {
      logit_ridge(x, y, lambda = c(1, 0.1, 1e-3, 0), folds = folds, standardize = standardize)$path
    }
    expect_equal(curve("loo"), curve(1:1000), tolerance = 2e-5)
    expect_identical(curve(1000), curve("loo"))
  }
})
