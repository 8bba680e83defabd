# Arithmetic that knows nothing of the model.

# Up to `most` of the indices 1 to `count`, evenly spaced, with both ends.
evenly <- function(count, most) {
  round(seq(1, count, length.out = min(count, most)))
}

# Linear between the profile's positions, and constant beyond them, unless the
# profile has a `period`.
interpolate <- function(profile, x) {
  if (isTRUE(profile$period > 0)) {
    first <- profile$x[1L]
    x <- first + (x - first) %% profile$period
    profile <- list(
      x = c(profile$x, first + profile$period),
      value = c(profile$value, profile$value[1L])
    )
  }
  if (identical(x, profile$x)) {
    profile$value
  } else if (length(profile$x) == 1L) {
    rep(profile$value, length(x))
  } else {
    stats::approx(profile$x, profile$value, x, rule = 2L, ties = "ordered")$y
  }
}

# The rows of `curves`, which lie on the increasing `grid`, at other positions.
interpolate_rows <- function(curves, grid, x) {
  if (identical(x, grid)) {
    return(curves)
  }
  place <- interpolate(list(x = grid, value = seq_along(grid)), x)
  share <- rep(place - floor(place), each = nrow(curves))
  (1 - share) *
    curves[, floor(place), drop = FALSE] +
    share * curves[, ceiling(place), drop = FALSE]
}

# Adds lists of the same shape, element by element.
sum_of_lists <- function(lists) {
  Reduce(function(a, b) Map(`+`, a, b), lists)
}

is_positive_definite <- function(covariance) {
  all(is.finite(covariance)) &&
    all(diag(covariance) > 0) &&
    min(eigen(stats::cov2cor(covariance), TRUE, TRUE)$values) > 1e-10
}

# The probabilities at the two ends of an interval.
interval_tails <- function(level) {
  (1 + c(-1, 1) * check_level(level)) / 2
}

# How many standard deviations a normal interval reaches to each side.
normal_reach <- function(level) {
  stats::qnorm((1 + level) / 2)
}

# `items` cut into runs of `size`, as a list.
in_batches <- function(items, size) {
  unname(split(items, (seq_along(items) - 1L) %/% max(size, 1)))
}

# Keeps the names of `x`, and is several times as quick as pmin(pmax()).
clamp <- function(x, lower, upper) {
  x[] <- pmin.int(pmax.int(x, lower), upper)
  x
}

# Where `values` fall if the `limits` span the `edges`.
rescaled <- function(values, edges, limits = range(values)) {
  span <- diff(limits)
  share <- if (span > 0) (values - limits[[1L]]) / span else 0 * values + 0.5
  edges[[1L]] + share * diff(edges)
}

# For each of `at`, the place of the nearest of the increasing `x`.
nearest_index <- function(at, x) {
  findInterval(at, x[-1L] - diff(x) / 2) + 1L
}

# The share of the range that each of the increasing `x` stands for.
position_widths <- function(x) {
  steps <- diff(x)
  proportions(c(steps, 0) + c(0, steps) + 1e-12 * sum(steps) + 1e-300)
}

# The median and the ends of an interval for each column, as a data frame.
column_intervals <- function(draws, level) {
  chances <- c(0.5, interval_tails(level))
  limits <- apply(draws, 2L, stats::quantile, chances, TRUE, FALSE)
  limits <- unname(limits)
  data.frame(median = limits[1L, ], lower = limits[2L, ], upper = limits[3L, ])
}

unit_columns <- function(columns) {
  sweep(columns, 2L, sqrt(colSums(columns^2)) + 1e-100, "/")
}

# The left singular vectors of `columns`, but for any that are rounding error
# beside that `size`.
column_basis <- function(columns, size = max(abs(columns))) {
  if (ncol(columns) == 0L) {
    return(columns)
  }
  parts <- svd(columns, nv = 0L)
  parts$u[, parts$d > 1e-7 * size, drop = FALSE]
}
