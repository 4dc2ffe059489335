# Robust covariances, through the sandwich package, which sets these names and arguments.
# nolint start: object_name_linter.

#' @exportS3Method sandwich::estfun
estfun.rarelogit_fit <- function(x, ...) {
  reject_arguments(...)
  scores <- sound_scores(x)
  rownames(scores) <- x$model$row_names
  stats::naresid(x$na.action, scores)
}

#' @exportS3Method sandwich::bread
bread.rarelogit_fit <- function(x, ...) {
  reject_arguments(...)
  require_likelihood(x, "Robust standard errors")
  refuse_separated(x)
  stats::vcov(x, "model", complete = FALSE) * length(x$model$trials)
}

# The default method resamples through `subset`, which counts the rows given and not those used.
# That for `glm` takes a fitter, so it gets a stand-in whose outcome is the number of the row.
#' @exportS3Method sandwich::vcovBS
vcovBS.rarelogit_fit <- function(x, cluster = NULL, R = 250, ...) {
  reject_arguments(..., .harmless = c("start", "type", "fix", "use", "applyfun", "cores", "center"))
  sound_scores(x)
  n <- length(x$model$trials)
  refit <- function(y, weights, ...) {
    times <- replace(numeric(n), sort(unique(y)), rowsum(weights, y))
    model <- x$model
    model[c("events", "trials")] <- list(model$events * times, model$trials * times)
    fit <- quietly(fit_model(model, x$recipe))
    if (!is.null(fit$separation)) {
      abort(
        "A resample is separated, so its estimates are infinite. ",
        "Use `sandwich::vcovHC()` or `sandwich::vcovCL()`.",
        kind = "separation"
      )
    }
    fit
  }
  stand_in <- list(
    coefficients = x$coefficients, x = matrix(0, n, 0L), y = seq_len(n), prior.weights = rep(1, n),
    terms = if (!is.null(x$model$terms)) stats::terms(x), call = stats::getCall(x),
    na.action = x$na.action, method = refit
  )
  sandwich::vcovBS(structure(stand_in, class = c("glm", "lm")), cluster, R, ...)
}

# nolint end

# The score of each row, if a variance can be estimated from them.
sound_scores <- function(fit) {
  require_likelihood(fit, "Robust standard errors")
  refuse_separated(fit)
  model <- fit$model
  x <- dense_design(model)[, fit$estimable, drop = FALSE]
  refuse_few_rows(fit, x)
  (model$events - model$trials * stats::plogis(fit$linear_predictor)) * x
}

# With no event among the exposed, their residuals are all small, and so is the variance.
refuse_separated <- function(fit) {
  refuse_matched_rows(fit$model, "Robust standard errors")
  direction <- check_separation(fit)$direction
  if (any(direction != 0)) {
    abort(
      "Infinite maximum likelihood estimates have no robust standard errors, with or without a ",
      "penalty. The data are separated by ", quote_names(names(direction)[direction != 0]),
      ". Use the limits of `summary(logit_firth())`.",
      kind = "separation"
    )
  }
}

# The fewest rows, in the outcome's rarer class and behind one coefficient, at which a test at 0.05
# rejects a true null no more than about 9% of the time. A penalty needs more, as it raises the
# estimate of a rare exposure and lowers its residuals.
fewest_rows <- list(ml = c(outcome = 10, column = 3), penalised = c(outcome = 20, column = 10))

refuse_few_rows <- function(fit, x) {
  model <- fit$model
  is_ml <- inherits(fit, "rarelogit_ml")
  needed <- fewest_rows[[if (is_ml) "ml" else "penalised"]]
  refuse <- function(kind, ...) {
    abort(
      ..., ". Robust standard errors need ", needed[[kind]],
      if (!is_ml) paste0(" (", fewest_rows$ml[[kind]], " for `logit_ml()`)"),
      ", or they find effects that are not there. Use the limits of `summary()`.",
      kind = "unavailable"
    )
  }
  counts <- c(events = sum(model$events > 0), "non-events" = sum(model$events < model$trials))
  if (min(counts) < needed[["outcome"]]) {
    refuse("outcome", "The number of rows with ", names(which.min(counts)), " is ", min(counts))
  }
  covariance <- stats::vcov(fit, "model", complete = FALSE)
  rows <- rust_value(rust_rows_behind(x, model, fit$linear_predictor, covariance))
  few <- which(rows < needed[["column"]] & model$assign[fit$estimable] > 0L)
  if (length(few) > 0L) {
    refuse(
      "column", "The variance of ", quote_names(colnames(x)[few]), " rests on too few rows with ",
      "events or non-events: about ", list_some(rows[few], 6L)
    )
  }
}
