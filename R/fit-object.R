# Fits a recipe (see src/rust/bindings/src/recipe.rs) to model data (see input-model.R).
#
# Besides the documented elements, every fit holds:
#   finite_coefficients  unnamed; 0 where aliased, and large stand-ins where infinite
#   linear_predictor     per row, from those; with `prevalence`, the log odds in the sample
#   log_likelihood       without binomial coefficients
#   notes                what the user is warned of, named by the kind of warning
# ML, Firth and heuristic fits also hold `estimable` (positions of coefficients) and, if separated,
# `divergence`: the direction in which the coefficients run off, scaled so that the linear
# predictor of each separated row moves by at least 1.
fit_model <- function(model, recipe, call = NULL, result = call_rust(rust_fit, model, recipe)) {
  if (isTRUE(model$is_template)) invokeRestart("use_recipe", recipe)
  coefficients <- result$coefficients
  names(coefficients) <- model$names
  if (is_matched(model)) {
    model$study$sets$informative <- result$informative_sets
    # Rust holds only the differences within sets.
    rows <- list(x = model$x, n = length(model$trials))
    link <- linear_combination(model, rows, result$coefficients)
    result$linear_predictor <- link + (model$offset %||% 0)
  }
  fit <- list(
    coefficients = coefficients,
    finite_coefficients = result$coefficients,
    linear_predictor = result$linear_predictor,
    log_likelihood = result$log_likelihood,
    deviance = max(0, 2 * (result$saturated_log_likelihood - result$log_likelihood)),
    na.action = model$na.action,
    model = own_rows(model),
    recipe = recipe,
    call = call,
    format_version = fit_format_version
  )
  class(fit) <- c(paste0("rarelogit_", recipe$method), "rarelogit_fit")
  fit <- add_details(fit, result$details)
  if (!is.null(call)) fit$call <- fit_call(fit, call)
  notes <- .subset2(fit, "notes")
  for (kind in names(notes)) warn(notes[[kind]], kind = kind)
  fit
}

# The fitters take the model through `...`, so `match.call()` has left its arguments unnamed.
fit_call <- function(fit, call) {
  if (is.function(call[[1L]])) call[[1L]] <- qualified_fitter(fit)
  stored_call(match.call(if (is.null(fit$model$terms)) matrix_model else formula_model, call))
}

qualified_fitter <- function(fit) call("::", quote(rarelogit), as.name(fitter_name(fit)))

fit_format_version <- 1L

# `rows = FALSE` also accepts the result of `strip_fit()`.
check_fit <- function(fit, argument = "fit", rows = TRUE) {
  if (!inherits(fit, "rarelogit_fit")) {
    abort("`", argument, "` must be a fit from a `logit_*()` function, not ", describe(fit), ".")
  }
  model <- .subset2(fit, "model")
  if (is.null(model)) {
    abort("`", argument, "` has lost its element `model`. To remove the data, use `strip_fit()`.")
  }
  if (rows && is_stripped(model)) refuse_stripped(model)
  check_format(fit, argument)
}

check_format <- function(fit, argument = "object") {
  if (!identical(fit$format_version, fit_format_version)) {
    abort(
      "`", argument, "` has format version ", describe(fit$format_version),
      ", and this version of rarelogit reads ", fit_format_version, ". Update the package."
    )
  }
  invisible(fit)
}

#' Fitted models
#'
#' Every fitter returns a plain list of class `rarelogit_fit`, which survives [saveRDS()]. It holds
#' its own copy of the columns that it uses, so that it can be profiled, selected from and validated
#' later, and does not change when the data do. It saves no other column, and of the formula's
#' environment only the functions and constants that the formula uses. [strip_fit()] removes the
#' rows as well.
#'
#' `add1()`, [select_forward()] and `update()` find further columns in the data that the fit was
#' given. A fit that was saved and read again looks for them by name in the workspace. If they are
#' gone, or their rows have changed or moved, fit it again with `update(fit, data = )`.
#'
#' @section Elements:
#' * `coefficients`: named numeric vector on the original scale, `(Intercept)` first.
#' * `deviance`: number, as in [stats::glm()].
#' * `notes`: named character vector of the warnings given while fitting, or `NULL`.
#' * `call`, and `na.action` if rows were left out.
#' * `format_version`: integer, currently 1.
#'
#' Each fitter's page lists what it adds. Other elements are internal.
#'
#' @section Methods:
#' [coef()][coef.rarelogit_fit], [predict()][predict.rarelogit_fit],
#' [vcov()][vcov.rarelogit_fit], [residuals()][residuals.rarelogit_fit],
#' [logLik()][logLik.rarelogit_fit] and [update()][update.rarelogit_fit], each with its relatives,
#' and [selected_terms()].
#'
#' @param x A fit.
#' @param digits Whole number: the significant digits to show.
#' @param max_terms Whole number: the most coefficients to show.
#' @param ... Must be empty.
#' @return `print()` returns `x`, invisibly.
#' @examples
#' fit <- logit_firth(low ~ age + smoke + ht, data = MASS::birthwt)
#' print(fit, digits = 3)
#' @name rarelogit_fit
NULL
