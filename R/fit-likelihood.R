#' Maximum likelihood logistic regression
#'
#' Gives the estimates of [stats::glm()], except that an estimate which does not exist is reported
#' as infinite rather than as a large number.
#'
#' The estimate maximises
#' \deqn{\ell(\beta) = \sum_i w_i \{y_i \log p_i + (1 - y_i) \log(1 - p_i)\},}{
#'   l(b) = sum w (y log p + (1 - y) log(1 - p)),}
#' where \eqn{p_i} is the inverse logit of \eqn{x_i'\beta}{x'b} plus the offset.
#'
#' When some combination of the predictors separates events from non-events, the likelihood has no
#' maximum. The fit then warns and names the coefficients concerned, which are `Inf` or `-Inf`; the
#' others have their limiting values. A column that is constant, or a combination of earlier ones,
#' gets `NA` and a warning.
#'
#' @param ... The model: either `formula, data, weights, subset, na.action, offset, contrasts` as
#'   in [stats::glm()], or `x, y, weights, offset` with `x` a matrix, sparse matrix or data frame.
#'   `event` names the outcome's level that is modelled. See [model_input], and [study_design] for
#'   `weight_type`, `cluster`, `strata` and `prevalence`.
#' @return A [rarelogit_fit] of subclass `rarelogit_ml`. Its element `separation` is `NULL`, or a
#'   list of `complete` (logical) and `direction` (named, -1, 0 or 1 for each coefficient).
#' @family estimators
#' @examples
#' logit_ml(low ~ age + smoke + ht, data = MASS::birthwt)
#'
#' # The one mother with three premature labours had no event.
#' coef(logit_ml(low ~ factor(ptl), data = MASS::birthwt))
#' @export
logit_ml <- function(...) {
  fit_model(model_data(...), likelihood_recipe(0), match.call())
}

#' Firth's penalised logistic regression
#'
#' Removes the first-order bias of maximum likelihood, and gives finite estimates under separation.
#'
#' The estimate maximises
#' \deqn{\ell(\beta) + \tau \log \det I(\beta),}{l(b) + tau log det I(b),}
#' where \eqn{\ell}{l} is the log-likelihood and \eqn{I = X'WX} the Fisher information, with
#' \eqn{W} the diagonal matrix of \eqn{w_i p_i (1 - p_i)}. It does not depend on the units or origin
#' of a predictor. The function can have several local maxima; the fit is then the highest one
#' found, and says so.
#'
#' The penalty pulls predicted risks towards 1/2. Both corrections make the mean predicted risk
#' equal the event rate:
#' * FLIC keeps the slopes and re-estimates the intercept by maximum likelihood.
#' * FLAC adds each row twice more, once as an event and once not, with weight \eqn{\tau h_i}{tau h}
#'   (\eqn{h_i}{h} is its leverage), and fits maximum likelihood with a separate intercept for the
#'   added rows.
#'
#' @inheritParams logit_ml
#' @param correction String: `"none"`, `"flic"` or `"flac"`. With `prevalence`, which asks for
#'   risks, the default is `"flic"`.
#' @param tau Number from 0 (maximum likelihood) to 100: the penalty's weight. Firth's is 0.5.
#' @return A [rarelogit_fit] of subclass `rarelogit_firth`, with `tau`, `correction` and `maxima`,
#'   the penalised log-likelihood at each local maximum found, highest first. A column that is
#'   constant, or a combination of earlier ones, gets `NA` and a warning.
#' @references Firth D (1993). Bias reduction of maximum likelihood estimates. *Biometrika* 80,
#'   27-38.
#'
#'   Puhr R, Heinze G, Nold M, Lusa L, Geroldinger A (2017). Firth's logistic regression with rare
#'   events: accurate effect estimates and predictions? *Statistics in Medicine* 36, 2302-2317.
#' @family estimators
#' @examples
#' logit_firth(low ~ age + factor(ptl), data = MASS::birthwt)
#'
#' fit <- logit_firth(low ~ age + smoke, data = MASS::birthwt, correction = "flic")
#' c(mean(fitted(fit)), mean(MASS::birthwt$low))
#' @export
logit_firth <- function(..., correction = c("none", "flic", "flac"), tau = 0.5) {
  is_default <- missing(correction)
  correction <- check_choice(correction, "correction", c("none", "flic", "flac"))
  check_number(tau, "tau", 0, 100)
  model <- model_data(...)
  if (correction != "none") refuse_if_matched(model, paste(toupper(correction), "corrects"))
  if (is_default && !is.null(model$study$prevalence)) correction <- "flic"
  fit_model(model, likelihood_recipe(tau, correction), match.call())
}

