case <- mutation_case()
objects <- saved_objects(case)
verbs <- fit_verbs(case)

test_that("a damaged fit is refused, or gives what the sound one does", {
  numbers <- function(result) {
    if (!inherits(result, "ggplot")) {
      rapply(list(result), identity, c("numeric", "matrix", "array"))
    }
  }
  expect_right_or_refused(20, function() {
    kind <- any_of(names(objects))
    verb <- any_of(names(verbs))
    change <- mutated(objects[[kind]])
    run <- function(object) run_verb(verb, c(list(object), verbs[[verb]]))
    # What has lost its class is no longer ours to refuse.
    kept <- inherits(change$value, "pgp_sealed")
    list(
      label = paste0(verb, " of ", kind, change$label),
      result = if (kept) run(change$value),
      right = function(result) {
        !kept || all.equal(numbers(result), numbers(run(objects[[kind]])))
      }
    )
  })
})

test_that("every verb of every kind of fit works or is refused", {
  expect_right_or_refused(5, function() {
    kind <- any_of(names(objects))
    verb <- any_of(names(verbs))
    list(
      label = paste(verb, "of", kind),
      result = run_verb(verb, c(unname(objects[kind]), verbs[[verb]])),
      right = has_no_nan
    )
  })
})

test_that("a damaged checkpoint is refused, or resumes as the sound one does", {
  path <- withr::local_tempfile()
  resume <- function(draws) {
    short_mcmc(objects$fit, chains = 1, draws = draws, checkpoint = path)$draws
  }
  expected <- resume(30)
  saved <- readRDS(path)
  bytes <- readBin(path, "raw", file.size(path))
  expect_right_or_refused(4, function() {
    change <- mutated(saved)
    saveRDS(change$value, path)
    if (stats::runif(1) < 0.3) {
      change$label <- "a byte"
      at <- any_of(seq_along(bytes))
      writeBin(replace(bytes, at, !bytes[at]), path)
    }
    list(
      label = change$label,
      result = outcome(resume(30)),
      right = function(draws) identical(draws, expected)
    )
  })
})
