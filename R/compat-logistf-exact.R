# Firth's penalty can make a coefficient significant on the side opposite to the data, as for an
# exposure that no case had. Only there do the drop-ins leave logistf's numbers for exact ones.

# A p-value below 0.05 is read as a finding, whatever the level of the limits beside it.
is_finding <- function(statistic, alpha) {
  !is.na(statistic) & statistic > stats::qchisq(max(alpha, 0.05), 1, lower.tail = FALSE)
}

# The coefficients at `opposed` and the data lie on opposite sides of 0.
with_exact_rows <- function(fit, opposed) {
  rows <- opposed[is_finding(fit$statistic[opposed], fit$alpha)]
  if (length(rows) == 0L) {
    return(fit)
  }
  state <- fit$rarelogit
  exact <- call_rust(rust_infer, state$model, state$recipe, list(
    method = "exact", coefficients = rows, test_each = TRUE,
    chi_squared = stats::qchisq(fit$conflev, 1), tests = list(slope_positions(state))
  ))
  fit$ci.lower[rows] <- exact$each$lower
  fit$ci.upper[rows] <- exact$each$upper
  fit$statistic[rows] <- exact$each$statistic
  fit$prob[rows] <- chi_squared_p(exact$each$statistic, 1)
  fit$method.ci[rows] <- "Exact"
  if (exact$method != "profile") fit$rarelogit$unpenalised_statistic <- exact$statistic
  fit
}

# Those of `positions` whose profile test is a finding on the side opposite to the data.
misleading_positions <- function(state, positions, alpha = state$settings$alpha) {
  ask <- function(...) call_rust(rust_infer, state$model, state$recipe, list(...))$each
  if (length(positions) > 0L) positions <- positions[ask(coefficients = positions)$opposed]
  if (length(positions) == 0L) {
    return(integer())
  }
  positions[is_finding(ask(coefficients = positions, test_each = TRUE)$statistic, alpha)]
}

# `test(method)` tests that each of the `sets` of coefficients is 0. A set that holds a misleading
# coefficient is tested from the data alone.
sound_tests <- function(state, sets, test = function(method) test_sets(state, sets, NULL, method)) {
  tests <- test("profile")
  misleading <- misleading_positions(state, tests[["opposed"]] %||% unique(unlist(sets)))
  if (length(misleading) > 0L) {
    again <- vapply(sets, function(set) any(set %in% misleading), NA)
    exact <- test("exact")
    for (field in c("statistic", "p.value")) tests[[field]][again] <- exact[[field]][again]
    inform(exact_note(state$model$names[misleading]), kind = "method")
  }
  tests
}

exact_note <- function(terms) {
  if (length(terms) > 0L) {
    paste0(
      "Limits and tests of ", quote_names(terms), " come from the data alone (exact mid-p for a ",
      "single coefficient), since the penalised ones point the other way from the data."
    )
  }
}
