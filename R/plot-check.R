#' @rdname pgp_check
#' @inheritParams plot.pgp_prediction
#' @export
plot.pgp_check <- function(
  x,
  type = c("autocovariance", "curves"),
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  if (check_choice(type, c("autocovariance", "curves")) == "curves") {
    return(plot_simulated(x) + axis_labels(xlab, ylab))
  }
  ggplot2::ggplot(x$autocovariance, ggplot2::aes(.data$distance)) +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["frame"]]) +
    ggplot2::geom_ribbon(
      ggplot2::aes(ymin = .data$lower, ymax = .data$upper),
      fill = plot_colours[["estimate"]],
      alpha = 0.2
    ) +
    ggplot2::geom_line(
      ggplot2::aes(y = .data$fitted),
      colour = plot_colours[["estimate"]]
    ) +
    ggplot2::geom_point(
      ggplot2::aes(y = .data$observed),
      colour = plot_colours[["observed"]]
    ) +
    ggplot2::labs(
      x = "Distance along x",
      y = "Autocovariance",
      caption = sprintf(
        "Points: the data.\nLine: the fitted model, with its %g%% envelope.",
        100 * x$level
      )
    ) +
    axis_labels(xlab, ylab) +
    plot_theme()
}

plot_simulated <- function(check) {
  curves <- check$observed
  taxa <- sort(unique(curves$taxon))
  shown <- taxa[evenly(length(taxa), 6L)]
  points <- data.frame(
    x = curves$x[curves$column],
    y = c(curves$y, check$simulated$y),
    curve = channel_curves(curves),
    taxon = factor(curves$taxon, shown, curves$taxa[shown]),
    source = rep(
      c("Observed", "Simulated from the fit"),
      each = length(curves$y)
    )
  )
  points$channel <- curves$channel
  panels <- if (is.null(curves$channel)) {
    ggplot2::facet_wrap("source")
  } else {
    ggplot2::facet_grid(channel ~ source, scales = "free_y")
  }
  ggplot2::ggplot(
    points[!is.na(points$taxon), ],
    ggplot2::aes(
      .data$x,
      .data$y,
      group = .data$curve,
      colour = .data$taxon
    )
  ) +
    ggplot2::geom_line(linewidth = 0.35) +
    fitted_facets(panels) +
    sparse_x_scale() +
    taxon_scale(curves$taxa[shown]) +
    ggplot2::labs(caption = shown_of(length(shown), length(taxa), "taxa")) +
    plot_theme()
}
