# Fits in which `terms.fit` holds some coefficients fixed while the penalty keeps their columns.

# NULL, or the `positions` and `values` of the coefficients that are not estimated.
held_coefficients <- function(model, settings) {
  free <- settings$modcontrol[["terms.fit"]]
  if (is.null(free)) {
    return(NULL)
  }
  count <- length(model$names)
  positions <- setdiff(seq_len(count), coefficient_positions(model, free, "terms.fit"))
  values <- if (is.null(settings$init)) numeric(count) else settings$init
  if (!is.numeric(values) || length(values) != count || !all(is.finite(values))) {
    abort("`init` must hold a finite number for each of the ", count, " coefficients.")
  }
  if (length(positions) > 0L) list(positions = positions, values = as.double(values[positions]))
}

# Likelihood-ratio tests that each set of coefficients equals its `values`, by default 0.
test_sets <- function(state, sets, values = lapply(lengths(sets), numeric)) {
  request <- list(tests = sets, values = values)
  result <- call_rust(rust_infer, state$model, state$recipe, request, label = "Testing")
  c(test_result(result), list(loglik = result$estimate$maxima[1L]))
}
