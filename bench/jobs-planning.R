# Times a simulated sample size, to within 2%, against pmsampsize's formula from a C statistic.
# Usage: Rscript bench/jobs-planning.R

options(rarelogit.threads = 1L)
set.seed(1)

cpu <- function(expression) sum(system.time(expression)[c("user.self", "sys.self")])

peer <- cpu(pmsampsize::pmsampsize("b", cstatistic = 0.85, prevalence = 0.2, parameters = 10))
cat(sprintf("10 predictors, events fraction 0.2, AUC 0.85. pmsampsize takes %.1f s.\n", peer))

targets <- list(
  "MAPE 0.04" = list(mape = 0.04),
  "median slope 0.9" = list(calibration_slope = 0.9),
  "80% slope 0.85-1.15" = list(calibration_slope = c(0.85, 1.15), assurance = 0.8)
)
allowed <- c(ml = 0.5, firth = 0.5, ridge = 2.5, lasso = 2.5)
for (strategy in names(allowed)) {
  for (target in names(targets)) {
    call <- c(list(10, 0.2, 0.85, strategy = strategy), targets[[target]])
    seconds <- cpu(plan <- suppressWarnings(do.call(rarelogit::sample_size, call)))
    cat(sprintf(
      "  %-5s  %-19s  n = %4d +- %3.1f%%  %5.2f s  %.2f of pmsampsize's time (target %.1f)\n",
      strategy, target, plan$n, 196 * plan$n_mcse / plan$n, seconds, seconds / peer,
      allowed[[strategy]]
    ))
  }
}
