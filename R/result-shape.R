# Curves that are known to rise, to fall or to have one peak. They are projected
# on their shape on the link scale, since every link keeps a shape.

result_shape <- function(result) {
  member_problem(members(result)$reference)$model[["shape"]]
}

# The bands that a verb on `fit` returns, from those on the link scale.
reported_bands <- function(bands, fit, scale) {
  member <- members(fit)$reference
  shape <- if (scale == "response") member[["model"]][["shape"]]
  linked <- scale == "response" && has_link(family_of(member))
  if (inherits(bands, "pgp_slopes") && (linked || !is.null(shape))) {
    abort("argument", "These pooled slopes need {.code scale = \"link\"}.")
  }
  bands <- shaped_bands(bands, shape)
  if (!on_grid_route(weight_fits(member)[[1L]][["problem"]])) {
    # The readings' own average would follow whoever was measured at each x.
    bands$fit <- member
  }
  bands_on_scale(bands, family_of(member), scale)
}

# `table` has the columns of `curves`, and `sd` a row for each run of its rows.
# Each cell counts by its precision and by the width of x that it stands for.
projected <- function(table, sd, curves, shape) {
  for (own in ordered_columns(curves)) {
    widths <- if (is.matrix(curves$x)) 1 else position_widths(curves$x[own])
    spread <- sd[, own, drop = FALSE]
    spread <- spread / max(spread, 1e-300, na.rm = TRUE)
    weights <- rep(widths, each = nrow(sd)) / (spread^2 + 1e-8)
    values <- table[, own, drop = FALSE]
    table[, own] <- engine_with_shape(values, weights, shape)
  }
  table
}

# Isotonic regression keeps the order of two curves, but their peaks may differ.
# The band of a new reading only follows its mean.
shaped_bands <- function(bands, shape) {
  if (is.null(shape)) {
    return(bands)
  }
  project <- function(table) projected(table, bands$sd, bands, shape)
  mean <- project(bands$mean)
  if (identical(bands[["type"]], "observation")) {
    bands$lower <- bands$lower + mean - bands$mean
    bands$upper <- bands$upper + mean - bands$mean
  } else {
    bands$lower <- pmin(project(bands$lower), mean)
    bands$upper <- without_valleys(pmax(project(bands$upper), mean), bands)
  }
  replace(bands, c("mean", "shape"), list(mean, shape))
}

without_valleys <- function(table, curves) {
  fill <- function(y) pmin(cummax(y), rev(cummax(rev(y))))
  for (own in ordered_columns(curves)) {
    table[, own] <- t(apply(table[, own, drop = FALSE], 1L, fill))
  }
  table
}

# A difference has no shape, and stays as its test saw it.
shaped_groups <- function(groups, shape) {
  if (is.null(shape)) {
    return(groups)
  }
  own <- !groups$difference
  parts <- lapply(groups[band_parts], function(table) table[own, ])
  columns <- groups[intersect(c("x", "channel"), names(groups))]
  shaped <- shaped_bands(c(parts, columns), shape)
  for (part in c("mean", "lower", "upper")) {
    groups[[part]][own, ] <- shaped[[part]]
  }
  replace(groups, "shape", shape)
}

shaped_draws <- function(draws, shape, sd = matrix(1, 1L, length(draws$x))) {
  if (!is.null(shape)) {
    table <- matrix(draws$draws, ncol = length(draws$x))
    draws$draws[] <- projected(table, sd, draws, shape)
  }
  draws
}

# The curves at the measured points, as fitted() gives them.
reported_points <- function(result) {
  if (is.null(result_shape(result))) {
    return(fitted_points(result))
  }
  curves <- result_curves(result)
  x <- usual_positions(result)
  measured <- has_points(curves)
  mean <- stats::predict(result, curves$taxa[measured], x)$mean
  table_at_points(mean, x, curves, cumsum(measured))
}
