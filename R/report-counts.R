# The counts that stand beside odds ratios. They count people, whatever their sampling weights.

# Per observation, what it adds to each count.
row_tallies <- function(model) {
  counts <- people(model)
  sampled <- list(cases = counts$events, controls = counts$trials - counts$events)
  c(list(n = counts$trials, events = counts$events), if (is_case_control(model)) sampled)
}

# The counts of the observations that `members`, a logical vector, picks. The `column` of a numeric
# slope says in which sets they differ.
count_members <- function(model, members, column = NULL) {
  counts <- lapply(row_tallies(model), function(tally) sum(tally[members]))
  if (is_matched(model)) {
    values <- rep_len(1 * members, length(model$trials))
    if (!is.null(column)) values <- values * as.vector(predictor_block(model, column))
    model$x <- list(values)
    counts$informative_sets <- rust_value(rust_informative_sets(model))
  }
  counts
}

# Per slope, the counts where a 0/1 column is 1. Other columns get the totals.
column_counts <- function(model) {
  x <- design_matrix(model)
  is_binary <- as.vector(model$trials %*% abs(x * x - x)) == 0
  count <- function(tally) ifelse(is_binary, as.vector(tally %*% x), sum(tally))[model$assign > 0L]
  counts <- lapply(row_tallies(model), count)
  if (is_matched(model)) counts$informative_sets <- rust_value(rust_informative_sets(model))
  counts
}

# As columns of text.
format_counts <- function(rows) {
  titles <- c(cases = "Cases", controls = "Controls", informative_sets = "Informative sets")
  known <- intersect(names(titles), names(rows))
  if (length(known) == 0L) {
    return(list("Events/n" = format_events(rows)))
  }
  stats::setNames(lapply(unclass(rows)[known], count_text), titles[known])
}

format_events <- function(rows) sprintf("%s/%s", count_text(rows$events), count_text(rows$n))

count_text <- function(values) vapply(round(values, 1L), format_count, "")
