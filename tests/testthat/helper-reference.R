# The default estimator in dense R, written from vignette("methods"), whose
# steps and symbols it follows. It shares no code with the package. It takes
# one channel on a short grid, Gaussian readings, and the mean ~1. So every
# position is a knot, and there are no shared shapes.

reference_matern <- function(r, nu) {
  t <- sqrt(2 * nu) * r
  ifelse(r == 0, 1, 2^(1 - nu) / gamma(nu) * t^nu * besselK(t, nu))
}

reference_peak <- function(start, height, ...) {
  control <- list(fnscale = -1, factr = 1e2, ndeps = 1e-4 + 0 * start)
  stats::optim(start, height, method = "L-BFGS-B", control = control, ...)$par
}

log_det <- function(a) c(determinant(a)$modulus)

# Step 2. Each reading has a `taxon` and a `knot`. `last` keeps where EM ended,
# from which the next EM starts.
reference_units <- function(y, x) {
  seen <- which(!is.na(y))
  count <- colSums(!is.na(y))
  squares <- colSums(scale(y, scale = FALSE)^2, na.rm = TRUE)
  unit <- sqrt(sum(squares) / sum(count - 1))
  apart <- abs(outer(x, x, "-")) / diff(range(x))
  window <- exp(-(apart / 0.05)^2 / 2)
  gaps <- diff(x)
  a <- sqrt((window %*% squares / unit^2 + 1) / (window %*% (count - 1) + 1))
  r <- reference_matern(apart, 1.5)
  width <- proportions(c(gaps[1], gaps) + c(gaps, gaps[length(gaps)]))
  list(
    y = (y[seen] - mean(y[seen])) / unit, taxon = row(y)[seen],
    knot = col(y)[seen], taxa = nrow(y), x = x, centre = mean(y[seen]),
    unit = unit, apart = apart, width = width, a = drop(a), r = r,
    gaps = anyNA(y), last = new.env()
  )
}

# The readings under `over` (x) `along`, with noise. The mean has the covariance
# `mean`, or a flat prior. Gives the log-likelihood, P, and P y as a table.
reference_gaussian <- function(d, over, along, noise, mean = NULL) {
  v <- over[d$taxon, d$taxon] * along[d$knot, d$knot]
  v <- v + diag(noise, nrow(v)) + if (is.null(mean)) 0 else mean[d$knot, d$knot]
  root <- chol(v)
  p <- chol2inv(root)
  deviance <- 2 * sum(log(diag(root)))
  read <- diag(length(d$x))[d$knot, ]
  if (is.null(mean)) {
    gram <- t(read) %*% p %*% read
    p <- p - p %*% read %*% solve(gram, t(read) %*% p)
    deviance <- deviance + log_det(gram)
  }
  alpha <- drop(p %*% d$y)
  table <- matrix(0, d$taxa, length(d$x))
  table[cbind(d$taxon, d$knot)] <- alpha
  g <- t(read) %*% (over[d$taxon, d$taxon] * (tcrossprod(alpha) - p)) %*% read
  list(loglik = -(deviance + sum(d$y * alpha)) / 2, p = p, r = table, g = g)
}

# Step 3, at log scale, lambda, smoothness, noise and weight, the power, and
# the log size of the mean's prior. `held` is a result whose scatter is kept.
reference_bound <- function(point, d, held = NULL) {
  h <- as.list(stats::setNames(exp(point[1:5]), c("s", "l", "nu", "e", "w")))
  m <- d$taxa - 1
  n <- length(d$x)
  df <- h$w + n + 1
  multiple <- (h$w + m + 1) * df / (df + m)
  kernel <- multiple * h$s * tcrossprod(d$a^point[6]) *
    reference_matern(d$apart / h$l, h$nu)
  psi <- kernel + diag(multiple * h$e, n)
  omega <- d$last$omega %||% (psi / multiple)
  scatter <- held$scatter
  entropy <- seen <- 0
  mean <- if (d$gaps) exp(point[7]) * d$r
  for (sweep in seq_len(500 * is.null(held))) {
    fit <- reference_gaussian(d, diag(d$taxa), omega, 0, mean)
    scatter <- m * omega + omega %*% fit$g %*% omega
    scatter <- (scatter + t(scatter)) / 2
    entropy <- fit$loglik + m * log_det(omega) / 2 +
      sum(solve(omega) * scatter) / 2
    before <- omega
    omega <- d$last$omega <- (psi + scatter) / (df + m)
    # Whole curves have the same scatter whatever omega is.
    if (!d$gaps || max(abs(omega - before)) < 1e-9) break
  }
  if (is.null(held)) {
    seen <- sum(fit$p * outer(d$taxon, d$taxon, "==") * before[d$knot, d$knot])
  }
  marginal <- (df * log_det(psi) - (df + m) * log_det(psi + scatter)) / 2 +
    sum(lgamma((df + m + 1 - 1:n) / 2) - lgamma((df + 1 - 1:n) / 2))
  prior <- log(h$e) / 2 - sqrt(h$e) -
    sum(log(c(h$s, h$l / 0.25, h$w / n))^2, point[7]^2) / 18
  total <- eigen((psi + scatter) / (h$w + m), TRUE)
  least <- colSums(total$vectors * kernel %*% total$vectors) / (h$w + m)
  variances <- pmax(total$values - h$e, least)
  sigma <- total$vectors %*% (variances * t(total$vectors))
  spread <- sum(d$width * diag(sigma))
  c(h, list(
    value = marginal + entropy + prior, scatter = scatter, spread = spread,
    kernel = kernel / spread, sigma = sigma / spread, seen = seen / (m * n)
  ))
}

