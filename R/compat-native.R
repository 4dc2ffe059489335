#' The native fit behind a drop-in fit
#'
#' Gives the [rarelogit_fit] of the same data and model as a fit from [logistf()], [flic()],
#' [flac()], [glmnet()] or [cv.glmnet()]. Functions such as [odds_ratios()] call it themselves.
#'
#' The native fit has native conventions: its standard errors come from the Fisher information, and
#' it is solved exactly at `s`. Resampling it repeats the stepwise selection or the choice of the
#' penalty, with native folds.
#'
#' @param fit A fit. A native one is returned as it is.
#' @param ... Passed to methods. For a fit from [logistf()] that was saved without columns that are
#'   needed, `data` is the data frame that it was fitted to.
#' @return A [rarelogit_fit].
#' @examples
#' as_rarelogit(logistf(case ~ induced + spontaneous, data = infert))
#'
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' as_rarelogit(glmnet(x, infert$case, family = "binomial"), s = 0.02)
#' @export
as_rarelogit <- function(fit, ...) {
  UseMethod("as_rarelogit")
}

#' @export
as_rarelogit.default <- function(fit, ...) {
  check_fit(fit)
  reject_arguments(...)
  fit
}

#' @export
as_rarelogit.rarelogit_logistf <- function(fit, ..., data = NULL) {
  reject_arguments(...)
  fit$rarelogit <- state <- logistf_state_of(fit, "fit", data)
  native <- refit_natively(fit)
  selection <- state[["selection"]]
  if (!is.null(selection)) {
    lost <- structure(selection$model["term_labels"], class = "rarelogit_lost_model")
    selection$model <- tryCatch(unshelve(selection$model, state$model), rarelogit_error = \(e) lost)
  }
  # Fits of version 0.1.0 hold the rules of their selection, not its steps.
  rule <- state[["stepwise"]]
  if (!is.null(rule)) {
    fixed <- term_positions(rule$model, rule$fixed, "scope")
    selection <- run_selection(
      native$recipe, rule$model, rule$direction, rule$threshold, fixed, "profile"
    )
    selection[c("steps", "is_first")] <- list(utils::head(selection$steps, rule$count), TRUE)
  }
  if (is.null(selection)) native else with_selection(native, selection)
}

refit_natively <- function(fit) {
  state <- refuse_held(logistf_state_of(fit))
  call <- state$settings$source_call
  call <- call[c(TRUE, names(call)[-1L] %in% names(formals(formula_model)))]
  call[[1L]] <- if (state$tau > 0) quote(logit_firth) else quote(logit_ml)
  if (!state$tau %in% c(0, 0.5)) call$tau <- state$tau
  if (state$correction != "none") call$correction <- state$correction
  quietly(fit_model(state$model, state$recipe, call))
}

# The drop-in fit has already warned of the same things.
quietly <- function(fit) suppressWarnings(fit, classes = "rarelogit_warning")

refuse_held <- function(state) {
  if (!is.null(state[["held"]])) {
    abort(
      "This is not available for a fit with `terms.fit` or `full.penalty`, which holds ",
      quote_names(state$model$names[state$held$positions]), " fixed.",
      kind = "unavailable"
    )
  }
  state
}

# Fits that the logistf package made go back to it, when our functions mask its own.
is_real_logistf <- function(fit) {
  inherits(fit, c("logistf", "flic", "flac")) && !inherits(fit, "rarelogit_logistf")
}

call_real_logistf <- function(name, call, env) {
  if (!requireNamespace("logistf", quietly = TRUE)) {
    abort("The fit was made by the logistf package, which is not installed. Fit it again.")
  }
  call[[1L]] <- call("::", quote(logistf), as.symbol(name))
  eval(call, env)
}
