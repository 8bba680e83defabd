# A panel for each node.

panel_limit <- function(nodes) if (is.null(nodes)) 16L else 100L

plot_node_panels <- function(prediction, nodes, most, departure, channels) {
  layout <- if (!is.null(prediction$tree)) tree_layout(prediction$tree)
  shown <- select_panels(nodes, most, layout)
  titles <- paste0(
    node_titles(prediction, shown),
    if (!is.null(layout)) joined_tips(prediction$tree, layout, shown)
  )
  series_panels(prediction, shown, titles, departure, channels) +
    ggplot2::labs(caption = panel_caption(shown, nodes))
}

# At most `most` nodes, in the order given: the largest clades, and then tips
# evenly spaced in that order.
select_panels <- function(nodes, most, layout = NULL) {
  inner <- if (!is.null(layout)) nodes[!layout$tip[nodes]]
  if (length(inner) > most) {
    inner <- inner[order(-layout$tips[inner])[seq_len(most)]]
    return(intersect(nodes, inner))
  }
  tips <- setdiff(nodes, inner)
  intersect(nodes, c(inner, tips[evenly(length(tips), most - length(inner))]))
}

panel_caption <- function(shown, nodes) {
  count <- shown_of(length(shown), length(nodes), "curves")
  if (!is.null(count)) {
    paste0("Panels show ", count, ". Choose others with `nodes`.")
  }
}

# A tip's title is its name. An ancestor's is its number and any label; its
# row in `object` is named by that number.
node_titles <- function(object, nodes, row_names = rownames(object$mean)) {
  rows <- match(nodes, object$node)
  label <- object$label[rows]
  titles <- paste("Node", nodes)
  named <- !is.na(label) & nzchar(label)
  titles[named] <- paste0(titles, ": ", label)[named]
  tip <- named & label == row_names[rows]
  taxon_text(replace(titles, tip, label[tip]), 24L)
}

# Further lines for the titles: two tips whose last common ancestor the node is.
joined_tips <- function(tree, layout, nodes) {
  ends <- taxon_text(tree$tip.label[outer_tips(layout, nodes)], 22L)
  ends <- matrix(ends, ncol = 2L)
  short <- nchar(ends[, 1L]) + nchar(ends[, 2L]) <= 20L
  lines <- paste0("\n", ends[, 1L], " +", ifelse(short, " ", "\n"), ends[, 2L])
  ifelse(tabulate(layout$parent, nrow(layout))[nodes] > 1L, lines, "")
}

series_panels <- function(
  prediction,
  nodes,
  titles,
  departure,
  channels = NULL
) {
  if (length(channels) == 2L) {
    return(outline_panels(prediction, channels, nodes, titles))
  }
  series <- node_series(one_channel(prediction, channels), nodes, departure)
  series <- lapply(series, thin_series, most = 1000L)
  series <- lapply(series, in_panels, nodes)
  panel_canvas(titles, y_title(departure)) +
    series_layers(series, prediction, linewidth = 0.5, dots = TRUE) +
    ggplot2::coord_cartesian(ylim = shown_range(series)) +
    channel_label(channels)
}

in_panels <- function(series, nodes) {
  series$panel <- factor(match(series$node, nodes), seq_along(nodes))
  series
}

# Panels are keyed by position, since titles may repeat.
panel_canvas <- function(titles, y_title, scales = "fixed") {
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    ggplot2::facet_wrap(
      "panel",
      ncol = ceiling(sqrt(length(titles))),
      scales = scales,
      labeller = ggplot2::as_labeller(function(i) titles[as.integer(i)])
    ) +
    sparse_x_scale() +
    ggplot2::labs(x = "x", y = y_title) +
    plot_theme()
}
