# A Firth fit's estimate, profile limits and test of one coefficient, against the plain solvers.
expect_profile <- function(fit, term, level = 0.95) {
  row <- suppressWarnings(coef(summary(fit, level, "profile")))[term, ]
  x <- model.matrix(fit)
  j <- match(term, colnames(x))
  # The optimiser needs columns of one size, and trials one by one.
  scales <- apply(abs(x), 2, max)
  x <- sweep(x, 2, scales, "/")
  events <- round(weights(fit) * (fitted(fit) + residuals(fit, "response")))
  counts <- c(events, weights(fit) - events)
  y <- rep(rep(1:0, each = nrow(x)), counts)
  x <- rbind(x, x)[rep(seq_along(counts), counts), , drop = FALSE]
  beta <- plain_firth(x, y)
  expect_equal(row[["estimate"]] * scales[[j]], beta[[j]], tolerance = 1e-6)
  values <- unname(c(row[c("conf.low", "conf.high")], 0)) * scales[[j]]
  statistics <- vapply(values, plain_statistic, 0, beta = beta, x = x, y = y, held = j)
  expect_true(values[1] < beta[[j]] && beta[[j]] < values[2])
  expect_lt(max(abs(statistics - c(qchisq(level, 1), qchisq(level, 1), row[["statistic"]]))), 1e-5)
  expect_equal(log(row[["p.value"]]), pchisq(statistics[3], 1, lower.tail = FALSE, log.p = TRUE),
    tolerance = 1e-4
  )
}

test_that("the endometrial cancer study has its known limits and tests", {
  skip_if_not_installed("brglm2")
  data(endometrial, package = "brglm2", envir = environment())
  fit <- logit_firth(HG ~ NV + PI + EH, endometrial)
  for (term in names(coef(fit))) expect_profile(fit, term)
  table <- tidy(fit, conf.int = TRUE)
  expect_lt(max(abs(table$conf.low - c(1.082537, 0.609724, -0.124459, -4.365183))), 1e-5)
  expect_lt(max(abs(table$conf.high - c(7.209281, 7.854632, 0.040456, -1.232721))), 1e-5)
  expect_lt(max(abs(table$std.error - c(1.488692, 1.550764, 0.039578, 0.776018))), 1e-5)
  expect_equal(signif(table$p.value, 4) / c(0.004194, 0.009124, 0.3875, 2.507e-5), rep(1, 4))
  test <- summary(fit)$model_test
  expect_equal(c(test$statistic, test$df), c(2 * (45.8651770 - 24.0372678), 3), tolerance = 1e-7)

  ml <- suppressWarnings(logit_ml(HG ~ NV + PI + EH, endometrial))
  expect_equal(unname(confint(ml, method = "profile")["NV", ]), c(1.2841, Inf), tolerance = 1e-4)
})

test_that("limits and tests are right on hard data", {
  expect_profile(logit_firth(y ~ x, data.frame(x = 1:40 - 20, y = rep(0:1, each = 20))), "x")
  expect_profile(logit_firth(y ~ x, two_by_two(c(400, 6, 30, 0))), "x")
  doses <- data.frame(dose = 0:4, responders = c(0, 2, 5, 8, 10), treated = 10)
  expect_profile(logit_firth(responders / treated ~ dose, doses, weights = treated), "dose")
  borderline <- transform(two_by_two(c(1, 6, 7, 5)), x = 4 * x, y = factor(y))
  expect_profile(logit_firth(y ~ x, borderline), "x")
  no_events <- suppressWarnings(logit_firth(y ~ x + z, transform(cohort_data(), y = 0)))
  expect_profile(no_events, "(Intercept)")
  expect_profile(logit_firth(y ~ 1, cohort_data()), "(Intercept)")
})

