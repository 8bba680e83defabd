case <- tree_sample()
sample <- pgp_fit(case$curves, case$trees, case$model)
singles <- lapply(case$trees, pgp_fit, curves = case$curves, model = case$model)

test_that("leaving out pools over trees, and names the reference's nodes", {
  loo <- pgp_loo(sample, level = 0.8)
  expect_pooled(loo, lapply(singles, pgp_loo))
  expect_equal(loo$upper - loo$mean, qnorm(0.9) * loo$sd)
  expect_identical(sample$tree$tip.label[loo$node], rownames(loo$mean))
  expect_equal(
    summary(loo)$rmse,
    unname(sqrt(rowMeans((loo$observed - loo$mean)^2)))
  )
})

test_that("a cell with no prediction spoils no other", {
  y <- as.matrix(case$curves)
  y[-1, 15] <- NA
  model <- replace(case$model, "mean_basis", "pointwise")
  loo <- pgp_loo(pgp_fit(y, case$trees, model))
  expect_identical(which(is.na(loo$upper)), 85L)
})

test_that("a posterior's bands are those of fits at its draws", {
  data <- data.frame(taxon = paste0("t", 1:8), mass = sin(1:8))
  model <- pgp_model(mean = ~mass, amplitude = 1)
  posterior <- short_mcmc(small_fit(model, data = data), draws = 3)
  fits <- fits_at_draws(posterior, ~mass, data)
  expect_pooled(pgp_loo(posterior), lapply(fits, pgp_loo))
  expect_pooled(pgp_loo(posterior, draws = 2), lapply(fits[c(1, 6)], pgp_loo))
  expect_pooled(pgp_effects(posterior, 0:1), lapply(fits, pgp_effects, 0:1))
  new <- data.frame(mass = 2)
  expect_pooled(
    pgp_path(posterior, "t1", c(0, 0.2), newdata = new),
    lapply(fits, pgp_path, "t1", c(0, 0.2), newdata = new)
  )
  expect_error(
    pgp_loo(posterior, parameter_uncertainty = FALSE),
    class = "evocurve_error_argument"
  )
})

test_that("a path pools equal shares of the way, on trees that have its end", {
  depth_of <- function(fit, node) ape::node.depth.edgelength(fit$tree)[node]
  halfway <- function(fit) {
    node <- ape::getMRCA(fit$tree, c("A", "B"))
    pgp_path(fit, node, depth_of(fit, node) / 2)
  }
  path <- halfway(sample)
  expect_pooled(path, lapply(singles[1:2], halfway))
  expect_equal(unname(path$support), 2 / 3)

  path <- pgp_path(sample, c("A", "F"))
  ends <- predict(sample, c("A", "F"))
  expect_equal(unname(path$sd[c(21, 42), ]), unname(ends$sd))
  expect_s3_class(plot(path), "ggplot")
})

test_that("some of the trees still give every ancestor", {
  expect_equal(
    pgp_ancestors(sample, draws = 1)$sd,
    pgp_ancestors(sample$fits[[sample$reference]])$sd
  )
})
