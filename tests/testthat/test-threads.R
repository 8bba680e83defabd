test_that("a package that is first loaded in a fork takes one thread", {
  skip_on_os("windows")
  withr::local_options(evocurve.threads = 2)
  job <- parallel::mcparallel({
    .onLoad()
    thread_count(1e6)
  })
  expect_identical(parallel::mccollect(job)[[1]], 1L)
  expect_identical(thread_count(1e6), 2L)
})
