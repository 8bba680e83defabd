# Curves as long data frames (`node`, `x`, `y`, and for a band `lower` and
# `upper`), and the layers that draw them, in panels and insets alike.

# The given rows of matrices that have a row per node and a column per x.
long_series <- function(node, x, rows, ...) {
  values <- lapply(list(...), function(m) c(t(m[rows, , drop = FALSE])))
  data.frame(
    node = rep(node[rows], each = ncol(..1)),
    x = row_positions(x, rows),
    values
  )
}

# The same for a result's bands. `node` numbers its rows.
band_series <- function(result, rows, node = seq_len(nrow(result$mean))) {
  long_series(
    node,
    result$x,
    rows,
    y = result$mean,
    lower = result$lower,
    upper = result$upper
  )
}

# The mean of all measurements at each x, smoothed if few curves share an x. The
# first column of `points` says which taxon each belongs to.
average_curve <- function(points) {
  x <- sort(unique(points$x))
  at <- match(points$x, x)
  count <- tabulate(at)
  y <- c(rowsum(points$y, at)) / count
  if (stats::median(count) < min(length(unique(points[[1L]])) / 2, 5)) {
    smooth <- stats::lowess(points$x, points$y, f = 0.25, iter = 0L)
    y <- smooth$y[match(x, smooth$x)]
  }
  data.frame(x = x, y = y)
}

# A prediction holds its `fit` unless all the taxa share a grid. This adds the
# `average` of their fitted curves, to which every taxon counts at every x.
with_fitted_average <- function(prediction) {
  fit <- prediction[["fit"]]
  if (is.null(fit)) {
    return(prediction)
  }
  problem <- member_problem(fit)
  nodes <- measured_nodes(problem)
  asked <- if (!is.matrix(prediction$x)) prediction$x
  fitted <- stats::predict(
    fit,
    nodes[evenly(length(nodes), 1000L)],
    sort(union(default_positions(problem), asked)),
    parameter_uncertainty = FALSE,
    scale = prediction[["scale"]] %||% "response"
  )
  average <- data.frame(x = fitted$x, y = unname(colMeans(fitted$mean)))
  average$channel <- fitted$channel
  replace(prediction, "average", list(average))
}

# The average curve of a prediction of one channel.
average_of <- function(prediction) {
  prediction[["average"]] %||% average_curve(observed_points(prediction))
}

# Takes `average` from a series, holding it level beyond its ends.
depart <- function(series, average) {
  level <- interpolate(list(x = average$x, value = average$y), series$x)
  for (column in intersect(c("y", "lower", "upper"), names(series))) {
    series[[column]] <- series[[column]] - level
  }
  series
}

# Sorts by x and keeps about `most` points of each curve: its ends, and the
# lowest and highest in each bin, so that no narrow peak is lost.
thin_series <- function(series, most, curve = series$node) {
  sorted <- order(curve, series$x)
  series <- series[sorted, ]
  size <- rle(as.integer(curve[sorted]))$lengths
  place <- sequence(size)
  size <- rep(size, size)
  bin <- cumsum((place - 1) %% ceiling(2 * size / most) == 0)
  by_height <- order(bin, series$y)
  extreme <- by_height[!duplicated(bin) | !duplicated(bin, fromLast = TRUE)]
  series[seq_along(place) %in% extreme | place == 1L | place == size, ]
}

# What is drawn for some `nodes` of a prediction: the `estimate` with its band,
# what was `observed`, and the `average` curve, over the prediction's span of x.
node_series <- function(prediction, nodes, departure) {
  points <- observed_points(prediction)
  average <- average_of(prediction)
  rows <- stats::na.omit(match(nodes, prediction$node))
  series <- list(
    estimate = band_series(prediction, rows, prediction$node),
    observed = points[points$node %in% nodes, ],
    average = data.frame(
      node = rep(nodes, each = nrow(average)),
      x = average$x,
      y = average$y
    )
  )
  series$estimate <- series$estimate[!is.na(series$estimate$y), ]
  span <- range(prediction$x, na.rm = TRUE)
  if (diff(span) > 0) {
    series <- lapply(series, function(part) {
      part[part$x >= span[[1L]] & part$x <= span[[2L]], ]
    })
  }
  if (departure) lapply(series, depart, average) else series
}

