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

# A fit with every parameter given, for each draw of a posterior of the default
# kernel and process on fixed branches.
fits_at_draws <- function(posterior, mean = ~1, data = NULL) {
  draws <- as.data.frame(posterior::as_draws_df(posterior))
  lapply(seq_len(nrow(draws)), function(row) {
    model <- pgp_model(
      kernel_matern(draws$sigma[row], draws$lambda[row]),
      process_ou(draws$mu[row]),
      specific = draws$specific[row],
      noise = draws$noise[row],
      amplitude = 1,
      mean = mean
    )
    pgp_fit(posterior$fit$curves, posterior$fit$tree, model, data)
  })
}

# Expects `pooled` to be what Rubin's rules make of `each`.
expect_pooled <- function(pooled, each) {
  means <- lapply(each, function(bands) unname(bands$mean))
  sds <- lapply(each, function(bands) unname(bands$sd))
  testthat::expect_equal(unname(pooled$mean), Reduce(`+`, means) / length(each))
  testthat::expect_equal(unname(pooled$sd^2), rubin_variance(means, sds))
}

# The value of `code`, with `tracer()` called whenever the package calls `name`.
with_tracer <- function(name, tracer, code) {
  package <- asNamespace("evocurve")
  tracer <- as.call(list(tracer))
  suppressMessages(trace(name, tracer, print = FALSE, where = package))
  on.exit(suppressMessages(untrace(name, where = package)))
  code
}
