# Peak memory beyond the input, in copies of it (Linux only).
# Usage: Rscript bench/jobs-memory.R [tall] [registry] [claims_small] [million]

source("bench/measure.R")
source("bench/inputs.R")

fitters <- list(
  Firth = rarelogit::logit_firth,
  "Lasso, ten folds" = rarelogit::logit_lasso,
  "Ridge, ten folds" = rarelogit::logit_ridge,
  # Boosting's memory hardly depends on its steps.
  Boosting = function(x, y) rarelogit::logit_boost(x, y, steps = 50)
)

do.call(table_head, as.list(c("Peak memory beyond the input", "Input", names(fitters), "Target")))
for (name in requested(c("tall", "registry", "claims_small", "million"))) {
  input <- bench_input(name)
  size <- as.numeric(object.size(input$x)) / 1e6
  copies <- vapply(names(fitters), function(fit) {
    # Firth's method holds square matrices of the columns, which thousands of them would dominate.
    if (fit == "Firth" && ncol(input$x) > 2000L) return("")
    found <- alone(fitters[[fit]], input)
    sprintf("%.1f", (found$peak - found$before) / size)
  }, "")
  table_row(paste0(name, ", ", megabytes(size)), copies, if (is.matrix(input$x)) 1.5 else 4)
}
