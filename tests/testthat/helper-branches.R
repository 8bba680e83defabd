# The four-tip tree of Kerr (2012), section 4.3, and curves on it.
four_tips <- function(seed = 1, nodes = "tips", x = 0:40) {
  set.seed(seed)
  tree <- ape::read.tree(text = "((A:1,B:1)ab:4,(C:2,D:2)cd:3)root;")
  list(
    tree = tree,
    x = x,
    curves = pgp_simulate(tree, x, kerr_model(2, 1.5, 6), nodes)
  )
}

clock_fit <- function(case, model = kerr_model(), tree = case$tree, ...) {
  pgp_fit(case$curves, tree, model, branches = "clock", ...)
}

# `tree`, whose tips have age zero, with these ages for its ancestors.
dated_tree <- function(tree, ages) {
  ages <- c(double(length(tree$tip.label)), ages)
  tree$edge.length <- ages[tree$edge[, 1]] - ages[tree$edge[, 2]]
  tree
}

# The dense log-likelihood of four_tips() at sigma, lambda and the three ages.
dense_clock <- function(case, at) {
  y <- as.matrix(case$curves)
  nodes <- match(rownames(y), c(case$tree$tip.label, case$tree$node.label))
  spec <- new_spec(
    kernel = "se",
    sigma = at[[1]],
    lambda = at[[2]],
    mu = 1,
    specific = 0,
    noise = 0,
    mean = FALSE,
    amplitude = function(x) 1 + 0 * x
  )
  data <- data.frame(expand.grid(node = nodes, x = case$x), y = c(y))
  root <- chol(dense_covariance(
    dated_tree(case$tree, at[3:5]),
    spec,
    data,
    data
  ))
  sum(
    dnorm(backsolve(root, data$y, transpose = TRUE), log = TRUE),
    -log(diag(root))
  )
}

# On the first tree the only fossil hangs from the root, so that sigma trades
# against the ages. On the other two it dates them.
ridge_case <- function() {
  trees <- ape::read.tree(
    text = c(
      "(((A:1,B:1):1,C:2):4,F:5);",
      "(((A:2,F:0.5):1,C:3):2,B:5);",
      "(((A:2,F:1):1,C:3):2,B:5);"
    )
  )
  set.seed(1)
  truth <- pgp_model(kernel_matern(1, 2), process_bm(), noise = 0.05)
  curves <- pgp_simulate(trees[[2]], 1:20, truth)
  model <- pgp_model(process = process_bm(), specific = 0, amplitude = 1)
  fit_on <- function(tree) pgp_fit(curves, tree, model, branches = "clock")
  list(trees = trees, fit_on = fit_on)
}
