#' Plot effect curves
#'
#' Draws each effect curve with its band and a line at zero, in a panel with its
#' own scale. Channels are told apart by colour.
#'
#' @param x The result of [pgp_effects()].
#' @param terms A character vector of the terms to draw, such as `"diet"` or
#'   `"(Intercept)"`, or `NULL` for all.
#' @param ... Unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(20)
#' data <- data.frame(taxon = tree$tip.label, diet = c("fruit", "insects"))
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' fit <- pgp_fit(curves, tree, pgp_model(mean = ~diet), data)
#' plot(pgp_effects(fit), terms = "diet")
#' @export
plot.pgp_effects <- function(x, terms = NULL, ...) {
  check_dots_empty(...)
  if (is.null(terms)) {
    terms <- x$term
  }
  if (length(terms) == 0L || !all(terms %in% x$term)) {
    abort_argument("terms", paste("among", toString(unique(x$term))), terms)
  }
  rows <- which(x$term %in% terms)
  series <- long_series(
    seq_along(x$term),
    x$x,
    rows,
    y = x$mean,
    lower = x$lower,
    upper = x$upper
  )
  series <- in_panels(series, rows)
  panel_canvas(shorten(rownames(x$mean)[rows], 40L), "Effect", "free_y") +
    ggplot2::geom_hline(
      yintercept = 0,
      colour = plot_colours[["average"]],
      linewidth = 0.3
    ) +
    effect_layers(series, x$channel) +
    ggplot2::labs(
      caption = plot_caption(
        sprintf("Bands are %s%% %s.", format(100 * x$level), x$band),
        describe_root(x, rows)
      )
    )
}

effect_layers <- function(series, channel) {
  if (is.null(channel)) {
    return(list(
      band_layer(series),
      line_layers(
        series,
        ggplot2::aes(group = .data$node),
        linewidth = 0.5,
        colour = plot_colours[["estimate"]]
      )
    ))
  }
  series$channel <- channel
  list(
    ggplot2::geom_ribbon(
      ggplot2::aes(
        ymin = .data$lower,
        ymax = .data$upper,
        fill = .data$channel
      ),
      series,
      alpha = 0.22
    ),
    ggplot2::geom_line(ggplot2::aes(colour = .data$channel), series),
    ggplot2::scale_colour_manual(
      NULL,
      values = rep_len(series_colours, nlevels(channel)),
      aesthetics = c("colour", "fill")
    )
  )
}
