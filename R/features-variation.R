#' Split the variation into height, position and width
#'
#' Do the species' curves differ by being higher or lower, further left or
#' right, or wider or narrower? This gives the share of their variation that
#' each of those accounts for. For thermal performance they are the
#' faster-slower, hotter-colder and generalist-specialist variation of Izem and
#' Kingsolver (2005). It suits curves with a peak or a rise, and means little
#' for outlines.
#'
#' We work out how the mean curve changes if it is raised or scaled up, shifted
#' along x, or stretched about its centre. Each taxon's departure from the mean
#' curve is then regressed on those changes. A part's share is its covariance
#' with the whole departure, divided by the variance of that departure. Whatever
#' is left is `"other"`. That share is large if the curves' peaks lie far apart
#' compared with their widths, since a small shift of the mean curve cannot then
#' describe them.
#'
#' The shares describe the taxa that you measured. Their intervals come from
#' random draws of the curves. So they show how well those curves are known, and
#' not how the shares would differ in other taxa.
#'
#' @inheritParams pgp_features
#' @param x A `pgp_variation`.
#' @param xlab,ylab Strings: the axes' titles, or `NULL`.
#' @param ... Unused.
#' @return A data frame of class `pgp_variation`, with the columns `part`,
#'   `share`, `lower` and `upper`. The shares add up to 1. `plot()` returns a
#'   ggplot with a panel for each part, which shows the mean curve and how it
#'   moves by two of that part's standard deviations.
#' @references Izem, R. and Kingsolver, J. G. (2005) Variation in continuous
#'   reaction norms: quantifying directions of biological interest. *The
#'   American Naturalist* 166, 277.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' optimum <- 25 + ape::rTraitCont(tree, sigma = 1.5)
#' x <- seq(10, 40, by = 3)
#' y <- exp(-(outer(optimum, x, "-") / 8)^2) + rnorm(330, sd = 0.02)
#'
#' variation <- pgp_variation(pgp_fit(as_curves(y, x), tree))
#' variation
#' plot(variation)
#' @export
pgp_variation <- function(fit, level = 0.95, n_draws = 200) {
  fit <- checked_result(fit)
  check_level(level)
  n_draws <- check_count(n_draws)
  nodes <- taxon_nodes(fit, 3L)
  x <- spline_positions(fit)
  estimate <- predict_at(fit, nodes, x)
  directions <- mean_directions(estimate)
  widths <- column_widths(estimate)
  split_of <- function(curves) split_variation(curves, directions, widths)
  shares <- map_draws_at(fit, nodes, x, n_draws, function(draws) {
    t(apply(draws$draws, 1L, function(curves) split_of(curves)$shares))
  })
  shares <- do.call(rbind, shares)
  ends <- column_intervals(shares, level)
  share <- colMeans(shares)
  parts <- split_of(estimate$mean)$parts
  structure(
    data.frame(
      part = c(names(directions), "other"),
      share = share,
      lower = pmin(ends$lower, share),
      upper = pmax(ends$upper, share)
    ),
    modes = curve_moves(estimate, leading_moves(parts), fit),
    level = level,
    class = c("pgp_variation", "data.frame")
  )
}

#' @export
print.pgp_variation <- function(x, ...) {
  print_intervals(x, "Each part's share of the variation between the taxa")
}

# The nodes of a result's measured taxa, of which there must be so many.
taxon_nodes <- function(fit, least) {
  curves <- result_curves(fit)
  measured <- has_points(curves)
  if (sum(measured) < least) {
    abort("design", "This needs at least {least} taxa with curves.")
  }
  match_taxa(curves$taxa, result_phylo(fit))[measured]
}

# The mean of the `estimate`'s curves, with a row of `moves` for each way in
# which they vary, by one standard deviation.
curve_moves <- function(estimate, moves, fit) {
  list(
    mean = colMeans(estimate$mean),
    moves = moves,
    limits = curve_limits(fit),
    x = estimate$x,
    channel = estimate$channel,
    period = estimate$period
  )
}

# The least and the greatest value that the fit's curves can take.
curve_limits <- function(fit) {
  family <- result_family(fit)
  limits <- c(-Inf, Inf)
  if (has_link(family)) inverse_link(family, limits) else limits
}

# The columns along which each part moves the mean curve. Channels that share
# their x move together. The centre of a stretch is the one about which it
# shifts nothing.
mean_directions <- function(estimate) {
  mean <- unname(colMeans(estimate$mean))
  x <- estimate$x
  slope <- double(length(x))
  columns <- ordered_columns(estimate)
  for (own in columns) {
    slope[own] <- mean[own] %*% spline_weights(x[own], x[own], estimate$period)
  }
  each <- vapply(columns, function(own) seq_along(x) %in% own, x > 0)
  grids <- lapply(columns, function(own) x[own])
  together <- each %*% outer(match(grids, grids), seq_along(grids), `==`)
  steepness <- together * column_widths(estimate) * slope^2
  centres <- colSums(steepness * x) / (colSums(steepness) + 1e-300)
  list(
    height = cbind(each, together * mean),
    position = together * slope,
    width = together * outer(x, centres, `-`) * slope
  )
}

# Parts may overlap, so one's covariance with the whole can fall below zero.
split_variation <- function(curves, directions, widths) {
  root <- sqrt(widths)
  departures <- root * (t(curves) - colMeans(curves))
  basis <- root * do.call(cbind, directions)
  weights <- qr.coef(qr(basis), departures)
  weights[is.na(weights)] <- 0
  part <- rep(seq_along(directions), vapply(directions, ncol, 0L))
  parts <- lapply(split(seq_along(part), part), function(own) {
    basis[, own, drop = FALSE] %*% weights[own, , drop = FALSE]
  })
  parts <- c(parts, list(departures - basis %*% weights))
  sizes <- vapply(parts, function(own) sum(own * departures), 0)
  list(
    shares = unname(proportions(pmax(sizes, 0))),
    parts = lapply(parts, `/`, root)
  )
}

# Each part has a column for each taxon. Gives its first principal component.
leading_moves <- function(parts) {
  moves <- lapply(parts, function(part) {
    first <- svd(part, 1L, 0L)
    upright(first$u)[, 1L] * first$d[[1L]] / sqrt(ncol(part) - 1)
  })
  do.call(rbind, moves)
}

# Columns whose signs are arbitrary, each with its largest entry positive.
upright <- function(columns) {
  largest <- cbind(max.col(t(abs(columns)), "first"), seq_len(ncol(columns)))
  columns * rep(ifelse(columns[largest] < 0, -1, 1), each = nrow(columns))
}
