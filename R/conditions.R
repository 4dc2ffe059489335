# Messages are pasted, never interpolated, so that users' text stays text. `kind` adds the class
# `rarelogit_<kind>`.

abort <- function(..., kind = NULL) {
  stop(errorCondition(paste0(...), class = condition_classes(kind, "error")))
}

warn <- function(..., kind = NULL) {
  warning(warningCondition(paste0(...), class = condition_classes(kind, "warning")))
}

inform <- function(..., kind = NULL) {
  condition <- simpleMessage(paste0(..., "\n"))
  class(condition) <- c(condition_classes(kind, "message"), class(condition))
  message(condition)
}

condition_classes <- function(kind, type) {
  paste0("rarelogit_", c(kind, type))
}

# "`a`, `b` and 3 more"
quote_names <- function(names, most = 6L) {
  shown <- paste0("`", utils::head(names, most), "`", collapse = ", ")
  if (length(names) > most) paste(shown, "and", length(names) - most, "more") else shown
}
