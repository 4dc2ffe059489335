plain_problem <- function(...) {
  set.seed(3)
  x <- matrix(rnorm(900), 150, dimnames = list(NULL, letters[1:6]))
  y <- rbinom(150, 1, plogis(x[, 1] - x[, 2] / 2))
  utils::modifyList(list(x = x, y = y, family = "binomial", nlambda = 20), list(...))
}

test_that("paths agree on 200 random problems", {
  for (seed in 1:200) {
    with(both_fits("glmnet", random_glmnet_problem(seed)), {
      expect_identical(ours$df, theirs$df, info = seed)
      expect_agreement(ours$lambda / theirs$lambda, rep(1, ours$dim[2]), 1e-8, info = seed)
      expect_agreement(coef(ours), coef(theirs), info = seed)
      expect_agreement(deviance(ours), deviance(theirs), info = seed)
    })
  }
})

test_that("cross-validation draws the same folds and gives the same curves on 100 problems", {
  for (seed in 1:100) {
    arguments <- random_glmnet_problem(seed)
    measure <- c("deviance", "class", "auc", "mse", "mae", "deviance", "deviance")[seed %% 7 + 1]
    arguments <- c(arguments, list(
      type.measure = measure, nfolds = 4, grouped = seed %% 5 != 1, keep = seed %% 2 == 0,
      alignment = if (seed %% 3 == 0) "fraction" else "lambda"
    ))
    with(both_fits("cv.glmnet", arguments, seed), {
      expect_agreement(ours$cvm, theirs$cvm, info = seed)
      expect_agreement(ours$cvsd, theirs$cvsd, info = seed)
      expect_identical(ours[c("index", "name", "nzero")], theirs[c("index", "name", "nzero")])
      expect_identical(ours$foldid, theirs$foldid)
      if (arguments$keep) expect_agreement(plogis(ours$fit.preval), plogis(theirs$fit.preval))
    })
  }
})

test_that("curves agree on larger data, with common and with rare predictors", {
  set.seed(1)
  common <- matrix(rnorm(1000 * 15), 1000) + rnorm(1000) / 2
  rare <- Matrix::Matrix(matrix(rbinom(3000 * 20, 1, 0.3^(1:20 / 4)), 3000, byrow = TRUE) + 0)
  for (x in list(common, rare)) {
    y <- rbinom(nrow(x), 1, plogis(-2 + as.vector(x[, 1:3] %*% c(1, -0.7, 0.4))))
    for (alpha in c(0, 1)) {
      with(both_fits("cv.glmnet", list(x = x, y = y, family = "binomial", alpha = alpha)), {
        expect_agreement(c(ours$cvm, ours$cvsd), c(theirs$cvm, theirs$cvsd))
        expect_identical(ours$index, theirs$index)
      })
    }
  }
})

test_that("results have the fields, shapes and labels of glmnet's", {
  arguments <- plain_problem(offset = rep(c(-0.2, 0.2), 75), keep = TRUE)
  fits <- both_fits("cv.glmnet", arguments)
  expect_identical(names(fits$ours), names(fits$theirs))
  expect_identical(attributes(fits$ours$fit.preval), attributes(fits$theirs$fit.preval))
  paths <- lapply(fits, `[[`, "glmnet.fit")
  expect_identical(setdiff(names(paths$ours), "rarelogit"), names(paths$theirs))
  exact <- c("dim", "jerr", "offset", "classnames", "nobs")
  expect_identical(paths$ours[exact], paths$theirs[exact])
  newx <- arguments$x[1:4, ]
  for (type in c("link", "response", "class", "nonzero", "coefficients")) {
    for (s in list(NULL, 0.03, c(0.1, 0.0123), c(mine = 0.05))) {
      answers <- lapply(paths, predict, newx, s = s, type = type, newoffset = 1:4 / 10)
      if (type == "coefficients") answers <- lapply(answers, as.matrix)
      expect_equal(answers$ours, answers$theirs, tolerance = 1e-4)
    }
  }
  for (s in list("lambda.min", "lambda.1se", 0.02)) {
    expect_equal(coef(fits$ours, s = s), coef(fits$theirs, s = s), tolerance = 1e-4)
  }
  for (pair in list(fits, paths)) {
    expect_equal(tidy(pair$ours), as.data.frame(broom::tidy(pair$theirs)), tolerance = 1e-4)
    expect_named(glance(pair$ours), names(broom::glance(pair$theirs)))
  }
})

