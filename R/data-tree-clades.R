# Clades, matched between trees that have the same tips.

# A key for each node, equal between trees just where the same tips lie below
# it: two sums of fixed random weights, which are exact in double precision.
# Nodes with one child are told from that child by their rank above it.
clade_keys <- function(tree, weights) {
  parents <- node_parents(tree)
  keys <- unname(weights[tree$tip.label])
  keys <- c(keys, complex(tree$Nnode))
  upward <- order(-path_sums(tree, 1))
  for (node in utils::head(upward, -1L)) {
    keys[[parents[[node]]]] <- keys[[parents[[node]]]] + keys[[node]]
  }
  keys[upward] <- keys[upward] + data.table::rowid(match(keys, keys)[upward])
  keys
}

tip_weights <- function(labels) {
  draw <- function() sample.int(.Machine$integer.max, length(labels))
  weights <- withr::with_seed(1L, complex(real = draw(), imaginary = draw()))
  stats::setNames(weights, labels)
}

# Chooses the tree whose clades have the greatest product of frequencies.
# Returns its index as `reference`, and `nodes`: a row for each of its nodes,
# with the number of that clade in each tree, or NA.
match_clades <- function(trees) {
  keys <- lapply(trees, clade_keys, tip_weights(sort(trees[[1L]]$tip.label)))
  clade <- match(unlist(keys), unlist(keys))
  frequency <- tabulate(clade)[clade] / length(trees)
  owner <- rep(seq_along(trees), lengths(keys))
  reference <- which.max(rowsum(log(frequency), owner))
  list(
    reference = reference,
    nodes = do.call(cbind, lapply(keys, match, x = keys[[reference]]))
  )
}

# The trees of a multiPhylo as a plain list, each with its own tip labels.
check_tree_sample <- function(trees) {
  if (length(trees) == 0L) {
    abort("tree", "{.arg tree} is a {.cls multiPhylo} that holds no tree.")
  }
  # ape may keep the labels once, for all of the trees.
  shared <- attr(trees, "TipLabel")
  trees <- lapply(unname(unclass(trees)), identity)
  for (index in seq_along(trees)) {
    if (!is.null(shared) && is.list(trees[[index]])) {
      trees[[index]]$tip.label <- shared
    }
    trees[[index]] <- in_tree(index, check_tree(as_phylo(trees[[index]])))
    tips <- lapply(trees[c(1L, index)], `[[`, "tip.label")
    odd <- c(setdiff(tips[[1L]], tips[[2L]]), setdiff(tips[[2L]], tips[[1L]]))
    if (length(odd) > 0L) {
      abort(
        "tree",
        c(
          "Trees 1 and {index} do not have the same tips: only one has
           {.val {odd}}.",
          i = "Prune all the trees to the same tips, with {.fn ape::keep.tip}."
        )
      )
    }
  }
  trees
}

# Says which tree of a sample an error came from, and keeps its class.
in_tree <- function(index, code) {
  tryCatch(code, evocurve_error = function(error) {
    error$body <- c(error$body, i = sprintf("This was on tree %d.", index))
    stop(error)
  })
}
