# Small data sets that several test files share.

# A continuous and a binary predictor, and a three-level factor without effect.
cohort_data <- function() {
  withr::local_seed(1)
  data <- data.frame(x = rnorm(120), z = rbinom(120, 1, 0.4))
  data$y <- rbinom(120, 1, plogis(-1 + data$x + 0.7 * data$z))
  data$g <- factor(rep(c("low", "mid", "high"), 40), c("low", "mid", "high"))
  data
}

# Two strong predictors and one that is noise.
signal_data <- function() {
  withr::local_seed(1)
  x <- matrix(rnorm(600), 200, dimnames = list(NULL, c("a", "b", "c")))
  list(x = x, y = rbinom(200, 1, plogis(3 * x[, "a"] - 2 * x[, "b"])))
}

# Rare 0/1 exposures, so that many rows are equal.
exposure_data <- function(n = 600, p = 6) {
  withr::local_seed(2)
  x <- matrix(rbinom(n * p, 1, 0.06), n, dimnames = list(NULL, paste0("drug", seq_len(p))))
  list(x = x, y = rbinom(n, 1, plogis(-0.5 + 1.5 * x[, 1] - x[, 2])))
}

expect_refusal <- function(object, regexp, ...) {
  testthat::expect_error({{ object }}, regexp, class = "rarelogit_error", ...)
}

# Whether the bytes that `saveRDS()` would write hold `value`, a string or a number.
saves <- function(object, value) {
  bytes <- if (is.character(value)) charToRaw(value) else writeBin(value, raw(), endian = "big")
  length(grepRaw(bytes, serialize(object, NULL), fixed = TRUE)) > 0L
}

reloaded <- function(object) unserialize(serialize(object, NULL))

# From the unexposed non-events and events, and then the exposed ones.
two_by_two <- function(counts) {
  data.frame(x = rep(c(0, 0, 1, 1), counts), y = rep(c(0, 1, 0, 1), counts))
}
