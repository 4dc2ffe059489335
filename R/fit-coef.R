#' Coefficients of a fit
#'
#' @param object A [rarelogit_fit].
#' @param lambda For ridge, lasso and elastic-net fits: numeric penalties, or `"min"` or `"1se"`.
#'   The model is solved exactly there, whether or not they lie on the path.
#' @param step For boosted fits: whole numbers, from 0 to the last step of the path.
#' @param complete Logical: whether to keep the `NA` of columns that cannot be estimated.
#' @param ... Must be empty.
#' @return A named numeric vector of log odds ratios on the original scale, with `(Intercept)`
#'   first. For several values of `lambda` or `step`, a matrix with a column for each.
#' @examples
#' fit <- logit_lasso(low ~ age + lwt + smoke + ht, data = MASS::birthwt, lambda = 0.01)
#' coef(fit)
#' coef(fit, lambda = c(0.06, 0.03))
#' @importFrom stats coef
#' @export
coef.rarelogit_fit <- function(object, ..., lambda = NULL, step = NULL, complete = TRUE) {
  check_fit(object, "object", rows = FALSE)
  reject_arguments(...)
  check_flag(complete, "complete")
  if (length(lambda) > 1L || length(step) > 1L) {
    columns <- c(
      lapply(lambda, function(value) fit_at(object, value, NULL)$coefficients),
      lapply(step, function(value) fit_at(object, NULL, value)$coefficients)
    )
    return(do.call(cbind, stats::setNames(columns, c(lambda, step))))
  }
  coefficients <- fit_at(object, lambda, step)$coefficients
  if (complete) coefficients else coefficients[!is.na(coefficients)]
}

fit_at <- function(fit, lambda, step) {
  if (!is.null(lambda)) {
    if (!inherits(fit, "rarelogit_enet")) {
      abort("`lambda` applies only to ridge, lasso and elastic-net fits.")
    }
    fit <- if (is_stripped(fit$model)) stripped_at(fit, lambda) else enet_at(fit, lambda)
  }
  if (!is.null(step)) {
    if (!inherits(fit, "rarelogit_boost")) abort("`step` applies only to boosted fits.")
    fit <- boost_at(fit, step)
  }
  fit
}

#' Coefficients along a path
#'
#' The stored coefficients at every penalty or boosting step, without solving again.
#'
#' @param fit A fit from [logit_enet()], [logit_ridge()], [logit_lasso()] or [logit_boost()].
#' @return A numeric matrix with a row per coefficient and a column per row of `fit$path`.
#' @examples
#' fit <- logit_lasso(low ~ lwt + smoke + ht, data = MASS::birthwt, folds = 0, nlambda = 5)
#' path_coefficients(fit)
#' @export
path_coefficients <- function(fit) {
  check_fit(fit, rows = FALSE)
  if (is.null(fit[["path"]])) abort("`fit` has no path: it is neither penalised nor boosted.")
  names <- fit$model$names
  path <- matrix(0, length(names), nrow(fit$path), dimnames = list(names, NULL))
  if (inherits(fit, "rarelogit_enet")) {
    solutions <- fit$solutions
    points <- rep(seq_len(ncol(path)), diff(solutions$p))
    path[cbind(solutions$i + 1L + fit$model$intercept, points)] <- solutions$x
    if (fit$model$intercept) path[1L, ] <- solutions$intercept
  } else {
    updates <- fit$updates
    path[cbind(updates$column, seq_along(updates$column) + 1L)] <- updates$change
    for (row in unique(updates$column)) path[row, ] <- cumsum(path[row, ])
    path[updates$free_columns, ] <- path[updates$free_columns, ] + updates$free
  }
  path
}

#' Terms that a fit uses
#'
#' A term counts if any of its coefficients is neither 0 nor `NA`. Maximum likelihood and Firth fits
#' use every term that can be estimated.
#'
#' @param fit A [rarelogit_fit].
#' @param ... Passed to methods. For penalised and boosted fits, `lambda` or `step` as in
#'   [coef()][coef.rarelogit_fit].
#' @return A character vector of term labels, or of column names for matrix input.
#' @examples
#' fit <- logit_lasso(low ~ age + lwt + factor(race) + ftv, data = MASS::birthwt, lambda = 0.04)
#' selected_terms(fit)
#' @export
selected_terms <- function(fit, ...) {
  UseMethod("selected_terms")
}

#' @export
selected_terms.default <- function(fit, ...) {
  check_fit(fit, rows = FALSE)
  coefficients <- as.matrix(stats::coef(fit, ...))
  used <- !is.na(coefficients) & (coefficients != 0 | inherits(fit, "rarelogit_likelihood"))
  fit$model$term_labels[unique(fit$model$assign[rowSums(used) > 0])]
}
