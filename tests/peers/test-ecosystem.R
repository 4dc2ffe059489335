formula <- low ~ age + race + smoke
ml <- logit_ml(formula, births)
firth <- logit_firth(formula, births)
lasso <- logit_lasso(formula, births, lambda = 0.01)
peer <- glm(low ~ age + race + smoke, binomial, births, epsilon = 1e-14)

test_that("emmeans agrees with glm, also with weights, offsets, powers and missing values", {
  means <- function(fit, ...) as.data.frame(emmeans::emmeans(fit, "race", type = "response", ...))
  expect_equal(means(ml), means(peer), tolerance = 1e-6)
  holed <- transform(births, age = replace(age, 1:9, NA), w = ftv + 1)
  wide <- low ~ age + I(age^2) + race + factor(ui) + offset(log(lwt))
  ours <- logit_ml(wide, holed, weights = w, subset = ht == 0)
  used <- subset(holed, ht == 0 & !is.na(age))
  theirs <- glm(wide, binomial, used, weights = w, control = tight)
  expect_equal(
    means(ours, weights = "proportional"), means(theirs, weights = "proportional"),
    tolerance = 1e-6
  )
  robust <- sandwich::vcovHC(peer)
  expect_equal(means(ml, vcov. = robust), means(peer, vcov. = robust), tolerance = 1e-6)
  trend <- as.data.frame(emmeans::emtrends(firth, ~1, "age"))
  expect_equal(c(trend$age.trend, trend$SE), c(coef(firth)[[2]], sqrt(vcov(firth)[2, 2])))
})

test_that("emmeans gives no number where there is no finite estimate or valid error", {
  separated <- suppressWarnings(logit_ml(low ~ ptl, births))
  risks <- as.data.frame(emmeans::emmeans(separated, "ptl", type = "response"))
  expect_equal(risks$prob, c(as.vector(tapply(births$low, births$ptl, mean))[1:3], NA))
  shrunken <- as.data.frame(emmeans::emmeans(lasso, "race", at = list(age = 20, smoke = 1)))
  grid <- data.frame(race = levels(births$race), age = 20, smoke = 1)
  expect_equal(shrunken$emmean, unname(predict(lasso, grid)))
  expect_true(all(is.na(shrunken$SE)))
})

test_that("marginaleffects works for Firth and shrunken fits", {
  for (fit in list(firth, lasso)) {
    risk <- function(value) mean(predict(fit, transform(births, smoke = value), "response"))
    difference <- marginaleffects::avg_comparisons(fit, variables = "smoke")
    expect_equal(difference$estimate, risk(1) - risk(0))
  }
})

test_that("mice pools fits by Rubin's rules, and its mira objects can be pooled by profile", {
  holed <- transform(births[c("low", "age", "lwt", "smoke")], lwt = replace(lwt, 5 * 1:30, NA))
  imputed <- mice::mice(holed, m = 4, maxit = 2, printFlag = FALSE, seed = 1)
  pooled <- function(fits) summary(mice::pool(fits))
  expect_equal(
    pooled(with(imputed, logit_ml(low ~ lwt + smoke))),
    pooled(with(imputed, glm(low ~ lwt + smoke, binomial, control = tight))),
    tolerance = 1e-6
  )
  fits <- with(imputed, logit_firth(low ~ lwt + smoke))
  separate <- lapply(mice::complete(imputed, "all"), logit_firth, formula = low ~ lwt + smoke)
  expect_equal(pooled(fits)$estimate, unname(rowMeans(sapply(separate, coef))))
  expect_equal(pool_profiles(fits), pool_profiles(separate))
})

test_that("parameters reports our inference", {
  table <- parameters::model_parameters(firth, ci = 0.9)
  expect_equal(
    unname(as.list(table)[c("Coefficient", "SE", "Chi2", "p", "CI_low", "CI_high")]),
    unname(as.list(tidy(firth, conf.int = TRUE, conf.level = 0.9))[2:7])
  )
  expect_output(print(table), "profile penalised likelihood")
  for (fit in list(lasso, select_backward(firth))) {
    table <- parameters::model_parameters(fit)
    expect_equal(table$Coefficient, unname(coef(fit)))
    expect_true(all(is.na(table$p)))
  }
})

test_that("risks get limits between 0 and 1, built on the log odds", {
  rare <- withr::with_seed(3, data.frame(x = runif(600, -1, 1), y = rbinom(600, 1, 0.01)))
  fit <- logit_firth(y ~ x, rare)
  x <- cbind(1, c(-1, 1))
  low <- plogis(drop(x %*% coef(fit)) - qnorm(0.95) * sqrt(rowSums(x %*% vcov(fit) * x)))
  ends <- data.frame(x = c(-1, 1))
  expect_equal(marginaleffects::predictions(fit, ends, conf_level = 0.9)$conf.low, low)
  expect_equal(ggeffects::ggpredict(fit, "x [-1, 1]", ci_level = 0.9)$conf.low, low)
})

