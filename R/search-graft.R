# A new taxon on one branch of a fit's tree, under the exact likelihood.

# The site with its exact likelihood. With `gaps` it is also moved by that,
# since the modes take part of a curve's own change for error.
exact_site <- function(site, fit, curves, gaps, dated) {
  problem <- fit_to_problem(fit)
  grafted <- with_graft(problem, site, curves)
  engine <- local_engine(grafted)
  lengths <- node_lengths(grafted$phylo)
  tip <- length(grafted$phylo$tip.label)
  moved <- c(site$node + (site$node >= tip), length(lengths), tip)
  span <- node_lengths(problem$phylo)[[site$node]]
  at <- function(position, pendant) {
    new <- pmax(
      replace(lengths, moved, c(position, span - position, pendant)),
      0
    )
    score <- engine_score(
      engine,
      structure(fit$values, lengths = new),
      fit$method,
      FALSE
    )
    replace(
      site,
      c("position", "pendant", "loglik"),
      list(position, pendant, max(score$loglik, -1e300))
    )
  }
  site <- at(site$position, site$pendant)
  if (gaps && !dated) {
    site <- best_along(
      site,
      0,
      sqrt(2 * site$pendant + problem$height / 2),
      function(root) at(site$position, root^2)
    )
  }
  if (gaps) {
    # A taxon of known age gains on its own branch what it moves up the other.
    base <- site$pendant - dated * site$position
    site <- best_along(site, max(-base, 0), span, function(position) {
      at(position, base + dated * position)
    })
  }
  site
}

# The better of `site` and the best that `at` gives over an interval.
best_along <- function(site, lower, upper, at) {
  if (upper > lower) {
    stats::optimize(
      function(x) {
        trial <- at(x)
        if (trial$loglik > site$loglik) {
          site <<- trial
        }
        -trial$loglik
      },
      c(lower, upper),
      tol = 0.03 * (upper - lower)
    )
  }
  site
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

# The problem with one more tip, for the last taxon of `curves`.
with_graft <- function(problem, site, curves) {
  tree <- problem$phylo
  tip <- length(tree$tip.label) + 1L
  moved <- function(node) node + (node >= tip)
  joint <- node_count(tree) + 2L
  edge <- match(site$node, tree$edge[, 2L])
  lengths <- c(tree$edge.length, site$position, site$pendant)
  lengths[[edge]] <- lengths[[edge]] - site$position
  problem$phylo <- problem$tree <- new_phylo(
    c(moved(tree$edge[, 1L]), joint, joint),
    c(replace(moved(tree$edge[, 2L]), edge, joint), moved(site$node), tip),
    lengths,
    c(tree$tip.label, utils::tail(curves$taxa, 1L))
  )
  problem$node <- c(moved(problem$node), tip)
  grafted <- with_curves(problem, curves)
  # A mean that was free at the new curve's own positions would absorb it.
  if (!is_learned(problem) && !identical(grafted$x, problem$x)) {
    grafted[c("mean_basis", "basis")] <- list("spline", problem$basis)
  }
  grafted
}
