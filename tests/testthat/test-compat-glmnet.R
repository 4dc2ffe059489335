# Expected values come from a slow plain-R coordinate descent, or a closed form.

x <- signal_data()$x
y <- signal_data()$y
lasso <- c(-0.15457425, 2.5001749, -1.4656485, 0)
at <- function(x, y, lambda = 0.02, ...) coef(glmnet(x, y, "binomial", lambda = lambda, ...))

test_that("a path has glmnet's fields, and valid sparse coefficients", {
  fit <- glmnet(x, y, "binomial")
  expect_s3_class(fit, "glmnet")
  expect_true(methods::validObject(fit$beta, test = TRUE))
  expect_true(methods::validObject(coef(fit, s = c(1, 0.1)), test = TRUE))
  expect_identical(dimnames(at(x, y)), list(c("(Intercept)", "a", "b", "c"), "s0"))
  expect_identical(at(x, y)@i, 0:2)
  expect_digits(at(x, y), lasso)
  expect_digits(at(Matrix::Matrix(x, sparse = TRUE), y), lasso)
  expect_digits(at(as.data.frame(x), y == 1), lasso)
  expect_equal(fit$lambda[1], max(abs(crossprod(scale(x), y))) / sqrt(200 * 199))
  risks <- predict(fit, x, type = "response")
  expect_digits(deviance(fit), -2 * colSums(dbinom(y, 1, risks, log = TRUE)))
  expect_identical(predict(fit, x, type = "class") == "1", risks > 0.5)
  expect_identical(predict(fit, s = 0.02, type = "nonzero"), list("s=0.02" = 1:2))
})

test_that("the event is glmnet's, is printed, and can be chosen", {
  status <- c("control", "case")[y + 1]
  expect_warning(fit <- glmnet(x, factor(status), "binomial", lambda = 0.02), "`event`")
  expect_digits(coef(fit), -lasso)
  expect_output(print(fit), "Event: y = control")
  expect_digits(at(x, status, event = "case"), lasso)
  expect_digits(at(x, cbind(1 - y, y)), lasso)
  expect_digits(coef(glmnet(x, cbind(y, 1 - y), binomial(), lambda = 0.02)), lasso)
  expect_output(print(glmnet(x, cbind(s = y, f = 1 - y), "binomial")), "Event: y = f")
})

test_that("neither the alphabet nor SPSS's codes decide a fit", {
  expect_refusal(at(x, c("non-case", "case")[y + 1]), "`event = ")
  expect_digits(at(x, c("no", "Yes")[y + 1]), lasso)
  expect_digits(at(x, factor(c("no", "yes")[y + 1], c("no", "maybe", "yes"))), lasso)
  for (code in 0:1) {
    reversed <- haven::labelled(code + 1 - y, c(case = code, control = code + 1))
    expect_refusal(at(x, reversed), "labels of `y`")
    expect_digits(at(x, reversed, event = "case"), lasso)
    expect_digits(at(x, reversed, event = code), lasso)
  }
  coded <- function(values) haven::labelled_spss(replace(values, 1, 99), na_values = 99)
  frame <- tibble::tibble(a = coded(x[, 1]), b = x[, 2], c = x[, 3])
  without_first <- as.vector(at(x[-1, ], y[-1]))
  expect_digits(suppressMessages(at(frame, y)), without_first)
  expect_digits(suppressMessages(at(x, coded(y))), without_first)
  expect_digits(suppressMessages(at(x, tibble::tibble(n = 1 - y, e = coded(y)))), without_first)
})

test_that("an argument that would have no effect is refused", {
  fit <- glmnet(x, y, "binomial")
  expect_refusal(coef(fit, lambda = 0.02), "as `s`")
  expect_refusal(coef(fit, s = 0.02, alpha = 0), "`exact = TRUE`")
  expect_refusal(coef(fit, s = 0.02, x = x[1:50, ], y = y[1:50]), "not those")
  expect_identical(coef(fit, s = 0.02, x = x, y = y), coef(fit, s = 0.02))
  expect_refusal(predict(fit, x, newoffset = x[, 1]), "`newoffset`")
  expect_refusal(predict(fit, x, tpye = "response"), "`tpye`")
  expect_refusal(cv.glmnet(x, y, family = "binomial", gamma = 0.5), "`relax = TRUE`")
  expect_refusal(at(x, y, control = list(thres = 1e-9)), "`thres`")
  expect_refusal(at(x, y, control = list(pmin = 0.01)), "`pmin`")
  expect_refusal(at(x, y, upper.limits = 1:4), "`upper.limits`")
  expect_refusal(bigGlm(x, y, "binomial", lambda = 0.1), "no penalty")
  for (generic in list(tidy, glance, deviance, nobs, family, logLik, as_rarelogit)) {
    expect_refusal(generic(fit, alpha = 0), "`alpha`")
  }
})

