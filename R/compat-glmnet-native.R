#' @rdname as_rarelogit
#' @param s For `glmnet()`, one penalty, which a path of one point does not need. For
#'   `cv.glmnet()`, also `"lambda.1se"` or `"lambda.min"`.
#' @param x,y,weights,offset,foldid The data of a `glmnet()` or `cv.glmnet()` fit, which does not
#'   hold them. Those that are `NULL` are found through its call. Other data are refused.
#' @export
as_rarelogit.rarelogit_glmnet <- function(fit, s = fit$lambda, x = NULL, y = NULL, weights = NULL,
                                          offset = NULL, ...) {
  reject_arguments(...)
  if (length(s) != 1L) {
    abort("The fit has ", length(s), " penalties. Choose one with `as_rarelogit(fit, s = )`.")
  }
  check_number(s, "s", 0)
  model <- glmnet_model_of(fit, list(x = x, y = y, weights = weights, offset = offset))
  fit_natively_at(fit, model, s)
}

#' @rdname as_rarelogit
#' @export
as_rarelogit.rarelogit_cv_glmnet <- function(fit, s = "lambda.1se", ..., foldid = NULL) {
  refuse_relaxed_choice(fit, s)
  chosen <- cv_choice(fit, s)$s
  native <- as_rarelogit(fit$glmnet.fit, unname(chosen), ...)
  if (!is.character(s)) {
    return(native)
  }
  record <- glmnet_record_of(fit$glmnet.fit)
  native$recipe <- c(record$recipe, list(
    folds = list(ids = glmnet_folds_of(fit, native$model, foldid)),
    measure = record$folds$measure, rule = sub("lambda.", "", names(chosen), fixed = TRUE)
  ))
  native
}

fit_natively_at <- function(fit, model, lambda) {
  fit_model(model, replace(glmnet_record_of(fit)$recipe, "lambda", lambda))
}

refuse_relaxed_choice <- function(fit, s) {
  if (is.character(s) && !is.null(fit$relaxed)) {
    abort(
      "A relaxed fit has no native form. `as_rarelogit(fit, s = )` with a number gives its ",
      "penalised part.",
      kind = "unavailable"
    )
  }
}
