#' A fit without its data
#'
#' A fit holds the columns that it was fitted to. `strip_fit()` returns one that holds no row of
#' data, so that it can be shared or put to use, and whose size does not grow with the data.
#'
#' The result prints as before, and gives the same [coef()][coef.rarelogit_fit], `vcov()`, `nobs()`,
#' `deviance()` and `selected_terms()`. With `newdata`, [predict()][predict.rarelogit_fit] gives the
#' same predictions of every type, standard errors and intervals. `step` can be any step, and
#' `lambda` any value on the path, `"min"` or `"1se"`. Whatever needs the rows is an error.
#'
#' Summaries of the data remain: counts, means, the levels of factors, the knots and boundaries of
#' splines, and constants that the formula uses. Stripping is refused if predictions need rows of
#' data: if the formula calls a function that holds a column, or if the fit has infinite estimates
#' because a continuous predictor separates the outcome.
#'
#' @param fit A [rarelogit_fit].
#' @return A fit of the same class.
#' @examples
#' fit <- logit_firth(low ~ splines::ns(age, 2) + smoke, data = MASS::birthwt)
#' shared <- strip_fit(fit)
#' predict(shared, data.frame(age = 25, smoke = 1), type = "response", interval = "confidence")
#' @export
strip_fit <- function(fit) {
  check_fit(fit, rows = FALSE)
  if (is_stripped(fit$model)) {
    if (is_pooled(fit)) fit$fits <- fit$model$reason <- NULL
    return(fit)
  }
  folds <- fit$recipe[["folds"]]
  fit$kept <- list(
    centres = column_centres(fit$model),
    directions = without_separated_rows(free_directions(fit)),
    covariance = if (inherits(fit, "rarelogit_likelihood")) {
      types <- c("fisher", "augmented", if (needs_sandwich(fit$model)) "design")
      sapply(types, finite_covariance, fit = fit, simplify = FALSE)
    },
    rules = if (inherits(fit, "rarelogit_enet") && !is.null(folds)) {
      at_rule <- function(rule) if (rule == fit$recipe$rule) fit else quietly(enet_at(fit, rule))
      lapply(c(min = "min", "1se" = "1se"), function(rule) at_rule(rule)$finite_coefficients)
    }
  )
  if (!is.null(folds$ids)) fit$recipe$folds <- list(count = max(folds$ids))
  if (!is.null(fit$call)) fit$call <- without_values(fit_call(fit, fit$call))
  if (is_selected(fit)) fit$selection$model <- fit$selection$model["term_labels"]
  fit$model <- strip_model(fit$model)
  fit[c("linear_predictor", "na.action", "folds")] <- NULL
  fit
}

strip_model <- function(model) {
  kept <- model[intersect(names(model), c(
    "intercept", "names", "assign", "term_labels", "outcome", "blueprint", "given_columns",
    "by_name", "n_given", "outside"
  ))]
  kept$counts <- row_counts(model)
  kept$study <- model$study[c("weight_type", "n_clusters", "sets", "prevalence", "specials")]
  kept$offset <- model$offset[0L]
  if (!is.null(model$variables)) kept$variables <- take_rows(model$variables, integer())
  if (!is.null(model$terms)) {
    kept$terms <- model$terms
    code <- attr(model$terms, "predvars")[-2L]
    environment(kept$terms) <- environment_without_rows(code, environment(model$terms), model)
    argument <- model$offset_argument
    if (!is.null(argument)) {
      offset <- without_values(rlang::quo_get_expr(argument))
      env <- environment_without_rows(offset, rlang::quo_get_env(argument), model)
      kept$offset_argument <- rlang::new_quosure(offset, env)
      code <- c(code, offset)
    }
    inputs <- per_row_columns(model$data, unlist(lapply(c(code), all.vars)), model$n_given)
    kept$data <- lapply(inputs, take_rows, integer())
    kept$pooled <- as.character(pooled_variables(model))
  }
  structure(kept, class = "rarelogit_no_rows")
}

environment_without_rows <- function(code, env, model) {
  objects <- workspace_objects(code, names(model$data), env)
  kept <- Filter(function(value) !is_per_row(value, model$n_given), objects)
  small <- small_environment(kept, env)
  seen <- list()
  holds_rows <- function(value) {
    if (is.function(value)) value <- environment(value)
    if (is.list(value) && !is.object(value)) {
      return(any(vapply(value, holds_rows, NA)))
    }
    if (!is.environment(value)) {
      return(NROW(value) %in% c(model$n_given, length(model$trials)))
    }
    is_new <- !identical(value, topenv(value, NULL)) && !any(vapply(seen, identical, NA, value))
    seen <<- c(seen, value)
    is_new && holds_rows(c(as.list(value, all.names = TRUE), parent.env(value)))
  }
  holders <- Filter(function(name) holds_rows(small[[name]]), names(kept))
  if (length(holders) > 0L) {
    abort(
      "The formula uses ", quote_names(holders), ", which holds rows of the data. ",
      "Give it only the numbers that it needs, and fit again."
    )
  }
  small
}

# Rows that are separated by their category leave only a pattern of signs.
without_separated_rows <- function(free) {
  if (length(free$margins) == 0L) {
    return(free)
  }
  free$margins <- unique(round(free$margins / apply(abs(free$margins), 1L, max), 9L))
  if (!all(free$margins %in% -1:1)) {
    abort(
      "A continuous predictor separates the outcome, so predictions need the separated rows. ",
      "`logit_firth()` gives finite estimates.",
      kind = "separation"
    )
  }
  free
}

# `do.call()` can put weights, folds or a whole matrix into a call.
without_values <- function(code) {
  if (!is.call(code)) {
    return(if (length(code) > 1L || is.recursive(code)) as.symbol("<values>") else code)
  }
  if (identical(code[[1L]], quote(`~`))) code else as.call(lapply(code, without_values))
}

# The fit at a `lambda` whose solution it has kept.
stripped_at <- function(fit, lambda) {
  point <- if (is.numeric(lambda) && length(lambda) == 1L) match(lambda, fit$path$lambda) else NA
  rule <- if (is.character(lambda)) check_choice(lambda, "lambda", c("min", "1se"))
  coefficients <- if (!is.na(point)) {
    is_fit <- lambda == fit$lambda && is.null(fit$refit)
    if (is_fit) fit$finite_coefficients else path_coefficients(fit)[, point]
  } else if (!is.null(rule)) {
    fit$kept$rules[[rule]]
  }
  if (is.null(coefficients)) {
    abort(
      "After `strip_fit()`, `lambda` must be one of `fit$path$lambda`, or \"min\" or \"1se\" if ",
      "the fit was cross-validated.",
      kind = "unavailable"
    )
  }
  fit$finite_coefficients <- unname(coefficients)
  fit$coefficients[] <- coefficients
  fit
}

is_stripped <- function(model) inherits(model, "rarelogit_no_rows")

# Rows that are gone must not count as no rows at all.
#' @export
`$.rarelogit_no_rows` <- function(x, name) {
  rows <- c("x", "events", "trials", "y", "size", "weights", "response", "rows", "origin")
  if (name %in% rows) refuse_stripped(x) else .subset2(x, name)
}

# A stripped model for a fit that never had rows. `reason` answers a request for them.
without_own_rows <- function(model, reason) replace(model, "reason", reason)

refuse_stripped <- function(model = NULL) {
  abort(
    model[["reason"]] %||% paste(
      "This needs the rows of the data, which `strip_fit()` has removed.",
      "Use the whole fit, or give `predict()` some `newdata`."
    ),
    kind = "unavailable"
  )
}
