# The look that every figure shares.
#
# A ggplot keeps the frame that built it, and a method's frame leads to its caller's data. So
# figures are built in plain functions, from tables without patient rows.

# Okabe and Ito's colours, which stay distinct under colour blindness.
series_colours <- c("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

series_shapes <- c(16, 17, 15, 18, 0:8)

figure_theme <- function() {
  ggplot2::theme_bw() +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_rect(fill = "grey95"),
      legend.position = "bottom",
      plot.caption = ggplot2::element_text(colour = "grey30", hjust = 0),
      plot.caption.position = "plot"
    )
}

# Colour and shape for `count` series. Beyond seven the colours repeat, and the shapes tell.
series_scales <- function(count, ...) {
  list(
    ggplot2::scale_colour_manual(values = rep_len(series_colours, count), ...),
    ggplot2::scale_shape_manual(values = rep_len(series_shapes, count), ...)
  )
}
