#' Support for the clades of an inferred tree
#'
#' Gives bootstrap support for each clade of a tree from [pgp_search()]. A
#' clade's support is the share of the replicates whose tree has that clade, on
#' a branch longer than zero. Without a clock, a clade stands for the split that
#' its branch makes.
#'
#' An ordinary bootstrap would resample the positions. But neighbouring
#' positions repeat each other, so that would count the same evidence many times
#' and give far too much support. Under the default model, each replicate is
#' instead a few random weighted sums along x. Their number is one fewer than
#' the number of independent traits that the curves are worth.
#'
#' The kernel model turns the curves into independent characters, and resamples
#' those with replacement. If the curves have gaps, those characters are
#' approximate, and say less than the curves do.
#'
#' Each replicate gets its own search, with the parameters held fixed. The
#' replicates run in parallel under a [future::plan()], follow [set.seed()], and
#' show progress.
#'
#' @param fit A fit made by [pgp_search()].
#' @param replicates A whole number: how many resamples.
#' @param x A `pgp_support`.
#' @param ... Unused.
#' @return A list of class `pgp_support`, which has a [plot][plot.pgp_support]:
#'   * `clades`: a data frame of each clade's `node`, its number of `tips` and
#'     its `support`.
#'   * `tree`: the fit's tree, with the support as its node labels.
#'     [ape::as.phylo()] returns it too.
#'   * `trees`: the replicates' trees, a `multiPhylo`.
#' @examples
#' tree <- ape::rcoal(8)
#' truth <- pgp_model(kernel_matern(1, 0.1), process_bm(), noise = 0.05)
#' fit <- pgp_search(pgp_simulate(tree, seq(0, 1, by = 0.04), truth))
#' support <- pgp_support(fit, replicates = 50)
#' support
#' plot(support)
#' @export
pgp_support <- function(fit, replicates = 100) {
  fit <- opened(fit)
  setting <- search_setting(fit)
  replicates <- check_count(replicates)
  forms <- map_repeats(
    seq_len(replicates),
    resampled_form,
    fit_modes(fit),
    setting$tip_ages
  )
  tree <- ape::as.phylo(fit)
  nodes <- internal_nodes(tree)
  keys <- split_keys(node_parents(tree), length(tree$tip.label), setting$rooted)
  found <- unlist(lapply(forms, resolved_clades, setting$rooted))
  support <- tabulate(match(found, keys[nodes]), length(nodes)) / replicates
  tree$node.label <- c("", sprintf("%.2f", support[-1L]))
  clades <- data.frame(
    node = nodes,
    tips = tree_layout(tree)$tips[nodes],
    support
  )[-1L, ]
  rownames(clades) <- NULL
  trees <- lapply(forms, form_to_phylo, tree$tip.label, setting$rooted)
  structure(
    list(
      clades = clades,
      tree = tree,
      trees = structure(trees, class = "multiPhylo")
    ),
    class = "pgp_support"
  )
}

resampled_form <- function(replicate, modes, tip_ages) {
  modes <- resample_modes(modes)
  climb_form(modes, distance_form(modes, tip_ages), effort = 20)
}

# The support from which a clade is called firm.
firm_support <- 0.9

#' @rdname pgp_support
#' @export
print.pgp_support <- function(x, ...) {
  clades <- x$clades[order(-x$clades$support), ]
  writeLines(strwrap(c(
    sprintf(
      "Clade support from %s of the curves' modes.",
      count_of(length(x$trees), "resample")
    ),
    support_verdict(clades$support),
    ""
  )))
  shown <- utils::head(clades, 10L)
  if (nrow(shown) > 0L) {
    shown$taxa <- clade_names(x$tree, shown$node)
    print(shown, row.names = FALSE, right = FALSE, digits = 2L)
  }
  if (nrow(clades) > nrow(shown)) {
    writeLines(sprintf("... and %d more in $clades.", nrow(clades) - 10L))
  }
  invisible(x)
}

support_verdict <- function(support) {
  paste(
    sprintf(
      "Of %s, %d reach%s %s and %d fall%s below 0.5.",
      count_of(length(support), "clade"),
      sum(support >= firm_support),
      if (sum(support >= firm_support) == 1L) "es" else "",
      firm_support,
      sum(support < 0.5),
      if (sum(support < 0.5) == 1L) "s" else ""
    ),
    if (sum(support >= firm_support) < length(support) / 2) {
      "The curves leave most of this tree unresolved."
    }
  )
}

clade_names <- function(tree, nodes) {
  layout <- tree_layout(tree)
  labels <- encodeString(tree$tip.label[order(layout$first[layout$tip])])
  shorten(
    vapply(
      nodes,
      function(node) {
        toString(labels[
          layout$first[[node]] + seq_len(layout$tips[[node]]) - 1L
        ])
      },
      ""
    ),
    50L
  )
}

#' @rdname pgp_support
#' @method as.phylo pgp_support
#' @rawNamespace S3method(ape::as.phylo, pgp_support)
as.phylo.pgp_support <- function(x, ...) x$tree # nolint: object_name_linter.
