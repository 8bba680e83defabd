# Simulation at the points of a fit on a reduced basis. The union of the taxa's
# positions grows with their number, so no curve is drawn along all of it.

# Turns heritable `draws` (set, taxon, knots with the channels side by side)
# into a row for each set and a column for each point, with the smooth terms of
# taxa and of individuals added.
from_knots <- function(draws, problem, values) {
  count <- nrow(draws)
  matched <- matched_points(problem$curves)
  points <- lapply(problem_points(problem), `[`, matched[, 1L])
  x <- problem$x[points$position]
  weights <- knot_weights(problem, values)[points$position, , drop = FALSE]
  individual <- point_individuals(problem$curves)[matched[, 1L]]
  sd <- engine_values(values)
  own <- mixed_draws(problem$channels, function() {
    unit_terms(
      problem$model,
      values,
      sd[["specific"]],
      points$taxon,
      x,
      count
    ) +
      unit_terms(problem$model, values, sd[["within"]], individual, x, count)
  })
  result <- matrix(0, count, length(matched))
  for (channel in seq_len(ncol(matched))) {
    total <- own[, (channel - 1L) * length(x) + seq_along(x), drop = FALSE]
    for (knot in seq_len(ncol(weights))) {
      total <- total +
        draws[, points$taxon, (channel - 1L) * ncol(weights) + knot] *
          rep(weights[, knot], each = count)
    }
    result[, matched[, channel]] <- total
  }
  result
}

# `count` draws (rows) at each point of a smooth term of size `sd`, which is
# independent between units.
unit_terms <- function(model, values, sd, unit, x, count) {
  terms <- matrix(0, count, length(x))
  values[["within"]] <- sd
  if (sd > 0) {
    for (points in split(seq_along(x), unit)) {
      terms[, points] <- individual_terms(model, values, count, x[points])
    }
  }
  terms
}
