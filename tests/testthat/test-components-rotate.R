rotation_parts <- function(case) {
  problem <- new_problem(case$y[, 1], case$tree, pgp_model())
  principal <- principal_components(case$y, problem$design, 3L)
  c(principal, list(forms = rate_forms(problem, principal$scores)))
}

test_that("the quadratic forms are those of the dense Gaussian", {
  case <- component_case(1, tips = 20L)
  parts <- rotation_parts(case)
  row <- parts$forms
  for (j in c(33, 43, 48)) {
    v <- row$signal[j] *
      exp(-ape::cophenetic.phylo(case$tree) / row$mu[j]) +
      diag(row$nugget[j], 20)
    w <- solve(v)
    p <- w - tcrossprod(rowSums(w)) / sum(w)
    expect_equal(
      parts$forms$forms[, j],
      c(crossprod(parts$scores, p %*% parts$scores))
    )
    expect_equal(parts$forms$log_det[j], log(det(v) * sum(w)))
  }
})

test_that("the objective's gradient matches central differences", {
  parts <- rotation_parts(component_case(2))
  objective <- unmixing_objective(parts$forms, c(9, 2, 1))
  at <- diag(3) + sin(1:9) / 3
  differences <- vapply(
    1:9,
    function(i) {
      step <- 1e-6 * (1:9 == i)
      (objective(at + step)$value - objective(at - step)$value) / 2e-6
    },
    0
  )
  expect_equal(c(objective(at)$gradient), differences, tolerance = 1e-6)
})

test_that("the likelihood recovers a basis that PCA mixes", {
  rates <- data.frame(
    sigma = c(3, 0, 2),
    mu = c(40, NA, 1.5),
    specific = c(0.05, 1.5, 0.05)
  )
  case <- component_case(3, tips = 400L, rates = rates)
  worst_cosine <- function(rotation) {
    basis <- pgp_components(case$y, case$tree, rotation = rotation)$basis
    min(apply(abs(tcrossprod(case$basis, basis)) / 24, 1, max))
  }
  expect_gt(worst_cosine("likelihood"), 0.99)
  expect_lt(worst_cosine("pca"), 0.9)
})

test_that("IPCA recovers weights that are not Gaussian", {
  case <- component_case(4, tips = 400L)
  set.seed(4)
  case$y[] <- matrix(runif(1200), 400) %*% case$basis
  basis <- pgp_components(case$y, case$tree, rotation = "ica")$basis
  expect_gt(min(apply(abs(tcrossprod(case$basis, basis)) / 24, 1, max)), 0.99)
})
