#' Plot reconstructed or predicted curves
#'
#' Draws curves with their bands: on the tree, beside it, or in panels. The
#' measured curves and their average are drawn too, for comparison. If the taxa
#' were measured at different x, that is the average of their fitted curves.
#'
#' | `style` | Shows | The default for |
#' |---|---|---|
#' | `"tree"` | A box for each curve, on the tree | Up to 25 tips |
#' | `"heatmap"` | The tree, a heat map and some ancestors | Larger trees |
#' | `"panels"` | A panel for each node | Up to 12 nodes, or no tree |
#' | `"ages"` | All the curves together, coloured by age | |
#'
#' On the tree, all the boxes have the same scale, which is given above the
#' plot. Boxes never overlap. If they cannot all fit, the plot shows the
#' ancestors of the largest clades and some evenly spaced tips, and its caption
#' says how many. Up to 40 tips are all named, and a tip's box is centred on its
#' name. On a larger tree only the tips with boxes are named. A band that is
#' many times as wide as the rest is cut off.
#'
#' The heat map has a row for each tip. It shows the tips' predicted curves if
#' `x` holds every tip, and otherwise their readings, with gaps in grey. The
#' most extreme 1% of the values share the colours at the ends of the scale.
#' Five ancestors of distinct clades have a panel each, and their numbers are
#' marked on the tree. You may choose up to eight yourself, with `nodes`. Up to
#' 250 tips are all named if the figure gives each 1.6 mm of height, and only
#' some are if it is shorter. Names are abbreviated where they would otherwise
#' be under 5 points in size. Any regimes colour the branches.
#'
#' The defaults suit a figure about 180 mm wide. For a single column of 85 mm,
#' choose a few `nodes` or a larger `inset_size`. You may add any ggplot theme.
#' In the style `"tree"`, `labs(x = )` names the time axis.
#'
#' An outline is drawn with equal scales in both directions. Its band is made of
#' an ellipse at each point, whose axes are the two channels' bands there. Its
#' heat map shows how much further each point is from the centre than it is on
#' average.
#'
#' @param x A prediction from [predict()] or [pgp_ancestors()], or a fit from
#'   [pgp_fit()]. A fit is drawn as its ancestors or, if it has no tree, as its
#'   fitted curves.
#' @param style A string: one of the styles below, or `"auto"`.
#' @param nodes The nodes to draw, given as in [predict()]. `NULL` stands for
#'   all in `x`. There are at most 16 panels, or 100 for nodes named here.
#' @param departure `TRUE` to subtract the average curve from every curve,
#'   which shows differences that are small beside the common shape.
#' @param inset_size The height of a box on the tree as a share of the tree's
#'   height, a number from 0.01 to 0.25. `NULL` suits it to the tree.
#' @param channel For curves with channels, a character vector. One name draws
#'   that channel against x. Two draw the second against the first, as an
#'   outline. `NULL` makes an outline of two that trace closed shapes, or that
#'   were fitted with [kernel_periodic()]. Otherwise it gives every channel its
#'   own y axis in the styles `"panels"` and `"ages"`, and takes the first in
#'   other plots.
#' @param xlab,ylab Strings that name the axes, or `NULL`. Beside a tree, they
#'   name the curves' axes.
#' @param free_y `TRUE` to give each panel its own y axis, for curves of very
#'   different heights. The average curve is then left out.
#' @param ... For a fit, the other arguments on this page. Otherwise unused.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(8)
#' model <- pgp_model(kernel_matern(1, 0.3), process_ou(2), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, seq(0, 1, 0.05), model), tree)
#' ancestors <- pgp_ancestors(fit)
#' plot(ancestors)
#' plot(ancestors, nodes = 9:10, departure = TRUE)
#' plot(ancestors, "heatmap", nodes = 9:10)
#' plot(ancestors, "ages")
#'
#' # For a paper: save this with ggplot2::ggsave().
#' plot(ancestors, xlab = "Age (years)", ylab = "Mass (kg)") +
#'   ggplot2::labs(x = "Million years from the root") +
#'   ggplot2::theme(text = ggplot2::element_text(size = 8))
#' @export
plot.pgp_prediction <- function(
  x,
  style = c("auto", "tree", "panels", "heatmap", "ages"),
  nodes = NULL,
  departure = FALSE,
  inset_size = NULL,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  free_y = FALSE,
  ...
) {
  check_dots_empty(...)
  style <- check_choice(style, c("auto", "tree", "panels", "heatmap", "ages"))
  check_flag(departure)
  check_inset_size(inset_size)
  chosen <- choose_nodes(x, nodes)
  style <- choose_style(style, x, chosen, !is.null(inset_size), free_y)
  if (!departure && !free_y) {
    x$period <- outline_period(x$curves, x[["period"]])
  }
  every <- style %in% c("panels", "ages")
  channels <- choose_channels(x, channel, every = every)
  check_outline_options(channels, departure, free_y)
  x <- with_fitted_average(x)
  axes <- axis_titles(xlab, ylab %||% scale_title(x), channels, departure)
  labels <- ggplot2::labs(x = axes[[1L]], y = axes[[2L]])
  most <- panel_limit(nodes)
  named <- !is.null(nodes)
  discounted <- x[["discounted"]]
  if (!is.null(discounted)) {
    x$curves <- keep_points(x$curves, seq_along(x$curves$y)[-discounted])
  }
  figure <- switch(
    style,
    tree = plot_on_tree(x, chosen, departure, channels, inset_size, axes),
    panels = plot_node_panels(x, chosen, most, departure, channels, free_y) +
      labels,
    heatmap = plot_heatmap(x, chosen, named, departure, channels, axes),
    ages = plot_ages(x, chosen, departure, channels) + labels
  )
  caption <- c(figure$labels$caption, readings_caption(x))
  if (is.null(caption)) {
    return(figure)
  }
  figure + ggplot2::labs(caption = paste(caption, collapse = "\n"))
}

