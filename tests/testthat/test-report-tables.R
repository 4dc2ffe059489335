test_that("odds ratios of a factor are cross-product ratios, with counts and a reference row", {
  data <- cohort_data()
  events <- as.vector(tapply(data$y, data$g, sum))
  odds <- (events + 0.5) / (40 - events + 0.5)
  table <- odds_ratios(logit_firth(y ~ g, data))
  expect_equal(
    as.list(table)[c("term", "odds_ratio", "n", "events", "level", "reference")],
    list(
      term = c("glow", "gmid", "ghigh"), odds_ratio = odds / odds[1], n = rep(40, 3),
      events = events, level = levels(data$g), reference = c(TRUE, FALSE, FALSE)
    ),
    tolerance = 1e-7
  )
  last <- odds_ratios(logit_firth(y ~ g, data, contrasts = list(g = "contr.SAS")))
  expect_equal(last$level, c("high", "low", "mid"))
  expect_equal(last$odds_ratio, odds[c(3, 1, 2)] / odds[3], tolerance = 1e-7)
  grouped <- data.frame(g = factor(levels(data$g), levels(data$g)), events)
  expect_equal(
    format(odds_ratios(logit_firth(cbind(events, 40 - events) ~ g, grouped))), format(table)
  )
})

test_that("odds ratios have the fit's limits and tests, in the units asked for", {
  data <- cohort_data()
  table <- odds_ratios(logit_firth(y ~ x + z, data), per = c(x = 10))
  tenths <- tidy(logit_firth(y ~ I(x / 10) + z, data), TRUE, exponentiate = TRUE)[-1, ]
  expect_equal(
    unname(as.list(table)[2:5]), unname(as.list(tenths)[c(2, 6, 7, 5)]), tolerance = 1e-5
  )
  expect_equal(table$n, c(120, sum(data$z)))
  expect_equal(table$events, c(sum(data$y), sum(data$y * data$z)))
  expect_equal(format(table)$Level, c("per 10", ""))
  expect_equal(format(table)[2, "Odds ratio (95% CI)"], "2.27 (0.965 to 5.52)")
  expect_refusal(odds_ratios(logit_firth(y ~ g, data), per = c(g = 2)), "factor")
})

test_that("rows that are not plain odds ratios are flagged", {
  data <- cohort_data()
  polynomial <- odds_ratios(logit_firth(y ~ ordered(g), data))
  expect_false(any(polynomial$reference))
  expect_output(print(polynomial), "are contrasts")
  expect_output(print(odds_ratios(logit_firth(y ~ x * g, data))), "interact")
  expect_output(print(odds_ratios(logit_firth(y ~ 0 + g, data))), "are odds")
  expect_output(print(odds_ratios(logit_firth(y ~ poly(x, 2), data))), "describe a curve")
})

test_that("rounding never hides on which side of 1 a limit lies", {
  values <- c(1.0004, 0.99996, 1, 0.9996, 9.996, 2577.65, 1.234e7, Inf, 0)
  expect_equal(
    vapply(values, format_ratio, "", 3L),
    c("1.0004", "0.99996", "1.00", "0.9996", "10.0", "2578", "1.23e+07", "Inf", "0")
  )
})

test_that("tables work for every fitter and for sparse input, and survive subsetting", {
  data <- exposure_data()
  withr::local_seed(1)
  for (fitter in list(logit_ml, logit_firth, logit_heuristic, logit_lasso, logit_boost)) {
    fit <- fitter(Matrix::Matrix(data$x, sparse = TRUE), data$y)
    table <- odds_ratios(fit)
    expect_equal(table$odds_ratio, unname(exp(coef(fit)[-1])))
    expect_equal(table$events, unname(colSums(data$x * data$y)))
    expect_equal(tidy(fit)$estimate, unname(coef(fit)))
    expect_equal(glance(fit)[c("AIC", "nobs")], data.frame(AIC = AIC(fit), nobs = 600))
    expect_equal(augment(fit)$.fitted, unname(predict(fit)))
    expect_output(print(table[1:2, ]), "drug2")
    expect_output(print(table[c("term", "n")]), "drug6")
  }
})

test_that("augment() lines results up with the rows of the data", {
  data <- transform(cohort_data(), x = replace(x, c(2, 50), NA))
  peer <- tight_glm(y ~ x + g, data = data, na.action = na.exclude)
  for (action in list(na.omit, na.exclude)) {
    fit <- logit_ml(y ~ x + g, data, na.action = action)
    expect_equal(nrow(augment(fit)), 118)
    rows <- augment(fit, data, type.predict = "response")
    expect_equal(rows$.fitted, unname(fitted(peer)), tolerance = 1e-7)
    expect_equal(rows$.cooksd, unname(cooks.distance(peer)), tolerance = 1e-6)
  }
  new <- augment(fit, newdata = tibble::as_tibble(data[3:5, ]), se_fit = TRUE)
  expect_equal(
    new$.se.fit, unname(predict(peer, data[3:5, ], se.fit = TRUE)$se.fit), tolerance = 1e-6
  )
  expect_refusal(augment(fit, data[1:5, ]), "5 rows")
})
