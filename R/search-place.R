#' Place new curves on a known tree
#'
#' Where on the tree does a fossil or an unidentified specimen belong? This
#' tries the new taxon on every branch of a fit's tree, and finds the most
#' likely point at which it joins each. A branch's `weight` is its share of
#' those likelihoods, so a weight near 1 means a firm placement. The tree and
#' the fit's parameters are held fixed. If there are several new taxa, each is
#' placed without the others.
#'
#' All the branches are first scored in one quick pass. That is exact for
#' complete curves, except that the mean curve of an Ornstein-Uhlenbeck process
#' is held at its estimate. The best branches, up to 30, are then scored by the
#' exact likelihood of all the curves. Under the kernel model, gaps make that
#' slower. Only up to 12 branches are then scored exactly, and the point of
#' joining is fitted by the exact likelihood too.
#'
#' @param fit A `pgp_fit` on a tree, with no covariate in its mean.
#' @param curves The new curves, as [as_curves()] takes them. They may cover
#'   just part of x, and have positions of their own.
#' @param age `NULL` to estimate the length of each new taxon's own branch. Or
#'   the taxa's ages, as one number or a vector named by taxon, measured back
#'   from the tip that is farthest from the root. A taxon can join only a branch
#'   that began before its time.
#' @param x A `pgp_placement`.
#' @param ... Unused.
#' @return A data frame of class `pgp_placement`, which has a
#'   [plot][plot.pgp_support], with each taxon's best branch first:
#'   * `taxon`.
#'   * `node` and `label`: the node at the foot of the branch.
#'   * `position`: how far above that node the taxon joins.
#'   * `pendant`: the length of the taxon's own branch.
#'   * `loglik`: the log-likelihood of the old curves and this new one.
#'   * `weight`: these sum to 1 for each taxon.
#' @examples
#' tree <- ape::rcoal(12)
#' truth <- pgp_model(kernel_matern(1, 0.1), process_bm(), noise = 0.05)
#' curves <- pgp_simulate(tree, seq(0, 1, by = 0.04), truth)
#' known <- ape::drop.tip(tree, "t1")
#' fit <- pgp_fit(curves[known$tip.label, ], known)
#' placement <- pgp_place(fit, curves["t1", ])
#' placement
#' plot(placement)
#' @export
pgp_place <- function(fit, curves, age = NULL) {
  fit <- opened(fit)
  problem <- fit_to_problem(fit)
  if (is.null(problem$tree)) {
    abort("argument", "{.arg fit} has no tree to place the curves on.")
  }
  curves <- working_like(measured_curves(curves), fit[["family"]])
  fit <- working_fit(fit)
  curves$x <- snapped(curves$x, problem$x)
  check_searchable(problem$curves, problem$model)
  check_searchable(curves, problem$model)
  known <- intersect(curves$taxa, problem$curves$taxa[problem$measured])
  if (length(known) > 0L) {
    abort(
      "taxa",
      c(
        "The fit already has a curve for {.val {known}}.",
        i = "Fit the other curves alone, or use another name."
      )
    )
  }
  ages <- placement_ages(age, curves$taxa, problem$phylo)
  basis <- mode_basis(fit)
  modes <- curves_to_modes(problem$curves, basis)
  tick <- local_ticker("Placing")
  rows <- lapply(seq_along(curves$taxa), function(i) {
    joined <- join_curves(problem$curves, curves[i, ])
    new <- joined_modes(problem, curves[i, ], joined, basis)
    sites <- branch_sites(problem, modes, new$modes, ages[i])
    weigh_sites(sites, fit, joined, new, !is.null(age), tick)
  })
  structure(
    do.call(rbind, rows),
    tree = problem$phylo,
    class = c("pgp_placement", "data.frame")
  )
}

join_curves <- function(old, new) {
  extras <- function(curves) names(as.data.frame(curves))[-(1:3)]
  if (
    !identical(extras(old), extras(new)) ||
      !all(levels(new$channel) %in% levels(old$channel))
  ) {
    abort(
      "curves",
      "The new curves must have the same columns and channels as the fit's:
       {.field {names(as.data.frame(old))}}."
    )
  }
  new_curves(
    c(old$taxa, new$taxa),
    c(old$x, new$x),
    c(old$taxon, new$taxon + length(old$taxa)),
    c(old$column, new$column + length(old$x)),
    c(old$y, new$y),
    c(old$individual, new$individual),
    c(old$se, new$se),
    c(old$channel, new$channel)
  )
}

