# Many nodes' curves on one panel, coloured by age. The oldest lie on top.

plot_ages <- function(prediction, nodes, departure, channels) {
  depth <- node_depths(prediction$tree)
  by_age <- nodes[order(-depth[nodes])]
  shown <- by_age[evenly(length(by_age), 1000L)]
  outline <- is_outline(channels)
  series <- if (outline) {
    joined_series(prediction, channels, shown)$estimate
  } else {
    channel_series(prediction, shown, departure, channels, 300L)$estimate
  }
  series$age <- max(depth) - depth[series$node]
  series$curve <- match(series$node, shown)
  mapping <- ggplot2::aes(group = .data$curve, colour = .data$age)
  width <- clamp(3 / sqrt(length(shown)), 0.2, 0.6)
  count <- shown_of(length(shown), length(nodes), "curves")
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    (if (outline) {
      list(
        ggplot2::geom_path(mapping, series, linewidth = width),
        ggplot2::coord_fixed()
      )
    } else {
      list(
        line_layers(series, mapping, linewidth = width),
        if (length(channels) > 1L) channel_facets()
      )
    }) +
    ggplot2::scale_colour_gradientn(
      "Age",
      colours = rev(grDevices::hcl.colors(10L, "viridis"))[-1L],
      n.breaks = 4L,
      guide = colour_bar()
    ) +
    ggplot2::labs(caption = plot_caption(sprintf("Lines show %s.", count))) +
    plot_theme()
}
