#' Predict curves from a posterior
#'
#' Averages [predict.pgp_fit()] over draws of the parameters, the ages and the
#' tree. `mean` and `sd` are the moments of that mixture, and the band is
#' Gaussian with those moments. [pgp_ancestors()] works on a posterior too.
#'
#' With sampled trees, a set of tips in a list stands for its most recent common
#' ancestor in every tree, whatever else descends from it. An ancestor's number
#' is that in the summary tree, `object$tree`, and stands for its set of tips.
#'
#' @param object A `pgp_mcmc`.
#' @inheritParams predict.pgp_fit
#' @param draws A whole number: how many of the draws to average, evenly spaced.
#' @param ... Other arguments of [predict.pgp_fit()], such as `type` and
#'   `level`.
#' @return A [prediction][predict.pgp_fit]. With sampled trees it also has
#'   `support`: for each row, the posterior probability that its tips form a
#'   clade.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(10)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#'
#' predict(pgp_mcmc(fit), nodes = list(c("t1", "t2")), draws = 50)
#' @export
predict.pgp_mcmc <- function(object, nodes = NULL, x = NULL, draws = 400, ...) {
  check_posterior(object)
  if ("parameter_uncertainty" %in% ...names()) {
    abort("argument", "A posterior always has {.arg parameter_uncertainty}.")
  }
  values <- parameter_draws(object)[, object$fit$estimated, drop = FALSE]
  used <- evenly(nrow(values), check_count(draws))
  rearranged <- object$settings$sample_tree
  asked <- resolve_nodes(nodes, object$tree %||% object$fit$problem$phylo)
  sets <- if (rearranged) tip_sets(nodes, asked, object$tree)
  pooled <- pool_bands(
    matrix(TRUE, length(asked), length(used)),
    function(index) {
      fit <- fit_at_draw(object, values, used[[index]])
      stats::predict(
        fit,
        sets %||% asked,
        x,
        parameter_uncertainty = FALSE,
        ...
      )
    }
  )
  pooled["tree"] <- list(object$tree)
  if (!rearranged) {
    return(pooled)
  }
  unlabelled <- object$tree
  unlabelled$node.label <- NULL
  summary <- list(
    fits = list(with_tree(object$fit, unlabelled)),
    reference = 1L,
    tree = unlabelled
  )
  on_reference(pooled, summary, asked, clade_probabilities(object, sets))
}

check_posterior <- function(posterior, name = deparse(substitute(posterior))) {
  check_class(posterior, "pgp_mcmc", "pgp_mcmc()", name)
  fit_to_problem(posterior$fit)
  if (posterior$settings$prior_only) {
    abort(
      "argument",
      "{.arg {name}} is no posterior: it has {.code prior_only = TRUE}."
    )
  }
  posterior
}

fit_at_draw <- function(posterior, values, draw) {
  fit <- posterior$fit
  fit$values[colnames(values)] <- values[draw, ]
  dating <- posterior$target$dating
  if (posterior$settings$sample_tree) {
    fit <- with_tree(fit, posterior$trees[[draw]])
  } else if (!is.null(dating)) {
    fit$problem <- with_times(
      fit$problem,
      posterior$history$age[dating$place, draw]
    )
  }
  fit
}

# The fit on another tree whose tips have the same numbers.
with_tree <- function(fit, tree) {
  fit$tree <- fit$problem$tree <- fit$problem$phylo <- tree
  fit$problem$timing <- NULL
  fit
}

# The tips that each of the `asked` nodes of the summary tree stands for.
tip_sets <- function(nodes, asked, tree) {
  parents <- node_parents(tree)
  sets <- if (is.list(nodes)) resolve_sets(nodes, tree) else as.list(asked)
  tips <- seq_along(tree$tip.label)
  lapply(sets, function(set) {
    below <- lapply(setdiff(set, tips), function(node) {
      if (parents[[node]] == 0L) tips else tips_below(parents, node)
    })
    union(intersect(set, tips), unlist(below))
  })
}

clade_probabilities <- function(posterior, sets) {
  labels <- posterior$tree$tip.label
  keys <- history_keys(posterior$history, labels)
  weights <- tip_weights(labels)
  wanted <- vapply(sets, function(set) sum(weights[set]), 0i)
  (tabulate(match(keys, wanted), length(sets)) / ncol(keys))[match(
    wanted,
    wanted
  )]
}
