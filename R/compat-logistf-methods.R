# nolint start: object_name_linter.

#' Methods for `logistf()`, `flic()` and `flac()` fits
#'
#' Standard errors come from the fit's `var`. `extractAIC()` is \eqn{k \cdot df} less the
#' likelihood-ratio statistic of all slopes, so smaller is better. The Wald test that `summary()`
#' prints is of the slopes alone.
#'
#' @param object,x,fit A fit from [logistf()], [flic()] or [flac()].
#' @param newdata A data frame, or `NULL` for the rows of the fit.
#' @param type String: `"link"` for log odds, `"response"` for risks, or `"terms"` for each term's
#'   share of the log odds.
#' @param flic Logical: whether to predict with the intercept of [flic()].
#' @param se.fit Logical: whether to add standard errors, or for risks Wald limits at the fit's
#'   level, which are built on the log-odds scale.
#' @param reference Numeric vector named by coefficients: for `"terms"`, the values of columns at
#'   which their share is 0. The default is their means.
#' @param na.action,scale Not used. Rows of `newdata` with missing values get `NA`.
#' @param parm Positions or names of coefficients, or `NULL` for all.
#' @param level Number between 0 and 1: the confidence level, by default that of the fit.
#' @param exp Logical: whether to give limits of odds ratios.
#' @param k Number: the price of a degree of freedom.
#' @param ... For `predict()`, `offset` as in [predict.rarelogit_fit()]. Otherwise ignored.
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
  check_flag(se.fit, "se.fit")
  check_flag(flic, "flic")
  if (flic && !object$flic) object <- with_flic_intercept(uncorrected(object))
  state <- logistf_state_of(object)
  # Packages that differentiate predictions change `coefficients`.
  finite <- is.finite(object$coefficients)
  state$finite_coefficients[finite] <- object$coefficients[finite]
  rows <- prediction_rows(state, newdata, list(...)[["offset"]])
  covariance <- if (is.null(state$divergence)) object$var else finite_covariance(state)
  covariance[is.na(covariance)] <- 0
  if (type == "terms") {
    return(logistf_terms(state, rows, reference, if (se.fit) covariance))
  }
  link <- limiting_predictor(state, rows)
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
  check_number(level, "level", 0, 1, open = TRUE)
  check_flag(exp, "exp")
  state <- logistf_state_of(object)
  positions <- coefficient_positions(state$model, parm)
  is_stored <- abs(level - object$conflev) < 1e-12 &&
    (is.null(parm) || !anyNA(object$ci.lower[positions]))
  if (!is_stored) {
    state$settings$alpha <- 1 - level
    if (!is.null(parm)) state$settings$plconf <- positions
    object <- fit_logistf(state$model, state$settings, object$call)
  }
  limits <- cbind(object$ci.lower, object$ci.upper)[positions, , drop = FALSE]
  colnames(limits) <- paste0(c("Lower ", "Upper "), 100 * level, "%")
  if (exp) base::exp(limits) else limits
}

#' @rdname predict.rarelogit_logistf
#' @export
vcov.rarelogit_logistf <- function(object, ...) {
  structure(object$var, dimnames = list(object$terms, object$terms))
}

#' @rdname predict.rarelogit_logistf
#' @importFrom stats extractAIC
#' @export
extractAIC.rarelogit_logistf <- function(fit, scale, k = 2, ...) {
  c(fit$df, k * fit$df - model_statistic(fit))
}

model_statistic <- function(fit) 2 * (fit$loglik[["full"]] - fit$loglik[["null"]])

#' @rdname predict.rarelogit_logistf
#' @export
print.rarelogit_logistf <- function(x, ...) {
  print_logistf_heading(x)
  print(x$coefficients)
  print_logistf_tests(x)
}

#' @rdname predict.rarelogit_logistf
#' @export
summary.rarelogit_logistf <- function(object, ...) {
  print_logistf_heading(object)
  table <- cbind(
    object$coefficients, sqrt(diag(object$var)), object$ci.lower, object$ci.upper,
    object$statistic, object$prob, match(object$method.ci, c("Wald", "Profile Likelihood", "-"))
  )
  colnames(table) <- c(
    "coef", "se(coef)", paste(c("lower", "upper"), object$conflev), "Chisq", "p", "method"
  )
  print(table)
  cat("\nmethod: 1 is Wald, 2 is profile likelihood, 3 is none\n")
  print_logistf_tests(object, wald_line(object))
}

print_logistf_heading <- function(fit) {
  state <- logistf_state_of(fit)
  writeLines(c(
    fit_title(state), describe_call(fit$call), describe_outcome(state$model), "", "Coefficients:"
  ))
}

print_logistf_tests <- function(fit, other = NULL) {
  ratio <- test_line("Likelihood ratio test", model_statistic(fit), fit$df)
  writeLines(c("", paste0(ratio, ", n=", format(fit$n)), other))
  print_notes(fit$rarelogit[["notes"]])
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
