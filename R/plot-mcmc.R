#' Plot a posterior
#'
#' Draws each variable's trace or density, with a line for each chain. Chains
#' that have converged overlap, and their traces have no trend.
#'
#' @param x A `pgp_mcmc`.
#' @param type A string: `"trace"` or `"density"`.
#' @param variables A character vector of the variables to draw, or `NULL` for
#'   the first twelve.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#' plot(pgp_mcmc(fit), "density")
#' @export
plot.pgp_mcmc <- function(
  x,
  type = c("trace", "density"),
  variables = NULL,
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  type <- check_choice(type, c("trace", "density"))
  known <- rownames(x$summary)
  variables <- variables %||% utils::head(known, 12L)
  variables <- unique(as.character(check_among(variables, known)))
  draws <- x$draws[, , variables, drop = FALSE]
  long <- data.frame(
    draw = c(slice.index(draws, 1L)),
    chain = factor(slice.index(draws, 2L)),
    variable = factor(slice.index(draws, 3L), labels = variables),
    value = c(draws)
  )
  shown <- shown_of(length(variables), length(known), "variables")
  ggplot2::ggplot(long, ggplot2::aes(colour = .data$chain)) +
    chain_layers(type) +
    ggplot2::scale_colour_manual(
      NULL,
      values = rep_len(series_colours, ncol(draws)),
      labels = function(chain) paste("Chain", chain)
    ) +
    ggplot2::guides(
      colour = ggplot2::guide_legend(
        ncol = 4L,
        override.aes = list(linewidth = 0.8, alpha = 1)
      )
    ) +
    ggplot2::labs(
      caption = plot_caption(
        sprintf("Shown: %s.", shown),
        convergence_faults(x)
      )
    ) +
    axis_labels(xlab, ylab) +
    plot_theme()
}

chain_layers <- function(type) {
  if (type == "trace") {
    return(list(
      ggplot2::geom_line(
        ggplot2::aes(.data$draw, .data$value),
        linewidth = 0.2,
        alpha = 0.6
      ),
      fitted_facets(ggplot2::facet_wrap("variable", scales = "free_y")),
      sparse_x_scale(),
      ggplot2::labs(x = "Draw", y = NULL)
    ))
  }
  list(
    ggplot2::geom_line(
      ggplot2::aes(.data$value),
      stat = "density",
      linewidth = 0.4
    ),
    fitted_facets(ggplot2::facet_wrap("variable", scales = "free")),
    sparse_x_scale(),
    ggplot2::labs(x = NULL, y = "Density")
  )
}
