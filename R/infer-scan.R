#' Scan many exposures
#'
#' Fits one Firth model per exposure, each adjusted for the same covariates, with profile limits
#' and a penalised likelihood-ratio test. An exposure that cannot be analysed gets a status, and the
#' scan goes on.
#'
#' Each row is what [logit_firth()] and [summary()][summary.rarelogit_fit] give for the
#' covariates plus that exposure. A missing value of an exposure costs that row only in its own fit.
#'
#' @param formula A formula of the outcome and the covariates; `y ~ 1` for none.
#' @param data A data frame.
#' @param exposures A numeric or logical matrix, sparse matrix or data frame with the rows of `data`
#'   and a column per exposure, or a character vector that names columns of `data`. Of a factor or
#'   text with two values, the second level counts as exposed.
#' @param ... Other named arguments that describe the model, such as `weights` and `event`;
#'   see [model_input].
#' @param level Number between 0 and 1: the confidence level, which is not adjusted.
#' @param adjust String: a method of [stats::p.adjust()]. The default, `"BH"`, controls the false
#'   discovery rate; `"holm"` controls the chance of any false discovery.
#' @param tau Positive number: the weight of the penalty, as in [logit_firth()].
#' @return A data frame of class `rarelogit_scan` with a row per exposure:
#'   * `exposure`, and `level` (the exposed one) if any exposure is a factor or text;
#'   * `estimate`, `conf.low`, `conf.high`: log odds ratios per unit;
#'   * `statistic`, `p.value`, and `p.adjusted` over the exposures that could be tested;
#'   * `n_exposed`, `n_exposed_events`: observations and events in which the exposure is not 0;
#'   * `n`: observations used;
#'   * `status`: `"ok"`, or why the results are `NA`: `"constant"`, `"aliased"` (determined by the
#'     covariates), `"non_finite"`, `"too_few_rows"`, `"not_converged"` or `"many_levels"`.
#'
#'   [plot()][plot.rarelogit_scan] draws it.
#' @family inference
#' @examples
#' scan_exposures(low ~ age + lwt, MASS::birthwt, c("smoke", "ht", "ui", "ptl", "ftv"))
#' @export
scan_exposures <- function(formula, data = NULL, exposures, ..., level = 0.95, adjust = "BH",
                           tau = 0.5) {
  if (missing(exposures)) abort("`exposures` is missing: give a matrix, or names of columns.")
  check_number(level, "level", 0, 1, open = TRUE)
  check_number(tau, "tau", 0, 100, open = TRUE)
  adjust <- check_choice(adjust, "adjust", stats::p.adjust.methods)
  if (is.character(exposures) && !is.matrix(exposures)) {
    data <- as_variable_source(data, "data")
    absent <- setdiff(exposures, names(data))
    if (length(absent) > 0L) abort("`data` has no column ", quote_names(absent), ".")
    # A dot in the formula stands for the columns that are not scanned.
    hidden <- if ("." %in% all.vars(formula)) setdiff(exposures, all.vars(formula))
    exposures <- list2DF(as.list(data)[exposures])
    if (length(hidden) > 0L) data <- as.list(data)[!names(data) %in% hidden]
  }
  model <- model_data(formula, data, ...)
  exposures <- exposure_columns(exposures, model)
  request <- list(tau = tau, chi_squared = stats::qchisq(level, 1))
  found <- call_rust(rust_scan, model, exposures$x, request, label = "Scanning")
  p_value <- chi_squared_p(found$statistic, 1)
  columns <- list(
    exposure = exposures$names, level = exposures$levels,
    estimate = found$estimate, conf.low = found$lower, conf.high = found$upper,
    statistic = found$statistic, p.value = p_value, p.adjusted = stats::p.adjust(p_value, adjust),
    n_exposed = replace(found$n_exposed, exposures$unusable, NA),
    n_exposed_events = replace(found$n_exposed_events, exposures$unusable, NA),
    n = replace(found$n_used, exposures$unusable, NA),
    status = replace(found$status, exposures$unusable, "many_levels")
  )
  structure(
    list2DF(Filter(Negate(is.null), columns)),
    level = level, adjust = adjust, class = c("rarelogit_scan", "data.frame")
  )
}

# `x` for Rust, on the rows of the model, with `names`, the exposed `levels` of factors, and the
# positions of the factors that are `unusable`.
exposure_columns <- function(exposures, model) {
  if (!is.data.frame(exposures)) exposures <- as_predictor_matrix(exposures, "exposures")
  if (nrow(exposures) != model$n_given) {
    abort("`exposures` has ", nrow(exposures), " rows, but the data have ", model$n_given, ".")
  }
  if (ncol(exposures) == 0L) abort("`exposures` has no columns.")
  columns <- if (is.data.frame(exposures)) frame_exposures(exposures) else list(x = exposures)
  columns$names <- column_names(columns$x)
  if (!is.null(model$rows)) {
    if (isS4(columns$x)) non_finite_columns(columns$x) # validates it before Matrix takes rows
    columns$x <- take_rows(columns$x, model$rows)
  }
  columns
}

frame_exposures <- function(frame) {
  x <- frame_columns(frame)
  x <- Map(plain_variable, x, names(x))
  blocks <- names(x)[vapply(x, NCOL, 0L) != 1L]
  if (length(blocks) > 0L) {
    abort("Each exposure must be one column, unlike ", quote_names(blocks), ".")
  }
  categorical <- which(vapply(x, function(value) is.factor(value) || is.character(value), NA))
  factors <- lapply(x[categorical], factor)
  counts <- vapply(factors, nlevels, 0L)
  exposed <- ifelse(counts == 2L, vapply(factors, function(value) levels(value)[2L], ""), NA)
  x[categorical] <- lapply(factors, function(value) nlevels(value) == 2L & as.integer(value) == 2L)
  list(
    x = lapply(x, drop), unusable = categorical[counts > 2L],
    levels = if (length(factors) > 0L) replace(rep(NA_character_, length(x)), categorical, exposed)
  )
}
