#' Scan many exposures
#'
#' Fits one Firth model per exposure, each adjusted for the same covariates, with its limits and
#' test. An exposure that cannot be analysed gets a status, and the scan goes on. `print()` shows
#' the strongest signals, and the data frame keeps the order of `exposures`.
#'
#' Each row is what [logit_firth()] and [summary()][summary.rarelogit_fit] give for the
#' covariates plus that exposure. A missing value of an exposure costs that row only in its own fit.
#' In a large study most fits are approximated, to within 0.001 in the log-likelihood. That moves an
#' estimate or limit by under a thousandth of its standard error.
#'
#' If both `data` and `exposures` have row names, rows are matched by name. It is an error if the
#' names disagree, or if those of `exposures` are the values of a column of `data` in another order.
#'
#' @param formula A formula of the outcome and the covariates; `y ~ 1` for none.
#' @param data A data frame.
#' @param exposures A numeric or logical matrix, sparse matrix or data frame with the rows of `data`
#'   and a column per exposure, or a character vector that names columns of `data`.
#' @param ... Other named arguments that describe the model, such as `weights`, `strata` and
#'   `cluster`; see [model_input] and [study_design]. Must be empty for `print()`.
#' @param exposed Character vector: the value that counts as exposed in text and factor columns,
#'   either named by column, or unnamed for any column that has it. By default it is a factor's
#'   second level, and "yes" or "true" in text. Other text needs `exposed`.
#' @param method String: `"auto"`, `"profile"`, `"exact"` or `"wald"`, as in
#'   [confint()][confint.rarelogit_fit]. With rare events only `"auto"` and `"exact"` hold their
#'   level. `"logf"` is short for `m = 1`.
#' @param level Number between 0 and 1: the confidence level, which is not adjusted.
#' @param adjust String: a method of [stats::p.adjust()]. The default, `"BH"`, controls the false
#'   discovery rate; `"holm"` controls the chance of any false discovery.
#' @param tau Positive number: the weight of the penalty, as in [logit_firth()].
#' @param m Numeric, as in [logit_logf()]: log-F priors in place of Firth's penalty. Names refer to
#'   the covariates, and the exposure then has 1.
#' @return A data frame of class `rarelogit_scan` with a row per exposure:
#'   * `exposure`, and `level` (the exposed one) if any exposure is a factor or text;
#'   * `estimate`, `conf.low`, `conf.high`: log odds ratios per unit;
#'   * `statistic`, `p.value`, its natural logarithm `log_p`, which never underflows, and
#'     `p.adjusted` over the exposures that could be tested;
#'   * `method`: the one that the row got, and `penalty_only`: whether its estimate comes from the
#'     penalty alone;
#'   * `n_exposed`, `n_exposed_events`: observations and events in which the exposure is not 0, and
#'     `expected_events`: the events that the covariates alone predict there;
#'   * `n`: observations used;
#'   * for matched data, `n_sets`: the sets whose members differ in the exposure. The exposed are
#'     counted in those sets alone, and an exposure without one is `"constant"`;
#'   * `status`: `"ok"`; or what a single fit would warn of: `"one_class"` (no events, or no
#'     non-events), `"separation"`, `"in_pieces"` (of the confidence set), `"several_maxima"` or
#'     `"lost_covariate"` (aliased once rows with a missing exposure are left out); or why the
#'     results are `NA`: `"constant"`, `"aliased"` (determined by the covariates), `"non_finite"`,
#'     `"too_few_rows"`, `"not_converged"` or `"many_levels"`.
#'
#'   [plot()][plot.rarelogit_scan] draws it.
#' @family inference
#' @examples
#' scan_exposures(low ~ age + lwt, MASS::birthwt, c("smoke", "ht", "ui", "ptl", "ftv"))
#' @export
scan_exposures <- function(formula, data = NULL, exposures, ..., exposed = NULL,
                           method = c("auto", "profile", "exact", "wald"), level = 0.95,
                           adjust = "BH", tau = 0.5, m = NULL) {
  if (missing(exposures)) abort("`exposures` is missing: give a matrix, or names of columns.")
  if (identical(method, "logf")) {
    m <- m %||% 1
    method <- "auto"
  }
  method <- check_method(method)
  check_number(level, "level", 0, 1, open = TRUE)
  check_number(tau, "tau", 0, 100, open = TRUE)
  if (!is.null(m) && !missing(tau)) abort("Give `tau` or `m`, not both.")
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
  check_method_for_design(model, method)
  given <- if (is.null(model$terms)) formula else data
  exposures <- exposure_columns(exposures, exposed, model, given)
  request <- c(coefficient_request(method, level, c("tests", "limits")), scan_prior(model, tau, m))
  found <- call_rust(rust_scan, model, exposures$x, request, label = "Scanning")
  aliased <- setdiff(seq_along(model$names), found$estimable)
  if (length(aliased) > 0L) warn(aliased_note(model, aliased), kind = "aliased")
  structure(
    scan_table(found, model, exposures, method, level, adjust),
    level = level, adjust = adjust, class = c("rarelogit_scan", "data.frame"),
    heading = c(
      paste("Scan of exposures by", if (is.null(m)) "Firth's method" else "log-F priors"),
      describe_outcome(model)
    )
  )
}

scan_prior <- function(model, tau, m) {
  if (is.null(m)) {
    return(list(tau = tau))
  }
  priors <- logf_priors(model, m)
  if (priors$default_m == 0) abort("`m` must be above 0, so that every exposure has a prior.")
  list(m = c(priors$m, priors$default_m))
}

scan_table <- function(found, model, exposures, method, level, adjust) {
  by_wald <- rep(method == "wald", length(found$estimate))
  inferred <- coefficient_columns(
    found$estimate, found$error, found$each, by_wald, level, wald_df(model)
  )
  counts <- list(
    n_exposed = found$n_exposed, n_exposed_events = found$n_exposed_events, n = found$n_used,
    expected_events = found$expected_events, n_sets = if (is_matched(model)) found$n_sets
  )
  if (has_sampling_weights(model)) counts[1:3] <- lapply(counts[1:3], round, 6L)
  counts <- lapply(Filter(length, counts), replace, exposures$unusable, NA)
  list2DF(c(
    list(exposure = exposures$names),
    if (!is.null(exposures$levels)) list(level = exposures$levels),
    list(estimate = found$estimate), inferred[c("conf.low", "conf.high", "statistic", "p.value")],
    list(p.adjusted = stats::p.adjust(inferred$p.value, adjust)), counts[1:3],
    list(status = replace(found$status, exposures$unusable, "many_levels")), counts[-(1:3)],
    inferred[c("method", "penalty_only", "log_p")]
  ))
}
