# The cells of a heat map of the tips' curves, and their colours.

holds_tips <- function(prediction, layout) {
  all(which(layout$tip) %in% prediction$node)
}

# The tips' curves: as predicted if all of them were, and otherwise as observed.
# An outline becomes its distance from its own centre.
tip_points <- function(prediction, layout, channels, departure) {
  points <- lapply(channels %||% list(NULL), function(channel) {
    part <- one_channel(prediction, channel)
    points <- if (holds_tips(part, layout)) {
      rows <- match(which(layout$tip), part$node)
      long_series(part$node, part$x, rows, y = part$mean)
    } else {
      pool_replicates(observed_points(part))
    }
    points[!is.na(points$y), ]
  })
  outline <- length(points) == 2L
  points <- if (outline) do.call(outline_radii, points) else points[[1L]]
  if (outline) {
    depart(points, average_curve(points))
  } else if (departure) {
    depart(points, average_of(one_channel(prediction, channels)))
  } else {
    points
  }
}

# A regular grid of `cells` between the `edges`, with a row for each tip or for
# 1,000 of them, and the `range` of x that it covers. A cell takes its curve's
# nearest point, unless it lies in a gap.
heat_cells <- function(points, layout, edges) {
  grid <- sort(unique(points$x))
  steps <- if (length(grid) > 1L) diff(grid) else 1
  range <- range(grid) + c(-steps[[1L]], steps[[length(steps)]]) / 2
  even <- diff(range(steps)) <= 1e-6 * max(steps)
  count <- if (even && length(grid) %in% 2:240) length(grid) else 240L
  centres <- function(ends, count) {
    ends[[1L]] + diff(ends) * (seq_len(count) - 0.5) / count
  }
  at <- centres(range, count)
  on_grid <- grid[nearest_index(at, grid)]
  tips <- order(layout$first[layout$tip])
  ranks <- centres(c(0, length(tips)), clamp(length(tips), 2, 1000))
  tips <- tips[ceiling(ranks)]
  points <- points[order(points$x), ]
  rows <- split(seq_len(nrow(points)), match(points$node, tips))
  values <- matrix(NA_real_, count, length(tips))
  for (row in names(rows)) {
    x <- points$x[rows[[row]]]
    near <- nearest_index(at, x)
    reach <- max(stats::median(diff(x)) / 2, 0, na.rm = TRUE)
    covered <- x[near] == on_grid | abs(x[near] - at) <= reach
    values[covered, as.integer(row)] <- points$y[rows[[row]]][near[covered]]
  }
  cells <- expand.grid(x = centres(edges, count), y = ranks / sum(layout$tip))
  cells$value <- c(values[, match(tips, tips)])
  list(cells = cells, range = range)
}

# The most extreme 1% of the cells take the end colours, so that one odd curve
# does not wash out the rest.
heat_scale <- function(values, title, centred) {
  limits <- stats::quantile(values, c(0.005, 0.995), TRUE, names = FALSE)
  limits[is.na(limits)] <- 0
  ggplot2::scale_fill_gradientn(
    title,
    colours = if (centred) {
      unname(c(plot_colours["estimate"], "white", plot_colours["observed"]))
    } else {
      grDevices::hcl.colors(9L, "viridis")
    },
    limits = if (centred) c(-1, 1) * max(abs(limits)) else limits,
    oob = function(values, range) clamp(values, range[1L], range[2L]),
    na.value = "grey85",
    # A label at the bar's end would run off the figure.
    breaks = function(ends) round_values(ends + c(0.08, -0.08) * diff(ends)),
    guide = colour_bar()
  )
}
