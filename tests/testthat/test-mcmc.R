test_that("the posterior and the marginal likelihood match integration", {
  tree <- ape::read.tree(text = "((A:0.3,B:0.3):0.7,(C:0.6,D:0.6):0.4);")
  model <- function(sigma = NULL, mu = NULL) {
    pgp_model(
      kernel_matern(sigma, 1, 1 / 2),
      process_ou(mu),
      0.2,
      noise = 0.3,
      amplitude = 1
    )
  }
  set.seed(1)
  curves <- pgp_simulate(tree, 1:6, model(1, 1))
  sigma <- lognormal_quadrature(30, 1, 0.6)
  mu <- lognormal_quadrature(20, 1, 1)
  path <- ape::cophenetic.phylo(tree)
  mass <- outer(sigma$weight, mu$weight) *
    outer(
      sigma$node,
      mu$node,
      Vectorize(function(s, m) {
        k <- s^2 * exp(-path / m) + diag(0.04, 4)
        exp(kronecker_loglik(
          as.matrix(curves),
          k,
          exp(-abs(outer(1:6, 1:6, "-"))),
          0.3,
          TRUE
        ))
      })
    )

  posterior <- pgp_mcmc(
    pgp_fit(curves, tree, model()),
    priors = list(sigma = prior_lognormal(1, 0.6), mu = prior_lognormal(1, 1))
  )
  expect_true(posterior$converged)
  expect_lt(
    errors_off(
      posterior$draws[, , "sigma"],
      sum(sigma$node * mass) / sum(mass)
    ),
    3.5
  )
  expect_lt(
    errors_off(
      log(posterior$draws[, , "mu"]),
      sum(log(mu$node) * t(mass)) / sum(mass)
    ),
    3.5
  )
  for (steps in c(1, 4)) {
    marginal <- pgp_marginal_likelihood(posterior, steps = steps)
    expect_lt(marginal$error, 0.02)
    expect_lt(abs(marginal$log_marginal - log(sum(mass))), 3.5 * marginal$error)
  }
})

test_that("without the likelihood, every parameter follows its prior", {
  priors <- list(
    sigma = prior_lognormal(2, 0.5),
    lambda = prior_gamma(0.3, 4),
    mu = prior_lognormal(1, 1),
    specific = prior_gamma(0.5),
    noise = prior_lognormal(0.1, 0.7)
  )
  draws <- short_mcmc(
    small_fit(),
    priors = priors,
    prior_only = TRUE,
    chains = 4,
    draws = 2000,
    warmup = 200
  )$draws
  uniform <- list(
    plnorm(draws[, , "sigma"], log(2), 0.5),
    pgamma(draws[, , "lambda"], 4, 4 / 0.3),
    plnorm(draws[, , "mu"]),
    pexp(draws[, , "specific"], 2),
    plnorm(draws[, , "noise"], log(0.1), 0.7)
  )
  for (u in uniform) {
    expect_lt(
      max(
        errors_off(u < 0.1, 0.1),
        errors_off(u, 0.5),
        errors_off(u > 0.9, 0.1)
      ),
      3.5
    )
  }
})

test_that("each draw's log-likelihood is that of the engine, on every route", {
  set.seed(1)
  for (route in c("tree", "curve", "dense")) {
    fit <- small_fit(
      pgp_model(amplitude = 1),
      tips = 5,
      control = pgp_control(route = route)
    )
    last <- short_mcmc(fit, chains = 1)$draws[30, 1, ]
    model <- pgp_model(
      kernel_matern(last[["sigma"]], last[["lambda"]]),
      process_ou(last[["mu"]]),
      specific = last[["specific"]],
      noise = last[["noise"]]
    )
    expect_equal(last[["loglik"]], pgp_loglik(fit$curves, fit$tree, model))
  }
})

test_that("a change of units changes only the units", {
  fit <- small_fit()
  tree <- fit$tree
  tree$edge.length <- 1e-6 * tree$edge.length
  scaled <- pgp_fit(
    as_curves(1e6 * as.matrix(fit$curves), x = 1e3 * fit$curves$x),
    tree
  )
  expect_equal(
    coef(short_mcmc(scaled)) / c(1e6, 1e3, 1e-6, 1e6, 1e6),
    coef(short_mcmc(fit)),
    tolerance = 1e-3
  )
})

