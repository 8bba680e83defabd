habitat_case <- function(seed = 1) {
  set.seed(seed)
  tree <- clade_map(ape::compute.brlen(ape::stree(32, "balanced")), 34)
  truth <- pgp_model(
    kernel_matern(1, 0.2),
    process_bm(),
    noise = 0.05,
    rate = ~regime,
    ratios = c(b = 5)
  )
  habitat <- gl(2, 16, labels = c("b", "a"))
  list(
    tree = tree,
    y = as.matrix(pgp_simulate(tree, 0:9 / 9, truth)),
    data = data.frame(taxon = tree$tip.label, habitat)
  )
}

test_that("a state for every node is the map that it paints", {
  case <- habitat_case()
  case$tree <- clade_map(case$tree, 35)
  state <- c("a", names(unlist(case$tree$maps)))
  data <- data.frame(taxon = node_names(case$tree)[c(33, case$tree$edge[, 2])])
  data$habitat <- state
  model <- function(formula) {
    pgp_model(
      kernel_matern(1, 0.2),
      process_ou(1),
      noise = 0.1,
      rate = formula,
      optimum = formula,
      ratios = c(b = 3)
    )
  }
  expect_equal(
    pgp_loglik(case$y, case$tree, model(~habitat), data = data),
    pgp_loglik(case$y, case$tree, model(~regime))
  )
})

test_that("tips' states give the clades' regimes, and their rates", {
  case <- habitat_case()
  model <- pgp_model(process = process_bm(), specific = 0, rate = ~habitat)
  fit <- pgp_fit(case$y, case$tree, model, case$data)
  regime <- pgp_ancestors(fit)$regime
  expect_identical(regime[c(1, 34, 32, 49)], gl(2, 2, labels = c("b", "a")))

  rates <- pgp_rates(fit)
  expect_identical(rates$regime, c("b", "a"))
  expect_equal(rates$ratio[2], rates$rate[2] / rates$rate[1])
  expect_true(rates$ratio_lower[2] < 0.2 && 0.2 < rates$ratio_upper[2])
  expect_true(all(rates$lower < c(5, 1) & c(5, 1) < rates$upper))
  model$rate <- ~1
  equal <- pgp_fit(case$y, case$tree, model)
  expect_true(is.na(anova(equal, fit)[["Pr(>Chisq)"]][2]))
  expect_output(print(summary(fit)), "In the regime b alone")
  set.seed(1)
  limits <- unlist(pgp_rates(fit)[2, c("ratio_lower", "ratio_upper")])
  set.seed(1)
  expect_equal(c(confint(fit, "ratio_a")), unname(limits))
  expect_s3_class(ggplot2::ggplot_build(plot(rates)), "ggplot_built")
  expect_output(print(rates), "ratio_upper")

  trees <- structure(list(case$tree, case$tree), class = "multiPhylo")
  pooled <- pgp_rates(update(fit, tree = trees))
  expect_equal(pooled$rate, rates$rate)
  expect_lt(abs(pooled$p_value[2] - rates$p_value[2]), 0.04)
})

test_that("points within branches and new taxa have their regimes", {
  set.seed(2)
  tree <- random_map(ape::rtree(8))
  y <- matrix(rnorm(24), 8, dimnames = list(tree$tip.label, 1:3))
  model <- pgp_model(
    kernel_matern(1, 1),
    process_ou(1),
    specific = 0,
    noise = 0.1,
    amplitude = 1,
    rate = ~regime,
    optimum = ~regime,
    ratios = c(b = 3, c = 0.5)
  )
  fit <- pgp_fit(y, tree, model)
  depth <- ape::node.depth.edgelength(tree)[1]
  path <- pgp_path(fit, 1, depth * c(0.3, 0.6, 0.99999, 1))
  expect_equal(path$mean[4, ], predict(fit, 1)$mean[1, ])
  expect_equal(path$mean[3, ], path$mean[4, ], tolerance = 1e-3)

  optima <- pgp_groups(fit, "regime", band = "pointwise")
  typical <- predict(fit, newdata = data.frame(regime = c("a", "b")))
  expect_equal(diff(unname(typical$mean)), diff(unname(optima$mean[1:2, ])))
})

