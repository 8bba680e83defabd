#' The likelihood, for an optimiser of your own
#'
#' Gives minus the log-likelihood of a kernel model and its exact gradient, in
#' the form that [stats::optim()] and [stats::constrOptim()] take. Kerr (2012)
#' fits the model in this way. You need it only to repeat that by hand or to try
#' another optimiser, since [pgp_fit()] does it all for you.
#'
#' The unknowns are the logarithms of the parameters that `model` leaves `NULL`,
#' with names such as `log_sigma`. Any ages or branch lengths follow them, named
#' by ape's node number, as in `age_5` or `length_5`. Quantities that cannot be
#' told apart are held fixed, as in [pgp_fit()]. If you omit `amplitude`, it is
#' 1.
#'
#' `constrOptim()` keeps to the constraints by adding a barrier to the function.
#' So it never quite reaches a boundary, and its `hessian` includes that
#' barrier. For standard errors, call [stats::optimHess()] on `fn` and `gr`
#' instead.
#'
#' @inheritParams pgp_fit
#' @param tree An ape `phylo`, or `NULL` for independent curves. It may have up
#'   to 5,000 nodes if its branches are estimated.
#' @return A list of
#' * `par`: a named numeric vector, a start strictly inside the constraints.
#' * `fn`: a function of such a vector that gives minus the log-likelihood.
#'   Outside the constraints, or where the covariance is singular, it gives
#'   1e10, since `method = "L-BFGS-B"` stops at an infinite value.
#' * `gr`: a function that gives its gradient, which is zero at such a point.
#' * `ui` and `ci`: a matrix and a vector. The branches have no negative length
#'   where `ui %*% par >= ci`. With fixed branches they have no rows.
#' @inherit pgp_model references
#' @examples
#' set.seed(1)
#' tree <- ape::read.tree(text = "((A:1,B:1):2,C:3);")
#' curves <- pgp_simulate(tree, 0:50, kerr_model(2, 1.5, 6))
#'
#' fixed <- pgp_objective(curves, tree, kerr_model())
#' best <- optim(fixed$par, fixed$fn, fixed$gr, method = "BFGS")
#' exp(best$par)
#'
#' clock <- pgp_objective(curves, tree, kerr_model(), branches = "clock")
#' with(clock, constrOptim(par, fn, gr, ui, ci))$par
#' @export
pgp_objective <- function(
  curves,
  tree,
  model,
  branches = c("fixed", "clock", "free"),
  ages = NULL,
  data = NULL,
  method = c("REML", "ML")
) {
  branches <- check_choice(branches, c("fixed", "clock", "free"))
  method <- check_choice(method, c("REML", "ML"))
  model <- check_model(model)
  model$amplitude <- model$amplitude %||% 1
  tree <- check_branches(branches, ages, required_tree(tree))
  curves <- as_curves(curves)
  check_gaussian(model, curves, "pgp_objective()")
  data <- taxon_data(curves, model, data, "pgp_objective()")
  problem <- new_problem(curves, tree, model, data = data)
  if (branches != "fixed") {
    check_free_branches(model)
    check_order(node_count(problem$phylo), "nodes", 5000L)
    problem <- with_timing(problem, branches, ages)
  }
  start <- start_by_hand(problem, method)
  logged_objective(with_enough_knots(problem, start$values), start, method)
}

# The `values` and any `timing` to start from, with their `coordinates`.
start_by_hand <- function(problem, method) {
  task <- list(
    engine = local_engine(problem),
    values = hold_unidentified(problem)$values,
    spread = curve_spread(problem),
    method = method
  )
  timing <- problem$timing
  if (!anyNA(task$values) && length(timing$free) == 0L) {
    abort(
      "argument",
      c(
        "The model leaves nothing to estimate.",
        i = "Leave a parameter {.code NULL}, or use {.fn pgp_loglik}."
      )
    )
  }
  if (length(timing$free) > 0L) {
    first <- first_times(task, double())
    timing <- first$timing
    coordinates <- timed_coordinates(task, timing)
    values <- timed_start(task, coordinates, first$start)
  } else {
    coordinates <- new_coordinates(problem, task$values, task$spread$pooled)
    values <- start_values(coordinates, task$spread)
  }
  # A variance of zero has no logarithm.
  objective <- new_objective(task$engine, coordinates, method, timing)
  point <- interior_point(objective, start_point(objective, values))
  state <- first_state(objective, point)
  if (!is.finite(state$loglik)) {
    abort_singular(problem, values)
  }
  if (!is.null(timing)) {
    timing$times <- state$times
  }
  list(values = state$values, timing = timing, coordinates = coordinates)
}

# The list that pgp_objective() returns.
logged_objective <- function(problem, start, method) {
  timing <- start$timing
  free <- start$coordinates$free
  prefix <- if (identical(timing$type, "free")) "length" else "age"
  par <- c(log(start$values[free]), timing$times[timing$free])
  names(par) <- c(
    sprintf("log_%s", free),
    sprintf("%s_%d", prefix, as.integer(timing$free))
  )
  orders <- if (length(timing$free) > 0L) time_orders(timing, length(free))
  ui <- orders$rows %||% matrix(0, 0L, length(par))
  ci <- as.double(orders$limits)
  colnames(ui) <- names(par)

  # An optimiser asks for the value and then the gradient at the same point.
  last <- list()
  flat <- double(length(par))
  at <- function(point) {
    if (!is.numeric(point) || length(point) != length(par)) {
      abort_argument("par", sprintf("%d numbers", length(par)), point)
    }
    if (!identical(point, last$point)) {
      inside <- all(is.finite(point)) && all(ui %*% point >= ci)
      score <- if (inside) logged_score(problem, start, point, method)
      last <<- list(
        point = point,
        value = -(score$loglik %||% -bad_loss),
        gradient = stats::setNames(-(score$gradient %||% flat), names(par))
      )
    }
    last
  }
  list(
    par = par,
    fn = function(par) at(par)$value,
    gr = function(par) at(par)$gradient,
    ui = ui,
    ci = ci
  )
}

# The log-likelihood and its gradient at `point`, or NULL at a bad one. The
# engine is opened each time, so that the objective holds only plain data.
logged_score <- function(problem, start, point, method) {
  coordinates <- replace(start$coordinates, "height", 1)
  if (any(abs(point[seq_along(coordinates$free)]) > log(1e100))) {
    return(NULL)
  }
  table <- logarithmic_rows(free_parameters(coordinates))
  map <- new_map(table, start$values)
  engine <- local_engine(problem)
  objective <- new_objective(engine, coordinates, method, start$timing, map)
  state <- state_at(objective, point)
  if (is.finite(state$loglik)) state
}
