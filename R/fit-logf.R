#' Logistic regression with log-F priors
#'
#' Shrinks each odds ratio towards 1 by a weak prior, which keeps it finite under separation. Unlike
#' Firth's penalty, the prior does not invent an effect where the data are silent: one exposed
#' non-case gives an odds ratio near 1, however rare the events are.
#'
#' The estimate maximises
#' \deqn{\ell(\beta) + \sum_j m_j \{\beta_j / 2 - \log(1 + e^{\beta_j})\},}{
#'   l(b) + sum m (b / 2 - log(1 + exp(b))),}
#' where \eqn{\ell}{l} is the log-likelihood. This is maximum likelihood with one added record per
#' slope: \eqn{m / 2} events in \eqn{m} trials, with 1 in that column and 0 in all the others. The
#' records are never counted, resampled or scored. The intercept has no prior, so the mean predicted
#' risk equals the event rate. There is only one maximum.
#'
#' | `m` | 95% of the prior is on odds ratios |
#' |---|---|
#' | 1 | from 1/648 to 648 |
#' | 2 | from 1/39 to 39 |
#' | 4 | from 1/9.6 to 9.6 |
#'
#' The prior is on the odds ratio **per unit** of each column, so the result depends on units and on
#' the reference level. Give a continuous predictor a unit that matters, such as ten years of age.
#'
#' Limits and tests come from the profile of the penalised likelihood, and standard errors include
#' the prior's curvature. A slope with a prior has an estimate even if its column is constant or
#' aliased.
#'
#' @inheritParams logit_ml
#' @param m Numeric, from 0 (no prior) to 10,000: one number for every slope, or numbers named by
#'   terms or columns, with 1 for the rest.
#' @param prior_limit In place of `m`, and in the same forms: the odds ratio, above 1, at the upper
#'   end of the prior's 95% range. `Inf` is no prior.
#' @return A [rarelogit_fit] of subclass `rarelogit_logf`, with `m`: a numeric vector named by the
#'   slopes. Slopes without a prior can be infinite or `NA`, as in [logit_ml()].
#' @references Greenland S, Mansournia MA (2015). Penalization, bias reduction, and default priors
#'   in logistic and related categorical and survival regressions. *Statistics in Medicine* 34,
#'   3133-3143.
#' @family estimators
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race), ptl = factor(ptl))
#' fit <- logit_logf(low ~ race + smoke + ptl + ht, data = births)
#' odds_ratios(fit)
#'
#' logit_logf(low ~ I(age / 10) + ptl, data = births, prior_limit = c(ptl = 16))
#' @export
logit_logf <- function(..., m = 1, prior_limit = NULL) {
  if (!is.null(prior_limit)) {
    if (!missing(m)) abort("Give `m` or `prior_limit`, not both.")
    m <- m_of_limit(prior_limit)
  }
  model <- model_data(...)
  recipe <- c(
    list(method = "logf", tau = 0, correction = "none"),
    logf_priors(model, m, if (is.null(prior_limit)) "m" else "prior_limit")
  )
  fit_model(model, recipe, match.call())
}

largest_m <- 1e4

# `m` for each predictor column, by name, and the `default_m` of columns that are added later.
logf_priors <- function(model, m, argument = "m") {
  is_valid <- is.numeric(m) && length(m) > 0L && !anyNA(m) && all(m >= 0 & m <= largest_m)
  if (!is_valid || (length(m) > 1L && is.null(names(m)))) {
    abort(
      "`", argument, "` must be one number, or numbers named by terms",
      if (argument == "m") paste(", from 0 to", format_count(largest_m)), "."
    )
  }
  default <- if (is.null(names(m))) as.double(m) else 1
  priors <- rep(default, length(model$names) - model$intercept)
  names(priors) <- model$names[model$assign > 0L]
  if (!is.null(names(m))) {
    columns <- named_columns(model, names(m), argument)
    priors[unlist(columns)] <- rep(m, lengths(columns))
  }
  list(m = priors, default_m = default)
}

# The recipe for a model with these predictor columns. Only a log-F prior depends on them.
recipe_for_columns <- function(recipe, columns) {
  if (!is.null(recipe[["m"]])) {
    m <- recipe$m[match(unordered(columns), unordered(names(recipe$m)))]
    recipe$m <- stats::setNames(replace(m, is.na(m), recipe$default_m), columns)
  }
  recipe
}

limit_of_m <- function(m) stats::qf(0.975, m, m)

m_of_limit <- function(limits) {
  least <- limit_of_m(largest_m)
  if (!is.numeric(limits) || anyNA(limits) || any(limits < least)) {
    abort("`prior_limit` must hold odds ratios of at least ", signif(least, 3L), ".")
  }
  vapply(limits, FUN.VALUE = 0, function(limit) {
    miss <- function(log_m) stats::pf(limit, exp(log_m), exp(log_m)) - 0.975
    if (limit == Inf) 0 else exp(stats::uniroot(miss, log(c(1e-3, largest_m)), tol = 1e-12)$root)
  })
}

#' @export
add_details.rarelogit_logf <- function(fit, details) {
  fit <- add_details.rarelogit_likelihood(fit, details)
  fit$m <- fit$recipe$m
  class(fit)[1L] <- "rarelogit_logf"
  fit
}

#' @export
fit_title.rarelogit_logf <- function(fit) {
  paste(
    if (is_matched(fit$model)) "Conditional logistic" else "Logistic",
    "regression with log-F priors"
  )
}

#' @export
fitter_name.rarelogit_logf <- function(fit) "logit_logf"

#' @export
fit_tuning.rarelogit_logf <- function(fit) {
  m <- fit$recipe$m
  lines <- vapply(unique(m), FUN.VALUE = "", function(value) {
    slopes <- if (all(m == value)) "each slope" else quote_names(names(m)[m == value])
    if (value == 0) {
      return(paste("No prior on", slopes))
    }
    limit <- format(signif(limit_of_m(value), 3L))
    sprintf(
      "Prior on %1$s: log-F(%3$.3g, %3$.3g), 95%% on odds ratios from 1/%2$s to %2$s per unit",
      slopes, limit, value
    )
  })
  if (length(lines) > 0L) strwrap(lines, 100L, exdent = 2L)
}