test_that("an optimum's band has the error in mu, to first order", {
  case <- habitat_case()
  truth <- pgp_model(kernel_matern(1, 0.1), process_ou(0.3), noise = 0.05)
  y <- as.matrix(pgp_simulate(case$tree, 0:9 / 9, truth)) +
    outer(case$data$habitat == "b", 2 * 0:9)
  fit <- pgp_fit(y, case$tree, pgp_model(specific = 0, optimum = ~regime))
  exact <- pgp_effects(fit, parameter_uncertainty = FALSE)
  widening <- pgp_effects(fit)$sd[2, ] / exact$sd[2, ]
  expect_gt(min(widening), 0.99)
  expect_gt(widening[[10]], widening[[1]])
})

test_that("an optimum's own band averages over mu, short of Brownian motion", {
  case <- habitat_case()
  truth <- pgp_model(kernel_matern(1, 0.1), process_ou(0.3), noise = 0.05)
  y <- pgp_simulate(case$tree, 0:9 / 9, truth)
  fit <- pgp_fit(y, case$tree, pgp_model(specific = 0, optimum = ~regime))
  mixture <- parameter_mixture(fit)
  each <- lapply(mixture$points, function(values) {
    request <- means_request(fit, 1L, NULL, FALSE)
    request$mixture <- exactly(values)
    request_bands(at_rows(request, cbind(1, 0), FALSE), 0.95)
  })
  # The variance at the typical point, and the corners' mean square.
  away <- lapply(each[2:4], function(own) (own$mean - each[[1]]$mean)^2)
  variance <- each[[5]]$sd^2 + Reduce(`+`, away) / 3
  expect_equal(pgp_effects(fit)$sd[1, ]^2, variance[1, ], ignore_attr = TRUE)
  mixture$points[[2]][["mu"]] <- 1e4
  mu <- short_of_brownian(mixture, fit)$points[[2]][["mu"]]
  expect_equal(mu, 9.9 * fit$problem$height)
})

test_that("the sampler reads rates that are held", {
  case <- habitat_case()
  model <- pgp_model(
    kernel_matern(lambda = 0.2),
    process_bm(),
    specific = 0,
    noise = 0.05,
    amplitude = 1,
    rate = ~regime,
    ratios = c(b = 5)
  )
  posterior <- suppressWarnings(
    pgp_mcmc(pgp_fit(case$y, case$tree, model), draws = 100, chains = 1)
  )
  # Without the ratio, sigma would be near the root of 3.
  expect_equal(pgp_rates(posterior)$rate, c(1, 5), tolerance = 0.2)
})

test_that("regimes that make no sense, and verbs that cannot, are refused", {
  case <- habitat_case()
  fit_of <- function(..., tree = case$tree, data = NULL, branches = "fixed") {
    pgp_fit(case$y, tree, pgp_model(...), data, branches)
  }
  refused <- function(code, kind = "regimes") {
    expect_error(code, class = paste0("evocurve_error_", kind))
  }
  refused(pgp_model(rate = ~ a + b), "argument")
  refused(pgp_model(rate = ~a, ratios = c(b = -1)), "argument")
  refused(pgp_model(ratios = c(b = 1)), "model")
  refused(pgp_model(process = process_bm(), optimum = ~a), "model")
  refused(pgp_model(mean = ~a, optimum = ~a), "model")
  refused(fit_of(rate = ~habitat))
  refused(fit_of(rate = ~habitat, data = replace(case$data, "habitat", "a")))
  refused(fit_of(rate = ~regime, ratios = c(z = 2)))
  refused(fit_of(rate = ~regime, tree = NULL))
  refused(fit_of(rate = ~regime, branches = "clock"))
  stale <- case$tree
  stale$edge.length[1] <- 5
  refused(fit_of(rate = ~regime, tree = stale))
  refused(pgp_search(case$y, model = pgp_model(rate = ~regime)))
  refused(pgp_mcmc(fit_of(process = process_bm(), rate = ~regime)))
  free <- pgp_model(kernel_matern(1, 1), process_bm(), rate = ~regime)
  refused(pgp_loglik(case$y, case$tree, free), "model")
})
