births <- transform(MASS::birthwt, race = factor(race), ptl = factor(ptl))

# The model matrix and outcome with one added record for each `m` above 0.
with_records <- function(x, y, m) {
  added <- which(m > 0)
  records <- diag(ncol(x))[added + 1, , drop = FALSE]
  list(x = rbind(x, records), y = rbind(cbind(y, 1 - y), cbind(m, m)[added, , drop = FALSE] / 2))
}

augmented_glm <- function(data, held = NULL, value = 0) {
  offset <- if (!is.null(held)) value * data$x[, held]
  if (!is.null(held)) data$x <- data$x[, -held, drop = FALSE]
  suppressWarnings(tight_glm(data$y ~ 0 + data$x, offset = offset))
}

test_that("estimates, errors, limits and tests are those of glm() on the added records", {
  formula <- low ~ race + smoke + ptl + ht + lwt
  for (m in list(1, 2, c(ptl = 4, lwt = 0, race2 = 0.3))) {
    fit <- logit_logf(formula, births, m = m)
    data <- with_records(model.matrix(formula, births), births$low, fit$m)
    expected <- augmented_glm(data)
    expect_lt(max(abs(coef(fit) - coef(expected))), 1e-7)
    expect_equal(vcov(fit), vcov(expected), ignore_attr = TRUE, tolerance = 1e-6)
    row <- coef(summary(fit))["ptl3", ]
    statistic <- function(value) deviance(augmented_glm(data, 7, value)) - deviance(expected)
    expect_equal(
      vapply(unname(c(row[c("conf.low", "conf.high")], 0)), statistic, 0),
      c(qchisq(0.95, 1), qchisq(0.95, 1), row[["statistic"]]),
      tolerance = 1e-5
    )
    expect_equal(c(mean(fitted(fit)), nobs(fit)), c(mean(births$low), 189))
  }
  expect_equal(unname(fit$m), c(0.3, 1, 1, 4, 4, 4, 1, 0))
})

test_that("the prior is in the user's units, and determines what the data do not", {
  data <- cohort_data()
  x <- with(data, cbind(x * 1e-5, 1e4 * z, z, 1 - z, 0, 5, x + 2000, (x + 2000)^2))
  fit <- expect_silent(logit_logf(x, data$y))
  beta <- coef(fit)
  score <- crossprod(cbind(1, x), data$y - fitted(fit)) + c(0, 0.5 - plogis(beta[-1]))
  expect_lt(drop(crossprod(score, vcov(fit) %*% score)), 1e-8)
  prior_limit <- exp(2 * acosh(exp(qchisq(0.95, 1) / 2)))
  expect_equal(exp(unname(confint(fit)[6, 2])), prior_limit, tolerance = 1e-5)
  expect_true(odds_ratios(fit)$penalty_only[5])

  withr::local_seed(1)
  wide <- Matrix::rsparsematrix(20, 40, 0.1)
  y <- rep(0:1, 10)
  expected <- augmented_glm(with_records(cbind(1, as.matrix(wide)), y, rep(1, 40)))
  expect_lt(max(abs(coef(logit_logf(wide, y)) - coef(expected))), 1e-7)
})

test_that("a slope without a prior is as in maximum likelihood", {
  expect_warning(fit <- logit_logf(low ~ ptl + smoke, births, m = c(ptl = 0)), "`ptl3` is -Inf")
  rest <- logit_logf(low ~ ptl + smoke, births, m = c(ptl = 0), subset = ptl != "3")
  expect_equal(coef(summary(fit))["smoke", ], coef(summary(rest))["smoke", ], tolerance = 1e-5)
  expect_equal(coef(logit_logf(low ~ smoke, births, m = 0)), coef(logit_ml(low ~ smoke, births)))
  twins <- cbind(a = births$smoke, b = births$smoke, c = births$smoke)
  expect_warning(fit <- logit_logf(twins, births$low, m = c(b = 0, c = 0)), "No estimate for `c`")
  expect_equal(unname(coef(fit)), c(unname(append(coef(logit_ml(low ~ smoke, births)), 0, 1)), NA),
    tolerance = 1e-6
  )
})

test_that("one exposed non-case gives an odds ratio near 1", {
  table <- odds_ratios(table_fit(0, 1, 94, fitter = logit_logf))
  expect_equal(table$odds_ratio, 1, tolerance = 0.01)
  expect_true(table$penalty_only)
})

test_that("its test holds its level over tables with rare events or exposures", {
  for (events in c(10, 100, 1000, 50000)) {
    scan <- scan_tables(c(1, 3, 5, 10, 20, 50, 200, 1000), events, m = 1)
    expect_lte(max(tapply(scan$chance * (scan$p.value < 0.05), scan$exposed, sum)), 0.085)
  }
})

test_that("the prior is given and shown as a range of odds ratios", {
  expect_output(print(logit_logf(low ~ smoke, births)), "from 1/648 to 648 per unit")
  fit <- logit_logf(low ~ smoke + ht, births, prior_limit = c(smoke = 39, ht = Inf))
  expect_equal(fit$m, c(smoke = 2, ht = 0))
  expect_output(print(odds_ratios(fit)), "`smoke`: log-F\\(2, 2\\).*No prior on `ht`")
  expect_refusal(logit_logf(low ~ smoke, births, m = -1), "`m` must")
  expect_refusal(logit_logf(low ~ smoke, births, m = 1:2), "`m` must")
  expect_refusal(logit_logf(low ~ smoke, births, m = c(age = 1)), "`m` names `age`")
  expect_refusal(logit_logf(low ~ smoke, births, prior_limit = 1), "`prior_limit`")
  expect_refusal(logit_logf(low ~ smoke, births, m = 1, prior_limit = 9), "not both")
})

test_that("tests of terms, selection and scans keep each term's prior", {
  m <- c(ptl = 4, smoke = 2)
  fit <- logit_logf(low ~ ftv + ptl + smoke + ht, births, m = m)
  smaller <- logit_logf(low ~ ptl + smoke + ht, births, m = m)
  expect_equal(coef(select_backward(fit)), coef(smaller), tolerance = 1e-7)
  penalised_deviance <- function(fit) {
    deviance(augmented_glm(with_records(model.matrix(fit), births$low, fit$m)))
  }
  statistic <- penalised_deviance(smaller) - penalised_deviance(fit)
  expect_equal(drop1(fit, "ftv")$LRT, statistic, tolerance = 1e-5)
  expect_equal(add1(smaller, ~ftv)$LRT, statistic, tolerance = 1e-5)
  expect_equal(anova(smaller, fit)$LRT[2], statistic, tolerance = 1e-5)
  expect_refusal(anova(update(smaller, m = 1), fit), "different priors")
  scan <- scan_exposures(low ~ ptl + smoke + ht, births, "ftv", m = m)
  columns <- c("estimate", "conf.low", "conf.high", "statistic")
  expect_equal(unlist(scan[columns]), coef(summary(fit))["ftv", columns], tolerance = 1e-5)
})
