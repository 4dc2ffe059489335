# Terms whose value in one row depends on the other rows cannot be computed for new data.

# The names of variables such as `rank(x)` or `cut(x, 3)`. They show themselves by changing when
# they are computed from a few of the fitted rows, or from an extreme row alone.
pooled_variables <- function(model) {
  expressions <- as.vector(attr(model$terms, "predvars"), "list")[-(1:2)]
  names(expressions) <- variable_names(model$terms)[-1L]
  argument <- model$offset_argument
  if (!is.null(argument)) expressions[["(offset)"]] <- rlang::quo_get_expr(argument)
  suspects <- names(expressions)[!vapply(expressions, is_row_wise, NA)]
  if (length(suspects) == 0L) {
    return(NULL)
  }
  rows <- model$rows %||% seq_len(model$n_given)
  is_pooled <- function(name) {
    call <- expressions[[name]]
    env <- if (name == "(offset)") rlang::quo_get_env(argument) else environment(model$terms)
    fitted <- model$variables[[name]] %||% take_rows(model$offsets[[name]], rows)
    inputs <- per_row_columns(model$data, all.vars(call), model$n_given)
    first <- as.double(fitted)[seq_along(rows)]
    changes <- function(few) {
      again <- tryCatch(
        suppressWarnings(evaluate_plainly(call, data_mask(take_rows(inputs, rows[few]), env))),
        error = function(error) NULL
      )
      before <- comparable_values(take_rows(fitted, few))
      NROW(again) == model$n_given ||
        (length(again) == length(before) && !isTRUE(all.equal(comparable_values(again), before)))
    }
    changes(seq_len(min(20L, length(rows) %/% 2L))) ||
      changes(which.min(first)) || changes(which.max(first))
  }
  Filter(is_pooled, suspects)
}

per_row_columns <- function(data, names, n) {
  names <- intersect(names, names(data))
  Filter(function(value) NROW(value) == n, stats::setNames(lapply(names, \(j) data[[j]]), names))
}

comparable_values <- function(value) {
  if (is.factor(value) || is.character(value)) as.character(value) else as.double(decode(value))
}

# Spares the commonest terms that test. A basis is row-wise once it has been given its knots.
is_row_wise <- function(code) {
  if (!is.call(code)) {
    return(TRUE)
  }
  name <- called_name(code)
  known <- name %in% c("I", "(", "+", "-", "*", "/", "^", "<", ">", "==", "log", "offset") ||
    (name == "factor" && length(code) == 2L) ||
    (name %in% c("ns", "bs", "poly") && any(c("Boundary.knots", "coefs") %in% names(code)) &&
       !"df" %in% names(code))
  known && all(vapply(as.vector(code, "list")[-1L], is_row_wise, NA))
}
