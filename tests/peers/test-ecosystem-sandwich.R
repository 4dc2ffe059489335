test_that("a Firth fit has the ordinary scores between its own covariances", {
  firth <- logit_firth(low ~ age + race + smoke, births)
  scores <- model.matrix(~ age + race + smoke, births) * (births$low - fitted(firth))
  expect_equal(sandwich::sandwich(firth), vcov(firth) %*% crossprod(scores) %*% vcov(firth))
  left_out <- sapply(1:21, function(i) coef(update(firth, data = births[births$site != i, ])))
  expect_equal(sandwich::vcovJK(firth, ~site), cov(t(left_out)) * 20^2 / 21, tolerance = 1e-6)
  expect_error(sandwich::vcovBS(firth, clusters = ~site), "Unknown argument")
})

test_that("every route to a sandwich refuses an exposure with no events, or with few", {
  routes <- alist(
    sandwich::vcovHC(fit), sandwich::vcovCL(fit, ~site), sandwich::vcovBS(fit),
    sandwich::vcovJK(fit), sandwich::vcovOPG(fit), lmtest::coeftest(fit, sandwich::vcovHC),
    parameters::model_parameters(fit, vcov = "HC3"), parameters::p_value(fit, vcov = "HC3"),
    parameters::ci(fit, vcov = "HC3", method = "wald"), insight::get_varcov(fit, vcov = "HC3"),
    marginaleffects::avg_comparisons(fit, vcov = "HC3"),
    marginaleffects::avg_comparisons(fit, vcov = ~site),
    modelsummary::get_estimates(fit, vcov = "HC3"), ggeffects::ggpredict(fit, "x", vcov = "HC3"),
    emmeans::emmeans(fit, "x", vcov. = sandwich::vcovHC),
    tidy(as_rarelogit(fit), vcov = sandwich::vcovHC)
  )
  for (exposed_events in c(0, 2, 15)) {
    data <- transform(two_by_two(c(exposed_events, 50), c(15, 485)), site = 1:20)
    cause <- if (exposed_events == 2) "too\\s+few" else "separated"
    for (fitter in c(logit_firth, logit_logf, logistf)) {
      fit <- fitter(y ~ x, data)
      for (route in routes) expect_error(eval(route), cause, label = deparse1(route))
    }
  }
})

test_that("a scant cell is found in a reference level, an interaction or a grouped table", {
  data <- transform(two_by_two(c(2, 60), c(40, 560)), z = 0:1)
  expect_error(sandwich::vcovHC(logit_ml(y ~ factor(1 - x), data)), "too few")
  expect_error(sandwich::vcovHC(logit_ml(y ~ x * z, data)), "too few")
  table <- data.frame(x = 0:1, events = c(100, 200), others = c(900, 800))
  expect_error(sandwich::vcovCL(logit_firth(cbind(events, others) ~ x, table)), "rows with events")
  few <- logit_ml(y ~ x, two_by_two(c(3, 60), c(40, 560)))
  expect_equal(sandwich::sandwich(few)[2, 2], 1 / 3 + 1 / 37 + 1 / 60 + 1 / 500)
  expect_error(withr::with_seed(1, sandwich::vcovBS(few)), "resample is separated")
})

test_that("the robust tests that are given hold their level, summed over all tables", {
  rejects <- function(fit) {
    tryCatch(
      coef(fit)[[2]]^2 / sandwich::sandwich(fit)[2, 2] > qchisq(0.95, 1),
      rarelogit_error = function(error) FALSE
    )
  }
  for (exposed in c(3, 12, 25, 37, 60, 75, 92, 110)) {
    tables <- lapply(0:min(exposed, 15), function(events) {
      two_by_two(c(events, 40 - events), c(exposed, 1000 - exposed))
    })
    chance <- dhyper(seq_along(tables) - 1, 40, 960, exposed)
    for (fitter in c(logit_ml, logit_firth)) {
      rejected <- vapply(tables, function(data) rejects(suppressWarnings(fitter(y ~ x, data))), NA)
      expect_lt(sum(chance[rejected]), 0.085)
    }
  }
})
