#' Fitted risks and residuals
#'
#' These follow [stats::glm()]. With \eqn{y} the observed proportion, \eqn{p} the fitted risk and
#' \eqn{m} the number of trials times the weight, the residuals are
#' * response: \eqn{y - p};
#' * working: \eqn{(y - p) / \{p (1 - p)\}}{(y - p) / (p (1 - p))};
#' * Pearson: \eqn{(y - p) \sqrt{m / \{p (1 - p)\}}}{(y - p) sqrt(m / (p (1 - p)))};
#' * deviance: the signed root of the row's share of the deviance.
#'
#' @param object A [rarelogit_fit].
#' @param type String. For `residuals()`: `"deviance"`, `"pearson"`, `"working"` or `"response"`.
#'   For `weights()`: `"prior"` for \eqn{m}, or `"working"` for \eqn{m p (1 - p)}.
#' @param ... Must be empty.
#' @return A numeric vector with a value per row, and `NA` for rows left out by `na.exclude`.
#' @examples
#' fit <- logit_firth(low ~ age + smoke, data = MASS::birthwt)
#' head(cbind(risk = fitted(fit), pearson = residuals(fit, "pearson")))
#' @importFrom stats residuals
#' @export
residuals.rarelogit_fit <- function(object, type = c("deviance", "pearson", "working", "response"),
                                    ...) {
  check_fit(object, "object")
  reject_arguments(...)
  type <- check_choice(type, "type", c("deviance", "pearson", "working", "response"))
  y <- object$model$y
  trials <- object$model$trials
  link <- fitted_predictor(object)
  # Split by outcome, so that a row predicted with certainty has its limit and not 0/0. A part is a
  # function of the outcome's share of the row and of its log odds.
  events <- which(y > 0)
  others <- which(y < 1)
  mix <- function(part, combine = `-`) {
    values <- numeric(length(y))
    values[events] <- part(y[events], link[events])
    values[others] <- combine(values[others], part(1 - y[others], -link[others]))
    values
  }
  divergence <- function(share, link) share * (log(share) - stats::plogis(link, log.p = TRUE))
  values <- switch(type,
    response = mix(function(share, link) share / (1 + exp(link))),
    working = mix(function(share, link) share * (1 + exp(-link))),
    pearson = sqrt(trials) * mix(function(share, link) share * exp(-link / 2)),
    deviance = (1 - 2 * (stats::qlogis(y) < link)) *
      sqrt(2 * trials * pmax.int(0, mix(divergence, `+`)))
  )
  if (type == "deviance" || type == "pearson") values[trials == 0] <- 0
  per_row(object, values)
}

#' @rdname residuals.rarelogit_fit
#' @importFrom stats fitted
#' @export
fitted.rarelogit_fit <- function(object, ...) {
  check_fit(object, "object")
  reject_arguments(...)
  held_out <- min(object$model$trials) == 0
  link <- if (held_out) limiting_predictor(object) else fitted_predictor(object)
  per_row(object, stats::plogis(link))
}

#' @rdname residuals.rarelogit_fit
#' @importFrom stats weights
#' @export
weights.rarelogit_fit <- function(object, type = c("prior", "working"), ...) {
  check_fit(object, "object")
  reject_arguments(...)
  weights <- object$model$trials
  if (check_choice(type, "type", c("prior", "working")) == "working") {
    weights <- weights * stats::dlogis(fitted_predictor(object))
  }
  per_row(object, weights)
}
