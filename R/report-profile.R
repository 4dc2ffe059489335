#' @rdname profile.rarelogit_fit
#' @export
plot.rarelogit_profile <- function(x, ...) {
  reject_arguments(...)
  require_columns(x, c("term", "value", "statistic"))
  if (is.null(attr(x, "limits"))) {
    abort("`x` has lost its limits. Choose coefficients with `profile(fit, parm = )`.")
  }
  profile_plot(x)
}

profile_plot <- function(x) {
  terms <- unique(x$term)
  as_panel <- function(term) factor(term, terms, without_backticks(terms))
  limits <- attr(x, "limits")
  marks <- data.frame(term = as_panel(limits$term), value = c(limits$conf.low, limits$conf.high))
  marks <- marks[is.finite(marks$value) & !is.na(marks$term), ]
  level <- attr(x, "level")
  threshold <- stats::qchisq(level, 1)
  marks$statistic <- rep(threshold, nrow(marks))
  curves <- data.frame(term = as_panel(x$term), value = x$value, statistic = x$statistic)
  ggplot2::ggplot(curves, ggplot2::aes(.data$value, .data$statistic)) +
    ggplot2::geom_hline(yintercept = threshold, linetype = "dashed", colour = "grey30") +
    ggplot2::geom_line(colour = series_colours[1L], linewidth = 0.8) +
    ggplot2::geom_point(data = marks, colour = series_colours[2L], size = 2) +
    ggplot2::facet_wrap("term", scales = "free_x") +
    ggplot2::scale_x_continuous(n.breaks = 4L) +
    ggplot2::labs(
      x = "Coefficient (log odds ratio)", y = "Likelihood-ratio statistic",
      caption = sprintf("Values below the dashed line form the %g%% confidence set.", 100 * level)
    ) +
    figure_theme() +
    ggplot2::theme(panel.spacing.x = ggplot2::unit(12, "pt"))
}