# Positions that have been through text, as a file's or a matrix's headers, miss
# the increasing `grid` by rounding. That would cost a route for gaps.
snapped <- function(x, grid) {
  nearest <- grid[nearest_index(x, grid)]
  ifelse(abs(x - nearest) <= 1e-8 * diff(range(grid)), nearest, x)
}

placement_ages <- function(age, taxa, tree) {
  if (is.null(age)) {
    return(NULL)
  }
  ages <- check_numbers(age)
  ages <- if (length(age) == 1L && is.null(names(age))) {
    rep(ages, length(taxa))
  } else {
    ages[match(taxa, names(age))]
  }
  height <- max(node_depths(tree))
  if (anyNA(ages) || any(ages < 0 | ages > height)) {
    abort_argument(
      "age",
      sprintf(
        "one number, or one named by each taxon, from 0 to the root's age, %s",
        format_number(height)
      ),
      age
    )
  }
  ages
}

# Each ancestor gains a tip, on a branch of length zero, to hold any data that
# it has. The new taxon is the last tip, and hangs from a new root. `node` gives
# the form's number for each node of the tree.
placement_form <- function(tree, age) {
  count <- node_count(tree)
  inner <- seq_len(count) > length(tree$tip.label)
  tips <- count + 1L
  node <- ifelse(inner, tips + cumsum(inner), seq_len(count))
  top <- max(node) + 1L
  parent <- c(node, top, integer(top - tips))
  parent[node] <- c(top, node)[node_parents(tree) + 1L]
  form <- binary_form(parent, replace(double(top), node, node_lengths(tree)))
  if (!is.null(age)) {
    depth <- sum_to_root(form$length, ancestor_jumps(form$parent))
    form$age <- replace(max(depth) - depth, tips, age)
  }
  c(form, list(node = node))
}

# The best site on each branch that the last taxon of the `new` modes can join.
branch_sites <- function(problem, modes, new, age) {
  tree <- problem$phylo
  rows <- match(seq_len(node_count(tree)), problem$node)
  for (part in c("mean", "variance")) {
    modes[[part]] <- rbind(
      modes[[part]][rows, , drop = FALSE],
      new[[part]][nrow(new[[part]]), ]
    )
  }
  form <- placement_form(tree, age)
  sites <- place_last_tip(modes, form)[form$node, ]
  sites <- data.frame(
    node = seq_along(rows),
    label = node_labels(tree),
    position = clamp(sites[, 2L], 0, node_lengths(tree)),
    pendant = sites[, 3L],
    loglik = sites[, 1L]
  )
  sites[order(-sites$loglik)[seq_len(sum(is.finite(sites$loglik)))], ]
}

# The branches that get no exact likelihood keep their distance below those that
# do. With gaps it also moves a site, since the modes take part of a curve's own
# change for error.
weigh_sites <- function(sites, fit, curves, new, dated, tick) {
  problem <- fit_to_problem(fit)
  if (nrow(sites) == 0L) {
    abort_singular(problem, fit$values)
  }
  gaps <- new$gaps
  rough <- sites$loglik
  leading <- which(rough > rough[[1L]] - 12)
  leading <- utils::head(leading, if (gaps) 12L else 30L)
  for (row in leading) {
    tick()
    grafted <- with_graft(problem, sites[row, ], curves, new$table)
    sites[row, ] <- exact_site(sites[row, ], grafted, fit, gaps, dated)
  }
  sites$loglik[-leading] <- rough[-leading] +
    min((sites$loglik - rough)[leading])
  weight <- exp(sites$loglik - max(sites$loglik))
  sites$weight <- weight / sum(weight)
  data.frame(
    taxon = utils::tail(curves$taxa, 1L),
    sites[order(-weight), ],
    row.names = NULL
  )
}

#' @rdname pgp_place
#' @export
print.pgp_placement <- function(x, ...) {
  table <- as.data.frame(x)
  if (!all(c("taxon", "weight") %in% names(table))) {
    return(print(table, ...))
  }
  for (rows in split(table, factor(table$taxon, unique(table$taxon)))) {
    rows <- rows[order(-rows$weight), ]
    needed <- min(sum(cumsum(rows$weight) < 0.95) + 1L, nrow(rows))
    writeLines(sprintf(
      "%s: %.0f%% of the weight lies on %d of %s.",
      encodeString(rows$taxon[[1L]]),
      100 * sum(rows$weight[seq_len(needed)]),
      needed,
      count_of(nrow(rows), "branch", "branches")
    ))
    rows$loglik <- sprintf("%.2f", rows$loglik)
    rows$label[is.na(rows$label)] <- ""
    print(
      utils::head(rows[names(rows) != "taxon"], min(needed, 8L)),
      row.names = FALSE,
      digits = 3L
    )
  }
  invisible(x)
}
