#' Plot components
#'
#' Shows the ancestors, the basis curves, or how each weight changes on the
#' tree.
#'
#' @param x A `pgp_components`.
#' @param what A string. `"ancestors"` draws the ancestral curves, as for
#'   [any fit][plot.pgp_prediction]. `"basis"` draws each basis curve, headed by
#'   its parameters. `"weights"` draws the tree once for each component, and
#'   colours each branch by the estimated weight at its end, in standard
#'   deviations of the measured weights.
#' @inheritParams plot.pgp_prediction
#' @param ... For `"ancestors"`, arguments of [plot.pgp_prediction()].
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(40)
#' x <- seq(0, 1, by = 0.05)
#' rates <- data.frame(sigma = c(2, 0), mu = c(3, NA), specific = c(0.1, 1))
#' curves <- pgp_simulate_components(tree, x, rbind(x, sin(pi * x)), rates)
#' plot(pgp_components(curves, tree), "weights")
#' @export
plot.pgp_components <- function(
  x,
  what = c("ancestors", "basis", "weights"),
  xlab = NULL,
  ylab = NULL,
  ...
) {
  what <- check_choice(what, c("ancestors", "basis", "weights"))
  if (what == "ancestors") {
    return(plot(pgp_ancestors(x), xlab = xlab, ylab = ylab, ...))
  }
  check_dots_empty(...)
  plot <- if (what == "basis") plot_basis(x) else plot_weights(x)
  plot + axis_labels(xlab, ylab)
}

component_titles <- function(fit) {
  shown <- lapply(summary(fit), format_number, 2L)
  heritable <- paste0("sigma ", shown$sigma, ", mu ", shown$mu)
  brownian <- vapply(
    fit$fits,
    function(part) {
      part$values[["mu"]] > 100 * part$problem$height
    },
    NA
  )
  heritable[brownian] <- paste("Brownian, rate", shown$rate[brownian])
  heritable[fit$parameters$sigma == 0] <- "not heritable"
  paste0(
    "Component ",
    seq_along(heritable),
    "\n",
    heritable,
    "\nspecific ",
    shown$specific
  )
}

plot_basis <- function(fit) {
  parts <- seq_along(fit$fits)
  series <- long_series(parts, fit$x, parts, y = fit$basis)
  series <- in_panels(thin_series(series, 1000L), parts)
  panel_canvas(component_titles(fit), "Basis curve") +
    ggplot2::geom_hline(yintercept = 0, colour = plot_colours[["frame"]]) +
    node_lines(series, plot_colours[["estimate"]], 0.6)
}

plot_weights <- function(fit) {
  layout <- tree_layout(fit$tree)
  segments <- branch_segments(layout)
  request <- components_request(
    fit,
    seq_len(nrow(layout)),
    NULL,
    "curve",
    FALSE
  )
  weights <- predict_weights(request)$mean[segments$node, , drop = FALSE]
  parts <- seq_along(fit$fits)
  segments <- data.frame(
    segments,
    panel = factor(rep(parts, each = nrow(segments))),
    row.names = NULL,
    weight = c(scale(
      weights,
      colMeans(fit$weights),
      apply(fit$weights, 2L, stats::sd)
    ))
  )
  titles <- component_titles(fit)
  ggplot2::ggplot(segments, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$xend, yend = .data$yend, colour = .data$weight),
      linewidth = clamp(7 / sqrt(sum(layout$tip)), 0.2, 1),
      lineend = "square"
    ) +
    fitted_facets(ggplot2::facet_wrap(
      "panel",
      labeller = ggplot2::as_labeller(stats::setNames(titles, parts))
    )) +
    ggplot2::scale_colour_gradient2(
      NULL,
      low = plot_colours[["estimate"]],
      mid = "grey80",
      guide = colour_bar(),
      high = plot_colours[["observed"]],
      limits = c(-2, 2),
      oob = function(values, range) clamp(values, range[1L], range[2L])
    ) +
    depth_scale(max(node_depths(fit$tree))) +
    ggplot2::scale_y_continuous(breaks = NULL, expand = c(0.01, 0)) +
    ggplot2::labs(
      y = NULL,
      caption = "Colour: the weight, in standard deviations."
    ) +
    plot_theme()
}
