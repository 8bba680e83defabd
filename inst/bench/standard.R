# What the default loses where the kernel is true: the standard simulation.
# Usage: Rscript <this file> [runs] [searches]
source("inst/bench/common.R")
given <- as.integer(script_arguments(100, 40))

one_fit <- function(seed) {
  data <- standard_simulation(128, 50, seed)
  fit <- pgp_fit(data$y, data$tree)
  bands <- pgp_ancestors(fit)
  best <- pgp_ancestors(pgp_fit(data$y, data$tree, data$truth))
  ends <- confint(fit, "mu")
  c(
    mu = coef(fit)[["mu"]],
    mu_covered = ends[1] < 0.8 && 0.8 < ends[2],
    mu_width = log(ends[2] / ends[1]),
    error = mean((bands$mean - data$ancestors)^2),
    least_error = mean((best$mean - data$ancestors)^2),
    covered = mean(bands$lower < data$ancestors & data$ancestors < bands$upper)
  )
}
runs <- sapply(seq_len(given[1]), one_fit)
means <- rowMeans(runs)
print(
  c(
    apply(runs[c("mu", "mu_width"), ], 1, median),
    means[c("mu_covered", "covered")],
    rmse_ratio = sqrt(means[["error"]] / means[["least_error"]])
  ),
  digits = 3
)

# The share of a 20-tip tree's splits that are wrong, by default and under the
# kernel model.
wrong_splits <- function(seed) {
  data <- standard_simulation(20, 50, seed)
  wrong <- function(amplitude) {
    model <- pgp_model(
      process = process_bm(),
      specific = 0,
      amplitude = amplitude
    )
    found <- ape::as.phylo(pgp_search(data$y, model))
    ape::dist.topo(ape::unroot(found), ape::unroot(data$tree)) / (2 * 17)
  }
  c(default = wrong(NULL), kernel = wrong(1))
}
print(rowMeans(sapply(seq_len(given[2]), wrong_splits)), digits = 3)
