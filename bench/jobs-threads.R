# The gain from a second thread.
# Usage: Rscript bench/jobs-threads.R

source("bench/measure.R")
source("bench/inputs.R")

clinical <- bench_input("clinical", 10)
registry <- bench_input("registry")
fit <- rarelogit::logit_firth(clinical$x, clinical$y)
scanned <- indicators(20000, log_spaced(0.01, 0.0005, 1000))
design <- rarelogit::epv_design()[seq(1, 4032, by = 101), ]
threaded <- list(
  "Lasso cross-validation, registry" = function() {
    rarelogit::logit_lasso(registry$sparse, registry$y)
  },
  "Ridge cross-validation, 20,000 x 20" = function() rarelogit::logit_ridge(clinical$x, clinical$y),
  "Profile limits, 20,000 x 20" = function() confint(fit),
  "Scan of 1,000 exposures" = function() rarelogit::scan_exposures(y ~ ., clinical$data, scanned),
  "Validation, 20,000 x 20" = function() rarelogit::validate_fit(fit, replicates = 50),
  "Simulation" = function() rarelogit::simulate_performance(design, 5, seed = 1)
)
table_head("Two threads", "Job", "One thread", "Two threads", "Ratio (target 1.7x)")
for (name in names(threaded)) {
  timings <- race(enough = 1, lapply(1:2, function(threads) {
    function() {
      options(rarelogit.threads = threads)
      threaded[[name]]()
    }
  }))
  times <- vapply(timings, `[[`, 0, "seconds")
  table_row(name, vapply(times, format_time, ""), sprintf("%.2fx", times[1L] / times[2L]))
}
