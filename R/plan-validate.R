#' Validate a fit by resampling
#'
#' Estimates how well a model will predict for new individuals from the same population. Every
#' resample repeats **all that led to the fit**: the choice of lambda or of boosting steps, the
#' shrinkage factor, and the selection of [select_backward()] or [select_forward()] from all its
#' candidates. What you fixed, such as one `lambda` or the knots of a spline, stays fixed. Choices
#' that you made by looking at the data cannot be repeated, and their optimism is not counted.
#'
#' @section Methods:
#' **`"auto"`**, the default, takes the corrected values and their limits from `replicates / folds`
#' repeats of cross-validation, which came closest to the truth in the simulation below. It also
#' refits the model to `replicates` bootstrap samples, to show how stable its risks and terms are.
#'
#' **`"cv"`**. Each repeat deals events and non-events evenly to `folds`, and scores all the
#' held-out predictions together. Only the AUC is taken over pairs within the same fold. The
#' corrected value is the mean over repeats.
#'
#' **`"bootstrap"`**. The optimism of a metric is the mean, over bootstrap samples, of its value for
#' a sample's model on that sample minus its value on the original data. The corrected value is the
#' apparent one minus the optimism, as in `rms::validate()`. With few events per predictor it
#' corrects too little.
#'
#' **`"centre"`** leaves out each centre in turn, and shows how performance varies between them. See
#' [validation_by_centre].
#'
#' The calibration slope takes the median in place of the mean if the method shrinks its
#' coefficients towards 0 (heuristic, ridge, lasso, elastic net, boosting), or if a slope is
#' infinite. Net benefit is corrected like a metric, and so is each point of the calibration curve,
#' by the median on the logit scale.
#'
#' @section Limits:
#' The limits are for the performance of this fit in the population. Under cross-validation they are
#' those of [assess_predictions()] for the held-out risks, widened because every individual also
#' helps to predict the others. Under the bootstrap they come from the spread of the optimism, and
#' share its bias.
#'
#' @section Which method is closest:
#' Each estimator was fitted to 1,200 simulated data sets with 6 or 20 normal predictors, half of
#' them noise, an event rate of 10% and a true AUC of 0.72. Of these, 800 had about 20 events, 300
#' had 50 and 100 had 200. Each cell gives the mean error in the AUC (to within 0.004), and then the
#' median distance from the true calibration slope. The .632+ bootstrap is not offered.
#'
#' | Estimator | Bootstrap | .632+ | Cross-validation | Its 95% limits cover: AUC, slope, curve |
#' |---|---|---|---|---|
#' | ML | +0.035, 0.12 | +0.003, 0.14 | -0.003, 0.13 | 96%, 93%, 95% |
#' | Firth | +0.033, 0.12 | +0.002, 0.16 | -0.004, 0.14 | 97%, 93%, 96% |
#' | Stepwise | +0.024, 0.15 | +0.005, 0.14 | -0.005, 0.15 | 94%, 91%, 95% |
#' | Lasso | +0.037, 0.28 | -0.013, 0.30 | -0.007, 0.27 | 94%, 89%, 95% |
#' | Ridge | +0.035, 0.32 | +0.001, 0.48 | -0.004, 0.33 | 94%, 77%, 91% |
#' | Worst AUC in any setting | +0.08 | -0.03 | -0.01 | |
#'
#' Only cross-validation keeps the bias in the AUC within 0.015 in every setting. Its slope is
#' typically too low, by 0.1 with 20 events and 0.02 with 200. With 20 events, no method gives a
#' useful slope for ridge or the lasso. The bootstrap's limits covered the AUC 83% to 89% of the
#' time. With 200 events, the methods agree.
#'
#' To save time, .632+ had 10 samples, and stepwise and penalised fits had 10 bootstrap samples and
#' 5 repeats. The script is `tools/simulate-validation.R` in the package's source.
#'
#' @section Study designs:
#' The fit's design is followed. Clusters are drawn and held out whole, counts stand for that many
#' individuals, and sampling weights enter every metric. With `prevalence`, calibration and net
#' benefit are the population's. Matched fits give no absolute risks, and are refused.
#'
#' A model from [pool_fits()] is refitted and pooled on the same people in every imputation, and its
#' scores are combined by Rubin's rules. **The imputation itself is not repeated**, so with much
#' missing data the result is somewhat too good.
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
#' @param fit A fit from a `logit_*()` function, [select_backward()], [select_forward()] or
#'   [pool_fits()].
#' @param method String: `"auto"`, `"bootstrap"`, `"cv"` or `"centre"`. With `centre`, `"auto"` is
#'   `"centre"`.
#' @param replicates Whole number: bootstrap samples, or for `"cv"` repeats.
#' @param folds Whole number: the folds of each repeat of cross-validation. The default is lowered
#'   if need be, so that each has two clusters.
#' @param centre The name of a column of the fit's data, quoted or not, or a vector with each row's
#'   centre.
#' @inheritParams assess_predictions
#' @param seed `NULL` to follow [set.seed()], or a whole number. Results do not depend on the number
#'   of threads.
#'
#' @return A data frame of class `rarelogit_validation` with a row per metric: `metric`, `apparent`,
#'   `optimism`, `corrected`, `mcse` (the Monte Carlo error of those two, which is not a standard
#'   error of the performance), `replicates` (how many gave a value), and `conf.low` and `conf.high`
#'   (the limits of `corrected`). [tidy()][tidy.rarelogit_validation] gives plain tables. Its
#'   attributes are:
#' * `"inclusion"`: data frame of each candidate `term`, the `frequency` (0 to 1) of refitted models
#'   that have it, and whether it is `in_fit`.
#' * `"calibration"`: data frame of `risk`, the `apparent` and `corrected` observed risk there, and
#'   the limits of the latter.
#' * `"net_benefit"`: data frame of `threshold`, `apparent`, `corrected`, `treat_all` and limits.
#' * `"instability"`, except for `"cv"`: a list of `risk` (the fit's, for up to 100 individuals
#'   spread over its range), `resampled` (a matrix of their risks from each sample's model) and
#'   `mape` (the mean absolute difference between the two, over all individuals).
#' * `"counts"`: integer vector of the refitted `models`; those that were `separated`, had a
#'   `lost_column` or were `empty`; and the replicates that `failed`. For `"auto"`, the models here
#'   and in `"inclusion"` are the bootstrap's.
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
validate_fit <- function(fit, method = c("auto", "bootstrap", "cv", "centre"), replicates = 200,
                         folds = 10, thresholds = NULL, seed = NULL, centre = NULL, level = 0.95) {
  method <- check_choice(method, "method", c("auto", "bootstrap", "cv", "centre"))
  centre <- column_or_value(rlang::enquo(centre))
  if (method == "auto" && !is.null(centre)) method <- "centre"
  idle <- c(
    replicates = method == "centre" && !missing(replicates),
    folds = method %in% c("bootstrap", "centre") && !missing(folds),
    thresholds = method == "centre" && !is.null(thresholds),
    centre = method != "centre" && !is.null(centre)
  )
  if (any(idle)) {
    abort(quote_names(names(which(idle))), " does not apply to `method = \"", method, "\"`.")
  }
  check_number(replicates, "replicates", 1, 1e5, whole = TRUE)
  check_number(level, "level", 0, 1, open = TRUE)
  if (!is_pooled(fit)) fit <- as_rarelogit(fit)
  procedure <- procedure_of(fit)
  if (method == "centre") {
    return(validate_centres(fit, procedure, centre, resolve_seed(seed), level))
  }
  range <- fitted_range(fit)
  request <- list(
    samples = if (method == "cv") 0 else replicates, seed = resolve_seed(seed),
    thresholds = risk_thresholds(thresholds, range[["highest"]])
  )
  if (method != "bootstrap") {
    request$folds <- validation_folds(procedure$models[[1L]], if (!missing(folds)) folds)
    request$repeats <- if (method == "cv") replicates else ceiling(replicates / request$folds)
  }
  found <- run_validation(list(procedure), request)[[1L]]
  new_validation(found, fit, procedure$models[[1L]]$term_labels, request, level, range)
}

