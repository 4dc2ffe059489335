# nolint start: object_name_linter.

#' Methods for `logistf()`, `flic()` and `flac()` fits
#'
#' Standard errors come from the fit's `var`. `extractAIC()` is \eqn{k \cdot df} less the
#' likelihood-ratio statistic of all slopes, so smaller is better. The Wald test that `summary()`
#' prints is of the slopes alone, and is left out if a slope has [exact results][logistf].
#'
#' @param object,x,fit A fit from [logistf()], [flic()] or [flac()].
#' @param newdata A data frame, or `NULL` for the rows of the fit.
#' @param type String: `"link"` for log odds, `"response"` for risks, or `"terms"` for each term's
#'   share of the log odds.
#' @param flic Logical: whether to predict with the intercept of [flic()]. As in logistf, fits from
#'   `flic()` and `flac()` take `se.fit` in this position.
#' @param se.fit Logical: whether to add standard errors, or for risks Wald limits at the fit's
#'   level, which are built on the log-odds scale.
#' @param reference Numeric vector named by coefficients: for `"terms"`, the values of columns at
#'   which their share is 0. The default is their means.
#' @param na.action A function: what to do with the rows of `newdata` that have missing values. By
#'   default they get `NA`.
#' @param scale Must be 0: the model has no scale parameter.
#' @param complete Logical: whether to keep the columns that cannot be estimated.
#' @param parm Positions or names of coefficients, or `NULL` for all.
#' @param level Number between 0 and 1: the confidence level, by default that of the fit.
#' @param exp Logical: whether to give limits of odds ratios.
#' @param k Number: the price of a degree of freedom.
#' @param ... For `predict()`, `offset` as in [predict.rarelogit_fit()]. For `print()` and
#'   `summary()`, `digits`. Otherwise must be empty.
#' @return `predict()`: a numeric vector, or for `"terms"` a matrix; with `se.fit`, a list of `fit`
#'   and `se.fit`, or for risks of `fit`, `lower` and `upper`. `confint()` and `vcov()`: a numeric
#'   matrix. `extractAIC()`: the degrees of freedom and the criterion. `print()` and `summary()`
#'   print, and return the fit invisibly.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' confint(fit, "induced", level = 0.9, exp = TRUE)
#' predict(fit, data.frame(induced = 0, spontaneous = 0:2), type = "response", se.fit = TRUE)
#' @export
predict.rarelogit_logistf <- function(object, newdata = NULL, type = c("link", "response", "terms"),
                                      flic = FALSE, se.fit = FALSE, reference = NULL,
                                      na.action = NULL, ...) {
  type <- check_choice(type, "type", c("link", "response", "terms"))
  reject_arguments(..., .harmless = c("offset", "re.form"))
  if (!missing(flic) && missing(se.fit) && !inherits(object, "logistf")) {
    if (!"flic" %in% names(match.call(function(...) NULL, sys.call(), envir = parent.frame()))) {
      se.fit <- flic
      flic <- FALSE
    }
  }
  check_flag(se.fit, "se.fit")
  check_flag(flic, "flic")
  if (flic && !object$flic) object <- with_flic_intercept(uncorrected(object))
  finite <- is.finite(object$coefficients)
  needs_rows <- type == "terms" || !all(finite) || (se.fit && is.null(newdata)) ||
    length(object$rarelogit$model$pooled) > 0L
  state <- logistf_state_of(object, rows = needs_rows)
  # Packages that differentiate predictions change `coefficients`.
  state$finite_coefficients[finite] <- object$coefficients[finite]
  rows <- logistf_rows(state, newdata, list(...)[["offset"]], na.action)
  covariance <- if (is.null(state$divergence)) object$var else finite_covariance(state)
  covariance[is.na(covariance)] <- 0
  if (type == "terms") {
    return(logistf_terms(state, rows, reference, if (se.fit) covariance))
  }
  link <- if (is.null(rows$x)) state$linear_predictor else limiting_predictor(state, rows)
  columns <- list(fit = link)
  if (se.fit) {
    error <- row_errors(design_matrix(state$model, rows$x, rows$n), covariance)
    error[!is.finite(link)] <- NA
    margin <- stats::qnorm(1 - object$alpha / 2) * error
    columns <- c(columns, switch(type,
      link = list(se.fit = error),
      response = list(lower = link - margin, upper = link + margin)
    ))
  }
  if (type == "response") columns <- lapply(columns, stats::plogis)
  columns <- lapply(columns, stats::napredict, omit = rows$na.action)
  if (se.fit) columns else columns$fit
}

