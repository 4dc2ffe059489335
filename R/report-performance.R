# Methods for the performance package, which sets their names and arguments. Each measure counts
# individuals, so that grouped, weighted and expanded data give the same value.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method performance::model_performance
model_performance.rarelogit_fit <- function(model, metrics = "all", ...) {
  measures <- fit_measures(model, ...)
  columns <- c(
    AIC = "AIC", AICC = "AICc", BIC = "BIC", R2 = "R2_Tjur", RMSE = "RMSE", LOGLOSS = "Log_loss",
    PCP = "PCP"
  )
  asked <- sub("_", "", toupper(metrics), fixed = TRUE)
  if (identical(asked, "ALL")) asked <- names(columns)
  if (identical(asked, "COMMON")) asked <- c("AIC", "BIC", "R2", "RMSE")
  if (!all(asked %in% names(columns))) {
    abort("`metrics` must be \"all\", \"common\" or some of ", list_values(names(columns)), ".")
  }
  table <- list2DF(measures[columns[names(columns) %in% asked]])
  structure(table, class = c("performance_model", class(table)))
}

#' @exportS3Method performance::r2
r2.rarelogit_fit <- function(model, ci = NULL, ...) {
  if (!is.null(ci)) abort("`ci` is not available for an R2.")
  structure(
    list(R2_Tjur = performance::r2_tjur(model, ...)), model_type = "Logistic",
    class = c("r2_pseudo", "list")
  )
}

#' @exportS3Method performance::r2_tjur
r2_tjur.rarelogit_fit <- function(model, ...) c("Tjur's R2" = fit_measures(model, ...)$R2_Tjur)

#' @exportS3Method performance::r2_coxsnell
r2_coxsnell.rarelogit_fit <- function(model, ...) {
  c("Cox & Snell's R2" = fit_measures(model, ...)$coxsnell)
}

#' @exportS3Method performance::r2_nagelkerke
r2_nagelkerke.rarelogit_fit <- function(model, ...) {
  c("Nagelkerke's R2" = fit_measures(model, ...)$nagelkerke)
}

#' @exportS3Method performance::r2_mcfadden
r2_mcfadden.rarelogit_fit <- function(model, ...) {
  values <- fit_measures(model, ...)$mcfadden
  names(values) <- c("McFadden's R2", "adjusted McFadden's R2")
  structure(
    list(R2 = values[1L], R2_adjusted = values[2L]),
    model_type = "Generalized Linear", class = "r2_generic"
  )
}

#' @exportS3Method performance::r2_efron
r2_efron.rarelogit_fit <- function(model) fit_measures(model)$efron

#' @exportS3Method performance::performance_mse
performance_mse.rarelogit_fit <- function(model, ...) fit_measures(model, ...)$RMSE^2

#' @exportS3Method performance::performance_mae
performance_mae.rarelogit_fit <- function(model, ...) 1 - fit_measures(model, ...)$PCP

#' @exportS3Method performance::performance_logloss
performance_logloss.rarelogit_fit <- function(model, ...) fit_measures(model, ...)$Log_loss

# nolint end

fit_measures <- function(fit, ...) {
  if (inherits(fit, "rarelogit_logistf")) fit <- refit_natively(fit)
  fit <- tuned_fit(check_fit(fit, "model"), ...)
  events <- fit$model$events
  others <- fit$model$trials - events
  n <- sum(fit$model$trials)
  risk <- stats::plogis(fitted_predictor(fit))
  mean_error <- function(power) sum(events * (1 - risk)^power + others * risk^power) / n
  log_likelihood <- stats::logLik(fit)
  df <- attr(log_likelihood, "df")
  full <- fit$log_likelihood
  null <- null_log_likelihood(fit$model)
  coxsnell <- -expm1(2 * (null - full) / n)
  aic <- stats::AIC(log_likelihood)
  list(
    AIC = aic, AICc = aic + 2 * df * (df + 1) / (n - df - 1), BIC = stats::BIC(log_likelihood),
    R2_Tjur = stats::weighted.mean(risk, events) - stats::weighted.mean(risk, others),
    RMSE = sqrt(mean_error(2)), Log_loss = -full / n, PCP = 1 - mean_error(1),
    coxsnell = coxsnell, nagelkerke = coxsnell / -expm1(2 * null / n),
    mcfadden = 1 - (full - c(0, df)) / null,
    efron = 1 - mean_error(2) * n^2 / (sum(events) * sum(others))
  )
}

# Maximum likelihood with the intercept and the offset alone, as in `glm()`.
null_log_likelihood <- function(model) {
  # A column of zeros stands in where there is no intercept.
  model$x <- list(rep(as.double(model$intercept), length(model$trials)))
  model$intercept <- FALSE
  call_rust(rust_fit, model, likelihood_recipe(0))$log_likelihood
}
