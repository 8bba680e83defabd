#' @export
members.pgp_fits <- function( # nolint: object_name_linter.
  result,
  most = NULL
) {
  check_parts(result, sample_parts)
  fits <- result$fits
  used <- evenly(length(fits), check_count(most %||% length(fits), "draws"))
  # Only the reference is sure to have every clade.
  used[which.min(abs(used - result$reference))] <- result$reference
  locate <- function(nodes) {
    node <- if (is.list(nodes)) {
      sampled_ancestors(result, resolve_sets(nodes, result$tree))
    } else {
      result$clades[resolve_nodes(nodes, result$tree), , drop = FALSE]
    }
    list(node = node[, used, drop = FALSE], support = rowMeans(!is.na(node)))
  }
  new_members(fits[used], identity, fits[[result$reference]], locate)
}

sample_parts <- list(
  fits = function(fits, sample) are_fits(fits),
  tree = function(tree, sample) has_branches(tree),
  reference = function(k, sample) are_indices(k, 1L, length(sample$fits)),
  clades = function(clades, sample) {
    is.integer(clades) &&
      identical(dim(clades), c(node_count(sample$tree), length(sample$fits)))
  }
)

# A row for each set of the reference tree's nodes, with its most recent common
# ancestor in each tree, or NA if that tree lacks one of them.
sampled_ancestors <- function(fits, sets) {
  do.call(
    cbind,
    lapply(seq_along(fits$fits), function(index) {
      here <- lapply(sets, function(set) fits$clades[set, index])
      whole <- !vapply(here, anyNA, NA)
      replace(
        rep(NA_integer_, length(sets)),
        whole,
        common_ancestors(here[whole], fits$fits[[index]]$tree)
      )
    })
  )
}
