#' Refit a model, or look at its data
#'
#' `update()` changes the call and evaluates it again, as for [stats::glm()]. If the data are no
#' longer visible, as when the model was fitted inside a function, it uses those stored in the fit.
#'
#' @param object,x,formula A [rarelogit_fit]. Only fits from a formula have a formula and terms.
#' @param formula. A formula of changes, as in [stats::update.formula()].
#' @param ... For `update()`, named arguments of the fitter to change; `NULL` removes one.
#'   Otherwise ignored.
#' @param evaluate Logical: whether to return the new fit or its call.
#' @return `update()`: a fit. `model.frame()`: a data frame of the rows used, in which text has
#'   become factors, and dates and labelled columns numbers. `model.matrix()`: a numeric matrix with
#'   the intercept column, sparse if the input was or if factors would make it huge.
#'   `formula()` and `terms()`: those objects.
#' @examples
#' fit <- logit_firth(low ~ age + smoke, data = MASS::birthwt)
#' coef(update(fit, . ~ . + ht, correction = "flic"))
#' head(model.matrix(fit))
#' @importFrom stats update
#' @export
update.rarelogit_fit <- function(object,
                                 formula., # nolint: object_name_linter.
                                 ..., evaluate = TRUE) {
  check_fit(object, "object")
  changes <- match.call(expand.dots = FALSE)$...
  if (sum(nzchar(names(changes))) < length(changes)) {
    abort("Arguments to change must be named, as in `update(fit, data = other)`.")
  }
  call <- stats::getCall(object)
  if (!missing(formula.)) {
    call$formula <- stats::update(stats::formula(object), formula.)
  } else if (!is.null(object$model$terms)) {
    call$formula <- stats::formula(object)
  }
  env <- new.env(parent = parent.frame())
  # `lapply()` and its kin call a fitter by a name of their own.
  if (identical(call[[1L]], quote(FUN)) || identical(call[[1L]], quote(.f))) {
    call[[1L]] <- call("::", quote(rarelogit), as.name(fitter_name(object)))
  }
  if (evaluate && !is.null(call$data) && !is_visible_data(call$data, env)) {
    if (!is.symbol(call$data) || startsWith(as.character(call$data), "..")) call$data <- quote(data)
    env[[as.character(call$data)]] <- object$model$data
  }
  for (name in names(changes)) {
    if (!is.null(changes[[name]]) || name %in% names(call)) call[[name]] <- changes[[name]]
  }
  if (evaluate) eval(call, env) else call
}

is_visible_data <- function(expression, env) {
  tryCatch(!is.function(eval(expression, env)), error = function(error) FALSE)
}

# The fitters take the model through `...`, so `match.call()` has left its arguments unnamed.
#' @importFrom stats getCall
#' @export
getCall.rarelogit_fit <- function(x, ...) {
  if (!is.null(x$call)) {
    match.call(if (is.null(x$model$terms)) matrix_model else formula_model, x$call)
  }
}

#' @rdname update.rarelogit_fit
#' @importFrom stats terms
#' @export
terms.rarelogit_fit <- function(x, ...) {
  if (is.null(x$model$terms)) {
    abort("The model was fitted to `x` and `y`, so it has no formula.", kind = "unavailable")
  }
  x$model$terms
}

#' @rdname update.rarelogit_fit
#' @importFrom stats formula
#' @export
formula.rarelogit_fit <- function(x, ...) {
  stats::formula(stats::terms(x))
}

#' @rdname update.rarelogit_fit
#' @importFrom stats model.matrix
#' @export
model.matrix.rarelogit_fit <- function(object, ...) {
  model <- object$model
  x <- design_matrix(model)
  rownames(x) <- model$row_names
  if (isS4(x)) {
    return(x)
  }
  attr(x, "assign") <- model$assign
  attr(x, "contrasts") <- model$blueprint$contrasts
  x
}

#' @rdname update.rarelogit_fit
#' @importFrom stats model.frame
#' @export
model.frame.rarelogit_fit <- function(formula, ...) {
  model <- formula$model
  columns <- if (is.null(model$terms)) matrix_frame_columns(model) else formula_frame_columns(model)
  columns[["(weights)"]] <- model$weights
  row_names <- if (is.null(model$row_names)) seq_along(model$trials) else model$row_names
  if (anyDuplicated(row_names)) row_names <- make.unique(as.character(row_names))
  attributes(columns) <- list(
    names = names(columns), class = "data.frame", row.names = row_names, terms = model$terms,
    na.action = model$na.action
  )
  columns
}

formula_frame_columns <- function(model) {
  names <- variable_names(model$terms)
  offsets <- if (is.null(model$rows)) model$offsets else take_rows(model$offsets, model$rows)
  response <- list(plain_variable(model$response, names[1L]))
  names(response) <- names[1L]
  c(response, model$variables, offsets)[unique.default(c(names, names(offsets)))]
}

matrix_frame_columns <- function(model) {
  variables <- model$variables
  if (is.null(variables)) {
    variables <- stats::setNames(numeric_columns(as.matrix(model$x)), model$term_labels)
  }
  c(list(y = model$y), variables, if (!is.null(model$offset)) list("(offset)" = model$offset))
}
