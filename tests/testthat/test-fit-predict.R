test_that("predictions of every type, with standard errors, equal glm's", {
  data <- transform(cohort_data(), o = cos(1:120))
  formula <- y ~ splines::ns(x, 3) + z * g + offset(o)
  fit <- logit_ml(formula, data, offset = z / 2)
  peer <- tight_glm(formula, data = data, offset = z / 2)
  new <- transform(data[5:1, ], x = c(NA, x[-1]), o = 1:5)
  for (type in c("link", "response", "terms")) {
    expect_equal(predict(fit, type = type), predict(peer, type = type), tolerance = 1e-7)
    expected <- predict(peer, new, type = type, se.fit = TRUE)[c("fit", "se.fit")]
    expect_equal(predict(fit, new, type = type, se.fit = TRUE), expected, tolerance = 1e-7)
  }
})

test_that("intervals are built on the link scale", {
  data <- cohort_data()
  fit <- logit_firth(y ~ x + z, data)
  link <- predict(fit, data[1:3, ], se.fit = TRUE)
  margin <- qnorm(0.9) * link$se.fit
  expect_equal(
    predict(fit, data[1:3, ], type = "response", interval = "confidence", level = 0.8),
    as.data.frame(plogis(link$fit + cbind(fit = 0, lwr = -margin, upr = margin)))
  )
  expect_refusal(predict(fit, type = "class", se.fit = TRUE), "no standard error")
  expect_refusal(predict(fitters$ridge(y ~ x, data), interval = "confidence"), "not for shrunken")
})

test_that("classes carry the outcome's own levels", {
  data <- transform(cohort_data(), status = c("control", "case")[y + 1])
  fit <- logit_firth(status ~ x, data, event = "case")
  expected <- factor(ifelse(fitted(fit) > 0.3, "case", "control"), c("control", "case"))
  expect_identical(predict(fit, type = "class", threshold = 0.3), expected)
})

test_each_fitter("columns and levels of new data are matched by name", function(fitter) {
  data <- cohort_data()
  fit <- fitter(y ~ x + g, data)
  one <- sum(coef(fit)[c("(Intercept)", "gmid")])
  expect_equal(unname(predict(fit, data.frame(g = "mid", x = 0))), one)
  expect_equal(predict(fit, transform(data, g = factor(g, rev(levels(g))))), predict(fit))
  expect_length(predict(fit, data[0, ]), 0)

  case <- signal_data()
  fit <- fitter(case$x, case$y)
  expected <- drop(cbind(1, case$x) %*% coef(fit))
  for (new in list(cbind(other = NA, case$x[, 3:1]), unname(case$x), data.frame(case$x[, 3:1]))) {
    expect_equal(unname(predict(fit, new)), expected)
  }
  expect_equal(predict(fit, case$x[7, 3:1]), expected[7])
})

test_that("bases learnt from the data are not learnt again from new data", {
  data <- cohort_data()
  formulas <- list(y ~ poly(x, 2), y ~ scale(x), y ~ I((x - mean(x)) / sd(x)), y ~ I(x > median(x)))
  for (formula in formulas) {
    fit <- logit_firth(formula, data)
    expect_equal(predict(fit, data[1:3, ]), predict(fit)[1:3])
  }
})

test_that("durations are converted, and dates are not mistaken for times", {
  data <- transform(cohort_data(), stay = as.difftime(x, units = "days"), day = .Date(1:120))
  fit <- logit_firth(y ~ stay + day, data)
  units(data$stay) <- "hours"
  expect_equal(predict(fit, data), predict(fit))
  expect_refusal(predict(fit, transform(data, day = as.POSIXct(day))), "`day` is a date-time")
})

test_that("an offset is never dropped or taken from the old rows", {
  case <- signal_data()
  known <- cos(1:200)
  fit <- logit_firth(case$x, case$y, offset = known)
  expect_refusal(predict(fit, case$x), "fitted with an offset")
  expect_equal(predict(fit, case$x[1:2, ], offset = known[1:2]), predict(fit)[1:2])

  data <- data.frame(case$x, y = case$y)
  fit <- logit_firth(y ~ a, data, offset = known)
  expect_refusal(predict(fit, data), "Give it as `offset`")
  expect_equal(predict(fit, data, offset = known), predict(fit))
})

