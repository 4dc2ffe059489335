scan_data <- function() {
  withr::local_seed(3)
  data <- cohort_data()
  exposures <- cbind(
    common = rbinom(120, 1, 0.3), single = seq_len(120) == 7,
    dose = rexp(120) * rbinom(120, 1, 0.2), cases_only = data$y * rbinom(120, 1, 0.15),
    gappy = replace(rbinom(120, 1, 0.2), 5 * 1:10, NA)
  )
  data$x[2:3] <- NA
  list(data = cbind(data, w = rep(1:3, 40)), exposures = exposures)
}

test_that("each row of a scan is the Firth fit with that exposure, on its own complete rows", {
  with(scan_data(), {
    formula <- y ~ x + g + offset(z / 2)
    scan <- scan_exposures(formula, data, exposures, weights = w, level = 0.9, adjust = "holm")
    columns <- c("estimate", "conf.low", "conf.high", "statistic", "p.value")
    for (j in seq_len(ncol(exposures))) {
      data$exposure <- exposures[, j]
      fit <- logit_firth(update(formula, ~ . + exposure), data, weights = w)
      expected <- coef(summary(fit, 0.9))["exposure", columns]
      expect_equal(unlist(scan[j, columns]), expected, tolerance = 1e-5)
      exposed <- subset(data, exposure != 0 & !is.na(x))
      expect_equal(
        c(scan$n_exposed[j], scan$n_exposed_events[j], scan$n[j]),
        c(sum(exposed$w), sum(exposed$w * exposed$y), nobs(fit))
      )
    }
    expect_equal(scan$p.adjusted, p.adjust(scan$p.value, "holm"))
  })
})

test_that("exposures may be dense, sparse, a data frame or names of columns", {
  with(scan_data(), {
    expected <- scan_exposures(y ~ x, data, exposures)
    expect_equal(scan_exposures(y ~ x, data, Matrix::Matrix(exposures, sparse = TRUE)), expected)
    expect_equal(scan_exposures(y ~ x, data, tibble::as_tibble(exposures)), expected)
    together <- cbind(data[c("y", "x")], exposures)
    expect_equal(scan_exposures(y ~ ., together, colnames(exposures)), expected)
    expect_refusal(scan_exposures(y ~ x, data, exposures[-1, ]), "119 rows")
    expect_refusal(scan_exposures(y ~ x, data, "aspirin"), "no column `aspirin`")
  })
})

test_that("an exposure that cannot be analysed gets a status and is not counted as a test", {
  data <- cohort_data()
  exposures <- data.frame(
    drug = ifelse(data$z == 1, "yes", "no"), nobody = 0, copy = 2 * data$x,
    infinite = c(Inf, data$z[-1]), group = data$g, unknown = NA
  )
  scan <- scan_exposures(y ~ x, data, exposures)
  expect_equal(scan$status[1:5], c("ok", "constant", "aliased", "non_finite", "many_levels"))
  expect_true(scan$status[6] != "ok")
  expect_equal(scan$level, c("yes", rep(NA, 5)))
  expected <- coef(summary(logit_firth(y ~ x + z, data)))["z", ]
  expect_equal(scan$estimate, c(expected[["estimate"]], rep(NA, 5)), tolerance = 1e-6)
  expect_equal(scan$p.adjusted, c(expected[["p.value"]], rep(NA, 5)), tolerance = 1e-5)
})

test_that("rare exposures in a large cohort get the results of single fits, by every method", {
  withr::local_seed(4)
  data <- data.frame(age = rnorm(30000), sex = 0:1)
  data$y <- rbinom(30000, 1, plogis(-3.3 + 0.4 * data$age))
  carriers <- function(count, dose = 1) replace(numeric(30000), sample(30000, count), dose)
  exposures <- cbind(
    carriers(1), carriers(3), carriers(12), carriers(9, runif(9, 0.5, 2)), carriers(150),
    replace(carriers(5), which(data$y == 1)[1:2], 1)
  )
  columns <- c("estimate", "conf.low", "conf.high", "statistic")
  for (method in c("auto", "profile", "exact", "wald")) {
    scan <- scan_exposures(y ~ age + sex, data, exposures, method = method)
    for (j in seq_len(ncol(exposures))) {
      fit <- logit_firth(cbind(data[1:2], exposure = exposures[, j]), data$y)
      single <- tidy(fit, TRUE, method = method)[4, ]
      expect_equal(unlist(scan[j, columns]), unlist(single[columns]), tolerance = 1e-3)
      expect_equal(c(scan$method[j], scan$penalty_only[j]), c(single$method, single$penalty_only))
    }
  }
  risks <- fitted(tight_glm(y ~ age + sex, data = data))
  expect_equal(scan$expected_events, colSums(risks * (exposures != 0)), tolerance = 1e-6)
})

