# Off a common grid each score is dear, and most of a fit's scores only find the
# neighbourhood of the optimum. With many taxa, a fit to an eighth of them finds
# it for the price of one. It gives a start and nothing else.

fewest_for_pilot <- 320L

# The estimates from some of the taxa, or NULL where they would not help.
pilot_values <- function(problem, method, control) {
  if (
    on_grid_route(problem) ||
      length(problem$measured) < fewest_for_pilot ||
      !anyNA(model_values(problem$model))
  ) {
    return(NULL)
  }
  control$tolerance <- max(control$tolerance, 0.01)
  # The taxa that are kept may not determine the mean.
  pilot <- tryCatch(
    fit_problem(pilot_problem(problem), method, NULL, control),
    evocurve_error = function(error) NULL
  )
  if (isTRUE(pilot$converged) && is.null(pilot$notes$no_signal)) pilot$values
}

# Runs of relatives are kept, since the short branches between them are what
# tells `mu` from `specific`.
pilot_problem <- function(problem, runs = 8L) {
  order <- match(measured_nodes(problem), preorder(node_parents(problem$phylo)))
  place <- ceiling(rank(order) * 8L * runs / length(order))
  kept <- seq_along(problem$curves$taxa) %in%
    problem$measured[place %% 8L == 4L]
  curves <- problem$curves
  with_curves(
    problem,
    keep_points(curves, which_among(curves$taxon, kept)),
    if (problem$route == "reduced") "reduced" else "auto"
  )
}
