#' Assess predicted risks
#'
#' Measures the discrimination, calibration and clinical usefulness of risks from any model. The
#' results are honest only on data that the model has not seen. For the data that it was fitted to,
#' use [validate_fit()].
#'
#' @section Metrics:
#' With \eqn{p} the predicted risk and \eqn{y} the outcome:
#' * `auc`: the chance that an event has a higher risk than a non-event, ties counting half.
#' * `brier`: the mean of \eqn{(p - y)^2}.
#' * `calibration_slope`: \eqn{b} in
#'   \eqn{\mathrm{logit}\, P(y = 1) = a + b\, \mathrm{logit}\, p}{logit P(y = 1) = a + b logit p}.
#'   Below 1, the risks are too extreme. It is infinite if the risks separate the outcome, and `NA`
#'   if they are all equal.
#' * `calibration_intercept`: \eqn{a} with \eqn{b} held at 1. Below 0, the risks are too high.
#' * `calibration_in_the_large`: mean risk minus the event rate, as in [simulate_performance()].
#'   Above 0, the risks are too high. Some authors give this name to the intercept.
#' * `observed_expected`: the number of events over the sum of the risks.
#'
#' The calibration curve is a logistic regression on a restricted cubic spline of
#' \eqn{\mathrm{logit}\, p}{logit p}, with three knots, or four from 100 events and 100 non-events.
#' It runs from the 1st to the 99th percentile of risk. The net benefit of treating those whose risk
#' is at least \eqn{t} is \eqn{(TP - FP\, t / (1 - t)) / n}{(TP - FP t / (1 - t)) / n}.
#'
#' @section Intervals:
#' All are large-sample intervals, and are too narrow with only a handful of events. The AUC has
#' DeLong's variance, on the logit scale. The Brier score and the observed/expected ratio are on the
#' logit and log scales. The slope, intercept and curve have Wald limits.
#'
#' A risk of exactly 0 or 1 has no log odds. If it comes true, it adds nothing to the slope,
#' intercept and curve. If it does not, these are `NA`, with a warning.
#'
#' @param y The outcome, in any form that [logit_ml()] takes.
#' @param risk Numeric vector of probabilities of the event, one per row of `y`. Rows in which
#'   either is missing are left out, with a message.
#' @param weights `NULL`, or a numeric vector: how many individuals each row stands for.
#' @param event The value of `y` that `risk` is the probability of, as in [logit_ml()].
#' @param level Number: the confidence level.
#' @param thresholds Numeric vector of risks between 0 and 1 at which to find net benefit. `NULL`
#'   spreads round numbers over the predicted risks.
#'
#' @return A data frame of class `rarelogit_assessment` with one row: `n`, `events`, and each metric
#'   with its limits as `<metric>_low` and `<metric>_high`. Three attributes are data frames:
#' * `"calibration"`: the curve, as `risk`, `observed`, `conf.low` and `conf.high`.
#' * `"groups"`: up to ten groups by risk, with `n`, `events`, mean `risk` and `observed` rate.
#' * `"net_benefit"`: `threshold`, `net_benefit`, `conf.low`, `conf.high` and `treat_all`.
#'
#' No row of `y` or `risk` is kept, though in tiny data a group can be one individual. See
#' [plot.rarelogit_validation()] for figures.
#' @references DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more
#'   correlated receiver operating characteristic curves. *Biometrics* 44, 837-845.
#'
#'   Vickers AJ, Elkin EB (2006). Decision curve analysis. *Medical Decision Making* 26, 565-574.
#' @family validation
#' @examples
#' fit <- logit_firth(type ~ ., data = MASS::Pima.tr, correction = "flic")
#' risk <- predict(fit, MASS::Pima.te, type = "response")
#' assessment <- assess_predictions(MASS::Pima.te$type, risk)
#' assessment
#' plot(assessment)
#' @export
assess_predictions <- function(y, risk, weights = NULL, event = NULL, level = 0.95,
                               thresholds = NULL) {
  check_number(level, "level", 0, 1, open = TRUE)
  rows <- assessed_rows(y, risk, weights, event)
  thresholds <- risk_thresholds(thresholds, rows$risk, rows$trials)
  found <- call_rust(rust_assess, c(rows, list(thresholds = thresholds)), label = "Assessing")
  z <- stats::qnorm((1 + level) / 2)
  totals <- list(n = sum(rows$trials), events = sum(rows$events))
  curve <- lapply(wald_columns(found$curve, z, "observed"), stats::plogis)
  structure(
    list2DF(c(totals, metric_columns(found$metric, found$scores, z))),
    calibration = list2DF(c(list(risk = stats::plogis(found$grid)), curve)),
    groups = list2DF(found$groups),
    net_benefit = list2DF(c(
      list(threshold = thresholds), wald_columns(found$net_benefit, z, "net_benefit"),
      list(treat_all = found$treat_all)
    )),
    level = level, outcome = rows$outcome, class = c("rarelogit_assessment", "data.frame")
  )
}

