#' Find where on the tree the curves changed
#'
#' Searches every branch for a jump in the mean curve, which the whole clade
#' below it keeps, and for a change in the rate of evolution. It then fits the
#' model again with all the shifts that it found.
#'
#' @section What counts as a shift:
#' A shift must stand out from the rest of the tree. Real curves often evolve in
#' leaps and at a drifting pace, and that alone is no shift.
#'
#' * The best jump in the mean is taken out, and is judged against the jumps on
#'   all the other branches. Directions along x count by how little the curves
#'   vary in them, so a narrow change shows under broad variation. Detail with
#'   under a thousandth of the variance hardly counts, and nor does noise.
#' * The best change of rate is judged against the drift of the rate elsewhere,
#'   and allows for higher curves that simply vary more. It needs about five
#'   taxa on either side. A tenfold change in a large clade is usually found,
#'   and a threefold one usually is not. If you know the clade, test it with
#'   [pgp_rates()].
#'
#' A p-value is that of the best of all the branches and types, by Bonferroni's
#' bound. So a tree without shifts shows one with a chance of at most about
#' `level`. `vignette("methods")` has the equations.
#'
#' @section The search:
#' One pass over the tree scores every branch, so the time is linear in the
#' taxa. The best shift is added until no more is significant. Each is then
#' sought again given the others, and is moved or dropped. It is also dropped if
#' its 95% band nowhere leaves zero, or 1 for a rate. Sizes and bands take the
#' branches as known, so those of a barely significant shift are too large.
#'
#' A shift on the branch of a tip says that one taxon is unlike its relatives,
#' as a faulty measurement also is. A curve that the fit [set
#' aside][pgp_outliers] is the extreme of that, and is listed too. Gaps are
#' filled by draws, so with gaps the results follow [set.seed()].
#'
#' @param fit A `pgp_fit` on a tree.
#' @param type A character vector: `"mean"`, `"rate"` or both. A fit that has
#'   regimes of `rate` is searched for the first alone.
#' @param level A number between 0 and 1: the chance of any false shift.
#' @param max_shifts A whole number, at most 29: where the search stops.
#' @param x The result of `pgp_shifts()`.
#' @inheritParams plot.pgp_prediction
#' @param row.names,optional,... Unused.
#' @return A list of class `pgp_shifts`:
#'
#'   * `shifts`: a data frame. `node` is the node below the branch, and `tips`
#'     counts its clade. `as.data.frame()` gives it with the `clade`'s first and
#'     last tips. The `size` of a shift in the mean is its root mean square over
#'     x, and that of a shift in rate is the new rate over the old. `p_value` is
#'     given the other shifts.
#'     `rivals` lists the nearby branches that explain the data nearly as well,
#'     within a factor of 20 in likelihood. The `type` is `"mean"`, `"rate"`, or
#'     `"set aside"` for such a curve, which has no size or p-value.
#'   * `fit`: the `pgp_fit` with all the shifts. A shift in the mean at node 51
#'     is its [effect][pgp_effects] `shift_51`, and one in rate is its
#'     [regime][pgp_rates] `node_51`.
#'
#'   `plot()` returns a ggplot object: the tree, and each change with its 95%
#'   band. A jump in closed outlines is drawn as the shapes before and after it.
#' @examples
#' set.seed(1)
#' tree <- ape::rcoal(40)
#' x <- seq(0, 1, by = 0.1)
#' truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0.05)
#' y <- as.matrix(pgp_simulate(tree, x, truth))
#' clade <- ape::extract.clade(tree, 45)$tip.label
#' y[clade, 6:7] <- y[clade, 6:7] + 3
#'
#' shifts <- pgp_shifts(pgp_fit(y, tree))
#' shifts
#' plot(shifts)
#' @export
pgp_shifts <- function(
  fit,
  type = c("mean", "rate"),
  level = 0.05,
  max_shifts = 20
) {
  fit <- check_fit(fit)
  check_level(level)
  if (check_count(max_shifts) >= most_regimes) {
    abort_argument("max_shifts", paste("below", most_regimes), max_shifts)
  }
  check_scannable(fit$problem)
  if (missing(type) && !is.null(fit$model$rate)) {
    type <- "mean"
  }
  type <- check_shift_types(type, fit$model)
  curves <- scanned_curves(fit)
  found <- search_shifts(curves, type, level, max_shifts)
  shifts <- data.frame(
    node = vapply(found, `[[`, 0L, "node"),
    type = vapply(found, `[[`, "", "type"),
    size = double(length(found)),
    p_value = vapply(found, `[[`, 0, "p_value")
  )
  shifts$tips <- clade_sizes(shifts$node, fit$problem$phylo, curves$jumps)
  shifts$rivals <- lapply(found, function(shift) sort(shift$rivals))
  clear <- clear_shifts(fit, shifts[order(shifts$p_value), ], curves$jumps)
  shifts <- rbind(clear$shifts, curves_set_aside(fit, curves$jumps))
  structure(
    list(
      shifts = `rownames<-`(shifts, NULL),
      fit = clear$fit,
      type = type,
      level = level,
      complete = length(found) < max_shifts
    ),
    class = "pgp_shifts"
  )
}

