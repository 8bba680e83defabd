#' Effect curves of covariates
#'
#' With `mean = ~ diet + log(mass)` in [pgp_model()], the mean curve of a taxon
#' is a sum of curves, one for each column of the formula's design, times the
#' taxon's value in that column. This is phylogenetic regression for curves.
#' `pgp_effects()` gives those curves with their bands.
#'
#' Each reads as a coefficient of [stats::lm()] does. The effect of a number is
#' the change in the curve for one unit of it. That of a factor's level is, by
#' default, its difference from the first level. With `~ 0 + diet` each level
#' has its own mean curve instead.
#'
#' A pointwise band may leave out zero somewhere by chance alone. To ask whether
#' a term has any effect, use [pgp_test_effects()].
#'
#' @section Covariates:
#' `data` in [pgp_fit()] has a row for each taxon, named by a column `taxon` or
#' `species`, by its row names, or by a first column of text. Names match as the
#' curves' do, and rows for taxa outside the tree are not used. Every taxon with
#' a curve needs all its covariates: none is dropped for you. A fit keeps the
#' functions and single values that the formula names, and nothing else of its
#' environment.
#'
#' @section Covariates of ancestors:
#' A node's curve depends on its covariates, so [predict()][predict.pgp_fit] and
#' [pgp_draws()] need them at nodes without curves too. They take, in order:
#'
#' 1. the values in `newdata`;
#' 2. the node's row in `data`, named by its label or as in `"node_51"`;
#' 3. a reconstruction from the nodes whose covariates are known.
#'
#' The reconstruction lets the design's columns evolve together by Brownian
#' motion, plus a part that is not inherited. A factor so becomes a mixture of
#' its levels. Bands and draws include the error of the reconstruction, taken to
#' be normal. The curves do not inform it.
#'
#' @param fit A `pgp_fit`.
#' @inheritParams predict.pgp_fit
#' @return A list of class `pgp_effects`, with [plot()][plot.pgp_effects] and
#'   `as.data.frame()` methods. `mean`, `sd`, `lower` and `upper` are matrices
#'   with a row for each effect and a column for each of `x`. `term` names the
#'   term of each row, and `channel` any channel of each column.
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
  parameter_uncertainty = TRUE
) {
  if (inherits(fit, "pgp_fits")) {
    return(pool_effects(fit, x, level, band, parameter_uncertainty))
  }
  check_level(level)
  band <- check_choice(band, c("pointwise", "simultaneous"))
  problem <- fit_to_problem(fit)
  count <- effect_count(fit)
  request <- new_request(
    fit,
    measured_nodes(problem)[[1L]],
    x,
    "curve",
    parameter_uncertainty
  )
  request[c("distinct", "type")] <- list(seq_len(count), "mean")
  engine <- with_query_rows(local_engine(problem), diag(count))
  bands <- request_bands(engine, request, level)
  if (band == "simultaneous") {
    draw <- function(rows, count) standard_draws(engine, request, rows, count)
    bands <- simultaneous_bands(bands, draw, request, level)
  }
  new_effects(bands, problem, request$x, level, band)
}

effect_count <- function(fit) {
  count <- ncol(fit$problem$design)
  if (count == 0L) {
    abort("argument", "A fit with {.code mean = ~0} has no effect curve.")
  }
  count
}

new_effects <- function(bands, problem, x, level, band) {
  covariates <- problem$model$covariates
  effect <- term <- "(Intercept)"
  if (!is.null(covariates)) {
    effect <- colnames(covariates$design)
    term <- c(term, labels(covariates$terms))[covariates$assign + 1L]
  }
  structure(
    c(
      lapply(bands, `rownames<-`, effect),
      result_columns(problem, x),
      list(term = term, level = level, band = band)
    ),
    class = "pgp_effects"
  )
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
  list2DF(c(
    lapply(rows, rep, each = length(x$x)),
    lapply(Filter(length, x[c("x", "channel")]), rep, length(x$term)),
    lapply(x[c("mean", "sd", "lower", "upper")], function(m) as.vector(t(m)))
  ))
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
  print(
    data.frame(
      lowest = apply(x$mean, 1L, min),
      highest = apply(x$mean, 1L, max),
      `band excludes 0` = sprintf(
        "%.0f%% of x",
        100 * rowMeans(x$lower > 0 | x$upper < 0)
      ),
      check.names = FALSE
    ),
    digits = 3L
  )
  invisible(x)
}

# An engine whose first nodes have these `rows` of the design. The data keep
# their own.
with_query_rows <- function(engine, rows) {
  engine$problem$model$covariates <- list(design = rows)
  engine
}

# The `mean` and `sd` of the mean curve at each of `rows` of the design, as
# matrices. One query takes as many rows as the tree has nodes.
design_curves <- function(engine, values, rows, x) {
  index <- seq_len(nrow(rows))
  batch <- (index - 1L) %/% node_count(engine$problem$phylo)
  parts <- lapply(unique(batch), function(k) {
    part <- rows[batch == k, , drop = FALSE]
    bands <- engine_predict(
      with_query_rows(engine, part),
      exactly(values),
      seq_len(nrow(part)),
      x,
      "mean"
    )
    lapply(bands[c("mean", "sd")], matrix, nrow(part))
  })
  do.call(Map, c(rbind, parts))
}
