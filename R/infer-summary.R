#' Summary of a fit
#'
#' Estimates with profile-likelihood limits and likelihood-ratio tests, and the test of all slopes
#' together.
#'
#' Each statistic is twice the fall in the (penalised) log-likelihood when the coefficient is held
#' at 0, with the penalty of the whole model, and has one degree of freedom.
#' [confint()][confint.rarelogit_fit] defines the limits. Standard errors come from the Fisher
#' information and are used only by `method = "wald"` and for FLIC's intercept.
#'
#' Shrunken fits have estimates alone, and the p-values of a model chosen by [select_backward()] or
#' [select_forward()] are withheld: the usual ones would be too small. [select_bootstrap()] shows
#' how much such fits vary.
#'
#' @inheritParams confint.rarelogit_fit
#' @param object A [rarelogit_fit].
#' @param naive Logical: whether to give a selected model the p-values that it would have had if it
#'   had been chosen in advance.
#' @param x A summary.
#' @param digits Whole number: the significant digits to show.
#' @param ... Must be empty for `summary()`; ignored by `print()`.
#' @return A list of class `rarelogit_summary`, with `coefficients` (a numeric matrix with the
#'   columns `estimate`, `std.error`, `conf.low`, `conf.high`, `statistic` and `p.value`, `NA` where
#'   not computed), `model_test` (a list of `statistic`, `df` and `p.value`, or `NULL`), `deviance`,
#'   `level`, `method` and `notes`.
#' @family inference
#' @examples
#' fit <- logit_firth(low ~ age + smoke + factor(ptl), data = MASS::birthwt)
#' summary(fit)
#' coef(summary(fit))["smoke", ]
#' @export
summary.rarelogit_fit <- function(object, level = 0.95, method = c("profile", "wald"), ...,
                                  naive = FALSE) {
  check_fit(object, "object")
  reject_arguments(...)
  method <- check_choice(method, "method", c("profile", "wald"))
  wanted <- c("errors", "limits", if (may_test(object, naive)) c("tests", "model"))
  found <- infer_coefficients(object, seq_along(object$coefficients), level, method, wanted)
  columns <- c("estimate", "std.error", "conf.low", "conf.high", "statistic", "p.value")
  summary <- list(
    coefficients = matrix(
      unlist(found[columns], use.names = FALSE),
      ncol = length(columns), dimnames = list(found$term, columns)
    ),
    model_test = found$model_test,
    deviance = object$deviance,
    level = level,
    method = method,
    notes = c(object$notes, found$notes, validity_note(object, naive)),
    fit = object
  )
  class(summary) <- "rarelogit_summary"
  summary
}

may_test <- function(fit, naive) {
  check_flag(naive, "naive")
  naive || !is_selected(fit)
}

validity_note <- function(fit, naive) {
  if (!inherits(fit, "rarelogit_likelihood")) {
    c(shrunken = paste(
      "Shrunken estimates have no valid standard errors, limits or p-values.",
      "`select_bootstrap()` shows how much they vary."
    ))
  } else if (is_selected(fit)) {
    c(selection = paste(
      selection_caveat,
      if (naive) "The p-values are too small." else "P-values would be too small and are withheld."
    ))
  }
}

#' @rdname summary.rarelogit_fit
#' @export
print.rarelogit_summary <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  fit <- x$fit
  writeLines(c(
    fit_title(fit), describe_call(fit$call), describe_outcome(fit$model), fit_tuning(fit),
    describe_selection(fit), "", "Coefficients (log odds):"
  ))
  table <- x$coefficients
  is_zero <- table[, "estimate"] %in% 0 & !inherits(fit, "rarelogit_likelihood")
  text <- matrix(format_numbers(table, digits), nrow(table), dimnames = list(
    rownames(table), c("Estimate", "Std. error", limit_labels(x$level), "Chi-squared", "p")
  ))
  text[, "p"] <- format_p(table[, "p.value"])
  computed <- colSums(!is.na(table)) > 0L
  print(text[!is_zero, computed, drop = FALSE], quote = FALSE, right = TRUE, na.print = "NA")
  if (any(is_zero)) writeLines(strwrap(paste("Zero:", list_some(rownames(table)[is_zero]))))
  test <- x$model_test
  writeLines(c(
    "", strwrap(describe_inference(fit, x$method)),
    if (isTRUE(test$df > 0)) {
      sprintf(
        "All slopes 0: likelihood-ratio chi-squared %.2f on %d df, p %s",
        test$statistic, test$df, sub("^([^<])", "= \\1", format_p(test$p.value))
      )
    },
    sprintf("Deviance: %.2f", x$deviance)
  ))
  print_notes(x$notes)
  invisible(x)
}

describe_inference <- function(fit, method) {
  if (!inherits(fit, "rarelogit_likelihood")) {
    return(character())
  }
  if (method == "wald") {
    return("Inference: Wald")
  }
  paste0(
    "Inference: profile ", if (fit$tau > 0) "penalised ", "likelihood",
    if (fit$correction == "flic") " (Wald for the intercept)"
  )
}

format_p <- function(p) {
  text <- ifelse(p < 1e-4, sprintf("%.1e", p), formatC(p, digits = 3L, format = "fg", flag = "#"))
  text[which(p < 1e-300)] <- "<1e-300"
  replace(text, is.na(p), "NA")
}
