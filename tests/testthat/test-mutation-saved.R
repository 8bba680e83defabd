case <- mutation_case()
objects <- saved_objects(case)
verbs <- fit_verbs(case)
# It repeats a call, whose variables these tests do not have.
verbs$update$evaluate <- FALSE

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

# An edit may give other numbers, or meet R's own complaint first. It must never
# get past src/bind_check.cpp to crash R, or fail inside C++.
test_that("a damaged result never fails in C++", {
  expect_right_or_refused(40, function() {
    kind <- any_of(names(objects))
    verb <- any_of(names(verbs))
    change <- mutated(objects[[kind]])
    result <- run_verb(verb, c(list(change$value), verbs[[verb]]))
    list(
      label = paste0(verb, " of ", kind, change$label),
      result = if (inherits(result, "C++Error")) result,
      right = is.null
    )
  })
})

test_that("a decayed checkpoint is refused, or resumes as the sound one does", {
  path <- withr::local_tempfile()
  expected <- saved_run(objects$fit, path)$draws
  bytes <- readBin(path, "raw", file.size(path))
  expect_right_or_refused(30, function() {
    at <- any_of(seq_along(bytes))
    writeBin(replace(bytes, at, !bytes[at]), path)
    list(
      label = paste("byte", at),
      result = outcome(saved_run(objects$fit, path)$draws),
      right = function(draws) identical(draws, expected)
    )
  })
})
