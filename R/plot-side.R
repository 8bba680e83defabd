# The column of panels beside a heat map, and their marks on the tree.

most_side_panels <- 8L

# Up to `most` of `nodes`, from the top of the figure down. Each in turn is the
# one whose clade differs by the most tips from nothing, and from every clade
# already taken that it holds or is part of.
telling_nodes <- function(layout, nodes, most) {
  first <- layout$first[nodes]
  size <- layout$tips[nodes]
  novelty <- as.double(size)
  for (turn in seq_len(min(most, length(nodes)))) {
    best <- which.max(novelty)
    nested <- first < first[best] + size[best] & first[best] < first + size
    novelty[nested] <- pmin(novelty, abs(size - size[best]))[nested]
    novelty[best] <- -Inf
  }
  taken <- nodes[novelty == -Inf]
  taken[order(-layout$y[taken])]
}

mark_layer <- function(layout, nodes) {
  if (length(nodes) > 0L) {
    ggplot2::geom_label(
      ggplot2::aes(label = .data$label),
      data.frame(layout[nodes, c("x", "y")], label = nodes),
      size = 6 / ggplot2::.pt,
      colour = plot_colours[["estimate"]],
      label.padding = ggplot2::unit(1, "pt"),
      label.r = ggplot2::unit(1, "pt")
    )
  }
}

# The `layers` of a box for each of `nodes` between the `edges`, and the ticks
# of their axes.
side_panels <- function(prediction, nodes, departure, channels, edges) {
  if (length(nodes) == 0L) {
    return(NULL)
  }
  height <- 1 / max(length(nodes), 3L)
  bottom <- height * (length(nodes) - seq_along(nodes))
  boxes <- data.frame(
    node = nodes,
    xmin = edges[[1L]],
    xmax = edges[[2L]],
    ymin = bottom,
    ymax = bottom + height * 0.94
  )
  size <- c(diff(edges), height * 0.94)
  filling <- inset_filling(prediction, channels, boxes, size, departure, 0.4)
  inner <- function(from, size, axis) {
    from + size * (inset_margin + c(0, inset_share[[axis]]))
  }
  heads <- data.frame(
    x = edges[[1L]] + 0.005,
    y = boxes$ymax,
    label = node_titles(prediction, nodes),
    room = diff(edges) - 0.01
  )
  list(
    layers = list(
      frame_layer(boxes),
      filling$layers,
      fitted_text_layer(heads, 7, drop = 1.5, vjust = 1)
    ),
    x_ticks = axis_ticks(filling$limits$x, inner(edges[[1L]], size[[1L]], "x")),
    y_ticks = do.call(rbind, lapply(bottom, function(from) {
      axis_ticks(filling$limits$y, inner(from, size[[2L]], "y"))
    }))
  )
}

# About three, within `range`.
round_values <- function(range) {
  for (count in 2:7) {
    values <- pretty(range, count)
    values <- values[values >= range[[1L]] & values <= range[[2L]]]
    if (length(values) > 2L) break
  }
  if (length(values) > 4L) values[c(TRUE, FALSE)] else values
}

# Round values in `range`, and where they fall if it spans the `edges`.
axis_ticks <- function(range, edges) {
  values <- round_values(range)
  data.frame(
    at = rescaled(values, edges, range),
    label = format(values, trim = TRUE)
  )
}
