# Every package's usual calls give for `logit_ml()` what they give for `glm()`.

estimates <- c("estimate", "std.error", "conf.low", "conf.high")
wald <- function(fit, ...) if (inherits(fit, "glm")) broom::tidy(fit) else tidy(fit, ...)
seeded <- function(code) withr::with_seed(1, code)
parameter_columns <- c("Coefficient", "SE", "CI_low", "CI_high", "z", "p")

by_row <- alist(
  broom = numbers(wald(fit, method = "wald"), "term", "estimate", "std.error", "p.value"),
  broom = numbers(broom::glance(fit), "logLik", "AIC", "deviance", "df.residual"),
  broom = numbers(broom::augment(fit, newdata = used[1:5, ], se_fit = TRUE), ".fitted", ".se.fit"),
  broom = lapply(numbers(broom::augment(fit), ".fitted", ".resid", ".hat", ".cooksd"), unname),
  broom.helpers = numbers(
    broom.helpers::tidy_plus_plus(fit, exponentiate = TRUE, conf.int = FALSE),
    "term", "label", "reference_row", "var_type", "n_obs", "n_event", "estimate"
  ),
  broom.helpers = broom.helpers::model_get_coefficients_type(fit),
  emmeans = as.data.frame(emmeans::emmeans(fit, "race", type = "response", data = used)),
  emmeans = as.data.frame(pairs(emmeans::emmeans(fit, "race", vcov. = sandwich::vcovHC(fit)))),
  emmeans = as.data.frame(emmeans::emtrends(fit, ~1, "smoke")),
  ggeffects = numbers(ggeffects::ggpredict(fit, "race", verbose = FALSE), "predicted", "conf.low"),
  ggeffects = numbers(
    ggeffects::ggpredict(fit, "smoke [0, 1]", ci_level = 0.8, vcov = "HC0", verbose = FALSE),
    "predicted", "conf.high"
  ),
  ggeffects = numbers(ggeffects::ggemmeans(fit, "race", verbose = FALSE), "predicted", "conf.low"),
  insight = list(
    insight::find_response(fit), insight::find_predictors(fit), insight::find_parameters(fit),
    insight::find_weights(fit), insight::n_parameters(fit), insight::get_df(fit),
    insight::get_parameters(fit), insight::get_varcov(fit), insight::link_inverse(fit)(1),
    insight::model_info(fit)[c("is_logit", "is_binomial", "is_bernoulli")]
  ),
  insight = numbers(insight::get_data(fit), insight::find_variables(fit, flatten = TRUE)),
  insight = numbers(insight::get_data(fit, additional_variables = TRUE), "site", "bwt"),
  insight = as.data.frame(insight::get_predicted(fit, data = used[1:5, ], ci = 0.9)),
  lmtest = unclass(lmtest::coeftest(fit))[, ],
  lmtest = unclass(lmtest::coeftest(fit, sandwich::vcovHC, type = "HC1"))[, ],
  lmtest = lmtest::coefci(fit, level = 0.9),
  lmtest = numbers(lmtest::lrtest(fit, update(fit, . ~ . - race)), "LogLik", "Df", "Chisq"),
  lmtest = as.list(lmtest::waldtest(fit, update(fit, . ~ . - race), test = "Chisq")),
  marginaleffects = numbers(marginaleffects::predictions(fit), "estimate", "conf.low", "conf.high"),
  marginaleffects = numbers(
    marginaleffects::avg_comparisons(fit, variables = "race", wts = "count"), estimates
  ),
  marginaleffects = numbers(
    marginaleffects::avg_predictions(fit, by = "ui", type = "response", vcov = ~site), estimates
  ),
  marginaleffects = numbers(marginaleffects::avg_slopes(fit, variables = "smoke"), estimates),
  mice = summary(mice::pool(list(fit, update(fit, data = births[-(1:9), ])))),
  modelsummary = numbers(modelsummary::get_estimates(fit, vcov = "HC1"), estimates, "p.value"),
  modelsummary = modelsummary::modelsummary(fit, "data.frame", gof_omit = ".*"),
  parameters = numbers(parameters::model_parameters(fit, ci_method = "wald"), parameter_columns),
  parameters = numbers(
    parameters::model_parameters(fit, vcov = "HC0", exponentiate = TRUE, verbose = FALSE),
    parameter_columns
  ),
  pROC = pROC::auc(used$low, round(predict(fit, used), 5), direction = "<", quiet = TRUE)[[1]],
  sandwich = lapply(c("HC0", "HC1", "HC3"), function(type) sandwich::vcovHC(fit, type)),
  sandwich = sandwich::vcovCL(fit, ~site),
  sandwich = sandwich::vcovJK(fit, ~site),
  sandwich = seeded(sandwich::vcovBS(fit, R = 10)),
  sandwich = seeded(sandwich::vcovBS(fit, ~site, R = 10, type = "fractional"))
)

# These count individuals, where for `glm()` they count rows or give up.
by_person <- alist(
  broom = broom::glance(fit)$nobs,
  insight = insight::n_obs(fit),
  modelsummary = modelsummary::get_gof(fit)[c("nobs", "rmse")],
  performance = numbers(performance::model_performance(fit), "R2_Tjur", "RMSE", "Log_loss", "PCP"),
  performance = lapply(
    c(
      performance::r2, performance::r2_coxsnell, performance::r2_nagelkerke,
      performance::r2_mcfadden, performance::r2_efron, performance::performance_rmse,
      performance::performance_mae, performance::performance_logloss
    ),
    function(measure) unlist(measure(fit))
  )
)

for (situation in names(situations)) {
  test_that(paste("other packages treat a fit as they do a glm:", situation), {
    ours <- fit_situation(logit_ml, situation)
    theirs <- fit_situation(glm, situation, family = quote(binomial), control = tight)
    # broom and broom.helpers fail on a glm whose results are padded.
    if (!is.null(theirs$na.action)) class(theirs$na.action) <- "omit"
    used <- births[rownames(model.frame(theirs)), ]
    compare <- function(calls, peer) {
      for (i in seq_along(calls)) {
        expect_equal(
          eval(calls[[i]], list(fit = ours)), suppressWarnings(eval(calls[[i]], list(fit = peer))),
          tolerance = if (names(calls)[i] == "marginaleffects") 1e-4 else 1e-6, ignore_attr = TRUE,
          label = deparse1(calls[[i]])
        )
      }
    }
    compare(by_row, theirs)
    expect_equal(performance::model_performance(ours)$AIC, AIC(theirs))
    compare(by_person, expanded_glm(theirs))
  })
}
