#' Forest plots
#'
#' Odds ratios on a logarithmic axis. An arrow marks a limit or estimate beyond the axis, such as an
#' infinite one, and a hollow point a reference level. Rows with exact limits are marked. An
#' estimate that comes from the penalty alone is a grey cross, and does not set the axis. Crude
#' odds ratios stand above the adjusted ones, and the table's notes are the caption.
#'
#' @param x A result of [odds_ratios()], [select_bootstrap()] or [compare_methods()].
#' @param limits Two positive numbers: the ends of the axis. By default it covers the finite values,
#'   at most from 0.001 to 1,000 unless an estimate lies further out.
#' @param max_terms Whole number: the most rows to draw. Those with the strongest evidence, or
#'   without limits the largest effects, are kept.
#' @param terms Character vector: the coefficients to draw, or `NULL`.
#' @param ... Must be empty.
#' @return A ggplot, to which layers, labels and themes can be added.
#' @family reporting
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))
#' fit <- logit_firth(low ~ lwt + race + smoke + ht, data = births)
#' plot(odds_ratios(fit, per = c(lwt = 10)))
#' plot(compare_methods(low ~ race + smoke + ht, births, c("ml", "firth", "ridge")))
#' @importFrom rlang .data
#' @export
plot.rarelogit_odds_ratios <- function(x, limits = NULL, max_terms = 40, ...) {
  reject_arguments(...)
  require_columns(x, odds_ratio_columns)
  x$label <- with_stratum(join_words(x$variable, x$level, ": "), x)
  counts <- format_counts(x)
  x$label <- sprintf("%s  (%s)", x$label, do.call(paste, c(unname(counts), sep = "/")))
  key <- sub("/n$", "/observations", tolower(paste(names(counts), collapse = "/")))
  forest_plot(x, limits, max_terms, c(paste0("In brackets: ", key, "."), footnotes(x)))
}

#' @rdname plot.rarelogit_odds_ratios
#' @export
plot.rarelogit_bootstrap <- function(x, limits = NULL, max_terms = 40, ...) {
  reject_arguments(...)
  require_columns(x, c("term", "estimate", "conf.low", "conf.high"))
  forest_plot(forest_rows(x, x$term), limits, max_terms, "Bootstrap percentile limits.")
}

#' @rdname plot.rarelogit_odds_ratios
#' @export
plot.rarelogit_comparison <- function(x, terms = NULL, limits = NULL, max_terms = 15, ...) {
  reject_arguments(...)
  require_columns(x, c("method", "term", "estimate"))
  check_number(max_terms, "max_terms", 1, whole = TRUE)
  slopes <- setdiff(x$term[!is.na(x$estimate)], "(Intercept)")
  caption <- NULL
  if (is.null(terms)) {
    sizes <- tapply(abs(x$estimate), factor(x$term, slopes), stats::median, na.rm = TRUE)
    terms <- slopes[rank(-sizes, ties.method = "first") <= max_terms]
    caption <- shown_of(length(terms), length(slopes), "largest median effects")
  } else if (!all(terms %in% x$term)) {
    abort("`terms` names ", quote_names(setdiff(terms, x$term)), ", which the model does not have.")
  }
  rows <- list2DF(c(x))[x$term %in% terms & !is.na(x$estimate), ]
  if (nrow(rows) == 0L) abort("There is no odds ratio to draw.")
  comparison_plot(rows, terms, limits, caption)
}

comparison_plot <- function(rows, terms, limits, caption) {
  rows$method <- factor(rows$method, unique(rows$method))
  count <- nlevels(rows$method)
  terms <- rev(unique(terms))
  rows$y <- match(rows$term, terms) + 0.8 * (0.5 - (as.integer(rows$method) - 0.5) / count)
  ratio <- exp(rows$estimate)
  rows$penalty_only <- is_penalty_only(rows)
  limits <- axis_limits(ratio[!rows$penalty_only], NULL, limits)
  rows$at <- clamp(ratio, limits)
  rows$value <- ratio
  if (any(rows$at != ratio)) caption <- c(caption, "An arrow is an estimate beyond the axis.")
  if (any(rows$penalty_only)) {
    caption <- c(caption, "A star marks an estimate from the penalty alone.")
  }
  ggplot2::ggplot(rows, ggplot2::aes(.data$at, .data$y, colour = .data$method)) +
    ggplot2::geom_hline(yintercept = seq_along(terms)[-1L] - 0.5, colour = "grey88") +
    odds_axis(limits) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$method), rows[rows$at == ratio, ], size = 2) +
    arrows_to_edge(rows, limits, show.legend = FALSE) +
    ggplot2::geom_text(
      data = rows[rows$penalty_only, ], label = "*", hjust = -1, show.legend = FALSE
    ) +
    series_scales(count, limits = levels(rows$method)) +
    row_axis(without_backticks(terms)) +
    ggplot2::labs(y = NULL, colour = NULL, shape = NULL, caption = caption_text(caption)) +
    figure_theme() +
    ggplot2::theme(panel.grid.major.y = ggplot2::element_blank())
}