likelihood_recipe <- function(tau, correction = "none") {
  list(method = "likelihood", tau = tau, correction = if (tau > 0) correction else "none")
}

#' @export
add_details.rarelogit_likelihood <- function(fit, details) {
  estimate <- details$estimate
  fit <- c(fit, list(
    tau = fit$recipe$tau, correction = fit$recipe$correction, maxima = estimate$maxima,
    iterations = estimate$iterations, estimable = estimate$estimable
  ))
  fit <- mark_separation(fit, estimate)
  if (length(fit$estimable) < length(fit$coefficients)) {
    aliased <- setdiff(seq_along(fit$coefficients), fit$estimable)
    fit$coefficients[aliased] <- NA
    fit$notes <- c(fit$notes, aliased = aliased_note(fit$model, aliased))
  }
  if (fit$tau > 0) fit$notes <- c(fit$notes, firth_notes(fit))
  estimator <- if (fit$tau > 0) "rarelogit_firth" else "rarelogit_ml"
  class(fit) <- c(estimator, "rarelogit_likelihood", "rarelogit_fit")
  fit
}

#' @export
fit_title.rarelogit_ml <- function(fit) paste("Maximum likelihood", model_name(fit))

model_name <- function(fit) paste0(if (is_matched(fit$model)) "conditional ", "logistic regression")

#' @export
fit_title.rarelogit_firth <- function(fit) {
  recipe <- fit$recipe
  paste0(
    "Firth ", model_name(fit),
    if (recipe$correction != "none") paste(" with", toupper(recipe$correction)),
    if (recipe$tau != 0.5) sprintf(" (tau = %g)", recipe$tau)
  )
}

#' @export
fitter_name.rarelogit_ml <- function(fit) "logit_ml"

#' @export
fitter_name.rarelogit_firth <- function(fit) "logit_firth"

aliased_note <- function(model, positions) {
  paste0(
    "No estimate for ", quote_names(model$names[positions]), ": constant",
    if (is_matched(model)) " within every matched set", ", or a combination of earlier columns."
  )
}

firth_notes <- function(fit) {
  c(
    one_class = if (has_one_outcome(fit$model)) {
      paste0(
        "The outcome has no ", if (sum(fit$model$events) == 0) "events" else "non-events",
        ". The estimates are finite only because of the penalty."
      )
    },
    maxima = if (length(fit$maxima) > 1L) {
      paste0(
        "The penalised likelihood has ", length(fit$maxima), " local maxima, and this fit is the ",
        "highest. Look for observations with extreme predictor values."
      )
    }
  )
}

mark_separation <- function(fit, estimate) {
  separation <- estimate$separation
  if (is.null(separation)) {
    return(fit)
  }
  direction <- stats::setNames(sign(separation$direction), fit$model$names)
  fit$separation <- list(complete = separation$complete, direction = direction)
  fit$divergence <- separation$direction
  infinite <- direction != 0
  fit$coefficients[infinite] <- Inf * direction[infinite]
  limits <- sprintf("`%s` is %s", names(direction)[infinite], fit$coefficients[infinite])
  fit$notes <- c(fit$notes, separation = paste0(
    if (separation$complete) "Complete" else "Quasi-complete", " separation: ",
    list_some(limits), ". `logit_firth()` gives finite estimates."
  ))
  fit
}
