# One exposed person, who is not a case.
scant <- transform(two_by_two(c(0, 30), c(1, 11999)), z = 0:1)
fit <- logit_firth(y ~ x + z, scant)

test_that("tables give the exact test of a scant exposure, and say so", {
  # The mid-p of no event is the chance of no event.
  exact <- dhyper(0, 30, 11970, 1)
  tidied <- tidy(fit, conf.int = TRUE)
  expect_equal(tidied$method, c("profile", "exact", "profile"))
  expect_equal(tidied$penalty_only, c(FALSE, TRUE, FALSE))
  tables <- list(
    tidied, broom.helpers::tidy_plus_plus(fit, intercept = TRUE), modelsummary::get_estimates(fit),
    insight::standardize_names(parameters::model_parameters(fit), "broom")
  )
  for (table in tables) {
    expect_equal(table$p.value[2], exact, tolerance = 1e-3)
    expect_equal(table$conf.low[2], -Inf)
  }
  profiled <- parameters::model_parameters(fit, ci_method = "profile")
  expect_equal(profiled$p, tidy(fit, method = "profile")$p.value)
  footer <- function(...) attr(parameters::model_parameters(fit, ...), "footer_text")
  expect_match(footer(), "Marked \"exact, penalty only\": `x`")
  expect_match(footer(ci_method = "profile"), "Marked \"penalty only\": `x`")
  expect_equal(modelsummary::get_gof(fit)[["Penalty only"]], "x")
})

test_that("Wald tests are withheld for an estimate from the penalty alone, and only for it", {
  warned <- function(code) {
    warnings <- capture_warnings(value <- code)
    expect_match(warnings, "penalty alone", all = FALSE)
    value
  }
  wald <- 2 * pnorm(-abs(unname(coef(fit) / sqrt(diag(vcov(fit))))))
  expect_lt(wald[2], 0.05)
  expect_equal(unname(warned(lmtest::coeftest(fit))[, 4]), replace(wald, 2, NA))
  expect_true(is.na(warned(lmtest::coefci(logistf(y ~ x + z, scant)))["x", 1]))
  expect_equal(warned(lmtest::waldtest(fit, "z"))[2, 4], wald[3])
  expect_true(is.na(warned(lmtest::waldtest(fit, "x"))[2, 4]))
  expect_equal(is.na(warned(summary(mice::pool(list(fit, fit))))$p.value), c(FALSE, TRUE, FALSE))
  contrast <- function(fit, name) warned(summary(pairs(emmeans::emmeans(fit, name))))$p.value
  expect_true(is.na(contrast(fit, "x")))
  expect_equal(contrast(fit, "z"), wald[3])
  reversed <- logit_firth(y ~ x, transform(scant, x = 1 - x))
  expect_equal(is.na(warned(summary(emmeans::emmeans(reversed, "x")))$emmean), c(TRUE, FALSE))
  warned(marginaleffects::avg_comparisons(fit, variables = "x"))
})
