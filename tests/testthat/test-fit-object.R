test_each_fitter("a saved fit predicts as before", function(fitter) {
  fit <- fitter(y ~ poly(x, 2) + g, cohort_data())
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(predict(readRDS(file), cohort_data()), predict(fit, cohort_data()))
  expect_identical(fit$format_version, 1L)
})

test_that("fits saved in format version 1 still work", {
  saved <- readRDS(test_path("fixtures", "fits-version-1.rds"))
  data <- saved$data
  for (fit in saved$fits) {
    fresh <- update(fit)
    expect_equal(coef(fit), coef(fresh), tolerance = 1e-6)
    expect_equal(predict(fit, data[1:5, ]), predict(fresh, data[1:5, ]), tolerance = 1e-6)
    expect_equal(AIC(fit), AIC(fresh), tolerance = 1e-6)
    expect_output(print(fit), "Event: y = 1")
  }
  with(saved$fits, {
    expect_equal(vcov(firth), vcov(update(firth)), tolerance = 1e-6)
    expect_equal(coef(lasso, lambda = 0.1), coef(update(lasso, lambda = 0.1)), tolerance = 1e-6)
    expect_equal(coef(boost, step = 3), coef(update(boost, steps = 3)), tolerance = 1e-6)
  })
})

test_that("a fit from a later format is refused", {
  fit <- logit_ml(y ~ x, cohort_data())
  fit$format_version <- 2L
  expect_refusal(predict(fit), "format version 2")
})

test_that("update() changes terms and arguments, also when the data are out of sight", {
  data <- cohort_data()
  expected <- logit_firth(y ~ x + z, data, correction = "flic")
  inside <- (function(hidden, model) logit_firth(model, hidden))(data, y ~ x + g)
  through_dots <- fitters$firth(y ~ x + g, cohort_data())
  for (fit in list(logit_firth(y ~ x + g, data), inside, through_dots)) {
    expect_identical(coef(update(fit, . ~ . - g + z, correction = "flic")), coef(expected))
  }
  expect_identical(nobs(update(expected, data = data[1:50, ], correction = NULL)), 50L)

  case <- signal_data()
  fit <- logit_lasso(case$x, case$y, lambda = 0.1)
  expect_equal(coef(update(fit, y = 1 - case$y)), -coef(fit))
  expect_refusal(update(fit, . ~ . - a), "no formula")
})

test_that("a matrix fit has a model frame and a model matrix", {
  case <- signal_data()
  fit <- logit_ml(case$x, case$y)
  expect_equal(model.frame(fit), data.frame(y = case$y, case$x))
  expect_equal(model.matrix(fit), cbind("(Intercept)" = 1, case$x), ignore_attr = "assign")
})

test_that("print shows the event, the rows left out, the tuning and the notes", {
  data <- transform(cohort_data(), status = c("control", "case")[y + 1], x = replace(x, 1:2, NA))
  expect_snapshot({
    logit_firth(status ~ x + z, data, event = "case", correction = "flac")
    suppressWarnings(logit_ml(low ~ factor(ptl), MASS::birthwt))
    logit_heuristic(y ~ x + z, data)
    print(logit_lasso(y ~ x + z + g, data, lambda = c(0.2, 0.05), folds = 0), max_terms = 1)
    logit_boost(y ~ x + z + g, data, penalty = 20, stop = "bic")
  })
  expect_output(print(logit_ridge(y ~ x, data, repeats = 2)), "2 x 10-fold cross-validation")
  expect_lt(length(capture.output(do.call(logit_ml, list(y ~ x, data)))), 15)
})

test_that("compare_methods() holds each method's own fit", {
  data <- transform(cohort_data(), w = 1 + z)
  methods <- c("ml", "flic", "hs", "boost")
  comparison <- compare_methods(y ~ x + g, data, methods, weights = w, unpenalized = "g")
  expected <- list(
    ml = logit_ml(y ~ x + g, data, w),
    flic = logit_firth(y ~ x + g, data, w, correction = "flic"),
    hs = logit_heuristic(y ~ x + g, data, w),
    boost = logit_boost(y ~ x + g, data, w, unpenalized = "g")
  )
  for (method in methods) {
    rows <- comparison[comparison$method == method, ]
    expect_identical(setNames(rows$estimate, rows$term), coef(expected[[method]]))
    expect_identical(coef(update(attr(comparison, "fits")[[method]])), coef(expected[[method]]))
  }
  expect_output(print(comparison), "ml +flic +hs +boost.*Seconds")
  expect_output(print(comparison[c("term", "estimate")]), "term +estimate")
  expect_refusal(compare_methods(y ~ x, data, "forest"), "`methods` must be one of")
})

