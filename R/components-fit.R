#' Fit components that evolve at their own rates
#'
#' One aspect of a curve, such as its height, may be strongly inherited while
#' another is not. This function finds a few such aspects, called components,
#' and fits each with its own model of evolution. It is like a principal
#' component analysis whose axes are chosen by how they evolve.
#'
#' Each curve is a mean plus a weighted sum of a few basis curves,
#' \deqn{y_i(x) = m(x) + \sum_j w_{ij} \phi_j(x) + r_i(x).}
#' A weight is a taxon's score on one component. It follows its own
#' Ornstein-Uhlenbeck process, with the covariance
#' `sigma`\eqn{^2 \exp(-d / \mu) +} `specific`\eqn{^2 [i = i']} over a path of
#' length \eqn{d}. These are the \eqn{\sigma_f}, \eqn{\lambda} and
#' \eqn{\sigma_n} of Moriarty (2012). The remainder \eqn{r} is whatever the
#' basis leaves out. It is not inherited, and every band includes its variance.
#'
#' @section When to choose it:
#' In [pgp_fit()] the whole curve evolves on one time scale. Choose components
#' if parts of it may differ in how they are inherited, and you have some dozens
#' of well measured curves. Choose [pgp_fit()] for few taxa, for sparse curves,
#' and for curves that a few components cannot describe.
#'
#' To compare the two, fit each without some taxa and predict those. [pgp_loo()]
#' is quicker, but it flatters components, whose basis was made from every
#' curve. Components set no gross errors aside, so first correct any that
#' [pgp_outliers()] finds in an ordinary fit.
#'
#' @section The number of components:
#' Principal components are kept as long as they are larger than noise alone
#' could make them. There are at most 12, and at most one for every three
#' curves.
#'
#' @section Rotations:
#' The principal components are then rotated. All three rotations describe the
#' same curves, and differ in how they split them into components.
#'
#' * `"likelihood"` separates components by how they evolve. It maximises the
#'   restricted likelihood of the basis, averaged over each weight's time scale
#'   and heritable share. Components that evolve alike cannot be told apart, so
#'   a weak prior keeps their curves near right angles. With many components and
#'   few taxa, this rotation exaggerates how much they differ. So read `sigma`,
#'   `mu` and `specific` as a description, and rely on the shares.
#' * `"ica"` is the IPCA of Moriarty (2012), which applies [fastICA::fastICA()]
#'   to the principal scores. It works only if the weights are not normally
#'   distributed.
#' * `"pca"` keeps the principal components.
#'
#' @section Heritable shares:
#' `summary()` gives each component's heritable share, which you may read as
#' Pagel's lambda. It is a posterior median with an interval, averaged over all
#' rotations. The prior is flat in each share, with some extra weight on a share
#' of 0 and on components evolving alike. The posterior comes from a short
#' Markov chain, which has its own seed. It uses a grid of shares, so in the
#' middle of the range no interval is narrower than about 0.1.
#'
#' The printed result names any components that cannot be told apart. Together
#' they describe real variation, but the split between them is arbitrary, so do
#' not interpret their basis curves one by one.
#'
#' @section Gaps and individuals:
#' Repeated readings and individuals are averaged within each taxon. The
#' variation between individuals counts towards `type = "observation"`.
#'
#' A gap is filled from the taxon's own readings, using the covariance that
#' [pgp_fit()] would learn with no tree. The taxon's band there includes the
#' error of that filling, but the basis and the parameters treat the filled
#' values as measured.
#'
#' @section Size:
#' Time and memory grow in proportion to the number of taxa, and to the number
#' of positions.
#'
#' @inheritParams pgp_fit
#' @param curves Curves of one channel: anything that [as_curves()] takes.
#' @param tree An ape `phylo` with branch lengths.
#' @param k A whole number of components, at most 50, or `NULL` to choose it.
#' @param rotation A string: `"likelihood"`, `"ica"` or `"pca"`.
#' @param mean A formula for the mean curve, as in [pgp_model()].
#' @return A list of class `pgp_components`, which is plain data. See
#'   [components-methods] and [plot.pgp_components()]. It holds:
#'
#'   * `basis`: a matrix with a row for each component, the largest first, and a
#'     column for each of the increasing positions `x`. Rows have a mean square
#'     of 1, so `sigma` and `specific` are in the units of y.
#'   * `weights`: a matrix with a row for each measured taxon.
#'   * `parameters`: a data frame of `sigma`, `mu` and `specific`, with a row
#'     for each component. One with no clear heritable part has a `sigma` of 0
#'     and a `mu` of `NA`.
#'   * `fits`: each weight's own `pgp_fit`.
#'   * `explained`: the share of the variance that the basis holds.
#' @references Moriarty, J. (2012) Gaussian process regression on a phylogeny.
#'   Talk at the workshop on high dimensional and dependent functional data,
#'   Bristol.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(60)
#' x <- seq(0, 1, by = 0.02)
#' basis <- rbind(dnorm(x, 0.3, 0.1), dnorm(x, 0.6, 0.15))
#' rates <- data.frame(sigma = c(2, 0), mu = c(3, NA), specific = c(0.1, 0.5))
#' curves <- pgp_simulate_components(tree, x, basis, rates, noise = 0.05)
#'
#' fit <- pgp_components(curves, tree)
#' summary(fit)
#' pgp_ancestors(fit)
#' @export
pgp_components <- function(
  curves,
  tree,
  k = NULL,
  rotation = c("likelihood", "ica", "pca"),
  mean = ~1,
  data = NULL
) {
  rotation <- check_choice(rotation, c("likelihood", "ica", "pca"))
  if (!is.null(k) && check_count(k) > largest_k) {
    abort_argument("k", paste("at most", largest_k), k)
  }
  tree <- check_tree(required_tree(tree))
  local_ticker("Fitting components")
  curves <- as_curves(curves)
  check_gaussian(pgp_model(), curves, "pgp_components()")
  grid <- measured_grid(curves)
  model <- pgp_model(
    kernel_matern(lambda = 1),
    noise = 0,
    amplitude = 1,
    mean = mean
  )
  data <- taxon_data(curves, model, data, "pgp_components()")
  problem <- new_problem(
    weight_curves(seq_along(grid$measured), grid),
    tree,
    model,
    data = data
  )
  check_components_design(problem)
  grid <- with_gaps_filled(grid, curves, problem)
  principal <- principal_components(grid$y, problem$design, k)
  principal$left_out <- left_out_with_gaps(principal, grid, problem$design)
  principal$left_out$within <- individual_variation(curves, grid)
  rates <- rate_forms(problem, principal$scores)
  unmixing <- standard_unmixing(
    find_unmixing(rotation, principal, rates),
    principal$loadings
  )
  weights <- principal$scores %*% unmixing
  rownames(weights) <- rownames(grid$y)
  basis <- solve(unmixing, principal$loadings)
  colnames(basis) <- colnames(grid$y)
  fits <- apply(
    unmixing,
    2L,
    function(column) {
      fit_weight(
        weight_curves(principal$scores %*% column, grid),
        tree,
        model,
        data,
        grid_estimate(column, rates)
      )
    },
    simplify = FALSE
  )
  structure(
    c(
      list(
        format = fit_format,
        call = match.call(),
        curves = curves,
        tree = tree,
        rotation = rotation,
        x = grid$x,
        fits = fits,
        basis = basis,
        weights = weights,
        parameters = weight_parameters(fits),
        posterior = share_posterior(unmixing, rates)
      ),
      principal[c("mean", "left_out", "explained")]
    ),
    class = c("pgp_components", "pgp_result")
  )
}

