# A tree with empty insets, to which a caller adds the layers that fill them.

# `layout` is from tree_layout(), `boxes` from place_insets(), and `contents`
# are layers in the same coordinates, drawn over the boxes and under the text.
tree_canvas <- function(tree, layout, boxes, slot, contents, square = FALSE) {
  names <- tip_names(tree, layout, boxes, slot)
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    branch_layers(layout, names, slot) +
    box_layers(layout, boxes) +
    contents +
    label_layers(tree, layout, boxes, names, slot) +
    tree_frame(tree, names$points * nchar(names$label, "width"), square)
}

# The axes and theme of a plot of a tree. `widths` are those of the tips' names,
# in characters times points. A `square` tree keeps its shape on any device.
tree_frame <- function(tree, widths, square = FALSE) {
  coord <- if (square) ggplot2::coord_fixed else ggplot2::coord_cartesian
  list(
    depth_scale(max(node_depths(tree))),
    ggplot2::scale_y_continuous(NULL, breaks = NULL, expand = c(0.01, 0)),
    ggplot2::expand_limits(y = c(0, 1)),
    coord(clip = "off"),
    plot_theme(),
    ggplot2::theme(
      panel.border = ggplot2::element_blank(),
      # The names hang in the margin, whose width does not vary with the device.
      plot.margin = ggplot2::margin(6, 8 + 0.58 * max(0, widths), 6, 6)
    )
  )
}

depth_scale <- function(height) {
  ticks <- pretty(c(0, height))
  ticks <- ticks[ticks >= 0 & ticks <= height * 1.001]
  ggplot2::scale_x_continuous(
    "Distance from the root",
    expand = c(0.005, 0),
    breaks = if (height > 0) ticks / height else 0,
    labels = format(ticks, trim = TRUE)
  )
}

# Every tip is named while the names fit; beyond that, those with an inset.
tip_names <- function(tree, layout, boxes, slot) {
  tips <- which(layout$tip)
  boxed <- tips %in% boxes$node
  named <- boxed | length(tips) <= max(60, 3 / slot[["height"]])
  data.frame(
    node = tips,
    y = layout$y[tips],
    boxed = boxed,
    x = tip_column(slot) + slot[["width"]] / 2,
    label = shorten(tree$tip.label, 32L),
    points = if (sum(named) > 30L) 6 else 7.5
  )[named, ]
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

branch_layers <- function(layout, names, slot) {
  guides <- data.frame(
    x = layout$x[names$node],
    y = names$y,
    yend = names$y,
    xend = ifelse(names$boxed, tip_column(slot), 1)
  )
  list(
    segment_layer(guides, "average", linewidth = 0.25, linetype = "dotted"),
    segment_layer(
      branch_segments(layout),
      "branch",
      lineend = "square",
      linewidth = max(0.15, min(0.45, 3 / sqrt(sum(layout$tip))))
    )
  )
}

# The boxes, each ancestor's tied to a dot on its node.
box_layers <- function(layout, boxes) {
  inner <- boxes[!layout$tip[boxes$node], ]
  ties <- layout[inner$node, c("x", "y")]
  ties$xend <- pmin(pmax(ties$x, inner$xmin), inner$xmax)
  ties$yend <- pmin(pmax(ties$y, inner$ymin), inner$ymax)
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
label_layers <- function(tree, layout, boxes, names, slot) {
  inner <- boxes[!layout$tip[boxes$node], ]
  label <- node_labels(tree)[inner$node]
  full <- paste0(inner$node, ": ", label, recycle0 = TRUE)
  fits <- !is.na(label) & nchar(full) <= 85 * slot[["width"]]
  numbers <- data.frame(
    x = inner$xmin + 0.003,
    y = inner$ymax - 0.003,
    label = replace(as.character(inner$node), fits, full[fits])
  )
  list(
    text_layer(
      numbers,
      min(8, 4 + 20 * slot[["height"]]),
      hjust = 0,
      vjust = 1
    ),
    text_layer(
      names,
      names$points,
      hjust = 0,
      colour = ifelse(names$boxed, plot_colours[["text"]], "grey55")
    )
  )
}

# The box above the tree that gives the scale of the insets. It is node 0.
key_box <- function(slot) {
  data.frame(node = 0L, boxes_at(0, 1.04 + slot[["height"]] / 2, slot))
}

key_layers <- function(key, limits, y_title, x_title = "x") {
  text <- data.frame(
    x = key$xmax + 0.01,
    y = (key$ymin + key$ymax) / 2,
    label = paste0(
      "Every box has this scale\n",
      x_title,
      ": ",
      format_range(limits$x),
      "\n",
      y_title,
      ": ",
      format_range(limits$y)
    )
  )
  list(frame_layer(key), text_layer(text, 7, hjust = 0, lineheight = 1))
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
