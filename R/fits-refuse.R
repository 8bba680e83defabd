# The verbs whose results cannot be pooled over a sample of trees.

#' @export
logLik.pgp_fits <- function(object, ...) abort_tree_sample()

#' @export
fitted.pgp_fits <- function(object, ...) abort_tree_sample()

#' @export
residuals.pgp_fits <- function(object, ...) abort_tree_sample()

#' @export
simulate.pgp_fits <- function(object, nsim, seed, ...) abort_tree_sample()

#' @export
augment.pgp_fits <- function(x, ...) abort_tree_sample()

#' @importFrom stats anova
#' @export
anova.pgp_fits <- function(object, ...) abort_tree_sample()

#' @importFrom stats profile
#' @export
profile.pgp_fits <- function(fitted, ...) abort_tree_sample()

# nolint start: object_name_linter. The generics are in other files.
#' @export
pgp_loo.pgp_fits <- function(fit, ...) abort_tree_sample()

#' @export
pgp_draws.pgp_fits <- function(fit, ...) abort_tree_sample()
# nolint end
