quiet_ml <- function(...) suppressWarnings(logit_ml(...))

test_that("a cell that was never observed has no prediction, whatever the reference level", {
  data <- data.frame(a = rep(c("A", "A", "B"), 40), b = c("u", "v", "u"), y = cohort_data()$y)
  cells <- expand.grid(a = c("A", "B"), b = c("u", "v"))
  expected <- c(with(data, tapply(y, list(a, b), mean)))
  for (reference in c("A", "B")) {
    data$a <- relevel(factor(data$a), reference)
    found <- predict(quiet_ml(y ~ a * b, data), cells, "response", interval = "confidence")
    expect_equal(found$fit, expected)
    expect_identical(is.na(found$lwr), is.na(expected))
    fit <- suppressWarnings(logit_firth(y ~ a * b, data, correction = "flac"))
    for (type in c("link", "class")) {
      expect_identical(unname(is.na(predict(fit, cells, type))), is.na(expected))
    }
    expect_identical(unname(is.na(predict(fit, cells, "terms")[, 1])), is.na(expected))
  }
})

test_that("with aliased columns, rows that keep the relation are predicted", {
  data <- transform(cohort_data(), start = 1.7e9 + 1e6 * x, stay = 1e5 * (1 + z + sin(1:120)))
  data$end <- data$start + data$stay
  new <- transform(data[1:4, ], start = start + 5e7, end = end + 5e7 + c(0, 0, 0, 3600))
  expected <- replace(predict(logit_ml(y ~ start + stay, data), new), 4, NA)
  expect_equal(predict(quiet_ml(y ~ start + stay + end, data), new), expected)

  x <- Matrix::Matrix(cbind(exposure_data()$x[, 1:2], never = 0), sparse = TRUE)
  fit <- quiet_ml(x, exposure_data()$y)
  expect_equal(predict(fit, x), predict(fit))
  expect_identical(is.na(predict(fit, diag(3))), c(FALSE, FALSE, TRUE))
})

test_that("rows of weight 0 do not make a prediction determined", {
  data <- cohort_data()
  fit <- quiet_ml(y ~ x + g, data, weights = 1 * (g != "high"))
  expect_identical(unname(is.na(predict(fit))), data$g == "high")
  expect_identical(is.na(fitted(fit)), is.na(predict(fit)))
  expect_false(anyNA(residuals(fit)))
})

test_that("infinite effects of opposite signs give NA", {
  data <- data.frame(
    e1 = rep(c(1, 0, 0), c(3, 3, 20)), e2 = rep(c(0, 1, 0), c(3, 3, 20)),
    y = c(1, 1, 1, 0, 0, 0, rep(0:1, c(15, 5)))
  )
  new <- data.frame(e1 = c(0, 1, 0, 1, 9, 1, NA), e2 = c(0, 0, 1, 1, 1, -1, 1))
  found <- predict(quiet_ml(y ~ e1 + e2, data), new, "response")
  expect_equal(unname(found), c(0.25, 1, 0, NA, NA, 1, NA))
})

test_that("under complete separation, only the gap between the outcomes is undetermined", {
  for (unit in list(c(0, 1), c(1.7e9, 86400))) {
    data <- data.frame(x = unit[1] + unit[2] * c(1:5, 8:12), y = rep(0:1, each = 5))
    new <- data.frame(x = unit[1] + unit[2] * c(-50, 5, 5.01, 7.99, 8, 9.5, 50))
    found <- predict(quiet_ml(y ~ x, data), new, "response")
    expect_equal(unname(found), c(0, 0, NA, NA, 1, 1, 1))
  }
})

test_that("a row is certain exactly if it could not have had the other outcome", {
  withr::local_seed(1)
  x <- matrix(rnorm(75), 25)
  y <- as.double(x %*% c(1, -1, 2) > 0)
  new <- rbind(x[1:3, ], matrix(rnorm(180), 60))
  possible <- function(row, outcome) check_separation(rbind(x, new[row, ]), c(y, outcome))$complete
  expected <- vapply(seq_len(nrow(new)), function(row) {
    if (possible(row, 0) && possible(row, 1)) NA else possible(row, 1)
  }, NA)
  expect_setequal(expected, c(TRUE, FALSE, NA))
  expect_equal(predict(quiet_ml(x, y), new, "response"), as.double(expected))
})
