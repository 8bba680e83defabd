# A tree with empty insets, to which a caller adds the layers that fill them.

# Beyond so many, only the tips that have boxes are named.
most_named_tips <- 40L

# `layout` is from tree_layout(), `boxes` from place_insets(), and `contents`
# are layers in the same coordinates, drawn over the boxes and under the text.
tree_canvas <- function(prediction, layout, boxes, slot, contents, square) {
  tree <- prediction$tree
  tips <- boxes$node[layout$tip[boxes$node]]
  named <- if (sum(layout$tip) <= most_named_tips) which(layout$tip) else tips
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    guide_layer(layout, tips, tip_column(slot)) +
    branch_layer(layout, "branch", prediction[["regime"]]) +
    box_layers(layout, boxes) +
    contents +
    number_layer(tree, layout, boxes, slot) +
    tree_frame(tree, layout, named, if (square) 1)
}

# The axes and theme of a plot of a tree. The names of the `tips` are an axis,
# so they get their room and size from any theme, and never overlap. A tree with
# a `ratio`, as coord_fixed() takes it, keeps its shape on any device.
tree_frame <- function(tree, layout, tips, ratio = NULL) {
  tips <- tips[order(layout$y[tips])]
  named <- length(tips) > 0L
  list(
    depth_scale(max(node_depths(tree))),
    ggplot2::scale_y_continuous(
      breaks = if (named) layout$y[tips],
      labels = if (named) taxon_text(tree$tip.label[tips]),
      minor_breaks = NULL,
      expand = c(0.01, 0),
      guide = ggplot2::guide_axis(check.overlap = TRUE, position = "right")
    ),
    ggplot2::labs(y = NULL),
    ggplot2::expand_limits(y = c(0, 1)),
    if (is.null(ratio)) {
      ggplot2::coord_cartesian(clip = "off")
    } else {
      ggplot2::coord_fixed(ratio, clip = "off")
    },
    plot_theme(),
    ggplot2::theme(
      panel.border = ggplot2::element_blank(),
      axis.ticks.y = ggplot2::element_blank(),
      axis.text.y = ggplot2::element_text(face = "italic")
    )
  )
}

depth_scale <- function(height) {
  ticks <- pretty(c(0, height))
  ticks <- ticks[ticks >= 0 & ticks <= height * 1.001]
  list(
    ggplot2::scale_x_continuous(
      expand = c(0.005, 0),
      breaks = if (height > 0) ticks / height else 0,
      labels = format(ticks, trim = TRUE),
      guide = ggplot2::guide_axis(check.overlap = TRUE)
    ),
    ggplot2::labs(x = "Distance from the root")
  )
}

segment_layer <- function(data, colour, ...) {
  ggplot2::geom_segment(
    ggplot2::aes(xend = .data$xend, yend = .data$yend),
    data,
    colour = plot_colours[[colour]],
    ...
  )
}

text_layer <- function(data, points, colour = plot_colours[["text"]], ...) {
  ggplot2::geom_text(
    ggplot2::aes(label = .data$label),
    data,
    size = points / ggplot2::.pt,
    colour = colour,
    ...
  )
}

frame_layer <- function(boxes) {
  ggplot2::geom_rect(
    ggplot2::aes(
      xmin = .data$xmin,
      xmax = .data$xmax,
      ymin = .data$ymin,
      ymax = .data$ymax
    ),
    boxes,
    inherit.aes = FALSE,
    fill = "white",
    alpha = 0.92,
    colour = plot_colours[["frame"]],
    linewidth = 0.25
  )
}

# Dotted lines from the `tips` to their boxes or names, which start at `end`.
guide_layer <- function(layout, tips, end) {
  guides <- layout[tips, c("x", "y")]
  guides$xend <- rep(end, length(tips))
  guides$yend <- guides$y
  segment_layer(guides, "average", linewidth = 0.25, linetype = "dotted")
}

