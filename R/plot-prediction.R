#' Plot reconstructed or predicted curves
#'
#' Draws curves with their bands, either on the tree or in a panel for each
#' node, with the observed curves and the average of those for comparison.
#'
#' On the tree, all boxes have the same scale, given above it, and never
#' overlap. Where they cannot all fit, the plot shows the ancestors of the
#' largest clades and evenly spaced tips, and its caption says how many. A tip
#' with a box is named. A band many times as wide as the rest is cut off.
#'
#' The defaults suit a figure about 180 mm wide. For a single column of 85 mm,
#' choose a few `nodes` or a larger `inset_size`. For every tip, save a taller
#' figure with a smaller `inset_size`. Any ggplot theme may be added, and
#' `labs(x = )` names the tree's time axis.
#'
#' An outline has equal scales in both directions. Its band is swept by an
#' ellipse whose axes are the two channels' bands at each point.
#'
#' @param x A prediction from [predict()] or [pgp_ancestors()], or a fit from
#'   [pgp_fit()]. A fit is drawn as its ancestors or, if it has no tree, as its
#'   fitted curves.
#' @param style A string: `"tree"`, `"panels"` or `"auto"`, which takes panels
#'   for a choice of up to 12 nodes or when there is no tree.
#' @param nodes The nodes to draw, given as in [predict()]. `NULL` stands for
#'   all in `x`. There are at most 16 panels, or 100 for nodes named here.
#' @param departure `TRUE` to subtract the average observed curve from every
#'   curve, which shows differences that are small beside the common shape.
#' @param inset_size The height of a box on the tree as a share of the tree's
#'   height, a number from 0.01 to 0.25. `NULL` suits it to the tree.
#' @param channel For curves with channels, a character vector. One name draws
#'   that channel against x. Two draw the second against the first, as an
#'   outline. `NULL` takes the first channel, or both of two that were fitted
#'   with [kernel_periodic()].
#' @param xlab,ylab Strings that name the curves' axes, or `NULL`.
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
#'
#' # For a paper: save this with ggplot2::ggsave().
#' plot(ancestors, xlab = "Age (years)", ylab = "Mass (kg)") +
#'   ggplot2::labs(x = "Million years from the root") +
#'   ggplot2::theme(text = ggplot2::element_text(size = 8))
#' @export
plot.pgp_prediction <- function(
  x,
  style = c("auto", "tree", "panels"),
  nodes = NULL,
  departure = FALSE,
  inset_size = NULL,
  channel = NULL,
  xlab = NULL,
  ylab = NULL,
  ...
) {
  check_dots_empty(...)
  style <- check_choice(style, c("auto", "tree", "panels"))
  check_flag(departure)
  check_inset_size(inset_size)
  chosen <- choose_nodes(x, nodes)
  channels <- choose_channels(x, channel)
  if (departure && length(channels) == 2L) {
    abort(
      "argument",
      "An outline has no {.arg departure}. Name one {.arg channel}."
    )
  }
  titles <- axis_titles(xlab, ylab, channels, departure)
  if (style == "auto") {
    style <- auto_style(x$tree, chosen)
  }
  if (style == "panels") {
    panels <- plot_node_panels(
      x,
      chosen,
      panel_limit(nodes),
      departure,
      channels
    )
    return(panels + ggplot2::labs(x = titles[[1L]], y = titles[[2L]]))
  }
  if (is.null(x$tree)) {
    abort(
      "argument",
      c(
        "These curves were fitted without a tree, so none can be drawn.",
        i = "Use {.code style = \"panels\"}."
      )
    )
  }
  if (length(channels) == 2L) {
    return(outlines_on_tree(x, channels, chosen, inset_size, titles))
  }
  plot_on_tree(one_channel(x, channels), chosen, departure, inset_size, titles)
}

#' @rdname plot.pgp_prediction
#' @export
plot.pgp_fit <- function(x, ...) {
  plot(if (is.null(x$tree)) stats::predict(x) else pgp_ancestors(x), ...)
}

# The titles of the curves' own axes. A channel names its axis.
axis_titles <- function(xlab, ylab, channels, departure) {
  titles <- utils::tail(c("x", channels %||% "y"), 2L)
  given <- list(xlab = xlab, ylab = ylab)
  for (k in which(lengths(given) > 0L)) {
    if (!rlang::is_string(given[[k]])) {
      abort_argument(names(given)[[k]], "a string", given[[k]])
    }
    titles[[k]] <- given[[k]]
  }
  c(titles[[1L]], y_title(departure, titles[[2L]]))
}

check_inset_size <- function(size) {
  if (!is.null(size) && !(is_number(size) && size >= 0.01 && size <= 0.25)) {
    abort_argument("inset_size", "one number from 0.01 to 0.25", size)
  }
}

auto_style <- function(tree, nodes) {
  on_tree <- !is.null(tree) &&
    (length(nodes) > 12L || all(internal_nodes(tree) %in% nodes))
  if (on_tree) "tree" else "panels"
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

plot_on_tree <- function(prediction, nodes, departure, inset_size, titles) {
  layout <- tree_layout(prediction$tree)
  wanted <- union(nodes, prediction$curve_node[unique(prediction$curves$taxon)])
  slot <- inset_slot(sum(layout$tip), length(wanted), inset_size)
  boxes <- place_insets(layout, wanted, slot, favoured = nodes)
  series <- node_series(prediction, boxes$node, departure)
  series$observed <- pool_replicates(series$observed)
  series <- lapply(series, thin_series, most = 200L)
  limits <- list(
    x = range(unlist(lapply(series, `[[`, "x"), use.names = FALSE)),
    y = shown_range(series)
  )
  series <- lapply(series, into_insets, boxes, limits)
  contents <- series_layers(series, prediction, 0.3 + slot[["height"]], FALSE)
  tree_canvas(prediction$tree, layout, boxes, slot, contents) +
    ggplot2::labs(
      subtitle = inset_scale(limits, titles),
      caption = inset_caption(layout, boxes$node, wanted)
    )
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