test_that("compare_methods() carries on past a method that cannot be used", {
  withr::local_seed(1)
  x <- matrix(rnorm(20 * 30), 20)
  comparison <- compare_methods(x, rep(0:1, 10), c("ml", "ridge"))
  expect_identical(is.na(comparison$estimate), comparison$method == "ml")
  expect_output(print(comparison), "\\(ml\\) The model has more coefficients")
  expect_s3_class(update(attr(comparison, "fits")$ridge), "rarelogit_enet")
})

test_that("a fit made by lapply() can be updated", {
  for (fitter in list(logit_ml, logit_firth, logit_heuristic)) {
    fit <- lapply(list(low ~ lwt + smoke), fitter, data = MASS::birthwt)[[1L]]
    expect_equal(coef(update(fit, . ~ . - smoke)), coef(fitter(low ~ lwt, MASS::birthwt)))
  }
})

test_that("numbers and counts are written as `format()` writes each of them", {
  numbers <- c(0, NA, -Inf, 1e-4, 0.00099996, 0.001, -0.5, 2 / 3, 999.96, 12345.678, 1e5, 1234567)
  for (digits in c(1L, 3L, 7L)) {
    expect_identical(format_numbers(numbers, digits), vapply(numbers, format, "", digits = digits))
  }
  for (count in c(numbers, -1234.5678)) {
    expect_identical(format_count(count), format(count, big.mark = ",", scientific = FALSE))
  }
})

test_that("model.frame() and model.matrix() take other data, as for glm()", {
  data <- cohort_data()
  formula <- y ~ I(x^2) + g + offset(z)
  fit <- logit_ml(formula, data)
  peer <- glm(formula, binomial, data)
  new <- transform(data[5:1, ], x = c(1, NA, 1, 1, 1))
  for (action in list(na.omit, na.pass)) {
    expect_equal(
      model.matrix(fit, data = new, na.action = action),
      model.matrix(peer, data = new, na.action = action)
    )
  }
  expect_equal(model.frame(fit, data = new), model.frame(peer, data = new), ignore_attr = TRUE)
  expect_named(model.frame(fit, data = new[-3]), c("I(x^2)", "g", "offset(z)"))
  case <- signal_data()
  from_matrix <- logit_ml(case$x, case$y)
  expect_equal(model.frame(from_matrix, case$x[1:2, ]), data.frame(case$x[1:2, ]))
  expect_equal(model.matrix(from_matrix, case$x[1:2, 3:1])[, -1], case$x[1:2, ])
})

test_that("no method ignores an argument", {
  fit <- logit_firth(y ~ x, cohort_data())
  methods <- list(
    coef, predict, vcov, hatvalues, residuals, fitted, weights, logLik, nobs, df.residual, deviance,
    print, model.frame, model.matrix, terms, formula, getCall, selected_terms
  )
  for (method in methods) expect_refusal(method(fit, newx = 1), "Unknown argument: `newx`")
  expect_refusal(predict(fit, threshold = 0.1), "`threshold` needs")
  expect_refusal(check_separation(fit, cohort_data()), "its own data")
  expect_refusal(logit_ml(matrix(1:4), c(0, 1, 0, 1), contrasts = list()), "`contrasts` needs")
  expect_identical(nobs(fit, use.fallback = TRUE), 120L)
  expect_output(print(list(fit), quote = FALSE), "Firth")
})

test_that("a grouped outcome has glm's deviance, degrees of freedom and likelihood", {
  data <- data.frame(dose = 0:5, dead = c(0, 2, 5, 8, 10, 0), alive = c(10, 8, 5, 2, 1, 0))
  data$size <- data$dead + data$alive
  peer <- glm(cbind(dead, alive) ~ dose, binomial, data)
  fits <- list(
    logit_ml(cbind(dead, alive) ~ dose, data),
    logit_ml(dead / pmax(size, 1) ~ dose, data, weights = size)
  )
  for (fit in fits) {
    for (f in list(deviance, df.residual, AIC)) expect_equal(f(fit), f(peer))
    expect_equal(sum(residuals(fit)^2), deviance(fit))
    expect_identical(c(nobs(fit), nobs(logLik(fit))), c(51L, 51L))
  }
})
