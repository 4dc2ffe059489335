# Turns the core's answer into logistf's fields. `settings` holds the arguments of `logistf()` that
# are not data, and `source_call`, the call that gave the data.

fit_logistf <- function(model, settings, call) {
  check_number(settings$alpha, "alpha", 0, 1, open = TRUE)
  recipe <- logistf_recipe(model, settings)
  pl <- settings$pl
  positions <- coefficient_positions(model, if (pl) settings$plconf, "plconf")
  request <- list(
    covariance = "augmented", coefficients = positions, test_each = pl,
    chi_squared = if (pl) stats::qchisq(1 - settings$alpha, 1),
    tests = list(which(model$assign > 0L))
  )
  result <- call_rust(rust_infer, model, recipe, request)
  state <- logistf_state(model, recipe, result)
  notes <- c(state$notes, pieces_note(model$names[positions[result$each$in_pieces]]))
  for (kind in names(notes)) warn(notes[[kind]], kind = kind)
  state$notes <- notes
  state$settings <- settings
  fit <- new_logistf(state, result, positions, call)
  if (any(result$each$opposed)) fit <- with_exact_rows(fit, positions[result$each$opposed])
  if (settings$flic) with_flic_intercept(fit) else fit
}

logistf_recipe <- function(model, settings) {
  if (!is.list(settings$modcontrol)) abort("`modcontrol` must come from `logistf.mod.control()`.")
  tau <- settings$modcontrol[["tau"]] %||% 0.5
  check_number(tau, "tau", 0, 100)
  recipe <- likelihood_recipe(if (settings$firth) tau else 0, if (settings$flac) "flac" else "none")
  free <- settings$modcontrol[["terms.fit"]]
  if (!is.null(free)) recipe$held <- held_coefficients(model, free, settings$init)
  recipe
}

# NULL, or the `positions` and `values` of the coefficients that are not estimated.
held_coefficients <- function(model, free, init) {
  count <- length(model$names)
  positions <- setdiff(seq_len(count), coefficient_positions(model, free, "terms.fit"))
  values <- init %||% numeric(count)
  if (!is.numeric(values) || length(values) != count || !all(is.finite(values))) {
    abort("`init` must hold a finite number for each of the ", count, " coefficients.")
  }
  if (length(positions) > 0L) list(positions = positions, values = as.double(values[positions]))
}

free_positions <- function(state) setdiff(seq_along(state$model$names), state[["held"]]$positions)

# As much of a native fit as prediction and tests need.
logistf_state <- function(model, recipe, result) {
  held <- recipe$held
  if (!is.null(held)) result$coefficients[held$positions] <- held$values
  coefficients <- result$coefficients
  names(coefficients) <- model$names
  state <- list(
    coefficients = coefficients, finite_coefficients = result$coefficients,
    linear_predictor = result$linear_predictor, na.action = model$na.action, model = model,
    recipe = recipe, format_version = fit_format_version
  )
  state$held <- held
  add_details.rarelogit_likelihood(state, result)
}

new_logistf <- function(state, result, positions, call) {
  model <- state$model
  settings <- state$settings
  formula <- model$terms
  attributes(formula) <- list(class = "formula", .Environment = attr(formula, ".Environment"))
  precision <- if (is.null(state$divergence)) result$precision else separated_precision(state)
  covariance <- with_unknown_aliased(precision$covariance, state)
  link <- fitted_predictor(state)
  risk <- stats::plogis(link)
  y <- if (identical(model$size, 1)) as.integer(model$y) else model$y
  names(y) <- model$row_names
  fit <- c(
    list(
      coefficients = state$coefficients, alpha = settings$alpha, terms = model$names,
      var = covariance, df = result$df,
      loglik = state$maxima[1L] - c(full = 0, null = result$statistic / 2),
      iter = c(full = state$iterations, null = 0L), n = sum(model$trials), y = y,
      formula = formula, call = call,
      conv = c("LL change" = 0, "max abs score" = 0, "beta change" = 0), firth = settings$firth,
      linear.predictors = link, predict = risk, fitted.values = risk, hat.diag = precision$leverage,
      method = if (settings$firth && !settings$flac) "Penalized ML" else "Standard ML",
      conflev = 1 - settings$alpha, flic = settings$flic, control = settings$control,
      modcontrol = settings$modcontrol, rarelogit = state
    ),
    coefficient_fields(state, result$each, positions, covariance)
  )
  fit$na.action <- model$na.action
  if (settings$model) fit$model <- model.frame.rarelogit_fit(state)
  class(fit) <- c("rarelogit_logistf", "logistf")
  fit
}

separated_precision <- function(state) {
  list(covariance = unname(stats::vcov(state)), leverage = fit_precision(state)$leverage)
}

with_unknown_aliased <- function(covariance, state) {
  aliased <- is.na(state$coefficients)
  if (any(aliased)) covariance[aliased, ] <- covariance[, aliased] <- NA
  covariance
}

# `each` is the core's report on the coefficients at `positions`.
coefficient_fields <- function(state, each, positions, covariance) {
  coefficients <- state$coefficients
  count <- length(coefficients)
  unknown <- coefficients * NA
  estimated <- !is.na(coefficients[positions])
  spread <- function(values) replace(unknown, positions[estimated], values[estimated])
  if (state$settings$pl) {
    method <- "Profile Likelihood"
    fields <- list(
      ci.lower = spread(each$lower), ci.upper = spread(each$upper),
      statistic = spread(each$statistic),
      pl.iter = matrix(0, count, 3L, dimnames = list(NULL, c("Lower", "Upper", "Null model"))),
      pl.conv = matrix(0, count, 4L), betahist = list(lower = list(), upper = list())
    )
  } else {
    method <- "Wald"
    errors <- sqrt(diag(covariance))
    errors[errors == 0] <- NA
    margin <- stats::qnorm(1 - state$settings$alpha / 2) * errors
    fields <- list(
      ci.lower = coefficients - margin, ci.upper = coefficients + margin,
      statistic = (coefficients / errors)^2
    )
  }
  c(fields, list(
    prob = stats::pchisq(fields$statistic, 1, lower.tail = FALSE),
    method.ci = c(method, "-")[1L + is.na(fields$statistic)],
    penalty_only = spread(each$penalty_only) == 1
  ))
}
