#' Validate a fit by resampling
#'
#' Estimates how well a model will predict for new individuals from the same population. Every
#' resample repeats **all that led to the fit**: the choice of lambda or of boosting steps, the
#' shrinkage factor, and the selection of [select_backward()] or [select_forward()] from all its
#' candidates. What you fixed, such as one `lambda` or the knots of a spline, stays fixed. Choices
#' that you made by looking at the data cannot be repeated, and their optimism is not counted.
#'
#' @section Resampling:
#' **Bootstrap.** The optimism of a metric is the mean, over bootstrap samples, of its value for a
#' sample's model on that sample minus its value on the original data. The corrected value is the
#' apparent one minus the optimism, as in `rms::validate()`. With about as many predictors as
#' events, this corrects too little; use cross-validation there.
#'
#' **Cross-validation.** Each repeat deals events and non-events evenly to `folds`, and scores all
#' the held-out predictions together. Only the AUC is taken over pairs within the same fold. The
#' corrected value is the mean over repeats.
#'
#' The calibration slope takes the median in place of the mean if the method shrinks its
#' coefficients towards 0 (heuristic, ridge, lasso, elastic net, boosting), or if a slope is
#' infinite. Net benefit is corrected like a metric, and so is each point of the calibration curve,
#' by the median on the logit scale.
#'
#' Individuals are resampled independently, so clustered data look better than they are.
#' Whole-number weights and counts stand for that many individuals. With other weights, each row is
#' resampled with its weight.
#'
#' @section Awkward resamples:
#' These stay in, and are counted:
#' * A resample that has **lost a level** or an exposure is fitted without it, and predicts for its
#'   individuals as for the reference level (or another, if the reference is the one lost). Log-F
#'   priors give the same, or a compromise between the other levels.
#' * A **separated** ML model predicts risks of 0 or 1. They are scored as odds of \eqn{1 / (2n)}
#'   or \eqn{2n}, for \eqn{n} individuals.
#' * A model with **no predictor** has an AUC of 0.5, and no calibration slope.
#'
#' A resample with only one outcome, or for which the fitter gives no model, is left out with a
#' warning.
#'
#' @inheritSection assess_predictions Metrics
#' @param fit A fit from a `logit_*()` function, [select_backward()] or [select_forward()].
#' @param method `"bootstrap"` or `"cv"`.
#' @param replicates Whole number: bootstrap samples, or repeats of cross-validation.
#' @param folds Whole number: the folds of each repeat, for `method = "cv"`.
#' @inheritParams assess_predictions
#' @param seed `NULL` to follow [set.seed()], or a whole number. Results do not depend on the number
#'   of threads.
#'
#' @return A data frame of class `rarelogit_validation` with a row per metric: `metric`, `apparent`,
#'   `optimism`, `corrected`, `mcse` (the Monte Carlo error of those two, which is not a standard
#'   error of the performance) and `replicates` (how many gave a value). Its attributes are:
#' * `"inclusion"`: data frame of each candidate `term`, the `frequency` (0 to 1) of refitted models
#'   that have it, and whether it is `in_fit`.
#' * `"calibration"`: data frame of `risk`, and the `apparent` and `corrected` observed risk there.
#' * `"net_benefit"`: data frame of `threshold`, `apparent`, `corrected` and `treat_all`.
#' * `"instability"`, for the bootstrap: a list of `risk` (the fit's, for up to 100 individuals
#'   spread over its range), `resampled` (a matrix of their risks from each sample's model) and
#'   `mape` (the mean absolute difference between the two, over all individuals).
#' * `"counts"`: integer vector of the refitted `models`; those that were `separated`, had a
#'   `lost_column` or were `empty`; and the replicates that `failed`.
#' * `"seed"`: the seed that was used.
#'
#' The risks in `"instability"` are all that is kept of individuals: no outcome, predictor or row
#' name goes with them. Set that attribute to `NULL` before sharing a result if they too must stay
#' private. See [plot.rarelogit_validation()] for figures.
#' @references Harrell FE, Lee KL, Mark DB (1996). Multivariable prognostic models. *Statistics in
#'   Medicine* 15, 361-387.
#'
#'   Riley RD, Collins GS (2023). Stability of clinical prediction models developed using
#'   statistical or machine learning methods. *Biometrical Journal* 65, 2200302.
#' @family validation
#' @examples
#' full <- logit_firth(low ~ age + lwt + factor(race) + smoke + ht + ui, data = MASS::birthwt)
#' validation <- validate_fit(select_backward(full), seed = 1)
#' validation
#' plot(validation)
#' @export
validate_fit <- function(fit, method = c("bootstrap", "cv"), replicates = 200, folds = 10,
                         thresholds = NULL, seed = NULL) {
  fit <- as_rarelogit(fit)
  method <- check_choice(method, "method", c("bootstrap", "cv"))
  check_number(replicates, "replicates", 1, 1e5, whole = TRUE)
  if (method == "bootstrap" && !missing(folds)) abort("`folds` needs `method = \"cv\"`.")
  procedure <- whole_procedure(fit)
  model <- procedure$model
  check_resampling(model, method, folds)
  assign <- model$assign[model$assign > 0L]
  request <- list(
    replicates = replicates, folds = if (method == "cv") folds,
    thresholds = risk_thresholds(thresholds, stats::plogis(fit$linear_predictor), model$trials),
    terms = unname(split(seq_along(assign), factor(assign, seq_along(model$term_labels)))),
    seed = resolve_seed(seed)
  )
  found <- call_rust(rust_validate, model, procedure$recipe, request, label = "Validating")
  if (found$counts$failed > 0L) {
    warn(
      found$counts$failed, " of ", replicates, " replicates had too few events or no fit, and ",
      "were left out. The corrected values describe only the rest.",
      kind = "replicates"
    )
  }
  new_validation(found, fit, model, request)
}

