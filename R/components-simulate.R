#' Simulate curves from a basis
#'
#' Gives each basis curve a weight that evolves as its own Ornstein-Uhlenbeck
#' process, and adds them up: the model of [pgp_components()]. Every node,
#' ancestors included, has its own `specific` term. It follows [set.seed()].
#'
#' @param tree An ape `phylo` with branch lengths.
#' @param x A numeric vector of positions.
#' @param basis A numeric matrix with a row for each component and a column for
#'   each x.
#' @param parameters A data frame with a row for each component, and the columns
#'   `sigma`, `mu` and, unless it is 0, `specific`. `mu` may be `NA` where
#'   `sigma` is 0. Where `mu` is `Inf` the weight is Brownian motion, and gains
#'   the variance `sigma^2` in one unit of branch length.
#' @param nodes `"tips"`, `"all"`, or nodes as in [predict.pgp_fit()].
#' @param mean The mean curve: a number, a numeric vector with a value for each
#'   x, or a function of x.
#' @param noise A number, zero or more: the standard deviation of white noise.
#' @return Curves, of class `pgp_curves`, named as by [pgp_simulate()].
#' @seealso [pgp_expand()] for the basis of a separable model.
#' @examples
#' x <- seq(0, 1, by = 0.02)
#' basis <- rbind(sin(pi * x), sin(2 * pi * x))
#' rates <- data.frame(sigma = c(2, 0), mu = c(3, NA), specific = c(0.1, 0.5))
#' pgp_simulate_components(ape::rcoal(10), x, basis, rates, nodes = "all")
#' @export
pgp_simulate_components <- function(
  tree,
  x,
  basis,
  parameters,
  nodes = "tips",
  mean = 0,
  noise = 0
) {
  x <- check_numbers(x)
  check_numbers(basis)
  if (!is.matrix(basis) || ncol(basis) != length(x)) {
    abort(
      "argument",
      "{.arg basis} must be a matrix with a row for each component and
       {length(x)} column{?s}, one for each x."
    )
  }
  parameters <- check_parameter_table(parameters, nrow(basis))
  tree <- check_tree(required_tree(tree))
  nodes <- simulated_nodes(nodes, tree)
  check_result_size(as.double(length(nodes)) * length(x))
  weights <- Map(
    simulate_weight,
    parameters$sigma,
    parameters$mu,
    parameters$specific,
    list(tree),
    list(nodes)
  )
  y <- engine_product(
    do.call(cbind, c(weights, 1)),
    rbind(basis, as_mean_function(mean, x)(x))
  )
  y <- add_noise(y, c(noise = unname(check_non_negative(noise))))
  rownames(y) <- node_names(tree)[nodes]
  matrix_to_curves(y, x)
}

check_parameter_table <- function(parameters, count) {
  if (
    !is.data.frame(parameters) ||
      nrow(parameters) != count ||
      !all(c("sigma", "mu") %in% names(parameters))
  ) {
    abort(
      "argument",
      "{.arg parameters} must be a data frame with the columns {.field sigma}
       and {.field mu}, and {count} row{?s}, as {.arg basis} has."
    )
  }
  if (is.null(parameters[["specific"]])) {
    parameters$specific <- 0
  }
  for (row in seq_len(count)) {
    name <- function(column) sprintf("parameters$%s[%d]", column, row)
    check_non_negative(parameters$specific[row], name("specific"))
    if (check_non_negative(parameters$sigma[row], name("sigma")) == 0) {
      parameters$mu[row] <- Inf
    }
    if (!identical(parameters$mu[row], Inf)) {
      check_positive(parameters$mu[row], name("mu"))
    }
  }
  parameters
}

simulate_weight <- function(sigma, mu, specific, tree, nodes) {
  process <- if (is.finite(mu)) process_ou(mu) else process_bm()
  model <- pgp_model(kernel_matern(1, 1), process, specific = specific)
  model$kernel$values[["sigma"]] <- sigma
  pgp_simulate(tree, 0, model, nodes)$y
}

#' Expand a separable model into basis curves
#'
#' A model is called separable if the whole curve evolves by one process, as it
#' does in [pgp_fit()]. Such a model can be written as a sum of fixed basis
#' curves, whose weights evolve independently by that process (property 4 of
#' Moriarty 2012). This function gives those curves. They are the eigenvectors
#' of the kernel's matrix at `x`, including the amplitude. Measurement error and
#' the mean are left out.
#'
#' @param model A `pgp_model` that gives its parameters, as for
#'   [pgp_simulate()], or a `pgp_fit`. Its process is Ornstein-Uhlenbeck or
#'   Brownian motion.
#' @param x A numeric vector of at most 2,000 positions.
#' @param k A whole number of basis curves, or `NULL` for all that are not lost
#'   in rounding.
#' @return A list of `x`, `basis` and `parameters`, as
#'   [pgp_simulate_components()] takes them, and `explained`: the share of the
#'   variance in the first one, two and more of the curves.
#' @inherit pgp_components references
#' @examples
#' model <- kerr_model(sigma = 1, lambda = 0.3, mu = 2)
#' parts <- pgp_expand(model, seq(0, 1, by = 0.02), k = 4)
#' parts$explained
#' matplot(parts$x, t(parts$basis), type = "l")
#' @export
pgp_expand <- function(model, x, k = NULL) {
  x <- check_numbers(x)
  if (length(x) > 2000L) {
    abort_argument("x", "at most 2,000 positions", x)
  }
  model <- opened(model)
  if (inherits(model, "pgp_fit")) {
    values <- model$values
    model <- fit_to_problem(model)$model
  } else {
    model <- specified_model(check_model(model))
    values <- model_values(model)
  }
  if (!model$process$family %in% c("ou", "bm") || "warp" %in% names(values)) {
    abort(
      "model",
      "Only a separable model under {.fn process_ou} or {.fn process_bm} can be
       expanded."
    )
  }
  spectrum <- engine_kernel_spectrum(model, values, x)
  rank <- sum(spectrum$values > 1e-14 * spectrum$values[1L])
  kept <- seq_len(min(if (!is.null(k)) check_count(k), rank))
  size <- sqrt(spectrum$values[kept] / length(x))
  list(
    x = x,
    basis = sqrt(length(x)) * t(spectrum$vectors[, kept, drop = FALSE]),
    parameters = data.frame(
      sigma = values[["sigma"]] * size,
      mu = if (model$process$family == "bm") Inf else values[["mu"]],
      specific = values[["specific"]] * size
    ),
    explained = cumsum(spectrum$values[kept]) / sum(spectrum$values)
  )
}
