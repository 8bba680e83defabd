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
  caller <- list(process = Sys.getpid(), halt = withr::local_tempfile())
  expect_identical(run_repeat(4, sqrt, list(), caller), 2)
  file.create(caller$halt)
  expect_error(
    run_repeat(4, sqrt, list(), caller),
    class = "evocurve_error_interrupted"
  )
})

test_that("a cluster orders and codes factors as the caller does", {
  skip_on_cran()
  skip_if_not_installed("future")
  case <- tree_sample()
  data <- data.frame(taxon = LETTERS[1:6], diet = c("a", "B"))
  model <- replace(case$model, "mean", list(~diet))
  effects <- function(contrast) {
    withr::local_options(contrasts = c(contrast, "contr.poly"))
    pgp_effects(pgp_fit(case$curves, case$trees, model, data))
  }
  withr::defer(rm("evocurve_contrast", envir = globalenv()))
  halves <- local(function(n, ...) stats::contr.sum(n) / 2, globalenv())
  assign("evocurve_contrast", halves, globalenv())
  contrasts <- c("contr.sum", "evocurve_contrast")
  before <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(before))
  # The workers have started, and keep the collation that they had.
  suppressWarnings(withr::local_collate("en_US.UTF-8"))
  spread <- lapply(contrasts, effects)
  future::plan(future::sequential)
  expect_equal(spread, lapply(contrasts, effects))
  expect_equal(spread[[2]]$mean[2, ], 2 * spread[[1]]$mean[2, ])
})
