#' Plot effect curves
#'
#' Draws each effect curve with its band and a line at zero, in a panel with its
#' own scale. Each channel has its own panels. A factor's effect is headed by
#' its level and the baseline that it is measured from. The curves of nodes or
#' studies share one scale, and more than 12 share a panel, without their bands.
#'
#' @param x The result of [pgp_effects()].
#' @param terms A character vector of the terms to draw, such as `"diet"` or
#'   `"(Intercept)"`, or `NULL` for all.
#' @inheritParams plot.pgp_prediction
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
plot.pgp_effects <- function(x, terms = NULL, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  terms <- check_among(terms %||% x$term, unique(x$term), "terms")
  rows <- which(x$term %in% terms)
  if (!is.null(x[["of"]]) && length(rows) > 12L) {
    return(
      overlaid_effects(x, rows) +
        axis_labels(xlab, ylab %||% scale_title(x, "Effect"))
    )
  }
  series <- in_panels(mean_series(x, rows), rows, levels(x$channel))
  titles <- wrapped_titles((x[["label"]] %||% rownames(x$mean))[rows])
  alike <- !is.null(x[["of"]]) && all(terms == terms[[1L]])
  scales <- if (alike && is.null(x$channel)) "fixed" else "free_y"
  channel_canvas(titles, levels(x$channel), "Effect", scales) +
    change_layers(series, plot_colours[["estimate"]]) +
    ggplot2::labs(caption = means_caption(x, rows)) +
    axis_labels(xlab, ylab %||% scale_title(x, "Effect"))
}

# A panel for each term, with a line for each of its nodes or levels.
overlaid_effects <- function(effects, rows) {
  series <- mean_series(effects, rows)
  terms <- unique(effects$term[rows])
  of_term <- replace(series, "node", list(effects$term[series$node]))
  series$panel <- in_panels(of_term, terms, levels(effects$channel))$panel
  layers <- change_layers(series, plot_colours[["estimate"]])
  channel_canvas(
    wrapped_titles(terms),
    levels(effects$channel),
    "Effect",
    "free_y"
  ) +
    layers[names(layers) != "band"] +
    ggplot2::labs(caption = "A line for each estimate. Bands are not shown.")
}

# These `rows` of effects or of groups.
mean_series <- function(means, rows) {
  series <- band_series(means, rows)
  series$channel <- means$channel
  series
}

wrapped_titles <- function(titles) {
  vapply(strwrap(titles, 36L, simplify = FALSE), paste, "", collapse = "\n")
}

# Curves that are read against zero, with their bands.
change_layers <- function(series, colour) {
  list(
    ggplot2::geom_hline(
      ggplot2::aes(yintercept = 0),
      series[!duplicated(series$panel), ],
      colour = plot_colours[["average"]],
      linewidth = 0.3
    ),
    band = band_layer(series, colour),
    node_lines(series, colour)
  )
}

means_caption <- function(means, rows) {
  plot_caption(
    sprintf("Bands are %s%% %s.", format(100 * means$level), means$band),
    describe_root(means, rows)
  )
}
