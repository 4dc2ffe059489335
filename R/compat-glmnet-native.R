#' @rdname as_rarelogit
#' @param s For `glmnet()`, one penalty, which a path of one point does not need. For
#'   `cv.glmnet()`, also `"lambda.1se"` or `"lambda.min"`.
#' @export
as_rarelogit.rarelogit_glmnet <- function(fit, s = fit$lambda, ...) {
  if (length(s) != 1L) {
    abort("The fit has ", length(s), " penalties. Choose one with `as_rarelogit(fit, s = )`.")
  }
  check_number(s, "s", 0)
  job <- glmnet_job_of(fit)
  recipe <- job$recipe
  recipe[c("lambda", "validation")] <- list(s, NULL)
  fit_model(job$model, recipe)
}

#' @rdname as_rarelogit
#' @export
as_rarelogit.rarelogit_cv_glmnet <- function(fit, s = "lambda.1se", ...) {
  if (!is.character(s)) {
    return(as_rarelogit(fit$glmnet.fit, s))
  }
  if (!is.null(fit$relaxed)) {
    abort(
      "A relaxed fit has no native form. `as_rarelogit(fit, s = )` with a number gives its ",
      "penalised part.",
      kind = "unavailable"
    )
  }
  name <- check_choice(s, "s", c("lambda.1se", "lambda.min"))
  native <- as_rarelogit(fit$glmnet.fit, fit[[name]])
  recipe <- fit$glmnet.fit$rarelogit$recipe
  validation <- recipe$validation
  recipe[c("validation", "folds", "measure", "rule")] <- list(
    NULL, list(ids = validation$ids), validation$measure, sub("lambda.", "", name, fixed = TRUE)
  )
  native$recipe <- recipe
  native
}
