# Growth with the size of the input.
# Usage: Rscript bench/jobs-scaling.R

source("bench/measure.R")
source("bench/inputs.R")

fitters <- list(
  Firth = rarelogit::logit_firth,
  "Lasso, cross-validated" = rarelogit::logit_lasso,
  "Ridge, cross-validated" = rarelogit::logit_ridge,
  Boosting = function(x, y) rarelogit::logit_boost(x, y, steps = 500)
)
predictors <- function(input) if (is.null(input$sparse)) input$x else input$sparse
seconds <- function(jobs) vapply(race(jobs, enough = 1), `[[`, 0, "seconds")

set.seed(1)
pairs <- list(
  list(bench_input("clinical"), bench_input("clinical", 10)),
  list(bench_input("tall", 0.1), bench_input("tall")),
  list(bench_input("tall"), bench_input("tall", 10)),
  list(bench_input("registry", 0.2), bench_input("registry", 2)),
  list(cohort(5000, 20, 10, -1), cohort(5000, 200, 10, -1))
)
table_head(
  "Time at ten times the size", "Fit", "clinical, 20,000 rows", "tall, 100,000 rows",
  "tall, 1,000,000 rows", "registry, 101,456 rows", "5,000 rows, 200 columns"
)
for (name in names(fitters)) {
  fitter <- fitters[[name]]
  growth <- function(pair) {
    times <- seconds(lapply(pair, function(input) function() fitter(predictors(input), input$y)))
    times[2L] / times[1L]
  }
  table_row(name, sprintf("%.1fx", vapply(pairs, growth, 0)))
}
