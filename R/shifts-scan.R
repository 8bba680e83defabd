# One scan scores a shift on every branch.
#
# It reads the taxa's true curves, drawn given the data. If the fit is right,
# those are complete and have the covariance (K + nugget I) (x) Sigma, whatever
# was measured. So their contrasts are independent and alike, and any rotation
# or permutation of those is as likely as they are. That gives each score's law
# exactly, though the scores are whitened by the contrasts' own covariance.
# Scores are averaged over the draws, which can only thin their tails.
#
# A `state` holds the nodes with a shift in `mean` and in `rate`, and a `point`:
# the logarithms of the nugget, of height / mu, and of each rate shift's ratio.

scan_draws <- 4L
most_scan_columns <- 240L

# The `curves` at up to 100 positions: their conditional mean, and then each
# draw's error, side by side.
new_scan <- function(fit) {
  problem <- fit_to_problem(fit)
  nodes <- measured_nodes(problem)
  channels <- channel_count(problem)
  most <- clamp(most_scan_columns %/% channels, 4L, 100L)
  x <- problem$x[evenly(length(problem$x), most)]
  engine <- local_engine(problem)
  values <- fit$values
  mean <- engine_predict(engine, exactly(values), nodes, x, "curve")$mean
  errors <- engine_draw_errors(engine, values, nodes, x, "curve", scan_draws)
  variance <- colMeans(qr.resid(qr(problem$design), mean)^2)
  unit <- sqrt(stats::ave(variance, gl(channels, length(x))) + 1e-300)
  curves <- matrix(c(mean, aperm(errors, c(2L, 3L, 1L))), length(nodes))
  list(
    curves = curves / rep(unit, each = length(nodes)),
    columns = ncol(mean),
    node = nodes,
    design = problem$design,
    structure = engine_structure(problem$phylo, problem$model, 0),
    jumps = ancestor_jumps(node_parents(problem$phylo)),
    process = problem$model$process,
    values = engine_values(fit$values),
    free_mu = problem$model$process$family == "ou" && "mu" %in% fit$estimated,
    height = problem$height
  )
}

first_scan_state <- function(scan) {
  values <- as.list(scan$values)
  accrued <- accrued_variance(scan$process, values$mu, scan$height)[[1L]]
  nugget <- values$specific^2 / (values$sigma^2 * accrued + 1e-300)
  list(
    mean = integer(),
    rate = integer(),
    point = log(c(nugget + 1e-300, scan$height / values$mu))
  )
}

# A column for each of `nodes`: whether each node of the tree is in its clade.
clade_members <- function(nodes, jumps) {
  count <- length(jumps[[1L]])
  in_clade <- function(node) sum_to_root(tabulate(node, count), jumps)
  vapply(nodes, in_clade, integer(count))
}

# For each node, the place in `nodes` of the nearest at or above it, or 0.
nearest_shift <- function(nodes, jumps) {
  place <- match(seq_along(jumps[[1L]]), nodes, 0L)
  for (jump in jumps) {
    place[place == 0L] <- place[jump[place == 0L]]
  }
  place
}

# A function of the point and some columns of curves. It gives their contrasts
# less the design's, the design's `basis`, and the rest of cpp_contrasts().
contrast_maker <- function(scan, state) {
  regime <- nearest_shift(state$rate, scan$jumps) + 1L
  shifted <- clade_members(state$mean, scan$jumps)[scan$node, , drop = FALSE]
  design <- cbind(scan$design, shifted)
  terms <- seq_len(ncol(design))
  function(point, curves) {
    mu <- if (scan$free_mu) scan$height / exp(point[[2L]])
    mu <- mu %||% scan$values[["mu"]]
    accrued <- accrued_variance(scan$process, mu, scan$height)[[1L]]
    covariance <- list(
      structure = scan$structure,
      mu = mu,
      scale = exp(c(0, point[-(1:2)]))[regime] / accrued,
      node = scan$node,
      nugget = exp(point[[1L]])
    )
    made <- engine_scan_contrasts(covariance, cbind(design, curves))
    values <- made$values[, length(terms) + seq_len(ncol(curves)), drop = FALSE]
    factored <- qr(made$values[, terms, drop = FALSE], tol = 1e-12)
    basis <- qr.Q(factored)
    made$values <- values - basis %*% crossprod(basis, values)
    made$log_det <- made$log_det + 2 * sum(log(abs(diag(factored$qr))))
    c(made, list(basis = basis, covariance = covariance, regime = regime))
  }
}

# The contrasts at a state, along directions in which they are white. `parts`
# has those of the mean and of each error, and `weights` each direction's share
# of the variance that the data show. `filter` takes curves to the directions.
white_contrasts <- function(scan, state) {
  made <- contrast_maker(scan, state)(state$point, scan$curves)
  made$count <- length(scan$node) - ncol(made$basis)
  parts <- side_by_side(made$values, scan$columns)
  shown <- crossprod(parts[[1L]])
  total <- shown + crossprod(do.call(rbind, parts[-1L])) / scan_draws
  axes <- eigen(total, symmetric = TRUE)
  # With more directions than this, a shift would hardly stand out.
  rank <- sum(axes$values > 1e-10 * axes$values[[1L]])
  kept <- seq_len(clamp(made$count %/% 3L, 1L, max(rank, 1L)))
  white <- t(t(axes$vectors[, kept]) / sqrt(axes$values[kept] + 1e-300))
  shares <- eigen(crossprod(white, shown %*% white), symmetric = TRUE)
  made$weights <- pmax(shares$values, 1e-12)
  made$filter <- t(t(white %*% shares$vectors) * sqrt(made$weights))
  made$parts <- lapply(parts, `%*%`, made$filter)
  made
}

