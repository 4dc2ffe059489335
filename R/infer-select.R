#' Stepwise selection
#'
#' `select_backward()` removes the term with the largest p-value until none is above `threshold`.
#' `select_forward()` adds the term with the smallest while that is at most `threshold`.
#'
#' The tests are those of [drop1()][anova.rarelogit_fit] and `add1()`. A factor
#' or spline moves as a whole, a term is in the model whenever its interaction is, and every model
#' uses the rows of `fit`. Each step is fitted afresh, with its own Firth penalty; FLIC or FLAC is
#' applied to the final model, which may have no terms. For a term of one column, the default
#' threshold selects as AIC would.
#'
#' Selection makes estimates too large and intervals too narrow. The result remembers the model
#' that it was selected from, so that [select_bootstrap()] and [validate_fit()] can repeat the
#' selection in each resample.
#'
#' @param fit A fit from [logit_ml()], [logit_firth()] or [logit_logf()].
#' @param threshold Number from 0 to 1: the largest p-value at which a term belongs in the model.
#' @param keep Terms that are always in the model: a character vector or a one-sided formula.
#' @param scope The terms that may be added to those of `fit`: a formula, a character vector or a
#'   larger fit. In a formula, `.` stands for the present terms, as in `~ .^2`, or, if that would
#'   add nothing, for all columns of the data. With `NULL`, selection starts from `keep` alone and
#'   chooses among the terms of `fit`.
#' @inheritParams anova.rarelogit_fit
#' @return The fit of the selected model, with the added class `rarelogit_selected`. Its element
#'   `selection` is a list of `direction`, `threshold` and `steps`: a data frame with the `step`,
#'   `action`, `term`, `statistic`, `df`, `p.value` and `method` of each change.
#' @family inference
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race))
#' full <- logit_firth(low ~ age + lwt + race + smoke + ht + ui + ftv, data = births)
#' select_backward(full, keep = "age")
#'
#' start <- logit_firth(low ~ smoke, data = births)
#' select_forward(start, ~ age + lwt + race + ht, threshold = 0.05)$selection$steps
#' @export
select_backward <- function(fit, threshold = 0.157, keep = NULL, method = c("auto", "profile")) {
  fit <- as_rarelogit(fit)
  require_likelihood(fit, "Stepwise tests")
  fixed <- term_positions(fit$model, keep, "keep")
  select_terms(fit, fit$model, "backward", threshold, fixed, check_term_method(method, fit))
}

#' @rdname select_backward
#' @export
select_forward <- function(fit, scope = NULL, threshold = 0.157, keep = NULL,
                           method = c("auto", "profile")) {
  fit <- as_rarelogit(fit)
  require_likelihood(fit, "Stepwise tests")
  if (is.null(scope) && length(fit$model$term_labels) == 0L) {
    abort("`fit` has no terms to choose among. Name the candidates in `scope`.")
  }
  model <- if (is.null(scope)) fit$model else widen_model(fit$model, scope)
  fixed <- c(term_positions(model, keep, "keep"), if (!is.null(scope)) own_terms(model, fit$model))
  select_terms(fit, model, "forward", threshold, fixed, check_term_method(method, fit))
}

select_terms <- function(fit, model, direction, threshold, fixed, method) {
  check_number(threshold, "threshold", 0, 1)
  selection <- run_selection(fit$recipe, model, direction, threshold, fixed, method)
  reduced <- keep_terms(model, which(selection$included))
  check_same_columns(selection, reduced)
  call <- stats::getCall(fit)
  if (!is.null(call) && !is.null(reduced$terms)) {
    call$formula <- with_specials(reduced$terms, reduced)
  }
  columns <- reduced$names[reduced$assign > 0L]
  result <- narrowed_result(selection$result, positions_within(model, reduced))
  selected <- fit_model(reduced, recipe_for_columns(fit$recipe, columns), call, result)
  with_selection(selected, c(selection, is_first = !is_selected(fit)))
}

