# The test of each pair of groups, and so the band of their difference: see
# vignette("methods").

# The `groups` with the bands and the `p_value`s that surrogates give their
# differences in `fit`. Unless they are `uncertain`, the model is taken as true.
with_tested_pairs <- function(groups, fit, uncertain) {
  members <- groups$members
  groups$members <- NULL
  problem <- member_problem(fit)
  groups$once <- if (!is.null(members$group)) {
    arisen_once(members$group, problem)
  }
  free <- nrow(problem$design) - ncol(problem$design) - 1L
  if (!uncertain || !inherits(fit, "pgp_fit") || free < 1L) {
    return(groups)
  }
  count <- clamp(ceiling(2 / (1 - groups$level)), interval_draws, 2e4)
  reference <- pair_references(default_fit(fit), members, groups, count, free)
  rows <- which(groups$difference)
  tick <- local_ticker("Testing", total = length(rows))
  tests <- lapply(seq_along(rows), function(k) {
    on.exit(tick())
    found <- reference(k)
    claimed <- abs(groups$mean[rows[[k]], ]) / groups$sd[rows[[k]], ]
    claimed <- max(0, claimed[found$shown])
    # A band widens as far as the model claims more than the comparisons show.
    own <- min(claimed, found$own)
    test <- pair_test(found$ratios, count, own, groups$level, groups$band)
    test[["reach"]] <- test[["reach"]] * max(1, claimed / own, na.rm = TRUE)
    c(test, found["shown"])
  })
  shown <- do.call(rbind, lapply(tests, `[[`, "shown"))
  part <- function(name) groups[[name]][rows, , drop = FALSE]
  bands <- new_bands(part("mean"), part("sd"), vapply(tests, `[[`, 0, "reach"))
  groups$lower[rows, ] <- ifelse(shown, bands$lower, pmin(bands$lower, 0))
  groups$upper[rows, ] <- ifelse(shown, bands$upper, pmax(bands$upper, 0))
  groups$p_value <- stats::setNames(
    vapply(tests, `[[`, 0, "p_value"),
    rownames(bands$mean)
  )
  groups
}

# A function of a pair's number. It gives the `ratios` of `count` made-up pairs,
# and at which columns of the `groups` a difference can be `shown`. Groups of
# other taxa are made up by surrogates, and those of the same taxa by flips.
pair_references <- function(fit, members, groups, count, free) {
  problem <- fit_to_problem(fit)
  each <- t(each_pair(names(groups$taxa)))
  pairs <- members$taxa %*% each
  apart <- colSums(pairs != 0) > 0L
  if (any(apart)) {
    table <- knot_table(fit)
    ratios_of <- surrogate_ratios(fit, table, range(groups$x), free)
    nodes <- measured_nodes(problem)
    ranks <- engine_surrogates(
      problem$phylo,
      nodes,
      pairs[, apart, drop = FALSE]
    )
    ranks <- ranks(count)
  }
  function(k) {
    if (!apart[[k]]) {
      return(flipped_ratios(fit, members$settings %*% each[, k], groups, count))
    }
    list(
      ratios = ratios_of(array(sort(pairs[, k])[ranks], dim(ranks))),
      shown = shown_difference(pairs[, k], table, groups)
    )
  }
}

# Whether the two groups of a `pair` overlap at each column of the `groups`.
# Elsewhere only the model says that they differ.
shown_difference <- function(pair, table, groups) {
  channel <- as.integer(groups[["channel"]] %||% 1L)
  column <- nearest_index(groups$x, table$x) + length(table$x) * (channel - 1L)
  own <- pair != 0
  known <- table$known[own, , drop = FALSE]
  overlaps(known, scale(pair[own]), matrix(1, sum(own)))[column]
}

# A function of some covariates (columns). It gives the size of each one's t
# ratio beside the fit's design, at each knot (rows) that the `range` reaches.
# Covariates that the design already holds are left out.
surrogate_ratios <- function(fit, table, range, free) {
  problem <- fit_to_problem(fit)
  drawn <- with_drawn_gaps(table, fit, 1L)
  ends <- pmax(findInterval(range, table$x), 1L)
  inside <- seq_along(table$x) %in% seq(ends[[1L]], ends[[2L]])
  values <- Reduce(`+`, drawn$errors, drawn$values)[, inside, drop = FALSE]
  nuggets <- table_nuggets(table, fit$values)
  directions <- function(columns) {
    contrasts <- engine_contrasts(problem, fit$values, columns, nuggets)
    sizes <- colSums(contrasts^2)
    kept <- sizes > 1e-12 * max(sizes)
    t(contrasts[, kept, drop = FALSE]) / sqrt(sizes[kept])
  }
  curves <- directions(values)
  function(columns) {
    squares <- pmin(engine_product(curves, t(directions(columns)))^2, 1 - 1e-9)
    sqrt(free * squares / (1 - squares))
  }
}

# The `p_value` of a difference whose largest ratio to its sd is `own`, and the
# `reach` of its band, from `count` surrogates. Those that have no `ratios` are
# the groups themselves, and so are ties. A simultaneous band leaves zero just
# if the test rejects.
pair_test <- function(ratios, count, own, level, band) {
  ties <- rep(own * (1 + 1e-8), count - ncol(ratios))
  largest <- c(apply(ratios, 2L, max), ties)
  reference <- sort(if (band == "pointwise") c(ratios, ties) else largest)
  place <- ceiling(signif(level * (length(reference) + 1), 10L))
  c(
    reach = reference[[min(place, length(reference))]],
    p_value = mean(c(TRUE, largest >= own))
  )
}
