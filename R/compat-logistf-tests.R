#' Likelihood-ratio tests for `logistf()` fits
#'
#' Each test is twice the fall in the penalised log-likelihood when some coefficients are held
#' fixed within the larger model, whose penalty is kept.
#'
#' @param object,fit2 Fits from [logistf()], [flic()] or [flac()].
#' @param test For `logistftest()`, the coefficients to hold: positions, names, or a one-sided
#'   formula, which includes the intercept unless it has `- 1`. `NULL` is all slopes. For `drop1()`
#'   and `add1()`, not used.
#' @param values Numeric vector: where they are held, by default at 0. For a formula they are in
#'   the order of the model.
#' @param firth Logical: whether to penalise the likelihood, however `object` was fitted.
#' @param beta0,control Not used.
#' @param weights Numeric vector with a value per row of the fit, in place of its own, or `NULL`.
#' @param modcontrol A list from [logistf.mod.control()] with another `tau`, or `NULL`.
#' @param formula In place of `fit2`, a one-sided formula of the terms to test.
#' @param method String: `"nested"`, or `"PLR"` for the difference between the two fits' tests of
#'   all slopes, each with its own penalty.
#' @param scope Terms to remove or add: a character vector or a formula. `drop1()` takes every term
#'   by default.
#' @param data A data frame with the rows of the fit's own, if that lacks terms to add.
#' @param ... Ignored.
#' @return `logistftest()`: a list with the numeric `testcov` (the held values, `NA` where free),
#'   `loglik`, `df` and `prob`. `anova()`: a list with the numbers `chisq`, `df`, `pval`, `PLR1` and
#'   `PLR2`. `drop1()` and `add1()`: a matrix with a row per term and the columns `ChiSq`, `df` and
#'   `P-value`.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' logistftest(fit, ~ induced - 1, values = 1)
#' anova(fit, logistf(case ~ spontaneous, data = infert))
#' add1(fit, c("age", "education"))
#' @export
logistftest <- function(object, test = NULL, values = NULL, firth = TRUE, beta0 = NULL,
                        weights = NULL, control = NULL, modcontrol = NULL, ...) {
  if (is_real_logistf(object)) {
    return(call_real_logistf("logistftest", sys.call(), parent.frame()))
  }
  state <- penalised_as(object, firth, modcontrol, weights)
  positions <- tested_positions(state$model, test)
  if (is.null(values)) values <- numeric(length(positions))
  if (!is.numeric(values) || !length(values) %in% c(1L, length(positions)) || anyNA(values)) {
    abort("`values` must hold a number for each of the ", length(positions), " coefficients.")
  }
  held <- replace(NA * state$coefficients, positions, values)
  found <- test_sets(state, list(positions), list(as.double(held[positions])))
  structure(
    list(
      testcov = held, loglik = found$loglik - c(full = 0, null = found$statistic / 2),
      df = found$df, prob = found$p.value, call = match.call(),
      beta = unname(replace(held, is.na(held), 0)),
      method = if (state$recipe$tau > 0) "Penalized ML" else "Standard ML"
    ),
    class = c("rarelogit_logistftest", "logistftest")
  )
}

# The state of a fit, refitted if another penalty or other weights are asked for.
penalised_as <- function(fit, firth, modcontrol = NULL, weights = NULL) {
  check_flag(firth, "firth")
  state <- logistf_state_of(fit)
  settings <- state$settings
  if (firth == settings$firth && is.null(modcontrol) && is.null(weights)) {
    return(state)
  }
  model <- state$model
  if (!is.null(weights)) {
    check_per_row(weights, length(model$trials), "weights")
    model$weights <- as_numbers(weights, "weights")
    counts <- outcome_counts(cbind(model$y, 1 - model$y), model$weights, NULL, model$outcome$name)
    model[c("events", "trials")] <- counts[c("events", "trials")]
  }
  if (!is.null(modcontrol)) settings$modcontrol <- modcontrol
  settings[c("firth", "pl")] <- list(firth, FALSE)
  fit_logistf(model, settings, fit$call)$rarelogit
}

tested_positions <- function(model, test, argument = "test") {
  if (is.null(test)) {
    return(which(model$assign > 0L))
  }
  if (!inherits(test, "formula")) {
    return(unique(coefficient_positions(model, test, argument)))
  }
  with_intercept <- attr(stats::terms(test, allowDotAsName = TRUE), "intercept") == 1L
  which(model$assign %in% c(if (with_intercept) 0L, term_positions(model, test, argument)))
}

#' @export
print.rarelogit_logistftest <- function(x, ...) {
  writeLines(c(describe_call(x$call), paste("Fitted by", x$method), "", "Held fixed:"))
  print(x$testcov[!is.na(x$testcov)])
  cat("\nLog-likelihoods:\n")
  print(c(restricted = x$loglik[["null"]], full = x$loglik[["full"]]))
  writeLines(c("", test_line("Likelihood ratio test", model_statistic(x), x$df)))
  invisible(x)
}

