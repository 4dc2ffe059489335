# A fit owns copies of the columns that it uses, since data.table changes columns in place. For any
# other column it goes back to where the user keeps the data.

# Copies of a list's elements. Those that are mostly zeros take little room; see packed.rs.
own_copies <- function(values) rust_value(rust_copies(values))

# Matrix input is only borrowed until a result keeps it. `borrowed` names the fields concerned.
own_rows <- function(model) {
  if (!is.null(model$borrowed)) {
    model[model$borrowed] <- own_copies(model[model$borrowed])
    model$borrowed <- NULL
  }
  model
}

# `name` is the expression that gave `data`, and `env` the formula's environment. A weak reference
# keeps `data` and `env` for as long as the fit holds its `key`, but is saved empty.
new_origin <- function(name, data, env) {
  key <- new.env(hash = FALSE, parent = emptyenv())
  # R would copy a list, and with it all the data.
  held <- new.env(hash = FALSE, parent = emptyenv())
  held$data <- data
  held$env <- env
  key$link <- rlang::new_weakref(key, held)
  list(name = name, key = key)
}

live_origin <- function(model) {
  if (!is.null(model[["origin"]])) rlang::wref_value(model$origin$key$link)
}

# The environment that the formula was written in, or what is left of it in a saved fit.
home_environment <- function(model) live_origin(model)$env %||% environment(model$terms)

# The user's whole data, in the rows given to the fit, or NULL if they are gone or have changed.
# For a fit without `data`, the environment that holds its variables. `needed` names columns that
# may have been added since.
original_data <- function(model, data = NULL, needed = NULL) {
  if (!is.null(data)) {
    data <- as_variable_source(data, "data")
    if (!has_same_rows(model, data)) refuse_other_rows(model, data)
    return(data)
  }
  if (is.null(model$origin)) {
    return(model$data %||% environment(model$terms))
  }
  name <- model$origin$name
  held <- live_origin(model)$data
  if (!has_same_rows(model, held)) held <- NULL
  if (!is.null(held) && (!is.symbol(name) || all(needed %in% names(held)))) {
    return(held)
  }
  home <- home_environment(model)
  found <- if (is.null(name)) {
    home
  } else {
    tryCatch(as_variable_source(eval(name, home), "data"), error = function(error) NULL)
  }
  if (has_same_rows(model, found)) found else held
}

# The model, with `data` as the place where further terms are found.
with_data <- function(model, data) {
  if (!is.null(data)) {
    data <- original_data(model, data)
    model$origin <- new_origin(model$origin$name, data, home_environment(model))
  }
  model
}

has_same_rows <- function(model, data) {
  !is.null(data) && (!is.data.frame(data) || nrow(data) == model$n_given) &&
    length(changed_columns(model, data)) == 0L
}

changed_columns <- function(model, data) {
  names <- names(model$data)
  if (is.null(model$origin)) names <- intersect(names, all.vars(model$terms))
  if (is.list(data)) names <- setdiff(names, setdiff(model$outside, names(data)))
  values <- function(column) as.vector(if (is.factor(column)) column else strip_class(column))
  Filter(function(name) {
    found <- if (is.list(data)) data[[name]] else get0(name, data)
    own <- model$data[[name]]
    !identical(found, own) &&
      (is.null(found) || !isTRUE(all.equal(values(found), values(own), tolerance = 0)))
  }, names)
}

refuse_other_rows <- function(model, data) {
  if (is.data.frame(data) && nrow(data) != model$n_given) {
    abort("`data` has ", nrow(data), " rows, but the fit was given ", model$n_given, ".")
  }
  abort(
    "`data` must have the rows that the fit was given, in the same order, but lacks or differs in ",
    quote_names(changed_columns(model, data)), "."
  )
}

# Without the user's data, only stored columns and constants can be trusted.
require_stored <- function(model, names) {
  lost <- Filter(function(name) {
    value <- get0(name, home_environment(model))
    is.null(value) || is.function(value) || is.list(value) || NROW(value) == model$n_given
  }, setdiff(names, names(model$data)))
  if (length(lost) > 0L) refuse_lost_data(model, lost)
}

refuse_lost_data <- function(model, needed) {
  name <- model$origin$name
  abort(
    "The fit stores only the columns that it uses", if (length(needed) > 0L) ", not ",
    if (length(needed) > 0L) quote_names(needed), ", and its data",
    if (is.symbol(name) && !identical(name, data_placeholder)) paste0(" `", name, "`"),
    " cannot be found, or no longer have the same rows in the same order. ",
    "Fit it again with `update(fit, data = )`.",
    kind = "unavailable"
  )
}