test_that("limits do not depend on a predictor's origin, scale or name, or on rows of weight 0", {
  years <- withr::with_seed(2, {
    year <- sample(2005:2020, 120, TRUE)
    data.frame(year, y = rbinom(120, 1, plogis(0.2 * (year - 2012))))
  })
  centred <- logit_firth(y ~ year, transform(years, year = year - 2012))
  expect_profile(centred, "year")
  uncentred <- logit_firth(y ~ year, years)
  expect_equal(tidy(uncentred, TRUE)[2, ], tidy(centred, TRUE)[2, ], tolerance = 1e-6)
  survey <- tibble::as_tibble(cohort_data())
  survey$`net income` <- withr::with_seed(2, round(rlnorm(120, 11.5, 0.5)))
  survey$y <- haven::labelled(survey$y, c(no = 0, yes = 1))
  fit <- logit_firth(y ~ x + `net income`, survey, weights = rep(1:0, c(80, 40)))
  expect_profile(fit, "`net income`")
  expect_identical(confint(fit, "net income"), confint(fit, 3))
})

test_that("tiny p-values keep their digits, in print too", {
  fit <- logit_firth(y ~ x, two_by_two(c(135, 15, 30, 120)))
  expect_profile(fit, "x")
  for (result in list(summary(fit), drop1(fit), odds_ratios(fit))) {
    expect_output(print(result), "1\\.[67]\\d*e-37")
  }
})

test_that("confint() honours parm, level and method", {
  fit <- logit_firth(y ~ x + z, cohort_data())
  expect_profile(fit, "x", level = 0.8)
  limits <- coef(summary(fit, 0.8))["x", c("conf.low", "conf.high")]
  expect_equal(confint(fit, "x", 0.8), matrix(limits, 1, dimnames = list("x", c("10 %", "90 %"))))
  expect_equal(confint(fit, 3), confint(fit)["z", , drop = FALSE])
  expect_equal(confint(fit, -1), confint(fit)[-1, ])
  expect_equal(confint(fit, method = "wald"), confint.default(fit))
  expect_equal(rownames(confint(logit_ml(y ~ g + x, cohort_data()), "g")), c("gmid", "ghigh"))
  expect_refusal(confint(fit, "age"), "`parm` names `age`")
  expect_refusal(confint(fit, 4), "positions from 1 to 3")
  expect_refusal(confint(fit, level = 95), "`level`")
  expect_refusal(confint(fit, alpha = 0.1), "Unknown argument")
})

test_that("a confidence set in pieces gives its hull, and says so", {
  outlier <- withr::with_seed(3, {
    x <- round(runif(24, 0, 3), 1)
    data.frame(x = c(x, 40), y = c(rbinom(24, 1, plogis(-1.5 + x)), 1))
  })
  fit <- suppressWarnings(logit_firth(y ~ x, outlier))
  expect_warning(limits <- confint(fit, "x"), "separate pieces", class = "rarelogit_pieces")
  statistic <- function(value) plain_statistic(coef(fit), model.matrix(fit), outlier$y, 2, value)
  expect_equal(vapply(limits, statistic, 0), rep(qchisq(0.95, 1), 2), tolerance = 1e-5)
  expect_equal(coef(summary(fit))["x", "statistic"], statistic(0), tolerance = 1e-5)
  expect_output(print(summary(fit)), "pieces")
  inside <- profile(fit, points = 201)$statistic < qchisq(0.95, 1)
  expect_equal(sum(diff(inside) != 0), 4)
})

test_that("limits follow the highest branch of the profile", {
  data <- withr::with_seed(4, data.frame(matrix(rnorm(250), 25)))
  data$y <- data$X1 + data$X2 > 0
  fit <- suppressWarnings(logit_firth(y ~ ., data))
  limits <- suppressWarnings(confint(fit, "X1", method = "profile"))
  expect_true(all(is.finite(limits)))
  # A lower branch crosses the threshold at 4.92, where only some starts show a higher one.
  statistic <- function(value) {
    plain_statistic(coef(fit), model.matrix(fit), data$y, 2, value, starts = c(0, 1, 2, 3, 5))
  }
  expect_lt(statistic(5.5), qchisq(0.95, 1))
  expect_gt(limits[[2]], 5.5)
  expect_gt(min(vapply(limits, statistic, 0)), qchisq(0.95, 1) - 1e-3)
})

