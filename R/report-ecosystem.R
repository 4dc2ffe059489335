#' Fits in other packages
#'
#' These calls accept a fit as they would one from [stats::glm()]. None of the packages is needed to
#' install rarelogit.
#'
#' | Package | Use | Inference |
#' |---|---|---|
#' | broom | `tidy()`, `glance()`, `augment()` | Ours |
#' | broom.helpers | `tidy_plus_plus()`, on which gtsummary builds | Ours |
#' | modelsummary | `modelsummary()` | Ours |
#' | parameters | `model_parameters()`, `ci()`, `p_value()` | Ours |
#' | insight | `get_data()`, `get_predicted()`, `model_info()`, `find_*()` | Wald |
#' | performance | `model_performance()`, `compare_performance()`, `r2()` | |
#' | emmeans | `emmeans()`, `contrast()`, `emtrends()` | Wald |
#' | ggeffects | `ggpredict()`, `ggemmeans()` | Wald |
#' | marginaleffects | `predictions()`, `avg_comparisons()`, `avg_slopes()` | Wald |
#' | lmtest | `coeftest()`, `coefci()`, `waldtest()`; `lrtest()` has no penalty | Wald |
#' | mice | `pool()`; with few events prefer [pool_profiles()] | Wald |
#' | sandwich | `vcovHC()`, `vcovCL()`, `vcovBS()`, `vcovJK()` | Wald, robust |
#' | pROC | `roc(y, predict(fit, type = "response"))` | |
#' | parsnip, tune | `logistic_reg()` with an engine below | |
#'
#' "Ours" means the limits and p-values of [summary()][summary.rarelogit_fit]. Coefficients that got
#' the exact test, or whose estimate comes from the penalty alone, are marked in the columns of
#' `tidy()`, the footer of `model_parameters()` and the last rows of `modelsummary()`. A `vcov`
#' argument gives Wald's inference instead. Shrunken fits give point estimates only, at a `lambda`
#' or `step` if you pass one. The Wald packages treat a selected model as if it had been chosen in
#' advance.
#'
#' Fits from [logistf()], [flic()] and [flac()] work in the same packages, except parsnip. They
#' report their own limits and p-values, and their robust errors are those of [as_rarelogit()].
#'
#' @section Wald tests of scant exposures:
#' Take 94 events among 100,000 people, of whom one is exposed and is not a case. Firth's odds ratio
#' is 352 and Wald's test gives p = 0.011, from data that say nothing. For an estimate that comes
#' from the penalty alone, lmtest and `mice::pool()` therefore give `NA`, and emmeans gives `nonEst`
#' for whatever involves it; use `at` to hold that exposure at 0.
#'
#' **marginaleffects cannot be made to withhold a result, and only warns.** In this example its risk
#' difference has p = 0.57, but its risk ratio has p = 0.001, which is false. The limits of
#' predictions for the exposed, in any package, also rest on the penalty.
#'
#' With a few exposed events nothing is withheld, but Wald's test of a Firth fit still rejects a
#' true null too often: one time in five when 0.25 events are expected, and one time in eight
#' when 1.2 are. Take p-values for rare exposures from `summary()`.
#'
#' @section Differences from glm():
#' * Weights and grouped outcomes count individuals in the number of observations, the BIC, every
#'   R2, the RMSE and the log loss. The deviance and its residual degrees of freedom count rows.
#'   `mice::pool()` uses the latter, so for grouped data give it the individuals as `dfcom`.
#' * marginaleffects builds the limits of plain `predictions()` on the log odds. If you give it
#'   `vcov` or `df`, add `type = "invlink(link)"`, or a small risk can get a negative limit.
#' * `parameters::compare_parameters()` takes only the classes that it lists. Give it the tables
#'   of `model_parameters()`. In `compare_performance()`, put a rarelogit fit first.
#' * `step()` and `MASS::stepAIC()` are refused: use [select_backward()] or [select_forward()].
#'   `extractAIC()` gives the degrees of freedom and the AIC of [logLik()][logLik.rarelogit_fit].
#'
#' @section Robust standard errors:
#' sandwich gets the ordinary score \eqn{w_i (y_i - p_i) x_i}{w (y - p) x} of each row at the
#' estimates, and takes each row as one independent unit whatever its weight.
#'
#' Such a variance is estimated from the events, and is far too small when there are few. It is an
#' error, in sandwich and in every package that calls it, if the data are
#' [separated][check_separation] or have fewer rows than these:
#'
#' | Rows with events, and rows with non-events | [logit_ml()] | Penalised fits |
#' |---|---|---|
#' | In all | 10 | 20 |
#' | Behind the coefficient of a level, or of a rare or discrete exposure | 3 | 10 |
#'
#' The second count is \eqn{(\sum u_i^2)^2 / \sum u_i^4}{sum(u^2)^2 / sum(u^4)}, with \eqn{u_i}{u}
#' each row's influence on the coefficient. For a rare exposure it is close to the number of exposed
#' events. Over 2 x 2 tables with 20 to 80 events in 1,000 people, the tests that are given reject a
#' true null up to 8.7% of the time at 0.05, and up to 7.2 times too often at 0.001
#' (`tools/simulate-reports.R` in the sources). sandwich's clustered errors also need the events to
#' lie in many clusters, which is not checked. A fit's own `cluster` has no such limits, and its
#' covariance is the one that all these packages get; see [study_design].
#'
#' @section parsnip engines:
#' * `"rarelogit_firth"`: [logit_firth()], and `"rarelogit_logf"`: [logit_logf()]. These also
#'   predict `type = "conf_int"`.
#' * `"rarelogit_enet"`: [logit_enet()], with `penalty` as `lambda` and `mixture` as `alpha`.
#'   Without a `penalty` it cross-validates one. `multi_predict()` and `tidy()` take a `penalty`.
#' * `"rarelogit_boost"`: [logit_boost()]. To tune the number of steps, give `steps = tune()` and
#'   `stop = "none"`. `multi_predict()` takes `steps`.
#'
#' Give the fitter's other arguments to `set_engine()`. Coefficients are those of the outcome's
#' second level unless you give `event`. Sparse matrices and sparse tibbles stay sparse; to predict
#' for a sparse tibble, parsnip needs all its columns to be numeric.
#'
#' @family reporting
#' @examplesIf rlang::is_installed(c("emmeans", "sandwich"))
#' fit <- logit_firth(low ~ age + factor(race), data = MASS::birthwt)
#' emmeans::emmeans(fit, "race", type = "response")
#' sqrt(diag(sandwich::vcovHC(fit, type = "HC0")))
#' @name ecosystem
NULL

