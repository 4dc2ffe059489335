# nolint start: object_name_linter.

#' Print and plot `glmnet()` and `cv.glmnet()` fits
#'
#' The plots use base graphics: the slopes along the path, or the cross-validation curve with its
#' standard errors and the two chosen penalties. The top axis counts the slopes that are not 0.
#'
#' @param x A fit from [glmnet()] or [cv.glmnet()].
#' @param digits Whole number: the significant digits to show.
#' @param xvar String: the horizontal axis is the log of `"lambda"`, the L1 `"norm"` of the slopes,
#'   or the share of deviance explained (`"dev"`).
#' @param label Logical: whether to number the curves by their columns.
#' @param sign.lambda -1 or 1: the sign by which the log of lambda is multiplied.
#' @param gamma Number from 0 to 1: for a relaxed fit, the blend to draw.
#' @param se.bands Logical: whether to draw the standard errors. It may come before `sign.lambda`.
#' @param ... For `plot()`, graphical parameters. For `print()`, passed to [print.data.frame()].
#' @return `print()` returns its table as a data frame, invisibly. `plot()` returns `NULL`.
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' fit <- cv.glmnet(x, infert$case, family = "binomial")
#' plot(fit)
#' plot(fit$glmnet.fit, label = TRUE)
#' @export
plot.rarelogit_glmnet <- function(x, xvar = c("lambda", "norm", "dev"), label = FALSE,
                                  sign.lambda = -1, gamma = 1, ...) {
  xvar <- check_choice(xvar, "xvar", c("lambda", "norm", "dev"))
  block <- glmnet_coefficients(x, NULL, FALSE, gamma)
  if (length(block$rows) == 0L) {
    warn("Every slope is 0 along the whole path, so there is nothing to plot.")
    return(invisible())
  }
  slopes <- t(block$values[-1L, , drop = FALSE])
  axis <- switch(xvar,
    lambda = lambda_axis(x$lambda, sign.lambda),
    norm = list(at = rowSums(abs(slopes)), label = "L1 norm"),
    dev = list(at = x$dev.ratio, label = "Share of deviance explained")
  )
  defaults <- list(type = "l", lty = 1, xlab = axis$label, ylab = "Coefficients")
  draw(graphics::matplot, axis$at, slopes, defaults, ...)
  count_axis(axis$at, x$df)
  if (label) {
    last <- max(which(is.finite(axis$at)))
    side <- if (axis$at[last] < axis$at[1L]) 2 else 4
    graphics::text(axis$at[last], slopes[last, ], block$rows, pos = side, cex = 0.6, xpd = NA)
  }
  invisible()
}

#' @rdname plot.rarelogit_glmnet
#' @export
plot.rarelogit_cv_glmnet <- function(x, sign.lambda = -1, se.bands = TRUE, ...) {
  if (is.logical(sign.lambda)) {
    return(plot(x, if (missing(se.bands)) -1 else as.double(se.bands), sign.lambda, ...))
  }
  check_flag(se.bands, "se.bands")
  is_relaxed <- !is.null(x$relaxed)
  chosen <- if (is_relaxed) x$relaxed else x
  curves <- if (is_relaxed) chosen$statlist else list(x)
  colours <- if (is_relaxed) grDevices::hcl.colors(length(curves), "Dark 3") else "red"
  axis <- lambda_axis(x$lambda, sign.lambda)
  limits <- range(lapply(curves, `[`, c("cvlo", "cvup")))
  defaults <- list(type = "n", ylim = limits, xlab = axis$label, ylab = unname(x$name))
  draw(graphics::plot, axis$at, x$cvm, defaults, ...)
  for (curve in curves[se.bands]) {
    graphics::segments(axis$at, curve$cvlo, axis$at, curve$cvup, col = "grey75")
  }
  means <- do.call(cbind, lapply(curves, `[[`, "cvm"))
  graphics::matpoints(axis$at, means, pch = 20, col = colours)
  graphics::abline(v = sign.lambda * log(c(chosen$lambda.min, chosen$lambda.1se)), lty = 3)
  count_axis(axis$at, x$nzero)
  if (is_relaxed) {
    graphics::legend("top", legend = chosen$gamma, col = colours, pch = 20, title = "gamma")
  }
  invisible()
}

# nolint end

lambda_axis <- function(lambda, sign) {
  check_number(sign, "sign.lambda", -1, 1)
  list(at = sign * log(lambda), label = if (sign < 0) quote(-log(lambda)) else quote(log(lambda)))
}

# Calls a base plot with `defaults` for the graphical parameters that the user left out.
draw <- function(.plot, .x, .y, .defaults, ...) {
  parameters <- utils::modifyList(.defaults, list(...))
  do.call(function(...) .plot(.x, .y, ...), parameters, quote = TRUE)
}

count_axis <- function(at, counts) {
  ticks <- graphics::axTicks(1L)
  nearest <- vapply(ticks, function(tick) which.min(abs(at - tick)), 0L)
  graphics::axis(3L, ticks, counts[nearest], tick = FALSE, line = -0.5)
}

#' @rdname plot.rarelogit_glmnet
#' @export
print.rarelogit_glmnet <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  table <- list(Df = x$df, "%Dev" = round(100 * x$dev.ratio, 2L))
  if (!is.null(x$relaxed)) {
    table[["%Dev R"]] <- round(100 * x$relaxed$dev.ratio, 2L)[match(x$lambda, x$relaxed$lambda)]
  }
  table$Lambda <- signif(x$lambda, digits)
  print_glmnet_table(list2DF(table), x$call, x, NULL, ...)
}

#' @rdname plot.rarelogit_glmnet
#' @export
print.rarelogit_cv_glmnet <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  relaxed <- x$relaxed
  index <- if (is.null(relaxed)) x$index else relaxed$index
  points <- index[, "Lambda"]
  curves <- if (is.null(relaxed)) list(x, x) else relaxed$statlist[index[, "Gamma"]]
  chosen <- function(field) c(curves[[1L]][[field]][points[1L]], curves[[2L]][[field]][points[2L]])
  table <- list2DF(c(
    if (!is.null(relaxed)) list(Gamma = relaxed$gamma[index[, "Gamma"]]),
    list(
      Lambda = x$lambda[points], Index = points, Measure = chosen("cvm"), SE = chosen("cvsd"),
      Nonzero = x$nzero[points]
    )
  ))
  row.names(table) <- c("min", "1se")
  print_glmnet_table(table, x$call, x$glmnet.fit, paste("Measure:", x$name), digits = digits, ...)
}

#' @rdname plot.rarelogit_glmnet
#' @method print cv.glmnet
#' @export print.cv.glmnet
print.cv.glmnet <- print.rarelogit_cv_glmnet

print_glmnet_table <- function(table, call, fit, heading, ...) {
  outcome <- if (!is.null(fit$rarelogit)) describe_outcome(glmnet_record_of(fit))
  writeLines(c(describe_call(call), outcome, heading, ""))
  print(table, ...)
}
