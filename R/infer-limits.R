#' Confidence limits
#'
#' Profile-likelihood limits for maximum likelihood and Firth fits. They stay reliable with few
#' events and under separation, where Wald limits do not.
#'
#' The limits of \eqn{\beta_j}{b[j]} are the values \eqn{c} at which
#' \deqn{2 \{L(\hat\beta) - \max_{\beta_j = c} L(\beta)\} = \chi^2_{1, level},}{
#'   2 (max L - max L given b[j] = c) = qchisq(level, 1),}
#' where \eqn{L} is the log-likelihood with the penalty of the whole model. An interval thus
#' excludes 0 exactly when the likelihood-ratio test of [summary()][summary.rarelogit_fit] rejects.
#' The one exception is announced by a warning: Firth's profile can have several peaks, and the
#' limits then enclose all the pieces of the confidence set.
#'
#' A maximum likelihood limit is infinite when the profile never falls far enough. FLAC is profiled
#' on its augmented data. FLIC's slopes have Firth's limits, and its intercept has Wald limits.
#'
#' @param object A fit from [logit_ml()] or [logit_firth()].
#' @param parm Coefficients, as names or positions; the name of a term stands for all its columns.
#'   By default, all.
#' @param level Number between 0 and 1: the confidence level.
#' @param method String: `"profile"` or `"wald"`.
#' @param ... Must be empty.
#' @return A numeric matrix on the log odds scale, with a row per coefficient and a column per
#'   limit. A coefficient that cannot be estimated has `NA`.
#' @references Heinze G, Schemper M (2002). A solution to the problem of separation in logistic
#'   regression. *Statistics in Medicine* 21, 2409-2419.
#' @family inference
#' @examples
#' fit <- logit_firth(low ~ age + smoke + factor(ptl), data = MASS::birthwt)
#' confint(fit)
#' exp(confint(fit, "smoke", level = 0.9))
#' @importFrom stats confint
#' @export
confint.rarelogit_fit <- function(object, parm = NULL, level = 0.95,
                                  method = c("profile", "wald"), ...) {
  require_likelihood(object, "Confidence limits")
  reject_arguments(...)
  positions <- coefficient_positions(object$model, parm)
  found <- infer_coefficients(object, positions, level, method, wanted = "limits")
  announce_caveats(object, found)
  matrix(
    c(found$conf.low, found$conf.high),
    ncol = 2L, dimnames = list(found$term, limit_labels(level))
  )
}

limit_labels <- function(level) paste(signif(50 * (1 + c(-level, level)), 10L), "%")

# The columns of `tidy()` for the coefficients at `positions`, NA where not `wanted`, with `notes`
# on them. "model" asks for `model_test`, the likelihood-ratio test of all slopes.
infer_coefficients <- function(fit, positions, level, method, wanted) {
  check_number(level, "level", 0, 1, open = TRUE)
  method <- check_choice(method, "method", c("profile", "wald"))
  none <- rep(NA_real_, length(positions))
  found <- list(
    term = fit$model$names[positions], estimate = unname(fit$coefficients[positions]),
    std.error = none, statistic = none, p.value = none, conf.low = none, conf.high = none
  )
  if (!inherits(fit, "rarelogit_likelihood")) {
    return(found)
  }
  # FLIC's intercept maximises no joint likelihood, so it has no profile.
  by_wald <- method == "wald" | (positions == 1L & fit$correction == "flic")
  profiled <- which(!by_wald & !is.na(found$estimate))
  limited <- if ("limits" %in% wanted) profiled
  tested <- if ("tests" %in% wanted) profiled
  with_errors <- "errors" %in% wanted || any(by_wald)
  tests <- c(as.list(positions[tested]), if ("model" %in% wanted) list(slope_positions(fit)))
  # This fits the model again, which standard errors alone do not need.
  result <- if (length(limited) + length(tests) > 0L) {
    call_rust(rust_infer, fit$model, fit$recipe, label = "Profiling", list(
      limits = positions[limited], chi_squared = stats::qchisq(level, 1), tests = tests,
      covariance = if (with_errors && is.null(fit$divergence)) "fisher",
      start = if (is_only_maximum(fit)) fit$finite_coefficients
    ))
  }
  if (with_errors) {
    covariance <- result$precision$covariance %||% stats::vcov(fit)
    found$std.error <- sqrt(covariance[cbind(positions, positions)])
    found$std.error[!is.finite(found$estimate)] <- NA
  }
  if ("limits" %in% wanted) {
    margin <- stats::qnorm((1 + level) / 2) * found$std.error
    found$conf.low <- replace(found$estimate - margin, limited, result$lower)
    found$conf.high <- replace(found$estimate + margin, limited, result$upper)
    found$notes <- pieces_note(found$term[limited[result$in_pieces]])
  }
  if ("tests" %in% wanted) {
    wald <- (found$estimate / found$std.error)^2
    found$statistic <- replace(wald, tested, result$statistic[seq_along(tested)])
    found$p.value <- chi_squared_p(found$statistic, 1)
  }
  if ("model" %in% wanted) found$model_test <- test_result(result, length(tested) + 1L)
  found
}

# FLAC's `maxima` are those of its refit, and say nothing of the Firth fit that comes first.
is_only_maximum <- function(fit) {
  is.null(fit$divergence) && length(fit$maxima) == 1L && fit$correction != "flac"
}

slope_positions <- function(fit) which(fit$model$assign > 0L)

# The upper tail keeps tiny values exact. Without degrees of freedom there is no test.
chi_squared_p <- function(statistic, df) {
  replace(stats::pchisq(statistic, df, lower.tail = FALSE), df == 0, NA)
}

test_result <- function(result, which = seq_along(result$df)) {
  df <- result$df[which]
  statistic <- replace(result$statistic[which], df == 0, NA)
  list(statistic = statistic, df = df, p.value = chi_squared_p(statistic, df))
}

pieces_note <- function(terms) {
  if (length(terms) > 0L) {
    c(pieces = paste0(
      "The confidence set of ", quote_names(terms), " is in separate pieces, and the limits ",
      "enclose them all. `plot(profile(fit))` shows the gaps."
    ))
  }
}

# For results that have no place to print a note.
announce_caveats <- function(fit, found) {
  for (note in found$notes) warn(note, kind = "pieces")
  if (is_selected(fit)) inform(selection_caveat, kind = "selection")
}
