# One exposed non-case among 100,000 people with 94 events. With no exposed event, the mid-p value
# is the chance of none, and the upper limit makes that chance 0.05.

table <- data.frame(e = c(0, 0, 1), y = c(1, 0, 0), count = c(94, 99905, 1))
mid_p <- dhyper(0, 94, 99906, 1)
upper <- log(19 * 99906 / 94)
people <- withr::with_seed(1, {
  x <- rnorm(4000)
  data.frame(x, e = rep(1:0, c(1, 3999)), y = c(0, rbinom(3999, 1, plogis(-6.5 + 1.5 * x[-1]))))
})

test_that("limits on the side opposite to the data become exact, and every table says so", {
  fits <- list(
    logistf(y ~ e, table, weights = count), logistf(y ~ e, table, weights = count, pl = FALSE),
    logistf(y ~ e, table, weights = count, alpha = 0.05, flic = TRUE),
    flic(y ~ e, table, weights = count)
  )
  for (fit in fits) {
    expect_digits(coef(fit)[2], log(0.5 / 1.5) - log(94.5 / 99905.5))
    expect_identical(fit$method.ci[2], "Exact")
    expect_identical(fit$ci.lower[["e"]], -Inf)
    expect_digits(table_row(fit, "e")[3:4], c(upper, mid_p))
    expect_output(print(fit), "`e` come from the data alone.*penalty alone")
    expect_output(summary(fit), "on 1 df, p=0.99906, n")
    expect_message(confint(fit), "`e`")
    expect_silent(confint(fit, 1))
    row <- tidy(fit, conf.int = TRUE, conf.level = 0.999)[2, ]
    expect_identical(list(row$method, row$penalty_only, row$conf.low), list("exact", TRUE, -Inf))
    expect_digits(row$p.value, mid_p)
  }
  reversed <- logistf(1 - y ~ e, table, weights = count)
  expect_digits(table_row(reversed, "e")[c(2, 4)], c(-upper, mid_p))
  corrected <- flac(y ~ e, table, weights = count)
  expect_lt(corrected$ci.lower[["e"]], 0)
  expect_gt(corrected$prob[["e"]], 0.05)
})

test_that("a finding that agrees with the data keeps logistf's numbers", {
  table$y[3] <- 1
  fit <- logistf(y ~ e, table, weights = count)
  expect_identical(fit$method.ci[2], "Profile Likelihood")
  native <- logit_firth(y ~ e, table, weights = count)
  expect_equal(c(confint(fit)), c(confint(native, method = "profile")))
  expect_equal(expect_silent(drop1(fit))[, "P-value"], fit$prob[["e"]])
})

test_that("tests and pooled limits follow the fit", {
  fit <- logistf(y ~ e, table, weights = count)
  empty <- logistf(y ~ 1, table, weights = count)
  aliased <- suppressWarnings(logistf(y ~ e + I(0 * e), table, weights = count))
  tests <- alist(
    drop1(fit)[, "P-value"], add1(empty, "e")[, "P-value"], anova(empty, fit)$pval,
    anova(fit, formula = ~e)$pval, logistftest(fit)$prob, drop1(aliased)["e", "P-value"]
  )
  for (test in tests) {
    expect_message(p <- eval(test), "`e`")
    expect_digits(p, mid_p)
  }
  expect_digits(anova(empty, fit, method = "PLR")$pval, mid_p)
  pooled <- CLIP.confint(list(fit, fit))
  expect_digits(c(pooled$ci[2, 2], pooled$pvalue[2]), c(upper, mid_p))
  expect_output(print(pooled), "`e` come from the data alone")
  expect_identical(PVR.confint(list(fit, fit), "e")$ci[1], -Inf)
  expect_gt(min(profile(fit, variable = "e")$beta), 0)
  expect_gt(min(CLIP.profile(list(fit, fit), "e")$beta), 0)
})

test_that("selection keeps no term that only the penalty supports", {
  people$x[1] <- -1
  full <- logistf(y ~ x + e, people)
  expect_lt(drop1(as_rarelogit(full), method = "profile")["e", "Pr(>Chi)"], 0.05)
  expect_message(expect_output(chosen <- backward(full), "removed e \\(exact p"), "exact")
  expect_identical(selected_terms(chosen), "x")
  expect_message(chosen <- backward(full, full.penalty = TRUE, trace = FALSE), "exact")
  expect_identical(selected_terms(chosen), "x")
  expect_message(chosen <- forward(logistf(y ~ 1, people), trace = FALSE), "exact")
  expect_identical(selected_terms(chosen), "x")
})
