#' Plot the mean curves of groups
#'
#' Draws the groups' curves on one panel, and each pair's difference on its own,
#' with its band and a line at zero. Each channel has its own panels.
#'
#' Closed outlines are drawn as shapes. A pair's panel then has both groups'
#' shapes, and a dark line joins them at each point where they clearly differ.
#'
#' @param x The result of [pgp_groups()].
#' @param what A string: `"both"`, `"curves"` or `"differences"`.
#' @param pairs A character vector: the differences to draw, such as
#'   `"open - forest"`. `NULL` takes as many as fill 16 panels, from the
#'   smallest p-value up.
#' @inheritParams plot.pgp_curves
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(21)
#' data <- data.frame(taxon = tree$tip.label, diet = c("fish", "fruit", "seed"))
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' plot(pgp_groups(pgp_fit(curves, tree, pgp_model(mean = ~diet), data)))
#' @export
plot.pgp_groups <- function(
  x,
  what = c("both", "curves", "differences"),
  xlab = NULL,
  ylab = NULL,
  pairs = NULL,
  channel = NULL,
  ...
) {
  check_dots_empty(...)
  what <- check_choice(what, c("both", "curves", "differences"))
  x$period <- member_period(members(x$fit)$reference)
  channels <- choose_channels(x, channel, every = TRUE)
  each <- if (is_outline(channels)) 1L else max(length(channels), 1L)
  rows <- if (what != "curves") shown_pairs(x, pairs, each)
  count <- if (is.null(pairs) && what != "curves") {
    shown_of(length(rows), sum(x$difference), "pairs")
  }
  rows <- c(if (what != "differences") which(!x$difference), rows)
  panels <- if (is_outline(channels)) group_shapes else group_panels
  panels(x, rows, channels) +
    ggplot2::labs(
      caption = paste(
        c(
          groups_caption(x, rows, channels),
          sprintf("Panels show %s. Choose others with `pairs`.", count)
        ),
        collapse = "\n"
      )
    ) +
    axis_labels(xlab, ylab %||% scale_title(x))
}

# The rows of the differences to draw, which have `each` panels apiece.
shown_pairs <- function(groups, pairs, each) {
  rows <- which(groups$difference)
  names <- rownames(groups$mean)[rows]
  if (!is.null(pairs)) {
    return(rows[names %in% check_among(pairs, names, "pairs")])
  }
  most <- max(panel_limit(NULL) %/% each - 1L, 1L)
  sort(utils::head(rows[order(groups$p_value %||% rows)], most))
}

groups_caption <- function(groups, rows, channels) {
  if (!is_outline(channels)) {
    return(means_caption(groups, rows))
  }
  plot_caption(
    if (any(groups$difference[rows])) {
      sprintf(
        "Dark lines join the points whose %s%% %s band of a difference %s",
        format(100 * groups$level),
        groups$band,
        "leaves out zero."
      )
    },
    describe_root(groups, rows)
  )
}

group_panels <- function(x, rows, channels) {
  series <- mean_series(x, rows)
  if (!is.null(channels)) {
    series <- series[series$channel %in% channels, ]
  }
  series$row <- series$node
  series$group <- factor(rownames(x$mean)[series$row], names(x$taxa))
  # The groups share the panel of the first.
  series$node[!x$difference[series$row]] <- 1L
  panels <- unique(series$node)
  series <- in_panels(series, panels, channels)
  titles <- replace(rownames(x$mean), 1L, "Mean curves")[panels]
  pairs <- series[x$difference[series$row], ]
  curves <- series[!x$difference[series$row], ]
  channel_canvas(wrapped_titles(titles), channels, "y", "free_y") +
    (if (nrow(pairs) > 0L) change_layers(pairs, plot_colours[["text"]])) +
    (if (nrow(curves) > 0L) group_layers(curves, toString(x$by))) +
    channel_label(channels)
}

group_shapes <- function(x, rows, channels) {
  series <- mean_series(x, seq_along(x$difference))
  shapes <- traced_series(series, channels, x$period)
  shapes$group <- factor(rownames(x$mean)[shapes$node], names(x$taxa))
  changes <- rows[x$difference[rows]]
  signs <- each_pair(names(x$taxa))[changes - length(x$taxa), , drop = FALSE]
  held <- lapply(seq_along(changes), function(k) which(signs[k, ] != 0))
  together <- !all(x$difference[rows])
  held <- c(if (together) list(seq_along(x$taxa)), held)
  titles <- c(if (together) "Mean shapes", rownames(x$mean)[changes])
  in_panel <- function(table, k) {
    cbind(table, panel = factor(rep(k, nrow(table)), seq_along(titles)))
  }
  paths <- lapply(seq_along(held), function(k) {
    in_panel(shapes[shapes$node %in% held[[k]], ], k)
  })
  ties <- lapply(seq_along(changes), function(k) {
    own <- series[series$node == changes[[k]] & series$channel %in% channels, ]
    clear <- shapes[shapes$at %in% own$x[own$lower > 0 | own$upper < 0], ]
    ends <- lapply(held[[k + together]], \(row) clear[clear$node == row, ])
    ties <- cbind(ends[[1L]], xend = ends[[2L]]$x, yend = ends[[2L]]$y)
    segment_layer(in_panel(ties, k + together), "text", linewidth = 0.7)
  })
  outline_canvas(wrapped_titles(titles), channels) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$node, colour = .data$group),
      do.call(rbind, paths),
      linewidth = 0.4
    ) +
    ties +
    group_scale(names(x$taxa), toString(x$by))
}

group_scale <- function(names, title) {
  count <- length(names)
  colours <- if (count <= length(series_colours)) {
    series_colours[seq_len(count)]
  } else {
    grDevices::hcl.colors(count, "Dark 3")
  }
  ggplot2::scale_colour_manual(
    title,
    values = stats::setNames(colours, names),
    aesthetics = c("colour", "fill")
  )
}

group_layers <- function(series, title) {
  series$node <- series$row
  list(
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper, fill = .data$group),
      series,
      alpha = 0.15
    ),
    line_layers(
      series,
      ggplot2::aes(group = .data$node, colour = .data$group),
      linewidth = 0.5
    ),
    group_scale(levels(series$group), title)
  )
}
