# A pilot as a population: its rows are the case mix, and its coefficients the truth.

pilot_study <- function(pilot, predictors, events_fraction, auc) {
  parts <- if (is.object(pilot)) fitted_pilot(pilot) else listed_pilot(pilot)
  population <- pilot_population(parts, needs_intercept = is.null(events_fraction))
  count <- length(population$beta)
  if (!is.null(predictors) && predictors != count) {
    abort("`predictors` is ", predictors, ", but `pilot` has ", count, ". Leave it out.")
  }
  truth <- rust_value(rust_population_truth(population))
  if (is.null(events_fraction) && !isTRUE(rarer_fraction(truth$events_fraction) >= 1e-6)) {
    abort("The coefficients of `pilot` give everyone a risk of almost 0, or almost 1.")
  }
  if (!is.null(events_fraction) || !is.null(auc)) {
    fraction <- events_fraction %||% truth$events_fraction
    population <- rescale_population(population, fraction, auc, "the case mix of `pilot`")
    truth <- rust_value(rust_population_truth(population))
  }
  if (!isTRUE(truth$auc > 0.5 + 1e-6 && truth$auc < 1 - 1e-6)) {
    abort("The coefficients of `pilot` give an AUC of ", signif(truth$auc, 3), ". Give `auc`.")
  }
  c(list(predictors = as.double(count)), truth, list(population = population))
}

# Both kinds of pilot become a model matrix `x`, `coefficients` named as its columns, and `weights`.
fitted_pilot <- function(fit) {
  if (inherits(fit, "glm") && identical(fit$family$link, "logit")) {
    x <- stats::model.matrix(fit)
    counts <- cbind(fit$y, 1 - fit$y) * fit$prior.weights
    check_pilot_fit(fit$offset, check_separation(x = x, y = counts, intercept = FALSE)$separated)
    return(list(x = x, coefficients = stats::coef(fit), weights = fit$prior.weights))
  }
  if (!any(startsWith(class(fit), "rarelogit_"))) {
    abort(
      "`pilot` must be a logistic model or `list(data = , coefficients = )`, not ",
      describe(fit), "."
    )
  }
  fit <- as_rarelogit(fit)
  estimates <- stats::coef(fit)
  check_pilot_fit(fit$model$offset, any(is.infinite(estimates)))
  # Predictors that selection dropped were candidates too, and will be again.
  model <- whole_procedure(fit)$model
  coefficients <- stats::setNames(numeric(length(model$names)), model$names)
  coefficients[names(estimates)] <- estimates
  list(x = as.matrix(design_matrix(model)), coefficients = coefficients, weights = model$trials)
}

check_pilot_fit <- function(offset, separated) {
  if (any(offset != 0)) abort("`pilot` must not have an offset.")
  if (separated) {
    abort("`pilot` is separated, so some estimates are infinite. Fit it with `logit_firth()`.")
  }
}

listed_pilot <- function(pilot) {
  data <- if (is.list(pilot)) pilot[["data"]] %||% pilot[["x"]]
  coefficients <- if (is.list(pilot)) pilot[["coefficients"]]
  if (is.null(dim(data)) || !is.numeric(coefficients) || !all(is.finite(coefficients))) {
    abort(
      "`pilot` must be a logistic model, or `list(data = , coefficients = )` with a matrix or ",
      "data frame of predictors and a vector of finite numbers."
    )
  }
  by_name <- !is.null(colnames(data)) && all(nzchar(rlang::names2(coefficients)))
  if (by_name) {
    # An outcome or identifier beside the predictors must not cost rows or be expanded.
    bare <- sub("^`", "", names(coefficients))
    is_used <- vapply(colnames(data), function(name) any(startsWith(bare, name)), NA)
    data <- data[, is_used, drop = FALSE]
  }
  model <- model_data(x = data, y = rep_len(0:1, nrow(data)), na.action = stats::na.omit)
  x <- as.matrix(design_matrix(model))
  if (!by_name) {
    if (!(ncol(x) - length(coefficients)) %in% 0:1) {
      abort(
        "`pilot` has ", length(coefficients), " coefficients for ", ncol(x) - 1L,
        " columns of predictors: ", quote_names(colnames(x)[-1L]), "."
      )
    }
    names(coefficients) <- utils::tail(colnames(x), length(coefficients))
  }
  list(x = x, coefficients = coefficients, weights = rep(1, nrow(x)))
}

pilot_population <- function(parts, needs_intercept) {
  coefficients <- parts$coefficients[!is.na(parts$coefficients)]
  unknown <- setdiff(names(coefficients), colnames(parts$x))
  if (length(unknown) > 0L) {
    abort("`pilot` has coefficients but no columns for ", quote_names(unknown), ".")
  }
  is_intercept <- names(coefficients) == "(Intercept)"
  if (needs_intercept && !any(is_intercept)) {
    abort("`pilot` has no intercept, so give `events_fraction`.")
  }
  beta <- coefficients[!is_intercept]
  x <- parts$x[parts$weights > 0, names(beta), drop = FALSE]
  varies <- apply(x, 2L, function(column) any(column != column[1L]))
  if (!any(varies & beta != 0)) {
    abort("`pilot` must have a predictor that varies and has a coefficient other than 0.")
  }
  list(
    family = "observed", x = matrix(as.double(x[, varies]), nrow(x)),
    weights = as.double(parts$weights[parts$weights > 0]),
    intercept = sum(coefficients[is_intercept], (x[1L, ] * beta)[!varies]),
    beta = as.double(beta[varies])
  )
}
