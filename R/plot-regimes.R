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
