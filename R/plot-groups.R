#' Plot the mean curves of groups
#'
#' Draws the groups' curves on one panel, and each pair's difference on its own,
#' with its band and a line at zero. Each channel has its own panels.
#'
#' @param x The result of [pgp_groups()].
#' @param what A string: `"both"`, `"curves"` or `"differences"`.
#' @inheritParams plot.pgp_prediction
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
  ...
) {
  check_dots_empty(...)
  what <- check_choice(what, c("both", "curves", "differences"))
  rows <- which(what == "both" | x$difference == (what == "differences"))
  series <- mean_series(x, rows)
  series$row <- series$node
  series$group <- factor(rownames(x$mean)[series$row], names(x$taxa))
  # The groups share the panel of the first.
  series$node[!x$difference[series$row]] <- 1L
  panels <- unique(series$node)
  series <- in_panels(series, panels, levels(x$channel))
  titles <- replace(rownames(x$mean), 1L, "Mean curves")[panels]
  pairs <- series[x$difference[series$row], ]
  curves <- series[!x$difference[series$row], ]
  channel_canvas(wrapped_titles(titles), levels(x$channel), "y", "free_y") +
    (if (nrow(pairs) > 0L) change_layers(pairs, plot_colours[["text"]])) +
    (if (nrow(curves) > 0L) group_layers(curves, toString(x$by))) +
    ggplot2::labs(caption = means_caption(x, rows)) +
    axis_labels(xlab, ylab %||% scale_title(x))
}

group_layers <- function(series, title) {
  count <- nlevels(series$group)
  colours <- if (count <= length(series_colours)) {
    series_colours[seq_len(count)]
  } else {
    grDevices::hcl.colors(count, "Dark 3")
  }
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
    ggplot2::scale_colour_manual(
      title,
      values = colours,
      aesthetics = c("colour", "fill")
    )
  )
}
