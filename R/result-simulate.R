#' Simulate curves on a tree
#'
#' Simulates curves from a model whose parameters you choose, to try out an
#' analysis or to plan a study. Nothing is estimated, so you must give the
#' parameters of the kernel and of the process. If you omit `specific`, `within`
#' or `noise` it is 0, and if you omit `amplitude` it is 1.
#'
#' Simulation works even where the kernel's matrix is singular. It follows
#' [set.seed()].
#'
#' @param tree An ape `phylo` with branch lengths, or `NULL` for independent
#'   curves.
#' @param x A numeric vector of at most 10,000 positions.
#' @param model A `pgp_model` that gives its parameters: see [pgp_model()].
#' @param nodes `"tips"`, `"all"`, or nodes as in [predict.pgp_fit()]. All
#'   nodes come in ape's order, but those of a [lineage()] oldest first. With
#'   `tree = NULL`, the number of curves, which is 1 by default.
#' @param mean The mean curve: a number, a numeric vector with a value for each
#'   x, or a function of x. If the model gives `channels`, it may be a list with
#'   one of these for each.
#' @param given Curves to condition on, as [as_curves()] takes them, or `NULL`.
#'   They may belong to any nodes, and lie on another grid than `x`.
#' @param individuals A whole number: how many individuals of each node to
#'   measure, each with its own term of size `within`. `NULL` gives one curve
#'   for each node, without that term.
#' @param trials For binomial counts, whole numbers: the trials at every point,
#'   or at each row of the result's data frame. Under a [family][families],
#'   `mean` is on the link scale, and a positive curve's link is the logarithm.
#' @return Curves, of class `pgp_curves`. An internal node without a unique
#'   label is named `node_` and its number, which [pgp_fit()] understands.
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):1,C:2)root;")
#' x <- seq(0, 10, by = 0.5)
#' model <- kerr_model(sigma = 1, lambda = 1, mu = 5)
#'
#' curves <- pgp_simulate(tree, x, model, nodes = "all")
#' plot(curves)
#'
#' # New descendants of the same root.
#' pgp_simulate(tree, x, model, given = curves["root", ])
#' @export
pgp_simulate <- function(
  tree,
  x,
  model,
  nodes = "tips",
  mean = 0,
  given = NULL,
  individuals = NULL,
  trials = NULL
) {
  x <- check_numbers(x)
  model <- check_model(model)
  local_ticker("Simulating")
  tree <- required_tree(tree)
  if (is.null(tree)) {
    count <- if (identical(nodes, "tips")) 1L else check_count(nodes)
    tree <- star_tree(paste0("curve_", seq_len(count)))
    model <- model_without_tree(model)
    nodes <- "tips"
  }
  phylo <- check_tree(tree)
  model <- specified_model(with_simulated_regimes(model, phylo))
  nodes <- simulated_nodes(nodes, tree)
  check_process(model$process, tree)
  channels <- if (!is.null(model$channels)) new_channels(model$channels)
  means <- channel_means(mean, x, colnames(model$channels))
  values <- engine_values(model_values(model))
  draws <- if (is.null(given)) {
    mixed_draws(channels, function() {
      engine_simulate(tree, model, values, nodes, x, "curve", 1L)
    })
  } else {
    simulate_given(as_curves(given), tree, model, nodes, x, means)
  }
  y <- draws + rep(means(x), each = length(nodes))
  curves <- lay_out_draws(
    y,
    node_names(tree)[nodes],
    x,
    individuals,
    colnames(model$channels)
  )
  latent <- with_errors(curves, model, values, channels)
  simulated_readings(latent, model, trials)
}

# `latent` holds each point's value on the link scale.
simulated_readings <- function(latent, model, trials) {
  if (!is.null(trials)) {
    count <- length(latent$y)
    whole <- family_name(model, list(trials = 1)) == "binomial"
    if (
      !length(check_numbers(trials)) %in% c(1L, count) ||
        any(trials <= 0 | whole & trials != round(trials))
    ) {
      kind <- if (whole) "whole number" else "number"
      rule <- sprintf("one %s above zero, or %d of them", kind, count)
      abort_argument("trials", rule, trials)
    }
    latent$trials <- rep_len(as.double(trials), count)
  }
  name <- family_name(model, latent)
  family <- list(name = name, power = 0, shift = 0, unit = 1)
  family$running <- if (isTRUE(model[["running"]])) 1
  check_family_columns(family, latent)
  draw_readings(family, latent, latent$y)
}

