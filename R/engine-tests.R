# The C++ of the tests of covariates and regimes, and of the scan for shifts.
# `curves` is what tested_curves() gives.

# The reference of every such test: see src/infer/surrogates.h. `columns` has a
# row for each of `nodes`. Gives a function of a count, whose result has a
# column of ranks for each surrogate.
engine_surrogates <- function(phylo, nodes, columns) {
  rows <- c(engine_topology(phylo), list(node = nodes))
  seed <- function() sample.int(.Machine$integer.max, 1L)
  scatter <- cpp_matching_scatter(rows, columns, seed())
  function(count) cpp_surrogate_ranks(rows, scatter, count, seed())
}

# The `node` and the `size` of each contrast: see src/infer/curve_contrasts.h.
# `shown` is the share of the size that the data show, and that so can follow a
# rate. It is zero for a contrast that is not to be used. `height` is that of
# the curves below it, less what the design explains.
engine_contrast_sizes <- function(curves) {
  sizes <- cpp_contrast_sizes(curves)
  used <- (sizes$size > 0) %in% TRUE
  sizes$shown <- ifelse(used, clamp(1 - sizes$drawn, 0.05, 1), 0)
  heights <- qr.resid(qr(curves$design), rowSums(curves$values))
  sums <- engine_clade_sums(curves, curves$node, cbind(heights, 1))
  sizes$height <- (sums[, 1L] / sums[, 2L])[sizes$node]
  sizes
}

# The share of each of those contrasts' variance that arises on the branches,
# which count by each column of `values`. Its rows belong to `nodes`: see
# BranchMeans in src/infer/surrogates.h.
engine_exposures <- function(
  curves,
  sizes,
  values,
  nodes = seq_along(curves$parent)
) {
  cpp_exposures(curves, sizes, list(node = nodes), values)
}

# The same for surrogates, as the `products` of their exposures (rows) with some
# probes, and their sums of `squares`. `probes` has a matrix for each column of
# the `sorted` values, which are dealt to the nodes by `ranks`.
engine_probe_exposures <- function(
  curves,
  sizes,
  sorted,
  nodes,
  ranks,
  probes
) {
  cpp_probe_exposures(curves, sizes, list(node = nodes), sorted, ranks, probes)
}

# These two give the `gains` and the `p_value` of src/infer/shift_scan.h.
engine_scan_jumps <- function(curves) {
  cpp_scan_jumps(curves)
}

# `sizes` has `values` at each `node`, and their `design`.
engine_scan_steps <- function(curves, sizes) {
  cpp_scan_steps(curves, sizes)
}