test_that("on random small data, limits are where the deviance crosses, and agree with the test", {
  withr::local_seed(11)
  for (trial in 1:40) {
    n <- sample(20:50, 1)
    x <- cbind(1, runif(n, -2, 2), rep_len(c(1, 0, 0, 0, 0), n))
    y <- c(0, 1, rbinom(n - 2, 1, plogis(x[-(1:2), ] %*% c(-1, rnorm(2)))))
    tau <- if (trial %% 2 == 0) 0.5 else 0
    fit <- suppressWarnings(logit_firth(x[, -1], y, tau = tau))
    table <- coef(summary(fit, method = "profile"))
    limits <- table[, c("conf.low", "conf.high")]
    expect_equal(table[, "p.value"] < 0.05, limits[, 1] > 0 | limits[, 2] < 0)
    for (k in which(is.finite(limits))) {
      deviance <- plain_statistic(fit$finite_coefficients, x, y, row(limits)[k], limits[k], tau)
      expect_equal(deviance, qchisq(0.95, 1), tolerance = 1e-4)
    }
  }
})

test_that("FLIC has Firth's slopes and a Wald intercept; FLAC is profiled on its augmented data", {
  data <- cohort_data()
  firth <- logit_firth(y ~ x + z, data)
  flic <- update(firth, correction = "flic")
  expect_equal(tidy(flic, TRUE)[-1, -3], tidy(firth, TRUE)[-1, -3])
  expect_equal(confint(flic, 1)[1, ], confint.default(flic)[1, ])

  added <- transform(data, pseudo = 1, w = hatvalues(firth) / 2)
  augmented <- rbind(transform(data, pseudo = 0, w = 1), added, transform(added, y = 1 - y))
  expect_equal(
    tidy(update(firth, correction = "flac"), TRUE),
    tidy(logit_ml(cbind(w * y, w * (1 - y)) ~ x + z + pseudo, augmented), TRUE)[1:3, ],
    tolerance = 1e-6
  )
})

test_that("what is not computed is NA", {
  data <- transform(cohort_data(), inches = x / 2.54)
  table <- coef(summary(suppressWarnings(logit_firth(y ~ x + inches + z, data))))
  expect_true(all(is.na(table["inches", ])))
  expect_equal(table[-3, ], coef(summary(logit_firth(y ~ x + z, data))), tolerance = 1e-6)

  ridge <- logit_ridge(y ~ x + z, data, lambda = 0.1)
  expect_true(all(is.na(coef(summary(ridge))[, -1])))
  expect_output(print(summary(ridge)), "no valid standard errors")
  expect_refusal(confint(ridge), "select_bootstrap")
})

test_that("profile() traces the likelihood-ratio statistic past both limits", {
  data <- cohort_data()
  fit <- logit_firth(y ~ x + z, data)
  curve <- profile(fit, "z", points = 5)
  expected <- sapply(
    curve$value, plain_statistic,
    beta = coef(fit), x = model.matrix(fit), y = data$y, held = 3
  )
  expect_equal(curve$statistic, expected, tolerance = 1e-5)
  expect_true(all(curve$statistic[c(1, 5)] > qchisq(0.95, 1)))
  expect_refusal(profile(update(fit, correction = "flic"), 1), "no profile")
})

