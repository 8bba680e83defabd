case <- mutation_case()
objects <- saved_objects(case)

# A valid call of each function, as its name and its arguments.
valid_calls <- function() {
  fitted <- list(curves = case$y, tree = case$tree)
  placed <- list(tree = case$tree, x = 1:3)
  calls <- list(
    as_curves = list(data = case$y),
    lineage = list(times = 1:3),
    kernel_se = list(),
    kernel_matern = list(),
    kernel_periodic = list(period = 1),
    kernel_warped = list(),
    process_ou = list(),
    process_markov = list(covariance = function(s, t) pmin(s, t)),
    prior_gamma = list(mean = 1),
    pgp_model = list(),
    pgp_control = list(),
    pgp_fit = c(fitted, list(start = c(sigma = 1), control = pgp_control())),
    pgp_loglik = c(fitted, list(model = case$model)),
    pgp_components = c(fitted, k = 1),
    pgp_compare = c(fitted, list(models = list(case$model), folds = 2)),
    pgp_search = list(curves = case$y[1:4, ], starts = 1),
    pgp_topologies = list(curves = case$y[1:3, ]),
    pgp_covariance = list(tree = case$tree, process = process_bm()),
    pgp_simulate = c(placed, list(model = case$model)),
    pgp_simulate_components = c(
      placed,
      list(basis = rbind(1:3), parameters = data.frame(sigma = 1, mu = 1))
    )
  )
  Map(list, verb = names(calls), arguments = calls)
}

# The object that suits each verb, or any where several do.
verb_call <- function(verb, arguments) {
  kind <- switch(
    verb,
    pgp_support = ,
    pgp_tree_test = "search",
    pgp_test_effects = "covariates",
    pgp_marginal_likelihood = "posterior",
    any_of(c("fit", names(objects)))
  )
  list(verb = verb, arguments = c(unname(objects[kind]), arguments))
}

argument_names <- function(call) {
  first <- call$arguments[1L][[1L]]
  on_fit <- is.list(first) && !is.null(first[["format"]])
  method <- if (on_fit) get0(paste(call$verb, class(first)[1L], sep = "."))
  names <- names(formals(method %||% get(call$verb)))
  setdiff(if (on_fit) names[-1L] else names, c("...", "checkpoint"))
}

test_that("an odd argument gives a result, or is refused", {
  calls <- valid_calls()
  verbs <- fit_verbs(case)
  expect_right_or_refused(25, function() {
    repeat {
      verb <- any_of(c(names(calls), names(verbs)))
      call <- calls[[verb]] %||% verb_call(verb, verbs[[verb]])
      if (length(argument_names(call)) > 0L) break
    }
    name <- any_of(argument_names(call))
    change <- mutated(call$arguments[[name]])
    call$arguments[name] <- list(change$value)
    list(
      label = paste0(verb, "(", name, ")", change$label),
      result = run_verb(verb, call$arguments),
      right = has_no_nan
    )
  })
})

test_that("numbers too large to square or to seed with are refused", {
  expect_error(pgp_model(noise = 1e150), class = "evocurve_error_argument")
  spiked <- replace(case$y, 3, 1e300)
  expect_error(kernel_fit(spiked, case$tree), class = "evocurve_error_curves")
  expect_error(
    pgp_fit(1e300 * case$y, case$tree),
    class = "evocurve_error_curves"
  )
  # The default's heavy tails discount one such cell.
  expect_identical(pgp_outliers(pgp_fit(spiked, case$tree))$y[[1]], 1e300)
  expect_error(
    simulate(objects$fit, seed = 2^31),
    "seed",
    class = "evocurve_error_argument"
  )
})
