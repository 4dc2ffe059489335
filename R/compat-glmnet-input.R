# The arguments of `glmnet()` become a job: model data, a recipe for `rust_glmnet()`, the names that
# glmnet gives to `columns` and `classes`, and what else reading the same data again would need.

# `given` is the frame of a function with the arguments of `glmnet()`.
glmnet_job <- function(given) {
  eval(quote(check_glmnet_dots(...)), given)
  x <- glmnet_matrix(given$x, "x")
  model <- glmnet_model(x, given)
  columns <- dimnames(x)[[2L]]
  family <- given$family
  list(
    model = model, recipe = glmnet_recipe(given, model), classes = glmnet_classes(model),
    # A copy, since data.table renames columns in place.
    columns = if (is.null(columns)) model$term_labels else c(columns),
    family = if (is.function(family)) family() else if (!is.character(family)) family,
    event = given$event, has_offset_matrix = identical(dim(given$offset)[2L], 2L)
  )
}

check_glmnet_dots <- function(...) {
  if (...length() > 0L) {
    idle <- c(names(formals(cv.glmnet)), "path", "check.args")
    is_idle <- !is.na(pmatch(...names(), idle, duplicates.ok = TRUE))
    reject_arguments(..., .harmless = ...names()[is_idle])
  }
}

glmnet_classes <- function(model) {
  classes <- c(model$outcome$reference, model$outcome$event)
  if (NCOL(model$response) == 2L && is.null(colnames(model$response))) {
    as.character(match(classes, unnamed_counts))
  } else {
    classes
  }
}

unnamed_counts <- c("first column", "second column")

glmnet_matrix <- function(x, argument) {
  if (is.data.frame(x)) {
    numeric <- vapply(x, function(column) is.numeric(column) || is.logical(column), NA)
    if (!all(numeric)) {
      abort(
        "`", argument, "` has columns that are not numbers: ", quote_names(names(x)[!numeric]),
        ". Expand them with `model.matrix()`, or use `logit_enet()`."
      )
    }
    x <- plain_matrix(x)
  }
  as_predictor_matrix(x, argument)
}

# Unlike `matrix_model()`, this keeps a column "(Intercept)", which counts as a predictor.
glmnet_model <- function(x, given, name = "y") {
  check_flag(as_flag(given$intercept), "intercept")
  if (ncol(x) == 0L) abort("`x` has no columns.")
  y <- given$y
  event <- given$event
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else plain_matrix(y)
  if (NCOL(y) == 2L) {
    if (is.null(event) && is.character(given$family)) {
      event <- if (isTRUE(nzchar(colnames(y)[2L]))) colnames(y)[2L] else "second column"
    }
  } else if (NCOL(y) == 1L && !is.factor(y)) {
    labels <- attr(y, "labels", exact = TRUE)
    y <- plain_variable(y, name)
    if (is.numeric(y) && !is.null(labels) && is.null(event)) check_label_order(y, labels, name)
    # Any two numbers are classes, unless a family object makes them proportions.
    if (is.numeric(y) && is.character(given$family) && !is_binary(y)) {
      y <- factor(replace(y, is.na(y), NA))
    }
    if (is.character(event) && event %in% names(labels)) event <- labels[[event]]
  }
  parts <- list(
    x = x, y = y, weights = as_numbers(given$weights, "weights"),
    offset = offset_column(given$offset, 1L, "offset")
  )
  model <- assemble_model(parts, nrow(x), dimnames(x)[[1L]], NULL, given$na.action, name, event)
  if (!is.null(model$na.action) && is.null(given$na.action)) {
    inform("Left out ", count_of(length(model$na.action), "row"), " with missing values.")
  }
  columns <- if (is.null(dimnames(x)[[2L]])) sprintf("V%d", seq_len(ncol(x))) else column_names(x)
  name_matrix_columns(model, columns, as_flag(given$intercept))
}

# The classes keep their numbers as names, as in the original, so the labels are read here.
check_label_order <- function(y, labels, name) {
  values <- sort(unique(y))
  label <- names(labels)[match(values, labels)]
  if (length(values) == 2L && looks_reversed(label)) {
    abort(
      "The labels of `", name, "` suggest that ", values[1L], " is the event. Say which it is: ",
      paste0("`event = ", values, "`", collapse = " or "), ".",
      kind = "ambiguous"
    )
  }
}

offset_column <- function(offset, column, argument) {
  if (!is.null(offset)) {
    as_numbers(if (NCOL(offset) == 2L) offset[, column, drop = TRUE] else offset, argument)
  }
}

