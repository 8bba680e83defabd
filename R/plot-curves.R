#' Plot measured curves
#'
#' Draws a line for each taxon. Up to seven taxa are told apart by colour. Of
#' more than 500, the plot shows 500 evenly spaced in the data, and says so.
#'
#' @param x Curves, as from [as_curves()].
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.05)
#' plot(pgp_simulate(ape::rcoal(6), seq(0, 1, 0.02), model))
#' @export
plot.pgp_curves <- function(x, departure = FALSE, ...) {
  check_dots_empty(...)
  check_flag(departure)
  points <- as.data.frame(x)
  taxa <- x$taxa[tabulate(x$taxon, length(x$taxa)) > 0L]
  shown <- taxa[evenly(length(taxa), 500L)]
  series <- points[points$taxon %in% shown, ]
  if (departure) {
    series <- depart(series, average_curve(points))
  }
  series$taxon <- factor(series$taxon, shown)
  series$curve <- data.table::frank(
    series[intersect(c("taxon", "individual", "channel"), names(series))],
    ties.method = "dense"
  )
  series <- thin_series(series, 1000L, series$curve)
  count <- shown_of(length(shown), length(taxa), "taxa")
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    taxon_layers(series) +
    ggplot2::labs(
      x = "x", y = y_title(departure),
      caption = if (!is.null(count)) paste0("Lines show ", count, ".")
    ) +
    plot_theme()
}

taxon_layers <- function(series) {
  if (nlevels(series$taxon) > length(series_colours)) {
    return(bundle_layers(series, nlevels(series$taxon)))
  }
  list(
    line_layers(
      series, ggplot2::aes(group = .data$curve, colour = .data$taxon),
      series$curve, linewidth = 0.5
    ),
    ggplot2::scale_colour_manual(
      values = series_colours, breaks = levels(series$taxon)
    )
  )
}

# Lines of one colour, the fainter the more (`count`) share a panel.
bundle_layers <- function(series, count) {
  line_layers(
    series, ggplot2::aes(group = .data$curve), series$curve, linewidth = 0.35,
    colour = plot_colours[["estimate"]], alpha = min(0.8, 2.5 / sqrt(count))
  )
}

#' Plot posterior draws of curves
#'
#' Draws some of the curves that each node may have had, in a panel per node.
#'
#' @param x Draws from [pgp_draws()].
#' @param nodes The numbers or labels of the nodes to draw, or `NULL` for all
#'   in `x`. There are at most 16 panels, or 100 for nodes named here.
#' @param n_draws The greatest number of draws in a panel, a whole number. The
#'   first ones are taken, so every panel shows the same joint draws.
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(8)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, 0.05), model), tree)
#' plot(pgp_draws(fit, nodes = 9:10, n_draws = 100))
#' @export
plot.pgp_draws <- function(x, nodes = NULL, n_draws = 30, ...) {
  check_dots_empty(...)
  total <- dim(x$draws)[[1L]]
  n_draws <- min(check_count(n_draws), total)
  chosen <- choose_nodes(x, nodes)
  shown <- select_panels(chosen, panel_limit(nodes))
  series <- expand.grid(draw = seq_len(n_draws), node = shown, x = x$x)
  series$y <- c(x$draws[seq_len(n_draws), match(shown, x$node), ])
  series$curve <- rep_len(seq_len(n_draws * length(shown)), nrow(series))
  series <- in_panels(thin_series(series, 500L, series$curve), shown)
  count <- shown_of(n_draws, total, "draws")
  panel_canvas(node_titles(x, shown, dimnames(x$draws)[[2L]]), "y") +
    bundle_layers(series, n_draws) +
    ggplot2::labs(caption = plot_caption(
      if (!is.null(count)) paste0("Lines show ", count, "."),
      panel_caption(shown, chosen)
    ))
}
