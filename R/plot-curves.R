#' Plot measured curves
#'
#' Draws a line for each taxon. Up to seven taxa are told apart by colour. Of
#' more than 500, the plot shows 500 evenly spaced in the data, and says so.
#' Each channel has its own panel, but closed outlines are drawn as shapes.
#'
#' @param x Curves, as from [as_curves()].
#' @param departure `TRUE` to subtract the average reading at each x from every
#'   curve.
#' @param channel For curves with channels, a character vector. One name draws
#'   that channel against x. Two draw the second against the first, as an
#'   outline. `NULL` draws all the channels, or a closed outline as its shape.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.05)
#' plot(pgp_simulate(ape::rcoal(6), seq(0, 1, 0.02), model))
#' @export
plot.pgp_curves <- function(
  x,
  departure = FALSE,
  xlab = NULL,
  ylab = NULL,
  channel = NULL,
  ...
) {
  check_dots_empty(...)
  period <- if (!check_flag(departure)) outline_period(x)
  held <- list(channel = x$channel, period = period)
  channels <- choose_channels(held, channel, every = TRUE)
  check_outline_options(channels, departure)
  points <- as.data.frame(x)
  if (!is.null(channels)) {
    points <- droplevels(points[points$channel %in% channels, ])
  }
  taxa <- x$taxa[has_points(x)]
  shown <- taxa[evenly(length(taxa), 500L)]
  series <- points[points$taxon %in% shown, ]
  if (departure) {
    series <- depart_by_channel(series, points)
  }
  series$taxon <- factor(series$taxon, shown)
  count <- shown_of(length(shown), length(taxa), "taxa")
  titles <- if (is_outline(channels)) channels else c("x", y_title(departure))
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    (if (is_outline(channels)) {
      shape_layers(series, channels, period)
    } else {
      curve_layers(series)
    }) +
    ggplot2::labs(
      x = titles[[1L]],
      y = titles[[2L]],
      caption = if (!is.null(count)) paste0("Lines show ", count, ".")
    ) +
    axis_labels(xlab, ylab, departure) +
    plot_theme()
}

curve_layers <- function(series) {
  series$curve <- series_curves(series)
  list(
    taxon_layers(thin_series(series, 1000L, series$curve)),
    if (!is.null(series$channel)) list(channel_facets(), sparse_x_scale())
  )
}

shape_layers <- function(series, channels, period) {
  series$node <- series_curves(series[names(series) != "channel"])
  shapes <- traced_series(series, channels, period)
  shapes$curve <- shapes$node
  shapes$taxon <- series$taxon[match(shapes$node, series$node)]
  list(taxon_layers(shapes, geom = ggplot2::geom_path), ggplot2::coord_fixed())
}

depart_by_channel <- function(series, points) {
  by_channel <- function(table) {
    if (is.null(table$channel)) list(table) else split(table, table$channel)
  }
  averages <- lapply(by_channel(points), average_curve)
  do.call(rbind, Map(depart, by_channel(series), averages))
}

taxon_layers <- function(series, ...) {
  if (nlevels(series$taxon) > length(series_colours)) {
    return(bundle_layers(series, nlevels(series$taxon), ...))
  }
  list(
    line_layers(
      series,
      ggplot2::aes(group = .data$curve, colour = .data$taxon),
      series$curve,
      linewidth = 0.5,
      ...
    ),
    taxon_scale(levels(series$taxon))
  )
}

# Lines of one colour, the fainter the more (`count`) share a panel.
bundle_layers <- function(series, count, ...) {
  line_layers(
    series,
    ggplot2::aes(group = .data$curve),
    series$curve,
    linewidth = 0.35,
    colour = plot_colours[["estimate"]],
    alpha = bundle_alpha(count),
    ...
  )
}

bundle_alpha <- function(count) min(0.8, 2.5 / sqrt(count))

#' Plot posterior draws of curves
#'
#' Draws some of the curves that each node may have had, in a panel per node.
#'
#' @param x Draws from [pgp_draws()].
#' @param nodes The numbers or labels of the nodes to draw, or `NULL` for all
#'   in `x`. There are at most 16 panels, or 100 for nodes named here.
#' @param n_draws The greatest number of draws in a panel, a whole number. The
#'   first ones are taken, so every panel shows the same joint draws.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(8)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, 0.05), model), tree)
#' plot(pgp_draws(fit, nodes = 9:10, n_draws = 100))
#' @export
plot.pgp_draws <- function(
  x,
  nodes = NULL,
  n_draws = 30,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  free_y = FALSE,
  ...
) {
  check_dots_empty(...)
  total <- dim(x$draws)[[1L]]
  n_draws <- min(check_count(n_draws), total)
  chosen <- choose_nodes(x, nodes)
  shown <- select_panels(chosen, panel_limit(nodes))
  channels <- choose_channels(x, channel)
  check_outline_options(channels, FALSE, check_flag(free_y))
  titles <- node_titles(x, shown, dimnames(x$draws)[[2L]])
  count <- shown_of(n_draws, total, "draws")
  draw_panels(x, channels, shown, n_draws, titles, free_y) +
    ggplot2::labs(
      caption = plot_caption(
        if (!is.null(count)) paste0("Lines show ", count, "."),
        panel_caption(shown, chosen)
      )
    ) +
    axis_labels(xlab, ylab)
}

draw_panels <- function(draws, channels, nodes, count, titles, free_y) {
  series <- draw_series(one_channel(draws, channels[1L]), nodes, count)
  if (length(channels) < 2L) {
    return(
      panel_canvas(titles, "y", y_scales(free_y)) +
        channel_label(channels) +
        bundle_layers(thin_series(series, 500L, series$curve), count)
    )
  }
  rows <- outline_order(series$curve, series$x, draws$period)
  series$x <- series$y
  series$y <- draw_series(one_channel(draws, channels[2L]), nodes, count)$y
  outline_canvas(titles, channels) +
    bundle_layers(series[rows, ], count, geom = ggplot2::geom_path)
}

draw_series <- function(draws, nodes, count) {
  series <- expand.grid(draw = seq_len(count), node = nodes, x = draws$x)
  series$y <- c(draws$draws[seq_len(count), match(nodes, draws$node), ])
  series$curve <- rep_len(seq_len(count * length(nodes)), nrow(series))
  in_panels(series, nodes)
}
