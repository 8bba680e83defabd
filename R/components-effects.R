# A mean curve is its least-squares curve, plus the basis times what the tree
# makes of it in each weight. Outside the basis it keeps its least-squares
# error.

# nolint start: object_name_linter. The generics are in other files.
#' @export
mean_curves.pgp_components <- function(
  member,
  rows,
  whole,
  x,
  level,
  band,
  uncertain
) {
  request <- measured_request(member, x)
  of_weight <- function(fit) {
    mean_curves(fit, rows, whole, 0, level, "pointwise", uncertain)
  }
  each <- lapply(member$fits, of_weight)
  weights <- gather_weights(each)
  spread <- sqrt(rowSums(least_squares_root(request, rows)^2))
  mean <- rows %*% request$mean + weights$mean %*% request$basis
  sd <- sqrt(
    weights$sd^2 %*% request$basis^2 + spread^2 %o% left_out_variance(request)
  )
  dimnames(mean) <- dimnames(sd) <-
    list(NULL, column_names(request$problem, request$x))
  draw <- function(request, batch, count) {
    own <- rep(batch, each = count)
    slopes <- weights$sd[own, , drop = FALSE]
    errors <- (slopes * stats::rnorm(length(slopes))) %*% request$basis +
      spread[own] * draw_left_out(request, length(own))
    in_sds(array(errors, c(count, length(batch), ncol(sd))), sd[batch, ])
  }
  request$distinct <- seq_along(spread)
  bands <- new_bands(mean, sd, normal_reach(level))
  bands <- with_band(bands, band, request, level, draw)
  root <- Reduce(`|`, lapply(each, `[[`, "root"))
  as_means(bands, rows, request, root, level, band)
}

#' @export
mean_draws.pgp_components <- function(
  member,
  rows,
  whole,
  x,
  count,
  uncertain
) {
  request <- measured_request(member, x)
  weights <- lapply(member$fits, mean_draws, rows, whole, 0, count, uncertain)
  weights <- matrix(unlist(weights), ncol = length(weights))
  own <- rep(seq_len(nrow(rows)), each = count)
  draws <- cbind(weights, rows[own, , drop = FALSE]) %*%
    rbind(request$basis, request$mean)
  for (slope in asplit(least_squares_root(request, rows), 2L)) {
    draws <- draws + kronecker(cbind(slope), draw_left_out(request, count))
  }
  array(draws, c(count, nrow(rows), length(x)))
}
# nolint end

# A root of the covariance between the least-squares curves at `rows`, at a
# residual variance of 1.
least_squares_root <- function(request, rows) {
  rows %*% solve(qr.R(qr(request$problem$design)))
}
