#' Pool fits to multiply imputed data
#'
#' Combines the likelihood profiles of the fits (CLIP). Unlike Rubin's rules, this does not assume
#' that an estimate is normally distributed, which is far from true with few events. For
#' one model that also predicts and can be validated, use [pool_fits()].
#'
#' With \eqn{D_l(c)}{D(c)} the likelihood-ratio statistic for \eqn{\beta_j = c}{b[j] = c} in fit
#' \eqn{l} of \eqn{m}, the pooled distribution function is
#' \deqn{F(c) = \frac{1}{m} \sum_l \Phi\{\mathrm{sign}(c - \hat\beta_{lj}) \sqrt{D_l(c)}\}.}{
#'   F(c) = mean(pnorm(sign(c - estimate) sqrt(D(c)))).}
#' The limits are its quantiles, the p-value is
#' \eqn{2 \min\{F(0), 1 - F(0)\}}{2 min(F(0), 1 - F(0))},
#' and the estimate is the mean of the fits' estimates. The formula makes no allowance for a small
#' \eqn{m}, so use many imputations; 100 cost little.
#'
#' Where [confint()][confint.rarelogit_fit] would give a fit exact limits, its exact test takes the
#' place of its profile.
#'
#' Fits with clusters or sampling weights have no profile. They are pooled by Rubin's rules, from
#' their robust errors, and keep the caution that a single fit has where events are few.
#'
#' @section One basis:
#' `ns()`, `poly()`, `scale()` and the like take their knots or scaling from the data, and so from
#' each imputation. Where these differ, the fits are made again with those of the first, and a
#' message says so. To choose the knots yourself, write them in the formula. Fits whose factors
#' differ in their levels are refused.
#'
#' @param fits A list of fits of one model from [logit_ml()], [logit_firth()] or [logit_logf()],
#'   or the `mira` object that `with()` makes from imputations of the mice package.
#' @inheritParams confint.rarelogit_fit
#' @param method String: `"auto"`, `"profile"` or `"exact"`, as in
#'   [confint()][confint.rarelogit_fit].
#' @return A data frame with a row per coefficient: `term`, `estimate`, `conf.low`, `conf.high` (log
#'   odds), `p.value`, `method` (`"exact"` if any fit got that test) and `penalty_only` (whether
#'   most fits' estimates come from the penalty alone). A coefficient that some fit cannot estimate
#'   has `NA`.
#' @references Heinze G, Ploner M, Beyea J (2013). Confidence intervals after multiple imputation:
#'   combining profile likelihood information from logistic regressions. *Statistics in Medicine*
#'   32, 5062-5076.
#' @family inference
#' @examples
#' # Random draws stand in for a real imputation model.
#' set.seed(1)
#' fits <- lapply(1:10, function(i) {
#'   births <- MASS::birthwt
#'   births$lwt[1:20] <- sample(births$lwt[-(1:20)], 20)
#'   logit_firth(low ~ lwt + smoke + ht, data = births)
#' })
#' pool_profiles(fits)
#' @export
pool_profiles <- function(fits, level = 0.95, parm = NULL, method = c("auto", "profile", "exact")) {
  method <- check_choice(method, "method", c("auto", "profile", "exact"))
  fits <- poolable_fits(fits)
  require_likelihood(fits[[1L]], "Profiles")
  check_number(level, "level", 0, 1, open = TRUE)
  found <- pool_coefficients(fits, coefficient_positions(fits[[1L]]$model, parm), level, method)
  columns <- c("term", "estimate", "conf.low", "conf.high", "p.value", "method", "penalty_only")
  list2DF(found[columns])
}

# By Rubin's rules if the fits have no profile, or if `method` is "wald".
pool_coefficients <- function(fits, positions, level, method, errors = FALSE) {
  first <- fits[[1L]]
  is_robust <- needs_sandwich(first$model)
  if (is_robust) lapply(fits, require_finite)
  check_method_for_design(first$model, method)
  request <- list(
    columns = positions, level = level, method = if (method == "wald") "auto" else method,
    starts = lapply(fits, \(fit) if (is_only_maximum(fit)) fit$finite_coefficients else numeric()),
    errors = errors
  )
  kinds <- c("profile", "exact")
  if (is_robust || method == "wald") {
    df <- if (is_robust) wald_df(first$model) else stats::nobs(first) - length(first$estimable)
    request$rubin <- list(
      df = max(df, 1), chi_squared = stats::qchisq(level, 1), keeps_caution = method != "wald"
    )
    kinds <- if (method == "wald") method else "robust"
  }
  models <- lapply(fits, `[[`, "model")
  pooled <- call_rust(rust_pool, models, first$recipe, request, label = "Pooling")
  list(
    term = first$model$names[positions], std.error = pooled$error,
    estimate = unname(rowMeans(each_fit(fits, "coefficients"))[positions]),
    conf.low = pooled$lower, conf.high = pooled$upper, p.value = pooled$p_value,
    method = replace(kinds[1L + pooled$exact], is.na(pooled$p_value), NA),
    penalty_only = pooled$penalty_only
  )
}

# `infer_coefficients()` for a pooled fit, which fills in `found`.
infer_pooled <- function(fit, found, positions, level, method, wanted) {
  fits <- imputations(fit)
  pooled <- pool_coefficients(fits, positions, level, method, errors = "errors" %in% wanted)
  pooled$log_p <- log(pooled$p.value)
  pooled$statistic <- stats::qchisq(pooled$p.value, 1, lower.tail = FALSE)
  columns <- c(
    "method", "penalty_only", if ("tests" %in% wanted) c("statistic", "p.value", "log_p"),
    if ("limits" %in% wanted) c("conf.low", "conf.high"), if ("errors" %in% wanted) "std.error"
  )
  found[columns] <- pooled[columns]
  if ("model" %in% wanted) {
    tests <- lapply(fits, infer_coefficients, integer(), level, method, "model")
    tests <- lapply(tests, `[[`, "model_test")
    df <- tests[[1L]]$df
    p <- pooled_tests(each_fit(tests, "p.value"), df)[, "p"]
    found$model_test <- list(
      statistic = stats::qchisq(p, df, lower.tail = FALSE), df = df, p.value = p, method = "pooled"
    )
  }
  found
}

# An F test for each row of p-values `p`, which are those of the imputations' tests on `df`.
pooled_tests <- function(p, df) {
  tests <- rust_value(rust_pool_tests(t(p), as.double(df)))
  f <- tests$statistic / df
  cbind(f, tests$denominator, p = stats::pf(f, df, tests$denominator, lower.tail = FALSE))
}
