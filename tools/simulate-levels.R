# The simulated figures of vignette("sparse-tests"): scans of rare exposures that share a confounder
# with a rare outcome. Run with the package installed; it takes a few minutes.

library(rarelogit)
options(cli.progress_show_after = Inf)

# Age, in ten groups, raises both the risk and the chance of being exposed.
draw_scan <- function(events, odds_ratio = 1, people = 60000, exposures = 500, ...) {
  age <- sample(seq(-1.5, 1.5, length.out = 10), people, replace = TRUE)
  sizes <- round(exp(runif(exposures, 0, log(3000))))
  users <- lapply(sizes, sample.int, n = people, replace = TRUE, prob = exp(0.8 * age))
  users <- lapply(users, unique)
  x <- Matrix::sparseMatrix(
    unlist(users), rep(seq_along(users), lengths(users)), x = 1, dims = c(people, exposures)
  )
  log_odds <- log(events / sum(exp(0.7 * age))) + 0.7 * age + log(odds_ratio) * x[, 1]
  list(data = data.frame(age, y = rbinom(people, 1, plogis(log_odds))), x = x)
}

null_scans <- function(events, scans = 100) {
  results <- replicate(scans, {
    study <- draw_scan(events)
    sapply(c("auto", "profile"), function(method) {
      scan <- scan_exposures(y ~ age, study$data, study$x, method = method)
      c(below_0.05 = mean(scan$p.value < 0.05), any_discovery = any(scan$p.adjusted < 0.05))
    })
  })
  round(100 * apply(results, 1:2, mean), 1)
}

# Of one exposure's limits, by the events that it expects without an effect.
coverage <- function(odds_ratio, studies = 1500) {
  rows <- do.call(rbind, replicate(studies, simplify = FALSE, {
    study <- draw_scan(200, odds_ratio, exposures = 1)
    scans <- lapply(c("auto", "profile"), function(method) {
      scan_exposures(y ~ age, study$data, study$x, method = method)
    })
    truth <- log(odds_ratio)
    data.frame(
      expected = cut(scans[[1]]$expected_events, c(0, 1, 5, Inf)), method = c("auto", "profile"),
      covers = sapply(scans, function(scan) scan$conf.low < truth && truth < scan$conf.high),
      power = sapply(scans, function(scan) scan$p.value < 0.05)
    )
  }))
  aggregate(cbind(covers, power) ~ method + expected, rows, function(x) round(100 * mean(x), 1))
}

set.seed(1)
for (events in c(20, 200)) {
  cat("Null scans with about", events, "events (%)\n")
  print(null_scans(events))
}
for (odds_ratio in c(1, 3)) {
  cat("Odds ratio", odds_ratio, "(%)\n")
  print(coverage(odds_ratio))
}