assessed_rows <- function(y, risk, weights, event) {
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else plain_matrix(y)
  if (is.data.frame(risk) && length(risk) == 1L) risk <- risk[[1L]]
  if (NCOL(risk) != 1L) abort("`risk` must be one column: the probability of the event.")
  risk <- as_numbers(risk, "risk")
  weights <- as_numbers(weights, "weights")
  if (length(risk) != NROW(y)) {
    abort("`risk` has ", length(risk), " values, but `y` has ", NROW(y), ".")
  }
  check_per_row(weights, length(risk), "weights")
  if (!all(is.finite(weights))) abort("`weights` has missing or infinite values.")
  if (any(risk < 0 | risk > 1, na.rm = TRUE)) {
    abort(
      "`risk` must hold probabilities, but it runs from ", signif(min(risk, na.rm = TRUE), 3),
      " to ", signif(max(risk, na.rm = TRUE), 3), ". Predict with `type = \"response\"`."
    )
  }
  used <- which(!is.na(risk) & rowSums(as.matrix(is.na(y))) == 0)
  if (length(used) == 0L) abort("No row has both `y` and `risk`.")
  if (length(used) < length(risk)) {
    left_out <- count_of(length(risk) - length(used), "row")
    inform("Left out ", left_out, " with a missing `y` or `risk`.", kind = "missing")
    y <- take_rows(y, used)
  }
  rows <- c(list(risk = risk[used]), outcome_counts(y, weights[used], event, "y"))
  check_assessable(rows)
  rows
}

check_assessable <- function(rows) {
  others <- rows$trials - rows$events
  if (!any(rows$events > 0) || !any(others > 0)) {
    abort("`y` must have both events and non-events.", kind = "one_class")
  }
  if (any(rows$risk == 0 & rows$events > 0 | rows$risk == 1 & others > 0)) {
    warn(
      "A `risk` of exactly 0 or 1 had the opposite outcome, so there is no calibration slope, ",
      "intercept or curve.",
      kind = "certainty"
    )
  }
}

risk_thresholds <- function(thresholds, risk, trials) {
  if (is.null(thresholds)) {
    order <- order(risk)
    highest <- risk[order][which.max(cumsum(trials[order]) >= 0.99 * sum(trials))]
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

wald_columns <- function(values, z, name) {
  limits <- lapply(c(0, -z, z), function(multiple) values$estimate + multiple * values$error)
  stats::setNames(limits, c(name, "conf.low", "conf.high"))
}

# Limits are found on a scale that keeps them within the metric's range.
metric_columns <- function(metrics, scores, z) {
  links <- c(auc = "logit", brier = "logit", observed_expected = "log")
  columns <- Map(function(metric, estimate, error) {
    link <- stats::make.link(if (metric %in% names(links)) links[[metric]] else "identity")
    limits <- c(NA_real_, NA_real_)
    if (is.finite(error) && error > 0) {
      centre <- link$linkfun(estimate)
      limits <- link$linkinv(centre + c(-z, z) * error / link$mu.eta(centre))
    }
    stats::setNames(c(estimate, limits), paste0(metric, c("", "_low", "_high")))
  }, metrics, scores$estimate, scores$error, USE.NAMES = FALSE)
  as.list(unlist(columns))
}

assessment_labels <- c(
  auc = "AUC", brier = "Brier score", calibration_slope = "Calibration slope",
  calibration_intercept = "Calibration intercept",
  calibration_in_the_large = "Mean risk - event rate", observed_expected = "Observed / expected"
)

# Rare events make some metrics tiny, so each row has its own number of decimals.
format_metrics <- function(values) {
  largest <- apply(abs(values), 1L, function(row) max(row[is.finite(row)], 1e-4))
  decimals <- pmax(3, 2 - ceiling(log10(largest)))
  values[] <- sprintf("%.*f", decimals, round(values, decimals) + 0)
  noquote(values, right = TRUE)
}

#' @export
print.rarelogit_assessment <- function(x, ...) {
  columns <- outer(names(assessment_labels), c("", "_low", "_high"), paste0)
  outcome <- attr(x, "outcome")
  if (nrow(x) != 1L || is.null(outcome) || !all(columns %in% names(x))) {
    return(NextMethod())
  }
  check_print_arguments(...)
  cat(
    "Risks of ", outcome$event, " (against ", outcome$reference, ") for ", format_count(x$n),
    " individuals, with ", format_count(x$events), " events\n\n",
    sep = ""
  )
  limits <- paste0(c("lower ", "upper "), 100 * attr(x, "level"), "%")
  values <- matrix(
    unlist(unclass(x)[columns]), nrow(columns),
    dimnames = list(unname(assessment_labels), c("estimate", limits))
  )
  print(format_metrics(values))
  invisible(x)
}