# What Rust needs to repeat a fit: a model and a recipe per imputation, and each term's columns.
procedure_of <- function(fit) {
  fits <- imputations(fit)
  refuse_if_matched(fits[[1L]]$model, "Validation needs")
  each <- lapply(fits, whole_procedure)
  model <- each[[1L]]$model
  if (has_one_outcome(model)) {
    abort("`fit` needs both events and non-events to be validated.", kind = "one_class")
  }
  refuse_differences(fits, stats::setNames(list(sampled_people), paste(
    "its rows, outcomes or weights. Validation needs the same people in every imputation, with",
    "outcomes that were observed: leave out those whose outcome was imputed"
  )))
  list(
    models = lapply(each, `[[`, "model"), recipes = lapply(each, `[[`, "recipe"),
    terms = columns_by_term(model)
  )
}

# All that decides which people a resample draws, and how they are scored.
sampled_people <- function(fit) {
  model <- imputations(fit)[[1L]]$model
  design <- lapply(c("cluster", "sampling_weights", "prevalence"), function(j) model$study[[j]])
  lapply(c(model[c("events", "trials")], design), as.double)
}

fitted_range <- function(fit) {
  fit <- imputations(fit)[[1L]]
  risk_range(stats::plogis(limiting_predictor(fit)), fit$model)
}