# The fit's own regimes of rate stretch its branches.
scanned_curves <- function(fit) {
  curves <- tested_curves(default_fit(fit))
  rate <- fit$problem$model$regimes$rate
  if (!is.null(rate)) {
    stretch <- drop(branch_shares(rate) %*% rate$ratios)
    curves$length <- curves$length * stretch / mean(stretch)
  }
  replace(curves, "jumps", list(ancestor_jumps(curves$parent)))
}

clade_sizes <- function(nodes, phylo, jumps) {
  members <- clade_members(nodes, jumps)
  colSums(members[seq_along(phylo$tip.label), , drop = FALSE])
}

# The names of each clade's first and last tips, as two columns.
clade_ends <- function(nodes, phylo) {
  matrix(phylo$tip.label[outer_tips(tree_layout(phylo), nodes)], ncol = 2L)
}

# The `shifts` whose bands leave out no change somewhere, with their sizes, and
# the `fit` that has just those.
clear_shifts <- function(fit, shifts, jumps) {
  while (nrow(shifts) > 0L) {
    shifted <- fit_with_shifts(fit, shifts, jumps)
    changes <- shift_changes(shifted, shifts)
    none <- as.double(shifts$type == "rate")
    clear <- rowSums(changes$lower > none | changes$upper < none) > 0L
    shifts$size <- sqrt(rowMeans(changes$mean^2))
    if (all(clear)) {
      return(list(shifts = shifts, fit = shifted))
    }
    shifts <- shifts[clear, ]
  }
  list(shifts = shifts, fit = fit)
}

# Rows like those of shifts, for the taxa with a whole curve that was set aside.
curves_set_aside <- function(fit, jumps) {
  problem <- fit_to_problem(fit)
  points <- problem$slips$point[problem$slips$whole]
  node <- unique(problem$node[problem$curves$taxon[points]])
  unknown <- rep(NA_real_, length(node))
  list2DF(list(
    node = node,
    type = rep("set aside", length(node)),
    size = unknown,
    p_value = unknown,
    tips = clade_sizes(node, problem$phylo, jumps),
    rivals = rep(list(integer()), length(node))
  ))
}

check_scannable <- function(problem) {
  if (is.null(problem$tree) || needs_dense(problem$model)) {
    abort(
      "argument",
      "Shifts need a fit on a tree, with a Markov process and no warp."
    )
  }
  needed <- ncol(problem$design) + least_shift_contrasts
  if (length(problem$measured) < needed) {
    abort(
      "design",
      "Shifts need {needed} taxa with curves, and this fit has
       {length(problem$measured)}."
    )
  }
}

check_shift_types <- function(type, model) {
  types <- c("mean", "rate")
  if (!is.character(type) || length(type) == 0L || !all(type %in% types)) {
    abort_argument("type", "\"mean\", \"rate\" or both", type)
  }
  if ("rate" %in% type && !is.null(model$rate)) {
    abort(
      "regimes",
      c(
        "Shifts in rate cannot be added to the regimes that this fit has.",
        i = "Use {.code type = \"mean\"}, or a fit without {.arg rate}."
      )
    )
  }
  intersect(types, type)
}

