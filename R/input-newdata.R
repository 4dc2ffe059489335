# Replays the making of the model's columns on new data.

# Returns `x` and `offset` as in the model data, `n`, `row_names`, and `incomplete`: the rows with
# a missing predictor. `offset` stands in for an offset that was given as an argument.
new_model_data <- function(model, newdata, offset = NULL) {
  new <- if (!is.null(model$terms)) {
    replay_formula(model, as_variable_source(newdata, "newdata"), offset)
  } else if (!is.null(model$blueprint)) {
    replay_frame(model, as_variable_source(newdata, "newdata"))
  } else {
    replay_matrix(model, newdata)
  }
  if (is.null(model$terms)) {
    if (is.null(offset) && !is.null(model$offset)) {
      abort("The model was fitted with an offset. Give the one for `newdata` as `offset`.")
    }
    new$offset <- total_offset(list(offset), new$n)
  }
  suspects <- non_finite_columns(new$x)
  if (length(suspects) > 0L) {
    refuse_infinite(rows_where(new$x, suspects, is.infinite))
    new$incomplete <- unique(unlist(rows_where(new$x, suspects, is.na), use.names = FALSE))
  }
  if (!is.null(model$blueprint)) {
    new$variables <- new$x
    new$x <- expand_variables(new$x, model$blueprint)$x
  }
  new
}

replay_formula <- function(model, newdata, offset) {
  terms <- model$terms
  expressions <- attr(terms, "predvars")[-2L]
  argument <- if (is.null(offset)) model$offset_argument
  values <- replay_variables(expressions, model, newdata, environment(terms), "the formula")
  names(values) <- variable_names(terms)[-1L]
  if (!is.null(argument)) {
    expression <- call("list", rlang::quo_get_expr(argument))
    if (!any(all.vars(expression) %in% names(newdata))) {
      abort("The offset cannot be computed from `newdata`. Give it as `offset`.")
    }
    env <- rlang::quo_get_env(argument)
    offset <- replay_variables(expression, model, newdata, env, "`offset`")[[1L]]
  }
  pooled <- model$pooled %||% pooled_variables(model)
  if (is.null(argument)) pooled <- pooled[pooled != "(offset)"]
  if (length(pooled) > 0L && (is_stripped(model) || !has_same_rows(model, newdata))) {
    abort(
      quote_names(pooled), " depends on the other rows, so it would mean something else in ",
      "`newdata`. Make it a column of the data, and fit again."
    )
  }
  new <- match_variables(model, values[names(model$variables)], newdata)
  new$parts_of_offset <- values[attr(terms, "offset") - 1L]
  new$offset <- total_offset(c(new$parts_of_offset, list(offset)), new$n)
  new
}

replay_variables <- function(expressions, model, newdata, env, what) {
  calls <- c(FALSE, is_call_each(expressions))
  used <- if (any(calls)) free_variables(expressions) else all.vars(expressions)
  # A variable that had a value per row must come from `newdata`, never from the workspace.
  absent <- used[!used %in% names(newdata)]
  if (length(absent) > 0L) {
    per_row <- vapply(absent, function(name) NROW(get0(name, env)) == model$n_given, NA)
    refuse_absent(absent[per_row | absent %in% c(names(model$data), model$outside)])
  }
  if (!any(calls) && length(absent) == 0L) {
    return(eval(expressions, newdata, baseenv()))
  }
  mask <- data_mask(newdata, env)
  inputs <- list()
  for (name in intersect(all.vars(expressions[c(1L, which(calls))]), names(newdata))) {
    inputs[[name]] <- match_input(newdata[[name]], model$data[[name]])
  }
  evaluate_variables(expressions, data_mask(inputs, mask), paste(what, "in `newdata`"))
}

# Gives a column the levels or units that it had, on which `as.numeric()` and `relevel()` depend.
match_input <- function(value, fitted) {
  if (is.factor(fitted) && (is.factor(value) || is.character(value))) {
    text <- as.character(decode(value))
    levels <- union(levels(fitted), text[!is.na(text)])
    return(factor(text, levels, exclude = NULL, ordered = is.ordered(fitted)))
  }
  if (inherits(fitted, "difftime") && inherits(value, "difftime")) units(value) <- units(fitted)
  value
}

refuse_absent <- function(absent) {
  if (length(absent) > 0L) abort(sprintf("`newdata` has no column %s.", quote_names(absent)))
}

replay_frame <- function(model, newdata) {
  columns <- frame_columns(newdata)
  refuse_absent(setdiff(names(model$variables), names(columns)))
  match_variables(model, columns[names(model$variables)], newdata)
}

