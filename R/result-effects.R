#' Effect curves of covariates
#'
#' This is PGLS for curves. With `mean = ~ diet + log(mass)` in [pgp_model()],
#' each coefficient of the regression is itself a curve along x. `pgp_effects()`
#' gives those curves with their bands.
#'
#' At each x, read an effect as you would a coefficient of [stats::lm()]. The
#' effect of a numeric covariate is the change in y for one unit of it. The
#' effect of a factor's level is, by default, its difference from the first
#' level. With `~ 0 + diet`, each level has its own mean curve instead.
#'
#' A pointwise band may leave out zero at some x by chance alone. So to ask
#' whether a term has any effect, use [pgp_test_effects()]. To see the curves of
#' a factor's levels and their differences, use [pgp_groups()]. [pgp_draws()]
#' gives an interval for any feature of an effect or of a group's curve.
#'
#' A band is wide at positions where the taxa that inform the effect were not
#' measured. Give `x` to leave such a stretch out. Optima that the data cannot
#' place are refused: see [regimes].
#'
#' @section Treatments, sexes and studies:
#' A covariate may also differ between the individuals of a taxon, or between
#' single readings. Its effect is read in the same way. With a term such as
#' `(forcing | taxon)`, each node has its own response to that covariate, which
#' `nodes` asks for. The effect that is listed without `nodes` is then the one
#' that the root inherited. With `(1 | study)`, `by = "study"` gives each
#' study's departure from the species' curves. See `vignette("studies")`.
#'
#' A node's response includes any interactions. Its own covariates are taken as
#' known even if they were reconstructed, and the others are at their average.
#'
#' @section The intercept near Brownian motion:
#' Under an Ornstein-Uhlenbeck process, the intercept is the curve towards which
#' lineages are pulled. If `mu` is over ten times the tree's height, the pull is
#' too weak for the data to say anything about that curve. So if the data allow
#' so large a `mu`, and its estimate is above the tree's height, the intercept
#' is the curve of the root instead, as it is under Brownian motion. The same
#' goes for each level under `~ 0 + diet`. If the estimate of `mu` is lower, the
#' root's curve is used only for the part of the band that allows for so large a
#' `mu`.
#'
#' @section Covariates:
#' `data` in [pgp_fit()] has a row for each taxon, named by a column `taxon` or
#' `species`, by its row names, or by a first column of text. Names match as the
#' curves' do, and rows for taxa outside the tree are not used. A taxon that
#' lacks a covariate is left out, with a message. A fit keeps the functions and
#' single values that the formula names, and nothing else of its environment.
#'
#' If both `data` and the curves have a column `individual`, `data` may have a
#' row for each individual. A variable that `data` lacks is looked for among the
#' columns of the curves' own table.
#'
#' @section Covariates of ancestors:
#' A node's curve depends on its covariates, so [predict()][predict.pgp_fit] and
#' [pgp_draws()] need them for ancestors too. They take the first of these that
#' is available:
#'
#' 1. the values in `newdata`;
#' 2. the node's row in `data`, named by its label or as in `"node_51"`;
#' 3. a reconstruction from the nodes whose covariates are known.
#'
#' The reconstruction lets the columns of the design evolve together by Brownian
#' motion, plus a part that is not inherited. An ancestor's value of a factor is
#' therefore a mixture of its levels. The curves play no part in it. Bands and
#' draws include the error of the reconstruction, which is taken to be normal.
#'
#' @param fit A `pgp_fit`, or another [pgp_result].
#' @inheritParams predict.pgp_fit
#' @param nodes `NULL` for the effects that all taxa share, or a vector of the
#'   names or numbers of the nodes whose own responses are wanted.
#' @param by `NULL`, or a string: the grouping whose levels' curves are wanted,
#'   as the fit prints it.
#' @return A list of class `pgp_effects`, with [plot()][plot.pgp_effects] and
#'   `as.data.frame()` methods. `mean`, `sd`, `lower` and `upper` are matrices
#'   with a row for each effect and a column for each of `x`. `term` names the
#'   term of each row, `root` says whether the row is the root's curve, and
#'   `channel` names any channel of each column. With `nodes` or `by`, `of`
#'   names the node or the level of each row.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' x <- seq(0, 1, by = 0.05)
#' data <- data.frame(taxon = tree$tip.label, mass = rlnorm(30))
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' curves <- as.matrix(pgp_simulate(tree, x, truth)) +
#'   outer(log(data$mass), 0.3 * sin(pi * x))
#'
#' fit <- pgp_fit(curves, tree, pgp_model(mean = ~ log(mass)), data)
#' plot(pgp_effects(fit))
#' predict(fit, nodes = 31, newdata = data.frame(mass = 2))
#' @export
pgp_effects <- function(
  fit,
  x = NULL,
  level = 0.95,
  band = c("pointwise", "simultaneous"),
  parameter_uncertainty = TRUE,
  nodes = NULL,
  by = NULL
) {
  fit <- opened(fit)
  if (!is.null(nodes) && !is.null(by)) {
    abort("argument", "Give {.arg nodes} or {.arg by}, not both.")
  }
  if (is_mixture(fit) && !is.null(nodes)) {
    return(pooled_responses(fit, nodes, parameter_uncertainty, x, level, band))
  }
  if (is_mixture(fit)) {
    uncertain <- parameter_uncertainty
    return(pool_means(fit, pgp_effects, uncertain, x, level, band, by = by))
  }
  check_level(level)
  band <- check_choice(band, c("pointwise", "simultaneous"))
  effects <- if (!is.null(nodes)) {
    node_responses(fit, nodes, x, level, band, parameter_uncertainty)
  } else if (!is.null(by)) {
    level_curves(fit, by, x, level, band, parameter_uncertainty)
  } else {
    fixed_effects(fit, x, level, band, parameter_uncertainty)
  }
  effects <- structure(c(effects, list(fit = fit)), class = "pgp_effects")
  bands_on_scale(effects, family_of(fit), "link")
}

