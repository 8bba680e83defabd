test_that("on a large comb no run of nodes that meet can be moved for gain", {
  set.seed(1)
  tips <- 60
  tree <- dated_tree(ape::stree(tips, "left"), (tips - 1):1 / tips)
  model <- function(sigma = NULL, lambda = NULL, mu = NULL) {
    pgp_model(
      kernel_matern(sigma, lambda),
      process_ou(mu),
      specific = 0,
      noise = 0.1,
      amplitude = 1,
      mean = ~0
    )
  }
  curves <- pgp_simulate(tree, 1:12, model(1, 1, 2))
  known <- c(t3 = 0.5, "90" = 0.5)
  fit <- pgp_fit(curves, tree, model(), branches = "clock", ages = known)
  tree <- ape::as.phylo(fit)
  depth <- ape::node.depth.edgelength(tree)
  age <- max(depth) - depth
  expect_close(age[c(3, 90)], unname(known))
  fitted <- do.call(model, as.list(coef(fit)[c("sigma", "lambda", "mu")]))
  # The older part of a run may rise, and the younger part fall.
  gains <- sapply(c(outer(tips + 1:(tips - 1), c(-1, 1))), function(node) {
    moved <- abs(age - age[abs(node)]) < 1e-9 &
      sign(node) * seq_along(age) <= node
    age <- age + 1e-4 * sign(node) * moved
    tree$edge.length <- round(age[tree$edge[, 1]] - age[tree$edge[, 2]], 12)
    if (any(moved[c(1:tips, 90)]) || min(tree$edge.length) < 0) {
      return(NA)
    }
    pgp_loglik(curves, tree, fitted) - fit$loglik
  })
  expect_gt(sum(!is.na(gains)), 40)
  expect_lt(max(gains, na.rm = TRUE), 1e-5)
})