# `regime` is a factor with an entry for the branch above each node, or NULL.
# The plot's colour scale is taken, so the legend is one of solid line types.
branch_layer <- function(layout, colour, regime = NULL) {
  segments <- branch_segments(layout)
  width <- clamp(3 / sqrt(sum(layout$tip)), 0.15, 0.4)
  if (is.null(regime)) {
    return(
      segment_layer(segments, colour, lineend = "square", linewidth = width)
    )
  }
  segments$regime <- regime[segments$node, drop = TRUE]
  levels <- levels(segments$regime)
  colours <- regime_colours(nlevels(regime))[match(levels, levels(regime))]
  known <- !is.na(segments$regime)
  list(
    segment_layer(segments[!known, ], colour, linewidth = width),
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = .data$xend,
        yend = .data$yend,
        linetype = .data$regime
      ),
      segments[known, ],
      colour = colours[segments$regime[known]],
      lineend = "square",
      linewidth = 1.5 * width
    ),
    ggplot2::scale_linetype_manual(
      NULL,
      values = rep("solid", length(levels)),
      labels = taxon_text(levels, 22L),
      guide = ggplot2::guide_legend(
        ncol = legend_columns(levels),
        order = 3L,
        override.aes = list(colour = colours, linewidth = 1)
      )
    )
  )
}

# The first colours are not those of the curves.
regime_colours <- function(count) {
  if (count > length(series_colours)) {
    return(grDevices::hcl.colors(count, "Dark 3"))
  }
  series_colours[c(3:5, 7L, 6L, 1:2)][seq_len(count)]
}

# The boxes, each ancestor's tied to a dot on its node.
box_layers <- function(layout, boxes) {
  inner <- boxes[!layout$tip[boxes$node], ]
  ties <- layout[inner$node, c("x", "y")]
  ties$xend <- clamp(ties$x, inner$xmin, inner$xmax)
  ties$yend <- clamp(ties$y, inner$ymin, inner$ymax)
  list(
    frame_layer(boxes),
    segment_layer(ties, "estimate", linewidth = 0.35),
    ggplot2::geom_point(
      data = ties,
      size = 1.1,
      colour = plot_colours[["estimate"]]
    )
  )
}

# An ancestor's box is headed by its number, and by its label if that fits.
number_layer <- function(tree, layout, boxes, slot) {
  inner <- boxes[!layout$tip[boxes$node], ]
  label <- node_labels(tree)[inner$node]
  full <- paste0(inner$node, ": ", label, recycle0 = TRUE)
  fits <- !is.na(label) & nchar(full) <= 85 * slot[["width"]]
  numbers <- data.frame(
    x = inner$xmin + 0.003,
    y = inner$ymax - 0.003,
    label = replace(as.character(inner$node), fits, full[fits])
  )
  text_layer(numbers, min(7, 4 + 15 * slot[["height"]]), hjust = 0, vjust = 1)
}

# The subtitle that gives the scale of the insets, whose axes have `titles`.
inset_scale <- function(limits, titles) {
  ranges <- vapply(limits, format_range, "")
  spans <- paste(titles, "from", ranges)
  joint <- if (sum(nchar(spans)) > 44L) ",\n" else ", "
  paste0("In every box: ", paste(spans, collapse = joint))
}

# Rounds the ends to three significant digits of the distance between them.
format_range <- function(range) {
  if (diff(range) == 0) {
    return(format(range[[1L]]))
  }
  ends <- round(range, 2 - floor(log10(diff(range))))
  paste(sprintf("%.12g", ends + 0), collapse = " to ")
}

# Two segments for each branch, with the `node` that it leads to. What is finer
# than 1 / `resolution` of the figure is merged: such a clade is one line.
branch_segments <- function(layout, resolution = 2000) {
  wide <- layout$tips > sum(layout$tip) / resolution
  node <- which(layout$parent %in% which(wide))
  from <- layout[layout$parent[node], c("x", "y")]
  y <- layout$y[node]
  end <- ifelse(wide[node], layout$x[node], layout$reach[node])
  segments <- data.frame(
    node = node,
    x = from$x,
    y = c(from$y, y),
    xend = c(from$x, end),
    yend = y
  )
  if (all(wide)) {
    return(segments)
  }
  segments[do.call(first_in_cell, segments[-1L] * resolution), ]
}