readings_caption <- function(prediction) {
  plot_caption(
    if (!is.null(prediction[["discounted"]])) {
      "Readings set aside are not drawn."
    },
    if (length(prediction[["held"]]) > 0L) {
      sprintf(
        "The curves are adjusted for %s, and the readings are not.",
        paste(prediction$held, collapse = " and ")
      )
    }
  )
}

#' @rdname plot.pgp_prediction
#' @export
plot.pgp_fit <- function(x, ...) {
  plot(if (is.null(x$tree)) stats::predict(x) else pgp_ancestors(x), ...)
}

# The titles of the curves' own axes. A channel names its axis.
axis_titles <- function(xlab, ylab, channels, departure) {
  own <- if (length(channels) == 1L || is_outline(channels)) channels
  titles <- utils::tail(c("x", own %||% "y"), 2L)
  c(
    check_title(xlab) %||% titles[[1L]],
    y_title(departure, check_title(ylab) %||% titles[[2L]])
  )
}

check_inset_size <- function(size) {
  if (!is.null(size) && !(is_number(size) && size >= 0.01 && size <= 0.25)) {
    abort_argument("inset_size", "one number from 0.01 to 0.25", size)
  }
}

choose_style <- function(style, prediction, nodes, boxed, free_y) {
  check_flag(free_y)
  if (style == "auto") {
    style <- if (free_y) "panels" else auto_style(prediction, nodes, boxed)
  }
  if (style != "panels" && (is.null(prediction$tree) || free_y)) {
    abort(
      "argument",
      c(
        if (free_y) {
          "Only panels can have a {.arg free_y}."
        } else {
          "These curves were fitted without a tree, so none can be drawn."
        },
        i = "Use {.code style = \"panels\"}."
      )
    )
  }
  style
}

# `boxed` says that the user has sized the boxes, and so wants them.
auto_style <- function(prediction, nodes, boxed) {
  tree <- prediction$tree
  if (is.null(tree)) {
    return("panels")
  }
  inner <- internal_nodes(tree)
  many <- length(nodes) > 12L || all(inner %in% nodes)
  if (boxed || length(tree$tip.label) <= most_boxed_tips) {
    return(if (many) "tree" else "panels")
  }
  picked <- length(nodes) <= most_side_panels &&
    all(nodes %in% inner, inner %in% prediction$node)
  if (many || picked) "heatmap" else "panels"
}

# The numbers of the `nodes` that the user names, all of which `object` (a
# prediction or draws) must hold.
choose_nodes <- function(object, nodes) {
  if (is.null(nodes)) {
    return(unique(object$node))
  }
  if (length(nodes) == 0L) {
    abort_argument("nodes", "one or more nodes", nodes)
  }
  if (!is.null(object[["tree"]])) {
    nodes <- resolve_nodes(nodes, object$tree)
  }
  keys <- if (is.character(nodes)) object$label else object$node
  rows <- match(nodes, keys, incomparables = NA)
  if (anyNA(rows)) {
    abort(
      "argument",
      c(
        "{.arg nodes} names what {.arg x} does not hold:
         {.val {nodes[is.na(rows)]}}.",
        i = "Ask for these nodes when you make the prediction or the draws."
      )
    )
  }
  unique(object$node[rows])
}

plot_on_tree <- function(prediction, nodes, departure, channels, size, titles) {
  layout <- tree_layout(prediction$tree)
  wanted <- union(nodes, prediction$curve_node[unique(prediction$curves$taxon)])
  outline <- is_outline(channels)
  aspect <- if (outline) outline_aspect(prediction, channels) else 1.9
  slot <- inset_slot(sum(layout$tip), length(wanted), size, aspect)
  boxes <- place_insets(layout, wanted, slot, favoured = nodes)
  width <- 0.3 + slot[["height"]]
  filling <- inset_filling(prediction, channels, boxes, slot, departure, width)
  tree_canvas(prediction, layout, boxes, slot, filling$layers, outline) +
    ggplot2::labs(
      subtitle = inset_scale(filling$limits, titles),
      caption = inset_caption(layout, boxes$node, wanted)
    )
}

# The `layers` that fill `boxes`, which have the proportions of `size`, with
# lines of some `width`; and the `limits` of the axes in every box.
inset_filling <- function(prediction, channels, boxes, size, departure, width) {
  if (is_outline(channels)) {
    series <- outline_series(prediction, channels, boxes$node)
    limits <- equal_limits(series, size * inset_share)
    series <- lapply(series, into_insets, boxes, limits)
    layers <- outline_layers(series, prediction, width)
    return(list(layers = layers, limits = limits))
  }
  prediction <- one_channel(prediction, channels)
  series <- node_series(prediction, boxes$node, departure)
  series$observed <- pool_replicates(series$observed)
  series <- lapply(series, thin_series, most = 200L)
  limits <- list(
    x = range(unlist(lapply(series, `[[`, "x"), use.names = FALSE)),
    y = shown_range(series)
  )
  series <- lapply(series, into_insets, boxes, limits)
  layers <- series_layers(series, prediction, width, dots = FALSE)
  list(layers = layers, limits = limits)
}

inset_caption <- function(layout, shown, wanted) {
  tips <- layout$tip[shown]
  counts <- c(
    shown_of(sum(!tips), sum(!layout$tip[wanted]), "ancestors"),
    shown_of(sum(tips), sum(layout$tip[wanted]), "tips")
  )
  if (length(counts) > 0L) {
    plot_caption(paste0(
      "Boxes show ",
      paste(counts, collapse = " and "),
      "."
    ))
  }
}
