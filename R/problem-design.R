# The design of the mean, at the taxa that have curves.

# The problem in which the measured nodes have another `design`.
with_design <- function(problem, design) {
  rows <- match(seq_len(node_count(problem$phylo)), measured_nodes(problem))
  problem$model$covariates$design <- design[rows, , drop = FALSE]
  problem$design <- design
  problem$model$regimes$optimum$coding <- NULL
  problem
}

# The problem in which the first nodes are asked about at these `rows` of the
# design. The data keep their own. Any further columns are the start of a
# setting's row, and rows that are `changes` lack the taxon's own curve.
with_query_rows <- function(problem, rows, changes = FALSE) {
  own <- seq_len(ncol(problem$design))
  problem$model$covariates <- list(design = rows[, own, drop = FALSE])
  if (has_settings(problem$model)) {
    asked <- widened_rows(problem, rows)[, -own, drop = FALSE]
    problem$model$settings[c("asked", "changes")] <- list(asked, changes)
  }
  problem
}

# Rows of the design, with zeros for any terms within taxa that they lack.
widened_rows <- function(problem, rows) {
  if (!has_settings(problem$model)) {
    return(rows)
  }
  count <- ncol(problem$design) + ncol(problem$settings$rows)
  cbind(rows, matrix(0, nrow(rows), count - ncol(rows)))
}

# The curves less the covariates' effects by least squares, so that their spread
# about a plain mean is that about the design. Thinly measured positions are
# pooled with their neighbours.
without_effects <- function(problem) {
  if (!has_covariates(problem$model)) {
    return(problem)
  }
  points <- problem_points(problem)
  design <- problem$design
  enough <- min(nrow(design), 10L * ncol(design))
  bin <- (cumsum(tabulate(points$position)) - 1L) %/% enough
  y <- points$y
  for (rows in split(seq_along(y), bin[points$position])) {
    if (length(rows) <= ncol(design)) {
      next
    }
    fit <- stats::.lm.fit(design[points$taxon[rows], , drop = FALSE], y[rows])
    y[rows] <- mean(y[rows]) + fit$residuals
  }
  with_readings(problem, y)
}

# Which measured taxa alone determine an effect, as the only one of a factor's
# level does. The others cannot predict them.
sole_taxa <- function(problem) {
  if (!has_covariates(problem$model)) {
    return(integer())
  }
  problem$measured[stats::hat(problem$design, intercept = FALSE) > 1 - 1e-8]
}

check_no_sole_taxa <- function(problem) {
  sole <- problem$curves$taxa[sole_taxa(problem)]
  if (length(sole) > 0L) {
    abort(
      "design",
      c(
        "{.val {sole}} cannot be predicted from the other taxa, since
         {?it/each} alone determines an effect of the mean.",
        i = "Merge the levels that have one taxon, or leave those taxa out."
      )
    )
  }
}

# The problem with a second copy of its tree from the same root, where nothing
# is measured. So the copy's curves are those that the process might have made
# instead. Each node's `twin` has its regimes, and any covariates of its own.
with_twin <- function(problem, twin) {
  tree <- problem$phylo
  tree$edge <- rbind(tree$edge, matrix(twin[tree$edge], ncol = 2L))
  tree$edge.length <- rep(tree$edge.length, 2L)
  tree$Nnode <- tree$Nnode + length(twin) - 1L
  tree$node.label <- NULL
  extend <- function(history, grown) twinned_history(history, grown, twin)
  problem <- with_added_nodes(problem, structure(tree, order = NULL), extend)
  design <- problem$model$covariates$design
  if (!is.null(design)) {
    problem$model$covariates$design[twin, ] <- design[seq_along(twin), ]
    problem$model$covariates$guess <- NULL
  }
  problem
}
