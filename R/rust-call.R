# Calls a Rust function whose last argument is the host: the thread count, and a function that
# Rust polls ten times a second. A caller with a bar of its own passes `progress(done, total)`.
call_rust <- function(rust_function, ..., label = "Fitting", progress = NULL) {
  on.exit(rust_release_freed())
  bar <- NULL
  frame <- environment()
  own_bar <- function(done, total) {
    if (is.null(bar)) {
      bar <<- cli::cli_progress_bar(label, auto_terminate = FALSE, .envir = frame)
    }
    cli::cli_progress_update(set = done, total = if (total > 0) total else NA, id = bar)
  }
  poll <- function(done, total) {
    if (is.null(progress)) own_bar(done, total) else progress(done, total)
    # R looks for an interrupt here.
    Sys.sleep(0)
  }
  rust_value(rust_function(..., list(threads = thread_count(), poll = poll)))
}

# Evaluates `call`, a call of a Rust function, and raises the failure that it returns or passes its
# value on. If R tried to leave from within Rust, as on an interrupt or a failed allocation, Rust
# has held the jump up to free its memory, and it goes on from here.
rust_value <- function(call) {
  result <- withCallingHandlers(call, error = resume_jump)
  if (inherits(result, "extendr_error")) abort(result$value$message, kind = result$value$kind)
  result
}

resume_jump <- function(error) {
  if (identical(error$message, "R left a call from Rust.")) rust_resume_jump()
  # Raised as an object, since R keeps a bare message where that later error would overwrite it.
  stop(error)
}

machine <- new.env(parent = emptyenv())

thread_count <- function() {
  threads <- getOption("rarelogit.threads")
  if (is.null(threads)) {
    return(available_cores())
  }
  is_number <- is.numeric(threads) && length(threads) == 1L && !is.na(threads)
  if (!is_number || threads < 1 || threads > 4096) {
    abort("`options(rarelogit.threads = )` must be one number from 1 to 4096.")
  }
  threads
}

# Asking takes longer than a small fit, so the answer is kept until its inputs may have changed.
available_cores <- function() {
  context <- list(Sys.getpid(), getOption("mc.cores"))
  if (!identical(machine$context, context)) {
    machine$cores <- as.integer(parallelly::availableCores())
    machine$context <- context
  }
  machine$cores
}

# The seed that Rust gets. `NULL` draws one from R's stream; a number leaves that stream alone.
resolve_seed <- function(seed = NULL) {
  if (is.null(seed)) {
    return(sum(floor(stats::runif(2L) * 2^26) * c(1, 2^26)))
  }
  if (!is.numeric(seed) || length(seed) != 1L || !isTRUE(seed == round(seed) && abs(seed) < 2^53)) {
    abort("`seed` must be one whole number.")
  }
  as.double(seed)
}
