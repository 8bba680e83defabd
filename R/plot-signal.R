#' @rdname pgp_signal
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @export
plot.pgp_signal <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  if (!all(c("x", signal_columns) %in% names(x))) {
    abort_argument("x", "a result of pgp_signal() with all its columns", x)
  }
  series <- do.call(rbind, lapply(1:2, function(node) {
    part <- as.data.frame(x)[signal_columns[3L * node - 2:0]]
    names(part) <- c("y", "lower", "upper")
    part$channel <- x[["channel"]]
    data.frame(node, x = x$x, part)
  }))
  channels <- levels(x[["channel"]])
  series <- in_panels(series[!is.na(series$y), ], 1:2, channels)
  limits <- rbind(
    replace(series, "y", 0),
    replace(series[series$node == 1L, ], "y", 1)
  )
  titles <- c("Heritable share", "Rate")
  channel_canvas(titles, channels, NULL, "free_y") +
    band_layer(series) +
    node_lines(series, plot_colours[["estimate"]]) +
    ggplot2::geom_blank(data = limits) +
    ggplot2::labs(
      caption = plot_caption(
        sprintf("Bands are %s%% pointwise.", format(100 * attr(x, "level"))),
        "The rate is the variance gained in a unit of time."
      )
    ) +
    axis_labels(xlab, ylab)
}
