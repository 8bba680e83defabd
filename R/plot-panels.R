# A panel for each node.

panel_limit <- function(nodes) if (is.null(nodes)) 16L else 100L

plot_node_panels <- function(
  prediction,
  nodes,
  most,
  departure,
  channels,
  free_y
) {
  layout <- if (!is.null(prediction$tree)) tree_layout(prediction$tree)
  split <- length(channels) > 1L && !is_outline(channels)
  if (split) {
    # A panel with its own y axis takes the room of two.
    most <- max(most %/% (2L * length(channels)), 1L)
  }
  shown <- select_panels(nodes, most, layout)
  titles <- paste0(
    node_titles(prediction, shown),
    if (!is.null(layout) && !split) joined_tips(prediction$tree, layout, shown)
  )
  series_panels(prediction, shown, titles, departure, channels, free_y) +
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
  channels = NULL,
  free_y = FALSE
) {
  if (is_outline(channels)) {
    return(outline_panels(prediction, channels, nodes, titles))
  }
  series_of <- function(nodes) {
    channel_series(prediction, nodes, departure, channels, 1000L, !free_y)
  }
  series <- if (free_y) {
    do.call(Map, c(rbind, lapply(nodes, series_of)))
  } else {
    series_of(nodes)
  }
  series <- lapply(series, in_panels, nodes, channels)
  channel_canvas(titles, channels, y_title(departure), y_scales(free_y)) +
    series_layers(series, prediction, linewidth = 0.5, dots = TRUE) +
    ggplot2::geom_blank(data = series$range) +
    channel_label(channels)
}

y_scales <- function(free_y) if (free_y) "free_y" else "fixed"

# With several `channels`, a node has a panel for each.
in_panels <- function(series, nodes, channels = NULL) {
  each <- max(length(channels), 1L)
  panel <- match(series$node, nodes)
  if (each > 1L) {
    panel <- each * (panel - 1L) + match(series$channel, channels)
  }
  series$panel <- factor(panel, seq_len(each * length(nodes)))
  series
}

# Panels are keyed by position, since titles may repeat. A row holds a multiple
# of `each`.
panel_canvas <- function(titles, y_title, scales = "fixed", each = 1L) {
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    fitted_facets(ggplot2::facet_wrap(
      "panel",
      ncol = each * max(ceiling(sqrt(length(titles))) %/% each, 1L),
      scales = scales,
      labeller = ggplot2::as_labeller(function(i) titles[as.integer(i)])
    )) +
    sparse_x_scale() +
    ggplot2::labs(x = "x", y = y_title) +
    plot_theme()
}

# The same, with each title's panel split into one for each of the `channels`.
channel_canvas <- function(titles, channels, y_title, scales = "fixed") {
  each <- length(channels)
  if (each < 2L) {
    return(panel_canvas(titles, y_title, scales))
  }
  titles <- paste0(rep(titles, each = each), ", ", shorten(channels, 24L))
  panel_canvas(titles, y_title, "free_y", each)
}
