# The C++ of src/infer/rotation.h and mode_table.h, on a `basis` and on `modes`:
# see search-modes.R.

mode_axis <- function(x, amplitude) {
  list(x = x, amplitude = amplitude_at(amplitude, x))
}

# The points of any curves, with a row for each taxon even if it has none.
mode_data <- function(curves, amplitude = 1) {
  x <- measured_positions(curves)
  taxa <- seq_along(curves$taxa)
  individual <- if (!is.null(curves$individual)) point_individuals(curves)
  c(
    problem_points(list(curves = curves, measured = taxa, x = x)),
    mode_axis(x, amplitude),
    list(
      taxa = length(taxa),
      individual = as.integer(individual),
      se = as.double(curves$se)
    )
  )
}

# Whether the curves lack exact modes on `x`.
has_gaps <- function(curves, x) {
  cpp_has_gaps(mode_data(curves), x)
}

# Completes a basis with its `x`, its `axis`, and the `vectors` and `spectrum`
# of the kernel's modes that so many `taxa` could show.
kernel_modes <- function(basis, x, taxa) {
  basis$axis <- mode_axis(x, basis$amplitude)
  c(list(x = x, axis = basis$axis), cpp_kernel_modes(basis, taxa))
}

rotate_curves <- function(curves, basis, gaps) {
  if (gaps) {
    check_order(max(tabulate(curves$taxon)), "points of one taxon")
  }
  data <- mode_data(curves, basis$amplitude)
  cpp_rotate(basis, data, interpolate(basis$centre, data$x), gaps) %||%
    abort(
      "singular",
      c(
        "The covariance of one taxon's points is singular to working
         precision.",
        i = "Give a larger {.arg noise}, or leave it {.code NULL}."
      )
    )
}

# `errors` runs over the copies, then the taxa and the basis's positions.
rotate_filled <- function(curves, basis, expected, errors) {
  cpp_rotate_filled(
    basis,
    mode_data(curves),
    interpolate(basis$centre, basis$x),
    expected,
    matrix(errors, ncol = length(basis$x))
  )
}

# The modes as a guide holds them: see src/infer/mcmc_guide.h.
guide_modes <- function(modes, basis) {
  utils::modifyList(modes, cpp_guide_modes(modes, basis))
}

# A replicate of the modes, for a bootstrap.
resample_modes <- function(modes) {
  utils::modifyList(modes, cpp_resample_modes(modes))
}

effective_characters <- function(modes) {
  cpp_effective_characters(modes)
}

# A `dist` of the share of the tree's height since each pair of taxa split.
split_shares <- function(modes) {
  cpp_split_shares(modes)
}

# The regression of a curve at each of problem$x (rows) on its values at the
# knots, whose covariance may be singular.
knot_weights <- function(problem, values) {
  amplitude <- problem$model$amplitude
  cpp_knot_weights(
    list(
      structure = engine_structure(star_tree("any"), problem$model, 0),
      values = engine_values(values),
      axis = mode_axis(problem$knots, amplitude)
    ),
    mode_axis(problem$x, amplitude)
  )
}
