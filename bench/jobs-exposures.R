# Times the whole rare-exposure study against logistf and subsamples of the registry, measures the
# memory that boosting it takes (on Linux), and times both vignettes. rarelogit has two threads.
# Usage: Rscript bench/jobs-exposures.R [study] [subsamples] [memory] [vignettes]

source("bench/measure.R")
options(rarelogit.threads = 2L)
jobs <- requested(c("study", "subsamples", "memory", "vignettes"))

if ("study" %in% jobs) {
  study <- rarelogit::simulate_exposure_data(seed = 1)
  # logistf cannot fit an exposure that nobody has.
  study <- study[colSums(study) > 0]
  peer <- timed(function() for (fit in 1:50) logistf::logistf(y ~ ., study, pl = FALSE))
  ours <- timed(function() rarelogit::simulate_exposures(replicates = 100, seed = 1))
  comparison_head("The rare-exposure study, on two threads")
  comparison_row(
    "10,000 x 50", list("100 studies, five methods, with selection" = ours),
    list("logistf, 50 Wald-only fits" = peer), 1
  )
}

if ("subsamples" %in% jobs) {
  registry <- rarelogit::simulate_cesir(seed = 1)
  used <- system.time(rarelogit::compare_subsamples(responsible ~ ., registry, seed = 1))
  table_head("`compare_subsamples()` with its defaults", "Time", "CPU time", "Target")
  table_row(format_time(used[["elapsed"]]), format_time(sum(used[1:2])), "120 s")
}

if ("memory" %in% jobs) {
  boosting <- callr::r(function() {
    options(rarelogit.threads = 2L)
    registry <- rarelogit::simulate_cesir(seed = 1)
    seconds <- system.time(rarelogit::logit_boost(
      responsible ~ ., registry,
      steps = 500, unpenalized = attr(registry, "confounders")
    ))[["elapsed"]]
    peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
    list(seconds = seconds, megabytes = as.numeric(gsub("\\D", "", peak)) * 1024 / 1e6)
  })
  table_head(
    "500 boosting steps with exact AIC", "Input", "Time", "Peak of the R process", "Target"
  )
  table_row(
    "Synthetic registry, 50,728 x 245", format_time(boosting$seconds),
    sprintf("%.0f MB", boosting$megabytes), "500 MB"
  )
}

if ("vignettes" %in% jobs) {
  table_head("Building the rare-exposure vignettes, on two threads", "Vignette", "Time", "Target")
  for (name in c("doerken", "case-control")) {
    built <- timed(function() {
      rmarkdown::render(
        file.path("vignettes", paste0(name, ".Rmd")),
        output_dir = tempdir(), intermediates_dir = tempdir(), envir = new.env(), quiet = TRUE
      )
    })
    table_row(name, format_time(built$seconds), "120 s")
  }
}
