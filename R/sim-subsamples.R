#' Compare methods on subsamples of a large case-control study
#'
#' Asks how each method would have done in a smaller study. Maximum likelihood on all the data gives
#' the reference estimates. Each method is then fitted to repeated subsamples with as many cases as
#' controls, drawn without replacement, as in Doerken et al. (2019).
#'
#' An exposure whose reference estimate is implausible (beyond `implausible`, infinite or not
#' estimable) stays in every model but is left out of the result. The reference is itself noisy for
#' rare exposures, and shares individuals with the subsamples. Where the true effects are known,
#' give them as `truth`.
#'
#' Confounders are in every model, and are neither penalised nor eliminated. Every term that is not
#' one column of 0 and 1, such as age in years or a factor of three levels, is a confounder. Name
#' binary confounders in `confounders`. The remaining terms are the exposures.
#'
#' With hundreds of exposures, backward elimination takes most of the time. If bias and mean squared
#' error are all that you need, give `rules = exposure_rules(select = FALSE)`.
#'
#' @section Long runs:
#' `checkpoint` and [future::plan()] work as in [simulate_performance()]. Workers are sent the
#' model's columns. A checkpoint holds estimates, and knows the data only by a hash.
#'
#' @inheritSection exposure_rules Methods
#' @inheritSection exposure_rules Absent exposures and infinite estimates
#' @param formula Formula, as in [logit_ml()], with an intercept. Counts given as
#'   `cbind(cases, controls)` are subsampled as individuals.
#' @param data Data frame.
#' @param size Even whole number: cases plus controls in a subsample.
#' @param replicates Whole number: how many subsamples to draw.
#' @param confounders Names of terms, or a one-sided formula. `NULL` takes those of a
#'   [simulate_cesir()] registry, and otherwise none.
#' @param truth `NULL`, or a named numeric vector with the true log odds ratio of every exposure,
#'   to compare with in place of the reference estimates.
#' @param implausible Positive number: the largest absolute reference estimate that is compared.
#' @param event The outcome's value for a case, as in [logit_ml()].
#' @inheritParams simulate_exposures
#'
#' @return A data frame of class `rarelogit_exposures` with the columns and attributes of
#'   [simulate_exposures()]. `prevalence` is that in `data`, and `truth` is the reference estimate.
#'   `relevant`, `coverage` and `rejection_rate` are `NA` unless `truth` was given. The attribute
#'   `"excluded"` holds the named reference estimates that were left out, and `"confounders"` the
#'   confounders' columns.
#' @inherit exposure_design references
#' @family rare exposures
#' @examples
#' registry <- simulate_cesir(10000, seed = 1) # synthetic
#' results <- compare_subsamples(
#'   responsible ~ drug_001 + drug_028 + drug_055 + drug_082 + drug_109 + male + alcohol, registry,
#'   size = 1000, replicates = 20, methods = c("ml", "firth"), seed = 1
#' )
#' results
#' plot(results)
#' @export
compare_subsamples <- function(formula, data, size = 5000, replicates = 100,
                               methods = c("ml", "firth", "ridge", "lasso", "boost"), seed = NULL,
                               confounders = NULL, truth = NULL, implausible = 2,
                               rules = exposure_rules(), event = NULL, checkpoint = NULL) {
  settings <- exposure_settings(replicates, methods, rules)
  if (!identical(implausible, Inf)) check_number(implausible, "implausible", 0, open = TRUE)
  if (!inherits(formula, "formula") && !rlang::is_string(formula)) {
    abort("`formula` must be a formula, not ", describe(formula), ".")
  }
  model <- model_data(formula, data, event = event)
  if (is_matched(model) || is_clustered(model)) {
    abort("`formula` must not have `strata()` or `cluster()`: subsamples are of individuals.")
  }
  if (!model$intercept) abort("`formula` needs an intercept, because subsampling changes it.")
  synthetic <- inherits(data, "rarelogit_cesir")
  if (is.null(confounders) && synthetic) {
    confounders <- intersect(attr(data, "confounders"), model$term_labels)
  }
  prevalence <- exposure_prevalences(model, confounders)
  settings$exposures <- which(!is.na(prevalence))
  check_subsample_size(size, model)
  names <- model$names[-1L][settings$exposures]
  known <- !is.null(truth)
  truth <- if (known) check_truth(truth, names) else reference_estimates(model)[names]
  shown <- known | (is.finite(truth) & abs(truth) <= implausible)
  if (!any(shown)) {
    abort("No exposure has a finite reference estimate within `implausible` = ", implausible, ".")
  }
  settings[c("size", "truth", "data", "seed")] <- list(
    as.double(size), if (known) as.double(truth), compact_rows(model), job_seed(seed, checkpoint)
  )
  records <- exposure_records(run_subsample_chunk, settings, checkpoint, "Subsampling")
  exposures <- list(
    exposure = names, prevalence = prevalence[settings$exposures],
    relevant = if (known) unname(truth != 0) else rep(NA, length(truth)), truth = unname(truth)
  )
  structure(
    exposure_results(records, exposures, settings, shown),
    size = size, synthetic = synthetic, excluded = truth[!shown],
    confounders = model$names[-1L][-settings$exposures]
  )
}

