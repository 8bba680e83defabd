# saved/format-1.rds holds the `objects` of saved_objects() as format 1 stored
# them, their `ancestors`, and the bytes of a `checkpoint` with its `draws`. All
# are of simulated curves. Never write it again: add a file for a new format.
saved <- readRDS(test_path("saved", "format-1.rds"))

test_that("what format 1 stored still opens, and predicts as it did", {
  for (kind in names(saved$objects)) {
    object <- saved$objects[[kind]]
    expect_output(print(object))
    expect_equal(
      pgp_ancestors(object)["mean"],
      saved$ancestors[[kind]]["mean"],
      tolerance = 1e-6
    )
  }
})

test_that("a checkpoint of format 1 still resumes", {
  path <- withr::local_tempfile()
  writeBin(saved$checkpoint, path)
  posterior <- short_mcmc(
    saved$objects$fit,
    seed = 2,
    chains = 1,
    draws = 12,
    checkpoint = path
  )
  expect_equal(posterior$draws[1:10, , , drop = FALSE], saved$draws)
})
