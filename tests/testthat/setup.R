# On a slow machine, progress bars would land in the output that tests read.
withr::local_options(
  cli.progress_show_after = Inf,
  .local_envir = testthat::teardown_env()
)
