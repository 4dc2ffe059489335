# nolint start: object_name_linter.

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
#' @param data A data frame. With a fit it is not needed, and must be the fit's own.
#' @param model Logical: as in [logistf()]. With a fit, the default is that of the fit.
#' @param control,modcontrol,weights,offset,na.action,pl,plconf As in [logistf()].
#' @param ... Further named arguments of [logistf()]. With a fit, only `pl`, `plconf` and `alpha`
#'   can be changed. `flic()` takes them from the fit by default, and `flac()` does not.
#' @param lfobject A fit from [logistf()], in place of `formula`.
#' @return As from [logistf()], with the class `flic` or `flac` in place of `logistf`. For `flac()`,
#'   `loglik` is that of the enlarged data, which are in the data frame `augmented.data` unless
#'   `model` is `FALSE`. For `flic()`, `loglik["full"]` is taken at the new intercept, as in
#'   logistf, but the likelihood-ratio test of the slopes is Firth's.
#' @references Puhr R, Heinze G, Nold M, Lusa L, Geroldinger A (2017). Firth's logistic regression
#'   with rare events: accurate effect estimates and predictions? *Statistics in Medicine* 36,
#'   2302-2317.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' c(mean(infert$case), mean(fit$predict), mean(flic(fit)$predict), mean(flac(fit)$predict))
#' @rawNamespace S3method(logistf::flic, rarelogit_logistf, flic)
#' @export
flic <- function(formula, data = NULL, model = TRUE, control = NULL, modcontrol = NULL, weights,
                 offset, na.action = NULL, ..., lfobject = formula) {
  if (is_real_logistf(lfobject)) {
    return(call_real_logistf("flic", sys.call(), parent.frame()))
  }
  stored_logistf(as_flic(firth_start(lfobject, match.call(), parent.frame())))
}

#' @rdname flic
#' @rawNamespace S3method(logistf::flac, rarelogit_logistf, flac)
#' @export
flac <- function(formula, data = NULL, model = TRUE, control = NULL, modcontrol = NULL, weights,
                 offset, na.action = NULL, pl = TRUE, plconf = NULL, ..., lfobject = formula) {
  if (is_real_logistf(lfobject)) {
    return(call_real_logistf("flac", sys.call(), parent.frame()))
  }
  # Only the FLAC fit is profiled.
  call <- unprofiled <- match.call()
  unprofiled$plconf <- NULL
  unprofiled$pl <- if (!inherits(lfobject, "rarelogit_logistf")) FALSE
  firth <- firth_start(lfobject, unprofiled, parent.frame(), call)
  settings <- firth$rarelogit$settings
  settings[c("pl", "plconf", "flac")] <- list(pl, plconf, TRUE)
  if (is.null(call[["alpha"]])) settings$alpha <- 0.05
  fit <- fit_logistf(firth$rarelogit$model, with_checked_flags(settings), firth$call)
  fit$hat.diag <- firth$hat.diag
  fit$augmented.data <- augmented_data(firth)
  class(fit) <- c("rarelogit_logistf", "flac")
  stored_logistf(fit)
}

# nolint end

# The Firth fit that a `call` of `flic()` or `flac()` corrects. `first` is its formula or fit.
firth_start <- function(first, call, env, shown = call) {
  shown <- logistf_call(shown)
  if (inherits(first, "rarelogit_logistf")) {
    call[[if (is.null(call[["lfobject"]])) "formula" else "lfobject"]] <- NULL
    fit <- do.call(uncorrected, c(list(first), arguments_beside_fit(as.list(call)[-1L], env)))
  } else {
    call[[1L]] <- logistf
    call$lfobject <- NULL
    call$formula <- first
    fit <- uncorrected(eval(call, env))
    fit$rarelogit$settings$source_call <- shown
  }
  fit$call <- shown
  fit
}

# After a fit, logistf's `flac()` takes `data` by position, and its `flic()` takes `model`.
arguments_beside_fit <- function(arguments, env) {
  names(arguments)[names(arguments) == "formula"] <- "data"
  arguments <- arguments[!names(arguments) %in% c("control", "plcontrol", "dataout")]
  fixed <- setdiff(names(arguments), c("data", "model", "pl", "plconf", "alpha"))
  if (length(fixed) > 0L) {
    abort("With a fit, ", quote_names(fixed), " cannot be given. Give a formula and data.")
  }
  values <- lapply(arguments, eval, env)
  names(values)[names(values) == "data" & vapply(values, is.logical, NA)] <- "model"
  values
}

# The plain Firth fit behind `fit`, with its predictors and the settings in `...`.
uncorrected <- function(fit, data = NULL, ...) {
  fit$rarelogit <- state <- logistf_state_of(fit, data = data)
  if (!state$settings$firth) abort("FLIC and FLAC correct a fit with `firth = TRUE`.")
  if (state$correction == "none" && ...length() == 0L) {
    return(fit)
  }
  changes <- list(flic = FALSE, flac = FALSE, ...)
  state$settings[names(changes)] <- changes
  fit_logistf(state$model, with_checked_flags(state$settings), fit$call)
}

# What `logistf(flic = TRUE)` changes in a Firth fit.
with_flic_intercept <- function(fit) {
  state <- fit$rarelogit
  if (state$tau == 0) {
    return(fit)
  }
  state$recipe$correction <- state$correction <- "flic"
  result <- call_rust(rust_infer, state$model, state$recipe, list(covariance = "fisher"))
  state$finite_coefficients[1L] <- state$coefficients[1L] <- intercept <- result$coefficients[1L]
  fit$linear.predictors <- state$linear_predictor <- result$linear_predictor
  fit$flic <- state$settings$flic <- TRUE
  fit$rarelogit <- state
  fit$coefficients <- state$coefficients
  fit$var <- with_unknown_aliased(result$precision$covariance, state)
  fit$predict <- fit$fitted.values <- stats::plogis(state$linear_predictor)
  margin <- stats::qnorm(1 - fit$alpha / 2) * sqrt(fit$var[1L, 1L])
  fit$ci.lower[1L] <- intercept - margin
  fit$ci.upper[1L] <- intercept + margin
  fit$method.ci[1L] <- "Wald"
  fit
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
