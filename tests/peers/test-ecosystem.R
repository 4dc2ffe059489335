births <- transform(
  MASS::birthwt,
  race = factor(race, labels = c("white", "black", "other")), ptl = factor(ptl),
  weight = factor(low, labels = c("normal", "low"))
)
formula <- low ~ age + race + smoke
ml <- logit_ml(formula, births)
firth <- logit_firth(formula, births)
lasso <- logit_lasso(formula, births, lambda = 0.01)
exact <- list(epsilon = 1e-14, maxit = 100)
peer <- glm(low ~ age + race + smoke, binomial, births, control = exact)

test_that("broom's generics give the columns and values that they give for glm", {
  expect_equal(
    broom::tidy(ml, method = "wald")[-4], as.data.frame(broom::tidy(peer))[-4],
    tolerance = 1e-6
  )
  shared <- c("logLik", "AIC", "BIC", "deviance", "df.residual", "nobs")
  expect_equal(broom::glance(ml)[shared], as.data.frame(broom::glance(peer))[shared])
  added <- c(".fitted", ".resid", ".hat", ".std.resid", ".cooksd")
  expect_equal(
    broom::augment(ml)[added], as.data.frame(broom::augment(peer))[added],
    tolerance = 1e-6, ignore_attr = TRUE
  )
})

