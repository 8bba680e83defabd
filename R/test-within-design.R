# Which readings a test of a covariate within taxa compares: see test-within.R.

# The comparisons that some `tested` columns make, beside the fixed columns that
# are not `dropped`. Each setting counts for as many readings as its `sizes`.
#   tested, others  those columns, less what the taxa and the groupings explain
#   shared          which of the groupings' columns carry the tested effect.
#                   They are slopes of it, or it differs only between their
#                   levels. They explain nothing here.
#   cluster         of each setting: its level in the coarsest of those, or else
#                   its taxon
#   observed        the sign of every cluster in the data. The other terms were
#                   fitted, which shrinks flipped scores but not these, so it is
#                   the factor by which they shrink.
comparisons <- function(problem, tested, dropped, sizes) {
  own <- problem$settings
  settings <- problem$model$settings
  places <- setting_places(settings)
  root <- sqrt(sizes)
  taxon <- problem$curves$taxon[own$first]
  of_taxa <- list(level_fit(taxon, root))
  of_groups <- Map(places$levels, places$weights, f = function(level, weight) {
    level_fit(own$rows[, level], root * own$rows[, weight])
  })
  tested <- unit_columns(root * tested)
  shared <- vapply(seq_along(of_groups), FUN.VALUE = NA, function(k) {
    group <- settings$groups[[k]]
    is_tested_slope(group$of, settings$fixed, dropped)[[group$column]] ||
      all(unexplained(tested, c(of_taxa, of_groups[k])) == 0)
  })
  coarsest <- which(shared)[which.min(level_counts(settings$groups)[shared])]
  cluster <- if (any(shared)) own$rows[, places$levels[[coarsest]]] else taxon
  fits <- c(of_taxa, of_groups[!shared])
  others <- root * setting_design(problem)[, !dropped, drop = FALSE]
  others <- column_basis(unexplained(unit_columns(others), fits))
  fits <- c(fits, function(values) others %*% crossprod(others, values))
  tested <- column_basis(unexplained(tested, fits))
  if (ncol(tested) == 0L) {
    abort_no_comparison()
  }
  flipped <- tested[, rep_len(seq_len(ncol(tested)), trial_flips)] *
    random_signs(max(cluster), trial_flips)[cluster, ]
  list(
    tested = tested / pmax(root, 1),
    others = others / pmax(root, 1),
    shared = shared,
    cluster = cluster,
    observed = sqrt(sum(unexplained(flipped, fits)^2) / trial_flips)
  )
}

# Enough to give that factor to about a hundredth.
trial_flips <- 16L

abort_no_comparison <- function() {
  abort(
    "covariates",
    c(
      "No taxon's readings compare two values of the covariate, at any x in the
       test.",
      i = "They must differ in it by more than the mean's other terms explain."
    )
  )
}

# Which columns of a bar's `coding` are slopes of the `dropped` columns of the
# `fixed` one.
is_tested_slope <- function(coding, fixed, dropped) {
  terms <- function(columns) labels(fixed$terms)[fixed$assign[columns]]
  lost <- setdiff(
    label_variables(terms(dropped)),
    label_variables(terms(!dropped))
  )
  own <- labels(coding$terms)
  tested <- own %in% terms(dropped) | uses_any(own, lost)
  coding$assign %in% which(tested)
}

# The residuals of unit `columns` from several terms at once. `fits` project on
# each of them. If S is their sum, the fitted part solves S u = S columns, and
# conjugate gradients find it in time linear in the rows.
unexplained <- function(columns, fits) {
  summed <- function(values) Reduce(`+`, lapply(fits, \(fit) fit(values)))
  left <- columns
  gap <- direction <- summed(left)
  for (step in seq_len(nrow(left))) {
    before <- sum(gap^2)
    if (before < 1e-22) {
      break
    }
    image <- summed(direction)
    reach <- before / sum(direction * image)
    left <- left - reach * direction
    gap <- gap - reach * image
    direction <- gap + sum(gap^2) / before * direction
  }
  unname(left * (abs(left) > 1e-8))
}

# Where each taxon belongs to one study, a covariate of taxa may be one of
# studies too. This function gives surrogates as much variance between the
# studies, and as much within them, as the `columns` have.
study_clustering <- function(columns, problem) {
  settings <- problem$model$settings
  if (length(settings$groups) == 0L) {
    return(identity)
  }
  own <- problem$settings
  taxon <- setting_taxa(problem)
  levels <- own$rows[, setting_places(settings)$levels, drop = FALSE]
  nested <- which(!apply(levels, 2L, varies_within, taxon))
  if (length(nested) == 0L) {
    return(identity)
  }
  coarsest <- nested[[which.min(level_counts(settings$groups)[nested])]]
  study <- levels[match(seq_len(nrow(columns)), taxon), coarsest]
  between <- level_fit(study, rep(1, length(study)))
  like <- function(part, model) {
    sizes <- rep_len(sqrt(colSums(model^2)), ncol(part))
    sweep(unit_columns(part), 2L, sizes, "*")
  }
  function(drawn) {
    like(between(drawn), between(columns)) +
      like(drawn - between(drawn), columns - between(columns))
  }
}
