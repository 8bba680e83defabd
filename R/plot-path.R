#' @rdname pgp_path
#' @inheritParams plot.pgp_prediction
#' @export
plot.pgp_path <- function(
  x,
  departure = FALSE,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  channel <- choose_channels(x, channel, 1L)
  x <- one_channel(with_fitted_average(x), channel)
  paths <- unique(x$towards)
  shown <- utils::head(paths, panel_limit(NULL))
  series <- band_series(x, which(x$towards %in% shown))
  if (check_flag(departure)) {
    series <- depart(series, average_of(x))
  }
  series <- thin_series(series, 1000L)
  series$depth <- x$depth[series$node]
  series$panel <- factor(match(x$towards, shown)[series$node])
  end <- function(which) {
    series$depth == stats::ave(series$depth, series$panel, FUN = which)
  }
  panel_canvas(
    paste("From the root to", taxon_text(shown)),
    y_title(departure)
  ) +
    ggplot2::geom_ribbon(
      ggplot2::aes(
        ymin = .data$lower,
        ymax = .data$upper,
        group = .data$node,
        fill = .data$depth
      ),
      series[end(min) | end(max), ],
      alpha = 0.15
    ) +
    line_layers(
      series,
      ggplot2::aes(group = .data$node, colour = .data$depth),
      linewidth = 0.45
    ) +
    ggplot2::scale_colour_gradientn(
      "Distance from the root",
      aesthetics = c("colour", "fill"),
      guide = colour_bar(),
      colours = unname(plot_colours[c("estimate", "frame", "observed")])
    ) +
    axis_labels(xlab, ylab %||% scale_title(x), departure) +
    ggplot2::labs(caption = panel_caption(shown, paths)) +
    channel_label(channel)
}