test_that("a penalty or a step reaches every package", {
  other <- logit_lasso(formula, births, lambda = 0.05)
  calls <- alist(
    tidy(fit, ...), glance(fit, ...), augment(fit, ...),
    parameters::model_parameters(fit, ...)$Coefficient, performance::model_performance(fit, ...),
    as.data.frame(emmeans::emmeans(fit, "race", ...)),
    ggeffects::ggpredict(fit, "race", verbose = FALSE, ...)$predicted,
    as.vector(insight::get_predicted(fit, ...)),
    suppressWarnings(marginaleffects::avg_predictions(fit, by = "race", ...))$estimate
  )
  boosted <- function(k) logit_boost(formula, births, steps = k, penalty = 50, stop = "none")
  for (call in calls) {
    run <- function(fit, ...) eval(call)
    expect_equal(run(lasso, lambda = 0.05), run(other), label = deparse1(call))
    expect_equal(run(boosted(30), step = 4), run(boosted(4)), label = deparse1(call))
  }
})

test_that("easystats compares and standardises fits", {
  small <- logit_firth(low ~ age, births)
  table <- performance::compare_performance(firth, small, peer, metrics = "AIC")
  expect_equal(table$Name, c("firth", "small", "peer"))
  expect_equal(table$AIC, c(AIC(firth), AIC(small), AIC(peer)))
  for (how in c("refit", "basic")) {
    standardised <- function(fit) parameters::model_parameters(fit, standardize = how)[[2]]
    expect_equal(standardised(ml), standardised(peer), tolerance = 1e-6)
  }
  expect_error(datawizard::standardize(update(ml, subset = age > 20)), "subset")
})

test_that("aliased and infinite coefficients leave the others as they are", {
  doubled <- transform(births, twice = 2 * smoke)
  aliased <- suppressWarnings(logit_ml(low ~ smoke + twice + age, doubled))
  plain <- glm(low ~ smoke + age, binomial, births, control = tight)
  robust <- lmtest::coeftest(plain, sandwich::vcovHC)
  expect_equal(lmtest::coeftest(aliased, sandwich::vcovHC)[-3, ], robust[, ], tolerance = 1e-6)
  expect_equal(
    tidy(aliased, vcov = sandwich::vcovHC)$p.value, append(unname(robust[, 4]), NA, 2),
    tolerance = 1e-6
  )
  separated <- suppressWarnings(logit_ml(low ~ ptl, births))
  risks <- ggeffects::ggpredict(separated, "ptl")
  expect_equal(risks$predicted, as.vector(tapply(births$low, births$ptl, mean)))
  expect_equal(is.na(risks$conf.low), c(FALSE, FALSE, FALSE, TRUE))
})

test_that("stepwise functions name the ones to use", {
  for (select in c(step, MASS::stepAIC)) {
    expect_error(select(firth, trace = 0), "select_backward")
    expect_error(select(update(firth, . ~ 1), ~ age + smoke, trace = 0), "select_forward")
  }
  expect_error(MASS::stepAIC(logistf(formula, births), trace = 0), "`backward\\(\\)`")
})

test_that("drop-in fits work wherever the original's do, and have counts and robust errors", {
  calls <- alist(
    numbers(parameters::model_parameters(fit), "Coefficient", "CI_low", "Chi2", "p"),
    numbers(ggeffects::ggpredict(fit, "age [20]"), "predicted")
  )
  ours <- logistf(low ~ age + smoke, births)
  theirs <- logistf::logistf(low ~ age + smoke, births)
  for (call in calls) {
    expect_equal(eval(call, list(fit = ours)), eval(call, list(fit = theirs)), tolerance = 1e-4)
  }
  for (fit in list(logistf(formula, births), flic(formula, births), flac(formula, births))) {
    native <- as_rarelogit(fit)
    expect_equal(parameters::model_parameters(fit)$p, unname(fit$prob))
    expect_equal(performance::r2_tjur(fit), performance::r2_tjur(native))
    table <- broom.helpers::tidy_plus_plus(fit, include = "race")
    expect_equal(table$n_event, tapply(births$low, births$race, sum), ignore_attr = TRUE)
    expect_equal(attr(table, "coefficients_type"), "logistic")
    robust <- sandwich::vcovCL(native, ~site)
    expect_equal(sandwich::vcovCL(fit, ~site), robust)
    expect_equal(modelsummary::get_estimates(fit, vcov = ~site)$std.error^2, unname(diag(robust)))
    expect_equal(
      parameters::model_parameters(fit, vcov = "HC1")$p,
      unname(lmtest::coeftest(native, sandwich::vcovHC, type = "HC1")[, 4])
    )
  }
})
