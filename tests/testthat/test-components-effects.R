test_that("the effects of components cover the true effect", {
  set.seed(1)
  tree <- ape::rcoal(40)
  x <- 0:11 / 11
  data <- data.frame(taxon = tree$tip.label, mass = rnorm(40))
  rates <- data.frame(sigma = c(2, 1), mu = c(1, 0.3), specific = 0.3)
  truth <- cos(4 * x)
  fit_one <- function() {
    basis <- rbind(x, sin(pi * x))
    y <- pgp_simulate_components(tree, x, basis, rates, noise = 0.2)
    y <- as.matrix(y) + outer(data$mass, truth)
    pgp_components(y, tree, 2, "pca", ~mass, data)
  }
  fits <- replicate(40, fit_one(), simplify = FALSE)
  errors <- vapply(
    lapply(fits, pgp_effects),
    function(effects) (effects$mean[2, ] - truth) / effects$sd[2, ],
    x
  )
  expect_equal(sd(errors), 1, tolerance = 0.15)

  fit <- fits[[1]]
  effects <- pgp_effects(fit, band = "simultaneous")
  reach <- (effects$upper - effects$mean) / effects$sd
  expect_true(all(reach > 2 & reach <= qnorm(1 - 0.025 / 12) + 1e-9))
  at <- function(mass) predict(fit, 41, newdata = data.frame(mass))$mean[1, ]
  expect_equal(effects$mean["mass", ], at(1) - at(0))
})

test_that("components give groups, whose draws have their bands", {
  set.seed(2)
  tree <- ape::rcoal(24)
  x <- 0:7 / 7
  data <- data.frame(taxon = tree$tip.label, diet = c("a", "b", "c"))
  rates <- data.frame(sigma = c(2, 1), mu = c(0.3, 0.1), specific = 0.3)
  basis <- rbind(x, sin(pi * x))
  y <- pgp_simulate_components(tree, x, basis, rates, noise = 0.5)
  fit <- pgp_components(y, tree, 2, "pca", ~diet, data)
  groups <- pgp_groups(fit, band = "pointwise")
  effects <- pgp_effects(fit)
  typical <- predict(fit, newdata = data.frame(diet = c("b", "c")))$mean
  expect_equal(groups$mean["c - b", ], typical[2, ] - typical[1, ])
  expect_equal(groups$sd["b - a", ], effects$sd["dietb", ])

  draws <- pgp_draws(groups, n_draws = 4000)$draws
  change <- draws[, "c", ] - draws[, "b", ]
  expect_equal(colMeans(change), groups$mean["c - b", ], tolerance = 0.05)
  expect_equal(apply(change, 2, sd), groups$sd["c - b", ], tolerance = 0.03)
  draws <- pgp_draws(effects, n_draws = 4000)$draws
  expect_equal(apply(draws, 2:3, sd), effects$sd, tolerance = 0.05)
})