are_whole_counts <- function(model) {
  counts <- c(model$events, model$trials)
  all(abs(counts - round(counts)) < 1e-9)
}

check_resampling <- function(model, method, folds) {
  totals <- c(sum(model$events), sum(model$trials - model$events))
  if (min(totals) <= 0) {
    abort("`fit` needs both events and non-events to be validated.", kind = "one_class")
  }
  if (method == "cv") {
    rows <- c(sum(model$events > 0), sum(model$trials > model$events))
    individuals <- are_whole_counts(model)
    check_number(folds, "folds", 2, max(if (individuals) totals else rows, 2), whole = TRUE)
  }
}

new_validation <- function(found, fit, model, request) {
  structure(
    list2DF(c(list(metric = found$metric), found$scores)),
    inclusion = list2DF(list(
      term = model$term_labels, frequency = found$included / found$counts$models,
      in_fit = model$term_labels %in% selected_terms(fit)
    )),
    calibration = list2DF(lapply(
      c(list(risk = found$grid), found$curve[c("apparent", "corrected")]),
      stats::plogis
    )),
    net_benefit = list2DF(c(
      list(threshold = request$thresholds), found$net_benefit[c("apparent", "corrected")],
      list(treat_all = found$treat_all)
    )),
    instability = if (is.null(request$folds)) {
      list(risk = found$risks, resampled = found$resampled_risks, mape = found$instability)
    },
    counts = unlist(found$counts), seed = request$seed, medians = found$metric[found$is_median],
    heading = c(fit_title(fit), describe_selection(fit), describe_resampling(request)),
    selects = is_selected(fit) || inherits(fit, "rarelogit_boost") || isTRUE(fit[["alpha"]] > 0),
    class = c("rarelogit_validation", "data.frame")
  )
}

describe_resampling <- function(request) {
  if (is.null(request$folds)) {
    return(paste("Validated by", count_of(request$replicates, "bootstrap sample")))
  }
  paste0(
    "Validated by ", count_of(request$replicates, "repeat"), " of ", request$folds,
    "-fold cross-validation"
  )
}

#' @export
print.rarelogit_validation <- function(x, ...) {
  columns <- c("apparent", "optimism", "corrected", "mcse")
  if (nrow(x) == 0L || is.null(attr(x, "heading")) || !all(columns %in% names(x))) {
    return(NextMethod())
  }
  check_print_arguments(...)
  writeLines(c(attr(x, "heading"), ""))
  values <- do.call(cbind, unclass(x)[columns])
  rownames(values) <- unname(assessment_labels[x$metric])
  print(format_metrics(values))
  notes <- validation_notes(x)
  if (length(notes) > 0L) writeLines(c("", strwrap(notes, exdent = 2)))
  inclusion <- attr(x, "inclusion")
  if (attr(x, "selects") && nrow(inclusion) > 0L) {
    top <- utils::head(inclusion[order(-inclusion$frequency), ], 20L)
    cat("\nInclusion in refitted models", if (nrow(inclusion) > 20L) " (top 20)", ":\n", sep = "")
    print(noquote(stats::setNames(sprintf("%.0f%%", 100 * top$frequency), top$term)))
  }
  invisible(x)
}

validation_notes <- function(x) {
  counts <- attr(x, "counts")
  kinds <- c(
    separated = "were separated", lost_column = "lacked a level or exposure",
    empty = "had no predictor"
  )
  kinds <- kinds[counts[names(kinds)] > 0L]
  mape <- attr(x, "instability")$mape
  c(
    if (length(attr(x, "medians")) > 0L) "The corrected slope is a median over the replicates.",
    if (length(kinds) > 0L) {
      paste0(
        "Of ", format_count(counts[["models"]]), " refitted models, ",
        paste(format_count(counts[names(kinds)]), kinds, collapse = ", "), ". They are included."
      )
    },
    if (counts[["failed"]] > 0L) {
      paste0("Left out: ", count_of(counts[["failed"]], "replicate"), " with no fit.")
    },
    if (!is.null(mape)) {
      paste0("Refitting changes an individual's risk by ", signif(mape, 2), " on average.")
    }
  )
}
