# Runs the chunks of a job on the backend of `future::plan()`.

has_parallel_plan <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan(), "uniprocess")
}

# Calls `finish(index, value)` for each chunk in `waiting` as it arrives. A chunk whose worker is
# lost is sent once more. Returns the chunks that the backend failed twice.
run_on_workers <- function(run, chunks, settings, waiting, finish) {
  capacity <- min(future::nbrOfWorkers(), 1000)
  failures <- integer(length(chunks))
  first_failure <- NULL
  running <- list()
  while (length(waiting) + length(running) > 0L) {
    if (length(waiting) > 0L && length(running) < capacity) {
      launched <- or_backend_failure(launch_chunk(run, chunks[[waiting[1L]]], settings))
      running[[as.character(waiting[1L])]] <- launched
      waiting <- waiting[-1L]
      next
    }
    outcomes <- Filter(Negate(is.null), lapply(running, outcome_if_ready))
    running[names(outcomes)] <- NULL
    for (index in as.integer(names(outcomes))) {
      outcome <- outcomes[[as.character(index)]]
      if (inherits(outcome, "FutureError")) {
        if (is.null(first_failure)) first_failure <- outcome
        failures[index] <- failures[index] + 1L
        if (failures[index] == 1L) waiting <- c(waiting, index)
      } else {
        finish(index, outcome)
      }
    }
    if (length(outcomes) == 0L) Sys.sleep(0.01)
  }
  abandoned <- which(failures > 1L)
  if (!is.null(first_failure)) warn_of_lost_worker(first_failure, length(abandoned))
  abandoned
}

or_backend_failure <- function(expression) tryCatch(expression, FutureError = identity)

outcome_if_ready <- function(launched) {
  if (inherits(launched, "FutureError")) {
    return(launched)
  }
  or_backend_failure(if (future::resolved(launched)) future::value(launched))
}

launch_chunk <- function(run, chunk, settings) {
  task <- list(start = run_as_worker, arguments = list(run, chunk, settings, rarelogit_version()))
  future::future(
    quote(do.call(task$start, task$arguments)),
    substitute = FALSE, globals = list(task = task), packages = "rarelogit"
  )
}

# The plan has already given each core a worker, so a worker takes one thread.
run_as_worker <- function(run, chunk, settings, version) {
  if (version != rarelogit_version()) {
    abort("A worker has rarelogit ", rarelogit_version(), ", but this session has ", version, ".")
  }
  previous <- options(rarelogit.threads = 1L)
  on.exit(options(previous))
  run(chunk, settings, function(done, total) NULL)
}

rarelogit_version <- function() unname(getNamespaceVersion("rarelogit"))

warn_of_lost_worker <- function(failure, abandoned) {
  warn(
    "A worker was lost. Its work is repeated",
    if (abandoned > 0L) {
      paste0(", and ", abandoned, " chunk(s) that the backend could not finish run in this session")
    },
    "; the results are not affected. The backend said: ", conditionMessage(failure),
    kind = "worker"
  )
}