# Scripts write 0 and 1 for logical arguments.
as_flag <- function(value) {
  if (is.numeric(value) && length(value) == 1L && value %in% 0:1) value == 1 else value
}

glmnet_recipe <- function(given, model) {
  count <- length(model$term_labels)
  check_number(given$alpha, "alpha", 0, 1)
  check_flag(as_flag(given$standardize), "standardize")
  check_flag(as_flag(given$relax), "relax")
  if (!is.null(given$type.logistic)) {
    check_choice(given$type.logistic, "type.logistic", c("Newton", "modified.Newton"))
  }
  control <- glmnet_settings(given)
  dfmax <- if (is.null(control$dfmax)) count + 1 else control$dfmax
  recipe <- c(
    list(
      method = "enet", alpha = given$alpha, standardize = as_flag(given$standardize),
      extend = FALSE, stop = TRUE, factors = glmnet_factors(given, model),
      exact = control$thresh < 1e-9, trace = control$trace.it > 0, fdev = control$fdev,
      devmax = control$devmax, mnlam = control$mnlam, dfmax = dfmax,
      pmax = if (is.null(control$pmax)) min(2 * dfmax + 20, count) else control$pmax
    ),
    glmnet_grid(given, length(model$trials) < count, control$eps), glmnet_limits(given, count)
  )
  # A slope that rests on a limit of 0 can hold the deviance still for a stretch of the path.
  if (any(recipe$lower == 0, recipe$upper == 0)) recipe$fdev <- -Inf
  if (length(recipe$lambda) == 1L) recipe$exact <- TRUE
  if (given$relax) {
    recipe$maxp <- if (is.null(given$maxp)) max(0, length(model$trials) - 3) else given$maxp
    check_number(recipe$maxp, "maxp", 0)
  }
  recipe
}

glmnet_grid <- function(given, is_wide, least_ratio) {
  if (!is.null(given$lambda)) {
    lambda <- check_lambda(given$lambda)
    return(list(lambda = if (length(lambda) > 1L) sort(lambda, decreasing = TRUE) else lambda))
  }
  check_number(given$nlambda, "nlambda", 1, size_limits$lambdas)
  ratio <- given$lambda.min.ratio
  if (is.null(ratio)) ratio <- if (is_wide) 0.01 else 1e-4
  check_number(ratio, "lambda.min.ratio", 0, 1 - 1e-9)
  list(count = given$nlambda, ratio = max(ratio, least_ratio))
}

glmnet_limits <- function(given, count) {
  if (identical(given$lower.limits, -Inf) && identical(given$upper.limits, Inf)) {
    return(NULL)
  }
  per_column <- function(argument, sign, wrong_side) {
    limits <- given[[argument]]
    if (length(limits) > count && length(unique(limits)) == 1L) limits <- limits[1L]
    if (!is.numeric(limits) || !length(limits) %in% c(1L, count) || anyNA(limits)) {
      abort("`", argument, "` must be one number, or one for each of the ", count, " columns.")
    }
    if (any(sign * limits < 0)) abort("`", argument, "` must not be ", wrong_side, ".")
    rep_len(as.double(limits), count)
  }
  list(
    lower = per_column("lower.limits", -1, "positive"),
    upper = per_column("upper.limits", 1, "negative")
  )
}

# `rows` are those that a function given as `exclude` may see.
glmnet_factors <- function(given, model, rows = seq_along(model$trials)) {
  exclude <- given$exclude
  if (is.null(given$penalty.factor) && is.null(exclude)) {
    return(NULL)
  }
  if (is.function(exclude)) {
    y <- if (is.data.frame(given$y)) as.matrix(given$y) else given$y
    exclude <- exclude(
      x = take_rows(model$x, rows),
      y = take_rows(y, if (is.null(model$rows)) rows else model$rows[rows]),
      weights = if (is.null(model$weights)) rep(1, length(rows)) else model$weights[rows]
    )
  }
  count <- length(model$term_labels)
  factors <- if (is.null(given$penalty.factor)) rep(1, count) else given$penalty.factor
  if (!(is.numeric(factors) || is.logical(factors)) || length(factors) != count) {
    abort("`penalty.factor` must hold a number for each of the ", count, " columns.")
  }
  if (anyNA(factors) || any(factors < 0)) {
    abort("`penalty.factor` must hold numbers that are neither missing nor negative.")
  }
  if (is.numeric(exclude)) exclude <- exclude[exclude != 0]
  replace(as.double(factors), predictor_columns(model, exclude, "exclude"), Inf)
}
