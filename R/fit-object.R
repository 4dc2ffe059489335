# Fits a recipe (see src/rust/bindings/src/recipe.rs) to model data (see input-model.R).
#
# Besides the documented elements, every fit holds:
#   finite_coefficients  unnamed; 0 where aliased, and large stand-ins where infinite
#   linear_predictor     per row, from those
#   log_likelihood       without binomial coefficients
#   notes                what the user is warned of, named by the kind of warning
# ML, Firth and heuristic fits also hold `estimable` (positions of coefficients) and, if separated,
# `divergence`: the direction in which the coefficients run off, scaled so that the linear
# predictor of each separated row moves by at least 1.
fit_model <- function(model, recipe, call = NULL) {
  result <- call_rust(rust_fit, model, recipe)
  coefficients <- result$coefficients
  names(coefficients) <- model$names
  fit <- list(
    coefficients = coefficients,
    finite_coefficients = result$coefficients,
    linear_predictor = result$linear_predictor,
    log_likelihood = result$log_likelihood,
    deviance = max(0, 2 * (result$saturated_log_likelihood - result$log_likelihood)),
    na.action = model$na.action,
    model = model,
    recipe = recipe,
    call = call,
    format_version = fit_format_version
  )
  class(fit) <- c(paste0("rarelogit_", recipe$method), "rarelogit_fit")
  fit <- add_details(fit, result$details)
  notes <- .subset2(fit, "notes")
  for (kind in names(notes)) warn(notes[[kind]], kind = kind)
  fit
}

fit_format_version <- 1L

check_fit <- function(fit, argument = "fit") {
  if (!inherits(fit, "rarelogit_fit")) {
    abort("`", argument, "` must be a fit from a `logit_*()` function, not ", describe(fit), ".")
  }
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
#' Every fitter returns a plain list of class `rarelogit_fit`. It holds its data, so that it can be
#' profiled, selected from and validated later, and it survives [saveRDS()].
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
#' @param ... Ignored.
#' @return `print()` returns `x`, invisibly.
#' @examples
#' fit <- logit_firth(low ~ age + smoke + ht, data = MASS::birthwt)
#' print(fit, digits = 3)
#' @name rarelogit_fit
NULL
