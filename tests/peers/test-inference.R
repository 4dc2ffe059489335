data(sex2, package = "logistf", envir = environment())
formula <- case ~ age + oc + vic + vicl + vis + dia
exact <- logistf::logistf.control(maxit = 200, lconv = 1e-10, gconv = 1e-10, xconv = 1e-10)
limits <- logistf::logistpl.control(maxit = 500, lconv = 1e-10, xconv = 1e-10)

test_that("limits and tests on sex2 are those of logistf", {
  peer <- logistf::logistf(formula, sex2, control = exact, plcontrol = limits)
  fit <- logit_firth(formula, sex2)
  table <- tidy(fit, conf.int = TRUE)
  ours <- as.matrix(table[c("estimate", "conf.low", "conf.high", "p.value")])
  expect_lt(max(abs(ours - cbind(coef(peer), peer$ci.lower, peer$ci.upper, peer$prob))), 1e-5)
  expect_lt(max(abs(ours[7, ] - c(3.096012, 0.774568, 8.030294, 0.0049519))), 1e-5)
  expect_equal(summary(fit)$model_test$statistic, 2 * (157.08470093 - 132.53937953))
  expect_equal(anova(update(fit, ~ . - oc - dia), fit)$LRT[2], 7.989364, tolerance = 1e-6)
})

test_that("FLAC's limits and tests on sex2 are those of logistf", {
  peer <- logistf::flac(
    case ~ age + oc + vic + vicl + vis + dia, logistf::sex2,
    control = logistf::logistf.control(maxit = 200, gconv = 1e-10, xconv = 1e-10)
  )
  table <- tidy(logit_firth(formula, sex2, correction = "flac"), conf.int = TRUE)
  ours <- as.matrix(table[c("conf.low", "conf.high", "p.value")])
  expect_lt(max(abs(ours - cbind(peer$ci.lower, peer$ci.upper, peer$prob))), 1e-5)
})

test_that("backward elimination on sex2 takes logistf's steps", {
  steps <- select_backward(logit_firth(formula, sex2), 0.05)$selection$steps
  expect_equal(steps$term, c("oc", "vis"))
  expect_lt(max(abs(steps$p.value - c(0.87519, 0.05158))), 1e-5)
})