#' @rdname logistftest
#' @export
anova.rarelogit_logistf <- function(object, fit2 = NULL, formula = NULL, method = "nested", ...) {
  method <- check_choice(method, "method", c("nested", "PLR"))
  if (is.null(fit2)) {
    if (is.null(formula) || method == "PLR") {
      abort("Give a second fit, or with `method = \"nested\"` a `formula` of the terms to test.")
    }
    state <- logistf_state_of(object)
    tested <- state$model$assign %in% term_positions(state$model, formula, "formula")
    test <- test_sets(state, list(which(tested)))
  } else {
    logistf_state_of(fit2, "fit2")
    pair <- if (fit2$df > object$df) list(fit2, object) else list(object, fit2)
    object <- pair[[1L]]
    fit2 <- pair[[2L]]
    if (object$df == fit2$df) abort("The fits have equal degrees of freedom, so neither is nested.")
    test <- if (method == "nested") nested_test(object, fit2) else difference_test(object, fit2)
    formula <- fit2$formula
  }
  whole <- model_statistic(object)
  structure(
    list(
      chisq = test$statistic, df = test$df, pval = test$p.value, call = match.call(),
      method = method, model1 = deparse1(object$formula), model2 = formula, PLR1 = whole,
      PLR2 = if (method == "nested") whole - test$statistic else model_statistic(fit2)
    ),
    class = c("rarelogit_anova_logistf", "anova.logistf")
  )
}

nested_test <- function(large, small) {
  free <- small$terms[!seq_along(small$terms) %in% small$rarelogit[["held"]]$positions]
  same_outcome <- identical(large$rarelogit$model$outcome, small$rarelogit$model$outcome)
  if (same_outcome && all(free %in% large$terms)) {
    return(test_sets(large$rarelogit, list(which(!large$terms %in% free))))
  }
  table <- stats::anova(as_rarelogit(small), as_rarelogit(large))
  list(statistic = table$LRT[2L], df = table$Df[2L], p.value = table[["Pr(>Chi)"]][2L])
}

difference_test <- function(large, small) {
  check_comparable(large$rarelogit, small$rarelogit)
  statistic <- max(model_statistic(large) - model_statistic(small), 0)
  test_result(list(statistic = statistic, df = large$df - small$df))
}

#' @export
print.rarelogit_anova_logistf <- function(x, ...) {
  print(data.frame(Formula = c(x$model1, deparse1(x$model2)), ChiSquared = c(x$PLR1, x$PLR2)))
  writeLines(c("", paste("Method:", x$method), test_line("Chi-squared", x$chisq, x$df)))
  invisible(x)
}

#' @rdname logistftest
#' @export
drop1.rarelogit_logistf <- function(object, scope = NULL, data = NULL, test = "PLR", ...) {
  state <- logistf_state_of(object)
  model <- state$model
  terms <- seq_along(model$term_labels)
  if (!is.null(scope)) terms <- term_positions(model, scope, "scope")
  labels <- model$term_labels[terms]
  if (is.null(state[["held"]]) && anyNA(state$coefficients)) {
    table <- stats::drop1(state, labels)
    return(test_matrix(table$LRT, table$Df, rownames(table)))
  }
  tests <- test_sets(state, lapply(terms, function(term) which(model$assign == term)))
  test_matrix(tests$statistic, tests$df, labels)
}

#' @rdname logistftest
#' @export
add1.rarelogit_logistf <- function(object, scope = NULL, data = NULL, test = "PLR", ...) {
  state <- extensible_state(object, data)
  model <- state$model
  widest <- widen_model(model, scope)
  labels <- widest$term_labels[setdiff(seq_along(widest$term_labels), own_terms(widest, model))]
  tests <- lapply(labels, function(label) {
    test_nested(model, with_terms(model, c(model$term_labels, label)), state$recipe)
  })
  test_matrix(vapply(tests, `[[`, 0, "statistic"), vapply(tests, `[[`, 0, "df"), labels)
}

# The state of a fit whose further terms come from `data`.
extensible_state <- function(fit, data) {
  state <- logistf_state_of(fit)
  if (!is.null(state[["held"]])) abort("Terms cannot be added to a fit with `terms.fit`.")
  if (!is.null(data)) {
    data <- as_variable_source(data, "data")
    own <- state$model$data
    if (is.data.frame(data) && nrow(data) != state$model$n_given) {
      abort("`data` has ", nrow(data), " rows, but the fit was given ", state$model$n_given, ".")
    }
    state$model$data <- if (is.list(own) && is.list(data)) {
      c(as.list(own), as.list(data)[setdiff(names(data), names(own))])
    } else {
      data
    }
  }
  state
}

test_matrix <- function(statistic, df, labels) {
  table <- cbind(ChiSq = statistic, df = df, "P-value" = chi_squared_p(statistic, df))
  rownames(table) <- labels
  table
}
