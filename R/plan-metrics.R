# What assessment and validation share: thresholds, limits and printing.

assessment_labels <- c(
  auc = "AUC", brier = "Brier score", calibration_slope = "Calibration slope",
  calibration_intercept = "Calibration intercept",
  calibration_in_the_large = "Mean risk - event rate", observed_expected = "Observed / expected"
)

# The median and the 99th percentile in the population.
risk_range <- function(risk, model) {
  weights <- rust_value(rust_population_weights(model))
  weighted_quantiles(risk, weights, c(median = 0.5, highest = 0.99))
}

weighted_quantiles <- function(values, weights, shares) {
  order <- order(values)
  below <- cumsum(weights[order])
  vapply(shares, \(share) values[[order[which.max(below >= share * below[length(below)])]]], 0)
}

risk_thresholds <- function(thresholds, highest) {
  if (is.null(thresholds)) {
    thresholds <- signif(pretty(c(0, max(highest, 1e-6)), 50L), 10L)
    return(thresholds[thresholds > 0 & thresholds < 1])
  }
  valid <- is.numeric(thresholds) && isTRUE(all(thresholds > 0 & thresholds < 1))
  if (!valid || !length(thresholds) %in% 1:1000) {
    abort(
      "`thresholds` must hold 1 to 1,000 risks above 0 and below 1, not ", describe(thresholds), "."
    )
  }
  sort(unique(as.double(thresholds)))
}

# `values` has an `estimate` and its `error`.
wald_columns <- function(values, quantile, name) {
  margin <- quantile * values$error
  columns <- list(values$estimate, values$estimate - margin, values$estimate + margin)
  stats::setNames(columns, c(name, "conf.low", "conf.high"))
}

# Limits are found on a scale that keeps them within the metric's range.
metric_limits <- function(metrics, values, quantile) {
  estimate <- values$estimate
  margin <- replace(quantile * values$error, !is.finite(values$error) | values$error == 0, NA)
  metrics <- rep_len(metrics, length(estimate))
  is_share <- metrics %in% c("auc", "brier")
  is_ratio <- metrics == "observed_expected"
  margin[which(is_share & estimate * (1 - estimate) <= 0 | is_ratio & estimate <= 0)] <- NA
  limit <- function(change) {
    odds <- estimate / (1 - estimate) * exp(change / (estimate * (1 - estimate)))
    ratio <- estimate * exp(change / estimate)
    ifelse(is_share, 1 / (1 + 1 / odds), ifelse(is_ratio, ratio, estimate + change))
  }
  list(conf.low = limit(-margin), conf.high = limit(margin))
}

limit_names <- function(x) paste0(c("lower ", "upper "), 100 * attr(x, "level"), "%")

# Rare events make some metrics tiny, so each row has its own number of decimals.
format_metrics <- function(values) {
  largest <- apply(abs(values), 1L, function(row) max(row[is.finite(row)], 1e-4))
  decimals <- pmax(3, 2 - ceiling(log10(largest)))
  values[] <- sprintf("%.*f", decimals, round(values, decimals) + 0)
  noquote(values, right = TRUE)
}

print_metrics <- function(values, metrics, columns) {
  dimnames(values) <- list(unname(assessment_labels[metrics]), columns)
  print(format_metrics(values))
}
