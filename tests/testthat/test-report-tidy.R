test_that("tidiers give the fit at another penalty or step, and refuse what they cannot do", {
  data <- cohort_data()
  lasso <- logit_lasso(y ~ x + z, data, lambda = 0.001)
  other <- logit_lasso(y ~ x + z, data, lambda = 0.05)
  firth <- logit_firth(y ~ x + z, data)
  for (tidier in c(tidy, glance, augment)) {
    expect_equal(tidier(lasso, lambda = 0.05), tidier(other))
    expect_equal(tidier(lasso, penalty = 0.05), tidier(other))
    expect_refusal(tidier(firth, lambda = 0.05), "applies only")
    expect_refusal(tidier(lasso, step = 1), "applies only")
    expect_refusal(tidier(firth, conf_level = 0.9), "Unknown argument")
    expect_refusal(tidier(firth, effects = "ran_pars"), "effects")
    expect_equal(tidier(firth, effects = "fixed", parametric = TRUE), tidier(firth))
  }
  expect_refusal(glance(firth, vcov = vcov(firth)), "vcov")
  expect_refusal(augment(firth, newdata = data, type.residuals = "pearson"), "type.residuals")
})

test_that("tidy(vcov =) gives Wald inference from that covariance", {
  fit <- logit_firth(y ~ x + z, cohort_data())
  errors <- 2 * sqrt(unname(diag(vcov(fit))))
  for (given in list(4 * vcov(fit)[3:1, 3:1], function(fit) 4 * unname(vcov(fit)))) {
    table <- tidy(fit, conf.int = TRUE, conf.level = 0.9, vcov = given)
    expect_equal(table$std.error, errors)
    expect_equal(table$p.value, 2 * pnorm(-abs(table$estimate) / errors))
    expect_equal(table$conf.low, table$estimate - qnorm(0.95) * errors)
  }
  expect_refusal(tidy(fit, vcov = "HC3"), "covariance matrix")
  expect_refusal(tidy(fit, vcov = diag(2)), "covariance matrix")
  expect_refusal(tidy(fit, vcov = vcov(fit), method = "profile"), "Wald")
})

test_that("glance() pairs a grouped deviance with its own degrees of freedom", {
  counts <- t(matrix(UCBAdmissions, 2))
  groups <- expand.grid(dimnames(UCBAdmissions)[-1])
  peer <- glm(counts ~ Gender + Dept, binomial, groups)
  fit <- logit_ml(counts ~ Gender + Dept, groups)
  expect_equal(
    glance(fit)[c("deviance", "df.residual", "nobs", "events")],
    data.frame(deviance = deviance(peer), df.residual = 5, nobs = 4526, events = 1755)
  )
})
