# Fits from `logistf()`, `flic()` and `flac()` in other packages. Where a package has a method for
# the original's class, that one serves. The packages set these names and arguments.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method sandwich::estfun
estfun.rarelogit_logistf <- function(x, ...) {
  native <- refit_natively(x)
  native$na.action <- x[["na.action"]]
  sandwich::estfun(native, ...)
}

#' @exportS3Method sandwich::bread
bread.rarelogit_logistf <- function(x, ...) sandwich::bread(refit_natively(x), ...)

#' @exportS3Method sandwich::vcovHC
vcovHC.rarelogit_logistf <- function(x, ...) sandwich::vcovHC(refit_natively(x), ...)

#' @exportS3Method sandwich::vcovBS
vcovBS.rarelogit_logistf <- function(x, ...) sandwich::vcovBS(refit_natively(x), ...)

#' @exportS3Method insight::get_varcov
get_varcov.rarelogit_logistf <- function(x, vcov = NULL, ...) {
  if (is.null(vcov)) stats::vcov(x) else insight::get_varcov(refit_natively(x), vcov = vcov, ...)
}

#' @exportS3Method insight::find_statistic
find_statistic.rarelogit_logistf <- function(x, ...) "chi-squared statistic"

#' @exportS3Method marginaleffects::get_vcov
get_vcov.rarelogit_logistf <- function(model, vcov = NULL, ...) {
  if (is.character(vcov) || inherits(vcov, "formula")) sound_scores(refit_natively(model))
  if (!isFALSE(vcov)) warn_penalty_only(model)
  NextMethod()
}

# The methods for the original would put profile p-values beside Wald limits.
#' @exportS3Method parameters::model_parameters
model_parameters.rarelogit_logistf <- function(model, ..., vcov = NULL) {
  if (!is.null(vcov) || identical(list(...)[["ci_method"]], "wald")) {
    return(parameters::model_parameters(refit_natively(model), ..., vcov = vcov))
  }
  with_footer(NextMethod(), paste("Inference:", toString(setdiff(model$method.ci, "-"))))
}

#' @exportS3Method parameters::p_value
p_value.rarelogit_logistf <- function(model, ..., vcov = NULL) {
  if (is.null(vcov)) NextMethod() else parameters::p_value(refit_natively(model), ..., vcov = vcov)
}

#' @exportS3Method ggeffects::get_predictions
get_predictions.rarelogit_logistf <- function(model, ..., vcov = NULL) {
  if (is.null(vcov)) {
    return(NextMethod())
  }
  ggeffects::get_predictions(refit_natively(model), ..., vcov = vcov)
}

#' @exportS3Method broom.helpers::model_get_coefficients_type
model_get_coefficients_type.rarelogit_logistf <- function(model) "logistic"

#' @exportS3Method broom.helpers::model_get_terms
model_get_terms.rarelogit_logistf <- function(model) stats::terms(model)

#' @exportS3Method broom.helpers::model_get_weights
model_get_weights.rarelogit_logistf <- function(model) model$rarelogit$model$trials

#' @exportS3Method broom.helpers::model_get_n
model_get_n.rarelogit_logistf <- function(model) {
  with_event_counts(NextMethod(), model, model$rarelogit$model$events)
}

# The default R2 is Efron's, but counts rows.
#' @exportS3Method performance::r2
r2.rarelogit_logistf <- function(model, ...) {
  r2 <- NextMethod()
  r2$R2[] <- fit_measures(model)$efron
  r2
}

#' @rawNamespace S3method(performance::r2_tjur, rarelogit_logistf, r2_tjur.rarelogit_fit)
#' @rawNamespace S3method(performance::r2_coxsnell, rarelogit_logistf, r2_coxsnell.rarelogit_fit)
#' @rawNamespace S3method(performance::r2_nagelkerke, rarelogit_logistf,
#'   r2_nagelkerke.rarelogit_fit)
#' @rawNamespace S3method(performance::r2_mcfadden, rarelogit_logistf, r2_mcfadden.rarelogit_fit)
#' @rawNamespace S3method(performance::performance_mse, rarelogit_logistf,
#'   performance_mse.rarelogit_fit)
#' @rawNamespace S3method(performance::performance_logloss, rarelogit_logistf,
#'   performance_logloss.rarelogit_fit)
#' @rawNamespace S3method(MASS::dropterm, rarelogit_logistf, refuse_stepwise)
#' @rawNamespace S3method(MASS::addterm, rarelogit_logistf, refuse_stepwise)
NULL

# nolint end
