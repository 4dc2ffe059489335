#' Simulate case-control studies of rare exposures
#'
#' Draws studies from a design, fits each method with the package's own fitters, and measures how
#' well it estimates and selects each exposure, as in Doerken et al. (2019).
#'
#' @inheritSection exposure_rules Methods
#' @inheritSection exposure_rules Absent exposures and infinite estimates
#' @section Long runs:
#' A study depends only on the seed, the design and its own number, so results do not change with
#' the number of threads or workers, or with the other methods. `checkpoint` and [future::plan()]
#' work as in [simulate_performance()].
#'
#' @param design A result of [exposure_design()].
#' @param replicates Whole number: how many studies to draw.
#' @param methods Character vector; see Methods.
#' @param seed `NULL` to follow [set.seed()], or a whole number.
#' @param checkpoint `NULL`, or the path of a directory, which is created if need be.
#' @param rules A result of [exposure_rules()]: the methods' settings.
#'
#' @return A data frame of class `rarelogit_exposures` with a row per method and exposure:
#' * `method`, `exposure`, `prevalence`, `relevant` (whether it has an effect) and `truth`.
#' * `bias` and `mse`: the means of \eqn{\hat\beta - \beta}{b - truth} and of its square.
#' * `selection_rate`, from 0 to 1.
#' * `bias_mcse`, `mse_mcse` and `selection_rate_mcse`: Monte Carlo standard errors.
#' * Counts of studies: `replicates` (all that were drawn), `absent` (nobody had the exposure),
#'   `infinite` (its estimate was) and `failed` (the fitter gave no model, which also raises a
#'   warning).
#'
#' The attributes `"estimates"` and `"selected"` are arrays by exposure, method and replicate, with
#' infinite estimates as `Inf` or `-Inf`, and `"seed"` is the seed that was used. See
#' [rarelogit_exposures] for `summary()` and `plot()`. No individual's data are kept.
#' @inherit exposure_design references
#' @family rare exposures
#' @examples
#' design <- exposure_design(0.05 / 2^(0:7), relevant = c(1, 6), cases = 1000, controls = 1000)
#' results <- simulate_exposures(design, 20, c("ml", "firth", "boost"), seed = 1)
#' summary(results, groups = 2)
#' plot(results)
#' @export
simulate_exposures <- function(design = exposure_design(), replicates = 100,
                               methods = c("ml", "firth", "ridge", "lasso", "boost"), seed = NULL,
                               checkpoint = NULL, rules = exposure_rules()) {
  population <- exposure_population(design)
  settings <- c(list(design = population), exposure_settings(replicates, methods, rules))
  settings$seed <- job_seed(seed, checkpoint)
  # Sixteen studies share out evenly among a few threads.
  chunks <- lapply(seq(0, replicates - 1, by = 16), function(start) {
    list(start = start, end = min(start + 16, replicates))
  })
  costs <- vapply(chunks, function(chunk) chunk$end - chunk$start, 0)
  records <- stack_columns(run_job(run_exposure_chunk, chunks, settings, costs, checkpoint))
  exposures <- list(
    exposure = names(design$prevalence), prevalence = unname(design$prevalence),
    relevant = unname(design$effects != 0), truth = unname(design$effects)
  )
  exposure_results(records, exposures, settings)
}

run_exposure_chunk <- function(chunk, settings, progress) {
  call_rust(rust_simulate_exposures, chunk, settings, progress = progress)
}

