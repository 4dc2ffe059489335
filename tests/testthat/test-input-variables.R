test_that("tibbles, data.tables, lists and environments give the clean result", {
  data <- cohort_data()
  expected <- logit_firth(y ~ x + g, data)
  holders <- list(tibble::as_tibble(data), data.table::as.data.table(data), as.list(data))
  for (held in c(holders, list2env(data))) {
    fit <- logit_firth(y ~ x + g, held)
    expect_identical(coef(fit), coef(expected))
    expect_identical(predict(fit, held), predict(expected))
  }
  for (held in holders[1:2]) {
    expect_identical(coef(logit_firth(subset(held, select = c(x, g)), data$y)), coef(expected))
  }
})

test_that("labelled, logical, text, 64-bit and date columns give the clean result", {
  data <- transform(cohort_data(), day = round(100 * x))
  expected <- predict(logit_firth(y ~ day + z, data))
  forms <- list(
    list(z = haven::labelled(data$z, c(no = 0, yes = 1), label = "Smoker")),
    list(y = haven::labelled(data$y, c(alive = 0, dead = 1))),
    list(z = data$z == 1, y = data$y == 1),
    list(z = c("never", "ever")[data$z + 1], y = c("no", "yes")[data$y + 1]),
    list(z = factor(data$z, 2:0), day = I(data$day)),
    list(z = ordered(data$z), day = scale(data$day)),
    list(day = bit64::as.integer64(data$day)),
    list(day = as.Date("2020-01-01") + data$day),
    list(day = as.POSIXct("2020-01-01", tz = "UTC") + 3600 * data$day),
    list(day = as.difftime(data$day, units = "days"))
  )
  for (form in forms) {
    held <- data
    for (name in names(form)) held[[name]] <- form[[name]]
    fit <- logit_firth(y ~ day + z, held)
    expect_equal(predict(fit), expected, tolerance = 1e-7)
    expect_equal(predict(fit, held[3:1, ]), expected[3:1], tolerance = 1e-7)
  }
})

test_that("the missing-value codes of an SPSS column are missing", {
  data <- cohort_data()
  expected <- logit_firth(y ~ x + z, data[-(1:3), ])
  data$z <- haven::labelled_spss(replace(data$z, 1, 9), na_values = 9)
  data$x <- haven::labelled_spss(replace(data$x, 2, 998), na_range = c(900, 999))
  data$y <- haven::labelled_spss(replace(data$y, 3, 9), na_values = 9)
  expect_same_coefficients(logit_firth(y ~ x + z, data), expected)
})

test_that("odd names stay text in fits, predictions and messages", {
  data <- cohort_data()[c("x", "z", "y")]
  expected <- logit_firth(y ~ ., data)
  odd <- c("net income", "\u00e2ge", "a`b", "5%s %d", "{stop('no')}", "a:b", "weights", "if")
  for (name in odd) {
    names(data)[1] <- name
    for (fit in list(logit_firth(y ~ ., data), logit_firth(data[1:2], data$y))) {
      expect_same_coefficients(fit, expected)
      expect_equal(predict(fit, data), predict(expected))
      expect_refusal(predict(fit, data["z"]), name, fixed = TRUE)
    }
    expect_refusal(logit_firth(y ~ ., replace(data, 1, Inf)), name, fixed = TRUE)
  }
})

test_that("unused levels, incomplete rows and rows outside the subset leave no trace", {
  data <- cohort_data()
  expected <- logit_firth(y ~ x + g, data)
  data$g <- factor(data$g, c("none", levels(data$g), "rare"))
  more <- rbind(data, NA, list(NA, 1, 1, "rare"), list(Inf, 2, 1, "none"))
  fit <- logit_firth(y ~ x + g, more, subset = is.na(z) | z < 2)
  expect_identical(coef(fit), coef(expected))
  expect_identical(names(na.action(fit)), c("121", "122"))
  expect_refusal(logit_firth(y ~ x + z, transform(data, z = NA)), "No row is complete.*`z`")
})

test_that("a factor with one level is a constant column", {
  data <- cohort_data()
  expect_warning(fit <- logit_firth(y ~ x + g, data, subset = g == "mid"), "`gmid`")
  expect_same_coefficients(fit, c(coef(logit_firth(y ~ x, data[data$g == "mid", ])), NA))
})

test_that("ambiguous text is refused unless it is wrapped in factor()", {
  data <- cohort_data()
  data$smoker <- rep(c("Yes", "yes", "no"), 40)
  data$dose <- c("<0.1", format(data$x[-1], digits = 2))
  data$id <- paste0("patient", 1:120)
  expect_refusal(logit_firth(y ~ smoker, data), "`smoker`.*case or spacing")
  expect_refusal(logit_lasso(data["smoker"], data$y), "`smoker`.*case or spacing")
  expect_refusal(logit_firth(y ~ dose, data), "`dose` holds numbers as text")
  expect_refusal(logit_firth(y ~ id, data), "`id`.*identifier")
  expect_length(coef(logit_firth(y ~ factor(smoker), data)), 3)

  expect_warning(logit_firth(y ~ smoker, transform(data, smoker = factor(smoker))), "`smoker`")
  expect_warning(logit_firth(y ~ s, transform(data, s = c("", "a", "b"))), "`s` has blank")
  expect_warning(logit_ridge(y ~ s, transform(data, s = factor(round(x, 1)))), "`s` holds numbers")
  data$visits <- as.list(1:120)
  expect_refusal(logit_firth(y ~ visits, data), "`visits` must hold numbers")
})

test_that("missing-value codes and 64-bit integers are plain values inside calls", {
  clean <- transform(cohort_data(), s = replace(x, 1:5, NA), k = replace(y, 6:8, NA), m = 1:120)
  coded <- clean
  coded$s <- haven::labelled_spss(replace(clean$x, 1:5, 99), na_range = c(90, 99))
  coded$k <- haven::labelled_spss(replace(clean$y, 6:8, 9), c(no = 0, yes = 1), na_values = 9)
  coded$m <- bit64::as.integer64(clean$m)
  twice <- function(value) 2 * value
  formulas <- list(
    y ~ I(s / 10), y ~ scale(s), y ~ splines::ns(s, 2), y ~ I(s - mean(s, na.rm = TRUE)),
    y ~ twice(s), x > 0 ~ I(k & z), I(k == 1) ~ x, cbind(k, m) ~ x, y ~ poly(m, 2),
    y ~ x + offset(s / 2)
  )
  for (formula in formulas) {
    fit <- logit_firth(formula, coded)
    expected <- logit_firth(formula, clean)
    expect_equal(coef(fit), coef(expected))
    expect_equal(predict(fit, coded), predict(expected, clean))
  }
  same <- function(f) expect_equal(f(coded), f(clean))
  same(function(d) coef(logit_firth(y ~ x, d, weights = abs(s), subset = k < 10, offset = k / 2)))
  same(function(d) coef(logit_firth(d$y ~ log(d$s + 5))))
  same(function(d) coef(logit_firth(d["x"], d[c("k", "m")])))
  same(function(d) add1(logit_firth(y ~ s, d), "I(s^2) "))
  labelled <- logit_firth(x > 0 ~ haven::as_factor(k), coded)
  expect_named(coef(labelled), c("(Intercept)", "haven::as_factor(k)yes"))
  expect_identical(nobs(labelled), 117L)
})

test_that("contrasts that are lost with unused levels are warned of", {
  data <- cohort_data()
  contrasts(data$g) <- "contr.sum"
  expect_warning(logit_firth(y ~ g, data, subset = g != "mid"), "contrasts of `g` were dropped")
})