# The blocks of a matrix, of so many columns each.
side_by_side <- function(values, columns) {
  lapply(seq_len(ncol(values) %/% columns) - 1L, function(block) {
    values[, block * columns + seq_len(columns), drop = FALSE]
  })
}

# The restricted log-likelihood of one draw, at its best covariance along x, as
# a function of a state. It reads the directions that the data mostly show.
scan_likelihood <- function(scan, white) {
  shown <- white$weights >= min(0.5, white$weights[[1L]])
  own <- seq_len(scan$columns)
  curves <- (scan$curves[, own] + scan$curves[, scan$columns + own]) %*%
    white$filter[, shown, drop = FALSE]
  function(state) {
    contrasts <- contrast_maker(scan, state)
    function(point) {
      made <- contrasts(point, curves)
      scatter <- determinant(crossprod(made$values))$modulus[[1L]]
      -(ncol(curves) * made$log_det + white$count * scatter) / 2
    }
  }
}

# Whitened curves have far more to say of the tree's parameters than the fit
# heard, and a scan at the wrong ones would find shifts in the difference.
with_best_point <- function(state, likelihood) {
  loglik <- likelihood(state)
  ratios <- rep(7, length(state$rate))
  # The likelihood is flat near the bounds.
  start <- clamp(state$point, c(-6, -2, -ratios), c(2, 2, ratios))
  best <- stats::nlminb(
    start,
    function(point) min(-loglik(point), 1e300, na.rm = TRUE),
    lower = c(-14, -7, -ratios),
    upper = c(7, 7, ratios),
    control = list(abs.tol = 0, rel.tol = 1e-6, iter.max = 40L)
  )
  replace(state, c("point", "loglik"), list(best$par, -best$objective))
}

# Each scan gives the `score` of a shift at each node, NA where there can be
# none, and the `log_p` of the best as if it were the only one. A mean's comes
# from its share of the contrasts' scatter, and is near a log-likelihood ratio.
scan_means <- function(scan, white) {
  errors <- do.call(cbind, white$parts[-1L]) / sqrt(scan_draws)
  columns <- cbind(white$basis, white$parts[[1L]], errors)
  clades <- engine_clade_scores(white$covariance, columns)
  squares <- clades$scores^2
  aliased <- seq_len(ncol(columns)) <= ncol(white$basis)
  precision <- drop(clades$precisions - squares %*% aliased)
  share <- drop(squares %*% !aliased) / precision
  share[precision <= 1e-7 * clades$precisions] <- NA
  share[scan$structure$parent == 0L] <- NA
  share <- pmin(share, max(white$weights) * (1 - 1e-9))
  best <- max(share, 0, na.rm = TRUE)
  list(
    score = -white$count * log1p(-share / max(white$weights)) / 2,
    log_p = sphere_tail(best, white$weights, white$count)
  )
}

# The log of the chance that sum(weights * u^2) exceeds `value`, for a random
# unit vector u of length `count`, by Barndorff-Nielsen's saddlepoint formula.
sphere_tail <- function(value, weights, count) {
  terms <- c(weights, double(count - length(weights))) - value
  if (sum(terms) > -0.1 * sqrt(sum(terms^2))) {
    return(0)
  }
  terms <- terms / max(terms)
  tilted <- function(s) terms / (1 - s * terms)
  slope <- function(log_s) sum(tilted(exp(log_s)))
  ends <- c(-50, -0.1 / count)
  s <- exp(stats::uniroot(slope, ends, tol = 1e-10)$root)
  w <- sqrt(sum(log1p(-s * terms)))
  v <- s * sqrt(sum(tilted(s)^2) / 2)
  stats::pnorm(-w - log(v / w) / w, log.p = TRUE)
}

# A rate's score sums the normal scores of the contrasts' sizes in the clade,
# each by its heritable share. Ranks keep one jump from passing for a fast
# clade.
scan_rates <- function(scan, white) {
  left <- 1 - rowSums(white$basis^2)
  used <- which(left > 0.5 & seq_along(left) < length(left))
  scores <- Reduce(`+`, lapply(white$parts[-1L], function(error) {
    size <- rowSums((white$parts[[1L]] + error)^2)[used] / left[used]
    stats::qnorm(rank(size) / (length(used) + 1))
  }))
  unit <- sqrt(mean(stats::qnorm(seq_along(used) / (length(used) + 1))^2))
  heritable <- white$heritable[used]
  regime <- white$regime[white$node[used]]
  known <- qr(cbind(1, heritable * outer(regime, unique(regime), "==")))
  basis <- qr.Q(known)[, seq_len(known$rank), drop = FALSE]
  residual <- qr.resid(known, scores / (scan_draws * unit))
  sums <- engine_clade_sums(
    scan$structure,
    white$node[used],
    cbind(1, heritable * cbind(residual, heritable, basis))
  )
  variance <- sums[, 3L] - rowSums(sums[, -(1:3), drop = FALSE]^2)
  few <- pmin(sums[, 1L], length(used) - sums[, 1L]) < least_rate_contrasts
  variance[few | variance <= 1e-7 * sums[, 3L]] <- NA
  score <- abs(sums[, 2L]) / sqrt(variance)
  best <- max(score, 0, na.rm = TRUE)
  list(score = score, log_p = log(2) + stats::pnorm(-best, log.p = TRUE))
}

least_rate_contrasts <- 4L
