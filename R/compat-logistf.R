# nolint start: object_name_linter.

#' Replacement for `logistf()`
#'
#' Fits Firth's logistic regression with the arguments, conventions and result of
#' `logistf::logistf()`. For new code, see [logit_firth()]. `vignette("migration")` lists every
#' difference from the original.
#'
#' The estimate maximises \eqn{L(\beta) = \ell(\beta) + \tau \log \det X'WX}. Limits and p-values
#' come from the profile of \eqn{L}, whose penalty always holds every column. With leverages
#' \eqn{h}, weights \eqn{w} and risks \eqn{p}, the covariance is the inverse of
#' \eqn{X' \mathrm{diag}\{(w + 2 \tau h) p (1 - p)\} X}, which is a little smaller than the inverse
#' Fisher information that [logit_firth()] reports.
#'
#' @param formula A model formula. The outcome is any that [logit_firth()] takes.
#' @param data A data frame, or `NULL` for the variables of the formula's environment.
#' @param pl Logical: profile (`TRUE`) or Wald limits and p-values.
#' @param alpha Number between 0 and 1: one minus the confidence level.
#' @param control,plcontrol Accepted and not used: every fit and limit is iterated to convergence.
#' @param modcontrol A list from [logistf.mod.control()].
#' @param firth Logical: `FALSE` gives maximum likelihood.
#' @param init Numeric vector with a value per coefficient: where those outside `terms.fit` are
#'   held. It is not needed as a starting point.
#' @param weights,offset,subset,na.action,contrasts As in [stats::glm()]. Weights are frequencies.
#' @param plconf Positions or names of the coefficients to profile, or `NULL` for all. The others
#'   get `NA`.
#' @param flic Logical: whether to re-estimate the intercept, as [flic()] does.
#' @param model Logical: whether to return the model frame.
#' @param event One value of the outcome: the event, if it is not the second level.
#' @param ... Obsolete and idle arguments, such as `dataout` and `family = binomial`, are ignored.
#'   Any other is an error.
#' @return A list of classes `rarelogit_logistf` and `logistf`:
#' * per coefficient, the named numeric `coefficients`, `ci.lower`, `ci.upper`, `prob` (p-values)
#'   and `statistic` (chi-squared), and the character `terms` (their names) and `method.ci`;
#' * `var`, the covariance matrix; `loglik`, the values of \eqn{L} for the `full` model and the
#'   `null` one without slopes; `df`, the number of slopes; `n`, the sum of the weights;
#' * per row, the numeric `y`, `linear.predictors`, `predict` (risks) and `hat.diag`;
#' * `alpha`, `conflev`, `method`, `firth`, `flic`, `formula`, `call`, `control`, `modcontrol` and
#'   `model`, which record the request, and `rarelogit`, which holds the data for [as_rarelogit()];
#' * `iter`, whose first element counts the iterations. Its second, `conv`, `pl.iter` and `pl.conv`
#'   are placeholders of 0 and `betahist` is empty, since a failure to converge is an error.
#' @references Heinze G, Schemper M (2002). A solution to the problem of separation in logistic
#'   regression. *Statistics in Medicine* 21, 2409-2419.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' summary(fit)
#' exp(cbind(coef(fit), fit$ci.lower, fit$ci.upper))
#' @export
logistf <- function(formula, data = NULL, pl = TRUE, alpha = 0.05, control = NULL,
                    plcontrol = NULL, modcontrol = NULL, firth = TRUE, init = NULL, weights,
                    na.action = NULL, offset, plconf = NULL, flic = FALSE, model = TRUE, ...,
                    subset, contrasts = NULL, event = NULL) {
  if (...length() > 0L) check_idle_arguments(...)
  call <- match.call()
  if (is.character(formula)) formula <- stats::as.formula(formula, parent.frame())
  if (!inherits(formula, "formula")) {
    abort("`formula` must be a formula, not ", describe(formula), ".")
  }
  quoted <- list(
    offset = if (!is.null(call[["offset"]])) rlang::enquo(offset),
    weights = if (!is.null(call[["weights"]])) rlang::enquo(weights),
    subset = if (!is.null(call[["subset"]])) rlang::enquo(subset)
  )
  prepared <- read_formula(formula, data, quoted, na.action, contrasts, event)
  settings <- list(
    pl = as_flag(pl), firth = as_flag(firth), flic = as_flag(flic), model = as_flag(model),
    alpha = alpha, plconf = plconf, init = init, flac = FALSE, source_call = call,
    control = if (is.null(control)) default_controls$fit else control,
    modcontrol = if (is.null(modcontrol)) default_controls$model else modcontrol
  )
  for (flag in c("pl", "firth", "flic", "model")) check_flag(settings[[flag]], flag)
  fit <- fit_logistf(prepared, settings, call)
  fit$formula <- formula
  fit
}

# nolint end

check_idle_arguments <- function(..., family = "binomial") {
  if (!is_logistic_family(family)) abort("`family` can only be binomial with the logit link.")
  idle <- c(
    "dataout", "trControl", "maxiter", "maxit", "maxhs", "maxstep", "epsilon", "beta0", "x", "y",
    "method", "trace"
  )
  unknown <- setdiff(...names(), idle)
  if (length(unknown) > 0L) abort("Unknown argument: ", quote_names(unknown), ".")
}