is_penalty_only <- function(rows) endsWith(row_marks(rows), "only")

require_columns <- function(x, columns) {
  absent <- setdiff(columns, names(x))
  if (length(absent) > 0L) abort("`x` has lost the column ", quote_names(absent), ".")
}

# From a table of log odds ratios.
forest_rows <- function(table, labels) {
  rows <- data.frame(
    label = without_backticks(labels), odds_ratio = exp(table$estimate),
    conf.low = exp(table$conf.low), conf.high = exp(table$conf.high),
    reference = logical(nrow(table))
  )
  for (name in c("method", "penalty_only")) rows[[name]] <- table[[name]]
  structure(rows, level = attr(table, "level", exact = TRUE))
}

forest_plot <- function(rows, limits, max_terms, caption) {
  check_number(max_terms, "max_terms", 1, whole = TRUE)
  if (all(is.na(rows$odds_ratio))) abort("There is no odds ratio to draw.")
  title <- interval_title(rows)
  # How far from 1 the nearer limit is, or without limits the estimate.
  evidence <- pmax(log(rows$conf.low), -log(rows$conf.high))
  if (all(is.na(evidence))) evidence <- abs(log(rows$odds_ratio))
  evidence[is_penalty_only(rows)] <- -Inf
  kept <- rank(-evidence, ties.method = "first") <= max_terms
  caption <- c(caption, shown_of(sum(kept), length(kept), "strongest effects"))
  rows <- rows[rev(which(kept)), ]
  # Long labels would leave the panel no room.
  wrap <- function(label) paste(strwrap(label, 45L), collapse = "\n")
  labels <- rows$label
  long <- nchar(labels, "bytes") > 45L & nrow(rows) <= 20L
  labels[long] <- vapply(labels[long], wrap, "")
  rows <- forest_series(rows)
  has_crude <- any(rows$series == "Crude")
  marks <- row_marks(rows)
  sound <- !is_penalty_only(rows)
  rows$shape <- ifelse(rows$reference, 22L, ifelse(sound, 15L + (rows$series == "Crude"), 4L))
  rows$colour <- ifelse(sound, rows$series, "Penalty only")
  ends <- unlist(rows[sound, c("conf.low", "conf.high")])
  limits <- axis_limits(rows$odds_ratio[sound], ends, limits)
  ends <- data.frame(
    y = rows$y, colour = rows$colour, value = c(rows$conf.low, rows$conf.high, rows$odds_ratio)
  )
  ends$at <- clamp(ends$value, limits)
  rows[c("low", "high", "at")] <- matrix(ends$at, ncol = 3L)
  figures <- join_words(format_intervals(rows, 3L), marks, "  ")
  if (!all(sound)) {
    caption <- c(caption, "Penalty only: the data say next to nothing of these effects.")
  }
  ggplot2::ggplot(rows, ggplot2::aes(y = .data$y, colour = .data$colour)) +
    odds_axis(limits) +
    ggplot2::geom_segment(
      ggplot2::aes(.data$low, xend = .data$high, yend = .data$y), rows[!is.na(rows$low), ]
    ) +
    arrows_to_edge(ends, limits, show.legend = FALSE) +
    ggplot2::geom_point(
      ggplot2::aes(.data$at, shape = .data$shape), rows[which(rows$at == rows$odds_ratio), ],
      fill = "white", size = 2.4
    ) +
    ggplot2::scale_shape_identity() +
    ggplot2::scale_colour_manual(
      NULL, values = c(Adjusted = series_colours[1L], Crude = series_colours[2L],
                       "Penalty only" = "grey55"),
      breaks = c("Crude", "Adjusted"),
      guide = if (has_crude) ggplot2::guide_legend(override.aes = list(shape = 16:15)) else "none"
    ) +
    row_axis(labels, sec.axis = ggplot2::dup_axis(breaks = rows$y, labels = figures)) +
    ggplot2::labs(x = paste(title, "on a log scale"), y = NULL, caption = caption_text(caption)) +
    figure_theme() +
    ggplot2::theme(
      panel.grid.major.y = ggplot2::element_blank(), axis.ticks.y = ggplot2::element_blank()
    )
}

