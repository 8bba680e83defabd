#' @rdname pgp_shifts
#' @export
plot.pgp_shifts <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  phylo <- x$fit$problem$phylo
  layout <- tree_layout(phylo)
  shifts <- x$shifts[!is.na(x$shifts$p_value), ]
  nodes <- unique(shifts$node)
  regime <- factor(
    nearest_shift(nodes, ancestor_jumps(layout$parent)),
    seq_along(nodes),
    sprintf("Node %d", nodes)
  )
  shown <- utils::head(shifts, most_side_panels)
  shown <- shown[order(-layout$y[shown$node]), ]
  count <- shown_of(nrow(shown), nrow(shifts), "shifts")
  period <- member_period(x$fit)
  shaped <- any(shown$type == "mean") &&
    !is.null(period) &&
    channel_count(fit_to_problem(x$fit)) == 2L
  titles <- list(x = check_title(xlab), y = check_title(ylab))
  named <- if (length(nodes) == 0L) which(layout$tip)
  # A mark stands midway along its branch.
  marks <- layout
  marks$x <- (layout$x + layout$x[pmax(layout$parent, 1L)]) / 2
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    branch_layer(layout, "branch", if (length(nodes) > 0L) regime) +
    mark_layer(marks, nodes) +
    shift_panels(x$fit, shown, regime, titles, if (shaped) period) +
    tree_frame(phylo, layout, named, if (shaped) shift_ratio) +
    ggplot2::guides(linetype = "none") +
    ggplot2::theme(axis.title.x = ggplot2::element_text(hjust = 0)) +
    ggplot2::labs(
      caption = plot_caption(
        if (length(nodes) == 0L) "No shift was found.",
        if (shaped) "Grey shapes are those before each shift.",
        if (any(shown$type == "rate" | !shaped)) "Bands are 95%.",
        sprintf("Panels show %s.", count)
      )
    )
}

# The left and right edges of the boxes, beside a tree that runs from 0 to 1.
shift_edges <- c(1.25, 2.1)

# Where boxes hold shapes, a unit of height is so many times one of width.
shift_ratio <- 1.5

shift_label <- function(x, y, text, ...) {
  text_layer(data.frame(x = x, y = y, label = text), 7, ...)
}

# A box for each of `shifts`, in a column beside the tree. With a `period`, a
# shift in the mean is drawn as the outlines before and after it.
shift_panels <- function(fit, shifts, regime, titles, period) {
  if (nrow(shifts) == 0L) {
    return(NULL)
  }
  changes <- shift_changes(fit, shifts)
  rows <- seq_len(nrow(shifts))
  height <- 0.93 / max(length(rows), 2L)
  boxes <- data.frame(xmin = shift_edges[[1L]], xmax = shift_edges[[2L]])
  boxes <- cbind(boxes, ymin = 1 - height * rows)
  boxes$ymax <- boxes$ymin + height - 0.04
  colours <- regime_colours(nlevels(regime))[regime[shifts$node]]
  jumped <- shifts$type == "mean"
  axis <- shift_axis(changes, titles$x, min(boxes$ymin))
  panel <- function(row) {
    inner <- c(boxes$ymin[[row]], boxes$ymax[[row]]) + c(1, -1) * 0.05 * height
    bands <- lapply(changes[c("mean", "lower", "upper")], `[`, row, TRUE)
    colour <- colours[[row]]
    if (jumped[[row]] && !is.null(period)) {
      node <- shifts$node[[row]]
      shift_shapes(fit, node, changes$x, bands$mean, period, inner, colour)
    } else {
      shift_band(bands, axis, as.double(!jumped[[row]]), inner, colour)
    }
  }
  heads <- ifelse(
    jumped,
    sprintf("Node %d: change in %s", shifts$node, titles$y %||% "the mean"),
    sprintf("Node %d: new rate over old", shifts$node)
  )
  clades <- taxon_text(clade_ends(shifts$node, fit$problem$phylo)[, 1L])
  others <- sprintf(" and %d more", shifts$tips - 1L)
  clades <- paste0(clades, ifelse(shifts$tips > 1L, others, ""))
  list(
    frame_layer(boxes),
    lapply(rows, panel),
    shift_label(boxes$xmin, boxes$ymax + 0.006, heads, hjust = 0, vjust = 0),
    shift_label(
      boxes$xmax - 0.01,
      boxes$ymax - 0.004,
      clades,
      hjust = 1,
      vjust = 1
    ),
    if (is.null(period)) axis$layers
  )
}

# The place `across` the boxes of each column of the `changes`, its `channel`,
# and the `layers` of that axis, which hangs from the `bottom`.
shift_axis <- function(changes, title, bottom) {
  channel <- changes$channel %||% factor(character(length(changes$x)))
  ends <- shift_edges + c(0.02, 0.01)
  slots <- seq(ends[[1L]], ends[[2L]], length.out = nlevels(channel) + 1L)
  edges <- lapply(utils::head(slots, -1L), `+`, c(0, diff(slots)[[1L]] - 0.03))
  ticks <- do.call(rbind, lapply(edges, axis_ticks, range = range(changes$x)))
  titles <- title %||% "x"
  if (!is.null(changes$channel)) {
    titles <- paste(levels(channel), "against", titles)
  }
  below <- function(x, text, vjust) {
    shift_label(x, bottom, text, vjust = vjust, check_overlap = TRUE)
  }
  list(
    across = unsplit(Map(rescaled, split(changes$x, channel), edges), channel),
    channel = channel,
    layers = list(
      below(ticks$at, ticks$label, 1.5),
      below(vapply(edges, mean, 0), titles, 3)
    )
  )
}

# A change with its band, and a line at `none`, between the heights `inner`.
shift_band <- function(bands, axis, none, inner, colour) {
  limits <- range(unlist(bands), none)
  series <- data.frame(
    lapply(bands, rescaled, inner, limits),
    x = axis$across,
    node = axis$channel
  )
  series$y <- series$mean
  level <- rescaled(none, inner, limits)
  ticks <- axis_ticks(limits, inner)
  left <- shift_edges[[1L]]
  list(
    segment_layer(
      data.frame(x = left, xend = shift_edges[[2L]], y = level, yend = level),
      "average",
      linewidth = 0.3
    ),
    band_layer(series, colour),
    node_lines(series, colour),
    shift_label(
      left - 0.015,
      ticks$at,
      ticks$label,
      hjust = 1,
      check_overlap = TRUE
    )
  )
}

# The outline of the parent of `node`, and the same after its `change` at `x`.
shift_shapes <- function(fit, node, x, change, period, inner, colour) {
  parent <- node_parents(fit$problem$phylo)[[node]]
  before <- stats::predict(fit, parent, unique(x), scale = "link")
  series <- data.frame(
    node = rep(1:2, each = length(x)),
    x = x,
    y = c(before$mean, before$mean + change),
    channel = before$channel
  )
  shapes <- traced_series(series, levels(before$channel), period)
  across <- shift_edges + c(0.02, -0.02)
  room <- c(diff(across), shift_ratio * diff(inner))
  limits <- equal_limits(list(shapes), room)
  shapes$x <- rescaled(shapes$x, across, limits$x)
  shapes$y <- rescaled(shapes$y, inner, limits$y)
  ggplot2::geom_path(
    ggplot2::aes(group = .data$node),
    shapes,
    colour = c(plot_colours[["average"]], colour)[shapes$node]
  )
}
