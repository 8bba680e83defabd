#' Fit a model of evolution to curves on a tree
#'
#' This is the first step of nearly every analysis. It estimates how fast the
#' curves evolved, how much of their variation is inherited, and the effects of
#' any covariates. It is to curves what PGLS is to a single trait. Read the
#' result with [summary()][summary.pgp_fit], check it with [pgp_loo()], and
#' reconstruct the ancestors with [pgp_ancestors()].
#'
#' The fit estimates the parameters that `model` leaves `NULL`. [learning] says
#' how the default model does that. If the model gives every parameter, nothing
#' is optimised, and the bands are exact given those values.
#'
#' @section Which nodes are measured:
#' Taxa are matched by name to the tip labels, and then to any unique node
#' labels, so ancestors may have curves too. A tip without a curve is kept, and
#' you can predict its curve. The tree's shape is never changed. It may have
#' polytomies, nodes with one child and branches of length zero, and it need not
#' be ultrametric.
#'
#' @section Estimating the branches:
#' By default the branch lengths are taken as known. `branches = "clock"`
#' estimates the age of every ancestor instead. The tips keep the ages that the
#' tree gives them, counted back from the tip that is farthest from the root,
#' and no node becomes younger than its children. `branches = "free"` estimates
#' the length of each branch. Both start from the tree's own lengths, if it has
#' any.
#'
#' [coef()] names each age by ape's node number, as in `age_31`, and
#' [ape::as.phylo()] gives the fitted tree. Predictions take that tree as known.
#'
#' The data cannot separate a long time from a fast rate, and some other pairs
#' of quantities are confounded too. The fit holds one of each pair fixed, and
#' says so in a note:
#'
#' | When | What is held |
#' |---|---|
#' | Only tips are measured | `specific` at 0, since it mimics longer tips |
#' | No two ages are known, nor `mu` | `mu` at 1, so that ages are age / `mu` |
#' | A mean curve, and tips of one age or free lengths | Brownian motion |
#' | Brownian motion, no two ages known | The root's age, or `sigma`, at 1 |
#'
#' With fossils, known ages or measured ancestors, other estimates may be
#' confounded, as when the only fossil hangs from the root. On a tree of up to
#' 64 nodes the fit finds those, names them in a note, and gives them `NA` in
#' [coef()]. On a larger tree they show in [summary()][summary.pgp_fit] as
#' missing or huge standard errors.
#'
#' @section Optimisation:
#' Starting values, bounds and tolerances are relative to the data, so the
#' results do not depend on your units. Every optimiser uses the exact gradient.
#'
#' | Fit | Optimiser |
#' |---|---|
#' | [kerr_model()] | [stats::optim()], with L-BFGS-B |
#' | The same under a clock, up to 64 nodes | [stats::constrOptim()] |
#' | Other models | Fisher scoring, which needs fewer evaluations |
#' | Branches of over 64 nodes | Quasi-Newton steps, to the nearest valid tree |
#'
#' If `optim()` or `constrOptim()` stops short of the peak, as happens where two
#' ages meet, Fisher scoring takes over. They take over in turn if scoring
#' stalls. [pgp_objective()] lets you call either yourself.
#'
#' The likelihood can have several peaks when there are few readings, a weak
#' signal, a very smooth kernel, or branches across which nothing is inherited.
#' The fit then tries some dozens of further starting values, or at most one if
#' it estimates the branches of over 64 nodes. At the end it checks how much
#' log-likelihood is left to gain, and warns if it did not converge. The printed
#' fit names any parameter that is at a boundary, or that the data do not
#' determine.
#'
#' @section Size:
#' Time grows in proportion to the points and the taxa. The default model adds
#' \eqn{r^3} for the \eqn{r} numbers that hold a curve, and that much for each
#' node if some curves have gaps or known errors: see [learning]. Channels that
#' were read at different x do not count as gaps. [pgp_control()] gives the
#' kernel model's costs, [troubleshooting] every limit, and
#' `vignette("performance", "evocurve")` timings.
#'
#' @param curves Curves: anything that [as_curves()] takes.
#' @param tree An ape `phylo` with branch lengths, or `NULL` for independent
#'   curves, which drops `mu` and `specific` from the model. A `multiPhylo` is
#'   a sample of trees: see [pgp_fits]. phylobase's `phylo4` and tidytree's
#'   `treedata` are converted.
#' @param model A `pgp_model`: see [pgp_model()].
#' @param data A data frame of covariates for the model's `mean`, with a row for
#'   each taxon or each individual, or `NULL`: see [pgp_effects()]. Covariates
#'   may also be columns of the curves' own table. A taxon or a reading that
#'   lacks one is left out, with a message.
#' @param branches A string: `"fixed"` takes the tree's branch lengths as known,
#'   and `"clock"` and `"free"` estimate them.
#' @param ages For `branches = "clock"`, a numeric vector of known ages of tips
#'   or ancestors, named by label or by ape's node number; or `NULL`.
#' @param method A string: `"REML"` or `"ML"`. They agree under `mean = ~0`.
#' @param start A named numeric vector or list of starting values for some of
#'   the estimated parameters, or `NULL`. An `NA` is passed over.
#' @param control A `pgp_control`: see [pgp_control()].
#' @return A fit, of class `pgp_fit`: plain data that survives [saveRDS()]. See
#'   [summary.pgp_fit()], [predict.pgp_fit()] and [fit-methods].
#' @examples
#' tree <- ape::rcoal(30)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.04), truth)
#'
#' fit <- pgp_fit(curves, tree)
#' summary(fit)
#' plot(pgp_ancestors(fit))
#'
#' # Date the ancestors, given that the root, node 31, is 12 million years old.
#' dated <- pgp_fit(curves, tree, branches = "clock", ages = c("31" = 12))
#' plot(ape::as.phylo(dated))
#' @export
pgp_fit <- function(
  curves,
  tree,
  model = pgp_model(),
  data = NULL,
  branches = c("fixed", "clock", "free"),
  ages = NULL,
  method = c("REML", "ML"),
  start = NULL,
  control = pgp_control()
) {
  branches <- check_choice(branches, c("fixed", "clock", "free"))
  tree <- required_tree(tree)
  if (inherits(tree, "multiPhylo")) {
    return(fit_tree_sample(as.list(environment()), match.call()))
  }
  method <- check_choice(method, c("REML", "ML"))
  control <- check_control(control)
  tree <- check_branches(branches, ages, tree)
  model <- check_model(model)
  readings <- as_model_curves(curves, model)
  check_outlines(readings)
  readings <- with_known_covariates(readings, model, data, tree)
  family <- new_family(model, readings, curves)
  problem <- working_problem(family, readings, tree, model, control$route, data)
  report_root(tree)
  if (branches != "fixed") {
    check_free_branches(model)
    problem <- with_timing(problem, branches, ages)
  }
  fit <- fit_family(problem, family, method, start, control)
  fit$call <- match.call()
  if (!fit$converged) {
    warn_unconverged(fit)
  }
  fit
}

