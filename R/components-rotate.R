# Any invertible matrix turns principal scores into other weights,
# scores %*% unmixing, with the basis solve(unmixing, loadings).
# `rates` is from rate_forms().
find_unmixing <- function(rotation, principal, rates) {
  k <- ncol(principal$scores)
  if (k == 1L || rotation == "pca") {
    return(diag(k))
  }
  if (rotation == "ica") {
    ica <- fastICA::fastICA(principal$scores, k, w.init = diag(k))
    return(ica$K %*% ica$W)
  }
  objective <- unmixing_objective(rates, rowSums(principal$loadings^2))
  best_unmixing(objective, k, rates$df)
}

# What the likelihood of any combination of `scores` needs: `df` and, for each
# point of the grid, `mu`, `signal`, `nugget`, `log_det` and a column of
# `forms`.
rate_forms <- function(problem, scores) {
  grid <- rate_grid(problem)
  points <- do.call(Map, c(c, grid))
  points$mu <- rep(points$mu, each = length(grid[[1L]]$nugget))
  c(
    points,
    engine_tree_forms(problem, scores, grid),
    df = nrow(problem$design) - ncol(problem$design)
  )
}

# The best point of the grid for the weights that one column of an unmixing
# matrix gives. Its sigma is 0 where a heritable part gains next to nothing.
grid_estimate <- function(column, rates) {
  squares <- drop(c(tcrossprod(column)) %*% rates$forms)
  loglik <- -(rates$df * log(squares) + rates$log_det) / 2
  none <- match(0, rates$signal)
  best <- if (max(loglik) < loglik[none] + 1.5) none else which.max(loglik)
  scale <- squares[best] / rates$df
  c(
    sigma = sqrt(scale * rates$signal[best]),
    mu = rates$mu[best],
    specific = sqrt(scale * rates$nugget[best])
  )
}

# The ways in which one weight may evolve, up to its scale: time scales from
# well under the shortest typical branch to Brownian motion, each with shares of
# `specific` from next to none to all.
rate_grid <- function(problem) {
  height <- problem$height
  lengths <- problem$phylo$edge.length
  short <- stats::quantile(lengths[lengths > 0], 0.25, names = FALSE)
  rates <- exp(seq(log(0.1), log(max(height / short, 10)), length.out = 12L))
  share <- c(stats::plogis(seq(-9, 2, length.out = 15L)), 1)
  lapply(height / rates, function(mu) {
    accrued <- accrued_variance(problem$model$process, mu, height)[1L]
    list(mu = mu, signal = (1 - share) / accrued, nugget = share)
  })
}

# The log posterior of an unmixing matrix U, with its gradient. Each weight's
# scale is profiled out, and its other parameters are averaged over the grid:
#
#   df log|det U| + sum_j log sum_g exp(-(log_det_g + df log u_j' A_g u_j) / 2).
#
# Components that evolve alike cannot be separated, and the likelihood is then
# flat. A weak prior, a power of the determinant of the cosines between the
# basis curves, keeps those from collapsing onto each other. `sizes` are the
# squared lengths of the loadings.
unmixing_objective <- function(forms, sizes) {
  df <- forms$df
  prior <- min(2, df / 8)
  k <- length(sizes)
  first <- rep(seq_len(k), k)
  second <- rep(seq_len(k), each = k)
  sizes <- sizes / sizes[1L]
  log_det <- rep(forms$log_det, each = k)
  function(unmixing) {
    if (rcond(unmixing) < 1e-8) {
      return(list(value = -Inf))
    }
    mixing <- solve.default(unmixing)
    squares <- crossprod(unmixing[first, ] * unmixing[second, ], forms$forms)
    fits <- -(df * log(squares) + log_det) / 2
    peak <- vapply(seq_len(k), function(j) max(fits[j, ]), 0)
    weights <- exp(fits - peak)
    total <- rowSums(weights)
    pooled <- tcrossprod(forms$forms, weights / (total * squares))
    pull <- colSums(array(pooled * unmixing[first, ], c(k, k, k)))
    inner <- mixing %*% (sizes * t(mixing))
    power <- df - 2 * prior
    list(
      value = power *
        c(determinant(unmixing)$modulus) +
        sum(peak + log(total)) -
        prior * sum(log(diag(inner))),
      gradient = power *
        t(mixing) -
        df * pull +
        2 * prior * crossprod(mixing, inner / diag(inner))
    )
  }
}

# Climbs from the principal axes. The curvature is of the order of `df`.
best_unmixing <- function(objective, k, df) {
  last <- list()
  at <- function(entries) {
    if (!identical(entries, last$entries)) {
      last <<- c(list(entries = entries), objective(matrix(entries, k)))
    }
    last
  }
  # The tolerance is relative, so the cost starts at a known size.
  level <- at(c(diag(k)))$value - df
  best <- stats::optim(
    c(diag(k)),
    function(entries) level - at(entries)$value,
    function(entries) -at(entries)$gradient,
    method = "BFGS",
    control = list(maxit = 500L, fnscale = df, reltol = 1e-7)
  )
  matrix(best$par, k)
}