# One number for each measured taxon, as curves of a single position.
weight_curves <- function(weights, grid) {
  new_curves(
    grid$taxa,
    0,
    grid$measured,
    rep(1L, length(weights)),
    as.double(weights)
  )
}

check_components_design <- function(problem) {
  needed <- ncol(problem$design) + 4L
  if (length(problem$measured) < needed) {
    abort(
      "design",
      c(
        "Components need at least {needed} curves, and there {?is/are}
         {length(problem$measured)}.",
        i = "Use {.fn pgp_fit}."
      )
    )
  }
  reason <- uninformative_tree(problem)
  if (!is.null(reason)) {
    abort(
      "design",
      "The tree cannot tell how components evolve, since {reason}."
    )
  }
}

# Puts the largest weights first, and scales each basis curve to have a mean
# square of 1 and to be positive where it is farthest from zero.
standard_unmixing <- function(unmixing, loadings) {
  scale <- apply(solve(unmixing, loadings), 1L, function(curve) {
    sign(curve[which.max(abs(curve))]) * sqrt(mean(curve^2))
  })
  unmixing <- unmixing * rep(scale, each = length(scale))
  unmixing <- unmixing[, order(-colSums(unmixing^2)), drop = FALSE]
  colnames(unmixing) <- paste0("component_", seq_along(scale))
  unmixing
}

# A weight with no clear signal is fitted without a heritable part. How the
# names were matched has been said already.
fit_weight <- function(curves, tree, model, data, start) {
  quietly <- function(model, start) {
    suppressMessages(
      pgp_fit(curves, tree, model, data, start = start),
      "evocurve_message"
    )
  }
  fit <- if (start[["sigma"]] > 0) quietly(model, start)
  if (!is.null(fit) && is.null(fit$notes$no_signal)) {
    return(fit)
  }
  model$kernel$values[["sigma"]] <- 0
  model$process <- process_ou(start[["mu"]])
  quietly(model, if (is.null(fit)) start["specific"])
}

weight_parameters <- function(fits) {
  values <- vapply(
    fits,
    function(fit) fit$values[c("sigma", "mu", "specific")],
    double(3L)
  )
  values["mu", values["sigma", ] == 0] <- NA
  as.data.frame(t(values))
}
