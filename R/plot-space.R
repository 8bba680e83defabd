# Plots of the ways in which curves vary. `modes` is as curve_moves() gives it.

mode_roles <- c("2 sd below", "Mean", "2 sd above")

# Paths for each `panel` of the moves, `role` and `channel`. Those of an outline
# have its two channels for their `x` and `y`.
mode_paths <- function(modes, panels, channels) {
  columns <- ordered_columns(modes)[channels %||% 1L]
  along <- modes$x[columns[[1L]]]
  rows <- outline_order(rep(1L, length(along)), along, modes$period)
  cases <- expand.grid(role = 1:3, panel = seq_along(panels))
  paths <- Map(cases$role, cases$panel, f = function(role, panel) {
    y <- modes$mean + 2 * (role - 2) * modes$moves[panel, ]
    y <- clamp(y, modes$limits[[1L]], modes$limits[[2L]])
    path <- if (is_outline(channels)) {
      list(x = y[columns[[1L]][rows]], y = y[columns[[2L]][rows]])
    } else {
      list(x = along, y = y[columns[[1L]]])
    }
    data.frame(
      lapply(path, unname),
      role = factor(mode_roles[[role]], mode_roles),
      panel = factor(panels[[panel]], panels)
    )
  })
  do.call(rbind, paths)
}

mode_colours <- function() {
  ggplot2::scale_colour_manual(
    NULL,
    values = unname(plot_colours[c("estimate", "average", "observed")]),
    limits = mode_roles
  )
}

plot_modes <- function(modes, panels, channel, xlab, ylab) {
  channels <- choose_channels(modes, channel)
  outline <- is_outline(channels)
  titles <- if (outline) channels else c("x", channels %||% "y")
  ggplot2::ggplot(
    mode_paths(modes, panels, channels),
    ggplot2::aes(.data$x, .data$y, colour = .data$role)
  ) +
    ggplot2::geom_path() +
    ggplot2::facet_wrap("panel") +
    mode_colours() +
    list(if (outline) ggplot2::coord_fixed()) +
    ggplot2::labs(x = titles[[1L]], y = titles[[2L]]) +
    axis_labels(xlab, ylab) +
    plot_theme()
}

#' @rdname pgp_variation
#' @inheritParams pgp_space
#' @export
plot.pgp_variation <- function(
  x,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  modes <- attr(x, "modes")
  if (!identical(nrow(modes$moves), nrow(x))) {
    abort_argument("x", "made by pgp_variation(), with all its rows", x)
  }
  panels <- sprintf(
    "%s: %.0f%% (%.0f%% to %.0f%%)",
    x$part,
    100 * x$share,
    100 * x$lower,
    100 * x$upper
  )
  plot_modes(modes, panels, channel, xlab, ylab)
}

#' @rdname pgp_space
#' @export
plot.pgp_space <- function(
  x,
  axes = NULL,
  type = c("space", "axes"),
  labels = FALSE,
  groups = NULL,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  type <- check_choice(type, c("space", "axes"))
  held <- seq_len(ncol(x$score))
  axes <- axes %||% if (type == "space") utils::head(held, 2L) else held
  axes <- unique(as.integer(check_among(axes, held)))
  titles <- sprintf("Axis %d (%.0f%%)", axes, 100 * x$share[axes])
  modes <- x[intersect(c("mean", "x", "channel", "period", "limits"), names(x))]
  modes$moves <- x$sd[axes] * x$axes[axes, , drop = FALSE]
  if (type == "axes" || length(axes) == 1L) {
    return(plot_modes(modes, titles, channel, xlab, ylab))
  }
  if (length(axes) > 2L) {
    abort_argument("axes", "one or two axes", axes)
  }
  nodes <- data.frame(
    unname(x$score[, axes]),
    unname(x$lower[, axes]),
    unname(x$upper[, axes]),
    x$measured
  )
  names(nodes) <- c("x", "y", "xmin", "ymin", "xmax", "ymax", "measured")
  channels <- choose_channels(modes, channel)
  paths <- mode_paths(modes, 1:2, channels)
  ggplot2::ggplot(nodes, ggplot2::aes(.data$x, .data$y)) +
    node_layers(nodes, x[["tree"]]) +
    taxon_marks(nodes, x$label, check_flag(labels), groups) +
    ggplot2::geom_path(
      ggplot2::aes(
        group = interaction(.data$panel, .data$role),
        colour = .data$role
      ),
      along_margins(paths, nodes, x$sd[axes], is_outline(channels)),
      linewidth = 0.4,
      show.legend = FALSE
    ) +
    mode_colours() +
    ggplot2::labs(
      x = titles[[1L]],
      y = titles[[2L]],
      caption = plot_caption(
        "Dark points are measured taxa, and open ones the other nodes.",
        sprintf("Crosses are %s%% intervals.", format(100 * x$level)),
        "The curves in the margins lie at 0 and 2 sd along each axis."
      )
    ) +
    axis_labels(xlab, ylab) +
    plot_theme() +
    ggplot2::theme(aspect.ratio = 1)
}

