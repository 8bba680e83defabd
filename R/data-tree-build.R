#' An unbranched tree through given times
#'
#' Builds the tree of a single lineage, for curves measured on one population
#' or one line of ancestors at several times.
#'
#' @param times A numeric vector of two or more times that never decrease,
#'   oldest first. Its names, if any, label the nodes.
#'
#' @return An ape `phylo` tree with one node for each time, labelled by
#'   `names(times)` or else `t1`, `t2` and so on. The first is the root and the
#'   last is the only tip. Name the rows of the curves by these labels.
#' @export
#' @examples
#' tree <- lineage(c(founder = 0, middle = 2, today = 5))
#' tree$node.label
#' tree$edge.length
lineage <- function(times) {
  labels <- names(times)
  times <- check_numbers(times)
  count <- length(times)
  if (count < 2L) {
    abort_argument("times", "two or more times", times)
  }
  if (is.unsorted(times)) {
    abort(
      "argument",
      c(
        "{.arg times} must never decrease, but it falls at position
         {which(diff(times) < 0)[1] + 1L}.",
        i = "Put the oldest first. For ages before the present, use their
             negatives."
      )
    )
  }
  if (is.null(labels)) {
    labels <- sprintf("t%d", seq_len(count))
  }
  bad <- is.na(labels) | !nzchar(labels) | duplicated(labels)
  if (any(bad)) {
    abort(
      "argument",
      "The names of {.arg times} must be distinct and not empty, but name
       {which(bad)[1]} is {.val {labels[bad][1]}}."
    )
  }
  path <- c(2:count, 1L)
  tree <- new_phylo(path[-count], path[-1L], diff(times), labels[count])
  tree$node.label <- labels[-count]
  tree
}

is_lineage <- function(tree) {
  length(tree$tip.label) == 1L
}

# Every taxon on its own branch of length 1 from the root.
star_tree <- function(taxa) {
  count <- length(taxa)
  new_phylo(rep(count + 1L, count), seq_len(count), rep(1, count), taxa)
}

# The edges must come in ape's cladewise order.
new_phylo <- function(parents, children, lengths, tips) {
  structure(
    list(
      edge = matrix(c(parents, children), ncol = 2L),
      edge.length = lengths,
      Nnode = length(children) + 1L - length(tips),
      tip.label = tips
    ),
    class = "phylo",
    order = "cladewise"
  )
}
