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
