# Convergence at the default settings, and effective draws per CPU second beside
# a random walk in plain R.
# Usage: Rscript inst/bench/mcmc-speed.R [simulations] [random-walk iterations]
source("inst/bench/common.R")
counts <- as.integer(script_arguments(3, 6000))

# The restricted log-likelihood of log parameters, by diagonalising the
# contrasts of the tree's matrix and the kernel's.
plain_loglik <- function(data) {
  taxa <- rownames(data$y)
  path <- ape::cophenetic.phylo(data$tree)[taxa, taxa]
  apart <- sqrt(5) * abs(outer(data$x, data$x, "-"))
  function(log_values) {
    p <- as.list(exp(log_values))
    r <- apart / p$lambda
    along <- eigen((1 + r + r^2 / 3) * exp(-r), symmetric = TRUE)
    across <- eigen(exp(-path / p$mu), symmetric = TRUE)
    variance <- outer(p$sigma^2 * across$values + p$specific^2, along$values) +
      p$noise^2
    z <- crossprod(across$vectors, data$y %*% along$vectors)
    ones <- colSums(across$vectors)
    precision <- colSums(ones^2 / variance)
    -sum(log(variance) + z^2 / variance) /
      2 -
      sum(log(precision) - colSums(ones * z / variance)^2 / precision) / 2
  }
}

plain_log_prior <- function(priors, log_values) {
  sum(
    log_values,
    mapply(
      function(prior, value) {
        if (prior$family == "gamma") {
          dgamma(value, prior$shape, prior$shape / prior$scale, log = TRUE)
        } else {
          dlnorm(value, log(prior$scale), prior$shape, log = TRUE)
        }
      },
      priors,
      exp(log_values)
    )
  )
}

# It is handed the posterior's covariance and a start in it, so it pays for no
# tuning and no warm-up. Its steps are the optimal 2.38 / sqrt(dimension).
random_walk <- function(data, posterior, iterations) {
  loglik <- plain_loglik(data)
  density <- function(point) {
    loglik(point) + plain_log_prior(posterior$priors, point)
  }
  known <- log(apply(posterior$draws[, , names(posterior$priors)], 3, c))
  root <- 2.38 / sqrt(ncol(known)) * chol(cov(known))
  point <- known[1, ]
  current <- density(point)
  draws <- known[rep(1, iterations), ]
  for (i in seq_len(iterations)) {
    trial <- point + drop(rnorm(length(point)) %*% root)
    value <- density(trial)
    if (log(runif(1)) < value - current) {
      point <- trial
      current <- value
    }
    draws[i, ] <- point
  }
  exp(draws)
}

report <- function(name, fit) {
  posterior <- NULL
  seconds <- cpu_time(function() posterior <<- pgp_mcmc(fit))
  table <- summary(posterior)
  cat(sprintf(
    "%s: %.1f s, R-hat at most %.3f, bulk ESS at least %.0f\n",
    name,
    seconds,
    max(table$rhat),
    min(table$ess_bulk)
  ))
  list(
    posterior = posterior,
    rate = table[names(coef(fit)), "ess_bulk"] / seconds
  )
}

invisible(loadNamespace("posterior"))
for (seed in seq_len(counts[[1]])) {
  data <- standard_simulation(128, 50, seed)
  model <- pgp_model(kernel_matern(nu = 5 / 2), amplitude = 1)
  ours <- report(
    paste("128 by 50, seed", seed),
    pgp_fit(as_curves(data$y, x = data$x), data$tree, model)
  )
  seconds <- cpu_time(function() {
    draws <<- random_walk(data, ours$posterior, counts[[2]])
  })
  theirs <- apply(draws, 2, posterior::ess_bulk) / seconds
  gap <- (colMeans(draws) - summary(ours$posterior)[colnames(draws), "mean"]) /
    apply(draws, 2, sd)
  cat(sprintf(
    "  least ESS/s %.0f to %.1f: %.0fx; median %.0fx; means within %.2f SD\n",
    min(ours$rate),
    min(theirs),
    min(ours$rate) / min(theirs),
    median(ours$rate / theirs),
    max(abs(gap))
  ))
  report(
    "  the default model",
    pgp_fit(as_curves(data$y, x = data$x), data$tree)
  )
}
mandibles <- real_data("bat_mandible")
for (seed in seq_len(counts[[1]])) {
  set.seed(seed)
  report(
    paste("Mandibles, seed", seed),
    pgp_fit(mandibles$curves, mandibles$tree)
  )
}