# Packages without generics for the purpose are told of rarelogit when they load.
.onLoad <- function(libname, pkgname) {
  rlang::on_package_load("marginaleffects", {
    known <- getOption("marginaleffects_model_classes")
    options(marginaleffects_model_classes = union(known, "rarelogit_fit"))
  })
  rlang::on_package_load("parsnip", register_engines())
}

#' @importFrom stats family
#' @export
family.rarelogit_fit <- function(object, ...) {
  reject_arguments(...)
  stats::binomial()
}

#' @importFrom stats extractAIC
#' @export
extractAIC.rarelogit_fit <- function(fit, scale = 0, k = 2, ...) {
  reject_arguments(...)
  check_number(scale, "scale", 0, 0)
  log_likelihood <- stats::logLik(fit)
  c(attr(log_likelihood, "df"), stats::AIC(log_likelihood, k = k))
}

# The variables that the formula names, as the user gave them, in the rows that were used.
source_variables <- function(fit) {
  check_fit(fit)
  model <- fit$model
  terms <- stats::terms(fit)
  names <- all.vars(attr(terms, "variables"))
  if (!is.null(model$offset_argument)) {
    names <- union(names, intersect(all.vars(model$offset_argument), names(model$data)))
  }
  find <- function(name) {
    if (name %in% names(model$data)) model$data[[name]] else get0(name, environment(terms))
  }
  variables <- Filter(function(value) NROW(value) == model$n_given, Map(find, names))
  if (!is.null(model$rows)) variables <- lapply(variables, take_rows, model$rows)
  structure(variables, class = "data.frame", row.names = seq_along(model$trials))
}

# `MASS::stepAIC()` would return a model whose p-values take no account of the selection.
refuse_stepwise <- function(object, ...) {
  abort(
    "In place of `MASS::stepAIC()`, use ",
    if (inherits(object, "rarelogit_logistf")) {
      "`backward()` or `forward()`"
    } else {
      "`select_backward()` or `select_forward()`"
    },
    ". `drop1()` and `add1()` test single terms."
  )
}

#' @rawNamespace S3method(MASS::dropterm, rarelogit_fit, refuse_stepwise)
#' @rawNamespace S3method(MASS::addterm, rarelogit_fit, refuse_stepwise)
NULL

# The fit at a `lambda` (parsnip's `penalty`) or a `step`, which other packages pass on among
# arguments of their own.
tuned_fit <- function(fit, ..., lambda = NULL, penalty = NULL, step = NULL) {
  if (!is.null(lambda) && !is.null(penalty)) abort("Give `lambda` or `penalty`, not both.")
  fit <- fit_at(fit, lambda %||% penalty, step)
  if (is.null(step)) {
    return(fit)
  }
  # `fit_at()` moves the coefficients of a boosted fit, and nothing else.
  recipe <- fit$recipe
  recipe[c("steps", "stop", "extend", "penalty", "folds")] <-
    list(step, "none", FALSE, fit$penalty, NULL)
  fit_model(fit$model, recipe, fit$call)
}

# All the columns of the user's data frame, if it is still there, in the rows that were used.
other_variables <- function(fit) {
  model <- fit$model
  data <- original_data(model)
  columns <- if (is.data.frame(data)) as.list(data)
  if (is.null(model$rows)) columns else lapply(columns, take_rows, model$rows)
}