# `...` holds further rules of the core's: `most_steps` and `keeps_prior`.
selection_recipe <- function(recipe, model, direction, threshold, fixed, method, ...,
                             margins = term_margins(model)) {
  fixed <- c(fixed, intercept_term(model))
  recipe <- recipe_for_columns(recipe, model$names[model$assign > 0L])
  recipe$selection <- list(
    direction = direction, threshold = threshold, margins = margins, method = method,
    columns = columns_by_term(model), fixed = as.integer(union(fixed, unlist(margins[fixed]))), ...
  )
  recipe
}

run_selection <- function(recipe, model, direction, threshold, ...) {
  recipe <- selection_recipe(recipe, model, direction, threshold, ...)
  result <- call_rust(rust_fit, model, recipe, label = "Selecting")
  details <- result$details
  list(
    direction = direction, threshold = threshold,
    steps = step_table(details$steps, model, direction),
    model = model, recipe = recipe, included = details$included, result = result
  )
}

# Where the coefficients of a `reduced` model stand among those of the `model` that it came from.
positions_within <- function(model, reduced) {
  slopes <- unlist(named_columns(model, reduced$names[reduced$assign > 0L], "fit"))
  c(if (model$intercept) 1L, slopes + model$intercept)
}

# Rust's result for all columns, as that of the model with only those at `positions`.
narrowed_result <- function(result, positions) {
  estimate <- result$details$estimate
  estimate$estimable <- which(positions %in% estimate$estimable)
  if (!is.null(estimate$separation)) {
    estimate$separation$direction <- estimate$separation$direction[positions]
  }
  result$coefficients <- result$coefficients[positions]
  result$details$estimate <- estimate
  result
}

check_same_columns <- function(selection, reduced) {
  if (sum(reduced$assign > 0L) != sum(selection$included[selection$model$assign])) {
    abort(
      "The columns of an interaction change when other terms leave the model, so selection is ",
      "ambiguous. Include the lower-order terms of every interaction, as `a * b` does."
    )
  }
}

with_selection <- function(fit, selection) {
  fit$selection <- selection[names(selection) != "result"]
  class(fit) <- c("rarelogit_selected", class(fit))
  fit
}

# Without an intercept, the first factor has a column for every level and takes its place.
intercept_term <- function(model) {
  if (!model$intercept && !is_matched(model)) {
    blueprint <- model$blueprint
    utils::head(which(lengths(blueprint$terms) == 1L & vapply(blueprint$indicators, any, NA)), 1L)
  }
}

step_table <- function(steps, model, direction) {
  list2DF(list(
    step = seq_along(steps$term),
    action = rep(if (direction == "backward") "removed" else "added", length(steps$term)),
    term = model$term_labels[steps$term],
    statistic = replace(steps$statistic, steps$df == 0, NA),
    df = steps$df,
    p.value = replace(steps$p_value, steps$df == 0, NA),
    method = steps$method
  ))
}

is_selected <- function(fit) inherits(fit, "rarelogit_selected")

selection_caveat <- paste(
  "The terms were selected on these data. Standard errors and limits ignore that and are too",
  "narrow; `select_bootstrap()` repeats the selection in resamples."
)

describe_selection <- function(fit) {
  if (is_selected(fit)) {
    selection <- fit$selection
    sprintf(
      "Selection: %s at p = %g, leaving %d of %s", selection$direction, selection$threshold,
      length(fit$model$term_labels), count_of(length(selection$model$term_labels), "term")
    )
  }
}

#' @export
print.rarelogit_selected <- function(x, ...) {
  NextMethod()
  writeLines(c("", describe_selection(x)))
  steps <- x$selection$steps
  if (nrow(steps) > 0L) {
    steps$statistic <- sprintf("%.2f", steps$statistic)
    steps$p.value <- format_p(steps$p.value)
    if (all(steps$method %in% c("profile", "robust"))) steps$method <- NULL
    print(steps, row.names = FALSE)
  }
  invisible(x)
}
