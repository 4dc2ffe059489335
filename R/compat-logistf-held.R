# Fits in which `terms.fit` holds some coefficients fixed while the penalty keeps their columns.
# They are restricted fits of the whole model, and their tests are differences of its tests.

# NULL, or the `positions` and `values` of the coefficients that are not estimated.
held_coefficients <- function(model, settings) {
  free <- settings$modcontrol[["terms.fit"]]
  if (is.null(free)) {
    return(NULL)
  }
  count <- length(model$names)
  positions <- setdiff(seq_len(count), coefficient_positions(model, free, "terms.fit"))
  values <- if (is.null(settings$init)) numeric(count) else settings$init
  if (!is.numeric(values) || length(values) != count || !all(is.finite(values))) {
    abort("`init` must hold a finite number for each of the ", count, " coefficients.")
  }
  if (length(positions) > 0L) list(positions = positions, values = as.double(values[positions]))
}

# Likelihood-ratio tests that each set of coefficients equals its `values`, by default 0.
test_sets <- function(state, sets, values = lapply(lengths(sets), numeric)) {
  held <- state[["held"]]
  is_free <- lapply(sets, function(set) !set %in% held$positions)
  join <- function(own, is_free, fixed) c(fixed, own[is_free])
  result <- call_rust(rust_infer, state$model, state$recipe, label = "Testing", list(
    tests = Map(join, sets, is_free, list(held$positions)),
    values = Map(join, values, is_free, list(held$values))
  ))
  if (!is.null(held)) {
    result$statistic <- pmax(result$statistic - held$statistic, 0)
    result$df <- result$df - held$df
  }
  c(test_result(result), list(loglik = result$estimate$maxima[1L] - sum(held$statistic) / 2))
}

# What `infer_free()` returns.
infer_held <- function(model, recipe, profiled, level, held) {
  if (recipe$correction == "flac") abort("`terms.fit` cannot be combined with FLAC.")
  request <- list(tests = list(held$positions), values = list(held$values), restricted = TRUE)
  result <- call_rust(rust_infer, model, recipe, request)
  if (!is.null(result$estimate$separation)) {
    abort("With separated data, `terms.fit` needs `firth = TRUE`.", kind = "separation")
  }
  result$coefficients <- replace(result$restricted[, 1L], held$positions, held$values)
  state <- logistf_state(model, recipe, result)
  state$linear_predictor <- limiting_predictor(state)
  state$held <- c(held, result[c("statistic", "df")])
  precision <- call_rust(rust_precision, model, state$finite_coefficients, recipe$tau)
  precision$covariance <- given_held(precision$covariance, state)
  tests <- test_sets(state, c(as.list(profiled), list(which(model$assign > 0L))))
  last <- length(profiled) + 1L
  limits <- held_limits(state, profiled, level, precision$covariance)
  list(
    state = state, precision = precision, lower = limits[1L, ], upper = limits[2L, ],
    statistic = tests$statistic[-last], df = tests$df[last],
    loglik = tests$loglik - c(full = 0, null = sum(tests$statistic[last], na.rm = TRUE) / 2)
  )
}

# The inverse of the free block of the information, with 0 elsewhere.
given_held <- function(covariance, state) {
  for (j in intersect(state[["held"]]$positions, state$estimable)) {
    covariance <- covariance - tcrossprod(covariance[, j]) / covariance[j, j]
    covariance[j, ] <- 0
    covariance[, j] <- 0
  }
  covariance
}

held_limits <- function(state, positions, level, covariance) {
  limits <- function(j) {
    error <- sqrt(covariance[j, j])
    if (!isTRUE(error > 0)) {
      return(c(NA, NA))
    }
    at <- function(errors) state$finite_coefficients[j] + errors * error
    side <- function(sign) {
      excess <- function(errors) {
        sqrt(test_sets(state, list(j), list(at(sign * errors)))$statistic) - critical
      }
      at(sign * stats::uniroot(excess, c(0, 2 * critical), extendInt = "upX", tol = 1e-8)$root)
    }
    c(side(-1), side(1))
  }
  critical <- stats::qnorm((1 + level) / 2)
  vapply(positions, limits, numeric(2L))
}
