#' The phylogenetic covariance of nodes, or of points on branches
#'
#' Gives the phylogenetic covariance matrix under any process, as [ape::vcv()]
#' does under Brownian motion. It is the \eqn{k_T} of [pgp_model()]: the
#' covariance of the nodes' heritable parts when `sigma` is 1.
#'
#' @param tree An ape `phylo` with branch lengths.
#' @param process A `pgp_process` that gives its parameters: see [processes] and
#'   [process_markov()].
#' @param nodes `"tips"`, `"all"`, or nodes as in [predict.pgp_fit()]: at most
#'   10,000.
#' @param depth A numeric vector of distances from the root, or `NULL` for the
#'   nodes themselves. Each stands for the point at that depth on the path to
#'   its node. Give one for each node, one for all, or several for one node.
#' @return A symmetric matrix with a row for each node or point. Nodes are named
#'   as by [pgp_simulate()], and points as `"A@0.5"`.
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):1,C:2);")
#' pgp_covariance(tree, process_ou(2))
#' pgp_covariance(tree, process_bm(), c("A", "B", "C"), depth = c(2, 1.5, 0.5))
#' @export
pgp_covariance <- function(tree, process, nodes = "tips", depth = NULL) {
  tree <- check_tree(required_tree(tree))
  process <- pgp_model(process = process)$process
  if (anyNA(process$values)) {
    abort(
      "model",
      "The process must give {.arg mu}, since nothing is estimated here."
    )
  }
  nodes <- if (identical(nodes, "tips") || identical(nodes, "all")) {
    simulated_nodes(nodes, tree)
  } else {
    resolve_nodes(nodes, tree)
  }
  points <- branch_points(tree, nodes, depth)
  check_order(length(points$node), "nodes")
  check_process(process, points$tree)
  distinct <- unique(points$node)
  rows <- match(points$node, distinct)
  k <- engine_tree_kernel(points$tree, process, distinct)
  if (anyNA(k)) {
    abort("model", "{.arg covariance} is not a covariance at the nodes' times.")
  }
  array(k[rows, rows], rep(length(rows), 2L), list(points$name, points$name))
}