test_that("stopping rules and rarer arguments agree", {
  variants <- list(
    list(pmax = 3), list(dfmax = 1), list(control = list(pmax = 2)), list(nlambda = 2),
    list(control = list(devmax = 0.1, mnlam = 3)), list(lambda.min.ratio = 0),
    list(penalty.factor = c(Inf, 1, 1, 0, 2, 1)), list(alpha = 5e-4),
    list(exclude = function(x, ...) which.max(colMeans(x)))
  )
  for (variant in variants) {
    with(both_fits("cv.glmnet", do.call(plain_problem, variant)), {
      expect_agreement(ours$lambda / theirs$lambda, rep(1, length(ours$lambda)), 1e-8)
      expect_agreement(ours$cvm, theirs$cvm, info = deparse1(variant))
      expect_identical(ours$glmnet.fit$jerr, theirs$glmnet.fit$jerr)
    })
  }
})

test_that("small folds switch to rows and to the deviance as in glmnet", {
  arguments <- plain_problem(nfolds = 60, type.measure = "auc", nlambda = 5)
  with(both_fits("cv.glmnet", arguments), {
    expect_identical(ours$name, theirs$name)
    expect_agreement(c(ours$cvm, ours$cvsd), c(theirs$cvm, theirs$cvsd))
  })
})

test_that("relaxed fits agree, and leave the random stream where glmnet does", {
  variants <- list(list(), list(alpha = 0.5, gamma = c(0, 0.5)))
  for (variant in variants) {
    arguments <- do.call(plain_problem, c(variant, relax = TRUE, nfolds = 4))
    with(both_fits("cv.glmnet", arguments), {
      expect_identical(ours$relaxed$index, theirs$relaxed$index)
      expect_equal(ours$relaxed$statlist, theirs$relaxed$statlist, tolerance = 1e-4)
      expect_agreement(coef(ours), coef(theirs))
      expect_agreement(coef(ours, s = "lambda.min"), coef(theirs, s = "lambda.min"))
      expect_agreement(coef(ours$glmnet.fit, gamma = 0.3), coef(theirs$glmnet.fit, gamma = 0.3))
    })
    after <- .Random.seed
    set.seed(1)
    do.call(cv.glmnet, arguments)
    expect_identical(.Random.seed, after)
  }
  with(both_fits("glmnet", plain_problem(relax = TRUE, maxp = 3)), {
    expect_agreement(ours$relaxed$lambda, theirs$relaxed$lambda)
    expect_agreement(coef(ours, gamma = 0), coef(theirs, gamma = 0))
  })
})

test_that("a family object counts events first and scores them alone", {
  arguments <- plain_problem(family = binomial(), type.measure = "mse", lambda = c(0.1, 0.03, 0.01))
  arguments$y <- cbind(arguments$y, 1 - arguments$y)
  with(both_fits("cv.glmnet", arguments), {
    expect_agreement(coef(ours$glmnet.fit), coef(theirs$glmnet.fit))
  })
  arguments$y <- arguments$y[, 1]
  arguments$lambda <- NULL
  with(both_fits("cv.glmnet", arguments), expect_agreement(ours$cvm, theirs$cvm))
})

test_that("other families go to glmnet", {
  x <- plain_problem()$x
  counts <- round(exp(x[, 1]))
  expect_identical(glmnet(x, counts)$beta, glmnet::glmnet(x, counts)$beta)
  expect_s3_class(glmnet(x, counts, "poisson"), c("fishnet", "glmnet"), exact = TRUE)
  probit <- glmnet(x, x[, 1] + rnorm(150) > 0, binomial("probit"), lambda = 0.1)
  expect_identical(probit$family$link, "probit")
  expect_s3_class(cv.glmnet(x, counts), "cv.glmnet", exact = TRUE)
})
