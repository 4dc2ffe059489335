#' Pool fits to multiply imputed data
#'
#' Combines the likelihood profiles of the fits (CLIP). Unlike Rubin's rules, this does not assume
#' that an estimate is normally distributed, which is far from true with few events.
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
  if (inherits(fits, "mira")) fits <- fits$analyses
  if (is.list(fits) && !is.object(fits)) {
    fits <- lapply(fits, function(fit) {
      if (inherits(fit, "rarelogit_logistf")) as_rarelogit(fit) else fit
    })
  }
  check_poolable(fits)
  check_number(level, "level", 0, 1, open = TRUE)
  first <- fits[[1L]]
  positions <- coefficient_positions(first$model, parm)
  request <- list(columns = positions, level = level, method = method)
  models <- lapply(fits, `[[`, "model")
  pooled <- call_rust(rust_pool, models, first$recipe, request, label = "Pooling")
  estimates <- do.call(cbind, lapply(fits, `[[`, "coefficients"))
  data.frame(
    term = first$model$names[positions], estimate = unname(rowMeans(estimates)[positions]),
    conf.low = pooled$lower, conf.high = pooled$upper, p.value = pooled$p_value,
    method = replace(c("profile", "exact")[1L + pooled$exact], is.na(pooled$p_value), NA),
    penalty_only = pooled$penalty_only
  )
}

check_poolable <- function(fits) {
  if (!is.list(fits) || inherits(fits, "rarelogit_fit") || length(fits) == 0L) {
    abort("`fits` must be a list of fits or a `mira` object, not ", describe(fits), ".")
  }
  for (i in seq_along(fits)) {
    fit <- fits[[i]]
    check_fit(fit, sprintf("fits[[%d]]", i))
    require_likelihood(fit, "Profiles")
    if (is_selected(fit)) {
      abort("Fit ", i, " comes from stepwise selection. Pool one model that was chosen in advance.")
    }
    if (i == 1L) next
    differs <- function(part) !identical(part(fit), part(fits[[1L]]))
    difference <- c(
      "its estimator" = differs(fit_title) || differs(function(fit) fit$recipe[["m"]]),
      "its coefficients or their order" = differs(function(fit) fit$model$names),
      "the levels of a factor" = differs(function(fit) fit$model$blueprint$xlevels),
      "the event that it models" = differs(function(fit) fit$model$outcome$event)
    )
    if (any(difference)) {
      abort("Fit ", i, " differs from the first in ", names(which(difference))[1L], ".")
    }
  }
}
