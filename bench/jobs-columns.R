# Times paths and their cross-validation with thousands of active columns.
# Usage: Rscript bench/jobs-columns.R [path] [cv] [inputs]

source("bench/measure.R")
source("bench/inputs.R")

cases <- data.frame(
  input = rep(c("claims_small", "claims", "sparse_wide", "square", "omics"), each = 2L),
  alpha = c(1, 0, 1, 0, 1, 0, 1, 0, 1, 0.05),
  target = c(2, 3, 2, 3, 2, 3, 4, 3, 2, 2)
)
cases <- cases[cases$input %in% requested(names(makers)), ]

comparison_head("Many columns", "Objective above glmnet's")
for (case in split(cases, seq_len(nrow(cases)))) {
  input <- bench_input(case$input)
  fitting <- function(fitter, ...) function() fitter(input$x, input$y, alpha = case$alpha, ...)
  label <- function(job) sprintf("%s, alpha = %g, %s", case$input, case$alpha, job)
  paths <- race(list(
    `drop-in` = fitting(rarelogit::glmnet, "binomial"), glmnet = fitting(glmnet::glmnet, "binomial")
  ))
  if ("path" %in% requested(c("path", "cv"))) {
    has_adelie <- is.matrix(input$x) && case$alpha > 0
    peers <- c(paths[2L], if (has_adelie) python_peer("adelie", "lasso", input, case$alpha))
    excess <- objective_excess(input$x, input$y, paths[[1L]]$value, paths[[2L]]$value, case$alpha)
    comparison_row(label("path"), paths[1L], peers, case$target, excess)
  }
  if ("cv" %in% requested(c("path", "cv"))) {
    # cv.glmnet() fits eleven paths, which here would take up to ten minutes.
    peer <- list(`11 glmnet paths` = list(seconds = 11 * paths$glmnet$seconds))
    drop_in <- timed(fitting(rarelogit::cv.glmnet, family = "binomial"))
    comparison_row(label("10 folds"), list(`drop-in` = drop_in), peer, 5)
    native <- timed(fitting(rarelogit::logit_enet))
    comparison_row(label("10 folds"), list(native = native), peer, 10)
  }
}
