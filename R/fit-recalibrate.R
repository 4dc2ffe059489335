#' Recalibrate a model for a new setting
#'
#' Keeps the model's predictors and their relative weights, and corrects its risks with data from
#' the setting where it will be used. The new log odds are \eqn{a + b\,\eta}{a + b eta}, where
#' \eqn{\eta}{eta} is the fit's log odds, and \eqn{a} and \eqn{b} are estimated by maximum
#' likelihood. An offset is left as it is.
#'
#' The result is calibrated on `newdata` by construction, so assess it on other data. The slope
#' needs many more events than the intercept: look at its limits in [assess_predictions()] first.
#'
#' @param fit A [rarelogit_fit]. It may be pooled, or stripped of its data.
#' @param newdata A data frame with the predictors and the outcome, or a matrix of predictors. Rows
#'   with missing values are left out, with a message.
#' @param update String: `"intercept"` holds \eqn{b} at 1, and `"slope"` estimates both.
#' @param y The outcome, if the formula does not find it in `newdata`.
#' @param weights `NULL`, or counts or sampling weights, looked up in `newdata`.
#' @param prevalence `NULL`, or the risk in the new population if `newdata` is a case-control sample
#'   from it.
#' @param offset As in [predict()][predict.rarelogit_fit].
#' @return A [rarelogit_fit] of subclass `rarelogit_recalibrated` with no rows of data, for
#'   `coef()`, `tidy()`, `predict()` and [risk_equation()]. Its element `recalibration` is the
#'   numeric vector of `intercept` (\eqn{a}) and `slope` (\eqn{b}). It has no standard errors.
#' @family validation
#' @examples
#' fit <- logit_firth(type ~ glu + bmi + age, data = MASS::Pima.tr)
#' recalibrate(fit, MASS::Pima.te, update = "slope")
#' @export
recalibrate <- function(fit, newdata, update = c("intercept", "slope"), y = NULL, weights = NULL,
                        prevalence = NULL, offset = NULL) {
  if (!inherits(fit, "rarelogit_fit")) fit <- as_rarelogit(fit)
  update <- check_choice(update, "update", c("intercept", "slope"))
  if (missing(newdata) || is.null(newdata)) abort("`newdata` must hold the new setting's data.")
  fit <- strip_fit(fit)
  model <- fit$model
  refuse_if_matched(model, "Recalibration needs")
  if (!model$intercept) abort("Recalibration changes the intercept, and `fit` has none.")
  require_finite(fit)
  if (is.null(prevalence) && !is.null(model$study$prevalence)) {
    inform("`newdata` is taken as a cohort. If it is a case-control sample, give `prevalence`.")
  }
  weights <- rephrase_errors(
    rlang::eval_tidy(rlang::enquo(weights), if (is.list(newdata)) newdata), "evaluate `weights`"
  )
  rows <- new_model_data(model, newdata, offset)
  fixed <- rows$offset %||% numeric(rows$n)
  y <- y %||% new_outcome(model, newdata)
  if (NROW(y) != rows$n) abort("`y` has ", NROW(y), " values, but `newdata` has ", rows$n, " rows.")
  calibration <- suppressWarnings(logit_ml(
    if (update == "slope") y ~ link + offset(fixed) else y ~ offset(fixed + link),
    list(y = y, link = limiting_predictor(fit, rows) - fixed, fixed = fixed),
    weights = weights, weight_type = if (!is.null(weights)) "sampling", prevalence = prevalence,
    event = event_of(model$outcome, y), na.action = stats::na.omit
  ))
  line <- c(intercept = 0, slope = 1)
  line[seq_along(calibration$coefficients)] <- calibration$coefficients
  check_recalibration(line, calibration$model)
  recalibrated(fit, line, calibration$model)
}

require_finite <- function(fit) {
  infinite <- names(which(is.infinite(fit$coefficients)))
  if (length(infinite) > 0L) {
    abort(
      "Separation has made ", quote_names(infinite), " infinite. `logit_firth()` gives finite ",
      "estimates.",
      kind = "separation"
    )
  }
}

new_outcome <- function(model, newdata) {
  code <- if (!is.null(model$terms)) model$terms[[2L]]
  if (!any(all.vars(code) %in% c(names(newdata), colnames(newdata)))) {
    abort("`newdata` lacks the outcome ", quote_names(model$outcome$name), ". Give it as `y`.")
  }
  mask <- data_mask(as_variable_source(newdata, "newdata"), environment(model$terms))
  evaluate_variables(call("list", code), mask, "the outcome in `newdata`")[[1L]]
}

# The fit's event, as a value of `y`. A fit writes a labelled number as "1 (label)".
event_of <- function(outcome, y) {
  if (is.factor(y) || is.character(y)) {
    return(outcome$event)
  }
  if (NCOL(y) > 1L) {
    return(if (outcome$event %in% c(colnames(y), "second column")) outcome$event)
  }
  value <- utils::type.convert(sub(" \\(.*", "", outcome$event), as.is = TRUE)
  if (!is.character(value)) value
}

check_recalibration <- function(line, model) {
  omitted <- length(model$na.action)
  if (omitted > 0L) {
    inform("Left out ", count_of(omitted, "row"), " with no outcome or risk.", kind = "missing")
  }
  if (has_one_outcome(model)) {
    abort("`newdata` must have both events and non-events.", kind = "one_class")
  }
  if (!all(is.finite(line)) || line[["slope"]] <= 0) {
    abort(
      "The calibration slope in `newdata` is ", signif(line[["slope"]], 3L), ", and must be ",
      "finite and positive. Use `update = \"intercept\"`, or more data."
    )
  }
}

recalibrated <- function(fit, line, setting) {
  shift <- replace(0 * fit$finite_coefficients, 1L, line[["intercept"]])
  model <- without_own_rows(fit$model, paste(
    "A recalibrated model has no rows or standard errors. It predicts for `newdata`."
  ))
  model$counts <- row_counts(setting)
  model$study <- setting$study[intersect(names(setting$study), "prevalence")]
  structure(
    list(
      coefficients = line[["slope"]] * fit$coefficients + shift,
      finite_coefficients = line[["slope"]] * fit$finite_coefficients + shift,
      recalibration = line, model = model, kept = fit$kept[c("centres", "directions")],
      title = paste0(fit_title(fit), ", recalibrated"), format_version = fit_format_version
    ),
    class = c("rarelogit_recalibrated", "rarelogit_fit")
  )
}

#' @export
fit_title.rarelogit_recalibrated <- function(fit) fit$title

#' @export
fit_tuning.rarelogit_recalibrated <- function(fit) {
  line <- fit$recalibration
  sprintf("Recalibration: intercept %.3g, slope %.3g", line[["intercept"]], line[["slope"]])
}

#' @export
tidy.rarelogit_recalibrated <- function(x, ...) {
  reject_arguments(...)
  list2DF(list(term = names(x$coefficients), estimate = unname(x$coefficients)))
}
