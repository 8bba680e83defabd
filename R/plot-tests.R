#' Plot a test of effects
#'
#' Draws each window of x that was tested, at the height of its p-value, which
#' allows for all the others. The stretches that hold an effect are shaded.
#'
#' @param x The result of [pgp_test_effects()].
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' x <- seq(0, 1, by = 0.05)
#' data <- data.frame(taxon = tree$tip.label, mass = rnorm(30))
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- as.matrix(pgp_simulate(tree, x, truth)) +
#'   outer(data$mass, 0.3 * exp(-(x - 0.6)^2 / 0.02))
#' fit <- pgp_fit(curves, tree, pgp_model(mean = ~mass), data)
#' plot(pgp_test_effects(fit, n_draws = 199))
#' @export
plot.pgp_effect_tests <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  if (is.null(attr(x, "windows")) || length(x$term) == 0L) {
    abort_argument("x", "a whole result of pgp_test_effects()", x)
  }
  terms <- unique(x$term)
  by_term <- function(table) {
    table$node <- match(table$term, terms)
    in_panels(table[!is.na(table$node), ], seq_along(terms))
  }
  windows <- by_term(attr(x, "windows"))
  windows[c("x", "y")] <- windows[c("from", "p_value")]
  colour <- plot_colours[["estimate"]]
  panel_canvas(wrapped_titles(terms), "p-value") +
    ggplot2::geom_rect(
      ggplot2::aes(xmin = .data$from, xmax = .data$to),
      by_term(attr(x, "stretches")),
      inherit.aes = FALSE,
      ymin = -Inf,
      ymax = Inf,
      fill = "grey90",
      colour = "grey90"
    ) +
    ggplot2::geom_hline(
      yintercept = attr(x, "level"),
      colour = plot_colours[["observed"]],
      linewidth = 0.3
    ) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$to, yend = .data$y),
      windows,
      colour = colour,
      alpha = 0.6,
      linewidth = 0.6,
      lineend = "round"
    ) +
    ggplot2::scale_y_log10() +
    ggplot2::labs(
      caption = plot_caption(
        "Each line is a window of x.",
        "Shaded stretches hold an effect."
      )
    ) +
    axis_labels(xlab, ylab)
}