test_that("separation is found, with its kind and direction", {
  unexposed_events <- two_by_two(c(400, 6, 30, 0))
  quasi <- check_separation(y ~ x, unexposed_events)
  expect_equal(
    unclass(quasi),
    list(separated = TRUE, complete = FALSE, direction = c("(Intercept)" = 0, x = -1))
  )
  expect_output(print(quasi), "Quasi-complete.*-Inf")
  expect_equal(check_separation(logit_firth(y ~ x, unexposed_events)), quasi)

  # Neither predictor separates by itself.
  joint <- transform(cohort_data(), y = x + 2 * z > 0.5)
  complete <- check_separation(y ~ x + z, joint)
  expect_true(complete$complete)
  expect_equal(unname(complete$direction), c(-1, 1, 1))

  # One pair out of order, however close, makes the estimate finite.
  nearly <- check_separation(c(1:20, 20.001, 21:40), c(rep(0, 19), 1, 0, rep(1, 20)))
  expect_false(nearly$separated)
  expect_equal(unname(nearly$direction), c(0, 0))
  expect_equal(unname(check_separation(1:5, numeric(5))$direction), c(-1, 0))
})

test_that("maximum likelihood limits are infinite exactly where the profile stays flat", {
  fit <- suppressWarnings(logit_ml(y ~ x, two_by_two(c(400, 6, 30, 0))))
  limits <- confint(fit, method = "profile")
  expect_equal(unname(is.finite(limits)), rbind(c(TRUE, TRUE), c(FALSE, TRUE)))
  loss <- function(slope) {
    deviance(tight_glm(y ~ 1, data = two_by_two(c(400, 6, 30, 0)), offset = slope * x))
  }
  expect_equal(loss(limits[2, 2]) - loss(-22), qchisq(0.95, 1), tolerance = 1e-5)
  expect_true(all(is.na(confint(fit, "x", method = "wald"))))
})

# A handful of rows with normal, skewed and binary predictors.
scant_data <- function(seed) {
  withr::local_seed(seed)
  n <- sample(c(10, 15, 25, 40, 80), 1)
  p <- sample(5, 1)
  column <- function(kind) switch(kind, rnorm(n), rbinom(n, 1, 0.15), rlnorm(n), rbinom(n, 1, 0.5))
  x <- replicate(p, column(sample(4, 1)))
  list(x = x, y = rbinom(n, 1, plogis(-1 + x %*% rnorm(p, 0, 1.5))))
}

test_that("with scant information, no other branch of the profile reaches beyond a limit", {
  for (data in lapply(c(32, 41, 55, 111, 176, 196), scant_data)) {
    fit <- suppressWarnings(logit_firth(data$x, data$y))
    limits <- suppressWarnings(confint(fit, method = "profile"))
    expect_true(all(is.finite(limits)))
    deviance <- function(j, limit) plain_statistic(coef(fit), cbind(1, data$x), data$y, j, limit)
    expect_gt(min(mapply(deviance, row(limits), limits)), qchisq(0.95, 1) - 1e-3)
  }
})

test_that("limits enclose a branch on which all the coefficients are much larger", {
  # Simulated studies, each with a point whose objective shows that it is in the confidence set.
  for (study in readRDS(test_path("fixtures", "distant-branches.rds"))) {
    fit <- suppressWarnings(logit_firth(study$x, study$y))
    objective <- function(beta) plain_objective(beta, cbind(1, study$x), study$y, 0.5)
    expect_lt(2 * (objective(coef(fit)) - objective(study$point)), qchisq(0.95, 1))
    limits <- suppressWarnings(confint(fit, method = "profile"))
    expect_true(all(limits[, 1] <= study$point & study$point <= limits[, 2] & is.finite(limits)))
  }
})

test_that("profiles converge far from the estimate", {
  for (data in lapply(c(42, 141, 272), scant_data)) {
    curve <- profile(suppressWarnings(logit_firth(data$x, data$y)), points = 9)
    expect_true(all(is.finite(curve$statistic)))
  }
})

test_that("an extreme but finite estimate beside an infinite one lies within its limits", {
  data <- scant_data(336)
  table <- tidy(suppressWarnings(logit_ml(data$x, data$y)), conf.int = TRUE)
  expect_equal(is.finite(table$estimate), c(TRUE, TRUE, FALSE, TRUE, TRUE))
  expect_true(all(table$conf.low <= table$estimate & table$estimate <= table$conf.high))
})
