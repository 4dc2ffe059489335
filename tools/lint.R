# Lints the given files, or else all R code in the repository. Run from the package's top folder.

# lintr looks the package's own functions up in its namespace. Compiled code is not needed.
suppressWarnings(pkgload::load_all(compile = FALSE, quiet = TRUE))

files <- commandArgs(trailingOnly = TRUE)
lints <- if (length(files) > 0L) do.call(c, lapply(files, lintr::lint)) else lintr::lint_dir()
for (lint in lints) print(lint)
quit(status = as.integer(length(lints) > 0L))
