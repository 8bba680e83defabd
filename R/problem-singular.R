# Says why the covariance of the data has no inverse. No jitter is ever added,
# since it would change the answer without saying so.
abort_singular <- function(problem, values) {
  values <- engine_values(values)
  abort_if_noise_needed(problem, values)
  abort(
    "singular",
    c(
      "The likelihood cannot be computed: the covariance is singular to working
       precision.",
      x = "At {.arg lambda} = {format_number(values[['lambda']])} the
           {problem$model$kernel$label} kernel is so smooth that points this
           close determine each other, and {.arg noise} is
           {format_number(values[['noise']])}.",
      i = if (is.na(problem$model$values[["noise"]])) {
        "Hold {.arg noise} at a greater value, or use a rougher kernel."
      } else {
        noise_remedy
      }
    )
  )
}

noise_remedy <- "Give the model some {.arg noise}, or leave it {.code NULL} to
                 estimate it."

abort_if_noise_needed <- function(problem, values) {
  values <- engine_values(values)
  if (values[["noise"]] == 0 && values[["specific"]] == 0) {
    abort_if_coincident(problem)
  }
  if (
    values[["noise"]] == 0 &&
      values[["within"]] == 0 &&
      anyDuplicated(point_cells(problem))
  ) {
    abort(
      "singular",
      c(
        "The curves repeat a measurement, which a model without noise cannot
         do.",
        i = noise_remedy
      )
    )
  }
}

# Measured nodes with no time between them must have one heritable curve.
abort_if_coincident <- function(problem) {
  parents <- node_parents(problem$phylo)
  jumps <- ancestor_jumps(parents * (node_lengths(problem$phylo) == 0))
  top <- jumps[[length(jumps)]][measured_nodes(problem)]
  names(top) <- problem$curves$taxa[problem$measured]
  if (anyDuplicated(top)) {
    abort(
      "singular",
      c(
        "{.val {names(top)[top == top[anyDuplicated(top)]]}} are joined by
         branches of length zero, so without noise their curves could not
         differ.",
        i = noise_remedy
      )
    )
  }
  process <- problem$model$process
  if (isTRUE(process_family(process)$from_zero) && any(parents[top] == 0L)) {
    abort(
      "singular",
      c(
        "{.val {names(top)[parents[top] == 0L]}} lies at the root, where
         {process$label} has no variance.",
        i = noise_remedy
      )
    )
  }
}

abort_constant <- function(channels = NULL) {
  abort(
    "constant",
    if (is.null(channels)) {
      "All the curves are equal, so there is no variation to model."
    } else {
      c(
        "Among the channels {.val {channels}}, one does not vary or is a
         combination of the others.",
        i = "Leave it out."
      )
    }
  )
}

abort_scale <- function() {
  abort(
    "curves",
    "The curves vary on a scale outside 1e-50 to 1e50. Change their units."
  )
}
