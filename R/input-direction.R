# Which of two categories is the event, or the exposure. The alphabet never decides.

# The string that counts as "yes" in a text or factor column called `name`. `choice` is what the
# user gave as `argument`, or NULL. A factor has its second level, as throughout R.
yes_value <- function(value, choice, name, argument, values = two_values(value, name)) {
  if (!is.null(choice)) {
    choice <- as.character(choice)
    if (length(choice) != 1L || is.na(choice) || (length(values) == 2L && !choice %in% values)) {
      abort(sprintf(
        "`%s` is %s, but %s has the values %s.",
        argument, describe(choice), quote_names(name), list_values(values)
      ))
    }
    return(choice)
  }
  if (is.factor(value) && length(values) == 2L) {
    return(values[2L])
  }
  keys <- level_key(values)
  for (pair in list(c("no", "yes"), c("false", "true"), c("n", "y"), c("f", "t"), c("0", "1"))) {
    if (all(keys %in% pair)) {
      return(c(values[keys == pair[2L]], pair[2L])[1L])
    }
  }
  abort(
    quote_names(name), " has the values ", list_values(values), ". Say which is meant: ",
    paste0("`", argument, " = ", encodeString(values, quote = "\""), "`", collapse = " or "), ".",
    kind = "ambiguous"
  )
}

# The values of a text or factor column, which must be at most two. A factor with two levels keeps
# both, even if one does not occur.
two_values <- function(value, name) {
  values <- if (is.factor(value)) levels(value) else unique(value[!is.na(value)])
  if (is.factor(value) && length(values) > 2L) values <- levels(droplevels(value))
  if (anyNA(values)) abort(quote_names(name), " has NA as a level. Use `factor()` to drop it.")
  twins <- twin_levels(values)
  if (length(values) > 2L || length(twins) > 0L) {
    abort(
      sprintf("%s must have two values, but has %s.", quote_names(name), list_values(values)),
      if (length(twins) > 0L) sprintf(" %s differ only in case or spacing.", list_values(twins))
    )
  }
  values
}

# Whether the names of a reference and an event, either of which may be NA, read as the reverse.
# This only ever raises a question.
looks_reversed <- function(names) {
  keys <- level_key(as.character(names))
  events <- c(
    "affected", "case", "cases", "dead", "death", "deceased", "died", "event", "positive",
    "present", "true", "yes"
  )
  non_events <- c(
    "absent", "alive", "censored", "control", "controls", "ctrl", "false", "healthy", "negative",
    "no", "none", "normal", "survived", "survivor", "unaffected"
  )
  negations <- paste0(c("no ", "not ", "non", "non-", "non ", "un", "without "), keys[1L])
  !keys[1L] %in% non_events && (keys[1L] %in% events || keys[2L] %in% c(non_events, negations))
}
