#' Disparity of the curves, through time or by group
#'
#' Did the clade fill its space of curves early or late, and is one group more
#' varied than another? Disparity is the variance among a set of curves,
#' averaged over x and summed over any channels. Through time, the set is all
#' the lineages of the tree that were alive at each of 20 times. By group, it is
#' the group's tips.
#'
#' The result also gives the disparity that the fitted model expects, from the
#' same root on the same tree, with any regimes and covariates. If the disparity
#' lies outside the expected range, the model does not account for it. For
#' instance, a disparity that is too high at early times suggests an early
#' burst.
#'
#' Reconstructed ancestors are more alike than the real ones were, so their
#' disparity would be too small. It is therefore computed on random draws of all
#' the curves together, which also give its interval.
#'
#' @inheritParams pgp_features
#' @param by `NULL` for disparity through time. For groups, a factor or a
#'   character vector named by taxon, or a string that names a column of `data`.
#' @param data A data frame with a row for each taxon, as for [pgp_fit()].
#'   `NULL` takes the one that the fit was given, if any.
#' @param x A `pgp_disparity`.
#' @param xlab,ylab Strings: the axes' titles, or `NULL`.
#' @param ... Unused.
#' @return A data frame of class `pgp_disparity`. Its first column is `time`,
#'   the distance from the root, or `group`. The others are `n`, the number of
#'   curves; `disparity`, `lower` and `upper`; and `expected`, `expected_lower`
#'   and `expected_upper`. Both estimates are medians. `plot()` returns a
#'   ggplot.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.4), process_ou(2), noise = 0.1)
#' fit <- pgp_fit(pgp_simulate(tree, 0:10 / 10, truth), tree)
#' plot(pgp_disparity(fit))
#'
#' habitat <- setNames(rep(c("forest", "meadow"), 10), tree$tip.label)
#' pgp_disparity(fit, by = habitat)
#' @export
pgp_disparity <- function(
  fit,
  by = NULL,
  data = NULL,
  level = 0.95,
  n_draws = 200
) {
  fit <- checked_result(fit)
  check_level(level)
  n_draws <- check_count(n_draws)
  tree <- result_phylo(fit)
  if (is.null(by)) {
    check_has_tree(fit, "disparity through time")
    key <- list(time = slice_times(tree))
  } else {
    group <- tip_groups(fit, by, data)
    key <- list(group = factor(levels(group), levels(group)))
  }
  x <- some_positions(fit, 100L)
  mixture <- members(fit, min(n_draws, 10L))
  count <- ceiling(n_draws / length(mixture$weight))
  parts <- map_members(mixture, function(member) {
    sets <- if (is.null(by)) {
      lineage_sets(member)
    } else {
      tips <- member_problem(member)$phylo$tip.label
      own <- group[match(tips, tree$tip.label)]
      list(member = member, nodes = split(seq_along(tips), own))
    }
    list(
      n = rbind(lengths(sets$nodes)),
      found = drawn_disparity(sets, x, count),
      expected = drawn_disparity(twin_sets(sets), x, count)
    )
  })
  gather <- function(name) do.call(rbind, lapply(parts, `[[`, name))
  table <- data.frame(
    key,
    n = round(unname(colMeans(gather("n")))),
    stats::setNames(
      cbind(
        column_intervals(gather("found"), level),
        column_intervals(gather("expected"), level)
      ),
      c("disparity", "lower", "upper", paste0("expected", disparity_ends))
    )
  )
  table <- `rownames<-`(table[!is.null(by) | !is.na(table$disparity), ], NULL)
  structure(table, level = level, class = c("pgp_disparity", "data.frame"))
}

#' @export
print.pgp_disparity <- function(x, ...) {
  print_intervals(x, "The variance among n curves, and what the fit expects")
}

slice_times <- function(tree) {
  seq_len(20L) / 20 * max(node_depths(tree))
}

disparity_ends <- c("", "_lower", "_upper")

# A factor with an entry for each of the result's tips.
tip_groups <- function(fit, by, data) {
  tree <- result_phylo(fit)
  if (rlang::is_string(by) && is.null(names(by))) {
    data <- data %||% given_data(fit)
    if (!by %in% names(data)) {
      abort("covariates", "{.arg data} has no column {.field {by}}.")
    }
  } else if (is.atomic(by) && !is.null(names(by))) {
    data <- data.frame(taxon = names(by), group = unname(by))
    by <- "group"
  } else {
    abort_argument("by", "a column's name, or a vector named by taxon", by)
  }
  found <- match_covariates(data, rlang::new_formula(NULL, as.name(by)), tree)
  rows <- match(seq_along(tree$tip.label), found$node)
  group <- factor(found$data[[by]][rows])
  if (!any(table(group) > 1L)) {
    abort("covariates", "No group of {.arg by} has two of the tree's tips.")
  }
  group
}

# The `member` with a node on each lineage at each time, and those `nodes`.
lineage_sets <- function(member) {
  tree <- member_problem(member)$phylo
  depths <- node_depths(tree)
  # Trees are saved with few digits, so their tips are not quite level.
  slack <- 1e-4 * max(depths)
  times <- slice_times(tree)
  ends <- matrix(depths[tree$edge], ncol = 2L)
  alive <- lapply(times - slack, function(time) {
    tree$edge[ends[, 1L] < time & ends[, 2L] >= time, 2L]
  })
  feet <- unlist(alive)
  at <- rep(times, lengths(alive))
  at <- ifelse(depths[feet] < at + slack, depths[feet], at)
  points <- branch_points(tree, feet, at)
  slice <- factor(rep(seq_along(times), lengths(alive)), seq_along(times))
  list(
    member = with_problems(member, function(problem) {
      with_added_nodes(problem, points$tree, refined_history)
    }),
    nodes = split(points$node, slice)
  )
}

# The same sets on a copy of the tree that has no data.
twin_sets <- function(sets) {
  tree <- member_problem(sets$member)$phylo
  twin <- seq_len(node_count(tree))
  below <- twin != root_node(tree)
  twin[below] <- length(twin) + seq_len(sum(below))
  list(
    member = with_problems(sets$member, function(problem) {
      with_twin(with_node_covariates(problem, unlist(sets$nodes)), twin)
    }),
    nodes = lapply(sets$nodes, function(nodes) twin[nodes])
  )
}

# A row for each draw and a column for each set, which is NA for a single curve.
drawn_disparity <- function(sets, x, count) {
  nodes <- unique(unlist(sets$nodes, use.names = FALSE))
  parts <- map_draws_at(sets$member, nodes, x, count, function(draws) {
    widths <- column_widths(draws)
    each <- lapply(sets$nodes, function(own) {
      curves <- draws$draws[, match(own, nodes), , drop = FALSE]
      curves <- aperm(curves, c(2L, 1L, 3L))
      departures <- curves - rep(colMeans(curves), each = length(own))
      df <- if (length(own) > 1L) length(own) - 1L else NA
      colSums(departures^2) %*% widths / df
    })
    do.call(cbind, each)
  })
  do.call(rbind, parts)
}
