# nolint start: object_name_linter, object_length_linter.

#' Tidy tables of logistf fits
#'
#' The tables hold the fit's own numbers.
#'
#' `logLik()`, `AIC()`, `BIC()`, [selected_terms()], `augment()`, `fitted()`, `residuals()`,
#' `deviance()`, `df.residual()`, `hatvalues()` and `model.matrix()` work on these fits too. They
#' describe the fit that [as_rarelogit()] gives, so the likelihood is not penalised.
#'
#' @param x A fit from [logistf()], [flic()] or [flac()].
#' @param conf.int Logical: whether to add confidence limits.
#' @param exponentiate Logical: whether to give estimates and limits as odds ratios.
#' @param conf.level Number between 0 and 1: the level, by default that of the fit.
#' @param ... Must be empty, apart from what mice and modelsummary pass.
#' @return A data frame. `tidy()` gives `term`, `estimate`, `std.error`, `statistic` (chi-squared),
#'   `p.value`, `conf.low`, `conf.high`, `method` (`"profile"`, `"wald"` or `"exact"`; see
#'   [logistf()]) and `penalty_only`. `glance()` gives one row.
#' @examples
#' tidy(logistf(case ~ induced + spontaneous, data = infert), conf.int = TRUE)
#' @export
tidy.rarelogit_logistf <- function(x, conf.int = FALSE, exponentiate = FALSE,
                                   conf.level = x$conflev, ...) {
  check_flag(conf.int, "conf.int")
  check_flag(exponentiate, "exponentiate")
  check_tidy_arguments(...)
  scale <- if (exponentiate) exp else identity
  if (conf.int) x <- at_level(x, conf.level)
  table <- c(
    list(
      term = x$terms, estimate = scale(x$coefficients), std.error = sqrt(diag(x$var)),
      statistic = x$statistic, p.value = x$prob
    ),
    if (conf.int) list(conf.low = scale(x$ci.lower), conf.high = scale(x$ci.upper)),
    list(
      method = c("Profile Likelihood" = "profile", Wald = "wald", Exact = "exact")[x$method.ci],
      penalty_only = x[["penalty_only"]] %||% rep(NA, length(x$terms))
    )
  )
  # Only mice passes this, and it makes a Wald test of the standard error.
  if ("parametric" %in% ...names()) table$std.error[warn_penalty_only(x)] <- NA
  list2DF(lapply(table, unname))
}

#' @export
glance.rarelogit_logistf <- function(x, ...) glance(refit_natively(x), ...)

#' @export
augment.rarelogit_logistf <- function(x, ...) augment(refit_natively(x), ...)

#' @export
logLik.rarelogit_logistf <- function(object, ...) stats::logLik(refit_natively(object), ...)

#' @export
selected_terms.rarelogit_logistf <- function(fit, ...) {
  reject_arguments(...)
  state <- logistf_state_of(fit, "fit", rows = FALSE)
  estimated <- intersect(free_positions(state), state$estimable)
  state$model$term_labels[unique(state$model$assign[estimated])]
}

#' @export
nobs.rarelogit_logistf <- function(object, ...) {
  reject_arguments(..., .harmless = "use.fallback")
  object$n
}

#' @importFrom stats family
#' @export
family.rarelogit_logistf <- function(object, ...) {
  reject_arguments(...)
  stats::binomial()
}

#' @export
fitted.rarelogit_logistf <- function(object, ...) stats::fitted(logistf_state_of(object), ...)

#' @export
residuals.rarelogit_logistf <- function(object, ...) stats::residuals(logistf_state_of(object), ...)

#' @export
deviance.rarelogit_logistf <- function(object, ...) {
  reject_arguments(...)
  sum(stats::residuals(object, "deviance")^2, na.rm = TRUE)
}

#' @export
df.residual.rarelogit_logistf <- function(object, ...) {
  reject_arguments(...)
  sum(object$rarelogit$model$trials > 0) - object$df - object$rarelogit$model$intercept
}

#' @export
hatvalues.rarelogit_logistf <- function(model, ...) {
  reject_arguments(...)
  per_row(model$rarelogit, model$hat.diag)
}

#' @export
terms.rarelogit_logistf <- function(x, ...) stats::terms(x$rarelogit, ...)

#' @export
formula.rarelogit_logistf <- function(x, ...) stats::formula(x$rarelogit, ...)

#' @export
model.frame.rarelogit_logistf <- function(formula, data = NULL, ...) {
  stats::model.frame(logistf_state_of(formula, rows = is.null(data)), data, ...)
}

#' @export
model.matrix.rarelogit_logistf <- function(object, data = NULL, ...) {
  stats::model.matrix(logistf_state_of(object, rows = is.null(data)), data, ...)
}

# The default method would pass marginaleffects' own settings on to `predict()`.
#' @exportS3Method marginaleffects::get_predict
get_predict.rarelogit_logistf <- function(model, newdata = NULL, type = "response", ...) {
  estimate <- unname(stats::predict(model, newdata, type, flic = isTRUE(list(...)[["flic"]])))
  data.frame(rowid = newdata[["rowid"]] %||% seq_along(estimate), estimate = estimate)
}

#' @exportS3Method emmeans::recover_data
recover_data.rarelogit_logistf <- function(object, ...) {
  emmeans::recover_data(refit_natively(object), ...)
}

# With logistf's covariance and residual degrees of freedom.
#' @exportS3Method emmeans::emm_basis
emm_basis.rarelogit_logistf <- function(object, trms, xlev, grid, ...) {
  basis <- emmeans::emm_basis(refit_natively(object), trms, xlev, grid, ...)
  if (!"vcov." %in% ...names() && !anyNA(object$var)) basis$V <- object$var
  basis$dfargs <- list(df = stats::df.residual(object))
  basis$dffun <- function(k, dfargs) dfargs$df
  basis
}

# nolint end
