#' Plot observed curves against their leave-one-out predictions
#'
#' Shows how well each taxon is predicted from the others. The caption gives
#' the share of all observed values that lie within their bands.
#'
#' @param x The result of [pgp_loo()].
#' @param style A string. `"panels"` draws each taxon's values over its
#'   prediction and band, in order of root mean square error (RMSE). Of more
#'   than 16 taxa it shows 16, evenly spaced from the best to the worst.
#'   `"scatter"` draws every observed value against its prediction.
#' @param nodes The taxa to draw, given as in [predict()], or `NULL` for all.
#'   Up to 100 named here get a panel.
#' @param channel A string: for curves with channels, the one to draw. `NULL`
#'   takes the first.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(9)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, 0.05), model), tree)
#' loo <- pgp_loo(fit)
#' plot(loo)
#' plot(loo, style = "scatter")
#' @export
plot.pgp_loo <- function(
  x,
  style = c("panels", "scatter"),
  nodes = NULL,
  departure = FALSE,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  free_y = FALSE,
  ...
) {
  check_dots_empty(...)
  style <- check_choice(style, c("panels", "scatter"))
  check_flag(departure)
  check_flag(free_y)
  channel <- choose_channels(x, channel, most = 1L)
  x <- one_channel(with_fitted_average(x), channel)
  rows <- match(choose_nodes(x, nodes), x$node)
  points <- loo_points(x)
  points <- points[points$row %in% rows, ]
  if (nrow(points) == 0L) {
    abort("argument", "None of {.arg nodes} has an observed value to compare.")
  }
  coverage <- sprintf(
    "%.1f%% of the observed values lie within their %s%% bands.",
    100 * mean(!points$outside),
    format(100 * x$level)
  )
  plot <- if (style == "panels") {
    plot_loo_panels(x, points, panel_limit(nodes), departure, coverage, free_y)
  } else {
    plot_loo_scatter(x, points, departure) +
      ggplot2::labs(caption = plot_caption(coverage))
  }
  ylab <- ylab %||% scale_title(x)
  plot + channel_label(channel) + axis_labels(xlab, ylab, departure)
}

plot_loo_panels <- function(loo, points, most, departure, coverage, free_y) {
  error <- sqrt(tapply((points$y - points$predicted)^2, points$row, mean))
  ranked <- order(error)
  shown <- ranked[evenly(length(ranked), most)]
  nodes <- loo$node[as.integer(names(error))[shown]]
  titles <- paste0(
    node_titles(loo, nodes),
    "\nRMSE ",
    as.character(signif(error[shown], 3L))
  )
  count <- shown_of(length(shown), length(ranked), "taxa")
  order <- paste(
    if (is.null(count)) "Taxa run" else paste0(count, ", evenly"),
    "from the best predicted to the worst."
  )
  series_panels(loo, nodes, titles, departure, free_y = free_y) +
    ggplot2::labs(caption = plot_caption(order, coverage))
}

plot_loo_scatter <- function(loo, points, departure) {
  if (departure) {
    error <- points$y - points$predicted
    points <- depart(points, average_of(loo))
    points$predicted <- points$y - error
  }
  limits <- range(points$y, points$predicted)
  if (nrow(points) > 50000L && diff(limits) > 0) {
    # Points that would print on top of each other are drawn once.
    cell <- diff(limits) / 400
    points <- points[
      first_in_cell(points$y / cell, points$predicted / cell, +points$outside),
    ]
  }
  ggplot2::ggplot(points, ggplot2::aes(.data$predicted, .data$y)) +
    ggplot2::geom_abline(colour = plot_colours[["average"]], linewidth = 0.4) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$outside),
      shape = 16,
      alpha = 0.6,
      size = max(0.5, min(2, 40 / sqrt(nrow(points))))
    ) +
    outside_scale() +
    ggplot2::coord_fixed(xlim = limits, ylim = limits) +
    ggplot2::labs(
      x = y_title(departure, "Predicted"),
      y = y_title(departure, "Observed")
    ) +
    plot_theme()
}

outside_scale <- function() {
  ggplot2::scale_colour_manual(
    NULL,
    values = c(
      "FALSE" = plot_colours[["estimate"]],
      "TRUE" = plot_colours[["observed"]]
    ),
    labels = c("FALSE" = "Within the band", "TRUE" = "Outside the band"),
    guide = ggplot2::guide_legend(override.aes = list(size = 2, alpha = 1))
  )
}