run_subsample_chunk <- function(chunk, settings, progress) {
  model <- unclass(settings$data)
  model$x <- do.call(sparse_columns, model$x)
  call_rust(
    rust_compare_subsamples, model, chunk, with_rules_of_each(settings), progress = progress
  )
}

predictor_column <- function(model, position) {
  if (is.list(model$x)) model$x[[position]] else model$x[, position]
}

# The model in plain vectors and without its zeros, to be hashed and sent to workers.
compact_rows <- function(model) {
  entries <- lapply(seq_along(model$names[-1L]), function(position) {
    column <- predictor_column(model, position)
    rows <- which(column != 0)
    list(i = unname(rows) - 1L, x = as.double(column[rows]))
  })
  ends <- c(0L, cumsum(lengths(lapply(entries, `[[`, "i"))))
  x <- c(stack_columns(entries), list(p = ends, size = c(length(model$trials), length(entries))))
  rows <- Filter(length, model[c("events", "trials", "offset", "intercept")])
  structure(c(lapply(rows, unname), list(x = x)), class = "rarelogit_data")
}

# Per predictor column; NA for confounders.
exposure_prevalences <- function(model, confounders) {
  terms <- model$assign[-1L]
  prevalence <- vapply(seq_along(terms), function(position) {
    column <- predictor_column(model, position)
    exposed <- which(column != 0)
    if (all(column[exposed] == 1)) sum(model$trials[exposed]) / sum(model$trials) else NA_real_
  }, 0)
  prevalence[terms %in% terms[duplicated(terms)]] <- NA
  prevalence[predictor_columns(model, confounders, "confounders")] <- NA
  if (all(is.na(prevalence))) {
    abort("`formula` has no exposure: a term that is one column of 0 and 1, and no confounder.")
  }
  prevalence
}

check_subsample_size <- function(size, model) {
  check_number(size, "size", 4, whole = TRUE)
  if (size %% 2 != 0) abort("`size` must be even, to hold as many cases as controls.")
  if (!are_whole(c(model$events, model$trials))) {
    abort("The outcome ", quote_names(model$outcome$name), " must count whole individuals.")
  }
  cases <- sum(model$events)
  controls <- sum(model$trials) - cases
  if (size > 2 * min(cases, controls)) {
    abort(
      "`size` = ", format_count(size), " needs ", format_count(size / 2), " cases and as many ",
      "controls, but the data have ", format_count(cases), " and ", format_count(controls), "."
    )
  }
}

check_truth <- function(truth, names) {
  unquoted <- function(names) gsub("^`|`$", "", names)
  values <- if (is.numeric(truth)) truth[match(unquoted(names), unquoted(names(truth)))] else NA
  if (!all(is.finite(values))) {
    abort(
      "`truth` must be a named numeric vector, with a finite value for ",
      quote_names(names[!is.finite(values)]), "."
    )
  }
  values
}

# Separated and aliased exposures are expected here, and the result lists them.
reference_estimates <- function(model) {
  recipe <- likelihood_recipe(0, "none")
  suppressWarnings(fit_model(model, recipe), classes = "rarelogit_warning")$coefficients
}
