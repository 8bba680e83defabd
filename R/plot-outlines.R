# Two channels drawn against each other, at equal scales. In an outline's
# series `x` and `y` are the two channels, and the rows follow the position.

# The kernel's `period`, or else one turn of `curves` that trace closed shapes.
outline_period <- function(curves, period = NULL) {
  if (!is.null(period) || is.null(closed_outlines(curves))) {
    return(period)
  }
  x <- measured_positions(curves)
  diff(range(x)) + mean(diff(x))
}

# The same for a member of a result.
member_period <- function(member) {
  problem <- member_problem(member)
  outline_period(problem$curves, problem$model$kernel$period)
}

check_outline_options <- function(channels, departure, free_y = FALSE) {
  asked <- c("departure", "free_y")[c(departure, free_y)]
  if (length(asked) > 0L && is_outline(channels)) {
    abort(
      "argument",
      "An outline has no {.arg {asked}}. Name one {.arg channel}."
    )
  }
}

# The outlines in a `series` that has a `channel`, with one for each `node`.
traced_series <- function(series, channels, period) {
  parts <- lapply(channels, function(own) series[series$channel == own, ])
  join_channels(parts[[1L]], parts[[2L]], period)
}

# What node_series() gives, for outlines.
joined_series <- function(prediction, channels, nodes) {
  parts <- lapply(channels, function(channel) {
    series <- node_series(one_channel(prediction, channel), nodes, FALSE)
    series$observed <- pool_replicates(series$observed)
    series
  })
  Map(
    join_channels,
    parts[[1L]],
    parts[[2L]],
    MoreArgs = list(period = prediction$period)
  )
}

# The same, and the `band` as polygons.
outline_series <- function(prediction, channels, nodes) {
  series <- joined_series(prediction, channels, nodes)
  series$band <- band_polygons(series$estimate)
  series
}

# Each point's distance from the centre of its outline, from its two channels.
outline_radii <- function(first, second) {
  both <- merge(first, second, by = c("node", "x"), suffixes = 1:2)
  squares <- function(y) (y - stats::ave(y, both$node))^2
  both$y <- sqrt(squares(both$y1) + squares(both$y2))
  both[c("node", "x", "y")]
}

# Pairs the points that both channels have. `x_reach` and `y_reach` are the
# half-widths of any bands.
join_channels <- function(first, second, period) {
  both <- merge(first, second, by = c("node", "x"), suffixes = 1:2)
  joined <- data.frame(node = both$node, at = both$x, x = both$y1, y = both$y2)
  if (!is.null(both$upper1)) {
    joined$x_reach <- both$upper1 - both$y1
    joined$y_reach <- both$upper2 - both$y2
  }
  joined[outline_order(joined$node, joined$at, period), ]
}

# Rows in the order of drawing, at most 300 for each `curve`. One that goes
# round the period, with no longer a step to its start than twice its longest,
# ends at its first point.
outline_order <- function(curve, at, period) {
  sorted <- order(at)
  as.integer(unlist(lapply(split(sorted, curve[sorted]), function(rows) {
    steps <- diff(at[rows])
    closed <- !is.null(period) && period - sum(steps) <= 2 * max(steps, 0)
    c(rows[evenly(length(rows), 300L)], if (closed) rows[[1L]])
  })))
}

# Each point's two bands are the axes of an ellipse. A `piece` is the hull of
# two neighbours' ellipses, and the pieces make a sleeve about the outline.
band_polygons <- function(estimate) {
  angle <- seq_len(16L) * pi / 8
  x <- estimate$x + outer(estimate$x_reach, cos(angle))
  y <- estimate$y + outer(estimate$y_reach, sin(angle))
  first <- seq_len(nrow(estimate))
  second <- first + duplicated(estimate$node, fromLast = TRUE)
  x <- cbind(x, x[second, , drop = FALSE])
  y <- cbind(y, y[second, , drop = FALSE])
  hulls <- lapply(first, function(row) grDevices::chull(x[row, ], y[row, ]))
  corners <- cbind(rep(first, lengths(hulls)), as.integer(unlist(hulls)))
  data.frame(
    node = estimate$node[corners[, 1L]],
    piece = corners[, 1L],
    x = x[corners],
    y = y[corners]
  )
}

outline_layers <- function(series, prediction, linewidth) {
  path <- function(role, scale) {
    if (nrow(series[[role]]) > 0L) {
      ggplot2::geom_path(
        ggplot2::aes(group = .data$node, colour = !!role),
        series[[role]],
        linewidth = scale * linewidth,
        lineend = "round"
      )
    }
  }
  # Opaque, since the pieces overlap.
  tint <- grDevices::colorRampPalette(c("white", plot_colours[["estimate"]]))
  list(
    ggplot2::geom_polygon(
      ggplot2::aes(group = .data$piece),
      series$band,
      fill = tint(5L)[[2L]],
      colour = tint(5L)[[2L]],
      linewidth = 0.1
    ),
    path("average", 0.6),
    path("estimate", 1),
    path("observed", 0.8),
    role_scale(prediction)
  )
}

outline_panels <- function(prediction, channels, nodes, titles) {
  series <- outline_series(prediction, channels, nodes)
  series <- lapply(series, in_panels, nodes)
  outline_canvas(titles, channels) + outline_layers(series, prediction, 0.5)
}

outline_canvas <- function(titles, channels) {
  panel_canvas(titles, channels[[2L]]) +
    ggplot2::labs(x = channels[[1L]]) +
    ggplot2::coord_fixed()
}

# The width over the height of a box that suits the outlines.
outline_aspect <- function(prediction, channels) {
  extents <- vapply(
    channels,
    function(channel) {
      part <- one_channel(prediction, channel)
      diff(range(part$lower, part$upper, part$curves$y))
    },
    0
  )
  aspect <- (extents[[1L]] + 1e-300) /
    (extents[[2L]] + 1e-300) *
    inset_share[["y"]] /
    inset_share[["x"]]
  clamp(aspect, 0.8, 2.5)
}

# Ranges of x and y that hold all the `series` and have the proportions of
# `room`, a width and a height.
equal_limits <- function(series, room) {
  ranges <- lapply(c(x = "x", y = "y"), function(column) {
    range(unlist(lapply(series, `[[`, column), use.names = FALSE))
  })
  scale <- max(vapply(ranges, diff, 0) / room)
  Map(
    function(range, room) mean(range) + c(-0.5, 0.5) * scale * room,
    ranges,
    room
  )
}
