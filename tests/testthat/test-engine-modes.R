# The kernel of search_cases(), from its definition.
plain_kernel <- function(rows, columns = rows, lambda = 0.2) {
  r <- sqrt(3) * abs(outer(rows, columns, "-")) / lambda
  outer(1 + rows, 1 + columns) * (1 + r) * exp(-r)
}

# Simulated curves of two individuals of A and one of the others, and a basis.
# It has no mean curve, and Brownian motion accrues a variance of 1.
rotated_case <- function() {
  model <- pgp_model(
    kernel_matern(1.2, 0.2, nu = 3 / 2),
    process_bm(),
    specific = 0.1,
    within = 0.3,
    noise = 0.15,
    amplitude = function(x) 1 + x,
    mean = ~0
  )
  data <- as.data.frame(clear_curves(points = 9L))
  extra <- data[data$taxon == "A", ]
  extra$y <- extra$y + rnorm(9)
  data <- rbind(cbind(data, individual = 1), cbind(extra, individual = 2))
  fit <- pgp_fit(data, clear_tree(), model)
  list(data = data, fit = fit, basis = mode_basis(fit))
}

test_that("modes are the kernel's eigenvectors, with the spectrum's slope", {
  withr::local_seed(1)
  case <- rotated_case()
  basis <- case$basis
  plain <- eigen(plain_kernel(basis$x))
  expect_equal(basis$spectrum, plain$values)
  expect_equal(abs(crossprod(basis$vectors, plain$vectors)), diag(9))

  modes <- fit_modes(case$fit)
  means <- unname(tapply(case$data$y, case$data[c("taxon", "x")], mean))
  count <- c(2, 1, 1, 1, 1, 1)
  expect_equal(modes$mean, means %*% basis$vectors)
  expect_equal(
    modes$variance,
    outer(0.1^2 + 0.3^2 / count, plain$values) + 0.15^2 / count
  )

  guide <- new_guide(list(case$fit), c(2, NA, 1))
  at <- function(step) log(eigen(plain_kernel(basis$x, , 0.2 * step))$values)
  expect_equal(guide$slope, (at(1.0001) - at(1 / 1.0001)) / 2 / log(1.0001))
  expect_equal(guide$variance[1, ], 0.3^2 * plain$values)
  expect_equal(guide$mean, modes$mean[c(2, NA, 1), ])
})

test_that("a curve with gaps gives each mode its least squares estimate", {
  withr::local_seed(2)
  case <- rotated_case()
  basis <- case$basis
  data <- case$data[-c(1, 2, 20, 60), ]
  data$x[3] <- 0.33
  data$se <- runif(nrow(data), 0, 0.2)
  curves <- as_curves(data)
  modes <- curves_to_modes(curves, basis)
  expect_true(modes$gaps)
  for (row in seq_along(curves$taxa)) {
    own <- data[data$taxon == curves$taxa[row], ]
    same <- outer(own$individual, own$individual, "==")
    whole <- (1.2^2 + 0.1^2 + 0.3^2 * same) * plain_kernel(own$x) +
      diag(0.15^2 + own$se^2)
    for (mode in c(1, 4, 9)) {
      d <- basis$spectrum[mode]
      shape <- plain_kernel(own$x, basis$x) %*% basis$vectors[, mode] / d
      weights <- solve(whole - 1.2^2 * d * tcrossprod(shape), shape)
      precision <- sum(weights * shape)
      expect_equal(modes$mean[row, mode], sum(weights * own$y) / precision)
      expect_equal(modes$variance[row, mode], 1 / precision)
    }
  }
})

test_that("curves have gaps unless each is as often at every position", {
  y <- matrix(1:6 / 2, 2, dimnames = list(c("A", "B"), 1:3))
  data <- as.data.frame(as_curves(y))
  gaps <- function(rows, x = c(1, 2, 3)) has_gaps(as_curves(data[rows, ]), x)
  own <- which(data$taxon == "A")
  expect_false(gaps(1:6))
  expect_false(gaps(c(1:6, own)))
  expect_true(gaps(c(1:6, own[c(1, 1, 2)])))
  expect_true(gaps(1:5))
  expect_true(gaps(1:6, c(1, 2)))
  expect_true(gaps(1:6, c(1, 2, 4)))
})

