# nolint start: object_name_linter, object_length_linter.

#' Tidy tables of glmnet fits
#'
#' The tables have the columns that the broom package gives for the originals.
#'
#' @param x A fit from [glmnet()] or [cv.glmnet()].
#' @param return_zeros Logical: whether to keep the coefficients that are 0.
#' @param ... Ignored.
#' @return A data frame.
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

#' @rdname tidy.rarelogit_glmnet
#' @export
tidy.rarelogit_cv_glmnet <- function(x, ...) {
  list2DF(list(
    lambda = x$lambda, estimate = x$cvm, std.error = x$cvsd, conf.low = x$cvlo,
    conf.high = x$cvup, nzero = unname(x$nzero)
  ))
}

#' @export
glance.rarelogit_glmnet <- function(x, ...) list2DF(x[c("nulldev", "npasses", "nobs")])

#' @export
glance.rarelogit_cv_glmnet <- function(x, ...) {
  list2DF(c(x[c("lambda.min", "lambda.1se")], nobs = x$glmnet.fit$nobs))
}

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
selected_terms.rarelogit_glmnet <- function(fit, ...) {
  chosen <- stats::predict(fit, type = "nonzero", ...)
  if (length(chosen) != 1L) abort("The fit has several penalties. Choose one with `s =`.")
  rownames(stats::coef(fit, ...))[-1L][chosen[[1L]]]
}

#' @export
selected_terms.rarelogit_cv_glmnet <- selected_terms.rarelogit_glmnet

#' @export
nobs.rarelogit_glmnet <- function(object, ...) object$nobs

#' @export
nobs.rarelogit_cv_glmnet <- function(object, ...) object$glmnet.fit$nobs

#' @export
family.rarelogit_glmnet <- function(object, ...) c(lognet = "binomial")

#' @export
family.rarelogit_cv_glmnet <- family.rarelogit_glmnet

# nolint end
