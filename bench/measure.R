# Timing and reporting for every job. Rows are printed as Markdown, ready for docs/performance.md.

options(rarelogit.threads = 1L, cli.progress_show_after = Inf)

# The median seconds of a call, and its value. Calls repeat at least three times and for 0.4 s,
# but stop once they have taken `once` seconds.
timed <- function(job, once = 3) {
  times <- numeric()
  invisible(gc())
  repeat {
    started <- as.numeric(Sys.time())
    value <- suppressMessages(suppressWarnings(job()))
    times <- c(times, as.numeric(Sys.time()) - started)
    if (sum(times) > once || (sum(times) > 0.4 && length(times) >= 3L)) break
  }
  list(seconds = stats::median(times), value = value)
}

format_time <- function(seconds) {
  shown <- signif(ifelse(seconds < 1, 1000 * seconds, seconds), 3L)
  paste(format(shown, trim = TRUE, drop0trailing = TRUE), ifelse(seconds < 1, "ms", "s"))
}

table_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")

table_head <- function(title, ...) {
  cat("\n###", title, "\n\n")
  table_row(...)
  table_row(rep("---", ...length()))
}

comparison_head <- function(title, agreement = "Largest difference") {
  table_head(title, "Input", "Fastest peer", "rarelogit: speed ratio", "Target", agreement)
}

# `ours` and `peers` are named lists of results of timed(). A ratio below its target is in bold.
comparison_row <- function(input, ours, peers, target, agreement = NA) {
  seconds <- function(results) vapply(results, `[[`, numeric(1L), "seconds")
  fastest <- seconds(peers)[which.min(seconds(peers))]
  ratios <- fastest / seconds(ours)
  shown <- paste0(vapply(signif(ratios, 2L), format, "", big.mark = ","), "x")
  shown[ratios < target] <- paste0("**", shown[ratios < target], "**")
  table_row(
    input, paste(names(fastest), format_time(fastest)),
    paste0(names(ours), " ", vapply(seconds(ours), format_time, ""), ": ", shown, collapse = "; "),
    paste0(target, "x"), if (is.na(agreement)) "" else sprintf("%.0e", agreement)
  )
}

largest_difference <- function(ours, theirs) max(abs(as.numeric(ours) - as.numeric(theirs)))

# The names among `choices` that the command line asks for; all of them if it names none.
requested <- function(choices) {
  asked <- intersect(choices, commandArgs(trailingOnly = TRUE))
  if (length(asked) > 0L) asked else choices
}
