test_that("a cluster gives what one process does, with the user's functions", {
  skip_on_cran()
  skip_if_not_installed("future")
  case <- mutation_case()
  withr::defer(rm("evocurve_rate", envir = globalenv()))
  assign("evocurve_rate", 2, globalenv())
  model <- local(
    pgp_model(
      process = process_markov(function(s, t) evocurve_rate * pmin(s, t)),
      amplitude = function(x) 1 + x / evocurve_rate,
      mean = ~ I(evocurve_rate^mass)
    ),
    new.env(parent = globalenv())
  )
  fit <- pgp_fit(case$y, case$tree, model, case$data)
  repeated <- function() {
    set.seed(1)
    list(pgp_bootstrap(fit, 2), runif(1), RNGkind())
  }
  expected <- repeated()
  before <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(before))
  expect_identical(repeated(), expected)
})

test_that("repeats show progress by default, and their own work does not", {
  withr::local_options(cli.progress_show_after = 0)
  task <- function(item) local_ticker("Inner")()
  shown <- capture_messages(map_repeats(1:3, task))
  expect_match(shown, "Repeating", all = FALSE)
  expect_false(any(grepl("Inner", shown)))
  expect_false(working$in_repeat)
})

test_that("a worker starts no repeat once its caller is interrupted", {
  caller <- list(process = 0L, halt = withr::local_tempfile())
  expect_identical(run_repeat(4, sqrt, list(), caller), 2)
  file.create(caller$halt)
  expect_error(
    run_repeat(4, sqrt, list(), caller),
    class = "evocurve_error_interrupted"
  )
})
