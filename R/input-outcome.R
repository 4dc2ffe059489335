# Every form of outcome becomes events and trials per row.

outcome_counts <- function(y, weights, event, name) {
  if (!is.null(weights)) check_weights(weights)
  if (!is.null(event) && !(is.atomic(event) && length(event) == 1L && !is.na(event))) {
    abort(sprintf("`event` must be one value of the outcome, not %s.", describe(event)))
  }
  labels <- attr(y, "labels", exact = TRUE)
  y <- plain_variable(y, name)
  read <- if (NCOL(y) != 1L) {
    read_count_columns(y, event, name)
  } else if (is.numeric(y) || is.logical(y)) {
    read_numbers(y, labels, weights, event, name)
  } else {
    read_categories(y, event, name)
  }
  events <- if (is.null(read$events)) read$y else read$events
  trials <- if (is.null(read$events)) rep.int(1, length(events)) else read$size
  if (!is.null(weights)) {
    events <- events * weights
    trials <- trials * weights
    if (!any(trials > 0)) abort("Every row has weight 0.")
  }
  list(
    events = events, trials = trials, y = read$y, size = read$size,
    outcome = list(
      name = name, event = read$levels[2L], reference = read$levels[1L],
      levels = if (is.factor(y)) union(levels(y), read$levels) else read$levels
    )
  )
}

has_one_outcome <- function(model) sum(model$events) %in% c(0, sum(model$trials))

check_weights <- function(weights) {
  if (min(weights) < 0) {
    abort(sprintf("`weights` must not be negative, but one is %s.", format(min(weights))))
  }
}

read_count_columns <- function(y, event, name) {
  if (ncol(y) != 2L) {
    abort(sprintf(
      "The outcome %s has %d columns. Counts are given as `cbind(events, non_events)`.",
      quote_names(name), ncol(y)
    ))
  }
  if (!all(is.finite(y)) || min(y) < 0 || max(y) == 0) {
    abort(sprintf(
      "The counts in the outcome %s must be finite, not negative and not all 0.", quote_names(name)
    ))
  }
  levels <- c("first column", "second column")
  named <- nzchar(colnames(y))
  levels[named] <- colnames(y)[named]
  first <- if (is.null(event)) 1L else event_position(event, levels, name)
  events <- as.double(y[, first])
  size <- events + as.double(y[, 3L - first])
  list(
    y = ifelse(size > 0, events / size, 0), events = events, size = size,
    levels = levels[c(3L - first, first)]
  )
}

read_categories <- function(y, event, name) {
  levels <- two_values(y, name)
  if (length(levels) == 1L) {
    levels <- complete_single_level(levels, event, name)
  } else if (yes_value(y, event, name, "event", levels) == levels[1L]) {
    levels <- rev(levels)
  }
  if (is.null(event) && looks_reversed(levels)) {
    warn(
      "The outcome `", name, "` has ", list_values(levels[2L]), " as its second level, so that is ",
      "the event being modelled. Set `event` to confirm it, or to model ",
      list_values(levels[1L]), ".",
      kind = "ambiguous"
    )
  }
  is_event <- if (is.factor(y)) (levels(y) %in% levels[2L])[y] else y == levels[2L]
  list(y = as.double(is_event), size = 1, levels = levels)
}

complete_single_level <- function(level, event, name) {
  if (is.null(event)) {
    abort(
      sprintf("The outcome %s is %s in every row.", quote_names(name), list_values(level)),
      " Name the event with `event =`, so that it is clear whether these are events or not."
    )
  }
  event <- as.character(event)
  if (event == level) c("other", level) else c(level, event)
}

# `labels` are the value labels of a column read from Stata, SPSS or SAS.
read_numbers <- function(y, labels, weights, event, name) {
  levels <- if (is.logical(y)) c("FALSE", "TRUE") else c("0", "1")
  y <- as.double(y)
  binary <- is_binary(y)
  if (is.null(event) && binary && is.null(labels)) {
    return(list(y = y, size = 1, levels = levels))
  }
  if (is.null(event) && !binary) {
    return(read_proportions(y, weights, name))
  }
  values <- if (binary) c(0, 1) else sort(unique(y))
  if (length(values) != 2L) refuse_numbers(y, name)
  if (!binary) levels <- as.character(values)
  label <- names(labels)[match(values, labels)]
  position <- if (is.null(event)) {
    if (looks_reversed(label)) refuse_reversed_labels(label, name)
    2L
  } else if (event %in% label) {
    match(event, label)
  } else if (!is.character(event) && event %in% values) {
    match(event, values)
  } else {
    event_position(event, levels, name)
  }
  if (!is.null(label)) levels <- ifelse(is.na(label), levels, sprintf("%s (%s)", levels, label))
  list(y = as.double(y == values[position]), size = 1, levels = levels[c(3L - position, position)])
}

refuse_reversed_labels <- function(label, name) {
  abort(
    "The labels of the outcome ", quote_names(name), " suggest that 0 is the event: ",
    paste(sprintf("%d is \"%s\"", 0:1, label)[!is.na(label)], collapse = " and "),
    ". Say which it is: `event = 0` or `event = 1`.",
    kind = "ambiguous"
  )
}

# Several times faster than testing for 0 and for 1.
is_binary <- function(y) all(y == (y > 0), na.rm = TRUE)

read_proportions <- function(y, weights, name) {
  if (min(y) < 0 || max(y) > 1) refuse_numbers(y, name)
  if (is.null(weights)) {
    abort(
      sprintf("The outcome %s holds proportions, but there are no `weights`.", quote_names(name)),
      " Give the number of trials as `weights`, or the outcome as `cbind(events, non_events)`."
    )
  }
  list(y = y, size = weights, levels = c("other", "proportion"))
}

refuse_numbers <- function(y, name) {
  values <- sort(unique(y))
  abort(
    sprintf(
      "The outcome %s must be coded 0/1, but has the values %s.",
      quote_names(name), list_values(values)
    ),
    if (length(values) == 2L) {
      sprintf(" Say which is the event: `event = %s` or `event = %s`.", values[2L], values[1L])
    }
  )
}

event_position <- function(event, levels, name) {
  position <- match(as.character(event), levels)
  if (is.na(position)) {
    abort(sprintf(
      "`event` is %s, but the outcome %s has the values %s.",
      list_values(event), quote_names(name), list_values(levels)
    ))
  }
  position
}
