#' Plot profiles of the likelihood
#'
#' Each parameter has a row: the log-likelihood on the left, and on the right
#' the likelihood as a share of its maximum. A line marks the estimate and a
#' band the interval. A curve ends where its parameter meets a constraint.
#'
#' @param x A `pgp_profile`, from [profile.pgp_fit()].
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' curves <- pgp_simulate(NULL, -15:15, kerr_model(1, 1))
#' plot(profile(pgp_fit(curves, NULL, kerr_model()), type = "slice"))
#' @export
plot.pgp_profile <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  marks <- attr(x, "intervals")
  points <- as.data.frame(x)[is.finite(x$loglik), ]
  ranges <- split(points$value, factor(points$parameter, marks$parameter))
  marks$lower <- pmax(marks$lower, vapply(ranges, min, 0, Inf))
  marks$upper <- pmin(marks$upper, vapply(ranges, max, 0, -Inf))
  scales <- c("log-likelihood", "relative likelihood")
  panels <- paste0(rep(marks$parameter, each = 2L), ": ", scales)
  twice <- function(table) {
    panel <- paste0(table$parameter, ": ", rep(scales, each = nrow(table)))
    cbind(rbind(table, table), panel = factor(panel, panels))
  }
  traces <- twice(points)
  traces$y <- c(points$loglik, exp(points$loglik - attr(x, "loglik")))
  marks <- twice(marks)
  ggplot2::ggplot() +
    ggplot2::geom_rect(
      ggplot2::aes(
        xmin = .data$lower,
        xmax = .data$upper,
        ymin = -Inf,
        ymax = Inf
      ),
      marks[!is.na(marks$lower), ],
      fill = plot_colours[["estimate"]],
      alpha = 0.15
    ) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$estimate),
      marks,
      colour = plot_colours[["estimate"]]
    ) +
    ggplot2::geom_line(
      ggplot2::aes(.data$value, .data$y),
      traces,
      colour = plot_colours[["text"]]
    ) +
    fitted_facets(ggplot2::facet_wrap("panel", ncol = 2L, scales = "free")) +
    sparse_x_scale() +
    ggplot2::labs(x = NULL, y = NULL, caption = profile_caption(x)) +
    axis_labels(xlab, ylab) +
    plot_theme()
}

profile_caption <- function(profile) {
  slice <- attr(profile, "type") == "slice"
  plot_caption(
    if (slice) {
      "Slices: the other parameters stay at their estimates."
    } else {
      "Profiles: the other parameters are refitted at each value."
    },
    if (!all(is.na(attr(profile, "intervals")$lower))) {
      sprintf(
        "Bands are %g%% %s intervals.",
        100 * attr(profile, "level"),
        if (slice) "Wald" else "profile"
      )
    }
  )
}
