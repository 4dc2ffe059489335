# Prints the packages that the given DESCRIPTION fields list and that are not installed.

fields <- read.dcf("DESCRIPTION", fields = commandArgs(trailingOnly = TRUE))
packages <- trimws(sub("[(].*", "", unlist(strsplit(fields, ",", fixed = TRUE))))
cat(Filter(function(package) !nzchar(system.file(package = package)), packages))

# R ignores the personal library until it exists, and then has nowhere to install.
if (file.access(.libPaths()[1L], 2L) != 0L) {
  dir.create(Sys.getenv("R_LIBS_USER"), recursive = TRUE, showWarnings = FALSE)
}