test_that("emmeans agrees with glm, also with weights, offsets, powers and missing values", {
  means <- function(fit, ...) as.data.frame(emmeans::emmeans(fit, "race", type = "response", ...))
  expect_equal(means(ml), means(peer), tolerance = 1e-6)
  holed <- transform(births, age = replace(age, 1:9, NA), w = ftv + 1)
  wide <- low ~ age + I(age^2) + race + factor(ui) + offset(log(lwt))
  ours <- logit_ml(wide, holed, weights = w, subset = ht == 0)
  used <- subset(holed, ht == 0 & !is.na(age))
  theirs <- glm(wide, binomial, used, weights = w, control = exact)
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

test_that("marginaleffects agrees with glm and works for every kind of fit", {
  columns <- c("term", "estimate", "std.error")
  for (effect in list(marginaleffects::avg_comparisons, marginaleffects::avg_slopes)) {
    expect_equal(
      as.data.frame(effect(ml))[columns], as.data.frame(effect(peer))[columns],
      tolerance = 1e-4
    )
  }
  expect_equal(
    marginaleffects::avg_predictions(ml, vcov = "HC0")$std.error,
    marginaleffects::avg_predictions(peer, vcov = "HC0", type = "response")$std.error,
    tolerance = 1e-4
  )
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
    pooled(with(imputed, glm(low ~ lwt + smoke, binomial, control = exact))),
    tolerance = 1e-6
  )
  fits <- with(imputed, logit_firth(low ~ lwt + smoke))
  separate <- lapply(mice::complete(imputed, "all"), logit_firth, formula = low ~ lwt + smoke)
  expect_equal(pooled(fits)$estimate, unname(rowMeans(sapply(separate, coef))))
  expect_equal(pool_profiles(fits), pool_profiles(separate))
})

test_that("sandwich agrees with glm, also with clusters, aliasing and excluded rows", {
  for (type in c("HC0", "HC1", "HC3")) {
    expect_equal(sandwich::vcovHC(ml, type), sandwich::vcovHC(peer, type), tolerance = 1e-6)
  }
  expect_equal(
    sandwich::vcovCL(ml, ~ftv), sandwich::vcovCL(peer, ~ftv),
    tolerance = 1e-6
  )
  holed <- transform(births, age = replace(age, 1:9, NA), twice = 2 * smoke)
  ours <- suppressWarnings(logit_ml(low ~ age + smoke + twice, holed, na.action = na.exclude))
  theirs <- glm(low ~ age + smoke, binomial, holed, control = exact)
  expect_equal(sandwich::vcovHC(ours), sandwich::vcovHC(theirs), tolerance = 1e-6)

  scores <- model.matrix(peer) * (births$low - fitted(firth))
  expect_equal(sandwich::sandwich(firth), vcov(firth) %*% crossprod(scores) %*% vcov(firth))
  separated <- suppressWarnings(logit_ml(low ~ ptl, births))
  expect_error(sandwich::sandwich(separated), "Infinite", class = "rarelogit_error")
})

test_that("insight describes a fit as it does a glm", {
  for (describe in c(
    insight::find_response, insight::find_predictors, insight::find_parameters, insight::n_obs,
    insight::get_response, insight::n_parameters
  )) {
    expect_equal(describe(ml), describe(peer), ignore_attr = TRUE)
  }
  expect_equal(insight::get_data(ml), insight::get_data(peer), ignore_attr = TRUE)
  expect_equal(insight::get_varcov(ml), insight::get_varcov(peer), tolerance = 1e-6)
  expect_true(insight::model_info(firth)$is_logit)
  expect_equal(insight::link_inverse(firth)(1), plogis(1))
})

test_that("parameters reports profile inference, and Wald or robust inference on request", {
  table <- parameters::model_parameters(firth, ci = 0.9)
  expect_equal(
    unname(as.list(table)[c("Coefficient", "SE", "Chi2", "p", "CI_low", "CI_high")]),
    unname(as.list(tidy(firth, conf.int = TRUE, conf.level = 0.9))[-1])
  )
  expect_output(print(table), "profile penalised likelihood")
  columns <- c("Coefficient", "SE", "CI_low", "CI_high", "z", "p")
  for (vcov in list(NULL, "HC0")) {
    report <- function(fit) {
      table <- parameters::model_parameters(
        fit, ci_method = "wald", vcov = vcov, exponentiate = TRUE
      )
      as.list(table)[columns]
    }
    expect_equal(report(ml), report(peer), tolerance = 1e-6)
  }
  for (fit in list(lasso, select_backward(firth))) {
    table <- parameters::model_parameters(fit)
    expect_equal(table$Coefficient, unname(coef(fit)))
    expect_true(all(is.na(table$p)))
  }
})

test_that("pROC takes predictions", {
  risk <- predict(firth, type = "response")
  pairs <- outer(risk[births$low == 1], risk[births$low == 0], "-")
  curve <- pROC::roc(births$low, risk, quiet = TRUE)
  expect_equal(as.numeric(pROC::auc(curve)), mean((pairs > 0) + (pairs == 0) / 2))
})

test_that("parsnip's engines give the fits and predictions of the fitters", {
  formula <- weight ~ age + race + smoke
  engine <- function(specification, name, ...) parsnip::set_engine(specification, name, ...)
  plain <- parsnip::logistic_reg()
  penalised <- parsnip::logistic_reg(penalty = 0.01, mixture = 0.3)
  pairs <- list(
    list(
      engine(plain, "rarelogit_firth", correction = "flic"),
      logit_firth(formula, births, correction = "flic")
    ),
    list(engine(plain, "rarelogit_firth", event = "normal"), logit_firth(formula, births)),
    list(
      engine(penalised, "rarelogit_enet"), logit_enet(formula, births, alpha = 0.3, lambda = 0.01)
    ),
    list(engine(plain, "rarelogit_boost", stop = "bic"), logit_boost(formula, births, stop = "bic"))
  )
  for (pair in pairs) {
    fitted <- parsnip::fit(pair[[1]], formula, births)
    risk <- unname(predict(pair[[2]], births, "response"))
    expect_equal(
      as.list(predict(fitted, births, "prob")), list(.pred_normal = 1 - risk, .pred_low = risk),
      tolerance = 1e-6
    )
    expect_equal(
      predict(fitted, births)$.pred_class, factor(risk > 0.5, c(FALSE, TRUE), c("normal", "low"))
    )
  }
  weights <- parsnip::frequency_weights(births$ftv + 1L)
  fitted <- parsnip::fit(engine(plain, "rarelogit_firth"), formula, births, case_weights = weights)
  expect_equal(coef(fitted$fit), coef(logit_firth(formula, births, weights = ftv + 1)))
  fitted <- parsnip::fit_xy(
    engine(plain, "rarelogit_firth"), births[c("age", "race", "smoke")], births$weight
  )
  expect_equal(parsnip::tidy(fitted)$estimate, unname(coef(firth)))
})