# A row per point, with its height `y` and its `series`. Crude odds ratios stand above the others.
forest_series <- function(rows) {
  rows$y <- seq_len(nrow(rows))
  rows$series <- "Adjusted"
  crude <- crude_rows(rows)
  rows <- as.data.frame(rows)
  if (is.null(crude)) {
    return(rows)
  }
  paired <- !rows$reference & !(is.na(rows$odds_ratio) & is.na(crude$odds_ratio))
  crude$y <- rows$y + 0.2
  crude$series <- "Crude"
  rows$y <- rows$y - 0.2 * paired
  rbind(rows, as.data.frame(crude)[paired, ])
}

caption_text <- function(lines) {
  if (length(lines) > 0L) paste(strwrap(without_backticks(lines), 100L), collapse = "\n")
}

shown_of <- function(shown, total, what) {
  if (shown < total) sprintf("The %d %s of %s are shown.", shown, what, format_count(total))
}

# Holds 1 and the estimates, leaves room for arrows, and lets no wild limit squash the rest.
axis_limits <- function(estimates, ends, given) {
  if (!is.null(given)) {
    is_pair <- is.numeric(given) && length(given) == 2L && all(is.finite(given))
    if (!is_pair || any(diff(c(0, given)) <= 0)) {
      abort("`limits` must be two increasing positive numbers.")
    }
    return(given)
  }
  finite <- function(values) values[is.finite(log(values))]
  span <- range(1 / 1.1, 1.1, finite(estimates), clamp(finite(as.double(ends)), c(1e-3, 1e3)))
  values <- c(estimates, ends)
  overflows <- c(any(values < span[1L], na.rm = TRUE), any(values > span[2L], na.rm = TRUE))
  span * (span[2L] / span[1L])^(c(-0.1, 0.1) * overflows)
}

clamp <- function(values, limits) pmin(pmax(values, limits[1L]), limits[2L])

odds_axis <- function(limits) {
  list(
    if (limits[1L] <= 1 && limits[2L] >= 1) ggplot2::geom_vline(xintercept = 1, colour = "grey40"),
    ggplot2::scale_x_log10(breaks = odds_breaks, labels = plain_labels),
    ggplot2::expand_limits(x = limits),
    ggplot2::labs(x = "Odds ratio on a log scale")
  )
}

odds_breaks <- function(limits) {
  decades <- diff(log10(limits))
  if (decades < 0.6) {
    return(pretty(limits))
  }
  powers <- seq(floor(log10(limits[1L])), ceiling(log10(limits[2L])))
  if (decades < 2.6) {
    return(c(outer(c(1, 2, 5), 10^powers)))
  }
  10^powers[powers %% ceiling(decades / 6) == 0]
}

plain_labels <- function(breaks) vapply(breaks, format, "", scientific = 2L)

row_axis <- function(labels, ...) {
  ggplot2::scale_y_continuous(
    breaks = seq_along(labels), labels = labels, limits = c(0.5, length(labels) + 0.5),
    expand = c(0, 0), ...
  )
}

# For the rows whose `value` had to be drawn `at` an end of the axis.
arrows_to_edge <- function(rows, limits, ...) {
  ends <- rows[which(rows$at != rows$value), ]
  ends$from <- ends$at * (limits[2L] / limits[1L])^(0.04 * sign(ends$at - ends$value))
  ggplot2::geom_segment(
    ggplot2::aes(.data$from, xend = .data$at, yend = .data$y), ends,
    arrow = ggplot2::arrow(length = ggplot2::unit(5, "pt"), type = "closed"), ...
  )
}
