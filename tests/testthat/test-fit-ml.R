test_that("maximum likelihood equals glm in every method", {
  data <- transform(cohort_data(), w = rep(0:2, 40), o = sin(1:120))
  data$x[c(4, 9)] <- NA
  fit <- logit_ml(y ~ x * z + g + offset(o), data, w + z, x > -2 | is.na(x), na.exclude, offset = o)
  peer <- tight_glm(
    y ~ x * z + g + offset(o),
    data = data, weights = w + z, subset = x > -2 | is.na(x), na.action = na.exclude, offset = o
  )
  for (method in list(coef, vcov, fitted, deviance, AIC, df.residual, model.matrix, weights)) {
    expect_equal(method(fit), method(peer), tolerance = 1e-7, ignore_attr = "contrasts")
  }
  for (type in c("deviance", "pearson", "working", "response")) {
    counted <- which(weights(peer) > 0) # glm overwrites the outcome of the other rows
    expect_equal(residuals(fit, type)[counted], residuals(peer, type)[counted], tolerance = 1e-7)
  }
  expect_mapequal(c(model.frame(fit)), c(model.frame(peer)))
  expect_equal(model.offset(model.frame(fit)), model.offset(model.frame(peer)))
  expect_equal(formula(fit), formula(peer))
})

test_that("grouped outcomes have the likelihood, residuals and leverages of glm", {
  doses <- data.frame(dose = 0:4, dead = c(1, 2, 5, 8, 9), total = c(10, 12, 9, 10, 10))
  peer <- tight_glm(cbind(dead, total - dead) ~ dose, data = doses)
  fits <- list(
    logit_ml(cbind(dead, total - dead) ~ dose, doses),
    logit_ml(dead / total ~ dose, doses, weights = total)
  )
  for (fit in fits) {
    for (method in list(coef, vcov, deviance, AIC, residuals, hatvalues)) {
      expect_equal(method(fit), method(peer), tolerance = 1e-7)
    }
    expect_identical(nobs(fit), 51L)
  }
})

test_that("models without an intercept or without predictors equal glm", {
  for (formula in list(y ~ 0 + x + z, y ~ 0 + g, y ~ 1)) {
    expected <- tight_glm(formula, data = cohort_data())
    expect_equal(coef(logit_ml(formula, cohort_data())), coef(expected), tolerance = 1e-7)
  }
})

test_that("quasi-complete separation is named, and the other estimates are their limits", {
  data <- data.frame(exposed = rep(c(1, 0), c(30, 406)), y = rep(c(0, 1, 0), c(30, 6, 400)))
  expect_warning(
    fit <- logit_ml(y ~ exposed, data), "Quasi-complete separation: `exposed` is -Inf",
    class = "rarelogit_separation"
  )
  expect_equal(coef(fit), c("(Intercept)" = log(6 / 400), exposed = -Inf))
  expect_equal(vcov(fit)[1, ], c("(Intercept)" = 1 / 6 + 1 / 400, exposed = NA))
  risks <- predict(fit, data.frame(exposed = 0:1), "response", se.fit = TRUE)
  expect_equal(unname(risks$fit), c(6 / 406, 0))
  expect_equal(unname(risks$se.fit), c(sqrt(6 * 400 / 406^3), NA))
  expect_equal(sum(residuals(fit)^2), deviance(fit), tolerance = 1e-7)
  expect_equal(unname(hatvalues(fit)), rep(c(0, 1 / 406), c(30, 406)))
})

test_that("rows that overlap keep their predictions when the reference level is separated", {
  data <- data.frame(g = rep(c("a", "b"), c(5, 10)), y = rep(c(0, 1, 0), c(5, 4, 6)))
  fit <- suppressWarnings(logit_ml(y ~ g, data))
  expect_identical(unname(coef(fit)), c(-Inf, Inf))
  link <- predict(fit, data.frame(g = c("a", "b")), se.fit = TRUE)
  expect_equal(unname(link$fit), c(-Inf, log(4 / 6)), tolerance = 1e-7)
  expect_equal(unname(link$se.fit), c(NA, sqrt(1 / 4 + 1 / 6)), tolerance = 1e-7)
})

test_that("complete separation leaves nothing finite", {
  y <- rep(0:1, each = 20)
  expect_warning(fit <- logit_ml(cbind(age = 1:40), y), "Complete separation.*`age` is Inf")
  expect_identical(unname(coef(fit)), c(-Inf, Inf))
  expect_equal(fitted(fit), y)
  expect_true(all(is.na(vcov(fit))))
})

test_that("an aliased column is named and gets NA", {
  data <- transform(cohort_data(), x_cm = 2.54 * x, nobody = 0)
  for (fitter in fitters[c("ml", "firth", "flic", "flac")]) {
    expect_warning(fit <- fitter(y ~ x + z + x_cm + nobody, data), "`x_cm`, `nobody`")
    expected <- fitter(y ~ x + z, data)
    expect_equal(coef(fit), c(coef(expected), x_cm = NA, nobody = NA))
    expect_equal(vcov(fit, complete = FALSE), vcov(expected))
    expect_equal(predict(fit, data, se.fit = TRUE), predict(expected, se.fit = TRUE))
    expect_equal(logLik(fit), logLik(expected))
  }
})

test_that("methods with no finite estimate refuse an outcome of one class", {
  x <- signal_data()$x
  for (fitter in fitters[names(fitters) != "firth"]) {
    expect_refusal(fitter(x, rep(0, 200)), "no events")
    expect_refusal(fitter(x, rep(1, 200)), "no non-events")
  }
})

test_that("heuristic shrinkage scales the slopes and restores the event rate", {
  data <- cohort_data()
  ml <- tight_glm(y ~ x + z + g, data = data)
  factor <- 1 - 4 / (ml$null.deviance - ml$deviance)
  slopes <- factor * coef(ml)[-1]
  fit <- logit_heuristic(y ~ x + z + g, data)
  expect_equal(fit$shrinkage, factor, tolerance = 1e-7)
  intercept <- plain_intercept(model.matrix(ml)[, -1] %*% slopes, data$y)
  expect_same_coefficients(fit, c(intercept, slopes), tolerance = 1e-7)
  expect_refusal(vcov(fit), "not for shrunken")
})

test_that("a shrinkage factor that is not positive flips no sign", {
  data <- data.frame(x = rep(0:1, each = 20), y = rep(c(1, 0, 1, 0), c(8, 12, 9, 11)))
  expect_warning(fit <- logit_heuristic(y ~ x, data), "set to 0")
  expect_lt(fit$estimated_shrinkage, 0)
  expect_same_coefficients(fit, c(qlogis(17 / 40), 0))
  expect_warning(fit <- logit_heuristic(y ~ x, data, fallback = "ml"), "unshrunk")
  expect_same_coefficients(fit, logit_ml(y ~ x, data))
})

test_that("shrinkage does not pass an infinite slope off as finite", {
  formula <- low ~ smoke + factor(ptl)
  expect_warning(fit <- logit_heuristic(formula, MASS::birthwt), "`factor\\(ptl\\)3` is -Inf")
  expect_identical(which(is.infinite(coef(fit))), c("factor(ptl)3" = 5L))
  expect_equal(mean(fitted(fit)), mean(MASS::birthwt$low))
})