fit_logistf <- function(model, settings, call) {
  check_number(settings$alpha, "alpha", 0, 1, open = TRUE)
  recipe <- likelihood_recipe(logistf_tau(settings), if (settings$flac) "flac" else "none")
  profiled <- if (settings$pl) coefficient_positions(model, settings$plconf, "plconf")
  recipe$held <- held_coefficients(model, settings)
  found <- infer_free(model, recipe, profiled, 1 - settings$alpha)
  notes <- c(found$state$notes, found$notes)
  for (kind in names(notes)) warn(notes[[kind]], kind = kind)
  found$state$notes <- notes
  found$state$settings <- settings
  fit <- new_logistf(found, profiled, call)
  if (settings$flic) with_flic_intercept(fit) else fit
}

logistf_tau <- function(settings, firth = settings$firth) {
  if (!is.list(settings$modcontrol)) abort("`modcontrol` must come from `logistf.mod.control()`.")
  tau <- settings$modcontrol[["tau"]]
  if (is.null(tau)) tau <- 0.5
  check_number(tau, "tau", 0, 100)
  if (firth) tau else 0
}

# One call for the estimate, its covariance, and the limits and tests of the `profiled` positions.
infer_free <- function(model, recipe, profiled, level) {
  result <- call_rust(rust_infer, model, recipe, list(
    covariance = "augmented", coefficients = profiled, chi_squared = stats::qchisq(level, 1),
    test_each = TRUE, tests = list(which(model$assign > 0L))
  ))
  state <- logistf_state(model, recipe, result)
  each <- result$each
  list(
    state = state,
    precision = if (is.null(state$divergence)) result$precision else separated_precision(state),
    lower = each$lower, upper = each$upper, statistic = each$statistic,
    loglik = state$maxima[1L] - c(full = 0, null = result$statistic / 2),
    df = result$df, notes = pieces_note(model$names[profiled[each$in_pieces]])
  )
}

separated_precision <- function(state) {
  list(covariance = unname(stats::vcov(state)), leverage = fit_precision(state)$leverage)
}

# As much of a native fit as prediction and tests need.
logistf_state <- function(model, recipe, result) {
  coefficients <- result$coefficients
  names(coefficients) <- model$names
  state <- list(
    coefficients = coefficients, finite_coefficients = result$coefficients,
    linear_predictor = result$linear_predictor, na.action = model$na.action, model = model,
    recipe = recipe, format_version = fit_format_version
  )
  state$held <- recipe$held
  add_details.rarelogit_likelihood(state, result)
}

new_logistf <- function(found, profiled, call) {
  state <- found$state
  model <- state$model
  settings <- state$settings
  link <- fitted_predictor(state)
  risk <- stats::plogis(link)
  y <- if (identical(model$size, 1)) as.integer(model$y) else model$y
  names(y) <- model$row_names
  fit <- c(
    list(
      coefficients = state$coefficients, alpha = settings$alpha, terms = model$names,
      var = with_unknown_aliased(found$precision$covariance, state), df = found$df,
      loglik = found$loglik, iter = c(full = state$iterations, null = 0L), n = sum(model$trials),
      y = y, formula = stats::formula(model$terms), call = call,
      conv = c("LL change" = 0, "max abs score" = 0, "beta change" = 0), firth = settings$firth,
      linear.predictors = link, predict = risk, fitted.values = risk,
      hat.diag = found$precision$leverage,
      method = if (settings$firth && !settings$flac) "Penalized ML" else "Standard ML",
      conflev = 1 - settings$alpha, flic = settings$flic, control = settings$control,
      modcontrol = settings$modcontrol, rarelogit = state
    ),
    if (settings$pl) profile_fields(found, profiled) else wald_fields(found, settings$alpha)
  )
  if (settings$model) fit$model <- model.frame.rarelogit_fit(state)
  class(fit) <- c("rarelogit_logistf", "logistf")
  fit
}

with_unknown_aliased <- function(covariance, state) {
  aliased <- is.na(state$coefficients)
  covariance[aliased, ] <- NA
  covariance[, aliased] <- NA
  covariance
}

profile_fields <- function(found, profiled) {
  coefficients <- found$state$coefficients
  count <- length(coefficients)
  spread <- function(values) {
    all <- coefficients * NA
    all[profiled] <- values
    all[is.na(coefficients)] <- NA
    all
  }
  statistic <- spread(found$statistic)
  list(
    ci.lower = spread(found$lower), ci.upper = spread(found$upper), statistic = statistic,
    prob = stats::pchisq(statistic, 1, lower.tail = FALSE),
    method.ci = c("Profile Likelihood", "-")[1L + is.na(statistic)],
    pl.iter = matrix(0, count, 3L, dimnames = list(NULL, c("Lower", "Upper", "Null model"))),
    pl.conv = matrix(0, count, 4L), betahist = list(lower = list(), upper = list())
  )
}

wald_fields <- function(found, alpha) {
  coefficients <- found$state$coefficients
  errors <- sqrt(diag(found$precision$covariance))
  errors[errors == 0] <- NA
  margin <- stats::qnorm(1 - alpha / 2) * errors
  statistic <- (coefficients / errors)^2
  list(
    ci.lower = coefficients - margin, ci.upper = coefficients + margin, statistic = statistic,
    prob = stats::pchisq(statistic, 1, lower.tail = FALSE),
    method.ci = c("Wald", "-")[1L + is.na(statistic)]
  )
}
