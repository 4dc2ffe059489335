#' Profile likelihood of a `logistf()` coefficient
#'
#' With \eqn{D(c)} the likelihood-ratio statistic of the coefficient being \eqn{c}, the profile is
#' \eqn{-D(c)}, its signed root is \eqn{r(c) = \mathrm{sign}(c - \hat\beta) \sqrt{D(c)}}, and its
#' distribution function is \eqn{\Phi(r(c))}.
#'
#' @param fitted A fit from [logistf()].
#' @param which A one-sided formula that names the coefficient, as in `~ x - 1`.
#' @param variable String: the name of the coefficient, in place of `which`.
#' @param steps Whole number: the intervals of the grid.
#' @param pitch Positive number: the ends are rounded outwards to this many standard errors.
#' @param limits Two numbers: the ends of the grid. `NULL` is the confidence limits.
#' @param alpha Number between 0 and 1: one minus their level.
#' @param firth Logical: whether to penalise the likelihood, however `fitted` was fitted.
#' @param legends,control,plcontrol Without effect: `profile()` draws nothing, and always converges.
#' @param x A result of `profile()` or [CLIP.profile()].
#' @param type String: `"profile"`, `"cdf"` or `"density"`.
#' @param max1 Logical: whether each density is scaled to a peak of 1.
#' @param colmain,colimp Colours of the main curve and of those of single imputations.
#' @param plotmain Logical: whether to draw the main curve.
#' @param ylim Two numbers, or `NULL`.
#' @param ... For `plot()`, graphical parameters. Otherwise must be empty.
#' @return `profile()`: a list of numeric vectors along the grid: `beta`, `stdbeta` (in standard
#'   errors from the estimate), `profile`, `loglik`, `signed.root` and `cdf`. `plot()`: `NULL`.
#' @family replacements for logistf
#' @examples
#' fit <- logistf(case ~ induced + spontaneous, data = infert)
#' plot(profile(fit, variable = "induced"))
#' @export
profile.rarelogit_logistf <- function(fitted, which = NULL, variable = NULL, steps = 100,
                                      pitch = 0.05, limits = NULL, alpha = 0.05, firth = TRUE,
                                      legends = TRUE, control = NULL, plcontrol = NULL, ...) {
  reject_arguments(...)
  check_number(steps, "steps", 1, 1e4, whole = TRUE)
  check_number(pitch, "pitch", 0, open = TRUE)
  check_number(alpha, "alpha", 0, 1, open = TRUE)
  state <- penalised_as(fitted, firth)
  position <- one_coefficient(state$model, which, variable)
  found <- profile_of(state, position, 1 - alpha)
  estimate <- found$estimate
  error <- found$error
  name <- state$model$names[position]
  if (!isTRUE(error > 0)) abort("`", name, "` has no finite estimate to profile.")
  if (is.null(limits)) limits <- found$limits
  if (!is.numeric(limits) || length(limits) != 2L || !all(is.finite(limits))) {
    abort("`limits` must be two finite numbers.")
  }
  ends <- (range(limits) - estimate) / (error * pitch)
  standard <- pitch * seq(floor(ends[1L]), ceiling(ends[2L]), length.out = steps + 1)
  beta <- estimate + error * standard
  curve <- profile_curve(state, position, beta, estimate)
  structure(
    c(list(beta = beta, stdbeta = standard), curve),
    variable = name, class = c("rarelogit_logistf_profile", "logistf.profile")
  )
}

# The `estimate`, `error` and `limits` by the penalised likelihood, whatever the fit reports.
profile_of <- function(state, position, level) {
  if (state$correction == "flic") state$recipe$correction <- "none"
  result <- call_rust(rust_infer, state$model, state$recipe, list(
    covariance = "augmented", coefficients = position, chi_squared = stats::qchisq(level, 1)
  ))
  state <- logistf_state(state$model, state$recipe, result)
  precision <- if (is.null(state$divergence)) result$precision else separated_precision(state)
  list(
    estimate = state$coefficients[[position]], limits = c(result$each$lower, result$each$upper),
    error = sqrt(precision$covariance[position, position])
  )
}

one_coefficient <- function(model, which, variable) {
  position <- if (!is.null(variable)) {
    coefficient_positions(model, variable, "variable")
  } else if (!is.null(which)) {
    tested_positions(model, which, "which")
  }
  if (length(position) == 2L && is.null(variable)) position <- position[model$assign[position] > 0L]
  if (length(position) != 1L) {
    abort("`variable` must name one of the coefficients ", quote_names(model$names), ".")
  }
  position
}

profile_curve <- function(state, position, beta, estimate = state$coefficients[[position]]) {
  tests <- test_sets(state, as.list(rep(position, length(beta))), as.list(beta))
  root <- sign(beta - estimate) * sqrt(tests$statistic)
  list(
    profile = -tests$statistic, loglik = tests$loglik - tests$statistic / 2, signed.root = root,
    cdf = stats::pnorm(root)
  )
}

#' @rdname profile.rarelogit_logistf
#' @export
plot.rarelogit_logistf_profile <- function(x, type = "profile", max1 = TRUE, colmain = "black",
                                           colimp = "gray", plotmain = TRUE, ylim = NULL, ...) {
  type <- check_choice(type, "type", c("profile", "cdf", "density"))
  field <- if (type == "profile") "profile" else "cdf"
  curves <- t(rbind(x[[paste0(field, ".matrix")]], x[[field]]))
  at <- x$beta
  if (type == "density") {
    curves <- diff(curves) / diff(at)
    at <- at[-1L] - diff(at) / 2
    if (max1) curves <- sweep(curves, 2L, apply(curves, 2L, max), "/")
  }
  labels <- c(
    profile = "Minus the likelihood-ratio statistic", cdf = "Distribution function",
    density = "Density"
  )
  defaults <- list(
    type = "l", lty = 1, ylim = ylim, xlab = attr(x, "variable"), ylab = labels[[type]],
    col = c(rep(colimp, ncol(curves) - 1L), if (plotmain) colmain else "transparent")
  )
  draw(graphics::matplot, at, curves, defaults, ...)
  invisible()
}