#' Settings of the methods in a rare-exposure study
#'
#' The defaults follow Doerken et al. (2019), for [simulate_exposures()] and [compare_subsamples()].
#'
#' @section Methods:
#' * `"ml"`, `"firth"`: [logit_ml()] and [logit_firth()]. An exposure is selected if it survives
#'   [select_backward()] at 0.157, with the paper's likelihood-ratio tests.
#' * `"logf"`, which the paper does not have: [logit_logf()] with `m = 1` for the exposures and no
#'   prior for confounders. It selects as Firth does, by the penalised likelihood-ratio test.
#' * `"ridge"`: [logit_ridge()]. An exposure is selected if its 95% percentile interval from 100
#'   bootstrap samples, all fitted at the study's lambda, excludes 0.
#' * `"lasso"`: [logit_lasso()]. Exposures with a coefficient other than 0 are selected.
#' * `"boost"`: [logit_boost()] with penalty 10, stopped at the least AIC of 500 steps. Exposures
#'   with a coefficient other than 0 are selected.
#'
#' Ridge and lasso take the lambda of least deviance in ten-fold cross-validation, with held-out
#' risks kept between 1e-5 and 1 - 1e-5 as in glmnet. Bias and mean squared error of ML, Firth,
#' log-F and ridge refer to the model of all exposures, before selection.
#'
#' @section Absent exposures and infinite estimates:
#' An exposure that nobody in a study has is estimated as 0 and is not selected, by every method.
#' That study stays in the averages, and the column `absent` counts it.
#'
#' If only cases or only controls have an exposure, its ML estimate is infinite, and strictly so is
#' ML's mean squared error. Such an estimate enters the averages as 12 or -12, which is about where
#' [stats::glm()] stops in a study of thousands, and the column `infinite` counts it. Its
#' likelihood-ratio test is finite, so the exposure can still be selected.
#'
#' @param select `FALSE` skips backward elimination and ridge's bootstrap, which take most of the
#'   time. The `selection_rate` of ML, Firth, log-F and ridge is then `NA`.
#' @param estimates `"full"`, or `"selected"` to score ML, Firth and log-F by their final models,
#'   and ridge with 0 for the exposures that it does not select.
#' @param infinite Positive number: the size that stands for an infinite estimate. `NA` leaves such
#'   estimates out of bias and mean squared error, which flatters ML.
#' @param threshold Number: the largest p-value that survives backward elimination.
#' @param folds Whole number: the folds of cross-validation.
#' @param bootstraps,level Whole number and number: the samples and level of ridge's intervals.
#' @param retune `TRUE` to cross-validate ridge again in every bootstrap sample. This is slow.
#' @param boost_steps,boost_penalty Whole number and number: `steps` and `penalty` of
#'   [logit_boost()]. `boost_penalty = NULL` lets it choose.
#' @return A list of the arguments, of class `rarelogit_exposure_rules`.
#' @inherit exposure_design references
#' @family rare exposures
#' @examples
#' design <- exposure_design(c(0.05, 0.002), effects = c(1, 1), cases = 500, controls = 500)
#' simulate_exposures(design, 50, "ml", seed = 1, rules = exposure_rules(infinite = NA))
#' @export
exposure_rules <- function(select = TRUE, estimates = c("full", "selected"), infinite = 12,
                           threshold = 0.157, folds = 10, bootstraps = 100, level = 0.95,
                           retune = FALSE, boost_steps = 500, boost_penalty = 10) {
  check_flag(select, "select")
  estimates <- check_choice(estimates, "estimates", c("full", "selected"))
  if (!select && estimates == "selected") abort("`estimates = \"selected\"` needs `select = TRUE`.")
  if (!isTRUE(is.na(infinite))) check_number(infinite, "infinite", 0, open = TRUE)
  check_number(threshold, "threshold", 0, 1)
  check_number(folds, "folds", 2, 1000, whole = TRUE)
  check_number(bootstraps, "bootstraps", 2, 1e5, whole = TRUE)
  check_number(level, "level", 0, 1, open = TRUE)
  check_flag(retune, "retune")
  check_number(boost_steps, "boost_steps", 1, 1e5, whole = TRUE)
  if (!is.null(boost_penalty)) check_number(boost_penalty, "boost_penalty", 0, open = TRUE)
  structure(mget(names(formals(exposure_rules))), class = "rarelogit_exposure_rules")
}

# In the order by which Rust numbers them.
exposure_methods <- c(
  ml = "ML", firth = "Firth", ridge = "Ridge", lasso = "Lasso", boost = "Boosting", logf = "Log-F"
)

exposure_settings <- function(replicates, methods, rules) {
  check_number(replicates, "replicates", 1, 1e5, whole = TRUE)
  if (!inherits(rules, "rarelogit_exposure_rules")) {
    abort("`rules` must come from `exposure_rules()`, not ", describe(rules), ".")
  }
  if (length(methods) == 0L) abort("`methods` must name at least one method.")
  known <- names(exposure_methods)
  methods <- vapply(as.vector(methods), check_choice, "", "methods", known)
  list(
    replicates = as.double(replicates), methods = unique(match(methods, known)),
    rules = unclass(rules)
  )
}

# `exposures` holds the columns that describe each exposure of the `records`; `shown` picks rows.
exposure_results <- function(records, exposures, settings, shown = TRUE) {
  methods <- names(exposure_methods)[settings$methods]
  count <- length(exposures$exposure)
  as_array <- function(values) {
    names <- list(exposure = exposures$exposure, method = methods, replicate = NULL)
    array(values, c(count, length(methods), settings$replicates), names)
  }
  cells <- expand.grid(exposure = seq_len(count)[shown], method = methods, stringsAsFactors = FALSE)
  results <- structure(
    list2DF(c(cells["method"], lapply(exposures, `[`, cells$exposure))),
    estimates = as_array(records$estimate), selected = as_array(records$selected == 1),
    infinite = settings$rules$infinite, seed = settings$seed,
    class = c("rarelogit_exposures", "data.frame")
  )
  averages <- exposure_averages(results)
  estimates <- replicate_values(results, "estimates")
  results[names(averages)] <- averages
  results$replicates <- as.integer(settings$replicates)
  results$absent <- as.integer(rowSums(matrix(records$absent, count)))[cells$exposure]
  results$infinite <- as.integer(rowSums(is.infinite(estimates)))
  results$failed <- as.integer(rowSums(is.na(estimates)))
  if (any(results$failed > 0L)) {
    warn(
      "In some studies ", list_values(unique(results$method[results$failed > 0L])),
      " gave no model. They are left out of its averages; see the column `failed`.",
      kind = "convergence"
    )
  }
  results
}

# One of the arrays of `results`, with a row for each of its rows and a column per replicate.
replicate_values <- function(results, name) {
  values <- attr(results, name)
  labels <- dimnames(values)
  cells <- match(results$exposure, labels$exposure) +
    length(labels$exposure) * (match(results$method, labels$method) - 1L)
  matrix(values, ncol = dim(values)[3L])[cells, , drop = FALSE]
}

# The metrics and their errors, for each of the `groups` of rows.
exposure_averages <- function(results, groups = as.list(seq_len(nrow(results)))) {
  averages <- rust_value(rust_summarise_exposures(list(
    estimates = replicate_values(results, "estimates"),
    selected = replicate_values(results, "selected") + 0, truth = as.double(results$truth),
    infinite = as.double(attr(results, "infinite")), groups = groups
  )))
  stats::setNames(averages, outer(names(exposure_metrics), c("", "_mcse"), paste0))
}