# The range of y to show. A band that is many times as wide as all the curves,
# as where the mean is extrapolated, runs off it instead of flattening them.
shown_range <- function(series) {
  curves <- range(unlist(lapply(series, `[[`, "y"), use.names = FALSE))
  estimate <- series$estimate
  width <- stats::median(estimate$upper - estimate$lower)
  most <- curves + c(-1, 1) * max(diff(curves) / 2, 2 * width, na.rm = TRUE)
  clamp(range(curves, estimate$lower, estimate$upper), most[[1L]], most[[2L]])
}

observed_points <- function(prediction) {
  curves <- prediction$curves
  data.frame(
    node = prediction$curve_node[curves$taxon],
    x = curves$x[curves$column],
    y = curves$y
  )
}

# One value for each node and x, so that a line through them does not zigzag.
pool_replicates <- function(series) {
  cell <- data.table::frank(series[c("node", "x")], ties.method = "dense")
  series$y <- stats::ave(series$y, cell)
  series[!duplicated(cell), ]
}

# Whether each row is the only one of its curve, and so can make no line.
is_lone <- function(curve) {
  !duplicated(curve) & !duplicated(curve, fromLast = TRUE)
}

# The curve of each row: a node or an individual has one in each channel.
series_curves <- function(series) {
  keys <- intersect(c("node", "taxon", "individual", "channel"), names(series))
  data.table::frank(series[keys], ties.method = "dense")
}

# Lines, and a point for each curve of one value. `mapping` must set the group.
line_layers <- function(
  series,
  mapping,
  curve = NULL,
  linewidth,
  ...,
  geom = ggplot2::geom_line
) {
  lone <- is_lone(curve %||% series_curves(series))
  list(
    if (!all(lone)) {
      geom(mapping, series[!lone, ], linewidth = linewidth, ...)
    },
    if (any(lone)) {
      ggplot2::geom_point(mapping, series[lone, ], size = 2.5 * linewidth, ...)
    }
  )
}

# The same in one colour, with a curve for each node.
node_lines <- function(series, colour, width = 0.5) {
  mapping <- ggplot2::aes(group = .data$node)
  line_layers(series, mapping, linewidth = width, colour = colour)
}

band_layer <- function(series, colour = plot_colours[["estimate"]]) {
  mapping <- ggplot2::aes(
    ymin = .data$lower,
    ymax = .data$upper,
    group = .data$node
  )
  if (all(is_lone(series_curves(series)))) {
    ggplot2::geom_linerange(
      mapping,
      series,
      colour = colour,
      alpha = 0.35,
      linewidth = 1.2
    )
  } else {
    ggplot2::geom_ribbon(mapping, series, fill = colour, alpha = 0.22)
  }
}

# Draws the result of node_series(), what was observed as `dots` or as lines.
series_layers <- function(series, prediction, linewidth, dots) {
  as_role <- function(role) ggplot2::aes(group = .data$node, colour = !!role)
  draw <- function(role, scale) {
    line_layers(series[[role]], as_role(role), linewidth = scale * linewidth)
  }
  observed <- series$observed
  list(
    band_layer(series$estimate),
    draw("average", 0.6),
    if (!dots) draw("observed", 0.9),
    draw("estimate", 1),
    if (dots && nrow(observed) > 0L) {
      ggplot2::geom_point(
        as_role("observed"),
        observed,
        shape = 16,
        size = max(0.4, min(1.4, 6 / sqrt(max(table(observed$node)))))
      )
    },
    role_scale(prediction)
  )
}

role_scale <- function(prediction) {
  what <- if (inherits(prediction, "pgp_loo")) "Prediction" else "Estimate"
  labels <- c(
    estimate = paste0(
      what,
      ", ",
      format(100 * prediction$level),
      if (prediction$band == "pointwise") "% band" else "%\nsimultaneous band"
    ),
    observed = "Observed",
    average = "Average"
  )
  ggplot2::scale_colour_manual(
    NULL,
    values = plot_colours,
    breaks = names(labels),
    labels = labels,
    guide = ggplot2::guide_legend(order = 2L)
  )
}
