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
#' @param ... Ignored.
#' @return A numeric vector with a value per row, and `NA` for rows left out by `na.exclude`.
#' @examples
#' fit <- logit_firth(low ~ age + smoke, data = MASS::birthwt)
#' head(cbind(risk = fitted(fit), pearson = residuals(fit, "pearson")))
#' @importFrom stats residuals
#' @export
residuals.rarelogit_fit <- function(object, type = c("deviance", "pearson", "working", "response"),
                                    ...) {
  check_fit(object, "object")
  type <- check_choice(type, "type", c("deviance", "pearson", "working", "response"))
  y <- object$model$y
  trials <- object$model$trials
  link <- limiting_predictor(object)
  # Split by outcome, so that a row predicted with certainty has its limit and not 0/0.
  mix <- function(event, other) ifelse(y > 0, y * event, 0) + ifelse(y < 1, (1 - y) * other, 0)
  difference <- mix(stats::plogis(-link), -stats::plogis(link))
  values <- switch(type,
    response = difference,
    working = mix(1 + exp(-link), -1 - exp(link)),
    pearson = sqrt(trials) * mix(exp(-link / 2), -exp(link / 2)),
    deviance = sign(difference) * sqrt(2 * trials * pmax(0, mix(
      log(y) - stats::plogis(link, log.p = TRUE), log1p(-y) - stats::plogis(-link, log.p = TRUE)
    )))
  )
  if (type %in% c("deviance", "pearson")) values[trials == 0] <- 0
  per_row(object, values)
}

#' @rdname residuals.rarelogit_fit
#' @importFrom stats fitted
#' @export
fitted.rarelogit_fit <- function(object, ...) {
  check_fit(object, "object")
  per_row(object, stats::plogis(limiting_predictor(object)))
}

#' @rdname residuals.rarelogit_fit
#' @importFrom stats weights
#' @export
weights.rarelogit_fit <- function(object, type = c("prior", "working"), ...) {
  check_fit(object, "object")
  weights <- object$model$trials
  if (check_choice(type, "type", c("prior", "working")) == "working") {
    weights <- weights * stats::dlogis(limiting_predictor(object))
  }
  per_row(object, weights)
}