# nolint end

logistf_rows <- function(state, newdata, offset, na_action) {
  rows <- prediction_rows(state, newdata, offset)
  if (is.null(na_action) || length(rows$incomplete) == 0L) {
    return(rows)
  }
  stand_in <- data.frame(value = replace(seq_len(rows$n), rows$incomplete, NA))
  kept <- rephrase_errors(match.fun(na_action)(stand_in), "use `na.action`")
  if (nrow(kept) < rows$n) {
    parts <- intersect(c("x", "offset", "row_names"), names(rows))
    rows[parts] <- take_rows(rows[parts], kept$value)
    rows[c("n", "incomplete", "na.action")] <- list(nrow(kept), NULL, attr(kept, "na.action"))
  }
  rows
}

logistf_terms <- function(state, rows, reference, covariance) {
  centres <- column_centres(state$model)
  if (!is.null(reference)) {
    reference <- unlist(reference)
    positions <- match(names(reference), state$model$names)
    if (!is.numeric(reference) || length(positions) == 0L || anyNA(positions)) {
      abort("`reference` must hold numbers named by ", quote_names(state$model$names), ".")
    }
    centres[positions] <- reference
  }
  predict_terms(state, rows, !is.null(covariance), centres, covariance)
}

#' @rdname predict.rarelogit_logistf
#' @export
confint.rarelogit_logistf <- function(object, parm = NULL, level = object$conflev, exp = FALSE,
                                      ...) {
  reject_arguments(...)
  check_flag(exp, "exp")
  positions <- coefficient_positions(object$rarelogit$model, parm)
  object <- at_level(object, level, if (!is.null(parm)) positions)
  exact <- positions[object$method.ci[positions] == "Exact"]
  if (length(exact) > 0L) inform(exact_note(object$terms[exact]), kind = "method")
  limits <- cbind(object$ci.lower, object$ci.upper)[positions, , drop = FALSE]
  colnames(limits) <- paste0(c("Lower ", "Upper "), 100 * level, "%")
  if (exp) base::exp(limits) else limits
}

# The fit with limits at `level`, at least for the coefficients at `positions`.
at_level <- function(fit, level, positions = NULL) {
  check_number(level, "level", 0, 1, open = TRUE)
  if (abs(level - fit$conflev) < 1e-12 && !anyNA(fit$ci.lower[positions])) {
    return(fit)
  }
  state <- logistf_state_of(fit)
  state$settings$alpha <- 1 - level
  if (!is.null(positions)) state$settings$plconf <- positions
  again <- fit_logistf(state$model, state$settings, fit$call)
  changed <- again$method.ci != fit$method.ci
  for (field in c("statistic", "prob")) fit[[field]][changed] <- again[[field]][changed]
  fit[c("ci.lower", "ci.upper", "method.ci")] <- again[c("ci.lower", "ci.upper", "method.ci")]
  fit
}

#' @rdname predict.rarelogit_logistf
#' @export
vcov.rarelogit_logistf <- function(object, complete = TRUE, ...) {
  reject_arguments(...)
  check_flag(complete, "complete")
  kept <- complete | !is.na(object$coefficients)
  structure(object$var, dimnames = list(object$terms, object$terms))[kept, kept, drop = FALSE]
}

