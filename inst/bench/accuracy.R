# The ancestors' RMSE and the coverage of their 95% bands on the standard
# simulation, averaged over seeds. Usage: Rscript inst/bench/accuracy.R
source("inst/bench/common.R")

# Brownian motion at each x, which is what Rphylopars::anc.recon computes.
brownian_ancestors <- function(data) {
  model <- pgp_model(
    kernel_matern(1, 1e-9),
    process_bm(),
    specific = 0,
    noise = 0,
    amplitude = 1
  )
  pgp_ancestors(pgp_fit(data$y, data$tree, model))$mean
}

one_run <- function(seed, tips, points, with_peer) {
  data <- standard_simulation(tips, points, seed)
  rmse <- function(mean) sqrt(mean((mean - data$ancestors)^2))
  ours <- pgp_ancestors(pgp_fit(data$y, data$tree))
  method <- if (tips > points) "LL" else "EmpBayes"
  c(
    evocurve = rmse(ours$mean),
    true_model = rmse(
      pgp_ancestors(pgp_fit(data$y, data$tree, data$truth))$mean
    ),
    brownian = rmse(brownian_ancestors(data)),
    mvgls = if (with_peer) rmse(mvgls_ancestors(data, method)) else NA,
    coverage = mean(ours$lower < data$ancestors & data$ancestors < ours$upper)
  )
}

settings <- data.frame(
  tips = c(16, 32, 128, 128, 1000, 10000),
  points = c(20, 20, 50, 1024, 100, 100),
  seeds = c(200, 200, 50, 6, 8, 2)
)
means <- t(mapply(
  function(tips, points, seeds) {
    rowMeans(sapply(seq_len(seeds), one_run, tips, points, tips <= 1000))
  },
  settings$tips,
  settings$points,
  settings$seeds
))
print(cbind(settings, round(means, 4)))
