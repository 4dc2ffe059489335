# Which predictions the data determine, where columns are aliased or the outcome is separated.

# NULL if the fit has one solution. Otherwise the `aliased` and `separating` directions of the core,
# and `margins`: per separated row, how each of the second kind moves it towards its outcome.
free_directions <- function(fit) {
  model <- fit$model
  if (is_stripped(model)) {
    return(fit$kept$directions)
  }
  is_aliased <- anyNA(fit$coefficients) ||
    (isTRUE(fit[["shrinkage"]] > 0) && length(fit$estimable) < length(model$names))
  if (is_matched(model) || (!is_aliased && is.null(fit$divergence))) {
    return(NULL)
  }
  sides <- replace(separated_side(fit, prediction_rows(fit)), model$trials == 0, NA)
  call_rust(rust_free_directions, design_matrix(model), model$intercept, sides)
}

# -1, 0 or 1: where the direction that the fit reports takes each row.
separated_side <- function(fit, rows) {
  drift <- drifts(fit, rows)
  sign(drift) * (abs(drift) > 1e-6)
}

drifts <- function(fit, rows) {
  linear_combination(fit$model, rows, fit$divergence %||% numeric(length(fit$coefficients)))
}

# Per row: 0 if the linear predictor is finite, -1 or 1 if it is infinite, and NA if the data do not
# determine it.
limiting_side <- function(fit, rows) {
  free <- free_directions(fit)
  if (is.null(free)) {
    return(numeric(rows$n))
  }
  x <- design_matrix(fit$model, rows$x, rows$n)
  sides <- call_rust(rust_limiting_sides, x, free, drifts(fit, rows), label = "Predicting")
  replace(sides, rows$incomplete, 0)
}