fixed_effects <- function(fit, x, level, band, uncertain) {
  problem <- member_problem(fit)
  coding <- mean_coding(problem$model)
  rows <- effect_rows(problem)
  terms <- c("(Intercept)", labels(coding$terms))
  c(
    mean_curves(fit, rows, whole_effects(problem), x, level, band, uncertain),
    list(
      label = effect_labels(coding),
      term = terms[(coding$assign %||% 0L) + 1L]
    )
  )
}

# Which effects are whole curves.
whole_effects <- function(problem) {
  problem$model$settings$fixed$whole %||% constant_columns(problem$design)
}

# Near the Brownian limit sigma is as large as mu lets it be, so the root may be
# any distance from the mean curve, and the data give only the sum of the two.
# `mixture` holds the parameters in use.
has_loose_root <- function(fit, mixture) {
  problem <- fit$problem
  problem$model$process$family == "ou" &&
    "mu" %in% fit$estimated &&
    ncol(problem$design) > 0L &&
    any(vapply(mixture$points, near_brownian, NA, problem)) &&
    any(constant_columns(problem$design))
}

brownian_heights <- 10

near_brownian <- function(values, problem) {
  values[["mu"]] > brownian_heights * problem$height
}

# A row of the design for each effect.
effect_rows <- function(problem) {
  count <- ncol(problem$design)
  if (count == 0L) {
    abort("argument", "A fit with {.code mean = ~0} has no effect curve.")
  }
  names <- colnames(problem$model$covariates$design) %||% "(Intercept)"
  problem$model$settings$fixed$map %||% `rownames<-`(diag(count), names)
}

# nolint start: object_name_linter. The generic names its arguments.
#' @export
as.data.frame.pgp_effects <- function(
  x,
  row.names = NULL,
  optional = FALSE,
  ...
) {
  # nolint end
  rows <- list(term = x$term, effect = rownames(x$mean))
  long_bands(x, c(rows, unclass(x)[intersect(c("of", "node"), names(x))]))
}

#' @export
print.pgp_effects <- function(x, ...) {
  writeLines(sprintf(
    "%s at %s, with %s%% %s bands.",
    count_of(length(x$term), "effect curve"),
    count_positions(x),
    format(100 * x$level),
    x$band
  ))
  print_means(x)
  invisible(x)
}

describe_root <- function(effects, rows = TRUE) {
  if (any(effects$root[rows])) {
    "Near the Brownian limit, the baseline is the root's curve."
  }
}

engine_at_rows <- function(engine, ...) {
  replace(engine, "problem", list(with_query_rows(engine$problem, ...)))
}

# The `mean` and `sd` of the mean curve at each of `rows` of the design, as
# matrices. One query takes as many rows as the tree has nodes.
design_curves <- function(engine, values, rows, x) {
  batches <- in_batches(seq_len(nrow(rows)), node_count(engine$problem$phylo))
  parts <- lapply(batches, function(batch) {
    part <- rows[batch, , drop = FALSE]
    bands <- engine_predict(
      engine_at_rows(engine, part),
      exactly(values),
      seq_len(nrow(part)),
      x,
      "mean"
    )
    lapply(bands[c("mean", "sd")], matrix, nrow(part))
  })
  do.call(Map, c(rbind, parts))
}
