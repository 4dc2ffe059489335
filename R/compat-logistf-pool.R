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
#' If most estimates come from the penalty alone and CLIP's limits exclude 0, `CLIP.confint()` pools
#' the fits' exact tests instead; see [logistf()]. PVR takes exact limits from the fits that have
#' them, and is then infinite on one side.
#'
#' @param obj A list of fits from [logistf()], or the `mira` object of `with()` on imputations.
#' @param variable Character vector of coefficient names; `NULL` is all. `CLIP.profile()` takes one.
#' @param firth Logical: whether to penalise the likelihood, however the fits were fitted.
#' @param ci.level Two numbers, below and above 0.5: the quantiles that are the limits.
#' @param pvalue Logical: whether to give p-values.
#' @param data A list with each fit's data frame. Only fits that were saved with `model = FALSE`
#'   can need it.
#' @param weightvar,offset Each fit's own weights and offset are used, so these are an error for
#'   fits that have none.
#' @param control,bound.lo,bound.up,legacy Settings of logistf's search for the limits. This one
#'   always converges without them.
#' @param which A one-sided formula that names the coefficient, in place of `variable`.
#' @param from,to Numbers: the ends of the grid. `NULL` is the outermost limit of any fit.
#' @param steps Whole number: the intervals of the grid.
#' @param keep Logical: whether to return the curve of each fit.
#' @param skewbeta Logical: whether \eqn{B} is taken from the estimates on that side of their mean.
#' @return A list. `CLIP.confint()`: the character `variable`, the numeric `estimate` and `pvalue`,
#'   the two-column matrix `ci`, the character `method.ci`, `imputations` and `ci.level`.
#'   `PVR.confint()`: `variable`, `estimate`, `ci`, `lower.var`, `upper.var` and `conflev`.
#'   `CLIP.profile()`: the numeric `beta`,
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
  states <- poolable_states(fits, firth, data, weightvar, offset)
  pool <- function(parm, method) {
    pooled <- pool_profiles(states, levels[1L], parm, method)
    if (abs(diff(levels)) > 1e-12) {
      pooled$conf.high <- pool_profiles(states, levels[2L], parm, method)$conf.high
    }
    pooled
  }
  positions <- coefficient_positions(states[[1L]]$model, variable, "variable")
  pooled <- pool(positions, "profile")
  excludes_zero <- pooled$conf.low > 0 | pooled$conf.high < 0 | pooled$p.value < 0.05
  again <- which(pooled$penalty_only & excludes_zero)
  if (length(again) > 0L) pooled[again, ] <- pool(positions[again], "exact")
  structure(
    list(
      variable = pooled$term, estimate = pooled$estimate,
      ci = cbind(pooled$conf.low, pooled$conf.high), pvalue = if (pvalue) pooled$p.value,
      method.ci = replace(rep("Profile Likelihood", length(positions)), again, "Exact"),
      imputations = length(fits), ci.level = ci.level, call = stored_call(match.call())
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
  states <- poolable_states(fits, firth, data, weightvar, offset)
  position <- one_coefficient(states[[1L]]$model, which, variable)
  limits_of <- function(state) profile_of(state, position, fits[[1L]]$conflev)$limits
  if (is.null(from) || is.null(to)) ends <- range(lapply(states, limits_of))
  if (is.null(from)) from <- ends[1L]
  if (is.null(to)) to <- ends[2L]
  check_number(from, "from")
  check_number(to, "to")
  beta <- seq(from, to, length.out = steps + 1)
  request <- list(columns = position, level = 0.5, at = beta)
  models <- lapply(states, `[[`, "model")
  cdf <- call_rust(rust_pool, models, states[[1L]]$recipe, request, label = "Pooling")$cdf[, 1L]
  curves <- if (keep) lapply(states, profile_curve, position, beta)
  by_fit <- function(field) do.call(rbind, lapply(curves, `[[`, field))
  structure(
    c(
      list(beta = beta, cdf = cdf, profile = -stats::qnorm(cdf)^2),
      if (keep) list(cdf.matrix = by_fit("cdf"), profile.matrix = by_fit("profile")),
      list(call = stored_call(match.call()))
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
  states <- lapply(fits, logistf_state_of, "obj", rows = FALSE)
  check_poolable(states)
  positions <- coefficient_positions(states[[1L]]$model, variable, "variable")
  level <- fits[[1L]]$conflev
  z <- stats::qnorm((1 + level) / 2)
  fits <- lapply(fits, at_level, level, positions)
  by_fit <- function(field) do.call(cbind, lapply(fits, function(fit) fit[[field]][positions]))
  estimates <- by_fit("coefficients")
  estimate <- rowMeans(estimates)
  variance <- function(side) {
    margins <- by_fit(c("ci.lower", "ci.upper")[side]) - estimates
    counted <- !skewbeta | c(-1, 1)[side] * (estimates - estimate) >= 0
    between <- rowSums(counted * (estimates - estimate)^2) / (rowSums(counted) - 1)
    stats::setNames(rowMeans((margins / z)^2) + (1 + 1 / length(fits)) * between, names(estimate))
  }
  sides <- lapply(1:2, variance)
  structure(
    list(
      estimate = estimate,
      ci = estimate + z * cbind(lower = -sqrt(sides[[1L]]), upper = sqrt(sides[[2L]])),
      lower.var = sides[[1L]], upper.var = sides[[2L]], conflev = level,
      call = stored_call(match.call()), variable = names(estimate),
      method.ci = ifelse(rowSums(by_fit("method.ci") == "Exact") > 0, "Exact", "PVR")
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

poolable_states <- function(fits, firth, data, weightvar, offset) {
  # A `mids` object is what `with()` has already given to the fits.
  if (is.null(data) || inherits(data, "mids")) data <- vector("list", length(fits))
  if (!is.list(data) || is.data.frame(data) || length(data) != length(fits)) {
    abort("`data` must be a list with a data frame for each fit. It can be left out.")
  }
  states <- Map(function(fit, own) refuse_held(penalised_as(fit, firth, data = own)), fits, data)
  check_poolable(states)
  model <- states[[1L]]$model
  lacking <- c(
    weightvar = !is.null(weightvar) && is.null(model$weights),
    offset = !is.null(offset) && is.null(model[["offset"]])
  )
  if (any(lacking)) {
    abort(quote_names(names(which(lacking))), " cannot be added to fits. Give it to `logistf()`.")
  }
  states
}

#' @export
print.rarelogit_pooled_logistf <- function(x, ...) {
  use_digits(...)
  writeLines(c(describe_call(x$call), ""))
  table <- cbind(estimate = x$estimate, lower = x$ci[, 1L], upper = x$ci[, 2L], p = x$pvalue)
  rownames(table) <- x$variable
  print(table)
  print_notes(exact_note(x$variable[x$method.ci == "Exact"]))
  invisible(x)
}
