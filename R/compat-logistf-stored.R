# What a drop-in fit holds. Its element `rarelogit` has the model data, but no column that the
# original's fit would lack. Those are shelved: in reach until R quits, but not saved.

# The state of a fit, with its predictors unless `rows` is FALSE. `data` must be the fit's own.
logistf_state_of <- function(fit, argument = "object", data = NULL, rows = TRUE) {
  if (!inherits(fit, "rarelogit_logistf")) {
    abort("`", argument, "` must be a fit from `logistf()`, not ", describe(fit), ".")
  }
  state <- check_format(fit$rarelogit, argument)
  # Fits of version 0.1.0 have this outside their recipe.
  state$recipe$held <- state[["held"]]
  if (rows && !is.null(state[["shelf"]])) {
    state$model$data <- state$shelf$outcome
    state$model$pooled <- NULL
    state$model <- unshelve(state$shelf, with_data(state$model, data))
    state$shelf <- NULL
  }
  state$model <- with_data(state$model, data)
  state
}

# The fit as it is handed to the user, who may have asked for `model = FALSE`.
stored_logistf <- function(fit) {
  state <- fit$rarelogit
  model <- state$model
  if (state$settings$model) {
    return(fit)
  }
  fit[c("model", "augmented.data")] <- NULL
  # Fits of version 0.1.0 know no way back to their data.
  if (!is.null(model$origin)) {
    state$shelf <- shelve(model)
    state$shelf$outcome <- as.list(model$data)[names(model$data) %in% all.vars(model$terms[[2L]])]
    # Predictions need the types and levels of the columns.
    kinds <- take_rows(list(model$variables, as.list(model$data)), integer())
    state$model[c("variables", "data", "x")] <- c(kinds, list(NULL))
    state$model$pooled <- as.character(pooled_variables(model))
    fit$rarelogit <- state
  }
  fit
}

shelve <- function(model) {
  list(
    origin = new_origin(NULL, model, NULL), term_labels = model$term_labels,
    contrasts = model$blueprint$contrasts, checksums = column_checksums(model)
  )
}

# `base` is any model of the same rows and outcome.
unshelve <- function(shelf, base) {
  model <- live_origin(shelf)$data
  if (is.null(model)) {
    base <- with_terms(base, character())
    base$blueprint$contrasts <- shelf$contrasts
    model <- with_terms(base, shelf$term_labels)
    if (!isTRUE(all.equal(column_checksums(model), shelf$checksums, 1e-9))) {
      refuse_lost_data(model, setdiff(names(model$data), names(base$data)))
    }
  }
  model
}

# They change with a column's values or their order, but not with another machine's rounding.
column_checksums <- function(model) {
  as.list(as.vector(sin(seq_along(model$trials)) %*% design_matrix(model)))
}

# Stands in for a shelved model whose data are gone, until something needs them.
#' @export
`$.rarelogit_lost_model` <- function(x, name) {
  if (name != "term_labels") {
    abort(
      "The fit was saved without the terms that selection left out, and its data cannot be found. ",
      "Use `as_rarelogit(fit, data = )` in its place.",
      kind = "unavailable"
    )
  }
  .subset2(x, name)
}

# `stored_call()` would take the control lists that `do.call()` leaves in a call for data.
logistf_call <- function(call) {
  if (is.list(call[["control"]])) call$control <- unclass(call$control)
  if (is.list(call[["modcontrol"]])) call$modcontrol <- unclass(call$modcontrol)
  stored_call(call)
}

# Gives `update()` back the environment and data that the stored call is without.
#' @export
getCall.rarelogit_logistf <- function(x, ...) {
  reject_arguments(...)
  call <- x$call
  if (rlang::is_call(call[["formula"]], "~")) {
    call$formula <- eval(call$formula, home_environment(x$rarelogit$model))
  }
  if (identical(call[["data"]], data_placeholder)) {
    model <- logistf_state_of(x)$model
    call$data <- original_data(model) %||% model$data
  }
  call
}