#' @rdname predict.rarelogit_logistf
#' @importFrom stats extractAIC
#' @export
extractAIC.rarelogit_logistf <- function(fit, scale = 0, k = 2, ...) {
  if (!isTRUE(scale == 0)) abort("`scale` must be 0, since a logistic model has none.")
  check_number(k, "k")
  reject_arguments(...)
  c(fit$df, k * fit$df - model_statistic(fit))
}

# The statistic of all slopes. FLIC's are Firth's, whose maximum its `loglik` falls short of.
model_statistic <- function(fit) {
  state <- fit[["rarelogit"]]
  full <- fit$loglik[["full"]]
  # In fits of version 0.1.0, `maxima` are those with nothing held.
  if (identical(state$correction, "flic")) full <- state$maxima[1L] - sum(state$held$statistic) / 2
  state$unpenalised_statistic %||% max(0, 2 * (full - fit$loglik[["null"]]))
}

#' @rdname predict.rarelogit_logistf
#' @export
print.rarelogit_logistf <- function(x, ...) {
  use_digits(...)
  print_logistf_heading(x)
  print(x$coefficients)
  print_logistf_tests(x)
}

#' @rdname predict.rarelogit_logistf
#' @export
summary.rarelogit_logistf <- function(object, ...) {
  use_digits(...)
  print_logistf_heading(object)
  methods <- c("Wald", "Profile Likelihood", "-", "Exact")
  table <- cbind(
    object$coefficients, sqrt(diag(object$var)), object$ci.lower, object$ci.upper,
    object$statistic, object$prob, match(object$method.ci, methods)
  )
  colnames(table) <- c(
    "coef", "se(coef)", paste(c("lower", "upper"), object$conflev), "Chisq", "p", "method"
  )
  print(table)
  cat("\nmethod: 1 is Wald, 2 is profile likelihood, 3 is none, 4 is exact\n")
  print_logistf_tests(object, if (!"Exact" %in% object$method.ci) wald_line(object))
}

# Until the calling `print()` method returns.
use_digits <- function(..., digits = getOption("digits")) {
  reject_arguments(...)
  check_number(digits, "digits", 1, 22, whole = TRUE)
  rlang::local_options(digits = digits, .frame = parent.frame())
}

print_logistf_heading <- function(fit) {
  state <- logistf_state_of(fit, rows = FALSE)
  writeLines(c(
    fit_title(state), describe_call(fit$call), describe_outcome(state$model), "", "Coefficients:"
  ))
}

print_logistf_tests <- function(fit, other = NULL) {
  ratio <- test_line("Likelihood ratio test", model_statistic(fit), fit$df)
  writeLines(c("", paste0(ratio, ", n=", format(fit$n)), other))
  unfounded <- fit$terms[which(fit[["penalty_only"]] %||% FALSE)]
  print_notes(c(
    fit$rarelogit[["notes"]], exact_note(fit$terms[fit$method.ci == "Exact"]),
    if (length(unfounded) > 0L) {
      paste(
        "The estimate of", quote_names(unfounded), "comes from the penalty alone: one side expects",
        "under one event (or non-event) and has none. Do not report it as an effect."
      )
    }
  ))
  invisible(fit)
}

test_line <- function(name, statistic, df) {
  paste0(name, "=", format(statistic), " on ", df, " df, p=", format(chi_squared_p(statistic, df)))
}

wald_line <- function(fit) {
  errors <- sqrt(diag(fit$var))
  slopes <- which(fit$rarelogit$model$assign > 0L & errors > 0)
  if (length(slopes) > 0L && length(slopes) == fit$df) {
    # On the scale of correlations, so that the units of the predictors cannot make it singular.
    z <- fit$coefficients[slopes] / errors[slopes]
    correlation <- stats::cov2cor(fit$var[slopes, slopes, drop = FALSE])
    test_line("Wald test", sum(z * solve(correlation, z, tol = 0)), fit$df)
  }
}
