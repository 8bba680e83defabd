test_that("the Bayes factor prefers the kernel that made the curves", {
  set.seed(1)
  tree <- ape::rcoal(12)
  model <- function(kernel) {
    pgp_model(kernel, process_bm(), 0, noise = 0.05, amplitude = 1)
  }
  curves <- pgp_simulate(tree, 0:14 / 14, model(kernel_se(1, 0.3)))
  posterior <- function(kernel) {
    short_mcmc(pgp_fit(curves, tree, model(kernel)), draws = 100)
  }
  factors <- pgp_bayes_factor(
    rough = posterior(kernel_matern(nu = 1 / 2)),
    smooth = posterior(kernel_se())
  )
  expect_gt(factors$log_bayes_factor[2], 10)
  expect_equal(
    factors$probability,
    plogis(c(-1, 1) * factors$log_bayes_factor[2])
  )
})

test_that("evidence that cannot be compared or trusted says so", {
  posterior <- short_mcmc(small_fit())
  for (other in list(small_fit(seed = 2), small_fit(pgp_model(mean = ~0)))) {
    expect_error(
      pgp_bayes_factor(posterior, short_mcmc(other)),
      class = "evocurve_error_comparison"
    )
  }
  expect_error(pgp_bayes_factor(posterior), class = "evocurve_error_argument")
  expect_error(
    pgp_bayes_factor(posterior, posterior$fit),
    class = "evocurve_error_argument"
  )
  trees <- short_mcmc(small_fit(branches = "clock"), TRUE)
  expect_warning(
    pgp_marginal_likelihood(trees, steps = 1),
    class = "evocurve_warning_convergence"
  )
})
