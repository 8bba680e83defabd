test_that("counts agree with brute-force integration", {
  tree <- ape::read.tree(text = "(A:0.4,B:0.4);")
  covariance <- 1.5^2 *
    kronecker(exp(-as.matrix(dist(0:1))^2 / 2), exp(-0.8 * (1 - diag(2L))))
  table <- data.frame(taxon = c("A", "B"), x = c(0, 0, 1, 1), trials = 5)
  chances <- list(
    binomial = function(k, eta) dbinom(table$y[k], 5, plogis(eta)),
    poisson = function(k, eta) dpois(table$y[k], exp(eta))
  )
  for (family in names(chances)) {
    for (y in list(c(0, 1, 5, 3), c(0, 0, 0, 1))) {
      table$y <- y
      model <- kerr_model(1.5, 1, 1)
      model$family <- family
      curves <- as_curves(table[c(1:2, 4L, if (family == "binomial") 3L)])
      exact <- on_a_grid(covariance, chances[[family]])
      fit <- pgp_fit(curves, tree, model)
      bands <- predict(fit, scale = "link")
      expect_lt(abs(logLik(fit) - exact$loglik), 0.02)
      expect_lt(abs(pgp_loglik(curves, tree, model) - exact$loglik), 0.02)
      expect_lt(max(abs(c(bands$mean) - exact$mean) / exact$sd), 0.02)
      expect_equal(c(bands$sd), exact$sd, tolerance = 0.03)
    }
  }
})

test_that("a zero of a positive curve is a censored reading", {
  tree <- ape::read.tree(text = "((A:0.2,B:0.2):0.2,C:0.4);")
  y <- matrix(c(0, 0.5, 2, 1, 0.2, 3), 3L, dimnames = list(tree$tip.label, 0:1))
  model <- kerr_model(1.5, 1, 1)
  model$family <- "positive"
  fit <- pgp_fit(y, tree, model)
  link <- fit$family
  base <- c(y) / link$unit + link$shift
  eta <- if (link$power == 0) log(base) else (base^link$power - 1) / link$power
  k <- 1.5^2 *
    kronecker(exp(-(1 - diag(2L)) / 2), exp(-ape::cophenetic.phylo(tree)))
  slopes <- solve(k[-1L, -1L], k[-1L, 1L])
  mean <- sum(slopes * eta[-1L])
  sd <- sqrt(k[1L, 1L] - sum(slopes * k[-1L, 1L]))
  exact <- pnorm(eta[1L], mean, sd, log.p = TRUE) -
    c(determinant(2 * pi * k[-1L, -1L])$modulus) / 2 -
    sum(eta[-1L] * solve(k[-1L, -1L], eta[-1L])) / 2 +
    sum(log(base[-1L]^(link$power - 1) / link$unit))
  expect_equal(c(logLik(fit)), exact, tolerance = 1e-4)
  edge <- (eta[1L] - mean) / sd
  expect_equal(
    predict(fit, "A", 0, scale = "link")$mean[[1L]],
    mean - sd * dnorm(edge) / pnorm(edge),
    tolerance = 1e-3
  )
})

test_that("the kernel model's estimates maximise the counts' likelihood", {
  case <- family_case("poisson", tips = 8L, x = 0:4 / 4)
  model <- function(sigma) {
    pgp_model(
      kernel_matern(sigma, 0.4),
      process_ou(1),
      specific = 0,
      noise = 0,
      amplitude = 1,
      family = "poisson"
    )
  }
  best <- optimize(
    function(sigma) pgp_loglik(case$curves, case$tree, model(sigma)),
    c(0.1, 4),
    maximum = TRUE,
    tol = 1e-3
  )
  fit <- pgp_fit(case$curves, case$tree, model(NULL))
  expect_equal(coef(fit)[["sigma"]], best$maximum, tolerance = 0.03)
  expect_equal(c(logLik(fit)), best$objective, tolerance = 1e-3)
})

test_that("trials make a fit binomial, and it keeps the readings", {
  case <- family_case("binomial")
  expect_message(
    fit <- pgp_fit(case$curves, case$tree),
    class = "evocurve_message_family"
  )
  expect_identical(fit$curves, case$curves)
  expect_output(print(fit), "binomial family")
  expect_equal(coef(update(fit, model = case$model)), coef(fit))
  expect_equal(coef(refit(fit, case$curves)), coef(fit), tolerance = 1e-2)
})

test_that("models that differ on the tree's side share their working curves", {
  fit <- family_fit("poisson")
  model <- pgp_model(process = process_bm(), family = "poisson")
  brownian <- update(fit, model = model)
  expect_identical(brownian$problem$curves, fit$problem$curves)
  expect_gt(logLik(fit), logLik(brownian) - 1e-3)
  expect_error(
    AIC(fit, update(fit, model = pgp_model())),
    class = "evocurve_error_comparison"
  )
})

test_that("a fit whose family was edited is an error", {
  fit <- family_fit("positive")
  fit$family$power <- NULL
  expect_error(predict(fit), class = "evocurve_error_damaged")
})

test_that("a search and a placement take counts", {
  case <- family_case("binomial", tips = 6L)
  model <- pgp_model(process = process_bm(), specific = 0, family = "binomial")
  fit <- pgp_search(case$curves[1:5, ], model, starts = 1)
  expect_identical(fit$curves, case$curves[1:5, ])
  expect_gt(min(pgp_ancestors(fit)$lower), 0)
  expect_s3_class(pgp_place(fit, case$curves[6L, ]), "pgp_placement")
})

test_that("rare events keep their rate and their variation", {
  set.seed(1)
  tree <- ape::rcoal(40L)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(0.2), family = "poisson")
  curves <- pgp_simulate(tree, 0:11 / 11, truth, mean = -3.5)
  fit <- pgp_fit(curves, tree, pgp_model(family = "poisson"))
  expect_equal(mean(fitted(fit)), mean(curves$y), tolerance = 0.2)
  expect_gt(min(pgp_ancestors(fit, scale = "link")$sd), 0.2)
  expect_identical(nrow(pgp_outliers(fit)), 0L)
})

test_that("counts take regimes", {
  case <- family_case("binomial", tips = 16L)
  data <- data.frame(taxon = case$tree$tip.label, habitat = gl(2L, 8L))
  model <- pgp_model(rate = ~habitat, optimum = ~habitat, family = "binomial")
  fit <- pgp_fit(case$curves, case$tree, model, data)
  expect_identical(nrow(pgp_rates(fit)), 2L)
  expect_lte(max(pgp_ancestors(fit)$upper), 1)
})
