#' Plot what a fit learned of the curves' covariance
#'
#' Shows how the positions of the curves vary together between species. One heat
#' map is the covariance that the default model learned, and the other is that
#' of the kernel which was its first guess. Both are scaled to a mean variance
#' of 1. Where they differ, the data have overruled the kernel.
#'
#' The plot also draws the three leading modes of each covariance. These are its
#' principal components: the main ways in which the curves vary.
#'
#' @param fit A fit of the default model, from [pgp_fit()].
#' @param channel For curves with channels, a string that names one. `NULL`
#'   takes the first.
#' @param xlab,ylab Strings that name the axes, or `NULL`.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, by = 0.05), truth), tree)
#' pgp_plot_covariance(fit)
#' @export
pgp_plot_covariance <- function(fit, channel = NULL, xlab = NULL, ylab = NULL) {
  fit <- opened(fit)
  check_class(fit, "pgp_fit", "pgp_fit()")
  problem <- fit_to_problem(fit)
  names <- levels(fit$curves$channel) %||% "y"
  channel <- check_choice(channel %||% names[[1L]], names, "channel")
  pair <- covariance_pair(problem, match(channel, names))
  panels <- c("Learned", "Kernel", "Leading modes")
  in_panel <- function(table, panel) {
    cbind(table, panel = factor(panel, panels))
  }
  cells <- lapply(pair$both, covariance_cells, pair$x)
  cells <- Map(in_panel, cells, panels[1:2])
  cells <- do.call(rbind, cells)
  ggplot2::ggplot() +
    ggplot2::geom_raster(
      ggplot2::aes(.data$x, .data$y, fill = .data$value),
      cells
    ) +
    ggplot2::geom_line(
      ggplot2::aes(.data$x, .data$y, colour = .data$mode, linetype = .data$of),
      in_panel(leading_modes(pair), panels[[3L]])
    ) +
    fitted_facets(ggplot2::facet_wrap("panel", scales = "free_y")) +
    heat_scale(cells$value, "Covariance", centred = TRUE) +
    ggplot2::scale_colour_manual("Mode", values = series_colours) +
    sparse_x_scale() +
    ggplot2::labs(x = "x", y = NULL, linetype = NULL) +
    axis_labels(xlab, ylab) +
    plot_theme() +
    ggplot2::theme(aspect.ratio = 1, legend.box = "vertical")
}

covariance_cells <- function(covariance, x) {
  even <- seq(min(x), max(x), length.out = 200L)
  nearest <- nearest_index(even, x)
  value <- c(covariance[nearest, nearest])
  cbind(expand.grid(x = even, y = even), value = value)
}

# Each is scaled by its standard deviation, and the kernel's takes the sign that
# is nearer the learned one's.
leading_modes <- function(pair) {
  leading <- seq_len(min(3L, length(pair$x)))
  modes <- lapply(pair$both, function(covariance) {
    parts <- eigen(covariance, symmetric = TRUE)
    t(t(parts$vectors[, leading]) * sqrt(pmax(parts$values[leading], 0)))
  })
  flipped <- colSums(modes$Learned * modes$Kernel) < 0
  modes$Kernel[, flipped] <- -modes$Kernel[, flipped]
  cbind(
    expand.grid(x = pair$x, mode = factor(leading), of = names(modes)),
    y = unlist(modes, use.names = FALSE)
  )
}