test_that("draws are the same under any plan", {
  skip_on_os("windows")
  skip_if_not_installed("future")
  fit <- small_fit(branches = "clock")
  alone <- short_mcmc(fit, sample_tree = TRUE)
  former <- future::plan("multicore", workers = I(2))
  withr::defer(future::plan(former))
  expect_identical(
    short_mcmc(fit, sample_tree = TRUE)[c("draws", "trees")],
    alone[c("draws", "trees")]
  )
  expect_false(identical(alone$draws[, 1, ], alone$draws[, 2, ]))
})

test_that("a short run says that it has not converged, and converts", {
  set.seed(1)
  expect_warning(
    posterior <- pgp_mcmc(small_fit(), draws = 40, warmup = 20),
    class = "evocurve_warning_convergence"
  )
  expect_output(print(posterior), "R-hat.*Bulk ESS.*have not converged")
  theirs <- posterior::summarise_draws(posterior)
  expect_equal(
    summary(posterior)$rhat,
    as.double(theirs$rhat)
  )
  expect_equal(summary(posterior)$ess_bulk, as.double(theirs$ess_bulk))
  expect_identical(
    posterior::as_draws_df(posterior)$mu,
    c(posterior$draws[, , "mu"])
  )
  expect_equal(unname(sqrt(diag(vcov(posterior)))), as.double(theirs$sd[1:5]))
  expect_equal(
    unname(confint(posterior, "mu", level = 0.9)[1, ]),
    as.double(c(theirs$q5[3], theirs$q95[3]))
  )
  for (type in c("trace", "density")) {
    drawn <- ggplot2::layer_data(plot(posterior, type, c("mu", "sigma")))
    expect_equal(nrow(unique(drawn[c("PANEL", "colour")])), 8)
  }
  expect_error(
    plot(posterior, variables = "rho"),
    class = "evocurve_error_argument"
  )
})

test_that("bad arguments are named", {
  fit <- small_fit()
  refused <- function(code, text) {
    expect_error(code, text, class = "evocurve_error")
  }
  refused(pgp_mcmc(1), "pgp_fit")
  refused(pgp_mcmc(fit, chains = 0), "chains")
  refused(pgp_mcmc(fit, warmup = 5), "warmup")
  refused(pgp_mcmc(fit, draws = 1e9), "limit")
  refused(pgp_mcmc(fit, priors = prior_gamma(1)), "priors")
  refused(pgp_mcmc(small_fit(branches = "free", tips = 4)), "free")
  refused(pgp_mcmc(small_fit(kerr_model(1, 0.1, 1))), "nothing to sample")
})

test_that("the defaults converge on the real mandibles", {
  data <- real_means("bat_mandible")
  set.seed(1)
  expect_true(pgp_mcmc(pgp_fit(data$y, data$tree))$converged)
})

test_that("estimated warping is refused by name", {
  fit <- small_fit(pgp_model(kernel_warped(1, 0.3, warp_lambda = 1)), tips = 4)
  expect_error(pgp_mcmc(fit), "warp", class = "evocurve_error_argument")
})

test_that("the sampler's likelihood has the warping that was given", {
  model <- function(sigma) {
    kernel <- kernel_warped(sigma, 0.3, 0.2, 1)
    pgp_model(kernel, process_ou(1), specific = 0, noise = 0.1, amplitude = 1)
  }
  fit <- small_fit(model(NULL), tips = 4)
  draw <- short_mcmc(fit, chains = 1)$draws[30, 1, ]
  expect_equal(
    draw[["loglik"]],
    pgp_loglik(fit$curves, fit$tree, model(draw[["sigma"]]))
  )
})

# Stored output, which holds on every compiler's library.
test_that("a seeded chain gives the same draws on every platform", {
  fit <- small_fit(kerr_model(lambda = 0.1, mu = 1))
  priors <- list(sigma = prior_lognormal(1))
  draws <- short_mcmc(fit, priors = priors, prior_only = TRUE, draws = 3)$draws
  expected <- c(1.6966, 0.41253, 0.52847, 0.18576, 0.26141, 0.662)
  expect_equal(c(draws[, , "sigma"]), expected, tolerance = 1e-3)
})
