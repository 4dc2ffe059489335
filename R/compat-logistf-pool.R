# nolint start: object_name_linter.

#' Replacements for `CLIP.confint()`, `CLIP.profile()` and `PVR.confint()`
#'
#' Pool [logistf()] fits to \eqn{m} imputed data sets. The estimate is the mean. For new code, see
#' [pool_profiles()].
#'
#' CLIP averages the fits' [distribution functions][profile.rarelogit_logistf], and its limits are
#' quantiles of that average. PVR turns each fit's limits into a standard error on either side,
#' \eqn{s = |\mathrm{limit} - \hat\beta| / z}, and applies Rubin's rules to each side: the margin is
#' \eqn{z \sqrt{\mathrm{mean}(s^2) + (1 + 1/m) B}}, with \eqn{B} the variance of the estimates.
#'
#' @param obj A list of fits from [logistf()], or the `mira` object of `with()` on imputations.
#' @param variable Character vector of coefficient names; `NULL` is all. `CLIP.profile()` takes one.
#' @param firth Logical: whether to penalise the likelihood, however the fits were fitted.
#' @param ci.level Two numbers, below and above 0.5: the quantiles that are the limits.
#' @param pvalue Logical: whether to give p-values.
#' @param data,weightvar,offset Not used, since each fit holds its data, weights and offset.
#' @param control,bound.lo,bound.up,legacy Not used.
#' @param which A one-sided formula that names the coefficient, in place of `variable`.
#' @param from,to Numbers: the ends of the grid. `NULL` is the outermost limit of any fit.
#' @param steps Whole number: the intervals of the grid.
#' @param keep Logical: whether to return the curve of each fit.
#' @param skewbeta Logical: whether \eqn{B} is taken from the estimates on that side of their mean.
#' @return A list. `CLIP.confint()`: the character `variable`, the numeric `estimate` and `pvalue`,
#'   the two-column matrix `ci`, `imputations` and `ci.level`. `PVR.confint()`: `variable`,
#'   `estimate`, `ci`, `lower.var`, `upper.var` and `conflev`. `CLIP.profile()`: the numeric `beta`,
#'   `cdf` and `profile`, and with `keep` the matrices `cdf.matrix` and `profile.matrix`, which have
#'   a row per fit; it has a `plot()` method.
#' @references Heinze G, Ploner M, Beyea J (2013). Confidence intervals after multiple imputation:
#'   combining profile likelihood information from logistic regressions. *Statistics in Medicine*
#'   32, 5062-5076.
#' @family replacements for logistf
#' @examples
#' set.seed(1)
#' fits <- lapply(1:3, function(imputation) {
#'   infert$induced[1:20] <- sample(infert$induced, 20)
#'   logistf(case ~ induced + spontaneous, data = infert)
#' })
#' CLIP.confint(fits)
#' PVR.confint(fits, "induced")
#' plot(CLIP.profile(fits, "induced", keep = TRUE))
#' @export
CLIP.confint <- function(obj = NULL, variable = NULL, data = NULL, firth = TRUE, weightvar = NULL,
                         control = NULL, ci.level = c(0.025, 0.975), pvalue = TRUE, offset = NULL,
                         bound.lo = NULL, bound.up = NULL, legacy = FALSE) {
  fits <- imputed_fits(obj)
  if (is_real_logistf(fits[[1L]])) {
    return(call_real_logistf("CLIP.confint", sys.call(), parent.frame()))
  }
  levels <- if (is.numeric(ci.level) && length(ci.level) == 2L) c(-2, 2) * (ci.level - 0.5)
  if (is.null(levels) || !isTRUE(all(levels > 0 & levels < 1))) {
    abort("`ci.level` must be two probabilities, one below 0.5 and one above.")
  }
  states <- poolable_states(fits, firth)
  lower <- pool_profiles(states, levels[1L], variable, "profile")
  upper <- if (abs(diff(levels)) < 1e-12) lower else pool_profiles(states, levels[2L], variable, "profile")
  structure(
    list(
      variable = lower$term, estimate = lower$estimate,
      ci = cbind(lower$conf.low, upper$conf.high), pvalue = if (pvalue) lower$p.value,
      imputations = length(fits), ci.level = ci.level, call = match.call()
    ),
    class = c("rarelogit_pooled_logistf", "CLIP.confint")
  )
}

