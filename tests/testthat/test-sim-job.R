job_design <- function() one_scenario(epv = c(20, 50), predictors = c(8, 12))

run_study <- function(design = job_design(), seed = 1, replicates = 300, ...) {
  simulate_performance(design, replicates, c("ml", "firth"), seed = seed, ...)
}

chunk_files <- function(directory) list.files(directory, "chunk.*rds$", full.names = TRUE)

test_that("a checkpoint gives the same result after files are lost or damaged", {
  directory <- file.path(withr::local_tempdir(), "new", "run")
  expected <- run_study()
  expect_identical(run_study(checkpoint = directory), expected)
  files <- chunk_files(directory)
  expect_gt(length(files), 4L)

  rewrite <- function(file, change) writeBin(change(readBin(file, "raw", 1e7)), file)
  unlink(files[1L])
  rewrite(files[2L], function(bytes) head(bytes, length(bytes) / 2))
  rewrite(files[3L], function(bytes) replace(bytes, 2000L, !bytes[2000L]))
  rewrite(file.path(directory, "rarelogit-job.rds"), function(bytes) raw())
  untouched <- file.mtime(files[4L])
  expect_identical(run_study(checkpoint = directory), expected)
  expect_identical(file.mtime(files[4L]), untouched)
  expect_setequal(dir(directory), c(basename(files), "rarelogit-job.rds"))
})

test_that("another job's checkpoint is refused and left alone", {
  directory <- withr::local_tempdir()
  run_study(replicates = 5, checkpoint = directory)
  contents <- function() tools::md5sum(dir(directory, full.names = TRUE))
  refused <- function(pattern, replicates = 5, ...) {
    before <- contents()
    expect_error(
      run_study(replicates = replicates, checkpoint = directory, ...), pattern,
      class = "rarelogit_checkpoint"
    )
    expect_identical(contents(), before)
  }
  refused("`seed = 1`", seed = 2)
  refused("`design`", design = job_design()[-1L, ])
  refused("`replicates`", replicates = 6)
  refused("`validation`", validation = "sample")
  unlink(file.path(directory, "rarelogit-job.rds"))
  refused("`seed = 1`", seed = 2)
  expect_error(run_study(checkpoint = chunk_files(directory)[1L]), "is a file")
  expect_error(run_study(checkpoint = TRUE), "`checkpoint`", class = "rarelogit_error")
})

test_that("a call without a seed resumes, unless set.seed() asks for another", {
  directory <- withr::local_tempdir()
  again <- function() run_study(seed = NULL, replicates = 5, checkpoint = directory)
  withr::local_seed(1)
  first <- again()
  expect_message(second <- again(), "seed of the checkpoint")
  expect_identical(second, first)
  set.seed(1)
  expect_identical(again(), first)
  set.seed(2)
  expect_error(again(), class = "rarelogit_checkpoint")
})

test_that("a run that is killed or interrupted resumes to the same result", {
  expected <- run_study(replicates = 1000)
  for (stop_it in c("kill", "interrupt")) {
    directory <- withr::local_tempdir()
    child <- callr::r_bg(
      function(design, directory) {
        tryCatch(
          rarelogit::simulate_performance(
            design, 1000, c("ml", "firth"), seed = 1, checkpoint = directory
          ),
          interrupt = function(condition) "interrupted"
        )
      },
      list(job_design(), directory)
    )
    while (child$is_alive() && length(chunk_files(directory)) == 0L) Sys.sleep(0.01)
    child[[stop_it]]()
    child$wait()
    if (stop_it == "interrupt") expect_identical(child$get_result(), "interrupted")
    finished <- length(chunk_files(directory))
    expect_identical(run_study(replicates = 1000, checkpoint = directory), expected)
    expect_true(finished > 0L && finished < length(chunk_files(directory)))
  }
})

test_that("workers give the local result, on one thread each, even if one dies", {
  expected <- run_study()
  withr::local_options(parallelly.maxWorkers.localhost = Inf)
  previous <- future::plan(future::multisession, workers = 2L)
  withr::defer(future::plan(previous))
  directory <- withr::local_tempdir()
  expect_identical(run_study(checkpoint = directory), expected)

  describe_worker <- function(chunk, settings, progress) {
    if (chunk == settings$fatal && !file.exists(settings$marker)) {
      file.create(settings$marker)
      tools::pskill(Sys.getpid(), tools::SIGKILL)
    }
    c(chunk = chunk, process = Sys.getpid(), threads = thread_count())
  }
  environment(describe_worker) <- asNamespace("rarelogit")
  run <- function(fatal) {
    settings <- list(fatal = fatal, marker = file.path(directory, "died"))
    as.data.frame(do.call(rbind, run_job(describe_worker, as.list(1:6), settings)))
  }
  workers <- run(fatal = 0L)
  expect_length(setdiff(workers$process, Sys.getpid()), 2L)
  expect_identical(workers$threads, rep(1L, 6L))

  expect_warning(survivors <- run(fatal = 3L), class = "rarelogit_worker")
  expect_equal(survivors$chunk, 1:6)
  expect_identical(suppressWarnings(run_study()), expected)
})

test_that("a checkpoint of format 1 resumes from its stored chunk", {
  directory <- withr::local_tempdir()
  file.copy(dir(test_path("fixtures", "checkpoint-version-1"), full.names = TRUE), directory)
  stored <- chunk_files(directory)
  Sys.setFileTime(stored, "2000-01-01")
  design <- epv_design(c(20, 50), 1 / 4, 12, 0.75, "normal_0.3", "equal")
  resumed <- run_study(design, replicates = 150, checkpoint = directory)
  expect_identical(format(file.mtime(stored), "%Y"), "2000")
  expect_gt(length(chunk_files(directory)), length(stored))
  expect_equal(resumed, run_study(design, replicates = 150), tolerance = 1e-5)
})

test_that("set.seed() is never ignored, whatever the generator", {
  withr::local_preserve_seed()
  previous <- RNGkind()
  withr::defer(RNGkind(previous[1L]))
  for (kind in c("L'Ecuyer-CMRG", "Wichmann-Hill", "Super-Duper", "Knuth-TAOCP-2002")) {
    directory <- withr::local_tempdir()
    again <- function() run_study(seed = NULL, replicates = 2, checkpoint = directory)
    set.seed(1, kind)
    first <- again()
    if (kind == "L'Ecuyer-CMRG") expect_message(again(), "seed of the checkpoint")
    set.seed(1)
    expect_identical(again(), first)
    set.seed(2)
    expect_error(again(), "was made with `seed = ", class = "rarelogit_checkpoint")
  }
})