test_that("filled copies differ only by what was drawn in the gaps", {
  withr::local_seed(3)
  basis <- rotated_case()$basis
  y <- as.matrix(clear_curves(points = 9L))
  y[cbind(c(1, 4, 4), c(2, 2, 7))] <- NA
  expected <- matrix(rnorm(54), 6)
  errors <- array(rnorm(108), c(2, 6, 9))
  curves <- as_curves(y, x = basis$x)
  rotated <- lapply(1:2, function(copy) {
    ifelse(is.na(y), expected + errors[copy, , ], y) %*% basis$vectors
  })
  modes <- rotate_filled(curves, basis, expected, errors)
  expect_equal(modes$mean, unname(do.call(cbind, rotated)))
  expect_equal(modes$signal, rep(1.2^2 * basis$spectrum, 2))
  expect_error(
    rotate_filled(curves, basis, expected[-1, ], errors),
    class = "evocurve_error_damaged"
  )
})

plain_modes <- function(taxa, size) {
  list(
    mean = matrix(rnorm(taxa * size), taxa),
    variance = matrix(runif(taxa * size), taxa),
    signal = rexp(size),
    accrued = 2
  )
}

test_that("distances and characters are their weighted sums", {
  withr::local_seed(4)
  for (taxa in c(5, 140)) {
    modes <- c(plain_modes(taxa, 3), list(weight = c(0.5, 1, 2), total = 1))
    signal <- 2 * modes$signal
    noise <- apply(modes$variance, 2, median)
    weight <- modes$weight * signal / (0.3 * signal + noise)^2
    trust <- pmin((signal + noise) / (signal + t(modes$variance)), 1)
    squares <- c(dist(t(t(modes$mean) * trust * sqrt(weight))))^2
    expect_equal(
      c(split_shares(modes)),
      (squares / 2 - sum(weight * noise)) / sum(weight * signal)
    )
    worth <- (signal / (signal + 2 * t(modes$variance)))^2
    expect_equal(effective_characters(modes), sum(modes$weight * worth) / taxa)
  }
  modes$weight <- 1
  expect_error(split_shares(modes), class = "evocurve_error_damaged")
})

test_that("replicates follow R's generator", {
  withr::local_seed(5)
  modes <- plain_modes(4, 6)
  drawn <- withr::with_seed(1, sample.int(6, replace = TRUE))
  replicate <- withr::with_seed(1, resample_modes(modes))
  expect_equal(replicate$mean, modes$mean[, drawn])
  expect_equal(replicate$variance, modes$variance[, drawn])
  expect_equal(replicate$signal, modes$signal[drawn])

  # Three traits give two sums, and the first taxon lacks half of each.
  modes[c("weight", "total")] <- list(rep(0.5, 6), 2)
  modes$variance[1, 1:3] <- 1e8
  normals <- withr::with_seed(1, c(runif(1), rnorm(14))[-1])
  replicate <- withr::with_seed(1, resample_modes(modes))
  expect_equal(
    replicate$mean,
    modes$mean %*% matrix(normals[1:12], 6) / sqrt(6) +
      rbind(normals[13:14], 0, 0, 0)
  )
  expect_equal(replicate$variance[, 2], rowMeans(pmin(modes$variance, 2)))
  expect_equal(replicate$weight, c(1.5, 1.5))
})

test_that("a curve is regressed on its values at the knots", {
  withr::local_seed(6)
  fit <- rotated_case()$fit
  knots <- c(0, 0.4, 0.9)
  problem <- list(model = fit$problem$model, x = 0:6 / 6, knots = knots)
  expect_equal(
    knot_weights(problem, fit$values),
    plain_kernel(0:6 / 6, knots) %*% solve(plain_kernel(knots))
  )
})
