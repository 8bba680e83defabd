case <- component_case(2, tips = 30L, noise = 0.1)
fit <- pgp_components(case$y, case$tree)

test_that("the fitted curves are the projection on the principal axes", {
  pca <- prcomp(case$y, rank. = 3)
  projected <- sweep(tcrossprod(pca$x, pca$rotation), 2, pca$center, "+")
  expect_equal(fitted(fit), projected)
  expect_equal(residuals(fit), case$y - projected)
  table <- augment(fit)
  expect_equal(
    table$.fitted,
    projected[cbind(as.character(table$taxon), as.character(table$x))]
  )
})

test_that("the accessors agree with the weights' own fits", {
  expect_equal(coef(fit)[["sigma_1"]], fit$parameters$sigma[1])
  expect_equal(unname(sqrt(diag(vcov(fit)))), tidy(fit)$std.error)
  expect_equal(summary(fit)$half_life, log(2) * fit$parameters$mu)
  expect_identical(glance(fit)$nobs, 720L)
  expect_identical(nrow(update(fit, k = 1)$basis), 1L)
  expect_identical(predict(unserialize(serialize(fit, NULL))), predict(fit))
  expect_error(AIC(fit), class = "evocurve_error_argument")
})

test_that("simulated data have the fitted variance", {
  sets <- simulate(fit, 1500, seed = 1)
  first <- vapply(sets, function(set) as.matrix(set)[1, ], double(24))
  expected <- colSums(
    (fit$parameters$sigma^2 + fit$parameters$specific^2) *
      fit$basis^2
  ) +
    0.1^2
  expect_equal(apply(first, 1, var), expected, tolerance = 0.08)
})

test_that("a component that is one taxon's slip is named", {
  set.seed(1)
  tree <- ape::rcoal(20)
  truth <- pgp_model(kernel_matern(1, 4), process_ou(1), noise = 0.1)
  y <- as.matrix(pgp_simulate(tree, 1:10, truth))
  notes <- function() component_notes(pgp_components(y, tree, 2, "pca"))
  expect_no_match(c("", notes()), "departure")
  y["t3", 5] <- -999
  expect_match(notes()[[1L]], "Component 1 is little but the departure of t3")
})