# Step 4: the mean's prior covariance.
reference_mean <- function(d, over, sigma, noise) {
  modes <- eigen(sigma, TRUE)$vectors
  prior <- function(size) {
    whole <- size * d$r + sigma
    if (d$gaps) {
      return(whole)
    }
    modes %*% (colSums(modes * whole %*% modes) * t(modes))
  }
  evidence <- function(point) {
    reference_gaussian(d, over, sigma, noise, prior(exp(point)))$loglik -
      point^2 / 18
  }
  prior(exp(reference_peak(1, evidence)))
}

# Step 5: each taxon's estimate of each column, and its error. `f` is the
# taxon's departure from the `mean`, of covariance spread * sigma.
reference_table <- function(d, mean, sigma, spread, noise) {
  total <- spread * sigma + diag(noise, nrow(sigma))
  own <- lapply(seq_len(d$taxa), function(i) {
    k <- d$knot[d$taxon == i]
    weights <- t(solve(total[k, k], total[k, ]))
    reach <- diff(range(d$x[k])) / (length(k) - 1) / 2 + 1e-9
    list(
      value = drop(weights %*% (d$y[d$taxon == i] - mean[k])),
      variance = rowSums(weights * total[, k]),
      response = weights %*% diag(nrow(sigma))[k, ],
      covered = apply(abs(outer(d$x, d$x[k], "-")), 1, min) < reach
    )
  })
  sum_of <- function(part) Reduce(`+`, lapply(own, part))
  target <- sum_of(function(i) i$covered * i$response) /
    sum_of(function(i) i$covered)
  signal <- rowSums(target %*% sigma * target)
  lapply(own, function(i) {
    slope <- rowSums(i$response * target %*% sigma) / sqrt(signal)
    error <- pmax(i$variance / slope^2 - spread, 0)
    cbind(value = ifelse(i$covered, i$value / slope, NA), error)
  })
}

# Step 5: the covariance over all the nodes, and the parameters. `paths` joins
# the nodes. The table was made at `noise`, and `first` is step 3's estimate.
reference_tree_side <- function(d, paths, table, sigma, noise, first) {
  weights <- d$width * diag(sigma) * sum(d$width * diag(sigma)) /
    sum(tcrossprod(d$width) * sigma^2)
  over <- function(p) p[1] * exp(-paths / p[3]) + diag(p[2], nrow(paths))
  columns <- aperm(simplify2array(table))
  composite <- function(point) {
    p <- c(exp(point[1]), point[2], exp(point[3:4]))
    nodes <- over(p)
    each <- vapply(seq_along(weights), FUN.VALUE = 0, function(j) {
      column <- columns[, , j]
      seen <- which(!is.na(column[, 1]))
      errors <- column[seen, 2] + min(column[seen, 2]) * (p[4] / noise - 1)
      inverse <- solve(nodes[seen, seen] + diag(errors))
      alpha <- inverse %*% column[seen, 1]
      squares <- sum(alpha * column[seen, 1]) - sum(alpha)^2 / sum(inverse)
      (log_det(inverse) - log(sum(inverse)) - squares) / 2
    })
    x <- p[4] / first$e
    sum(weights * each) + (log(x) - x - first$bend * (x - 1)^2) / 2
  }
  start <- c(0, 0.1, 0, log(first$e))
  best <- reference_peak(start, composite, lower = c(-9, 0, -4, -12))
  values <- c(exp(best[1]), best[2], exp(best[3:4]))
  excess <- values[1] * max(1 + 4 * expm1(-2 / values[3]), 0)
  root <- tcrossprod(exp(-paths[, d$taxa + 1] / values[3]))
  over <- over(values) - excess * root
  list(values = values, over = over, traits = sum(weights))
}

