# Timing and reporting for every job. Rows are printed as Markdown.

options(rarelogit.threads = 1L, cli.progress_show_after = Inf)

# On a busy machine, BENCH_CLOCK=cpu counts only this process's time, in ticks of a millisecond. It
# cannot show what threads gain.
counts_cpu <- Sys.getenv("BENCH_CLOCK") == "cpu"
now <- if (counts_cpu) function() sum(proc.time()[1:2]) else function() as.numeric(Sys.time())
shortest_turn <- if (counts_cpu) 0.03 else 0.005

elapsed <- function(job, calls = 1) {
  started <- now()
  for (call in seq_len(calls)) value <- job()
  list(seconds = max(now() - started, counts_cpu * 0.001) / calls, value = value)
}

# The median seconds and the value of each of a list of calls. They take short turns, so
# that a busy spell of the machine slows them alike. Each has three turns and `enough` seconds, but
# stops once it has taken `most`.
race <- function(jobs, enough = 0.4, most = 3) {
  results <- suppressMessages(suppressWarnings(lapply(jobs, elapsed)))
  times <- lapply(results, `[[`, "seconds")
  spent <- unlist(times)
  goes_on <- function() which(spent < most & (spent < enough | lengths(times) < 3L))
  while (length(goes_on()) > 0L) {
    for (i in goes_on()) {
      calls <- ceiling(shortest_turn / min(times[[i]]))
      seconds <- suppressMessages(suppressWarnings(elapsed(jobs[[i]], calls)))$seconds
      times[[i]] <- c(times[[i]], seconds)
      spent[[i]] <- spent[[i]] + calls * seconds
    }
  }
  # The lower median, since one of two calls may have had to load code or collect garbage.
  for (i in seq_along(jobs)) results[[i]]$seconds <- quantile(times[[i]], 0.5, type = 1L)[[1L]]
  results
}

timed <- function(job) race(list(job))[[1L]]

# The seconds of one fit in a process that has done nothing else, and that process's resident
# megabytes `before` it and at its `peak`. Linux only.
alone <- function(fitter, input) {
  measure <- function(fitter, x, y) {
    status <- function(field) {
      as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1000
    }
    options(rarelogit.threads = 1L)
    loadNamespace("Matrix")
    gc()
    writeLines("5", "/proc/self/clear_refs")
    before <- status("VmRSS")
    seconds <- system.time(suppressWarnings(fitter(x, y)))[["elapsed"]]
    list(seconds = seconds, before = before, peak = status("VmHWM"))
  }
  callr::r(measure, list(fitter, input$x, input$y))
}

megabytes <- function(count) paste(format(round(count), big.mark = ","), "MB")

format_time <- function(seconds) {
  shown <- signif(ifelse(seconds < 1, 1000 * seconds, seconds), 3L)
  paste(format(shown, trim = TRUE, drop0trailing = TRUE), ifelse(seconds < 1, "ms", "s"))
}

table_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")

table_head <- function(title, ...) {
  cat("\n###", title, "\n\n")
  table_row(...)
  table_row(rep("---", length(c(...))))
}

comparison_head <- function(title, agreement = "Largest difference") {
  table_head(title, "Input", "Fastest peer", "rarelogit: speed ratio", "Target", agreement)
}

# `ours` and `peers` are named lists of results of race(). A ratio below its target is in bold.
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

# An empty list where the peer fails on the input, or takes over a minute.
python_peer <- function(name, job, input, ...) {
  file <- tempfile()
  on.exit(unlink(file))
  weights <- input$weights %||% rep(1, nrow(input$x))
  factors <- input$factors %||% rep(1, ncol(input$x))
  writeBin(as.double(c(input$y, weights, as.matrix(input$x), factors)), file)
  arguments <- c("bench/peers.py", job, file, dim(input$x), ...)
  python <- Sys.getenv("BENCH_PYTHON", "python3")
  output <- suppressWarnings(system2(python, arguments, stdout = TRUE, timeout = 60))
  numbers <- as.numeric(unlist(strsplit(output, " ", fixed = TRUE)))
  result <- list(list(seconds = numbers[1L], value = numbers[-1L]))
  setNames(result, name)[length(numbers) > 0L]
}

# How far the objective of our glmnet path lies above the peer's, at worst.
objective_excess <- function(x, y, ours, theirs, alpha = 1, weights = rep(1, length(y)),
                             factors = 1) {
  weights <- weights / sum(weights)
  spread <- sqrt(pmax(0, as.numeric(weights %*% x^2) - as.numeric(weights %*% x)^2))
  objective <- function(k, fit) {
    eta <- fit$a0[[k]] + as.numeric(x %*% fit$beta[, k])
    slopes <- spread * abs(fit$beta[, k])
    penalty <- sum(factors * (alpha * slopes + (1 - alpha) * slopes^2 / 2)) / mean(factors)
    theirs$lambda[[k]] * penalty - sum(weights * plogis((2 * y - 1) * eta, log.p = TRUE))
  }
  points <- seq(5L, min(length(ours$lambda), length(theirs$lambda)), by = 5L)
  max(vapply(points, objective, 0, ours) - vapply(points, objective, 0, theirs))
}
