# Checks of single arguments, and the wording that messages share.

check_flag <- function(value, argument) {
  if (!is.logical(value) || length(value) != 1L || is.na(value)) {
    abort(sprintf("`%s` must be TRUE or FALSE, not %s.", argument, describe(value)))
  }
}

# One finite number from `lower` to `upper`; `open` excludes both ends.
check_number <- function(value, argument, lower = -Inf, upper = Inf, whole = FALSE, open = FALSE) {
  valid <- is.numeric(value) && length(value) == 1L && is.finite(value) &&
    (if (open) value > lower && value < upper else value >= lower && value <= upper)
  if (!valid || (whole && value != round(value))) {
    abort(sprintf(
      "`%s` must be a %s%s, not %s.",
      argument, if (whole) "whole number" else "number", describe_range(lower, upper, open),
      describe(value)
    ))
  }
}

describe_range <- function(lower, upper, open) {
  bounds <- c(
    if (lower > -Inf) paste(if (open) "above" else "at least", format_count(lower)),
    if (upper < Inf) paste(if (open) "below" else "at most", format_count(upper))
  )
  if (length(bounds) == 0L) "" else paste0(" that is ", paste(bounds, collapse = " and "))
}

# Like `match.arg()`, at a fraction of its cost. The whole of `choices` stands for the first.
check_choice <- function(value, argument, choices) {
  if (identical(value, choices)) {
    return(choices[1L])
  }
  position <- if (is.character(value) && length(value) == 1L) pmatch(value, choices) else NA
  if (is.na(position)) {
    abort(sprintf(
      "`%s` must be one of %s, not %s.", argument, list_values(choices, Inf), describe(value)
    ))
  }
  choices[position]
}

# Whether counts are whole but for rounding, with the core's tolerance. A tiny one is not 0.
are_whole <- function(counts) all(abs(counts - round(counts)) <= 1e-9 * pmin.int(counts, 1))

check_per_row <- function(value, n, argument) {
  if (!is.null(value) && length(value) != n) {
    abort(sprintf("`%s` has %d values, but there are %d rows.", argument, length(value), n))
  }
}

# An argument must not be swallowed by `...`. `.harmless` names those that R or another package
# passes to the generic and that cannot change the answer, such as `use.fallback` of `nobs()`.
reject_arguments <- function(..., .harmless = NULL) {
  if (...length() == 0L) {
    return(invisible())
  }
  names <- ...names()
  names <- names[!is.na(names) & nzchar(names)]
  unknown <- setdiff(names, .harmless)
  if (length(unknown) > 0L) abort(sprintf("Unknown argument: %s.", quote_names(unknown)))
  if (...length() > length(names)) abort("There are too many unnamed arguments.")
}

# Turns an error from R or another package into one of ours: "Cannot <action>: <its message>".
rephrase_errors <- function(expression, action) {
  withCallingHandlers(expression, error = function(error) {
    abort(sprintf("Cannot %s: %s", action, conditionMessage(error)))
  })
}

list_values <- function(values, most = 8L) {
  if (is.factor(values)) values <- as.character(values)
  text <- if (is.character(values)) encodeString(values, quote = "\"") else as.character(values)
  list_some(text, most)
}

list_some <- function(text, most = 8L) {
  shown <- paste(utils::head(text, most), collapse = ", ")
  if (length(text) > most) sprintf("%s and %d more", shown, length(text) - most) else shown
}

describe <- function(value) {
  if (is.null(value)) {
    "NULL"
  } else if (is.object(value) || !is.atomic(value)) {
    sprintf("an object of class \"%s\"", class(value)[1L])
  } else if (is.array(value)) {
    sprintf("a %s %s", mode(value), class(value)[1L])
  } else if (length(value) == 1L) {
    list_values(value)
  } else {
    sprintf("a %s vector of length %d", mode(value), length(value))
  }
}

# With a comma between thousands. `big.mark` would take longer than printing a fit.
format_count <- function(count) {
  # `format()` takes a tenth of the time of a small summary.
  is_whole <- isTRUE(all(count == round(count)))
  text <- if (is_whole) sprintf("%.0f", count) else format(count, scientific = FALSE, trim = TRUE)
  gsub("\\G(-?\\d{1,3})(?=(\\d{3})+\\b)", "\\1,", text, perl = TRUE)
}
