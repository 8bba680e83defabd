# The C++ that finding a basis needs.

# The leading `axes` of a matrix, its `scores` on them and their `squares`.
engine_principal_axes <- function(data, count) {
  principal <- cpp_principal_axes(data, count, thread_count(length(data)))
  principal$squares <- drop(principal$squares)
  principal
}

# As fast whichever BLAS R has.
engine_product <- function(left, right) {
  cpp_product(left, right, thread_count(as.double(nrow(left)) * ncol(right)))
}

# For each covariance in `grid` (see rate_grid), its `log_det` and a column of
# `forms`, which holds series' P series.
engine_tree_forms <- function(problem, series, grid) {
  parts <- cpp_tree_forms(
    engine_structure(problem$phylo, problem$model, length(series)),
    list(
      node = measured_nodes(problem),
      design = problem$design,
      series = series
    ),
    grid
  )
  list(
    log_det = unlist(lapply(parts, `[[`, "log_det")),
    forms = do.call(cbind, lapply(parts, `[[`, "forms"))
  )
}

# The eigenvalues and eigenvectors of a(x) c(x, x') a(x').
engine_kernel_spectrum <- function(model, values, x) {
  cpp_kernel_spectrum(
    engine_structure(star_tree("any"), model, 0),
    x,
    amplitude_at(model$amplitude, x),
    values[["lambda"]]
  )
}

# See src/infer/unmixing.h. `rates` is from rate_forms().
engine_sample_unmixing <- function(rates, grid, sweeps) {
  cpp_sample_unmixing(rates$log_det, rates$forms, rates$df, grid, sweeps)
}
