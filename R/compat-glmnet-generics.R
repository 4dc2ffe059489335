# nolint start: object_name_linter, object_length_linter.

#' Tidy tables and likelihoods of glmnet fits
#'
#' `tidy()` and `glance()` have the columns that the broom package gives for the originals.
#' `logLik()`, and so `AIC()` and `BIC()`, describe the fits that [as_rarelogit()] gives: the
#' likelihood is not penalised, and a path has a value per penalty. They need the data (see
#' [glmnet()]). [selected_terms()], `nobs()` and `family()` work too.
#'
#' @param x,object A fit from [glmnet()] or [cv.glmnet()].
#' @param return_zeros Logical: whether to keep the coefficients that are 0.
#' @param exponentiate Logical: whether to give odds ratios.
#' @param s Numeric vector of penalties, or for `cv.glmnet()` `"lambda.1se"` or `"lambda.min"`.
#' @param ... For `logLik()`, the fit's data: `x`, `y`, `weights` and `offset`. A path has no
#'   confidence limits, so its `tidy()` gives none, whatever `conf.int` is.
#' @return `tidy()` gives a data frame: `term`, `step`, `estimate`, `lambda` and `dev.ratio` for
#'   `glmnet()`, and `lambda`, `estimate`, `std.error`, `conf.low`, `conf.high` and `nzero` of the
#'   curve for `cv.glmnet()`. `glance()` gives one row, and `logLik()` a vector of class `logLik`.
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' fit <- glmnet(x, infert$case, family = "binomial", nlambda = 5)
#' tidy(fit)
#' AIC(fit)
#' @export
tidy.rarelogit_glmnet <- function(x, return_zeros = FALSE, exponentiate = FALSE, ...) {
  # modelsummary asks every model for limits, and does without them if there are none.
  reject_arguments(..., .harmless = c("conf.int", "conf.level", "vcov", "coef_rename"))
  check_flag(exponentiate, "exponentiate")
  check_flag(return_zeros, "return_zeros")
  by_term <- Matrix::t(stats::coef(x))
  cells <- if (return_zeros) {
    list(i = c(row(by_term)), j = c(col(by_term)), x = as.vector(by_term))
  } else {
    Matrix::mat2triplet(Matrix::drop0(by_term))
  }
  list2DF(list(
    term = colnames(by_term)[cells$j], step = as.double(cells$i),
    estimate = if (exponentiate) exp(cells$x) else cells$x,
    lambda = x$lambda[cells$i], dev.ratio = x$dev.ratio[cells$i]
  ))
}

#' @rdname tidy.rarelogit_glmnet
#' @export
tidy.rarelogit_cv_glmnet <- function(x, ...) {
  reject_arguments(...)
  list2DF(list(
    lambda = x$lambda, estimate = x$cvm, std.error = x$cvsd, conf.low = x$cvlo,
    conf.high = x$cvup, nzero = unname(x$nzero)
  ))
}

#' @export
glance.rarelogit_glmnet <- function(x, ...) {
  reject_arguments(...)
  list2DF(x[c("nulldev", "npasses", "nobs")])
}

#' @export
glance.rarelogit_cv_glmnet <- function(x, ...) {
  reject_arguments(...)
  list2DF(c(x[c("lambda.min", "lambda.1se")], nobs = x$glmnet.fit$nobs))
}

#' @rdname tidy.rarelogit_glmnet
#' @export
logLik.rarelogit_glmnet <- function(object, s = object$lambda, ...) {
  model <- glmnet_model_of(object, list(...))
  at <- function(lambda) stats::logLik(fit_natively_at(object, model, lambda))
  points <- lapply(check_lambda(s), at)
  structure(
    vapply(points, as.double, 0),
    df = vapply(points, attr, 0, "df"), nobs = attr(points[[1L]], "nobs"), class = "logLik"
  )
}

#' @rdname tidy.rarelogit_glmnet
#' @export
logLik.rarelogit_cv_glmnet <- function(object, s = "lambda.1se", ...) {
  refuse_relaxed_choice(object, s)
  stats::logLik(object$glmnet.fit, cv_choice(object, s)$s, ...)
}

#' @export
selected_terms.rarelogit_glmnet <- function(fit, ...) {
  chosen <- stats::predict(fit, type = "nonzero", ...)
  if (length(chosen) != 1L) abort("The fit has several penalties. Choose one with `s =`.")
  rownames(stats::coef(fit, ...))[-1L][chosen[[1L]]]
}

#' @export
selected_terms.rarelogit_cv_glmnet <- selected_terms.rarelogit_glmnet

#' @export
nobs.rarelogit_glmnet <- function(object, ...) {
  reject_arguments(..., .harmless = "use.fallback")
  object$nobs
}

#' @export
nobs.rarelogit_cv_glmnet <- function(object, ...) stats::nobs(object$glmnet.fit, ...)

#' @export
family.rarelogit_glmnet <- function(object, ...) {
  reject_arguments(...)
  object[["family"]] %||% c(lognet = "binomial")
}

#' @export
family.rarelogit_cv_glmnet <- function(object, ...) stats::family(object$glmnet.fit, ...)

# nolint end