node_layers <- function(nodes, tree) {
  cross <- function(mapping) {
    ggplot2::geom_linerange(
      mapping,
      colour = plot_colours[["estimate"]],
      alpha = 0.2,
      linewidth = 0.3
    )
  }
  edges <- tree$edge %||% matrix(0L, 0L, 2L)
  branches <- data.frame(
    nodes[edges[, 1L], c("x", "y")],
    xend = nodes$x[edges[, 2L]],
    yend = nodes$y[edges[, 2L]]
  )
  list(
    cross(ggplot2::aes(xmin = .data$xmin, xmax = .data$xmax)),
    cross(ggplot2::aes(ymin = .data$ymin, ymax = .data$ymax)),
    segment_layer(branches, "branch", linewidth = 0.25),
    ggplot2::geom_point(
      shape = 21L,
      colour = plot_colours[["text"]],
      fill = ifelse(nodes$measured, plot_colours[["text"]], "white"),
      size = ifelse(nodes$measured, 1.4, 1),
      stroke = 0.25
    )
  )
}

# The taxa's `names`, where they do not overlap, and the colours of their
# `groups`.
taxon_marks <- function(nodes, names, labels, groups) {
  if (!is.null(groups) && (!is.atomic(groups) || is.null(names(groups)))) {
    abort_argument("groups", "a vector named by taxon", groups)
  }
  nodes$label <- ifelse(nodes$measured, taxon_text(names), "")
  nodes$group <- groups[match(name_key(names), name_key(names(groups) %||% ""))]
  list(
    if (!is.null(groups)) {
      ggplot2::geom_point(
        ggplot2::aes(fill = .data$group),
        nodes[!is.na(nodes$group), ],
        shape = 21L,
        size = 2.2,
        stroke = 0.25
      )
    },
    ggplot2::labs(fill = NULL),
    if (labels) point_names_layer(nodes)
  )
}

# The paths as small drawings below and to the left of the nodes, each at its
# own score. All have one scale, and an outline keeps its shape.
along_margins <- function(paths, nodes, sd, outline) {
  low <- pmin(c(min(nodes$xmin), min(nodes$ymin)), -2 * sd)
  span <- pmax(c(max(nodes$xmax), max(nodes$ymax)), 2 * sd) - low
  sizes <- c(diff(range(paths$x)), diff(range(paths$y))) + 1e-300
  sizes <- if (outline) rep(max(sizes), 2L) else sizes * c(1, 1.3)
  for (k in 1:2) {
    own <- paths[[k]] - mean(range(paths[[k]]))
    score <- 2 * (as.integer(paths$role) - 2) * sd[[k]]
    centre <- ifelse(as.integer(paths$panel) == k, score, low[k] - span[k] / 7)
    paths[[k]] <- centre + span[[k]] / 6 * own / sizes[[k]]
  }
  paths
}
