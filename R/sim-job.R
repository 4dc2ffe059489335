# A long simulation is a job: `settings`, a list of `chunks`, and a function of this package,
# `run(chunk, settings, progress)`, whose value depends on its first two arguments alone.
# `progress` is for `call_rust()`. The settings and chunks are the job's identity, so they must not
# depend on the number of threads or workers. `settings` is a named list whose names are the user's
# arguments, with the `seed` of `job_seed()`. `costs` gives the chunks' relative run times.
# Returns the list of the chunks' values, however and wherever they were computed.
run_job <- function(run, chunks, settings, costs = rep(1, length(chunks)), checkpoint = NULL,
                    label = "Simulating") {
  values <- vector("list", length(chunks))
  if (!is.null(checkpoint)) {
    store <- open_checkpoint(checkpoint, settings, chunks)
    values <- store$values
  }
  waiting <- which(vapply(values, is.null, NA))

  # The bar covers the remaining work only, so that the time remaining is right after resuming.
  ticks <- 1e6 * costs / sum(costs[waiting])
  ticks_done <- 0
  bar <- cli::cli_progress_bar(label, total = 1e6, auto_terminate = FALSE)
  finish <- function(index, value) {
    if (!is.null(checkpoint)) save_chunk(store, index, value)
    values[[index]] <<- value
    ticks_done <<- ticks_done + ticks[index]
    cli::cli_progress_update(set = floor(ticks_done), id = bar)
  }

  if (length(waiting) > 0L && has_parallel_plan()) {
    waiting <- run_on_workers(run, chunks, settings, waiting, finish)
  }
  for (index in waiting) {
    progress <- function(done, total) {
      cli::cli_progress_update(
        set = floor(ticks_done + ticks[index] * done / max(total, 1)), id = bar
      )
    }
    finish(index, run(chunks[[index]], settings, progress))
  }
  values
}

# Splits items into runs of about equal cost, given in seconds: short enough to lose little in a
# crash and to keep a few workers busy, long enough to repay writing a file or starting a future.
group_by_cost <- function(seconds) {
  unname(split(seq_along(seconds), (cumsum(seconds) - seconds) %/% chunk_seconds(sum(seconds))))
}

chunk_seconds <- function(total_seconds) min(max(total_seconds / 32, 0.1), 5)

# Joins lists of equally named vectors end to end.
stack_columns <- function(parts) {
  names <- stats::setNames(nm = names(parts[[1L]]))
  lapply(names, function(name) unlist(lapply(parts, `[[`, name), FALSE, FALSE))
}
