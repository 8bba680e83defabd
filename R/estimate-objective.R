#' The likelihood, for an optimiser of your own
#'
#' Gives minus the log-likelihood of a kernel model and its exact gradient, in
#' the form that [stats::optim()] and [stats::constrOptim()] take. This is the
#' workflow of Kerr (2012), which [pgp_fit()] automates.
#'
#' The unknowns are the logarithms of the parameters that `model` leaves `NULL`,
#' named as in `log_sigma`. Any ages or branch lengths follow, named `age_` or
#' `length_` and ape's node number. What cannot be told apart is held, as in
#' [pgp_fit()]. An omitted `amplitude` is 1.
#'
#' `constrOptim()` never reaches a boundary, and its `hessian` includes the
#' barrier. For standard errors use [stats::optimHess()] on `fn` and `gr`.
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
  problem <- new_problem(curves, tree, model, data = data)
  if (branches != "fixed") {
    check_free_branches(model)
    check_order(node_count(problem$phylo), "nodes", 5000L)
    problem <- with_timing(problem, branches, ages)
  }
  start <- objective_start(problem, method)
  problem <- with_enough_knots(problem, start$values)
  problem$timing <- start$timing
  logged_objective(problem, start$values, start$free, method)
}

# The `values` and any `timing` to start from, and which values are `free`.
objective_start <- function(problem, method) {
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
  lengths <- NULL
  if (length(timing$free) > 0L) {
    first <- first_times(task, double())
    timing <- first$timing
    timing$times[timing$free] <- interior_times(timing)
    lengths <- timing_lengths(timing, timing$times)
    coordinates <- timed_coordinates(task, timing)
    values <- timed_start(task, coordinates, first$start)
  } else {
    coordinates <- new_coordinates(problem, task$values, task$spread$pooled)
    values <- start_values(coordinates, task$spread)
  }
  # A variance of zero has no logarithm.
  point <- values_to_coordinates(coordinates, values)
  state <- first_state(
    new_objective(task$engine, coordinates, method, lengths = lengths),
    interior_point(coordinates, point)
  )
  if (!is.finite(state$loglik)) {
    abort_singular(problem, values)
  }
  list(values = state$values, timing = timing, free = coordinates$free)
}

# The list that pgp_objective() returns.
logged_objective <- function(problem, values, free, method) {
  timing <- problem$timing
  times <- timing$times[timing$free]
  prefix <- if (identical(timing$type, "free")) "length" else "age"
  par <- c(log(values[free]), times)
  names(par) <- c(
    sprintf("log_%s", free),
    sprintf("%s_%d", prefix, as.integer(timing$free))
  )
  rows <- matrix(0, 0L, 0L)
  ci <- double()
  if (length(times) > 0L) {
    order <- time_constraints(timing)
    rows <- order$rows
    ci <- drop(rows %*% times) - order$gaps(timing$times)
  }
  ui <- cbind(matrix(0, nrow(rows), length(free)), rows)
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
      score <- if (inside) logged_score(problem, values, free, point, method)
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
logged_score <- function(problem, values, free, point, method) {
  values[free] <- exp(point[seq_along(free)])
  if (any(abs(log10(values[free])) > 100)) {
    return(NULL)
  }
  engine <- local_engine(problem)
  timing <- problem$timing
  by_time <- NULL
  if (length(timing$free) > 0L) {
    times <- point_times(timing, point[length(free) + seq_along(timing$free)])
    score <- score_branches(engine, values, timing, times, method, TRUE)
    by_time <- time_gradient(timing, score$by_length)[timing$free]
  } else {
    score <- engine_score(engine, values, method)
  }
  logged <- is_logged(parameter_rows(free, problem$model$process))
  by_value <- score$gradient[match(free, names(engine_values(values)))] *
    ifelse(logged, 1, 2 * values[free]^2)
  if (is.finite(score$loglik)) {
    list(loglik = score$loglik, gradient = c(by_value, by_time))
  }
}