match_variables <- function(model, values, newdata) {
  framed <- is.data.frame(newdata)
  n <- if (framed || length(values) == 0L) NROW(newdata) else NROW(values[[1L]])
  fitted <- model$variables
  for (i in seq_along(values)) {
    if (!is_bare_double(values[[i]]) || !is_bare_double(fitted[[i]])) {
      values[[i]] <- match_variable(values[[i]], fitted[[i]], names(values)[i])
    }
  }
  list(
    x = clean_variables(values, n, vouched = rep(TRUE, length(values))),
    n = n,
    row_names = if (framed) attr(newdata, "row.names") else seq_len(n)
  )
}

is_bare_double <- function(value) is.double(value) && is.null(attributes(value))

# Gives `value` the type, levels and unit of the variable that was `fitted`.
match_variable <- function(value, fitted, name) {
  unit <- attr(fitted, "unit", exact = TRUE)
  if (inherits(value, "difftime") && !is.null(unit) && !startsWith(unit, "date")) {
    units(value) <- unit
  }
  plain <- plain_variable(value, name)
  if (is.factor(fitted)) {
    return(match_levels(plain, levels(fitted), name))
  }
  if (!fits_in_place_of(plain, fitted)) {
    abort(sprintf(
      "%s is %s in `newdata`, but was %s when the model was fitted.",
      quote_names(name), describe_variable(plain), describe_variable(fitted)
    ))
  }
  if (is.matrix(fitted) && !is.null(colnames(fitted)) && !is.null(colnames(plain))) {
    refuse_absent(setdiff(colnames(fitted), colnames(plain)))
    plain <- plain[, match(column_names(fitted), column_names(plain)), drop = FALSE]
  }
  storage.mode(plain) <- if (is.logical(fitted)) "logical" else "double"
  plain
}

fits_in_place_of <- function(value, fitted) {
  unit <- attr(value, "unit", exact = TRUE)
  (is.numeric(value) || is.logical(value)) &&
    NCOL(value) == NCOL(fitted) &&
    (is.null(unit) || identical(unit, attr(fitted, "unit", exact = TRUE))) &&
    (!is.logical(fitted) || all(value %in% c(0, 1, NA)))
}

describe_variable <- function(value) {
  unit <- attr(value, "unit", exact = TRUE)
  if (!is.null(unit)) {
    if (startsWith(unit, "date")) paste("a", unit) else paste("a duration in", unit)
  } else if (NCOL(value) > 1L) {
    sprintf("a matrix of %d columns", ncol(value))
  } else if (is.factor(value)) {
    "a factor"
  } else {
    if (is.character(value)) "text" else mode(value)
  }
}

match_levels <- function(value, levels, name) {
  text <- as.character(value)
  codes <- match(text, levels)
  unseen <- unique(text[is.na(codes) & !is.na(text)])
  if (length(unseen) > 0L) {
    abort(
      sprintf(
        "%s has a level in `newdata` that the model was not fitted to: %s.",
        quote_names(name), list_values(unseen)
      ),
      sprintf(" Its known levels are %s.", list_values(levels))
    )
  }
  structure(codes, levels = levels, class = "factor")
}

# Columns are matched by name when both matrices have names, and otherwise by position.
replay_matrix <- function(model, newdata) {
  wanted <- model$term_labels
  if (is.data.frame(newdata)) {
    x <- frame_columns(newdata)
    new <- list(n = nrow(newdata), row_names = attr(newdata, "row.names"))
    named <- TRUE
  } else {
    one_row <- is.atomic(newdata) && is.null(dim(newdata)) && length(wanted) > 1L
    x <- as_predictor_matrix(if (one_row) t(newdata) else newdata, "newdata")
    new <- list(n = nrow(x), row_names = dimnames(x)[[1L]])
    named <- !is.null(dimnames(x)[[2L]])
  }
  have <- column_names(x)
  positions <- match(wanted, have)
  if (named && model$by_name) {
    refuse_absent(wanted[is.na(positions)])
  } else if (anyNA(positions) || length(have) != length(wanted)) {
    positions <- positions_without_names(model, length(have))
  }
  new$x <- if (is.list(x)) {
    Map(match_variable, x[positions], list(0), have[positions])
  } else if (identical(positions, seq_along(have))) {
    x
  } else {
    x[, positions, drop = FALSE]
  }
  new
}

positions_without_names <- function(model, count) {
  # After selection, `newdata` may still have every column of the matrix first given.
  if (count == length(model$given_columns)) {
    return(match(model$term_labels, model$given_columns))
  }
  if (count != length(model$term_labels)) {
    abort(sprintf(
      "`newdata` has %d columns, but the model was fitted to %d.",
      count, length(model$given_columns)
    ))
  }
  seq_len(count)
}