# `folds` is NULL for the default.
validation_folds <- function(model, folds) {
  counts <- people(model)
  is_counted <- are_whole(c(counts$events, counts$trials))
  counts <- cbind(counts$events, counts$trials - counts$events)
  if (!is_counted) counts <- counts > 0
  most <- max(if (is_clustered(model)) model$study$n_clusters %/% 2L else colSums(counts), 2)
  if (is.null(folds)) folds <- min(10, most)
  check_number(folds, "folds", 2, most, whole = TRUE)
  folds
}

run_validation <- function(procedures, request) {
  found <- call_rust(rust_validate, procedures, request, label = "Validating")
  failed <- found[[1L]]$counts$failed
  if (failed > 0L) {
    warn(
      failed, " of ", request$repeats %||% request$samples, " replicates had too few events or no ",
      "fit, and were left out. The corrected values describe only the rest.",
      kind = "replicates"
    )
  }
  found
}

new_validation <- function(found, fit, terms, request, level, range) {
  df <- min(found$df, if (is.null(request$folds)) max(request$samples - 1, 1))
  quantile <- stats::qt((1 + level) / 2, df)
  scores <- found$scores
  structure(
    list2DF(c(
      list(
        metric = found$metric, apparent = scores$apparent,
        optimism = scores$apparent - scores$estimate, corrected = scores$estimate
      ),
      scores[c("mcse", "replicates")], metric_limits(found$metric, scores, quantile)
    )),
    inclusion = list2DF(list(
      term = terms, frequency = found$included / found$counts$models,
      in_fit = terms %in% selected_terms(fit)
    )),
    calibration = list2DF(corrected_curve(found, quantile)),
    net_benefit = list2DF(corrected_benefit(found, request, quantile)),
    instability = if (request$samples > 0) {
      list(risk = found$risks, resampled = found$resampled_risks, mape = found$instability)
    },
    counts = unlist(found$counts), seed = request$seed, medians = found$metric[scores$is_median],
    level = level, median_risk = range[["median"]], imputed = is_pooled(fit),
    heading = c(describe_procedure(fit), describe_resampling(request)),
    selects = is_selected(fit) || selects_by_penalty(imputations(fit)[[1L]]),
    class = c("rarelogit_validation", "data.frame")
  )
}

selects_by_penalty <- function(fit) inherits(fit, "rarelogit_boost") || isTRUE(fit[["alpha"]] > 0)

corrected_curve <- function(found, quantile) {
  curve <- wald_columns(found$curve, quantile, "corrected")
  lapply(c(list(risk = found$grid), found$curve["apparent"], curve), stats::plogis)
}

corrected_benefit <- function(found, request, quantile) {
  benefit <- wald_columns(found$net_benefit, quantile, "corrected")
  c(
    list(threshold = request$thresholds), found$net_benefit["apparent"], benefit[1L],
    found["treat_all"], benefit[-1L]
  )
}