test_that("new data that do not fit are refused by column", {
  data <- cohort_data()
  fit <- logit_firth(y ~ x + g, data)
  x <- 0 # must not stand in for the column
  expect_refusal(predict(fit, data.frame(g = "mid")), "no column `x`")
  expect_refusal(predict(fit, data.frame(x, g = "Mid")), "`g` has a level.*\"Mid\"")
  expect_refusal(predict(fit, data.frame(x = "1.5", g = "mid")), "`x` is text")
  expect_refusal(predict(fit, data.frame(x = Inf, g = "mid")), "infinite values in `x`")
  expect_refusal(predict(fit, newx = data), "Unknown argument: `newx`")
  expect_refusal(predict(logit_firth(data$y ~ data$x), data), "no column `data`")

  case <- signal_data()
  fit <- logit_firth(case$x, case$y)
  expect_refusal(predict(fit, case$x[, 1:2]), "no column `c`")
  expect_refusal(predict(fit, unname(case$x[, 1:2])), "2 columns, but the model was fitted to 3")
})

test_that("na.exclude pads every kind of result", {
  data <- transform(cohort_data(), x = replace(x, 1:5, NA))
  fit <- logit_firth(y ~ x + z, data, na.action = na.exclude)
  results <- list(
    predict(fit), predict(fit, type = "class"), predict(fit, type = "terms")[, "z"],
    predict(fit, interval = "confidence")$lwr, residuals(fit), hatvalues(fit), predict(fit, data)
  )
  for (result in results) expect_identical(unname(is.na(result)), 1:120 <= 5)
})

test_that("a variable that depends on the other rows is not recomputed on new data", {
  births <- MASS::birthwt
  fit <- logit_firth(low ~ rank(lwt) + log(age) + I(age > 25), births)
  expect_refusal(predict(fit, births[1:5, ]), "`rank(lwt)` depends on", fixed = TRUE)
  expect_equal(predict(fit, births), predict(fit))
})

test_that("standard errors do not depend on the blocks in which rows are taken", {
  fit <- logit_firth(y ~ x + z, cohort_data())
  x <- model.matrix(fit)
  expected <- unname(sqrt(diag(x %*% vcov(fit) %*% t(x))))
  for (stored in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    expect_equal(row_errors(stored, vcov(fit)), expected)
    expect_equal(row_errors(stored, vcov(fit), block_cells = 21), expected)
  }
})

test_that("a sparse fit without an intercept predicts in a session that has not loaded Matrix", {
  data <- cohort_data()
  x <- Matrix::Matrix(as.matrix(data[c("x", "z")]), sparse = TRUE)
  fit <- logit_firth(x, data$y, intercept = FALSE)
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  found <- callr::r(function(file) {
    loadNamespace("rarelogit")
    predict(readRDS(file), se.fit = TRUE)
  }, list(file))
  expect_equal(found, predict(fit, se.fit = TRUE))
})

test_that("categories and offsets that depend on the other rows are refused too", {
  data <- cohort_data()
  thirds <- function(value) ceiling(3 * rank(value) / length(value))
  clip <- function(value) pmin(value, quantile(value, 0.99))
  terms <- c(
    "cut(x, 3, labels = c('l', 'm', 'h'))", "factor(thirds(x))", "as.character(thirds(x))",
    "clip(x)", "as.numeric(factor(z))", "I(scale(x)^2)", "offset(rank(x) / 100)"
  )
  for (term in terms) {
    fit <- logit_firth(reformulate(term, "y"), data)
    expect_refusal(predict(fit, data[1:6, ]), "depends on the other rows")
  }
  fit <- logit_firth(y ~ as.numeric(g) + relevel(g, "mid"):x, data, offset = x - mean(x))
  expect_equal(predict(fit, droplevels(data[3, ])), predict(fit)[3])
  expect_equal(predict(fit, transform(data, g = as.character(g))), predict(fit))
})

test_that("a column reached by get() or through a package is not taken from the old rows", {
  data <- cohort_data()
  x <- rev(data$x)
  fits <- lapply(c("x", "z"), function(name) logit_firth(y ~ get(name), data))
  expect_equal(predict(fits[[1]], data[1:3, ]), predict(logit_firth(y ~ x, data))[1:3])
  expect_refusal(predict(fits[[1]], data["z"]), "no column `x`")
  fit <- logit_firth(low ~ MASS::birthwt$age, MASS::birthwt)
  expect_refusal(predict(fit, MASS::birthwt[189:1, ]), "depends on the other rows")
})
