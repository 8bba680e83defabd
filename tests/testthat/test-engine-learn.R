# Curves that are skewed, with a narrow peak and a spread that grows along x.
unlike_the_kernel <- function(tips, x, seed) {
  withr::local_seed(seed)
  tree <- ape::rphylo(tips, 1, 0)
  tree$edge.length <- tree$edge.length / max(ape::node.depth.edgelength(tree))
  truth <- pgp_model(kernel_matern(1, 0.4, 5 / 2), process_ou(0.7), 0.5)
  y <- exp(as.matrix(pgp_simulate(tree, x, truth)) / 2) %*% diag(1 + x) +
    outer(rnorm(tips), exp(-((x - 0.4) / 0.1)^2)) +
    rep(3 * sin(4 * x), each = tips) +
    rnorm(tips * length(x), sd = 0.1)
  list(tree = tree, x = x, y = `dimnames<-`(y, list(tree$tip.label, x)))
}

test_that("the fit is the vignette's estimator, with gaps or without", {
  skip_on_cran()
  cases <- list(
    long = unlike_the_kernel(10, c(0:5, 6.4, 7:11) / 11, 2),
    gaps = unlike_the_kernel(14, 0:6 / 6, 2)
  )
  cases$gaps$y[cbind(c(2, 2, 2, 5, 7, 9, 9, 12), c(1:3, 4, 7, 5, 6, 2))] <- NA
  # Close relatives show that fine detail here is not noise.
  cases$rough <- unlike_the_kernel(24, 0:5 / 5, 3)
  rough <- pgp_model(kernel_matern(1, 0.2, 1 / 2), process_ou(0.7), 0, 0, 0.1)
  cases$rough$y[] <- withr::with_seed(3, {
    as.matrix(pgp_simulate(cases$rough$tree, 0:5 / 5, rough))
  })
  for (case in cases) {
    expected <- reference_fit(case$y, case$x, case$tree)
    fit <- pgp_fit(case$y, case$tree, control = pgp_control(tolerance = 1e-9))
    learned <- fit$problem$learned
    nodes <- seq_len(max(case$tree$edge))
    bands <- predict(fit, nodes, parameter_uncertainty = FALSE)
    errors <- c(
      estimates = (coef(fit) - expected$estimates) /
        pmax(expected$estimates, 0.1),
      traits = learned$traits / expected$traits - 1,
      sigma = max(abs(tcrossprod(learned_root(learned)) - expected$sigma)),
      mean = max(abs(c(bands$mean) - expected$mean) / expected$sd),
      sd = max(abs(c(bands$sd) / expected$sd - 1))
    )
    expect_lt(max(abs(errors)), 1e-3, label = names(which.max(abs(errors))))
  }
})

# Negligible known errors make every taxon's design its own, and the slope in
# the noise a difference. So neither shortcut is taken.
test_that("taxa that were read alike give what they would give apart", {
  withr::local_seed(5)
  tree <- ape::rcoal(24)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.2)
  points <- as.data.frame(pgp_simulate(tree, 1:150 / 150, truth))
  place <- round(150 * points$x)
  kind <- match(points$taxon, tree$tip.label) %% 3
  # One kind lacks a stretch, one has two positions in five, and one has few.
  seen <- cbind(place > 20, place %% 5 < 2, place %% 12 == 0)
  points <- points[seen[cbind(seq_along(kind), kind + 1)], ]
  alike <- pgp_fit(points, tree)
  points$se <- stats::runif(nrow(points), 1e-6, 2e-6)
  apart <- pgp_fit(points, tree)
  expect_equal(coef(alike), coef(apart), tolerance = 1e-3)
  expected <- pgp_ancestors(apart)
  moved <- (pgp_ancestors(alike)$mean - expected$mean) / expected$sd
  expect_lt(max(abs(moved)), 0.005)
})
