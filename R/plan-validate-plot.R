#' Plot assessed or validated predictions
#'
#' @param x A result of [validate_fit()] or [assess_predictions()].
#' @param type String:
#' * `"calibration"`: observed against predicted risk. An assessment has a confidence band and a
#'   point per tenth of the individuals; a validation has the apparent and the corrected curve.
#' * `"decision"`: net benefit against the risk from which one would treat, beside treating
#'   everyone and treating no one.
#' * `"instability"`: the risks that the bootstrap samples' models give to the same individuals,
#'   against those of the fit, with the band that holds 95% of them.
#' * `"inclusion"`: how often the refitted models have each term, for up to 40 terms.
#' @param ... Not used.
#' @return A ggplot. Only that of `"instability"` holds individuals' risks.
#' @family validation
#' @examples
#' fit <- logit_lasso(type ~ ., data = MASS::Pima.tr)
#' validation <- validate_fit(fit, replicates = 50, seed = 1)
#' plot(validation, "decision")
#' plot(validation, "instability")
#' @export
plot.rarelogit_validation <- function(x, type = "calibration", ...) {
  reject_arguments(...)
  type <- check_choice(type, "type", c("calibration", "decision", "instability", "inclusion"))
  if (is.null(attr(x, "calibration"))) abort("`x` must be a whole result of `validate_fit()`.")
  lines <- c(corrected = "Corrected", apparent = "Apparent")
  figure <- switch(type,
    calibration = calibration_figure(attr(x, "calibration"), lines),
    decision = decision_figure(attr(x, "net_benefit"), lines),
    instability = instability_figure(attr(x, "instability")),
    inclusion = inclusion_figure(attr(x, "inclusion"))
  )
  figure + figure_theme()
}

#' @rdname plot.rarelogit_validation
#' @export
plot.rarelogit_assessment <- function(x, type = c("calibration", "decision"), ...) {
  reject_arguments(...)
  type <- check_choice(type, "type", c("calibration", "decision"))
  if (nrow(x) != 1L || is.null(attr(x, "calibration"))) {
    abort("`x` must be one whole result of `assess_predictions()`.")
  }
  band <- paste0("The band is a pointwise ", 100 * attr(x, "level"), "% interval.")
  figure <- if (type == "decision") {
    decision_figure(attr(x, "net_benefit"), c(net_benefit = "Model")) +
      ggplot2::labs(caption = band)
  } else {
    groups <- attr(x, "groups")[c("risk", "observed")]
    calibration_figure(attr(x, "calibration"), c(observed = "Smoothed"), groups) +
      ggplot2::labs(caption = paste0("Points are tenths of the individuals.\n", band))
  }
  figure + figure_theme()
}

# Draws the columns of `table` that `lines` names against its first, over a band if it has limits.
line_layers <- function(table, lines) {
  long <- data.frame(
    x = rep(table[[1L]], length(lines)), y = unlist(table[names(lines)], use.names = FALSE),
    line = factor(rep(lines, each = nrow(table)), lines)
  )
  band <- ggplot2::aes(.data[[names(table)[1L]]], ymin = .data$conf.low, ymax = .data$conf.high)
  list(
    if (any(is.finite(table$conf.low))) {
      ggplot2::geom_ribbon(band, table, fill = series_colours[1L], alpha = 0.15)
    },
    ggplot2::geom_line(
      ggplot2::aes(.data$x, .data$y, colour = .data$line, linetype = .data$line),
      long[is.finite(long$y), ],
      linewidth = 0.8
    ),
    ggplot2::scale_colour_manual(NULL, values = series_colours, limits = unname(lines)),
    ggplot2::scale_linetype_manual(NULL, values = c("solid", "42", "12"), limits = unname(lines))
  )
}

# Equal axes from 0 to the largest risk drawn, and the line of equality.
risk_axes <- function(risks) {
  limits <- c(0, max(unlist(risks), 1e-6, na.rm = TRUE))
  list(ggplot2::geom_abline(colour = "grey60"), ggplot2::coord_fixed(xlim = limits, ylim = limits))
}

calibration_figure <- function(curve, lines, groups = NULL) {
  ggplot2::ggplot() +
    risk_axes(list(curve[c("risk", names(lines))], groups)) +
    line_layers(curve, lines) +
    (if (!is.null(groups)) ggplot2::geom_point(ggplot2::aes(.data$risk, .data$observed), groups)) +
    ggplot2::labs(x = "Predicted risk", y = "Observed risk")
}

decision_figure <- function(benefit, lines) {
  lines <- c(lines, treat_all = "Treat all")
  top <- max(unlist(benefit[names(lines)]), 1e-6, na.rm = TRUE)
  ggplot2::ggplot() +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    line_layers(benefit, lines) +
    ggplot2::coord_cartesian(ylim = c(-0.2, 1.05) * top) +
    ggplot2::labs(x = "Risk threshold for treatment", y = "Net benefit over treating no one")
}

instability_figure <- function(instability) {
  if (is.null(instability)) abort("The instability plot needs `method = \"bootstrap\"`.")
  shown <- instability$resampled[, seq_len(min(ncol(instability$resampled), 200L)), drop = FALSE]
  points <- data.frame(risk = instability$risk, resampled = as.vector(shown))
  limits <- apply(instability$resampled, 1L, stats::quantile, c(0.025, 0.975))
  # Neighbours in risk can differ in precision, so their limits are smoothed.
  smooth <- function(side) data.frame(stats::lowess(instability$risk, limits[side, ], 0.3), side)
  ggplot2::ggplot() +
    ggplot2::geom_point(
      ggplot2::aes(.data$risk, .data$resampled), points,
      size = 0.4, alpha = 0.12, colour = series_colours[1L]
    ) +
    risk_axes(list(instability$risk, limits)) +
    ggplot2::geom_line(
      ggplot2::aes(.data$x, .data$y, group = .data$side), rbind(smooth(1L), smooth(2L)),
      linetype = "42"
    ) +
    ggplot2::labs(
      x = "Risk from the fit", y = "Risk from bootstrap models",
      caption = "Dashed lines hold about 95% of the bootstrap risks."
    )
}

inclusion_figure <- function(inclusion) {
  if (nrow(inclusion) == 0L) abort("The model has no terms whose inclusion could be drawn.")
  shown <- utils::head(inclusion[order(-inclusion$frequency), ], 40L)
  shown$term <- factor(shown$term, rev(unique(shown$term)))
  shown$status <- factor(shown$in_fit, c(TRUE, FALSE), c("In the fit", "Not in the fit"))
  ggplot2::ggplot(shown, ggplot2::aes(
    .data$frequency, .data$term,
    colour = .data$status, shape = .data$status
  )) +
    ggplot2::geom_point(size = 2.5) +
    series_scales(2L, name = NULL) +
    ggplot2::scale_x_continuous(limits = c(0, 1), labels = percent) +
    ggplot2::labs(x = "Inclusion when refitted", y = NULL)
}
