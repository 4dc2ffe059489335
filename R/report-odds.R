#' Table of odds ratios
#'
#' The table for a paper: a row per predictor and factor level, reference levels included, with
#' counts, limits and tests.
#'
#' The odds ratio is \eqn{\exp(u \beta)}{exp(u b)} for a change of \eqn{u} units, which is 1 unless
#' `per` says otherwise. Limits and tests are those of [summary()][summary.rarelogit_fit], so
#' shrunken fits have neither, and selected models no p-values.
#'
#' A factor has a reference row if its contrasts compare each level with one of them, as the default
#' does for unordered factors. The rows of an interaction are ratios of odds ratios.
#'
#' @inheritParams summary.rarelogit_fit
#' @param fit A [rarelogit_fit].
#' @param per Named numeric vector: for numeric predictors, the change that the odds ratio is for,
#'   as in `c(age = 10)`.
#' @param x A table of odds ratios.
#' @param ... Must be empty.
#' @return A data frame of class `rarelogit_odds_ratios` without the intercept:
#'   * `term`: the coefficient's name, or what it would be for a reference level;
#'   * `odds_ratio`, `conf.low`, `conf.high`, `p.value`: 1 and `NA` for a reference level;
#'   * `method`: the one that the row got, and `penalty_only`: whether its odds ratio comes from the
#'     penalty alone (see [confint()][confint.rarelogit_fit]);
#'   * `log_p`: the natural logarithm of the p-value, which never underflows;
#'   * `n`, `events`: the counts at that level, or where a 0/1 column is 1, and otherwise of all
#'     observations;
#'   * `variable`, `level`: labels for a table; `reference`: logical.
#'
#'   `format()` gives a data frame of text, ready for `knitr::kable()` or a CSV file.
#'   [plot()][plot.rarelogit_odds_ratios] draws a forest plot.
#' @family reporting
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))
#' fit <- logit_firth(low ~ lwt + race + smoke + ht, data = births)
#' odds_ratios(fit, per = c(lwt = 10))
#' @export
odds_ratios <- function(fit, level = 0.95, method = c("auto", "profile", "exact", "wald"),
                        per = NULL, naive = FALSE) {
  fit <- as_rarelogit(fit)
  model <- fit$model
  method <- check_method(method)
  slopes <- slope_positions(fit)
  units <- slope_units(model, per)
  wanted <- c("limits", if (may_test(fit, naive)) "tests")
  found <- infer_coefficients(fit, slopes, level, method, wanted)
  counts <- column_counts(model)
  rows <- data.frame(
    term = found$term, odds_ratio = exp(units * found$estimate),
    conf.low = exp(units * found$conf.low), conf.high = exp(units * found$conf.high),
    p.value = found$p.value, n = counts$n[slopes], events = counts$events[slopes],
    column_labels(model, units), reference = logical(length(slopes)),
    found[c("method", "penalty_only", "log_p")]
  )
  rows <- with_reference_rows(rows, model)
  structure(
    rows,
    row.names = seq_len(nrow(rows)), level = level,
    heading = c(fit_title(fit), describe_outcome(model), fit_tuning(fit), describe_selection(fit)),
    inference = describe_inference(fit, method),
    notes = c(fit$notes, found$notes, validity_note(fit, naive), reading_notes(model)),
    class = c("rarelogit_odds_ratios", "data.frame")
  )
}

slope_units <- function(model, per) {
  units <- rep(1, sum(model$assign > 0L))
  if (is.null(per)) {
    return(units)
  }
  if (!is.numeric(per) || is.null(names(per)) || !all(is.finite(per) & per > 0)) {
    abort("`per` must be a named vector of positive numbers, as in `c(age = 10)`.")
  }
  categorical <- intersect(names(per), names(model$blueprint$xlevels))
  if (length(categorical) > 0L) abort("`per` names the factor ", quote_names(categorical), ".")
  columns <- named_columns(model, names(per), "per")
  replace(units, unlist(columns), rep(per, lengths(columns)))
}

# Observations and events where a 0/1 column is 1. Other columns get the totals.
column_counts <- function(model) {
  x <- design_matrix(model)
  is_binary <- as.vector(model$trials %*% abs(x * x - x)) == 0
  count <- function(per_row) ifelse(is_binary, as.vector(per_row %*% x), sum(per_row))
  list(n = count(model$trials), events = count(model$events))
}

# A term of one column is labelled by that column; others by the term and the rest of the name.
column_labels <- function(model, units) {
  slopes <- model$assign > 0L
  names <- model$names[slopes]
  terms <- model$term_labels[model$assign[slopes]]
  level <- ifelse(startsWith(names, terms), substring(names, nchar(terms) + 1L), names)
  level[units != 1] <- trimws(paste(level, "per", vapply(units, format_count, ""))[units != 1])
  list(variable = without_backticks(terms), level = without_backticks(as.character(level)))
}

without_backticks <- function(text) gsub("`", "", text, fixed = TRUE)

with_reference_rows <- function(rows, model) {
  assign <- model$assign[model$assign > 0L]
  blueprint <- model$blueprint
  coded <- which(names(model$variables) %in% names(blueprint$contrasts))
  main_effects <- which(lengths(blueprint$terms) == 1L)
  for (term in main_effects[unlist(blueprint$terms[main_effects]) %in% coded]) {
    position <- blueprint$terms[[term]]
    variable <- model$variables[[position]]
    levels <- compared_levels(variable, blueprint$contrasts[[names(model$variables)[position]]])
    if (length(levels) != sum(assign == term) + 1L) next
    rows$level[which(assign == term)] <- levels[-1L]
    at_reference <- as.character(variable) %in% levels[1L]
    rows <- rbind(rows, data.frame(
      term = paste0(blueprint$labels[position], levels[1L]), odds_ratio = 1,
      conf.low = NA, conf.high = NA, p.value = NA,
      n = sum(model$trials[at_reference]), events = sum(model$events[at_reference]),
      variable = rows$variable[match(term, assign)], level = levels[1L], reference = TRUE,
      method = NA, penalty_only = FALSE, log_p = NA
    ))
    assign <- c(assign, term)
  }
  rows[order(assign, !rows$reference), ]
}

