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
  expect_equal(scan$estimate, c(0.82096742, rep(NA, 5)), tolerance = 1e-6)
  expect_equal(scan$p.adjusted, c(0.060385767, rep(NA, 5)), tolerance = 1e-5)
})
