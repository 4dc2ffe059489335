# Times the whole rare-exposure study against logistf, measures the memory that boosting the
# registry takes (on Linux), and times both vignettes. rarelogit has two threads.
# Usage: Rscript bench/jobs-exposures.R

options(rarelogit.threads = 2L)

timing <- function(expression) {
  times <- system.time(expression)
  c(elapsed = times[["elapsed"]], cpu = sum(times[c("user.self", "sys.self")]))
}

study <- rarelogit::simulate_exposure_data(seed = 1)
# logistf cannot fit an exposure that nobody has.
study <- study[colSums(study) > 0]
peer <- timing(for (fit in 1:50) logistf::logistf(y ~ ., study, pl = FALSE))
ours <- timing(rarelogit::simulate_exposures(replicates = 100, seed = 1))
cat(sprintf(
  paste0(
    "100 studies, five methods, selection and ridge's bootstraps included\n",
    "  rarelogit %.1f s (CPU %.1f s); 50 Wald-only logistf fits %.1f s (CPU %.1f s): ",
    "%.2f of its time (target 1)\n"
  ),
  ours[["elapsed"]], ours[["cpu"]], peer[["elapsed"]], peer[["cpu"]],
  ours[["elapsed"]] / peer[["elapsed"]]
))

boosting <- callr::r(function() {
  options(rarelogit.threads = 2L)
  registry <- rarelogit::simulate_cesir(seed = 1)
  seconds <- system.time(rarelogit::logit_boost(
    responsible ~ ., registry,
    steps = 500, unpenalized = attr(registry, "confounders")
  ))[["elapsed"]]
  peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  c(seconds = seconds, megabytes = as.numeric(gsub("\\D", "", peak)) * 1024 / 1e6)
})
cat(sprintf(
  paste0(
    "500 boosting steps with exact AIC on the synthetic registry of 50,728 drivers\n",
    "  %.2f s; the whole R process, data included, peaks at %.0f MB (target 500)\n"
  ),
  boosting[["seconds"]], boosting[["megabytes"]]
))

for (name in c("doerken", "case-control")) {
  built <- timing(rmarkdown::render(
    file.path("vignettes", paste0(name, ".Rmd")),
    output_dir = tempdir(), intermediates_dir = tempdir(), envir = new.env(), quiet = TRUE
  ))
  cat(sprintf(
    "Vignette %s: %.0f s (CPU %.0f s; target 120)\n", name, built[["elapsed"]], built[["cpu"]]
  ))
}
