# The tree beside a heat map of the tips' curves, their names, and a column of
# panels for some ancestors. All share one pair of axes, from 0 to 1.

# Above this many tips, boxes would hide the tree.
most_boxed_tips <- 25L

# `nodes` may get a panel, and all of them do if the user `named` them.
plot_heatmap <- function(prediction, nodes, named, departure, channels, axes) {
  layout <- tree_layout(prediction$tree)
  wanted <- if (named) nodes else nodes[!layout$tip[nodes]]
  shown <- telling_nodes(layout, wanted, if (named) most_side_panels else 5L)
  columns <- heatmap_columns(sum(layout$tip), length(shown) > 0L)
  outline <- is_outline(channels)
  points <- tip_points(prediction, layout, channels, departure)
  heat <- heat_cells(points, layout, columns$heat)
  side <- side_panels(prediction, shown, departure, channels, columns$panels)
  span <- layout
  span[c("x", "reach")] <- layout[c("x", "reach")] * columns$tree[[2L]]
  height <- max(node_depths(prediction$tree))
  x_ticks <- rbind(
    # A tick at the tips would be read as the heat map's.
    axis_ticks(c(0, 0.85 * height), 0.85 * columns$tree),
    axis_ticks(heat$range, columns$heat),
    side$x_ticks
  )
  along <- if (outline) "Position" else axes[[1L]]
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_raster(ggplot2::aes(fill = .data$value), heat$cells) +
    heat_scale(
      heat$cells$value,
      if (outline) "Radius less the average" else axes[[2L]],
      departure || outline
    ) +
    guide_layer(span, named_tips(layout), columns$tree[[2L]]) +
    branch_layer(span, "branch", prediction[["regime"]]) +
    name_layer(prediction$tree, layout, columns$names) +
    side$layers +
    mark_layer(span, shown) +
    column_titles(columns, c("From the root", along, axes[[1L]])) +
    heatmap_frame(x_ticks, side$y_ticks, outline) +
    ggplot2::labs(
      y = if (length(shown) > 0L) axes[[2L]],
      caption = heatmap_caption(prediction, layout, shown, wanted)
    ) +
    if (!outline) channel_label(channels)
}

# Beyond 250 tips no page has room for the names.
named_tips <- function(layout) {
  which(layout$tip & sum(layout$tip) <= 250L)
}

# The left and right edges of each part.
heatmap_columns <- function(tips, has_panels) {
  widths <- c(
    tree = 0.25,
    gap = 0.01,
    heat = 0.29,
    gap = 0.008,
    names = if (tips <= 250L) 0.23 else 0.02,
    gap = if (has_panels) 0.012,
    panels = if (has_panels) 0.2
  )
  right <- cumsum(widths) / sum(widths)
  edges <- Map(c, c(0, utils::head(right, -1L)), right, USE.NAMES = FALSE)
  lapply(stats::setNames(edges, names(widths)), unname)
}

name_layer <- function(tree, layout, edges) {
  tips <- named_tips(layout)
  tips <- tips[order(-layout$y[tips])]
  if (length(tips) > 0L) {
    names <- data.frame(
      x = edges[[1L]],
      y = layout$y[tips],
      label = taxon_text(tree$tip.label[tips]),
      room = diff(edges)
    )
    fitted_text_layer(names, 7, step = 1 / length(tips), fontface = "italic")
  }
}

# They hang in the room of the x axis's own title, which is blank.
column_titles <- function(columns, titles) {
  edges <- do.call(rbind, unname(columns[c("tree", "heat", "panels")]))
  heads <- data.frame(
    x = rowMeans(edges),
    y = 0,
    label = titles[seq_len(nrow(edges))],
    room = edges[, 2L] - edges[, 1L]
  )
  fitted_text_layer(heads, 8, drop = 14, hjust = 0.5, vjust = 1)
}

heatmap_frame <- function(x_ticks, y_ticks, square) {
  coord <- if (square) ggplot2::coord_fixed else ggplot2::coord_cartesian
  list(
    ggplot2::scale_x_continuous(
      "",
      breaks = x_ticks$at,
      labels = x_ticks$label,
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ),
    ggplot2::scale_y_continuous(
      breaks = y_ticks$at,
      labels = y_ticks$label,
      position = "right",
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ),
    coord(xlim = c(-0.025, 1), ylim = 0:1, expand = FALSE, clip = "off"),
    plot_theme(),
    ggplot2::theme(
      panel.border = ggplot2::element_blank(),
      axis.text = ggplot2::element_text(size = 6)
    )
  )
}

heatmap_caption <- function(prediction, layout, shown, wanted) {
  count <- shown_of(length(shown), length(wanted), "nodes")
  rows <- shown_of(1000L, sum(layout$tip), "tips") %||% "the tips"
  plot_caption(paste(
    sprintf(
      "Rows show %s, as %s.",
      rows,
      if (holds_tips(prediction, layout)) "predicted" else "observed"
    ),
    if (!is.null(count)) sprintf("Panels show %s.", count)
  ))
}
