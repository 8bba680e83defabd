test_that("edited curves are an error, never a crash", {
  set.seed(1)
  tree <- ape::rcoal(6)
  model <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.1)
  curves <- pgp_simulate(tree, 0:7 / 7, model)
  stray <- curves
  stray$taxon[1] <- 99L
  short <- curves
  short$y <- short$y[1:5]
  for (damaged in list(stray, short)) {
    expect_error(pgp_fit(damaged, tree), class = "evocurve_error_damaged")
  }
})

test_that("a model keeps the variables that its amplitude reads", {
  tree <- ape::rcoal(4)
  curves <- matrix(sin(1:12), 4, dimnames = list(tree$tip.label, 1:3))
  loglik <- function(model) pgp_loglik(curves, tree, model)
  with_amplitude <- function(amplitude) {
    pgp_model(kernel_matern(1, 1), process_ou(1), amplitude = amplitude)
  }
  base <- 2
  line <- function(x) base + x
  root <- function(x) sqrt(line(x))
  model <- with_amplitude(function(x) line(x) / root(x))
  base <- 30
  expect_equal(loglik(model), loglik(with_amplitude(function(x) sqrt(2 + x))))
  expect_equal(
    loglik(with_amplitude(stats::approxfun(1:3, sqrt(3:5)))),
    loglik(model)
  )
})
