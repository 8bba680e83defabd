# Fewer curves than this say too little about their spread along x.
fewest_for_profile <- 5L

estimate_amplitude <- function(problem, spread) {
  taxa <- length(problem$measured)
  if (taxa < fewest_for_profile) {
    return(list(x = problem$x, value = rep(1, length(problem$x)), df = 0))
  }
  # Relatives repeat each other, so N curves count for fewer than N.
  profile <- variance_profile(
    problem$x,
    spread$squares,
    spread$df,
    curves = (taxa - 1)^0.7,
    spread$variogram
  )
  list(
    x = problem$x,
    value = sqrt(profile$shape),
    df = profile$df,
    period = loop_period(problem, problem$x)
  )
}

# Smooths the variance squares / count along x. Its logarithm is drawn towards a
# constant by the share of its variation that sampling so many independent
# `curves` would explain. Returns its `shape`, of mean 1, and the degrees of
# freedom of that.
variance_profile <- function(x, squares, count, curves, variogram) {
  bins <- min(length(x), 48L)
  own <- length(x) > 12L && stats::median(count) < 3
  place <- (if (own) smooth_ranks(x) else seq_along(x)) * bins / length(x)
  bin <- pmin.int(ceiling(place), bins)
  totals <- rowsum(cbind(squares, count, x, 1), bin, reorder = FALSE)
  centres <- totals[, 3L] / totals[, 4L]
  used <- unique(bin)
  apart <- abs(outer(used, used, "-")) + 1L
  width <- max(0.055 * curves^-0.2 * bins, 0.5)
  weights <- exp(-((apart - 1L) / width)^2 / 2)
  level <- smooth_log_variance(totals[, 1L], totals[, 2L], weights)

  # The sampling errors of two variances correlate as the square of the curves.
  steps <- (seq_len(bins) - 1L) * diff(range(centres)) / max(bins - 1L, 1L)
  link <- array(
    pmax.int(variogram_correlation(variogram, steps), 0)[apart]^2,
    dim(apart)
  )
  weights <- weights / rowSums(weights)
  scatter <- trigamma(curves / 2)
  common <- scatter * mean(link)
  chance <- sum((weights %*% link) * weights) / length(used)
  chance <- max(scatter * chance - common, 0)
  kept <- max(1 - chance / max(mean(level^2), 1e-300), 0)
  if (own) {
    level <- stats::spline(
      used - 0.5,
      level,
      xout = place,
      method = "natural"
    )$y
  } else if (bins < length(x)) {
    level <- stats::spline(centres, level, xout = x, method = "natural")$y
  }
  shape <- as.vector(exp(kept * level))
  list(
    shape = shape / mean(shape),
    df = kept * (sum(diag(weights)) - 1)
  )
}

# The logarithm of each bin's variance, about its mean. Where few curves were
# measured, the pooled variance makes up their number.
smooth_log_variance <- function(squares, count, weights) {
  seen <- drop(weights %*% count)
  lacking <- pmax.int(min(max(seen) / 4, 30) - seen, 0)
  smooth <- (drop(weights %*% squares) + lacking * sum(squares) / sum(count)) /
    (seen + lacking)
  level <- log(smooth + 1e-4 * mean(smooth))
  level - mean(level)
}

# Ranks as a smooth function of x. Taxa with their own x are often measured near
# the same few values, and a profile in plain ranks would jump at each of them.
smooth_ranks <- function(x) {
  knots <- x[evenly(length(x), 128L)]
  apart <- outer(knots, knots, "-") / stats::bw.nrd0(knots)
  share <- stats::approx(knots, rowMeans(stats::pnorm(apart)), x)$y
  1 + (length(x) - 1) * (share - share[[1L]]) / diff(range(share))
}
