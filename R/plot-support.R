#' Plot support and placements on the tree
#'
#' For support, each clade's branch is drawn by how firm it is, and a clade
#' below 0.5 fades out. For a placement, each branch that has 1% of the weight
#' or more gets a dot where the new taxon would join it.
#'
#' @param x A result of [pgp_support()] or [pgp_place()].
#' @param taxon A string: which of the placed taxa to show. `NULL` is the first.
#' @inheritParams plot.pgp_prediction
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' set.seed(1)
#' truth <- pgp_model(kernel_matern(1, 0.1), process_bm(), noise = 0.05)
#' curves <- pgp_simulate(ape::rcoal(8), seq(0, 1, by = 0.04), truth)
#' fit <- pgp_search(curves[-1, ])
#' plot(pgp_support(fit, replicates = 20))
#' plot(pgp_place(fit, curves[1, ]))
#' @export
plot.pgp_support <- function(x, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  layout <- tree_layout(x$tree)
  clades <- cbind(x$clades, layout[x$clades$node, c("x", "y", "parent")])
  classes <- c(
    "Below 0.5",
    paste("0.5 to", firm_support),
    paste(firm_support, "or more")
  )
  clades$class <- cut(
    clades$support,
    c(0, 0.5, firm_support, Inf),
    classes,
    right = FALSE
  )
  clades$label <- sprintf("%.2f ", clades$support)
  numbered <- clades[nrow(clades) <= 60L & clades$support >= 0.5, ]
  bare_tree(x$tree, layout, "frame") +
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = layout$x[.data$parent],
        yend = .data$y,
        colour = .data$class
      ),
      clades,
      linewidth = min(1, 8 / sqrt(nrow(layout)))
    ) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$class),
      clades,
      size = min(1.8, 14 / sqrt(nrow(layout)))
    ) +
    text_layer(numbered, 7, hjust = 1, vjust = -0.5) +
    ggplot2::scale_colour_manual(
      NULL,
      values = c(plot_colours[["frame"]], series_colours[c(5L, 1L)]),
      limits = classes
    ) +
    ggplot2::labs(caption = plot_caption(support_verdict(clades$support))) +
    axis_labels(xlab, ylab)
}

#' @rdname plot.pgp_support
#' @export
plot.pgp_placement <- function(x, taxon = NULL, xlab = NULL, ylab = NULL, ...) {
  check_dots_empty(...)
  taxon <- check_choice(taxon %||% x$taxon[[1L]], unique(x$taxon), "taxon")
  tree <- attr(x, "tree")
  layout <- tree_layout(tree)
  sites <- as.data.frame(x)[x$taxon == taxon, ]
  sites <- sites[sites$weight >= min(0.01, max(sites$weight)), ]
  sites$x <- layout$x[sites$node] - sites$position / max(node_depths(tree))
  sites$y <- layout$y[sites$node]
  sites$label <- sprintf("%.2f", sites$weight)
  bare_tree(tree, layout, "branch") +
    ggplot2::geom_point(
      ggplot2::aes(size = .data$weight),
      sites,
      alpha = 0.75,
      colour = plot_colours[["observed"]]
    ) +
    text_layer(
      sites[sites$weight >= 0.05, ],
      7,
      hjust = 1.5,
      vjust = -0.5,
      check_overlap = TRUE
    ) +
    ggplot2::scale_size_area(limits = c(0, 1), max_size = 6, guide = "none") +
    ggplot2::labs(
      caption = plot_caption(sprintf(
        "Where %s joins the tree. A dot's area is its branch's weight.",
        taxon_text(encodeString(taxon))
      ))
    ) +
    axis_labels(xlab, ylab)
}

# The branches in one of plot_colours, and the tips' names while they may fit.
bare_tree <- function(tree, layout, colour) {
  tips <- which(layout$tip & sum(layout$tip) <= 100L)
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    guide_layer(layout, tips, 1) +
    branch_layer(layout, colour) +
    tree_frame(tree, layout, tips)
}
