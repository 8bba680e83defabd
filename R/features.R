#' Features of curves, as traits
#'
#' Measures features of each species' curve, such as the position of its peak,
#' and gives each an interval. No formula is assumed for the curves. Instead,
#' many plausible curves are drawn for each species and the feature is measured
#' on every one, so a poorly measured species gets a wide interval and borrows
#' from its relatives. `summary()` then says how far each feature is inherited
#' and which ones evolve together. [pgp_regress()] relates them to covariates.
#'
#' | Standard feature | Meaning |
#' |---|---|
#' | `peak_position` | The x at which the curve is highest: the optimum |
#' | `peak_height` | Its value there |
#' | `area` | The area under the curve |
#' | `breadth` | The length of x over which it is above half of its peak |
#' | `steepest_rise` | Its greatest slope over one step between readings |
#' | `steepest_rise_position` | The x of that slope |
#'
#' If the curves have channels, each channel has all six features, under names
#' such as `red.peak_height`. A `statistic` of your own sees all the channels
#' together, over the range of them all.
#'
#' @section The range of x:
#' Far from its own readings, a taxon's curve is only a guess from its
#' relatives. So unless you give `x`, a taxon's curve is read only over the
#' range where it was measured, and an ancestor's over the range of its
#' descendants. This has two consequences.
#'
#' * If most of the drawn curves peak at an end of that range, `at_end` is
#'   `TRUE` in the table. The true peak may then lie beyond the range, and
#'   beyond the interval too. Report it as "at least" or "at most" that value.
#' * An area or a breadth grows with the range. If the taxa's ranges differ
#'   enough to explain those features, a note says so. Then give an `x` over
#'   which all the taxa were measured.
#'
#' @section Reading the summary:
#' Each feature is taken to evolve by Brownian motion, and to have a further
#' part that is each species' own.
#'
#' * `share` is the inherited part of the feature's variance. Read it as Pagel's
#'   lambda, with the error of measurement taken out.
#' * `p_value` tests whether the share is above zero, by a likelihood ratio.
#' * `rate` is the variance that the feature gains per unit of branch length.
#' * `correlation` says whether two features change together on the tree, beyond
#'   what their errors have in common. Its p-value is not corrected for the
#'   number of pairs.
#'
#' Estimates that borrow from relatives would look inherited even if nothing
#' were. So the summary and [pgp_regress()] take each taxon's features from a
#' second fit, which treats the taxa as unrelated. That fit still pulls a poorly
#' measured taxon towards the average, so the pull is undone, and the error that
#' remains is allowed for. A taxon is left out if its own readings say next to
#' nothing about the feature. `vignette("methods", "evocurve")` has the
#' equations.
#'
#' @param fit A `pgp_fit` or another [pgp_result].
#' @param statistic For `pgp_features()`, a function of `x` and one curve `y`
#'   that returns a named numeric vector, as in [summary.pgp_draws()]. It may
#'   give `NA` where a curve lacks a feature. `NULL` gives the standard
#'   features. For `plot()`, a string: the name of the feature to show.
#' @param nodes The nodes, as in [predict.pgp_fit()], or `NULL` for every tip.
#' @param x For `pgp_features()`, a numeric vector of the positions at which all
#'   curves are read. `NULL` takes those of the data, with more between them if
#'   they are under 100. For the methods, a
#'   `pgp_features`.
#' @param n_draws A whole number: how many draws of each curve.
#' @param object A `pgp_features`.
#' @param level A number between 0 and 1: the probability of the intervals.
#' @param row.names,optional,... Unused.
#' @return `pgp_features()` returns a list of class `pgp_features`. Its `draws`
#'   is an array of draw by node by feature, jointly over the nodes.
#'
#'   `as.data.frame()` returns a row for each node and feature, with the columns
#'   `node`, `label`, `statistic`, `median`, `lower`, `upper` and `at_end`.
#'
#'   `summary()` returns a list of two data frames. `signal` has the columns
#'   `statistic`, `share`, `share_lower`, `share_upper`, `p_value`, `rate` and
#'   `taxa`, the number that it rests on. `correlation` has `first`, `second`,
#'   `correlation`, `lower`, `upper` and `p_value`.
#'
#'   `plot()` returns a ggplot of the tree, with each branch coloured by the
#'   feature of the estimated curve at its end.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(30)
#' optimum <- 25 + ape::rTraitCont(tree, sigma = 2)
#' x <- seq(10, 40, by = 3)
#' y <- exp(-(outer(optimum, x, "-") / 8)^2) + rnorm(330, sd = 0.05)
#' fit <- pgp_fit(as_curves(y, x), tree)
#'
#' features <- pgp_features(fit)
#' head(as.data.frame(features))
#' summary(features)$signal
#' plot(features, "peak_position")
#' @export
pgp_features <- function(
  fit,
  statistic = NULL,
  nodes = NULL,
  x = NULL,
  n_draws = 500
) {
  fit <- checked_result(fit)
  n_draws <- check_count(n_draws)
  tree <- result_phylo(fit)
  nodes <- resolve_nodes(nodes, tree)
  reader <- new_reader(fit, statistic, x)
  ranges <- node_ranges(fit, nodes, reader)
  draws <- drawn_features(fit, nodes, ranges, reader, n_draws)
  structure(
    list(
      draws = draws,
      node = nodes,
      label = node_labels(tree)[nodes],
      at_end = peaks_at_end(draws, ranges, reader),
      own = unrelated_features(fit, reader),
      reader = reader,
      fit = fit
    ),
    class = "pgp_features"
  )
}

checked_result <- function(fit, name = "fit") {
  check_given(fit, name)
  check_class(opened(fit), "pgp_result", "pgp_fit()", name)
}

# The tree that numbers a result's nodes. Without one, it is a star of the taxa.
result_phylo <- function(fit) {
  fit[["tree"]] %||% member_problem(members(fit)$reference)$phylo
}

given_data <- function(fit) {
  member_problem(members(fit)$reference)$given$data
}

statistic_names <- function(features) {
  dimnames(features$draws)[[3L]]
}

#' @rdname pgp_features
#' @export
as.data.frame.pgp_features <- function(
  x,
  row.names = NULL, # nolint: object_name_linter.
  optional = FALSE,
  level = 0.95,
  ...
) {
  names <- statistic_names(x)
  draws <- matrix(aperm(x$draws, c(1L, 3L, 2L)), nrow(x$draws))
  data.frame(
    node = rep(x$node, each = length(names)),
    label = rep(x$label, each = length(names)),
    statistic = names,
    column_intervals(draws, level),
    at_end = c(t(x$at_end))
  )
}

#' @export
print.pgp_features <- function(x, ...) {
  writeLines(sprintf(
    "Features of %s, from %s each. %s",
    count_of(length(x$node), "node"),
    count_of(nrow(x$draws), "draw"),
    if (length(x$node) > 6L) "The first medians:" else "Medians:"
  ))
  names <- ifelse(is.na(x$label), x$node, x$label)
  shown <- utils::head(seq_along(names), 6L)
  draws <- x$draws[, shown, , drop = FALSE]
  medians <- apply(draws, 2:3, stats::median, na.rm = TRUE)
  print(`rownames<-`(medians, shorten(names[shown], 30L)), digits = 3L)
  write_notes(note_at_end(names[rowSums(x$at_end) > 0L]))
  invisible(x)
}

note_at_end <- function(names) {
  if (length(names) > 0L) {
    sprintf(
      "The curve is highest at an end of its range for %s, so %s beyond.",
      some_of(names, 3L),
      if (length(names) == 1L) "its peak may lie" else "their peaks may lie"
    )
  }
}