# The reference level and then that of each column, or NULL if the contrasts are not of that kind.
compared_levels <- function(variable, contrast) {
  levels <- category_levels(variable)
  if (!is.matrix(contrast)) {
    return(levels)
  }
  if (all(contrast %in% 0:1) && all(colSums(contrast) == 1) && all(rowSums(contrast) <= 1)) {
    levels[c(which(rowSums(contrast) == 0), row(contrast)[contrast == 1])]
  }
}

# Where a row is not the odds ratio that it seems to be.
reading_notes <- function(model) {
  main_effects <- model$term_labels[unique(unlist(term_margins(model)))]
  is_contrast <- function(name) {
    is.null(compared_levels(model$variables[[name]], model$blueprint$contrasts[[name]]))
  }
  contrasted <- Filter(is_contrast, names(model$blueprint$contrasts))
  matrices <- names(Filter(function(variable) NCOL(variable) > 1L, model$variables))
  bases <- grep("\\b(ns|bs|poly|rcs)\\(", matrices, value = TRUE)
  c(
    if (length(bases) > 0L) {
      paste0(
        "The rows of ", quote_names(bases), " describe a curve together, not singly. ",
        "`drop1()` tests it and `predict()` traces it."
      )
    },
    if (length(main_effects) > 0L) {
      paste0(
        "The rows of ", quote_names(main_effects), " apply where the variables that they interact ",
        "with are 0 or at their reference. Interaction rows are ratios of odds ratios."
      )
    },
    if (length(contrasted) > 0L) {
      paste0(
        "The rows of ", quote_names(contrasted), " are contrasts, not comparisons of levels. ",
        "For those, fit with the contrasts \"contr.treatment\"."
      )
    },
    if (length(intercept_term(model)) > 0L) {
      paste0(
        "Without an intercept, the rows of ", quote_names(model$term_labels[intercept_term(model)]),
        " are odds, not odds ratios."
      )
    }
  )
}

odds_ratio_columns <- c(
  "odds_ratio", "conf.low", "conf.high", "p.value", "n", "events", "variable", "level", "reference"
)

#' @rdname odds_ratios
#' @export
format.rarelogit_odds_ratios <- function(x, digits = 3L, ...) {
  if (!all(odds_ratio_columns %in% names(x))) {
    return(NextMethod())
  }
  reject_arguments(...)
  check_number(digits, "digits", 1, 15, whole = TRUE)
  repeated <- x$variable == c("", x$variable)[seq_len(nrow(x))]
  columns <- list(
    Variable = replace(x$variable, repeated, ""),
    Level = x$level,
    "Events/n" = format_events(x),
    format_intervals(x, digits),
    p = replace(format_p(x$p.value, x[["log_p"]]), is.na(x$p.value), ""),
    Note = row_marks(x)
  )
  names(columns)[4L] <- interval_title(x)
  list2DF(Filter(function(column) any(nzchar(column)), columns))
}

#' @rdname odds_ratios
#' @export
print.rarelogit_odds_ratios <- function(x, digits = 3L, ...) {
  if (!all(odds_ratio_columns %in% names(x))) {
    return(NextMethod())
  }
  reject_arguments(...)
  writeLines(c(attr(x, "heading"), attr(x, "inference"), ""))
  if (nrow(x) == 0L) {
    writeLines("The model has no predictors.")
  } else {
    table <- format(x, digits)
    print(with_marks(table[names(table) != "Note"], x), row.names = FALSE, right = FALSE)
  }
  print_notes(c(attr(x, "notes"), mark_notes(x)))
  invisible(x)
}

format_events <- function(rows) {
  count <- function(value) vapply(round(value, 1L), format_count, "")
  sprintf("%s/%s", count(rows$events), count(rows$n))
}

interval_title <- function(rows) {
  if (all(is.na(rows$conf.low))) {
    return("Odds ratio")
  }
  level <- attr(rows, "level")
  paste0("Odds ratio (", if (!is.null(level)) paste0(100 * level, "% "), "CI)")
}

format_intervals <- function(rows, digits) {
  ratio <- function(value) vapply(value, format_ratio, "", digits)
  text <- ratio(rows$odds_ratio)
  limited <- !is.na(rows$conf.low)
  intervals <- sprintf("%s (%s to %s)", text, ratio(rows$conf.low), ratio(rows$conf.high))
  text[limited] <- intervals[limited]
  text[is.na(rows$odds_ratio)] <- "not estimable"
  replace(text, rows$reference, "1 (reference)")
}

# Takes more digits rather than round to 1, which would hide on which side of it a limit lies.
format_ratio <- function(value, digits) {
  if (!is.finite(value) || value == 0) {
    return(format(value))
  }
  if (abs(log10(value)) >= 5) {
    return(sprintf("%.*e", digits - 1L, value))
  }
  while (value != 1 && signif(value, digits) == 1 && digits < 8L) digits <- digits + 1L
  sprintf("%.*f", as.integer(max(0, digits - 1 - floor(log10(signif(value, digits))))), value)
}
