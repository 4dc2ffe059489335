# nolint start: object_name_linter.

#' Replacements for `backward()` and `forward()`
#'
#' Stepwise selection by the tests of [drop1()][logistftest] and [add1()][logistftest]. A factor
#' moves as a whole, and an interaction is never in the model without its main effects.
#' `backward()` does not remove the last term. The limits and p-values of the result ignore the
#' selection. For new code, see [select_backward()].
#'
#' @param object A fit from [logistf()] or [flic()].
#' @param scope For `backward()`, `list(lower = ~ x)` keeps `x` in the model. For `forward()`, the
#'   candidates as a character vector or a formula.
#' @param data For `forward()`, a data frame with the rows of the fit's own, if that lacks
#'   candidates. `backward()` does not need it.
#' @param steps Whole number: the most steps.
#' @param slstay Number from 0 to 1: terms stay if their p-value is below it.
#' @param slentry Number from 0 to 1: terms enter if their p-value is at most this.
#' @param trace Logical: whether to print a line per step.
#' @param printwork Logical: whether to print the model of each step.
#' @param full.penalty Logical: whether removed terms stay in the penalty, with coefficients of 0.
#' @param pl Logical: whether the result has profile or Wald limits.
#' @param ... Ignored.
#' @return The fit of the selected model, of the class of `object`.
#' @family replacements for logistf
#' @examples
#' backward(logistf(case ~ age + education + induced + spontaneous, data = infert))
#' forward(logistf(case ~ 1, data = infert), c("age", "induced", "spontaneous"))
#' @rawNamespace S3method(logistf::backward, rarelogit_logistf, backward)
#' @export
backward <- function(object, scope = NULL, data = NULL, steps = 1000, slstay = 0.05, trace = TRUE,
                     printwork = FALSE, full.penalty = FALSE, ...) {
  if (is_real_logistf(object)) {
    return(call_real_logistf("backward", sys.call(), parent.frame()))
  }
  check_number(slstay, "slstay", 0, 1)
  check_flag(full.penalty, "full.penalty")
  start <- logistf_state_of(object)
  if (!is.null(scope) && !is.list(scope)) {
    abort("`scope` must be a list such as `list(lower = ~ x)`, which keeps `x` in the model.")
  }
  keep <- start$model$term_labels[term_positions(start$model, scope$lower, "scope")]
  keep_penalty <- full.penalty || !is.null(start[["held"]])
  remove_worst <- function(fit) {
    state <- fit$rarelogit
    model <- state$model
    present <- which(seq_along(model$term_labels) %in% model$assign[free_positions(state)])
    fixed <- c(term_positions(model, keep, "scope"), intercept_term(model))
    open <- setdiff(present, c(fixed, unlist(term_margins(model)[present])))
    if (length(open) == 0L || length(present) == 1L) {
      return(NULL)
    }
    tests <- stats::drop1(fit, model$term_labels[open])
    p_values <- replace(tests[, "P-value"], tests[, "df"] == 0, 1)
    worst <- which.max(p_values)
    if (p_values[worst] < slstay) {
      return(NULL)
    }
    label <- rownames(tests)[worst]
    list(state = without_term(state, label, keep_penalty), term = label, p = p_values[worst])
  }
  rule <- list(model = start$model, direction = "backward", threshold = slstay, fixed = keep)
  run_steps(object, remove_worst, rule, steps, trace, printwork)
}

#' @rdname backward
#' @rawNamespace S3method(logistf::forward, rarelogit_logistf, forward)
#' @export
forward <- function(object, scope = NULL, data = NULL, steps = 1000, slentry = 0.05, trace = TRUE,
                    printwork = FALSE, pl = TRUE, ...) {
  if (is_real_logistf(object)) {
    return(call_real_logistf("forward", sys.call(), parent.frame()))
  }
  check_number(slentry, "slentry", 0, 1)
  check_flag(pl, "pl")
  object$rarelogit <- extensible_state(object, data)
  object$rarelogit$settings$pl <- pl
  start <- object$rarelogit$model
  widest <- widen_model(start, scope)
  add_best <- function(fit) {
    state <- fit$rarelogit
    present <- own_terms(widest, state$model)
    is_open <- vapply(term_margins(widest), function(margins) all(margins %in% present), NA)
    open <- widest$term_labels[setdiff(which(is_open), present)]
    if (length(open) == 0L) {
      return(NULL)
    }
    tests <- stats::add1(fit, open)
    best <- order(tests[, "P-value"], -tests[, "ChiSq"])[1L]
    if (!isTRUE(tests[best, "P-value"] <= slentry)) {
      return(NULL)
    }
    state$model <- with_terms(state$model, c(state$model$term_labels, rownames(tests)[best]))
    list(state = state, term = rownames(tests)[best], p = tests[best, "P-value"])
  }
  rule <- list(
    model = widest, direction = "forward", threshold = slentry, fixed = start$term_labels
  )
  run_steps(object, add_best, rule, steps, trace, printwork)
}

# nolint end

free_positions <- function(state) setdiff(seq_along(state$model$names), state[["held"]]$positions)

without_term <- function(state, label, keep_penalty) {
  model <- state$model
  term <- match(label, model$term_labels)
  if (keep_penalty) {
    free <- setdiff(free_positions(state), which(model$assign == term))
    state$settings$modcontrol$terms.fit <- free
    held <- state[["held"]]
    state$settings$init <- replace(numeric(length(model$names)), held$positions, held$values)
  } else {
    state$model <- keep_terms(model, seq_along(model$term_labels)[-term])
  }
  state
}

# `step(fit)` gives the next `state`, with the `term` that moved and its `p`, or NULL to stop.
# `rule` is kept, so that resampling can repeat the selection.
run_steps <- function(object, step, rule, steps, trace, printwork) {
  verb <- if (rule$direction == "backward") "removed" else "added"
  check_number(steps, "steps", 0)
  if (trace) cat("Step 0: starting model\n")
  if (printwork) print(object)
  pl <- object$rarelogit$settings$pl
  fit <- object
  count <- 0L
  while (count < steps && !is.null(move <- step(fit))) {
    count <- count + 1L
    if (trace) cat("Step ", count, ": ", verb, " ", move$term, " (p = ", move$p, ")\n", sep = "")
    fit <- quietly(refit_like(object, move$state, pl = FALSE))
    if (printwork) print(fit)
  }
  fit <- refit_like(object, fit$rarelogit, pl)
  fit$rarelogit$stepwise <- c(rule, count = count)
  fit
}

# The model of `state`, fitted as `object` was.
refit_like <- function(object, state, pl) {
  settings <- state$settings
  settings[c("pl", "plconf")] <- list(pl, NULL)
  formula <- stats::formula(state$model$terms)
  settings$source_call$formula <- formula
  settings$source_call$plconf <- NULL
  if (inherits(object, "flic")) settings$flic <- FALSE
  fit <- fit_logistf(state$model, settings, object$call)
  if (inherits(object, "flic")) fit <- as_flic(fit)
  if (!is.null(fit$rarelogit[["held"]])) {
    free <- settings$modcontrol$terms.fit
    settings$source_call$modcontrol <- call("logistf.mod.control", logistf_tau(settings), free)
  }
  if (inherits(object, "logistf")) fit$call <- settings$source_call
  class(fit) <- class(object)
  fit
}
