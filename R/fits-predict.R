#' @rdname pgp_fits
#' @export
predict.pgp_fits <- function(
  object,
  nodes = NULL,
  x = NULL,
  newdata = NULL,
  ...
) {
  asked <- resolve_nodes(nodes, object$tree)
  targets <- if (is.list(nodes)) {
    sampled_ancestors(object, resolve_sets(nodes, object$tree))
  } else {
    object$clades[asked, , drop = FALSE]
  }
  given <- if (!is.null(newdata)) {
    match_newdata(newdata, object$fits[[1L]]$model, asked, object$tree)
  }
  pooled <- pool_bands(!is.na(targets), function(index) {
    fit <- object$fits[[index]]
    here <- targets[, index]
    stats::predict(
      fit,
      here[!is.na(here)],
      x,
      ...,
      newdata = newdata_on(
        given,
        c(here, object$clades[, index]),
        c(asked, seq_len(nrow(object$clades))),
        fit$tree
      )
    )
  })
  on_reference(pooled, object, asked, support = rowMeans(!is.na(targets)))
}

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

# The `given` covariates for a `tree` in which the reference's nodes `there` are
# the nodes `here`.
newdata_on <- function(given, here, there, tree) {
  node <- here[match(given$node, there)]
  if (!all(is.na(node))) {
    data.frame(taxon = node_names(tree)[node], given$data, check.names = FALSE)[
      !is.na(node),
    ]
  }
}

# Names the rows of a pooled prediction by the nodes of the reference tree.
on_reference <- function(prediction, fits, nodes, support) {
  problem <- fits$fits[[fits$reference]]$problem
  names <- band_names(problem, nodes, prediction$x)[[1L]]
  for (part in c("mean", "sd", "lower", "upper")) {
    rownames(prediction[[part]]) <- names
  }
  prediction[c("node", "label", "tree", "curve_node", "support")] <- list(
    nodes,
    node_labels(fits$tree)[nodes],
    fits$tree,
    problem$node,
    stats::setNames(support, names)
  )
  prediction
}

pool_effects <- function(fits, ...) {
  present <- matrix(TRUE, effect_count(fits$fits[[1L]]), length(fits$fits))
  pool_bands(present, function(index) pgp_effects(fits$fits[[index]], ...))
}

# Rubin's rules for bands. `present` has a row for each curve and a column for
# each tree, and `bands_of(tree)` gives the curves that are present in it. Only
# running sums are held, by Welford's update. Returns the last of those results
# with the pooled matrices in it.
pool_bands <- function(present, bands_of) {
  trees <- which(colSums(present) > 0L)
  tick <- local_ticker("Pooling", total = length(trees))
  count <- integer(nrow(present))
  for (index in trees) {
    bands <- bands_of(index)
    if (index == trees[[1L]]) {
      mean <- matrix(0, nrow(present), ncol(bands$mean))
      between <- within <- reach <- mean
    }
    rows <- present[, index]
    count <- count + rows
    shift <- bands$mean - mean[rows, ]
    mean[rows, ] <- mean[rows, ] + shift / count[rows]
    between[rows, ] <- between[rows, ] + shift * (bands$mean - mean[rows, ])
    within[rows, ] <- within[rows, ] + bands$sd^2
    reach[rows, ] <- reach[rows, ] + (bands$upper - bands$mean)^2
    tick()
  }
  sd <- sqrt(within / count + between * (1 + 1 / count) / pmax(count - 1L, 1L))
  # A band is as many standard deviations wide as the trees' own are.
  reach <- sqrt(rowSums(reach) / pmax(rowSums(within), 1e-300))
  names <- list(if (all(rows)) rownames(bands$mean), colnames(bands$mean))
  bands[c("mean", "sd", "lower", "upper")] <- lapply(
    new_bands(mean, sd, reach),
    `dimnames<-`,
    names
  )
  bands
}
