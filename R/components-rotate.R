# Any invertible matrix turns principal scores into other weights,
# scores %*% unmixing, with the basis solve(unmixing, loadings).
find_unmixing <- function(rotation, principal, problem) {
  k <- ncol(principal$scores)
  if (k == 1L || rotation == "pca") {
    return(diag(k))
  }
  if (rotation == "ica") {
    ica <- fastICA::fastICA(principal$scores, k, w.init = diag(k))
    return(ica$K %*% ica$W)
  }
  forms <- engine_tree_forms(problem, principal$scores, rate_grid(problem))
  objective <- unmixing_objective(
    forms, nrow(problem$design) - ncol(problem$design),
    rowSums(principal$loadings^2)
  )
  best_unmixing(objective, k)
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
unmixing_objective <- function(forms, df, sizes) {
  prior <- min(2, df / 8)
  k <- length(sizes)
  first <- rep(seq_len(k), k)
  second <- rep(seq_len(k), each = k)
  sizes <- sizes / sizes[1L]
  function(unmixing) {
    if (rcond(unmixing) < 1e-8) {
      return(list(value = -Inf))
    }
    mixing <- solve.default(unmixing)
    squares <- crossprod(unmixing[first, ] * unmixing[second, ], forms$forms)
    fits <- -(df * log(squares) + rep(forms$log_det, each = k)) / 2
    peak <- fits[cbind(seq_len(k), max.col(fits, "first"))]
    weights <- exp(fits - peak)
    total <- rowSums(weights)
    pooled <- tcrossprod(forms$forms, weights / (total * squares))
    pull <- colSums(array(pooled * unmixing[first, ], c(k, k, k)))
    inner <- mixing %*% (sizes * t(mixing))
    power <- df - 2 * prior
    list(
      value = power * c(determinant(unmixing)$modulus) +
        sum(peak + log(total)) - prior * sum(log(diag(inner))),
      gradient = power * t(mixing) - df * pull +
        2 * prior * crossprod(mixing, inner / diag(inner))
    )
  }
}

# Climbs from the principal axes.
best_unmixing <- function(objective, k) {
  last <- list()
  at <- function(entries) {
    if (!identical(entries, last$entries)) {
      last <<- c(list(entries = entries), objective(matrix(entries, k)))
    }
    last
  }
  best <- stats::optim(
    c(diag(k)), function(entries) -at(entries)$value,
    function(entries) -at(entries)$gradient,
    method = "BFGS", control = list(maxit = 500L, reltol = 1e-10)
  )
  matrix(best$par, k)
}