test_that("a two-column offset means the same in the fit and in its predictions", {
  offsets <- cbind(x[, 3], -x[, 3])
  fit <- glmnet(x[, 1:2], y, "binomial", offset = offsets, lambda = 0)
  expected <- tight_glm(y ~ x[, 1:2], offset = x[, 3])
  expect_digits(predict(fit, x[, 1:2], newoffset = offsets), predict(expected))
})

test_that("one column, constant columns, zero weights and 1/2 coding work", {
  expect_digits(at(x[, 1, drop = FALSE], y), c(-0.089376781, 1.997839))
  expect_digits(
    at(cbind(x, k = 1), y + 1, weights = rep(1:0, each = 100)),
    c(-0.12582972, 2.7681963, -1.3145615, 0, 0)
  )
  expect_digits(at(model.matrix(~x), y), append(lasso, 0, 1))
})

test_that("bad input is refused by name, and missing rows are left out aloud", {
  expect_refusal(at(replace(x, 1, Inf), y), "infinite values in `a`")
  expect_refusal(at(x, 0 * y), "no events")
  expect_refusal(at(x, x[, 1]), "must have two values")
  expect_refusal(at(data.frame(x, g = "a"), y), "`g`")
  expect_refusal(at(x, y, penalty.factor = 1:2), "`penalty.factor`")
  expect_refusal(at(x, y, lower.limits = 1), "`lower.limits`")
  expect_refusal(at(x, y, exclude = 9), "`exclude`")
  expect_refusal(cv.glmnet(x, y, family = "binomial", foldid = 1:3), "`foldid`")
  expect_refusal(at(x, y, standardise = FALSE), "`standardise`")
  y[1] <- NA
  expect_message(kept <- at(x, y), "1 row")
  expect_digits(kept, c(-0.1501901, 2.4923204, -1.4611556, 0))
  expect_refusal(at(x, y, na.action = na.fail), "missing values in `y`")
  fit <- suppressMessages(cv.glmnet(x, y, family = "binomial", foldid = rep(1:4, 50), keep = TRUE))
  expect_identical(is.na(fit$fit.preval[, 1]), is.na(y))
})

test_that("without glmnet, another family is an error and never a logistic fit", {
  script <- function() {
    library(rarelogit)
    .libPaths(tempdir(), include.site = FALSE)
    tryCatch(class(glmnet(diag(4), c(0, 1, 0, 1))), rarelogit_error = conditionMessage)
  }
  # Where glmnet is in R's own library, it cannot be hidden and takes the call.
  expected <- if (dir.exists(file.path(.Library, "glmnet"))) "elnet" else "install the glmnet"
  expect_match(callr::r(script)[1], expected)
})

test_that("scripts can use Matrix's methods on coefficients", {
  script <- function() {
    library(rarelogit)
    fit <- glmnet(as.matrix(infert[c("age", "spontaneous")]), infert$case, "binomial")
    which(coef(fit, s = 0.1) != 0)
  }
  expect_identical(callr::r(script), c(1L, 3L))
})

test_that("a penalty of 0 that has no finite solution is not returned", {
  y <- x[, "a"] > 0
  expect_refusal(at(x, y, 0), "no finite estimate")
  expect_warning(fit <- glmnet(x, y, "binomial", lambda = c(0, 0.1)), "ends before it")
  expect_identical(fit$lambda, 0.1)
})

test_that("new columns are matched by name", {
  fit <- glmnet(x, y, "binomial", alpha = 0, lambda = 0.05)
  expected <- c(0.20599935, 0.22646353, 0.054777429)
  new <- x[1:3, ]
  variants <- list(
    new[, 3:1], unname(new), cbind(other = 1, new), as.data.frame(new[, 3:1]),
    Matrix::Matrix(new[, 3:1], sparse = TRUE), `colnames<-`(new, c("X1", "X2", "X3"))
  )
  for (newx in variants) expect_digits(predict(fit, newx, type = "response"), expected)
  expect_refusal(predict(fit, `colnames<-`(new, c("a", "b", "d"))), "no column `c`")
  expect_refusal(predict(fit, replace(new, 2, Inf)), "infinite")
  shifted <- update(fit, offset = rep(1, 200))
  expect_refusal(predict(shifted, new), "`newoffset`")
  expect_digits(predict(shifted, new, type = "response", newoffset = rep(1, 3)), expected)
})

test_that("coefficients are linear between penalties, exact on request, and warn beyond the path", {
  fit <- glmnet(x, y, "binomial", nlambda = 10)
  expect_equal(coef(fit, s = mean(fit$lambda[3:4]))[, 1], Matrix::rowMeans(coef(fit)[, 3:4]))
  expect_digits(coef(fit, s = 0.01, exact = TRUE), c(-0.18812339, 2.918948, -1.7636163, 0))
  ridge <- glmnet(x, y, "binomial", alpha = 0)
  expect_warning(clamped <- coef(ridge, s = 0.001), "outside the path.*logit_enet")
  expect_equal(clamped[, 1], coef(ridge)[, 100])
  expect_digits(
    coef(ridge, s = 0.001, exact = TRUE), c(-0.22383596, 3.3491113, -2.0763272, 0.059264272)
  )
})

