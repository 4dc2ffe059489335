#' Replacements for `flic()` and `flac()`
#'
#' Two corrections that make the mean predicted risk of a Firth fit equal the event rate. For new
#' code, see the `correction` of [logit_firth()].
#'
#' `flic()` keeps Firth's slopes, limits and p-values, and re-estimates the intercept by maximum
#' likelihood. `var` is the inverse Fisher information there, and gives the intercept's Wald limits.
#' As in logistf, the intercept's p-value treats the slopes as known, so it may disagree with them.
#'
#' `flac()` adds to each row an event and a non-event of weight \eqn{\tau h}, where \eqn{h} is its
#' leverage, gives these their own intercept, and fits by maximum likelihood.
#'
#' @param formula A model formula, or a fit from [logistf()].
#' @param data A data frame. A fit holds its own.
#' @param model Logical: whether to return the model frame.
#' @param ... With a formula, named arguments of [logistf()]. With a fit, `flac()` takes `pl`,
#'   `plconf` and `alpha`.
#' @param lfobject A fit from [logistf()], in place of `formula`.
#' @return As from [logistf()], with the class `flic` or `flac` in place of `logistf`. For `flac()`,
#'   `loglik` is that of the enlarged data, which are in the data frame `augmented.data`.
#' @references Puhr R, Heinze G, Nold M, Lusa L, Geroldinger A (2017). Firth's logistic regression
#'   with rare events: accurate effect estimates and predictions? *Statistics in Medicine* 36,
#'   2302-2317.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' c(mean(infert$case), mean(fit$predict), mean(flic(fit)$predict), mean(flac(fit)$predict))
#' @rawNamespace S3method(logistf::flic, rarelogit_logistf, flic)
#' @export
flic <- function(formula, data = NULL, model = TRUE, ..., lfobject = formula) {
  if (is_real_logistf(lfobject)) {
    return(call_real_logistf("flic", sys.call(), parent.frame()))
  }
  firth <- lfobject
  if (!inherits(firth, "rarelogit_logistf")) {
    firth <- logistf(formula, data, model = model, ...)
    firth$rarelogit$settings$source_call <- match.call()
  }
  fit <- as_flic(uncorrected(firth))
  fit$call <- match.call()
  fit
}

#' @rdname flic
#' @rawNamespace S3method(logistf::flac, rarelogit_logistf, flac)
#' @export
flac <- function(formula, data = NULL, model = TRUE, ..., lfobject = formula) {
  if (is_real_logistf(lfobject)) {
    return(call_real_logistf("flac", sys.call(), parent.frame()))
  }
  # Only the FLAC fit is profiled.
  start <- function(..., pl = TRUE, plconf = NULL, alpha = 0.05) {
    firth <- lfobject
    if (!inherits(firth, "rarelogit_logistf")) {
      firth <- logistf(formula, data, pl = FALSE, ...)
      firth$rarelogit$settings$source_call <- call
    }
    check_flag(pl, "pl")
    firth <- uncorrected(firth)
    firth$rarelogit$settings[c("pl", "plconf", "alpha", "model", "flac")] <-
      list(pl, plconf, alpha, model, TRUE)
    firth
  }
  call <- match.call()
  firth <- start(...)
  fit <- fit_logistf(firth$rarelogit$model, firth$rarelogit$settings, call)
  fit$hat.diag <- firth$hat.diag
  fit$augmented.data <- augmented_data(firth)
  class(fit) <- c("rarelogit_logistf", "flac")
  fit
}

# The plain Firth fit behind `fit`.
uncorrected <- function(fit) {
  state <- logistf_state_of(fit)
  if (!state$settings$firth) abort("FLIC and FLAC correct a fit with `firth = TRUE`.")
  if (state$correction == "none") {
    return(fit)
  }
  state$settings[c("flic", "flac")] <- FALSE
  fit_logistf(state$model, state$settings, fit$call)
}

# What `logistf(flic = TRUE)` changes in a Firth fit.
with_flic_intercept <- function(fit) {
  state <- fit$rarelogit
  if (state$tau == 0) {
    return(fit)
  }
  shift <- flic_shift(state)
  state$finite_coefficients[1L] <- state$coefficients[1L] <- state$coefficients[[1L]] + shift
  state$linear_predictor <- state$linear_predictor + shift
  state$recipe$correction <- state$correction <- "flic"
  fit$flic <- state$settings$flic <- TRUE
  fit$rarelogit <- state
  fit$coefficients <- state$coefficients
  fit$var <- with_unknown_aliased(fit_precision(state)$covariance, state)
  fit$linear.predictors <- state$linear_predictor
  fit$predict <- fit$fitted.values <- stats::plogis(state$linear_predictor)
  margin <- stats::qnorm(1 - fit$alpha / 2) * sqrt(fit$var[1L, 1L])
  fit$ci.lower[1L] <- fit$coefficients[1L] - margin
  fit$ci.upper[1L] <- fit$coefficients[1L] + margin
  fit$method.ci[1L] <- "Wald"
  fit
}

# The maximum-likelihood intercept with the fit's log odds as the offset.
flic_shift <- function(state) {
  model <- state$model
  if (!model$intercept || 1L %in% state[["held"]]$positions) {
    abort("FLIC needs a model that estimates an intercept.")
  }
  model[c("x", "offset")] <- list(list(), state$linear_predictor)
  call_rust(rust_infer, model, likelihood_recipe(0), list())$coefficients
}

as_flic <- function(firth) {
  fit <- with_flic_intercept(firth)
  state <- fit$rarelogit
  information <- sum(state$model$trials * stats::dlogis(state$linear_predictor))
  fit$statistic[1L] <- fit$coefficients[1L]^2 * information
  fit$prob[1L] <- chi_squared_p(fit$statistic[1L], 1)
  moved <- test_sets(state, list(seq_along(fit$terms)), list(state$finite_coefficients))
  fit$loglik[["full"]] <- moved$loglik - moved$statistic / 2
  class(fit) <- c("rarelogit_logistf", "flic")
  fit
}

augmented_data <- function(firth) {
  model <- firth$rarelogit$model
  n <- length(model$trials)
  pseudo_weights <- firth$rarelogit$tau * firth$hat.diag
  columns <- c(
    take_rows(model$variables, rep(seq_len(n), 3L)),
    list(
      newresp = c(model$y, model$y, 1 - model$y), temp.pseudo = rep(c(0, 1, 1), each = n),
      temp.neww = c(model$trials, pseudo_weights, pseudo_weights)
    )
  )
  structure(columns, class = "data.frame", row.names = seq_len(3L * n))
}
