# Where the insets of a tree go, whatever is drawn in them. All are boxes of
# one size, in the coordinates of tree_layout(), and no two overlap. Tips have
# a column right of the tree; an ancestor's box lies beside its node.

# The share of its slot that a box fills; the rest keeps boxes apart.
inset_fill <- 0.9

# The shares of a box's width and height that its contents fill.
inset_share <- c(x = 0.92, y = 0.8)

# The share that is left free to their left and below them.
inset_margin <- 0.04

# The width and height of a slot, for `count` insets on a tree of `tips` tips.
# `height` overrides the default, and `aspect` is width over height.
inset_slot <- function(tips, count, height = NULL, aspect = 1.9) {
  if (is.null(height)) {
    rows <- if (tips <= 22L) tips else 17
    height <- 1 / max(rows, 5, min(2.2 * sqrt(count), 17))
  }
  c(width = min(aspect * height, 0.2 + 0.4 * height), height = height)
}

# A row for each of `nodes` that gets an inset: `node` and the box's `xmin`,
# `xmax`, `ymin` and `ymax`. Tips in `favoured` are served before the others.
place_insets <- function(layout, nodes, slot, favoured = integer()) {
  tip <- layout$tip[nodes]
  centres <- rbind(
    place_ancestors(layout, nodes[!tip], slot),
    place_tips(layout, nodes[tip], slot, favoured)
  )
  data.frame(node = centres$node, boxes_at(centres$x, centres$y, slot))
}

boxes_at <- function(x, y, slot) {
  half <- inset_fill * slot / 2
  data.frame(
    xmin = x - half[["width"]],
    xmax = x + half[["width"]],
    ymin = y - half[["height"]],
    ymax = y + half[["height"]]
  )
}

tip_column <- function(slot) 1.02 + slot[["width"]] / 2

place_tips <- function(layout, tips, slot, favoured) {
  tips <- tips[order(!tips %in% favoured, layout$y[tips])]
  gap <- slot[["height"]] * (1 + inset_fill) / 2
  kept <- integer()
  while (length(tips) > 0L) {
    kept <- c(kept, tips[[1L]])
    tips <- tips[abs(layout$y[tips] - layout$y[[tips[[1L]]]]) >= gap]
  }
  data.frame(
    node = kept,
    x = rep(tip_column(slot), length(kept)),
    y = layout$y[kept]
  )
}

# Greedy, largest clades first, until boxes take 18% of the tree's area or
# would fill a column and a half, whichever is more. A crowd of nodes is first
# thinned to the largest in each slot-sized cell, which spreads the insets and
# bounds the cost. A spot's cost weighs its distance against the nodes that it
# would hide or crowd, and the branches that it would cover.
place_ancestors <- function(layout, nodes, slot) {
  most <- ceiling(max(0.18 / prod(slot), 1.5 / slot[["height"]]))
  nodes <- nodes[order(-layout$tips[nodes], layout$x[nodes])]
  # From here on the unit of each axis is the slot.
  waiting <- data.frame(
    node = nodes,
    x = layout$x[nodes] / slot[["width"]],
    y = layout$y[nodes] / slot[["height"]]
  )
  if (length(nodes) > most) {
    waiting <- waiting[first_in_cell(waiting$x, waiting$y), ]
  }
  ink <- branch_ink(layout, slot)
  placed <- anchors <- waiting[0L, ]
  while (nrow(waiting) > 0L && nrow(placed) < most) {
    anchor <- waiting[1L, ]
    waiting <- waiting[-1L, ]
    spots <- free_spots(anchor, placed, anchors, slot)
    if (nrow(spots) > 0L) {
      rivals <- utils::head(waiting, most - nrow(placed))
      cost <- spots$distance +
        4 * count_near(spots, rivals, 0.55) +
        0.5 * count_near(spots, rbind(anchors, rivals), 0.75) +
        0.08 * count_near(spots, ink, 0.5)
      placed <- rbind(placed, spots[which.min(cost), names(placed)])
      anchors <- rbind(anchors, anchor)
    }
  }
  placed$x <- placed$x * slot[["width"]]
  placed$y <- placed$y * slot[["height"]]
  placed
}

# The centres near `anchor` at which a box stays in the figure and hides no
# other box, no node that has one, and no line between the two.
free_spots <- function(anchor, placed, anchors, slot) {
  steps <- c(0, 0.3, 0.6, 0.75, 1.1, 1.6, 2.2)
  steps <- c(-rev(steps[-1L]), steps)
  offset <- expand.grid(x = steps, y = steps)
  gap <- pmax(abs(as.matrix(offset)) - 0.5, 0)
  spots <- data.frame(
    node = anchor$node,
    x = anchor$x + offset$x,
    y = anchor$y + offset$y,
    distance = sqrt((2 * gap[, "x"])^2 + gap[, "y"]^2) +
      0.1 * (abs(offset$x) + abs(offset$y))
  )
  free <- rowSums(gap) > 0 &
    spots$x >= -0.65 &
    spots$x <= 1 / slot[["width"]] - 0.45 &
    spots$y >= 0.45 &
    spots$y <= 1 / slot[["height"]] - 0.45 &
    count_near(anchor, placed, 0.5) == 0 &
    count_near(spots, placed, 0.98) == 0 &
    count_near(spots, anchors, 0.55) == 0
  for (share in c(0.2, 0.4, 0.6)) {
    free <- free &
      count_near(spots, between(anchors, placed, share), 0.5) == 0 &
      count_near(between(anchor, spots, share), placed, 0.45) == 0
  }
  spots[free, ]
}

between <- function(from, to, share) {
  list(
    x = from$x + share * (to$x - from$x),
    y = from$y + share * (to$y - from$y)
  )
}

# For each of `centres`, how many `points` are within `reach` on both axes.
count_near <- function(centres, points, reach) {
  rowSums(
    abs(outer(centres$x, points$x, "-")) < reach &
      abs(outer(centres$y, points$y, "-")) < reach
  )
}

# Points that trace the branches, at most one in each of 16 cells of a slot.
branch_ink <- function(layout, slot) {
  segments <- branch_segments(layout, resolution = 100)
  x <- segments[c("x", "xend")] / slot[["width"]]
  y <- segments[c("y", "yend")] / slot[["height"]]
  count <- 1 + ceiling(4 * (abs(x$xend - x$x) + abs(y$yend - y$y)))
  row <- rep(seq_along(count), count)
  along <- sequence(count) / count[row]
  points <- data.frame(
    x = x$x[row] + along * (x$xend - x$x)[row],
    y = y$y[row] + along * (y$yend - y$y)[row]
  )
  points[first_in_cell(4 * points$x, 4 * points$y), ]
}

# Moves `data` (with columns `node`, `x`, and any of `y`, `lower` and `upper`)
# into the box of its node, so that the ranges `limits$x` and `limits$y` fill
# every box alike, below its number. A range of no width falls in the middle.
into_insets <- function(data, boxes, limits) {
  boxes <- lapply(boxes, `[`, match(data$node, boxes$node))
  for (column in intersect(c("x", "y", "lower", "upper"), names(data))) {
    axis <- if (column == "x") "x" else "y"
    share <- clamp(rescaled(data[[column]], 0:1, limits[[axis]]), 0, 1)
    from <- boxes[[paste0(axis, "min")]]
    size <- boxes[[paste0(axis, "max")]] - from
    data[[column]] <- from + (inset_margin + inset_share[[axis]] * share) * size
  }
  data
}
