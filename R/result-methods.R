#' Coefficients, likelihood and residuals of a fit
#'
#' The usual functions for a fitted model. [summary()][summary.pgp_fit] explains
#' each parameter. `AIC()` and `BIC()` refuse fits whose likelihoods cannot be
#' compared: see [anova()][anova.pgp_fit].
#'
#' @param object A `pgp_fit`. `nobs()`, `fitted()` and `residuals()` take any
#'   [pgp_result].
#' @param type A string. `"response"` is the data less the fitted curves, which
#'   estimates the measurement error. `"loo"` is the data less their prediction
#'   by [pgp_loo()], in its standard deviations.
#' @param k A number: the penalty for each degree of freedom.
#' @param ... For `AIC()` and `BIC()`, more fits. Otherwise unused.
#' @return
#' * `coef()`: a named vector of the estimated parameters, and then any ages.
#'   An estimate is `NA`, with a note, if quite different values fit as well.
#' * `vcov()`: their covariance matrix, from the Hessian of the log-likelihood.
#'   It is `NA` for a parameter that is at a boundary or is not identified. If
#'   over 1,000 branches or ages were estimated, it is `NA` for those, and for
#'   `sigma`, `specific` and `mu`, which are confounded with them. [confint()]
#'   still gives an interval for any of them.
#' * `logLik()`: a `logLik`. Under the default model it is the composite
#'   likelihood that [learning] describes. Its degrees of freedom count only the
#'   evolutionary parameters and any estimated branches. Its `nobs`, which
#'   `BIC()` reads, is the number of taxa, less the mean's terms under REML.
#'   Under the kernel model the degrees of freedom count every parameter,
#'   including the mean curve's. There `nobs` is the number of readings, less
#'   the mean's parameters under REML.
#' * `AIC()` and `BIC()`: a number, or a data frame with a row for each fit.
#' * `nobs()`: the number of readings.
#' * `fitted()` and `residuals()`: matrices with a row for each taxon, in the
#'   order given, and a column for each position, as from [as.matrix()].
#' @examples
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.05), truth)
#' fit <- pgp_fit(curves, tree)
#'
#' coef(fit)
#' AIC(fit, update(fit, model = pgp_model(process = process_bm())))
#' @name fit-methods
NULL

#' @rdname fit-methods
#' @export
coef.pgp_fit <- function(object, ...) {
  replace(optimum_values(object), object$notes$ridge$unsure, NA)
}

# Where the optimiser stopped, on a ridge or not.
optimum_values <- function(fit) {
  timing <- fit$problem$timing
  dated <- dated_nodes(timing)
  stats::setNames(
    c(fit$values[fit$estimated], as.double(timing$times[dated])),
    c(fit$estimated, names(dated))
  )
}

#' @rdname fit-methods
#' @export
vcov.pgp_fit <- function(object, ...) {
  parameter_covariance(object)
}

#' @rdname fit-methods
#' @export
logLik.pgp_fit <- function(object, ...) {
  check_dots_empty(...)
  timing <- fit_to_problem(object)$timing
  counted <- counted_likelihood(object)
  structure(
    counted$loglik,
    df = counted$df + length(timing$free) - length(timing$idle),
    nobs = counted$nobs,
    class = "logLik"
  )
}

#' @rdname fit-methods
#' @importFrom stats AIC
#' @export
AIC.pgp_fit <- function(object, ..., k = 2) {
  check_non_negative(k)
  check_comparable(fits_among(object, ...))
  NextMethod()
}

#' @rdname fit-methods
#' @importFrom stats BIC
#' @export
BIC.pgp_fit <- function(object, ...) {
  check_comparable(fits_among(object, ...))
  NextMethod()
}

fits_among <- function(...) {
  Filter(function(object) inherits(object, "pgp_fit"), list(...))
}

# The mean curve at each measured point.
mean_at_points <- function(member) {
  UseMethod("mean_at_points")
}

# From one curve for each column of the design. Where taxa have their own x, a
# curve for each taxon would be quadratic in them.
#' @export
mean_at_points.pgp_fit <- function(member) {
  problem <- fit_to_problem(member)
  if (ncol(problem$design) == 0L) {
    return(double(length(problem$curves$y)))
  }
  effects <- design_curves(
    local_engine(problem),
    member$values,
    diag(ncol(problem$design)),
    problem$x
  )$mean
  taxon <- problem_points(problem)$taxon
  column <- (point_cells(problem) - 1) %/% length(problem$measured) + 1
  design <- problem$design[taxon, , drop = FALSE]
  rowSums(design * t(effects)[column, , drop = FALSE]) + removed_terms(problem)
}

#' The tree of a fit
#'
#' Takes the tree out of a fit, to plot it, save it or fit other curves on it.
#'
#' @param x A `pgp_fit`.
#' @param ... Unused.
#' @return An ape `phylo`: the tree that was given, with the estimated branch
#'   lengths if there are any. Its nodes keep their numbers.
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):2,C:3);")
#' curves <- pgp_simulate(tree, 0:50, kerr_model(2, 1.5, 6))
#' fit <- pgp_fit(curves, tree, kerr_model(), branches = "clock")
#' ape::write.tree(ape::as.phylo(fit), digits = 3)
#' @method as.phylo pgp_fit
#' @rawNamespace S3method(ape::as.phylo, pgp_fit)
# nolint start: object_name_linter. The generic is ape's.
as.phylo.pgp_fit <- function(x, ...) {
  # nolint end
  if (is.null(x$tree)) {
    abort("tree", "This fit has no tree: it was made with {.code tree = NULL}.")
  }
  x$tree
}