# `y` runs over the taxa, then x, then the channels. Each individual gets a copy
# of its taxon's curve.
lay_out_draws <- function(y, taxa, x, individuals, channels) {
  copies <- if (is.null(individuals)) 1L else check_count(individuals)
  check_result_size(as.double(length(y)) * copies)
  count <- max(length(channels), 1L)
  dim(y) <- c(length(taxa), length(x), count)
  if (copies > 1L) {
    y <- y[rep(seq_along(taxa), copies), , , drop = FALSE]
  }
  if (count > 1L) {
    y <- aperm(y, c(1L, 3L, 2L))
  }
  rows <- length(taxa) * copies * count
  dim(y) <- c(rows, length(x))
  rownames(y) <- rep_len(taxa, rows)
  matrix_to_curves(
    y,
    x,
    if (!is.null(individuals)) gl(copies, length(taxa), rows),
    if (!is.null(channels)) gl(count, rows / count, labels = channels)
  )
}

# Adds what measuring adds: the individuals' own terms, the noise and the known
# errors.
with_errors <- function(curves, model, values, channels) {
  matched <- matched_points(curves)
  points <- matched[, 1L]
  errors <- mixed_draws(channels, function() {
    own <- double(length(points))
    if (!is.null(curves$individual) && isTRUE(values["within"] > 0)) {
      individual <- point_individuals(curves)[points]
      terms <- individual_terms(model, values, max(individual), curves$x)
      own <- terms[cbind(individual, curves$column[points])]
    }
    matrix(add_noise(own, values))
  })
  curves$y[matched] <- curves$y[matched] + errors
  if (!is.null(curves$se)) {
    curves$y <- curves$y + stats::rnorm(length(curves$y), sd = curves$se)
  }
  curves
}

# A function of x that gives each channel's mean, one after the other.
channel_means <- function(mean, x, channels) {
  count <- max(length(channels), 1L)
  if (!is.list(mean)) {
    mean <- rep(list(mean), count)
  }
  if (!is.null(channels) && setequal(names(mean), channels)) {
    mean <- mean[channels]
  }
  if (length(mean) != count) {
    abort_argument("mean", "one mean curve, or one for each channel", mean)
  }
  functions <- lapply(mean, as_mean_function, x)
  function(x) unlist(lapply(functions, function(f) f(x)), use.names = FALSE)
}

as_mean_function <- function(mean, x) {
  if (is.function(mean)) {
    return(function(x) {
      values <- check_numbers(mean(x), "mean(x)")
      if (length(values) == length(x)) {
        values
      } else {
        abort_argument("mean(x)", "a number for each x", values)
      }
    })
  }
  if (!length(check_numbers(mean)) %in% c(1L, length(x))) {
    abort_argument("mean", "one number, or one for each x", mean)
  }
  first <- match(sort(unique(x)), x)
  profile <- list(x = x[first], value = rep_len(mean, length(x))[first])
  function(x) interpolate(profile, x)
}

# The mean is known here, so the departures from it have a mean of zero.
simulate_given <- function(given, tree, model, nodes, x, mean) {
  check_gaussian(model, given, "`given`")
  channels <- colnames(model$channels)
  if (!setequal(levels(given$channel), channels)) {
    abort("model", "{.arg given} must have the channels that the model has.")
  }
  given$channel <- if (!is.null(channels)) factor(given$channel, channels)
  given$y <- given$y - mean(given$x)[channel_columns(given)]
  model$mean <- ~0
  values <- model_values(model)
  problem <- with_enough_knots(new_problem(given, tree, model), values)
  engine <- local_engine(problem)
  centre <- engine_predict(engine, exactly(values), nodes, x, "curve")$mean
  engine_draw_errors(engine, values, nodes, x, "curve", 1L) + c(centre)
}
