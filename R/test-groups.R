# The test of each pair of groups, and so the band of their difference: see
# vignette("methods").

# The `groups` with the bands and the `p_value`s that surrogates give their
# differences in `fit`. Unless they are `uncertain`, the model is taken as true.
with_tested_pairs <- function(groups, fit, uncertain) {
  group <- groups$group
  groups$group <- NULL
  problem <- member_problem(fit)
  groups$once <- arisen_once(group, problem)
  free <- nrow(problem$design) - ncol(problem$design) - 1L
  if (!uncertain || !inherits(fit, "pgp_fit") || free < 1L) {
    return(groups)
  }
  fit <- default_fit(fit)
  table <- knot_table(fit)
  ratios_of <- surrogate_ratios(fit, table, range(groups$x), free)
  pairs <- indicators(group) %*% t(each_pair(levels(group)))
  ranks <- engine_surrogates(problem$phylo, measured_nodes(problem), pairs)
  ranks <- ranks(clamp(ceiling(2 / (1 - groups$level)), interval_draws, 2e4))
  rows <- which(groups$difference)
  shown <- shown_differences(pairs, table, groups)
  tick <- local_ticker("Testing", total = length(rows))
  tests <- lapply(seq_along(rows), function(k) {
    on.exit(tick())
    ratios <- ratios_of(array(sort(pairs[, k])[ranks], dim(ranks)))
    own <- abs(groups$mean[rows[[k]], ]) / groups$sd[rows[[k]], ]
    own <- max(0, own[shown[k, ]])
    pair_test(ratios, ncol(ranks), own, groups$level, groups$band)
  })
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

# For each of the `pairs` (rows), whether its two groups overlap at each column
# of the `groups`. Elsewhere only the model says that they differ.
shown_differences <- function(pairs, table, groups) {
  channel <- as.integer(groups[["channel"]] %||% 1L)
  column <- nearest_index(groups$x, table$x) + length(table$x) * (channel - 1L)
  shown <- apply(pairs, 2L, simplify = FALSE, function(pair) {
    own <- pair != 0
    known <- table$known[own, , drop = FALSE]
    overlaps(known, scale(pair[own]), matrix(1, sum(own)))[column]
  })
  do.call(rbind, shown)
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
