# How fits behave among threads, forks, signals and handlers.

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

# Runs for hours, unless a handler of its progress stops it.
endless_fit <- function(threads) {
  withr::local_options(
    rarelogit.threads = threads, cli.progress_show_after = 0, cli.progress_handlers_only = "cli"
  )
  case <- threaded_problem()
  logit_lasso(case$x, case$y, folds = 1000, repeats = 1000)
}

test_that("progress is a message, which the caller's handlers can muffle or catch", {
  for (threads in 1:2) {
    seen <- 0
    muffle <- function(message) {
      seen <<- seen + 1
      if (seen == 3) stop(errorCondition("Enough.", class = "enough"))
      invokeRestart("muffleMessage")
    }
    shown <- utils::capture.output(type = "message", expect_error(
      withCallingHandlers(endless_fit(threads), message = muffle),
      class = "enough"
    ))
    expect_identical(shown, character())
    expect_s3_class(tryCatch(endless_fit(threads), message = identity), "message")
  }
})

test_that("a time limit stops a fit with its own error", {
  limited <- function() {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = 0.5)
    suppressMessages(endless_fit(2))
  }
  expected <- gettext("reached elapsed time limit", domain = "R")
  expect_identical(tryCatch(limited(), error = conditionMessage), expected)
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
