# Times paths and their cross-validation with thousands of active columns.
# Usage: Rscript bench/jobs-columns.R [path] [cv] [boost] [million] [inputs]

source("bench/measure.R")
source("bench/inputs.R")

cases <- data.frame(
  input = rep(c("claims_small", "claims", "sparse_wide", "square", "omics"), each = 2L),
  alpha = c(1, 0, 1, 0, 1, 0, 1, 0, 1, 0.05),
  target = c(2, 3, 2, 3, 2, 3, 4, 3, 2, 2)
)
cases <- cases[cases$input %in% requested(names(makers)), ]

jobs <- requested(c("path", "cv", "boost", "million"))
if (!any(c("path", "cv") %in% jobs)) cases <- cases[0L, ]

comparison_head("Many columns", "Objective above glmnet's")
for (case in split(cases, seq_len(nrow(cases)))) {
  input <- bench_input(case$input)
  fitting <- function(fitter, ...) function() fitter(input$x, input$y, alpha = case$alpha, ...)
  label <- function(job) sprintf("%s, alpha = %g, %s", case$input, case$alpha, job)
  paths <- race(list(
    `drop-in` = fitting(rarelogit::glmnet, "binomial"), glmnet = fitting(glmnet::glmnet, "binomial")
  ))
  if ("path" %in% jobs) {
    has_adelie <- is.matrix(input$x) && case$alpha > 0
    peers <- c(paths[2L], if (has_adelie) python_peer("adelie", "lasso", input, case$alpha))
    excess <- objective_excess(input$x, input$y, paths[[1L]]$value, paths[[2L]]$value, case$alpha)
    comparison_row(label("path"), paths[1L], peers, case$target, excess)
  }
  if ("cv" %in% jobs) {
    # cv.glmnet() fits eleven paths, which here would take up to ten minutes.
    peer <- list(`11 glmnet paths` = list(seconds = 11 * paths$glmnet$seconds))
    drop_in <- timed(fitting(rarelogit::cv.glmnet, family = "binomial"))
    comparison_row(label("10 folds"), list(`drop-in` = drop_in), peer, 5)
    native <- timed(fitting(rarelogit::logit_enet))
    comparison_row(label("10 folds"), list(native = native), peer, 10)
  }
}

table_head("The largest jobs", "Job", "Time", "Peak of the R process", "Target")
if ("boost" %in% jobs) {
  found <- alone(rarelogit::logit_boost, bench_input("claims"))
  table_row("Boosting claims", format_time(found$seconds), megabytes(found$peak), "60 s")
}
if ("million" %in% jobs) {
  set.seed(1)
  found <- alone(rarelogit::logit_lasso, claims(1e6, 5e4, 2.75))
  table_row(
    "Cross-validated lasso, 1,000,000 x 50,000 with 50 million values",
    format_time(found$seconds), megabytes(found$peak), "4,000 MB"
  )
}
