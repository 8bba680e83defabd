#' Fit a Gaussian process to curves on a tree
#'
#' Estimates the parameters that `model` leaves `NULL`. A fully specified model
#' is a valid fit: nothing is optimised, and its bands are the exact conditional
#' ones.
#'
#' @section Which nodes are measured:
#' Taxa are matched by name to tip labels, then to unique node labels, so
#' ancestors may be measured too. A tip without a curve is kept and can be
#' predicted. The tree is never edited: it may have polytomies, nodes with one
#' child and branches of length zero, and need not be ultrametric.
#'
#' @section Optimisation:
#' Starts, bounds and tolerances are relative to the data, so a change of units
#' changes nothing else. Scoring steps carry the start towards the optimum, and
#' [stats::optim()] finishes on a scale set by the information matrix. The fit
#' then checks for itself how much log-likelihood is left to gain, and warns
#' only if it did not converge. A parameter that is at a boundary, or that the
#' data do not determine, is named in a note when the fit is printed.
#'
#' @section Size:
#' With \eqn{N} measured nodes and \eqn{n} positions, time grows as
#' \eqn{N n^2 + n^3}. For long curves with a Matern kernel it grows as
#' \eqn{n N^2 + N^3} instead. The cubed size may be at most 10,000.
#'
#' @param curves Curves: anything that [as_curves()] takes.
#' @param tree An ape `phylo` with branch lengths, or `NULL` for independent
#'   curves, which drops `mu` and `specific` from the model.
#' @param model A `pgp_model`: see [pgp_model()].
#' @param data A data frame of covariates for the model's `mean`, or `NULL`.
#' @param method A string: `"REML"` or `"ML"`. They agree under `mean = ~0`.
#' @param start A named numeric vector or list of starting values for some of
#'   the estimated parameters, or `NULL`.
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
#' @export
pgp_fit <- function(curves, tree, model = pgp_model(), data = NULL,
                    method = c("REML", "ML"), start = NULL,
                    control = pgp_control()) {
  method <- check_choice(method, c("REML", "ML"))
  check_class(control, "pgp_control", "pgp_control()")
  problem <- new_problem(curves, required_tree(tree), model, control$route, data)
  fit <- fit_problem(problem, method, start, control)
  fit$call <- match.call()
  if (!fit$converged) warn_unconverged(fit)
  fit
}

# Stamped on every fit, so that a later version can tell how to read it.
fit_format <- 1L

# The stages: scale, optimise, diagnose, calibrate. `values` holds every
# parameter, and `coordinates` and `optimum` the optimiser's view of them.
fit_problem <- function(problem, method, start, control) {
  model <- problem$model
  spread <- NULL
  if (is.null(model$amplitude) || anyNA(model_values(model))) {
    spread <- curve_spread(problem)
  }
  if (is.null(model$amplitude)) {
    problem$model$amplitude <- estimate_amplitude(problem, spread)
  }
  engine <- local_engine(problem)
  estimate <- estimate_parameters(engine, spread, method, start, control)
  fit <- c(
    list(format = fit_format, curves = problem$curves, tree = problem$tree,
         model = model, method = method, control = control,
         problem = problem[names(problem) != "curves"]),
    estimate
  )
  if (is.null(model$amplitude)) {
    fit$calibration <- calibrate(engine, fit$values, spread$variogram)
  }
  structure(fit, class = "pgp_fit")
}

# A fit keeps its curves once, so that they are saved once.
fit_to_problem <- function(fit) {
  check_class(fit, "pgp_fit", "pgp_fit()")
  if (!identical(fit$format, fit_format)) {
    abort("format", c(
      "This fit has format {.val {fit$format}}, and this version of evocurve
       reads format {fit_format}.",
      i = "Update evocurve, or fit the curves again."
    ))
  }
  c(fit$problem, list(curves = fit$curves))
}

warn_unconverged <- function(fit) {
  warn("convergence", c(
    "The fit did not converge: about {format_number(fit$optimum$shortfall, 2)}
     of log-likelihood may be left to gain.",
    i = "Try {.code start = coef(fit)}, a higher {.arg max_iterations} in
         {.fn pgp_control}, or fewer free parameters."
  ))
}
