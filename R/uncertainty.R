# The uncertainty of the parameters as a mixture of sigma points: the estimate,
# and two points on each axis of its covariance in the optimiser's coordinates.
# Each axis moves one coordinate, as far as its bounds allow, and the later ones
# by their regression on it. Coordinates near a bound therefore come first.
parameter_mixture <- function(fit) {
  if (is.null(fit$optimum)) {
    return(exactly(fit$values))
  }
  coordinates <- fit$coordinates
  centre <- fit$optimum$point
  covariance <- coordinate_covariance(fit$optimum$information)
  room <- pmin.int(centre - coordinates$lower, coordinates$upper - centre)
  sequence <- order(room / sqrt(diag(covariance)))
  axes <- chol.default(covariance[sequence, sequence, drop = FALSE])
  axes <- axes[, order(sequence), drop = FALSE] * sqrt(length(centre))
  moved <- function(axis, sign) {
    k <- sequence[axis]
    step <- sign * axes[axis, ]
    allowed <- clamp(step[k], coordinates$lower[k] - centre[k],
                     coordinates$upper[k] - centre[k])
    point <- clamp(centre + step * allowed / step[k], coordinates$lower,
                   coordinates$upper)
    coordinates_to_values(coordinates, point)$values
  }
  count <- length(centre)
  points <- .mapply(moved, list(rep(seq_len(count), each = 2L), c(-1, 1)), NULL)
  list(points = c(list(fit$values), points), weights = c(0, rep(1, 2L * count)))
}
