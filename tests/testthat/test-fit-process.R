# How fits behave among threads, forks, signals and memory limits.

threaded_problem <- function() {
  withr::local_seed(1)
  x <- matrix(rnorm(3000 * 30), 3000)
  list(x = x, y = rbinom(3000, 1, plogis(x[, 1] - 1)))
}

tuned_paths <- function(case, threads) {
  withr::local_options(rarelogit.threads = threads)
  withr::local_seed(5)
  fits <- list(
    logit_lasso(case$x, case$y),
    logit_ridge(case$x, case$y),
    logit_boost(case$x, case$y, steps = 40, penalty = 50, stop = "cv"),
    logit_firth(case$x, case$y)
  )
  lapply(fits, function(fit) list(coef(fit), fit[["path"]]))
}

test_that("one thread, two threads and forked children give identical results", {
  case <- threaded_problem()
  expected <- tuned_paths(case, 2)
  expect_identical(tuned_paths(case, 1), expected)
  skip_on_os("windows")
  forked <- parallel::mclapply(1:2, function(child) tuned_paths(case, 2), mc.cores = 2)
  expect_identical(forked, list(expected, expected))
})

test_that("only random folds draw from the random stream", {
  case <- signal_data()
  withr::local_seed(1)
  before <- .Random.seed
  for (fitter in fitters) fitter(case$x, case$y)
  expect_identical(.Random.seed, before)
})

test_that("Ctrl-C stops a fit that would take hours, and R carries on", {
  skip_on_os("windows")
  started <- withr::local_tempfile()
  child <- callr::r_bg(function(started) {
    x <- matrix(rnorm(20000 * 50), 20000)
    y <- rbinom(20000, 1, plogis(x[, 1]))
    loadNamespace("rarelogit")
    outcome <- tryCatch(
      {
        file.create(started)
        rarelogit::logit_lasso(x, y, folds = 1000, repeats = 100)
      },
      interrupt = function(condition) "interrupted"
    )
    list(outcome, length(coef(rarelogit::logit_firth(x[1:100, 1], y[1:100]))))
  }, list(started))
  withr::defer(child$kill())
  while (!file.exists(started) && child$is_alive()) Sys.sleep(0.05)
  Sys.sleep(0.5)
  child$interrupt()
  child$wait(60000)
  expect_identical(child$get_result(), list("interrupted", 2L))
})

test_that("a fit whose working memory cannot be had is an error, and R carries on", {
  skip_on_os(c("windows", "mac"))
  script <- withr::local_tempfile(lines = c(
    "library(rarelogit)",
    "x <- Matrix::sparseMatrix(1:38000, rep(1:19000, 2), x = 1)",
    "y <- rep(0:1, each = 19000)",
    "cat(tryCatch(logit_firth(x, y), rarelogit_error = conditionMessage), '\\n')",
    "cat(length(coef(logit_firth(x[, 1:3], y))), '\\n')"
  ))
  command <- paste("ulimit -v 2000000;", shQuote(file.path(R.home("bin"), "Rscript")), script)
  output <- withr::with_envvar(
    c(R_LIBS = paste(.libPaths(), collapse = ":"), R_TESTS = "", OPENBLAS_NUM_THREADS = "1"),
    system(command, intern = TRUE)
  )
  expect_match(output[1], "working memory")
  expect_identical(output[2], "4 ")
})

test_that("too many coefficients are refused at once", {
  x <- Matrix::sparseMatrix(1:42000, rep(1:21000, 2), x = 1)
  expect_refusal(logit_firth(x, rep(0:1, each = 21000)), "limit is 20,?000")
})

test_that("loading and fitting leave the heavy imports and base R alone", {
  found <- callr::r(function() {
    library(rarelogit)
    logit_firth(am ~ wt, mtcars)
    list(intersect(c("Matrix", "ggplot2"), loadedNamespaces()), as.character(y ~ x))
  })
  expect_identical(found, list(character(), c("~", "y", "x")))
})