# Steps 6 and 7: each taxon's contrast with the rest, as a row, and the number
# of dimensions that it was seen in.
reference_contrasts <- function(d, fit, over, sigma) {
  precision <- diag(solve(over))
  own <- outer(d$taxon, d$taxon, "==") * sigma[d$knot, d$knot] * fit$p
  list(
    z = fit$r %*% sigma / sqrt(precision),
    seen = c(rowsum(rowSums(own), d$taxon)) / precision
  )
}

reference_scales <- function(q, n) {
  height <- function(point) {
    df <- 2 + exp(point[2])
    prior <- df * exp(point[1])
    sum(lgamma((n + df) / 2) - lgamma(df / 2) - n * log(prior) / 2) -
      sum((n + df) * log1p(q / prior)) / 2 -
      (point[1]^2 + (point[2] - log(mean(n) + 1))^2) / 18
  }
  best <- exp(reference_peak(c(0, 2), height))
  scales <- (best[1] * (best[2] + 2) + q) / (best[2] + n)
  pmax(scales, mean(scales))
}

# `y` has a row for each tip of the ultrametric `tree` of height 1, in order.
# Gives the estimates, the covariance along x, and every node's mean and sd.
reference_fit <- function(y, x, tree) {
  d <- reference_units(y, x)
  tips <- seq_len(d$taxa)
  paths <- ape::dist.nodes(tree)
  lower <- c(-5, -4, log(0.5), -12, -4, 0, -9)
  upper <- c(2, 1, log(16), 0, 10, 1, 9)
  height <- function(point, ...) reference_bound(point, d, ...)$value
  best <- c(-1, -1.5, 0.7, -4, 2, 0.5, 1)
  best <- reference_peak(best, height, lower = lower, upper = upper)
  first <- reference_bound(best, d)
  curvature <- diag(1 / 25, 7) - stats::optimHess(best, height, held = first)
  first$bend <- max(first$seen / solve(curvature)[4, 4] - 0.5, 0)
  given <- function(over, sigma, now) {
    mean <- reference_mean(d, over, sigma, now$e)
    fit <- reference_gaussian(d, over, sigma, now$e, mean)
    curve <- mean %*% colSums(fit$r)
    table <- reference_table(d, curve, sigma, now$spread, now$e)
    side <- reference_tree_side(d, paths, table, sigma, now$e, first)
    c(fit, list(mean = mean, side = side))
  }
  side <- given(diag(first$spread, d$taxa), first$sigma, first)$side

  over <- side$over[tips, tips]
  at_noise <- function(rest) append(rest, log(side$values[4]), 3)
  rest <- reference_peak(
    best[-4], function(rest) height(at_noise(rest), first),
    lower = lower[-4], upper = upper[-4]
  )
  now <- reference_bound(at_noise(rest), d, first)
  sigma <- now$sigma
  mean <- reference_mean(d, over, sigma, now$e)
  fit <- reference_gaussian(d, over, sigma, now$e, mean)
  sum <- now$kernel + d$taxa * sigma + sigma %*% fit$g %*% sigma
  own <- reference_contrasts(d, fit, over, sigma)
  leverage <- rowSums(own$z %*% solve(sum) * own$z)
  size <- sum(d$width * diag(sum))
  sigma <- sum / size
  over <- over * size / (now$w + d$taxa)
  fit <- given(over, sigma, now)

  z <- reference_contrasts(d, fit, over, sigma)$z
  q <- rowSums(z %*% solve(sigma) * z) / (1 - leverage)
  scales <- c(reference_scales(q, own$seen), rep(1, tree$Nnode))
  values <- fit$side$values
  over <- fit$side$over
  p <- reference_gaussian(d, over[tips, tips], sigma, now$e, fit$mean)$p
  node <- rep(seq_along(scales), length(x))
  knot <- rep(seq_along(x), each = length(scales))
  cross <- over[node, d$taxon] * sigma[knot, d$knot] + fit$mean[knot, d$knot]
  left <- diag(over)[node] * diag(sigma)[knot] + diag(fit$mean)[knot] -
    rowSums(cross %*% p * cross)
  sds <- d$unit * sqrt(values)
  list(
    estimates = c(sds[1], now$l * diff(range(x)), values[3], sds[c(2, 4)]),
    sigma = sigma, traits = fit$side$traits,
    mean = d$centre + d$unit * drop(cross %*% p %*% d$y),
    sd = d$unit * sqrt(left + (scales - 1) * pmax(left - now$e, 0))
  )
}
