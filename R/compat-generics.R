# nolint start: object_name_linter, object_length_linter.

#' Tidy tables of drop-in fits
#'
#' The tables hold the fit's own numbers. For [glmnet()] and [cv.glmnet()] they have the columns
#' that the broom package gives for the originals.
#'
#' `logLik()`, `AIC()`, `BIC()` and [selected_terms()] work on all these fits, as do `augment()`,
#' `fitted()`, `residuals()`, `deviance()`, `df.residual()`, `hatvalues()` and `model.matrix()` on
#' [logistf()] fits. They describe the fit that [as_rarelogit()] gives, so the likelihood is not
#' penalised. For a path, `logLik()` has a value per penalty.
#'
#' @param x A fit from [logistf()], [flic()], [flac()], [glmnet()] or [cv.glmnet()].
#' @param conf.int Logical: whether to add confidence limits.
#' @param exponentiate Logical: whether to give estimates and limits as odds ratios.
#' @param conf.level Number between 0 and 1: the level, by default that of the fit.
#' @param return_zeros Logical: whether to keep the coefficients that are 0.
#' @param ... Ignored.
#' @return A data frame. `tidy()` gives `term`, `estimate`, `std.error`, `statistic` (chi-squared),
#'   `p.value`, `conf.low` and `conf.high` for `logistf()`; `term`, `step`, `estimate`, `lambda` and
#'   `dev.ratio` for `glmnet()`; and `lambda`, `estimate`, `std.error`, `conf.low`, `conf.high` and
#'   `nzero` of the curve for `cv.glmnet()`. `glance()` gives one row.
#' @examples
#' tidy(logistf(case ~ induced + spontaneous, data = infert), conf.int = TRUE)
#' @export
tidy.rarelogit_logistf <- function(x, conf.int = FALSE, exponentiate = FALSE,
                                   conf.level = x$conflev, ...) {
  check_flag(conf.int, "conf.int")
  check_flag(exponentiate, "exponentiate")
  scale <- if (exponentiate) exp else identity
  table <- list(
    term = x$terms, estimate = scale(x$coefficients), std.error = sqrt(diag(x$var)),
    statistic = x$statistic, p.value = x$prob
  )
  if (conf.int) {
    limits <- scale(stats::confint(x, level = conf.level))
    table <- c(table, list(conf.low = limits[, 1L], conf.high = limits[, 2L]))
  }
  list2DF(lapply(table, unname))
}

#' @rdname tidy.rarelogit_logistf
#' @export
tidy.rarelogit_glmnet <- function(x, return_zeros = FALSE, ...) {
  check_flag(return_zeros, "return_zeros")
  by_term <- Matrix::t(stats::coef(x))
  cells <- if (return_zeros) {
    list(i = c(row(by_term)), j = c(col(by_term)), x = as.vector(by_term))
  } else {
    Matrix::mat2triplet(Matrix::drop0(by_term))
  }
  list2DF(list(
    term = colnames(by_term)[cells$j], step = as.double(cells$i), estimate = cells$x,
    lambda = x$lambda[cells$i], dev.ratio = x$dev.ratio[cells$i]
  ))
}

#' @rdname tidy.rarelogit_logistf
#' @export
tidy.rarelogit_cv_glmnet <- function(x, ...) {
  list2DF(list(
    lambda = x$lambda, estimate = x$cvm, std.error = x$cvsd, conf.low = x$cvlo,
    conf.high = x$cvup, nzero = unname(x$nzero)
  ))
}

#' @export
glance.rarelogit_logistf <- function(x, ...) glance(refit_natively(x), ...)

#' @export
glance.rarelogit_glmnet <- function(x, ...) list2DF(x[c("nulldev", "npasses", "nobs")])

#' @export
glance.rarelogit_cv_glmnet <- function(x, ...) {
  list2DF(c(x[c("lambda.min", "lambda.1se")], nobs = x$glmnet.fit$nobs))
}

#' @export
augment.rarelogit_logistf <- function(x, ...) augment(refit_natively(x), ...)

#' @export
logLik.rarelogit_logistf <- function(object, ...) stats::logLik(refit_natively(object))

#' @export
logLik.rarelogit_glmnet <- function(object, s = object$lambda, ...) {
  points <- lapply(s, function(lambda) stats::logLik(as_rarelogit(object, lambda)))
  structure(
    vapply(points, as.double, 0),
    df = vapply(points, attr, 0, "df"), nobs = attr(points[[1L]], "nobs"), class = "logLik"
  )
}

#' @export
logLik.rarelogit_cv_glmnet <- function(object, ...) stats::logLik(as_rarelogit(object, ...))

#' @export
selected_terms.rarelogit_logistf <- function(fit, ...) {
  state <- logistf_state_of(fit, "fit")
  estimated <- intersect(free_positions(state), state$estimable)
  state$model$term_labels[unique(state$model$assign[estimated])]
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
nobs.rarelogit_logistf <- function(object, ...) object$n

#' @export
nobs.rarelogit_glmnet <- function(object, ...) object$nobs

#' @export
nobs.rarelogit_cv_glmnet <- function(object, ...) object$glmnet.fit$nobs

#' @importFrom stats family
#' @export
family.rarelogit_logistf <- function(object, ...) stats::binomial()

#' @export
family.rarelogit_glmnet <- function(object, ...) c(lognet = "binomial")

#' @export
family.rarelogit_cv_glmnet <- family.rarelogit_glmnet

#' @export
fitted.rarelogit_logistf <- function(object, ...) stats::fitted(object$rarelogit, ...)

#' @export
residuals.rarelogit_logistf <- function(object, ...) stats::residuals(object$rarelogit, ...)

#' @export
deviance.rarelogit_logistf <- function(object, ...) {
  sum(stats::residuals(object, "deviance")^2, na.rm = TRUE)
}

#' @export
df.residual.rarelogit_logistf <- function(object, ...) {
  sum(object$rarelogit$model$trials > 0) - object$df - object$rarelogit$model$intercept
}

#' @export
hatvalues.rarelogit_logistf <- function(model, ...) per_row(model$rarelogit, model$hat.diag)

#' @export
terms.rarelogit_logistf <- function(x, ...) stats::terms(x$rarelogit)

#' @export
formula.rarelogit_logistf <- function(x, ...) stats::formula(x$rarelogit)

#' @export
model.frame.rarelogit_logistf <- function(formula, ...) stats::model.frame(formula$rarelogit)

#' @export
model.matrix.rarelogit_logistf <- function(object, ...) stats::model.matrix(object$rarelogit)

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
