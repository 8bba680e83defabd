#' Predict curves from a posterior
#'
#' Averages the predictions of [predict.pgp_fit()] over draws of the parameters,
#' the ages and the tree, so that the bands include the uncertainty of all
#' three. `mean` and `sd` are the mean and the standard deviation over all those
#' predictions together, and the band is that of a normal distribution.
#' [pgp_result] lists the other functions that take a posterior.
#'
#' Sampled trees do not all have the same ancestors. If you name one by a list
#' of tips, it is their most recent common ancestor in every tree, whatever else
#' descends from it. If you give its number in the summary tree, `object$tree`,
#' that stands for its set of tips in the same way.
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
  predict.pgp_result(object, nodes, x, ..., draws = draws)
}

#' @export
members.pgp_mcmc <- function( # nolint: object_name_linter.
  result,
  most = NULL
) {
  check_posterior(result, "posterior")
  values <- parameter_draws(result)[, result$fit$estimated, drop = FALSE]
  used <- evenly(nrow(values), check_count(most %||% 400L, "draws"))
  reference <- result$fit
  if (!is.null(result$target$dating)) {
    tree <- result$tree
    if (result$settings$sample_tree) {
      tree$node.label <- NULL
    }
    reference <- fit_with_tree(reference, tree)
  }
  new_members(
    used,
    function(draw) fit_at_draw(result, values, draw),
    reference,
    if (result$settings$sample_tree) {
      function(nodes) locate_in_draws(nodes, result, used)
    },
    sampled = TRUE
  )
}

locate_in_draws <- function(nodes, posterior, draws) {
  tree <- posterior$tree
  sets <- tip_sets(nodes, resolve_nodes(nodes, tree), tree)
  ancestors <- lapply(draws, function(draw) {
    common_ancestors(sets, posterior$trees[[draw]])
  })
  list(
    node = do.call(cbind, ancestors),
    support = clade_probabilities(posterior, sets)
  )
}

check_posterior <- function(posterior, name = deparse(substitute(posterior))) {
  check_class(posterior, "pgp_mcmc", "pgp_mcmc()", name)
  check_parts(posterior, posterior_parts)
  if (posterior$settings$prior_only) {
    abort(
      "argument",
      "{.arg {name}} is no posterior: it has {.code prior_only = TRUE}."
    )
  }
  posterior
}

posterior_parts <- list(
  fit = function(fit, posterior) is.list(check_fit(fit)),
  settings = function(settings, posterior) {
    is.list(settings) &&
      is_flag(settings$prior_only) &&
      is_flag(settings$sample_tree)
  },
  draws = function(draws, posterior) {
    are_finite(c(draws)) &&
      length(dim(draws)) == 3L &&
      all(posterior$fit$estimated %in% dimnames(draws)$variable)
  },
  target = function(target, posterior) is_target(target),
  history = function(history, posterior) {
    size <- c(
      length(posterior$target$dating$role),
      nrow(posterior$draws) * ncol(posterior$draws)
    )
    is.list(history) &&
      identical(dim(history$age), size) &&
      identical(dim(history$parent), size)
  }
)

is_target <- function(target) {
  is.list(target) &&
    is_number(target[["heat"]]) &&
    typeof(target[["dating"]]) %in% c("NULL", "list")
}

fit_at_draw <- function(posterior, values, draw) {
  fit <- posterior$fit
  fit$values[colnames(values)] <- values[draw, ]
  dating <- posterior$target$dating
  if (posterior$settings$sample_tree) {
    fit <- fit_with_tree(fit, posterior$trees[[draw]])
  } else if (!is.null(dating)) {
    fit$problem <- with_times(
      fit$problem,
      posterior$history$age[dating$place, draw]
    )
  }
  fit
}

# The fit on another tree whose tips have the same numbers.
fit_with_tree <- function(fit, tree) {
  fit$tree <- tree
  fit$problem <- with_tree(fit$problem, tree)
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
