# nolint start: object_name_linter.

# The functions with glmnet's names are exported but not registered as methods, which would take
# over the fits that the glmnet package makes.

#' Coefficients and predictions of `glmnet()` and `cv.glmnet()` fits
#'
#' Between the points of the path, coefficients are linear in the penalty. Beyond its ends they
#' are those of the nearest end, with a warning. `exact = TRUE` solves at `s` instead.
#'
#' `predict.glmnet()`, `coef.glmnet()`, `predict.relaxed()` and `coef.relaxed()` can also be called
#' by name. They pass a fit that the glmnet package made on to it.
#'
#' @param object A fit from [glmnet()], [bigGlm()] or [cv.glmnet()].
#' @param newx Numeric or sparse matrix. Columns are matched by name, or by position if it shares
#'   no column name with `x`.
#' @param s Numeric vector of penalties. For a path, `NULL` is all of them. For a cross-validated
#'   fit it may be `"lambda.1se"`, the default, or `"lambda.min"`.
#' @param type String: `"link"` for log odds, `"response"` for risks, `"class"` for the likelier
#'   class, `"coefficients"`, or `"nonzero"` for the positions of the slopes that are not 0.
#' @param exact Logical: whether to solve at `s`, which needs the data (see [glmnet()]).
#' @param newoffset Numeric vector: the offset for `newx`, if the fit had one. Of a two-column
#'   matrix, the first column is used if the fit's offset was such a matrix, and else the second.
#' @param gamma For a relaxed fit, a number from 0 to 1: coefficients are `gamma` times the
#'   penalised ones plus `1 - gamma` times the relaxed ones. For a cross-validated fit it may be
#'   `"gamma.1se"` or `"gamma.min"`, and by default goes with `s`.
#' @param ... For `coef()` and cross-validated fits, the arguments above. With `exact = TRUE`, also
#'   named arguments of [glmnet()], such as `x`, `y` and `weights`, which replace those of the fit.
#' @return With a column per penalty: coefficients as a `dgCMatrix` whose first row is the
#'   intercept, log odds and risks as a numeric matrix, and classes as a character matrix.
#'   `"nonzero"` gives a list of integer vectors, and `deviance()` a numeric vector.
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' fit <- glmnet(x, infert$case, family = "binomial")
#' predict(fit, x[1:3, ], s = c(0.05, 0.01), type = "response")
#' coef(fit, s = 0, exact = TRUE, x = x, y = infert$case)
#' @aliases predict.rarelogit_glmnet coef.rarelogit_glmnet
#' @export predict.glmnet
predict.glmnet <- function(object, newx, s = NULL, type = "link", exact = FALSE, newoffset, ...) {
  method <- if (is_real_glmnet(object)) real_glmnet("predict.glmnet") else predict_path
  method(object, newx = newx, s = s, type = type, exact = exact, newoffset = newoffset, ...)
}

#' @rdname predict.glmnet
#' @export predict.relaxed
predict.relaxed <- function(object, newx, s = NULL, gamma = 1, type = "link", exact = FALSE,
                            newoffset, ...) {
  method <- if (is_real_glmnet(object)) real_glmnet("predict.relaxed") else predict_path
  method(object, newx, s, gamma = gamma, type = type, exact = exact, newoffset = newoffset, ...)
}

#' @rdname predict.glmnet
#' @export coef.glmnet
coef.glmnet <- function(object, s = NULL, exact = FALSE, ...) {
  stats::predict(object, s = s, type = "coefficients", exact = exact, ...)
}

#' @rdname predict.glmnet
#' @export coef.relaxed
coef.relaxed <- function(object, s = NULL, gamma = 1, ...) {
  stats::predict(object, s = s, gamma = gamma, type = "coefficients", ...)
}

# nolint end

#' @export
predict.rarelogit_glmnet <- function(object, ...) {
  if (is.null(object$relaxed)) predict.glmnet(object, ...) else predict.relaxed(object, ...)
}

#' @export
coef.rarelogit_glmnet <- function(object, ...) {
  if (is.null(object$relaxed)) coef.glmnet(object, ...) else coef.relaxed(object, ...)
}

predict_path <- function(object, newx, s, type, exact, newoffset, ..., gamma = 1) {
  if (inherits(object, "cv.glmnet")) abort("Use `predict()` or `coef()` on a cross-validated fit.")
  type <- check_choice(type, "type", c("link", "response", "coefficients", "class", "nonzero"))
  check_flag(as_flag(exact), "exact")
  block <- glmnet_coefficients(object, s, exact, gamma, list(...))
  if (type == "coefficients") {
    return(sparse_block(block, c("(Intercept)", object$beta@Dimnames[[1L]])))
  }
  if (type == "nonzero") {
    non_zero <- function(slopes) if (any(slopes != 0)) block$rows[slopes != 0]
    return(lapply(asplit(block$values, 2L), function(values) non_zero(values[-1L])))
  }
  if (missing(newx)) abort("`newx` is needed for `type = \"", type, "\"`.")
  link <- glmnet_link(object, block, newx, if (!missing(newoffset)) newoffset)
  switch(type,
    link = link,
    response = stats::plogis(link),
    class = array(object$classnames[1L + (link > 0)], dim(link), dimnames(link))
  )
}

#' @rdname predict.glmnet
#' @export
predict.rarelogit_cv_glmnet <- function(object, newx, s = "lambda.1se", ...) {
  chosen <- cv_choice(object, s)
  at <- function(newx, gamma = NULL, ...) {
    gamma <- cv_gamma(object, gamma %||% chosen$gamma)
    stats::predict(object$glmnet.fit, newx, chosen$s, gamma = gamma, ...)
  }
  # Only a relaxed fit has `gamma` next in position.
  if (is.null(object$relaxed) && !"gamma" %in% ...names()) at(newx, 1, ...) else at(newx, ...)
}

#' @rdname predict.glmnet
#' @export
coef.rarelogit_cv_glmnet <- function(object, s = "lambda.1se", ...) {
  stats::predict(object, newx = NULL, s = s, type = "coefficients", ...)
}

cv_choice <- function(fit, s) {
  rule <- "1se"
  if (is.character(s)) {
    name <- check_choice(s, "s", c("lambda.1se", "lambda.min"))
    s <- stats::setNames((fit$relaxed %||% fit)[[name]], name)
    if (name == "lambda.min") rule <- "min"
  }
  list(s = s, gamma = paste0("gamma.", rule))
}

cv_gamma <- function(fit, gamma) {
  if (!is.character(gamma)) {
    return(gamma)
  }
  fit$relaxed[[check_choice(gamma, "gamma", c("gamma.1se", "gamma.min"))]] %||% 1
}

#' @rdname predict.glmnet
#' @importFrom stats deviance
#' @export
deviance.rarelogit_glmnet <- function(object, ...) {
  reject_arguments(...)
  (1 - object$dev.ratio) * object$nulldev
}
