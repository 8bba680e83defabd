# Three trees, of which the first two have the clade (A, B), and curves.
tree_sample <- function() {
  trees <- ape::read.tree(
    text = c(
      "(((A:1,B:1):1,C:2):1,((D:1,E:1):1,F:2):1);",
      "((F:1,(E:0.5,D:0.5):0.5):2,(C:1,(B:0.2,A:0.2):0.8):2);",
      "(((A:1,C:1):1,B:2):1,((D:2,E:2):0.5,F:2.5):0.5);"
    )
  )
  set.seed(1)
  model <- pgp_model(
    kernel_matern(1, 0.3),
    process_bm(),
    specific = 0,
    noise = 0.1,
    amplitude = 1
  )
  list(
    trees = trees,
    model = model,
    curves = pgp_simulate(trees[[1]], 0:14 / 14, model)
  )
}

# Rubin's variance, for lists of matrices.
rubin_variance <- function(means, sds) {
  means <- simplify2array(means)
  apply(simplify2array(sds)^2, 1:2, mean) +
    (1 + 1 / length(sds)) * apply(means, 1:2, var)
}
