# Odds ratios as text.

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
  text_table(x, odds_ratio_labels(x), digits, letters = FALSE)
}

#' @rdname odds_ratios
#' @export
print.rarelogit_odds_ratios <- function(x, digits = 3L, ...) {
  if (!all(odds_ratio_columns %in% names(x))) {
    return(NextMethod())
  }
  reject_arguments(...)
  print_report(x, odds_ratio_labels(x), digits, "The model has no predictors.")
}

odds_ratio_labels <- function(x) {
  variable <- with_stratum(x$variable, x)
  repeated <- variable == c("", variable)[seq_len(nrow(x))]
  c(list(Variable = replace(variable, repeated, ""), Level = x$level), format_counts(x))
}

with_stratum <- function(words, x) join_words(words, x[["within"]] %||% "", ", where ")

print_report <- function(x, labels, digits, if_empty) {
  writeLines(c(attr(x, "heading"), attr(x, "inference"), ""))
  table <- text_table(x, labels, digits, letters = TRUE)
  if (nrow(x) == 0L) writeLines(if_empty) else print(table, row.names = FALSE, right = FALSE)
  invisible(x)
}

# The console has footnotes and little room, so it gets `letters` in place of the column of notes.
text_table <- function(x, labels, digits, letters) {
  check_number(digits, "digits", 1, 15, whole = TRUE)
  crude <- crude_rows(x)
  figures <- function(rows, name) {
    text <- format_intervals(rows, digits)
    if (letters && !is.null(crude)) text <- join_words(text, row_marks(rows, TRUE), " ")
    stats::setNames(list(text), interval_title(rows, name))
  }
  marks <- row_marks(x, letters)
  notes <- if (!letters) {
    of_crude <- if (!is.null(crude)) sub("^(.)", "crude: \\1", row_marks(crude)) else ""
    list(Note = join_words(join_words(x[["note"]] %||% "", marks), of_crude, "; "))
  } else if (is.null(crude)) {
    list(" " = marks)
  }
  p <- format_p(x$p.value)
  has_log <- which(!is.na(x[["log_p"]]))
  p[has_log] <- format_p(x$p.value[has_log], x[["log_p"]][has_log])
  columns <- c(
    labels, if (!is.null(crude)) figures(crude, "Crude OR"),
    figures(x, if (is.null(crude)) "Odds ratio" else "Adjusted OR"),
    list(p = replace(p, is.na(x$p.value), "")), notes
  )
  structure(
    list2DF(Filter(function(column) any(nzchar(column)), columns)),
    notes = table_notes(x, letters), class = c("rarelogit_text_table", "data.frame")
  )
}

#' @export
print.rarelogit_text_table <- function(x, ...) {
  NextMethod()
  print_notes(attr(x, "notes"))
  invisible(x)
}

table_notes <- function(x, letters) {
  marks <- c(mark_notes(x, letters), mark_notes(crude_rows(x) %||% x, letters))
  c(if (letters) attr(x, "notes") else footnotes(x), marks[!duplicated(marks)])
}

# Text and figures have no heading, so their notes start with what it says of the design.
footnotes <- function(x) c(sprintf("%s.", setdiff(attr(x, "design"), "")), attr(x, "notes"))

# The table with its crude odds ratios in place of the adjusted ones, or NULL.
crude_rows <- function(x) {
  columns <- c("odds_ratio", "conf.low", "conf.high", "method", "penalty_only")
  if (inherits(x, "rarelogit_odds_ratios") && all(paste0("crude_", columns) %in% names(x))) {
    x[columns] <- x[paste0("crude_", columns)]
    x
  }
}

interval_title <- function(rows, name = "Odds ratio") {
  if (all(is.na(rows$conf.low))) {
    return(name)
  }
  level <- attr(rows, "level")
  paste0(name, " (", if (!is.null(level)) paste0(100 * level, "% "), "CI)")
}

format_intervals <- function(rows, digits) {
  ratio <- function(value) vapply(value, format_ratio, "", digits)
  text <- ratio(rows$odds_ratio)
  limited <- !is.na(rows$conf.low)
  intervals <- sprintf("%s (%s to %s)", text, ratio(rows$conf.low), ratio(rows$conf.high))
  text[limited] <- intervals[limited]
  text[is.na(rows$odds_ratio)] <- "not estimable"
  text[startsWith(rows[["note"]] %||% "", "curve")] <- "a curve"
  replace(text, rows[["reference"]], "1 (reference)")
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
