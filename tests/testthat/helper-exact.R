# Exact inference for 2 x 2 tables in plain R: `events` among `people`, of whom `exposed` have `k`.

table_fit <- function(k, exposed, events, people = 1e5, fitter = logit_firth) {
  counts <- cbind(c(events - k, k), c(people - exposed - events + k, exposed - k))
  suppressWarnings(fitter(0:1, counts))
}

# The logarithms of the lower and upper mid-p tails at a log odds ratio.
log_mid_tails <- function(k, exposed, events, people = 1e5, slope = 0) {
  counts <- max(0, exposed + events - people):min(exposed, events)
  terms <- dhyper(counts, events, people - events, exposed, log = TRUE) + slope * counts
  log_sum <- function(x) max(x) + log(sum(exp(x - max(x))))
  half <- terms[counts == k] - log(2)
  c(log_sum(c(terms[counts < k], half)), log_sum(c(terms[counts > k], half))) - log_sum(terms)
}

# A scan of every table that has these events and sizes of exposure, with each table's `chance`.
scan_tables <- function(sizes, events, people = 1e5, ...) {
  tables <- do.call(rbind, lapply(sizes, function(exposed) {
    chance <- dhyper(0:exposed, events, people - events, exposed)
    data.frame(exposed, k = 0:exposed, chance)[chance > 1e-10, ]
  }))
  # Those who may be exposed have a row each, and the other cases and controls share two.
  listed <- c(min(events, max(sizes)), max(sizes))
  data <- data.frame(
    y = c(rep(1:0, listed), 1, 0), w = c(rep(1, sum(listed)), c(events, people - events) - listed)
  )
  rows <- Map(function(k, n) c(seq_len(k), listed[1] + seq_len(n - k)), tables$k, tables$exposed)
  exposures <- Matrix::sparseMatrix(
    unlist(rows), rep(seq_along(rows), lengths(rows)), x = 1, dims = c(nrow(data), length(rows))
  )
  cbind(tables, scan_exposures(y ~ 1, data, exposures, weights = data$w, ...))
}

# About 40 events in 20,000 people. `nobody` marks one who is not a case.
rare_cohort <- function() {
  withr::local_seed(5)
  data <- data.frame(age = rnorm(20000))
  data$y <- rbinom(20000, 1, plogis(-6.4 + 0.5 * data$age))
  data$nobody <- replace(numeric(20000), which(data$y == 0)[1], 1)
  data$harmful <- replace(numeric(20000), c(which(data$y == 1)[1:4], which(data$y == 0)[11:20]), 1)
  data
}
