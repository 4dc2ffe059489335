# Runs the benchmarks, each script in a process of its own with one thread for every library.
# Usage: Rscript bench/run.R [script] [its arguments], for example `fitting lasso_cv tall`.

scripts <- Sys.glob("bench/jobs-*.R")
names(scripts) <- gsub("^jobs-|\\.R$", "", basename(scripts))
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) > 0L) {
  scripts <- scripts[match.arg(arguments[1L], names(scripts))]
}

Sys.setenv(OPENBLAS_NUM_THREADS = 1, OMP_NUM_THREADS = 1, NUMBA_NUM_THREADS = 1)
peers <- c("logistf", "glmnet", "fastglm", "mboost", "pmsampsize", "rms")
versions <- vapply(peers, function(peer) format(packageVersion(peer)), "")
cat(R.version.string, "with", paste(peers, versions, collapse = ", "), "\n")

run <- function(script) system2(file.path(R.home("bin"), "Rscript"), c(script, arguments[-1L]))
quit(status = max(vapply(scripts, run, 0L)))
