#' Compare the predictions of several fits
#'
#' Cross-validates every fit on the same folds, as [validate_fit()] does, and compares each with the
#' first. The differences are paired, so their limits are much narrower than those of each fit. With
#' 500 people and about 50 events, the 95% limits of a difference in AUC covered it in 94% and 97%
#' of 400 simulated studies, without and with a true gain (`tools/simulate-reports.R` in the
#' sources).
#'
#' Picking the best of many fits is itself a selection, which flatters the one that wins.
#'
#' @param fits A named list of two or more fits to the same rows, outcome and study design. They can
#'   differ in predictors and estimator, and can be pooled by [pool_fits()].
#' @param replicates Whole number: the repeats of cross-validation.
#' @inheritParams validate_fit
#' @return A data frame of class `rarelogit_fit_comparison` with a row per `model` and `metric`: the
#'   `corrected` value, its `difference` from the first model, and the limits `conf.low` and
#'   `conf.high` of that difference (`NA` for the first model). Its attributes `"calibration"` and
#'   `"net_benefit"` are those of [validate_fit()], with a column `model`.
#'   [plot()][plot.rarelogit_validation] overlays the decision curves.
#' @family validation
#' @examples
#' comparison <- compare_fits(list(
#'   basic = logit_firth(type ~ age + bmi, data = MASS::Pima.tr),
#'   glucose = logit_firth(type ~ age + bmi + glu, data = MASS::Pima.tr)
#' ), seed = 1)
#' comparison
#' plot(comparison)
#' @export
compare_fits <- function(fits, replicates = 20, folds = 10, thresholds = NULL, seed = NULL,
                         level = 0.95) {
  check_number(replicates, "replicates", 1, 1e5, whole = TRUE)
  check_number(level, "level", 0, 1, open = TRUE)
  fits <- comparable_fits(fits)
  procedures <- lapply(fits, procedure_of)
  ranges <- vapply(fits, fitted_range, c(median = 0, highest = 0))
  request <- list(
    folds = validation_folds(procedures[[1L]]$models[[1L]], if (!missing(folds)) folds),
    repeats = replicates, samples = 0, seed = resolve_seed(seed),
    thresholds = risk_thresholds(thresholds, max(ranges["highest", ]))
  )
  found <- stats::setNames(run_validation(procedures, request), names(fits))
  quantile <- stats::qt((1 + level) / 2, found[[1L]]$df)
  reference <- found[[1L]]$scores$estimate
  metrics <- function(one) {
    error <- if (length(one$differences$error) > 0L) one$differences$error else NA
    difference <- list(estimate = one$scores$estimate - reference, error = error)
    c(
      list(metric = one$metric, corrected = one$scores$estimate),
      wald_columns(difference, quantile, "difference")
    )
  }
  structure(
    stack_tables(lapply(found, metrics), "model"),
    calibration = stack_tables(lapply(found, corrected_curve, quantile), "model"),
    net_benefit = stack_tables(lapply(found, corrected_benefit, request, quantile), "model"),
    reference = names(fits)[1L], seed = request$seed, level = level,
    median_risk = ranges["median", 1L], imputed = any(vapply(fits, is_pooled, NA)),
    heading = c(study_design_lines(fits[[1L]]$model), describe_resampling(request)),
    class = c("rarelogit_fit_comparison", "data.frame")
  )
}

comparable_fits <- function(fits) {
  if (!is.list(fits) || is.object(fits) || length(fits) < 2L) {
    abort("`fits` must be a named list of at least two fits, not ", describe(fits), ".")
  }
  names <- rlang::names2(fits)
  names(fits) <- ifelse(nzchar(names), names, paste("model", seq_along(fits)))
  if (anyDuplicated(names(fits))) abort("The names of `fits` must differ.")
  fits <- Map(function(fit, name) {
    if (is_pooled(fit)) fit else rephrase_errors(as_rarelogit(fit), paste0("use `", name, "`"))
  }, fits, names(fits))
  part <- paste(
    "its rows, outcome or study design. With missing values, fit every model to the rows that are",
    "complete for all, or impute"
  )
  labels <- sprintf("`%s`", names(fits))
  refuse_differences(fits, stats::setNames(list(sampled_people), part), labels)
  # Rows that were left out can be other people with the same outcomes.
  models <- lapply(fits, function(fit) imputations(fit)[[1L]]$model)
  if (length(unique(lapply(models, `[[`, "n_given"))) == 1L) {
    rows <- function(model) as.integer(model$rows %||% seq_len(model$n_given))
    refuse_differences(models, stats::setNames(list(rows), part), labels)
  }
  counts <- vapply(fits, function(fit) length(imputations(fit)), 0L)
  if (length(setdiff(counts, 1L)) > 1L) abort("The pooled `fits` must share their imputations.")
  fits
}

#' @export
print.rarelogit_fit_comparison <- function(x, ...) {
  columns <- c("corrected", "difference", "conf.low", "conf.high")
  reference <- attr(x, "reference")
  if (nrow(x) == 0L || is.null(reference) || !all(c("model", "metric", columns) %in% names(x))) {
    return(NextMethod())
  }
  check_print_arguments(...)
  writeLines(attr(x, "heading"))
  for (model in unique(x$model)) {
    shown <- if (model == reference) 1L else 1:4
    writeLines(c("", if (model == reference) model else paste0(model, ", against ", reference)))
    values <- do.call(cbind, unclass(x)[columns[shown]])[x$model == model, , drop = FALSE]
    print_metrics(values, x$metric[x$model == model], c(columns[1:2], limit_names(x))[shown])
  }
  print_remarks(imputation_caveat(x))
  invisible(x)
}
