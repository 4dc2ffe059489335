# Progress is a message, which on a slow machine would break an expectation of silence.
withr::local_options(cli.progress_show_after = Inf, .local_envir = testthat::teardown_env())
