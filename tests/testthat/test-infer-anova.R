columns <- c("Df", "LRT", "Pr(>Chi)")

test_that("maximum likelihood tests are those of glm", {
  data <- cohort_data()
  ours <- logit_ml(y ~ x + g * z, data)
  theirs <- tight_glm(y ~ x + g * z, data = data)
  plain <- function(table) as.matrix(as.data.frame(table)[columns])
  expect_equal(plain(drop1(ours)), plain(drop1(theirs, test = "LRT"))[-1, ], tolerance = 1e-6)
  expect_equal(
    plain(add1(ours, ~ .^2)), plain(add1(theirs, ~ .^2, test = "LRT"))[-1, ],
    tolerance = 1e-6
  )
  expect_equal(anova(ours)$LRT, anova(theirs)$Deviance[-1], tolerance = 1e-6)
  expect_equal(extractAIC(ours, k = 3), extractAIC(theirs, k = 3))
})

test_that("Firth tests keep the penalty of the larger model, and take factors whole", {
  data <- cohort_data()
  large <- logit_firth(y ~ x + g, data)
  small <- logit_firth(y ~ x, data)
  expected <- c(2, 2.7773389, 0.24940694)
  tables <- list(
    drop1(large, "g"), add1(small, "g"), anova(large), anova(small, large), anova(large, small)
  )
  for (table in tables) {
    expect_equal(unname(unlist(table[nrow(table), ])), expected, tolerance = 1e-6)
  }
  expect_lt(extractAIC(small)[2], extractAIC(logit_firth(y ~ g, data))[2])
})

test_that("nesting is a matter of what the models span, not of names", {
  data <- cohort_data()
  line <- logit_firth(y ~ x, data)
  powers <- logit_firth(y ~ x + I(x^2), data)
  expected <- plain_statistic(coef(powers), model.matrix(powers), data$y, 3)
  expect_equal(anova(line, logit_firth(y ~ poly(x, 2), data))$LRT[2], expected, tolerance = 1e-5)
  expect_equal(
    anova(logit_firth(y ~ 0 + g, data), logit_firth(y ~ g + x, data))$LRT[2],
    drop1(logit_firth(y ~ g + x, data))["x", "LRT"],
    tolerance = 1e-6
  )
  expect_refusal(anova(line, logit_firth(y ~ z + g, data)), "not nested")
  expect_refusal(anova(line, logit_firth(y ~ x + z, transform(data, x = x^3))), "not nested")
})

test_that("fits that cannot be compared are refused", {
  data <- transform(cohort_data(), gappy = replace(z, 1:3, NA))
  fit <- logit_firth(y ~ x, data)
  expect_refusal(anova(fit, logit_firth(y ~ x + gappy, data)), "120 and 117")
  expect_refusal(add1(fit, ~ . + gappy), "`gappy`: missing")
  expect_refusal(anova(fit, logit_ml(y ~ x + z, data)), "different estimators")
  expect_refusal(anova(fit, logit_firth(y ~ x + g + offset(z), data)), "offsets")
  expect_refusal(drop1(fit, test = "F"), "`test`")
  expect_refusal(add1(fit, ~x), "no term that the fit lacks")
  expect_refusal(step(fit, trace = 0), "select_backward")
})

test_that("a term that another can replace has no test", {
  data <- transform(cohort_data(), inches = x / 2.54)
  table <- drop1(suppressWarnings(logit_firth(y ~ x + z + inches, data)))
  expect_equal(table$Df, c(0, 1, 0))
  expect_equal(table$`Pr(>Chi)`, c(NA, 0.060385767, NA), tolerance = 1e-6)
})

test_that("dense and sparse matrices give the tests of the formula", {
  data <- exposure_data()
  expected <- anova(logit_firth(y ~ ., data.frame(data$x, y = data$y)))
  for (x in list(data$x, Matrix::Matrix(data$x, sparse = TRUE))) {
    expect_equal(anova(logit_firth(x, data$y)), expected, tolerance = 1e-6)
    nested <- anova(logit_firth(x[, 1:5], data$y), logit_firth(x, data$y))
    expect_equal(nested$LRT[2], expected$LRT[6], tolerance = 1e-6)
  }
})