#' @rdname CLIP.confint
#' @export
CLIP.profile <- function(obj = NULL, variable = NULL, data = NULL, which = NULL, firth = TRUE,
                         weightvar = NULL, control = NULL, offset = NULL, from = NULL, to = NULL,
                         steps = 101, legacy = FALSE, keep = FALSE) {
  fits <- imputed_fits(obj)
  if (is_real_logistf(fits[[1L]])) {
    return(call_real_logistf("CLIP.profile", sys.call(), parent.frame()))
  }
  check_number(steps, "steps", 1, 1e4, whole = TRUE)
  states <- poolable_states(fits, firth)
  position <- one_coefficient(states[[1L]]$model, which, variable)
  ends <- range(vapply(fits, stats::confint, numeric(2L), position))
  if (is.null(from)) from <- ends[1L]
  if (is.null(to)) to <- ends[2L]
  check_number(from, "from")
  check_number(to, "to")
  beta <- seq(from, to, length.out = steps + 1)
  curves <- lapply(states, profile_curve, position, beta)
  by_fit <- function(field) do.call(rbind, lapply(curves, `[[`, field))
  cdf <- colMeans(by_fit("cdf"))
  structure(
    c(
      list(beta = beta, cdf = cdf, profile = -stats::qnorm(cdf)^2),
      if (keep) list(cdf.matrix = by_fit("cdf"), profile.matrix = by_fit("profile")),
      list(call = match.call())
    ),
    variable = fits[[1L]]$terms[position],
    class = c("rarelogit_logistf_profile", "logistf.CLIP.profile", "logistf.profile")
  )
}

#' @rdname CLIP.confint
#' @export
PVR.confint <- function(obj, variable = NULL, skewbeta = FALSE) {
  fits <- imputed_fits(obj)
  if (is_real_logistf(fits[[1L]])) {
    return(call_real_logistf("PVR.confint", sys.call(), parent.frame()))
  }
  if (length(fits) < 2L) abort("`obj` must hold at least two fits.")
  states <- lapply(fits, logistf_state_of, "obj")
  check_poolable(states)
  positions <- coefficient_positions(states[[1L]]$model, variable, "variable")
  level <- fits[[1L]]$conflev
  z <- stats::qnorm((1 + level) / 2)
  limits <- lapply(fits, stats::confint, positions, level)
  estimates <- do.call(cbind, lapply(fits, function(fit) fit$coefficients[positions]))
  estimate <- rowMeans(estimates)
  variance <- function(side) {
    margins <- do.call(cbind, lapply(limits, function(pair) pair[, side])) - estimates
    counted <- !skewbeta | c(-1, 1)[side] * (estimates - estimate) >= 0
    between <- rowSums(counted * (estimates - estimate)^2) / (rowSums(counted) - 1)
    stats::setNames(rowMeans((margins / z)^2) + (1 + 1 / length(fits)) * between, names(estimate))
  }
  sides <- lapply(1:2, variance)
  structure(
    list(
      estimate = estimate,
      ci = estimate + z * cbind(lower = -sqrt(sides[[1L]]), upper = sqrt(sides[[2L]])),
      lower.var = sides[[1L]], upper.var = sides[[2L]], conflev = level, call = match.call(),
      variable = names(estimate)
    ),
    class = c("rarelogit_pooled_logistf", "PVR.confint")
  )
}

# nolint end

imputed_fits <- function(fits) {
  if (inherits(fits, "mira")) fits <- fits$analyses
  if (!is.list(fits) || is.object(fits) || length(fits) == 0L) {
    abort("`obj` must be a list of `logistf()` fits or a `mira` object, not ", describe(fits), ".")
  }
  fits
}

poolable_states <- function(fits, firth) {
  states <- lapply(fits, function(fit) refuse_held(penalised_as(fit, firth)))
  check_poolable(states)
  states
}

#' @export
print.rarelogit_pooled_logistf <- function(x, ...) {
  writeLines(c(describe_call(x$call), ""))
  table <- cbind(estimate = x$estimate, lower = x$ci[, 1L], upper = x$ci[, 2L], p = x$pvalue)
  rownames(table) <- x$variable
  print(table)
  invisible(x)
}