# Users may edit a control, so it is made again.
check_control <- function(control) {
  check_class(control, "pgp_control", "pgp_control()")
  if (
    !is.list(control) || !identical(names(control), names(formals(pgp_control)))
  ) {
    abort_argument("control", "made by pgp_control()", unclass(control))
  }
  do.call(pgp_control, unclass(control), quote = TRUE)
}

# The stages: scale, optimise, diagnose. `values` holds every parameter,
# and `coordinates` and `optimum` the optimiser's view of them.
fit_problem <- function(problem, method, start, control) {
  if (is_learned(problem)) {
    if (is.null(problem$learned) && design_moves(problem$model)) {
      # The covariance is learned about the optima, whose design depends on mu.
      first <- fit_learned(problem, method, start, control)
      problem <- problem_at(problem, first$values)
    }
    return(fit_learned(problem, method, start, control))
  }
  # A fully specified model never needs it, and may have constant curves.
  delayedAssign("spread", curve_spread(problem))
  engine <- local_engine(problem)
  estimate <- estimate_parameters(engine, spread, method, start, control)
  finer <- refined_problem(problem, estimate, control)
  if (!identical(finer, problem)) {
    return(fit_problem(finer, method, as_start(estimate), control))
  }
  new_fit(problem, method, control, estimate)
}

# The covariances along x are learned first, unless the problem has them. The
# tree's side is then fitted as any model is.
fit_learned <- function(problem, method, start, control) {
  free <- is.na(hold_unidentified(problem)$values)
  free <- names(free)[free]
  start <- check_start(start, c(free, names(dated_nodes(problem$timing))))
  guess <- NULL
  if (is.null(problem$learned)) {
    problem <- with_learning(problem, method)
    problem <- with_table_effects(problem)
    guess <- learned_start(problem)
  }
  guess <- c(settled_values(problem), start, guess)
  guess <- guess[!duplicated(names(guess))]
  estimate <- estimate_parameters(
    local_engine(problem),
    list(pooled = problem$learned$unit^2),
    method,
    as_start_values(guess[names(guess) %in% c(free, names(start))]),
    control
  )
  new_fit(problem, method, control, estimate)
}

as_start_values <- function(values) {
  if (length(values) > 0L) values
}

new_fit <- function(problem, method, control, estimate) {
  problem <- problem_at(problem, estimate$values)
  estimate$notes <- c(
    problem$timing$notes,
    estimate$notes,
    note_reduced(problem, estimate$values),
    note_knots(problem),
    note_confounded(problem),
    note_repeats(problem),
    note_geometric(problem$x),
    note_outliers(problem)
  )
  if (!is.null(estimate$times)) {
    problem <- with_times(problem, estimate$times)
    estimate$times <- NULL
  }
  given <- list(
    format = fit_format,
    curves = problem$curves,
    tree = problem$tree,
    model = problem$model,
    method = method,
    control = control,
    problem = stored_problem(problem)
  )
  structure(c(given, estimate), class = c("pgp_fit", "pgp_result"))
}

as_start <- function(estimate) {
  as_start_values(estimate$values[estimate$estimated])
}

# The same model fitted to other curves of the same taxa, from the fit's values.
refit <- function(fit, curves) {
  problem <- unfitted(fit_to_problem(fit))
  family <- family_of(fit)
  if (!is.null(family)) {
    family[c("curves", "log_factor")] <- list(curves, NULL)
    curves <- first_working_curves(family)
  }
  problem <- with_curves(problem, curves, fit$control$route)
  fit_family(problem, family, fit$method, as_start(fit), fit$control)
}

fit_to_problem <- function(fit) {
  held_problem(check_fit(fit))
}

warn_unconverged <- function(fit) {
  warn(
    "convergence",
    c(
      "The fit did not converge: about
       {format_number(fit$optimum$shortfall, 2)} of log-likelihood may be left
       to gain.",
      i = "Try {.code start = coef(fit)}, a higher {.arg max_iterations} in
           {.fn pgp_control}, or fewer free parameters."
    )
  )
}
