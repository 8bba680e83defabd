#' Place the species and their ancestors in a space of curves
#'
#' Makes a phylomorphospace. It finds the principal components of the measured
#' taxa's curves, and places every tip and ancestor on those axes, with an
#' interval. The plot joins them by the tree, and its margins show how a curve
#' changes along each axis. The printed percentages are the axes' shares of the
#' variance between the measured taxa.
#'
#' This is an ordinary principal component analysis, not a phylogenetic one, but
#' it is made on the fitted curves. So gaps and noise do not shape the axes.
#' Each x counts in proportion to the stretch that it stands for, and channels
#' keep their own units.
#'
#' A score is in the units of y: moving by 1 along an axis changes a curve by 1
#' in root mean square. The intervals come from random draws of the curves, with
#' the axes held fixed.
#'
#' @inheritParams pgp_features
#' @param axes For `pgp_space()`, a whole number: how many axes. For `plot()`,
#'   the numbers of the one or two to show.
#' @param x A `pgp_space`.
#' @param type A string. `"space"` shows the nodes joined by the tree, with
#'   small curves along each axis that show what it means. `"axes"` shows those
#'   curves in full: the mean, and two standard deviations to each side.
#' @param labels `TRUE` names the measured taxa, as far as there is room.
#' @param groups A vector named by taxon, which colours the points, or `NULL`.
#' @param channel The channel to draw, or two for an outline, as in
#'   [plot.pgp_prediction()].
#' @param xlab,ylab Strings: the axes' titles, or `NULL`.
#' @return A list of class `pgp_space`. `score`, `lower` and `upper` are
#'   matrices with a row for each node and a column for each axis, and `share`
#'   is each axis's share of the variance. `axes` has a row for each, and `mean`
#'   is the mean curve, at the positions `x`.
#'
#'   `as.data.frame()` returns the columns `node`, `label`, `axis`, `score`,
#'   `lower` and `upper`, and `plot()` returns a ggplot.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.4), process_ou(2), noise = 0.1)
#' space <- pgp_space(pgp_fit(pgp_simulate(tree, 0:20 / 20, truth), tree))
#' space
#' plot(space)
#' @export
pgp_space <- function(fit, axes = 2, level = 0.95, n_draws = 200) {
  fit <- checked_result(fit)
  check_level(level)
  n_draws <- check_count(n_draws)
  measured <- taxon_nodes(fit, 2L)
  tree <- result_phylo(fit)
  related <- !is.null(fit[["tree"]])
  nodes <- seq_len(if (related) node_count(tree) else length(tree$tip.label))
  x <- some_positions(fit, 200L)
  estimate <- predict_at(fit, nodes, x)
  most <- min(length(measured) - 1L, ncol(estimate$mean))
  if (check_count(axes) > most) {
    abort_argument("axes", sprintf("at most %d for these curves", most), axes)
  }
  principal <- principal_axes(estimate, measured)
  mean <- principal$mean
  directions <- upright(principal$axes[, seq_len(axes), drop = FALSE])
  weights <- column_widths(estimate) * directions
  score_of <- function(curves) {
    scores <- matrix(curves, ncol = length(mean)) %*% weights
    scores - rep(mean %*% weights, each = nrow(scores))
  }
  scores <- map_draws_at(fit, nodes, x, n_draws, function(draws) {
    matrix(score_of(draws$draws), nrow(draws$draws))
  })
  ends <- column_intervals(do.call(rbind, scores), level)
  score <- score_of(estimate$mean)
  dimnames(score) <- list(rownames(estimate$mean), paste("axis", seq_len(axes)))
  structure(
    c(
      list(
        score = score,
        lower = pmin(score, ends$lower),
        upper = pmax(score, ends$upper),
        share = proportions(principal$d^2)[seq_len(axes)],
        sd = principal$d[seq_len(axes)] / sqrt(length(measured) - 1),
        axes = t(directions),
        limits = curve_limits(fit),
        mean = unname(mean),
        measured = nodes %in% measured,
        level = level
      ),
      estimate[intersect(space_parts, names(estimate))]
    ),
    class = "pgp_space"
  )
}

# Of some `rows` of the `estimate`: their `mean`, a column for each of the
# `axes`, and the other parts of the singular value decomposition.
principal_axes <- function(estimate, rows = TRUE) {
  curves <- estimate$mean[rows, , drop = FALSE]
  root <- sqrt(column_widths(estimate))
  mean <- colMeans(curves)
  parts <- svd(root * (t(curves) - mean))
  list(mean = mean, axes = parts$u / root, d = parts$d, v = parts$v)
}

space_parts <- c("x", "channel", "period", "node", "label", "tree")

#' @rdname pgp_space
#' @export
as.data.frame.pgp_space <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  ...
) {
  axes <- ncol(x$score)
  list2DF(c(
    lapply(x[c("node", "label")], rep, each = axes),
    list(axis = rep(seq_len(axes), length(x$node))),
    lapply(x[c("score", "lower", "upper")], function(table) c(t(table)))
  ))
}

#' @export
print.pgp_space <- function(x, ...) {
  writeLines(strwrap(sprintf(
    "The positions of %s on %s, with %s%% intervals in as.data.frame().
     Of the variance between the %s, %s. The first scores:",
    count_of(length(x$node), "node"),
    count_of(ncol(x$score), "axis", "axes"),
    format(100 * x$level),
    count_of(sum(x$measured), "measured taxon", "measured taxa"),
    toString(sprintf("axis %d holds %.0f%%", seq_along(x$share), 100 * x$share))
  )))
  print(utils::head(x$score), digits = 3L)
  invisible(x)
}
