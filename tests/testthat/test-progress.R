test_that("quick work shows nothing, and long work shows how much is left", {
  work <- function() local_ticker("Working", total = 4)(2)
  withr::local_options(cli.progress_show_after = 100)
  expect_silent(work())
  withr::local_options(cli.progress_show_after = 0)
  expect_match(capture_messages(work()), "Working.*left", all = FALSE)
  expect_null(working$pulse)
  expect_identical(time_taken(10, 0.25), "10 s, about 30 s left")
})

test_that("C++ keeps a ticker going, and draws the same numbers", {
  tree <- ape::stree(4000)
  tree$edge.length <- rep(1, 4000)
  model <- pgp_model(kernel_se(1, 1), process_bm())
  draw <- function() withr::with_seed(1, pgp_simulate(tree, 1:200, model)$y)
  expected <- draw()
  withr::local_options(cli.progress_show_after = 0)
  Sys.sleep(0.3)
  shown <- capture_messages(drawn <- draw())
  expect_match(shown, "Simulating", all = FALSE)
  expect_identical(drawn, expected)
})

test_that("an engine that is opened within other work leaves it the ticker", {
  problem <- fit_to_problem(small_fit())
  work <- function() {
    local_ticker("Working")
    own <- working$pulse
    local_engine(problem)
    identical(working$pulse, own)
  }
  expect_true(work())
})