# The shifts become covariates that every node has.
fit_with_shifts <- function(fit, shifts, jumps) {
  phylo <- fit$problem$phylo
  given <- held_arguments(fit)
  model <- given$model
  formulas <- model[c("rate", "optimum")]
  on_tree <- vapply(formulas, FUN.VALUE = NA, function(formula) {
    is_map(formula, phylo) || !any(all.vars(formula) %in% names(given$data))
  })
  formulas <- c(model["mean"], formulas[!on_tree])
  data <- node_table(given$data, formulas, phylo)
  for (node in shifts$node[shifts$type == "mean"]) {
    name <- paste0("shift_", node)
    data[[name]] <- drop(clade_members(node, jumps))
    model$mean[[2L]] <- call("+", model$mean[[2L]], as.name(name))
  }
  changed <- shifts$node[shifts$type == "rate"]
  if (length(changed) > 0L) {
    data$rate_shift <- factor(
      nearest_shift(changed, jumps),
      c(0L, seq_along(changed)),
      c("root", paste0("node_", changed))
    )
    model$rate <- ~rate_shift
  }
  suppressMessages(
    stats::update(
      fit,
      tree = fit$tree,
      model = model,
      data = data,
      branches = "fixed",
      ages = NULL
    ),
    classes = "evocurve_message"
  )
}

# Each shift as a curve with its band: matrices `mean`, `lower` and `upper` with
# a row for each, and the columns' `x` and `channel`. A rate's is its ratio to
# the rate above it, at every x.
shift_changes <- function(fit, shifts) {
  problem <- fit_to_problem(fit)
  x <- default_positions(problem)
  x <- sort(x)[evenly(length(x), 200L)]
  columns <- result_columns(problem, x)
  blank <- matrix(0, nrow(shifts), length(columns$x))
  bands <- list(mean = blank, lower = blank, upper = blank)
  jumped <- shifts$type == "mean"
  if (any(jumped)) {
    rows <- effect_rows(problem)[
      paste0("shift_", shifts$node[jumped]),
      ,
      drop = FALSE
    ]
    effects <- mean_curves(
      fit,
      rows,
      logical(nrow(rows)),
      x,
      0.95,
      "pointwise",
      TRUE
    )
    for (name in names(bands)) {
      bands[[name]][jumped, ] <- effects[[name]]
    }
  }
  if (!all(jumped)) {
    regimes <- indicators(node_regimes(problem$model$regimes$rate))
    nodes <- shifts$node[!jumped]
    contrasts <- regimes[nodes, , drop = FALSE] -
      regimes[node_parents(problem$phylo)[nodes], , drop = FALSE]
    ratios <- log_intervals(log_rates(fit), contrasts, 0.95)
    for (k in seq_along(bands)) {
      bands[[k]][!jumped, ] <- ratios[, k]
    }
  }
  c(bands, columns)
}

# nolint start: object_name_linter. The generic names its arguments.
#' @rdname pgp_shifts
#' @export
as.data.frame.pgp_shifts <- function(
  x,
  row.names = NULL,
  optional = FALSE,
  ...
) {
  # nolint end
  ends <- clade_ends(x$shifts$node, x$fit$problem$phylo)
  clade <- apply(ends, 1L, function(two) paste(unique(two), collapse = " to "))
  replace(x$shifts, "clade", list(as.character(clade)))
}

#' @export
print.pgp_shifts <- function(x, ...) {
  shifts <- as.data.frame(x)
  found <- sum(!is.na(shifts$p_value))
  writeLines(sprintf(
    "%s in %s, at a %s%% chance of any false one.",
    if (found == 0L) "No shift" else count_of(found, "shift"),
    paste(x$type, collapse = " or "),
    format(100 * x$level)
  ))
  aside <- x$fit$notes$outliers$text
  if (nrow(shifts) == 0L) {
    write_notes(aside)
    return(invisible(x))
  }
  shown <- shifts[names(shifts) != "rivals"]
  shown$size <- format_number(shown$size)
  shown$p_value <- format.pval(shown$p_value, 2L)
  print(shown, row.names = FALSE)
  unsure <- lengths(shifts$rivals) > 0L
  write_notes(c(
    sprintf(
      "The shift in %s at node %d fits nearly as well at node %s.",
      shifts$type[unsure],
      shifts$node[unsure],
      vapply(shifts$rivals[unsure], paste, "", collapse = " or ")
    ),
    if (!x$complete) "The search stopped at max_shifts, and there may be more.",
    aside
  ))
  invisible(x)
}
