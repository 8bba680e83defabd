case <- mutation_case()
objects <- saved_objects(case)
verbs <- fit_verbs(case)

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
