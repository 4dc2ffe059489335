# Methods for the performance package, which sets their names and arguments. Each measure counts
# individuals, so that grouped, weighted and expanded data give the same value.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method performance::model_performance
model_performance.rarelogit_fit <- function(model, metrics = "all", ...) {
  columns <- c(
    AIC = "AIC", AICC = "AICc", BIC = "BIC", R2 = "R2_Tjur", RMSE = "RMSE", LOGLOSS = "Log_loss",
    PCP = "PCP"
  )
  asked <- sub("_", "", toupper(metrics), fixed = TRUE)
  fit <- measured_fit(model, ...)
  criteria <- c("AIC", "AICC", "BIC")
  if (identical(asked, "ALL") || identical(asked, "COMMON")) {
    asked <- if (asked == "ALL") names(columns) else c("AIC", "BIC", "R2", "RMSE")
    if (is_matched(fit$model)) asked <- intersect(asked, criteria)
    if (needs_sandwich(fit$model)) asked <- setdiff(asked, criteria)
  }
  if (!all(asked %in% names(columns))) {
    abort("`metrics` must be \"all\", \"common\" or some of ", list_values(names(columns)), ".")
  }
  measures <- c(
    if (any(asked %in% criteria)) information_criteria(fit),
    if (!all(asked %in% criteria)) fit_measures(fit)
  )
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

measured_fit <- function(fit, ...) {
  if (inherits(fit, "rarelogit_logistf")) fit <- refit_natively(fit)
  tuned_fit(check_fit(fit, "model"), ...)
}

information_criteria <- function(fit) {
  log_likelihood <- stats::logLik(fit)
  df <- attr(log_likelihood, "df")
  aic <- stats::AIC(log_likelihood)
  list(
    AIC = aic, AICc = aic + 2 * df * (df + 1) / (stats::nobs(fit) - df - 1),
    BIC = stats::BIC(log_likelihood)
  )
}

# Weighted to the population.
fit_measures <- function(fit, ...) {
  fit <- measured_fit(fit, ...)
  refuse_if_matched(fit$model, "This measure needs")
  rust_value(rust_goodness_of_fit(fit$model, limiting_predictor(fit), as.double(fit_df(fit))))
}
