# The search's C++, on `modes` (see search-modes.R) and forms (search-forms.R).

# The nodes, each after its parent.
preorder <- function(parent) {
  cpp_preorder(parent)
}

form_tips <- function(form) {
  (length(form$parent) + 1L) %/% 2L
}

kernel_between <- function(basis, rows, columns) {
  axis <- function(x) list(x = x, amplitude = amplitude_at(basis$amplitude, x))
  cpp_kernel_between(
    basis$structure,
    axis(rows),
    axis(columns),
    basis$values$lambda
  )
}

fit_form <- function(modes, form) {
  tied <- form$tied %||% logical(length(form$parent))
  c(cpp_fit_branches(modes, form, tied), list(tied = tied))
}

# A small tree is scrambled and climbed again, since that costs little.
climb_form <- function(modes, form, effort = 0) {
  cpp_search_trees(modes, form, min(effort %/% form_tips(form), 10L))
}

# The forms one interchange away.
neighbour_forms <- function(form, modes) {
  cpp_neighbours(modes, form)
}

# How far each clade's nearest rearrangement falls below it, in log-likelihood.
clade_margins <- function(modes, form) {
  margins <- cpp_clade_margins(modes, form)
  margins[is.finite(margins)]
}

# For the branch above each node, the best site of the last tip: its
# log-likelihood, position and pendant length.
place_last_tip <- function(modes, form) {
  cpp_place_tip(modes, form, form_tips(form))
}
