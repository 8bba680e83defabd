#' @rdname pgp_rates
#' @export
plot.pgp_rates <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  rates <- as.data.frame(x)
  rates$regime <- factor(rates$regime, rev(rates$regime))
  level <- format(100 * attr(x, "level"))
  ends <- unlist(rates[c("rate", "lower", "upper")])
  open <- !is.finite(log(ends))
  edges <- range(ends[!open])
  # An interval with no limit ends far outside the panel.
  rates$lower <- pmax(rates$lower, edges[[1L]] / 1e6)
  rates$upper <- pmin(rates$upper, edges[[2L]] * 1e6)
  ggplot2::ggplot(rates, ggplot2::aes(.data$rate, .data$regime)) +
    ggplot2::geom_pointrange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper),
      colour = regime_colours(nrow(rates)),
      size = 0.3
    ) +
    ggplot2::scale_x_log10() +
    ggplot2::coord_cartesian(xlim = edges * if (any(open)) c(0.5, 2) else 1) +
    ggplot2::scale_y_discrete(labels = taxon_text) +
    ggplot2::labs(
      x = "Variance accrued in a unit of time",
      y = NULL,
      caption = plot_caption(
        sprintf("Lines are %s%% intervals.", level),
        if (any(open)) "Those that reach the edge have no limit."
      )
    ) +
    plot_theme() +
    axis_labels(xlab, ylab)
}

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
  # A mark stands midway along its branch.
  marks <- layout
  marks$x <- (layout$x + layout$x[pmax(layout$parent, 1L)]) / 2
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    branch_layer(layout, "branch", if (length(nodes) > 0L) regime) +
    mark_layer(marks, nodes) +
    shift_panels(x$fit, shown, regime, check_title(xlab), check_title(ylab)) +
    tree_frame(phylo, layout, if (length(nodes) == 0L) which(layout$tip)) +
    ggplot2::guides(linetype = "none") +
    ggplot2::theme(axis.title.x = ggplot2::element_text(hjust = 0)) +
    ggplot2::labs(
      caption = plot_caption(
        if (length(nodes) == 0L) "No shift was found." else "Bands are 95%.",
        sprintf("Panels show %s.", count)
      )
    )
}

# A box for each of `shifts`, in a column beside the tree.
shift_panels <- function(fit, shifts, regime, xlab, ylab) {
  if (nrow(shifts) == 0L) {
    return(NULL)
  }
  changes <- shift_changes(fit, shifts)
  bands <- changes[c("mean", "lower", "upper")]
  rows <- seq_len(nrow(shifts))
  height <- 0.93 / max(length(rows), 2L)
  boxes <- data.frame(xmin = 1.25, xmax = 2.1, ymin = 1 - height * rows)
  boxes$ymax <- boxes$ymin + height - 0.04
  channel <- changes$channel %||% factor(character(length(changes$x)))
  slots <- seq(1.27, 2.11, length.out = nlevels(channel) + 1L)
  edges <- lapply(utils::head(slots, -1L), `+`, c(0, diff(slots)[[1L]] - 0.03))
  across <- unsplit(Map(rescaled, split(changes$x, channel), edges), channel)
  colours <- regime_colours(nlevels(regime))[regime[shifts$node]]
  x_ticks <- do.call(rbind, lapply(edges, axis_ticks, range = range(changes$x)))
  middles <- vapply(edges, mean, 0)
  bottom <- min(boxes$ymin)
  titles <- ifelse(
    shifts$type == "mean",
    sprintf("Node %d: change in %s", shifts$node, ylab %||% "the mean"),
    sprintf("Node %d: new rate over old", shifts$node)
  )
  clades <- taxon_text(clade_ends(shifts$node, fit$problem$phylo)[, 1L])
  others <- sprintf(" and %d more", shifts$tips - 1L)
  clades <- paste0(clades, ifelse(shifts$tips > 1L, others, ""))
  below <- paste(levels(channel), xlab %||% "x")
  label <- function(x, y, text, ...) {
    text_layer(data.frame(x = x, y = y, label = text), 7, ...)
  }
  panel <- function(row) {
    none <- as.double(shifts$type[[row]] == "rate")
    values <- vapply(bands, `[`, across, row, TRUE)
    limits <- range(values, none)
    inner <- c(boxes$ymin[[row]], boxes$ymax[[row]]) + c(1, -1) * 0.05 * height
    series <- data.frame(rescaled(values, inner, limits), x = across, channel)
    series$y <- series$mean
    level <- rescaled(none, inner, limits)
    y_ticks <- axis_ticks(limits, inner)
    list(
      segment_layer(
        data.frame(x = 1.25, xend = 2.1, y = level, yend = level),
        "average",
        linewidth = 0.3
      ),
      ggplot2::geom_ribbon(
        ggplot2::aes(
          ymin = .data$lower,
          ymax = .data$upper,
          group = .data$channel
        ),
        series,
        fill = colours[[row]],
        alpha = 0.25
      ),
      ggplot2::geom_line(
        ggplot2::aes(group = .data$channel),
        series,
        colour = colours[[row]]
      ),
      label(1.235, y_ticks$at, y_ticks$label, hjust = 1, check_overlap = TRUE)
    )
  }
  list(
    frame_layer(boxes),
    lapply(rows, panel),
    label(1.25, boxes$ymax + 0.006, titles, hjust = 0, vjust = 0),
    label(2.09, boxes$ymax - 0.004, clades, hjust = 1, vjust = 1),
    label(x_ticks$at, bottom, x_ticks$label, vjust = 1.5, check_overlap = TRUE),
    label(middles, bottom, below, vjust = 3, check_overlap = TRUE)
  )
}
