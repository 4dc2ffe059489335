#' Plot a scan of exposures
#'
#' The volcano plot shows every exposure's odds ratio against its p-value. The forest plot shows the
#' exposures with the smallest p-values, with their limits.
#'
#' @param x A result of [scan_exposures()].
#' @param type String: `"volcano"` or `"forest"`.
#' @param top Whole number: how many exposures to name. The volcano plot omits names that would
#'   overlap.
#' @param threshold Number between 0 and 1: the adjusted p-value below which an exposure stands out.
#' @param ... Must be empty.
#' @return A ggplot.
#' @family reporting
#' @examples
#' scan <- scan_exposures(low ~ age + lwt, MASS::birthwt, c("smoke", "ht", "ui", "ptl", "ftv"))
#' plot(scan)
#' plot(scan, "forest")
#' @export
plot.rarelogit_scan <- function(x, type = c("volcano", "forest"), top = 10, threshold = 0.05, ...) {
  reject_arguments(...)
  type <- check_choice(type, "type", c("volcano", "forest"))
  check_number(top, "top", as.integer(type == "forest"), whole = TRUE)
  check_number(threshold, "threshold", 0, 1, open = TRUE)
  require_columns(x, c("exposure", "estimate", "conf.low", "conf.high", "p.value", "p.adjusted"))
  tested <- x[order(x$p.value, na.last = NA), ]
  if (nrow(tested) == 0L) abort("No exposure could be tested. See the column `status`.")
  untested <- nrow(x) - nrow(tested)
  caption <- if (untested > 0L) paste(count_of(untested, "exposure"), "could not be tested.")
  if (type == "volcano") {
    return(volcano_plot(as.data.frame(tested), top, threshold, caption))
  }
  best <- utils::head(tested, top)
  caption <- c(
    shown_of(nrow(best), nrow(tested), "smallest p-values"),
    "The limits are not adjusted for multiplicity.", caption
  )
  forest_plot(forest_rows(best, best$exposure), NULL, top, caption)
}

volcano_plot <- function(rows, top, threshold, caption) {
  rows$odds_ratio <- exp(clamp(rows$estimate, c(-50, 50)))
  rows$height <- -log10(pmax(rows$p.value, 1e-300))
  groups <- sprintf(c("Adjusted p < %g", "Adjusted p >= %g"), threshold)
  rows$group <- factor(groups[1L + (rows$p.adjusted >= threshold)], groups)
  ggplot2::ggplot(rows, ggplot2::aes(.data$odds_ratio, .data$height)) +
    odds_axis(axis_limits(rows$odds_ratio, NULL, NULL)) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$group, shape = .data$group), size = 1.8) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$exposure), utils::head(rows, top),
      size = 3, vjust = -0.8, hjust = "inward", check_overlap = TRUE
    ) +
    ggplot2::scale_colour_manual(
      values = stats::setNames(c(series_colours[2L], "grey55"), groups)
    ) +
    ggplot2::scale_shape_manual(values = stats::setNames(c(17, 1), groups)) +
    ggplot2::scale_y_continuous(limits = c(0, NA), expand = ggplot2::expansion(c(0.02, 0.08))) +
    ggplot2::labs(y = quote(-log[10] ~ p), colour = NULL, shape = NULL, caption = caption) +
    figure_theme()
}
