#' Functions that work on any result
#'
#' Four kinds of result have the class `pgp_result`: a single fit,
#' [fits to a sample of trees][pgp_fits], a [posterior][pgp_mcmc] and
#' [components][pgp_components]. You can give any of them to the same functions.
#' Each is an ordinary list, to which you may add notes of your own.
#'
#' A sample of trees or a posterior is treated as a set of ordinary fits, called
#' its members. There is one member for each tree, or for each of `draws` evenly
#' spaced draws from the posterior. Nodes are numbered as in the result's
#' `tree`.
#'
#' | Function | What it does with the members |
#' |---|---|
#' | `predict()`, [pgp_ancestors()] | Pools their curves and bands |
#' | [pgp_effects()], [pgp_groups()], [pgp_loo()], [pgp_signal()] | The same |
#' | [pgp_path()] | The same, at equal shares of the way to the node |
#' | [pgp_draws()], `simulate()` | Takes each draw from a random member |
#' | `fitted()`, `residuals()`, `augment()` | Uses their mean |
#' | [pgp_check()] | Compares the data with what `simulate()` gives |
#' | [pgp_test_effects()], [pgp_test_signal()] | See below |
#'
#' Pooling follows Rubin's rules. The estimate is the mean of the members'
#' estimates. For \eqn{m} members, its variance is the mean of their variances,
#' plus \eqn{1 + 1/m} times the variance between them. Draws lack that small
#' allowance for a low \eqn{m}. If a drawn tree lacks the clade that you asked
#' for, the draw comes from another tree that has it.
#'
#' On a sample of trees, a test is run on each tree, in parallel under a
#' [future::plan()]. It reports the mean statistic and the mean p-value. A test
#' estimates the parameters again under its null hypothesis, so testing a
#' posterior is the same as testing its `fit`.
#'
#' `logLik()`, `AIC()`, `anova()` and `profile()` need a single fit. Components
#' have no likelihood for the whole curves, so the tests, [pgp_signal()] and
#' [pgp_rates()] do not take them. Their `summary()` gives each component's
#' share and rate instead.
#'
#' @param object,fit A `pgp_result`.
#' @inheritParams predict.pgp_fit
#' @inheritParams simulate.pgp_fit
#' @param nodes The nodes, as in [predict.pgp_fit()]. `NULL` is every tip or,
#'   for `pgp_draws()`, the root.
#' @param draws A whole number: the most members to use. `NULL` takes every tree
#'   of a sample, and 400 draws of a posterior.
#' @param n_draws A whole number: how many draws.
#' @param ... Other arguments of the verb on a single fit, such as `type` and
#'   `level`.
#' @return What the verb returns for a single fit. Where the trees differ, a
#'   prediction also has `support`: for each row, the share of the trees that
#'   have its clade.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.1), truth)
#' fit <- pgp_fit(curves, c(tree, ape::compute.brlen(tree)))
#'
#' summary(pgp_draws(fit, n_draws = 200))
#' pgp_loo(fit)
#' @name pgp_result
NULL

# The Gaussian members of a result, or at `most` so many of them:
#   weight     of each
#   fit        a function that gives the k-th
#   reference  one whose tree numbers the nodes, and names the rows of results
#   locate     a function of the user's nodes. It gives `node`, their numbers in
#              each member (a column, NA where it has none), and any `support`.
#   sampled    whether the members are draws of the parameters, and so have no
#              uncertainty of them of their own
members <- function(result, most = NULL) {
  UseMethod("members")
}

# A fit, or components, is its own one member. The verbs are written for either,
# by these generics:
#   local_request()              what is asked about nodes
#   mean_curves(), mean_draws()  the mean curves at rows of the design
#   leave_one_out()              each taxon, from the others
#   draw_data()                  new curves at the measured points
#   fitted_points()              the curves at those points
#   mean_at_points()             their mean there
#' @export
members.pgp_result <- function(result, most = NULL) {
  new_members(list(result), identity, result)
}

# `fit_of` makes a fit of one of `items`. `locate` is NULL if all members number
# their nodes alike.
new_members <- function(
  items,
  fit_of,
  reference,
  locate = NULL,
  sampled = FALSE
) {
  count <- length(items)
  alike <- function(nodes) {
    asked <- resolve_nodes(nodes, reference$problem$phylo)
    list(node = matrix(asked, length(asked), count))
  }
  list(
    weight = rep(1 / count, count),
    fit = function(k) fit_of(items[[k]]),
    reference = reference,
    locate = locate %||% alike,
    sampled = sampled
  )
}

# `of_member(fit)` for each of the members, as a list.
map_members <- function(members, of_member) {
  tick <- local_ticker("Pooling", total = length(members$weight))
  lapply(seq_along(members$weight), function(k) {
    on.exit(tick())
    of_member(members$fit(k))
  })
}

# Components have a fit for each weight. A fit is its own.
weight_fits <- function(member) {
  if (!inherits(member, "pgp_components")) {
    return(list(member))
  }
  check_parts(member, sample_parts["fits"])
  member$fits
}

# What all of those share: the tree, the taxa and the design.
member_problem <- function(member) {
  fit_to_problem(weight_fits(member)[[1L]])
}

# The member with `derive(problem)` in place of each one's problem.
with_problems <- function(member, derive) {
  if (inherits(member, "pgp_components")) {
    member$fits <- lapply(weight_fits(member), with_problems, derive)
    return(member)
  }
  with_problem(opened(member), derive(fit_to_problem(member)))
}

is_mixture <- function(result) {
  inherits(result, c("pgp_fits", "pgp_mcmc"))
}

result_curves <- function(result) {
  check_curves(members(result)$reference$curves)
}

# The conditional mean of the curve at each measured point.
fitted_points <- function(result) {
  UseMethod("fitted_points")
}

#' @export
fitted_points.pgp_fit <- function(result) {
  engine <- local_engine(fit_to_problem(result))
  curve <- engine_curve_at_points(engine, result$values)
  family <- family_of(result)
  if (has_link(family)) {
    return(inverse_link(family, curve$mean))
  }
  curve$mean
}

#' @export
fitted_points.pgp_result <- function(result) {
  mixture <- members(result)
  tick <- local_ticker("Pooling", total = length(mixture$weight))
  total <- 0
  for (k in seq_along(mixture$weight)) {
    total <- total + mixture$weight[[k]] * fitted_points(mixture$fit(k))
    tick()
  }
  total
}

#' @rdname fit-methods
#' @importFrom stats nobs
#' @export
nobs.pgp_result <- function(object, ...) {
  length(result_curves(object)$y)
}

#' @rdname fit-methods
#' @export
fitted.pgp_result <- function(object, ...) {
  check_dots_empty(...)
  curves_matrix(result_curves(object), reported_points(object))
}

#' @rdname fit-methods
#' @export
residuals.pgp_result <- function(object, type = c("response", "loo"), ...) {
  check_dots_empty(...)
  curves <- per_trial(result_curves(object))
  if (check_choice(type, c("response", "loo")) == "response") {
    return(curves_matrix(curves, curves$y - reported_points(object)))
  }
  points <- loo_points(pgp_loo(object), all = TRUE)
  curves_matrix(curves, (points$y - points$predicted) / points$sd)
}

#' @export
logLik.pgp_result <- function(object, ...) abort_not_one_fit(object)

#' @importFrom stats anova
#' @export
anova.pgp_result <- function(object, ...) abort_not_one_fit(object)

#' @importFrom stats profile
#' @export
profile.pgp_result <- function(fitted, ...) abort_not_one_fit(fitted)