test_that("the curve is the mean held-out deviance over the folds of the seed", {
  lambda <- c(0.2, 0.05, 0.01, 0)
  set.seed(5)
  folds <- rep_len(1:4, 200)[sample.int(200)]
  set.seed(5)
  fit <- cv.glmnet(x, y, family = "binomial", lambda = lambda, nfolds = 4, keep = TRUE)
  expect_identical(fit$foldid, folds)
  by_fold <- vapply(1:4, function(k) {
    unpenalised <- tight_glm(y ~ x, subset = folds != k)
    risk <- plogis(cbind(1, x) %*% coef(unpenalised))
    -2 * mean(dbinom(y, 1, pmin(pmax(risk, 1e-5), 1 - 1e-5), log = TRUE)[folds == k])
  }, 0)
  expect_equal(c(fit$cvm[4], fit$cvsd[4]), c(mean(by_fold), sd(by_fold) / 2), tolerance = 1e-4)
  expect_identical(fit$lambda.min, lambda[which.min(fit$cvm)])
  expect_identical(fit$lambda.1se, max(lambda[fit$cvm <= fit$cvup[which.min(fit$cvm)]]))
  expect_equal(coef(fit)[, 1], coef(fit, s = fit$lambda.1se)[, 1])
})

test_that("a ridge optimum on the edge warns, and names the function that finds it", {
  expect_warning(
    fit <- cv.glmnet(x, y, family = "binomial", alpha = 0, foldid = rep(1:10, 20)),
    "logit_ridge", class = "rarelogit_edge"
  )
  expect_identical(fit$index[["min", 1]], 100L)
})

test_that("a fold may take the whole rare class", {
  y <- rep(1:0, c(3, 197))
  fit <- suppressWarnings(cv.glmnet(x, y, family = "binomial", foldid = rep(1:4, each = 50)))
  # The three events cost the capped loss at every penalty.
  expect_true(all(is.finite(fit$cvm) & fit$cvm > -2 * log(1e-5) * 3 / 200))
  for (seed in 1:20) {
    set.seed(seed)
    fit <- suppressWarnings(cv.glmnet(x, y, family = "binomial", nlambda = 10))
    expect_true(all(is.finite(fit$cvm)))
  }
})

test_that("a relaxed fit blends the penalised fit with maximum likelihood on its columns", {
  fit <- glmnet(x, y, "binomial", lambda = c(0.1, 0.02), relax = TRUE)
  refit <- c(coef(tight_glm(y ~ x[, 1:2])), 0)
  expect_equal(coef(fit, s = 0.02, gamma = 0.25)@x, (lasso / 4 + 0.75 * refit)[1:3],
               tolerance = 1e-4, ignore_attr = TRUE)
  expect_refusal(coef(glmnet(x, y, "binomial"), gamma = 0), "relax = TRUE")
})

test_that("fits print and plot", {
  withr::local_pdf(NULL)
  for (relax in c(FALSE, TRUE)) {
    fit <- cv.glmnet(x, y, family = "binomial", foldid = rep(1:4, 50), relax = relax)
    expect_output(print(fit), "Measure: Binomial Deviance.*1se")
    expect_output(print(fit$glmnet.fit), "Df +%Dev")
    plot(fit, FALSE, 1)
    expect_true(all(findInterval(log(fit$lambda), graphics::par("usr")[1:2]) == 1))
    plot(fit, xlab = "mine")
    expect_true(all(findInterval(c(fit$cvlo, fit$cvup), graphics::par("usr")[3:4]) == 1))
    for (xvar in c("lambda", "norm", "dev")) expect_silent(plot(fit$glmnet.fit, xvar, label = TRUE))
  }
})

test_that("native generics and functions take the fits", {
  fit <- cv.glmnet(x, y, family = "binomial", foldid = rep(1:4, 50))
  native <- logit_lasso(x, y, lambda = fit$lambda.1se)
  expect_equal(odds_ratios(fit)$odds_ratio, odds_ratios(native)$odds_ratio)
  expect_equal(logLik(fit), logLik(native))
  expect_identical(selected_terms(fit), c("a", "b"))
  path <- fit$glmnet.fit
  expect_equal(AIC(path), deviance(path) + 2 * (path$df + 1), tolerance = 1e-6)
  expect_identical(nrow(tidy(path)), sum(coef(path)@x != 0))
  expect_refusal(odds_ratios(path), "Choose one")
  set.seed(1)
  expect_identical(selected_terms(select_bootstrap(fit, replicates = 50)), c("a", "b"))
})
