# Intervals at the estimates that Kerr (2012) prints in chapters 3 and 4, on 101
# unit-spaced points. Usage: Rscript <this file> [runs]
source("inst/bench/common.R")
runs <- as.integer(script_arguments(500))

# `truth` and `widths` are in the order of coef(): sigma, lambda, then the ages
# from the root down. The widths come from the expected information.
setting <- function(shape, nodes, truth, widths) {
  tree <- ape::read.tree(text = shape)
  ages <- c(double(ape::Ntip(tree)), truth[-(1:2)])
  tree$edge.length <- ages[tree$edge[, 1]] - ages[tree$edge[, 2]]
  list(tree = tree, nodes = nodes, truth = truth, widths = widths)
}
two <- "(A,B);"
three <- "(A,(B,C));"
four <- "((A,B),(C,D));"
settings <- list(
  "3.1 first" = setting(
    two,
    "all",
    c(0.996, 2.010, 1.096),
    c(0.117, 0.028, 0.374)
  ),
  "3.1 second" = setting(
    two,
    "all",
    c(1.053, 2.003, 0.467),
    c(0.136, 0.028, 0.143)
  ),
  "4.1" = setting(two, "tips", c(1.018, 0.987, 0.546), c(0.129, 0.065, 0.258)),
  "4.2" = setting(
    three,
    "tips",
    c(1.943, 1.470, 0.489, 0.140),
    c(0.241, 0.037, 0.207, 0.052)
  ),
  "4.3 first" = setting(
    four,
    "tips",
    c(2.097, 1.517, 0.875, 0.168, 0.359),
    c(0.221, 0.031, 0.432, 0.061, 0.147)
  ),
  "4.3 second" = setting(
    four,
    "tips",
    c(2.021, 1.514, 0.355, 0.062, 0.108),
    c(0.245, 0.031, 0.135, 0.022, 0.040)
  )
)

# A profile interval covers the truth when the profile there is above its cut.
one_run <- function(setting) {
  truth <- setting$truth
  curves <- pgp_simulate(
    setting$tree,
    0:100,
    kerr_model(truth[1], truth[2], 1),
    setting$nodes
  )
  fit <- pgp_fit(curves, setting$tree, kerr_model(), branches = "clock")
  names(truth) <- names(coef(fit))
  fall <- c(logLik(fit)) - profile(fit, at = as.list(truth))$loglik
  cbind(
    estimate = coef(fit),
    width = confint(fit, method = "wald")[, 2] - coef(fit),
    covered = 2 * fall < qchisq(0.95, 1)
  )
}

set.seed(1)
table <- do.call(
  rbind,
  lapply(settings, function(setting) {
    results <- replicate(runs, one_run(setting))
    medians <- apply(results, 1:2, median, na.rm = TRUE)
    missed <- abs(results[, "estimate", ] - setting$truth) >
      results[, "width", ]
    data.frame(
      estimate_over_truth = medians[, "estimate"] / setting$truth,
      width_over_information = medians[, "width"] / setting$widths,
      profile_coverage = rowMeans(results[, "covered", ]),
      wald_coverage = 1 - rowMeans(missed, na.rm = TRUE)
    )
  })
)
print(table, digits = 3)
print(rbind(pooled = colMeans(table), sapply(table, range)), digits = 3)
