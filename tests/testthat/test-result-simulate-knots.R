own_grid_case <- function(spec) {
  tree <- ape::rcoal(4)
  points <- data.frame(
    node = rep(1:4, each = 4),
    individual = 1:2,
    x = runif(16)
  )
  table <- data.frame(
    taxon = tree$tip.label[points$node],
    points[c("x", "individual")],
    y = rnorm(16)
  )
  list(
    tree = tree,
    spec = spec,
    model = spec_model(spec),
    curves = as_curves(table),
    table = table,
    covariance = dense_covariance(tree, spec, points, points) +
      diag(spec$noise^2, 16)
  )
}

expect_covariance <- function(sets, expected) {
  y <- t(vapply(sets, `[[`, double(nrow(expected)), "y"))
  sd <- sqrt(diag(expected))
  error <- (crossprod(y) / nrow(y) - expected) / outer(sd, sd)
  testthat::expect_lt(max(abs(error)), 0.15)
}

test_that("a fit on a reduced basis simulates with the dense covariance", {
  withr::local_seed(1)
  for (kernel in c("1.5", "se")) {
    spec <- new_spec(
      kernel = kernel,
      mean = FALSE,
      specific = 0.8,
      within = 0.9
    )
    case <- own_grid_case(spec)
    expect_covariance(
      simulate(case_fit(case, "reduced"), 1000),
      case$covariance
    )
  }
})

test_that("its channels are correlated as the model says", {
  withr::local_seed(2)
  case <- own_grid_case(new_spec(mean = FALSE, specific = 0.8, within = 0.9))
  between <- matrix(c(1, -1, -1, 2), 2, dimnames = list(NULL, c("a", "b")))
  spec <- case$spec
  case$model <- pgp_model(
    kernel_matern(spec$sigma, spec$lambda),
    process_ou(spec$mu),
    spec$specific,
    spec$within,
    spec$noise,
    spec$amplitude,
    ~0,
    channels = between
  )
  case$curves <- as_curves(merge(case$table, data.frame(channel = c("a", "b"))))
  expect_covariance(
    simulate(case_fit(case, "reduced"), 1000),
    kronecker(between, case$covariance)
  )
})

test_that("fitted values on the taxa's own positions are the dense ones", {
  withr::local_seed(3)
  spec <- new_spec(mean = FALSE)
  tree <- ape::rcoal(20)
  points <- data.frame(
    node = sample(rep(1:20, 3)),
    x = runif(60),
    y = rnorm(60)
  )
  curves <- data.frame(taxon = tree$tip.label[points$node], points[-1])
  signal <- dense_covariance(tree, spec, points, points)
  expected <- signal %*% solve(signal + diag(spec$noise^2, 60), points$y)
  fit <- pgp_fit(curves, tree, spec_model(spec))
  expect_equal(augment(fit)$.fitted, c(expected), tolerance = 1e-7)
})