test_that("common exposures in a large cohort get the results of single fits", {
  withr::local_seed(1)
  n <- 6000
  data <- data.frame(ancestry = rbinom(n, 4, 0.5), sex = rbinom(n, 1, 0.5), w = rpois(n, 2))
  exposures <- cbind(
    confounded = rbinom(n, 2, plogis(data$ancestry - 3)), dosage = runif(n, 0, 2),
    gappy = replace(rbinom(n, 2, 0.3), 1:40, NA), strong = rbinom(n, 1, 0.2)
  )
  data$y <- rbinom(n, 1, plogis(0.4 * data$ancestry + 1.5 * exposures[, "strong"] - 3))
  columns <- c("estimate", "conf.low", "conf.high", "statistic")
  for (method in c("auto", "wald")) {
    scan <- scan_exposures(
      y ~ ancestry + sex, data, exposures, weights = w, weight_type = "frequency", method = method
    )
    for (j in seq_len(ncol(exposures))) {
      data$exposure <- exposures[, j]
      fit <- logit_firth(y ~ . - w, data, weights = w, weight_type = "frequency")
      expected <- coef(summary(fit, method = method))["exposure", columns]
      expect_equal(unlist(scan[j, columns]), expected, tolerance = 1e-4)
    }
  }
})

test_that("what a single fit would warn of becomes a status", {
  outlier <- withr::with_seed(3, {
    x <- round(runif(24, 0, 3), 1)
    data.frame(x = c(x, 40), y = c(rbinom(24, 1, plogis(-1.5 + x)), 1))
  })
  expect_equal(scan_exposures(y ~ 1, outlier, "x")$status, "in_pieces")
  expect_equal(scan_exposures(y ~ 1, outlier, "x", method = "wald")$status, "several_maxima")
  data <- cohort_data()
  exposures <- cbind(ifelse(data$y == 1, NA, data$x), ifelse(data$z == 1, NA, data$x))
  expect_equal(scan_exposures(y ~ z, data, exposures)$status, c("one_class", "lost_covariate"))
  expect_warning(scan_exposures(y ~ z + I(2 * z), data, "x"), class = "rarelogit_aliased")
})

test_that("a scan prints its strongest signals first", {
  scan <- scan_exposures(y ~ 1, rare_cohort(), c("nobody", "age", "harmful"))
  expect_equal(scan$exposure, c("nobody", "age", "harmful"))
  expect_output(print(scan), "Expected.*harmful +4/14 .*age.*nobody +0/1 .* EP")
  expect_output(print(scan, top = 1), "and 2 more")
})

test_that("the exposed value is never guessed from the alphabet", {
  data <- cohort_data()
  expected <- scan_exposures(y ~ x, data, "z")$estimate
  estimate <- function(values, ...) {
    scan_exposures(y ~ x, transform(data, z = values[z + 1]), "z", ...)$estimate
  }
  expect_equal(estimate(c("no", "Yes")), expected)
  expect_equal(estimate(factor(c("unexposed", "exposed"), c("unexposed", "exposed"))), expected)
  expect_equal(estimate(c("none", "drug"), exposed = "drug"), expected)
  expect_equal(estimate(c("none", "drug"), exposed = c(z = "none")), -expected, tolerance = 1e-6)
  expect_refusal(estimate(c("unexposed", "exposed")), "`exposed = \"exposed\"`")
  expect_refusal(estimate(c("no", "yes"), exposed = "Drug"), "fits no")
  expect_refusal(estimate(0:1, exposed = "1"), "text and factors")
})

test_that("rows are matched by name, or refused if their names disagree", {
  data <- cohort_data()
  expected <- scan_exposures(y ~ x, data, "z")
  ids <- sprintf("P%03d", 1:120)
  shuffled <- Matrix::Matrix(matrix(data$z, dimnames = list(ids, "z")), sparse = TRUE)
  shuffled <- shuffled[order(data$x), , drop = FALSE]
  named <- `rownames<-`(data, ids)
  expect_equal(scan_exposures(y ~ x, named, shuffled), expected)
  in_order <- scan_exposures(y ~ x, data[1:90, ], "z")
  expect_equal(scan_exposures(y ~ x, named[1:90, ], shuffled), in_order)
  expect_refusal(scan_exposures(y ~ x, named, shuffled[-1, , drop = FALSE]), "it lacks")
  with_ids <- tibble::tibble(data, id = ids)
  expect_refusal(scan_exposures(y ~ x, with_ids, shuffled), "`id`.*another order")
  expect_equal(scan_exposures(y ~ x, data, as.matrix(named["z"])), expected)
})
