# The search for shifts: see vignette("methods"). A shift is a list of its
# `type`, `node` and `p_value`, the `rivals` that explain the data nearly as
# well and, for a rate, its `ratio`. `curves` is what tested_curves() gives.

# Rivals are within a factor of 20 in likelihood.
rival_margin <- log(20)

# Shifts hide each other, so the search looks this many steps past one that is
# not significant, as Rosner's (1983) test for outliers does.
look_ahead <- 2L

least_shift_contrasts <- 5L

# A column for each of `nodes`: whether each node of the tree is in its clade.
clade_members <- function(nodes, jumps) {
  count <- length(jumps[[1L]])
  in_clade <- function(node) sum_to_root(tabulate(node, count), jumps)
  vapply(nodes, in_clade, integer(count))
}

# For each node, the place in `nodes` of the nearest at or above it, or 0.
nearest_shift <- function(nodes, jumps) {
  place <- match(seq_along(jumps[[1L]]), nodes, 0L)
  for (jump in jumps) {
    place[place == 0L] <- place[jump[place == 0L]]
  }
  place
}

# Adds the best shift until none is left, and then seeks each again beside the
# rest. A change of rate that is not significant still stretches its clade.
search_shifts <- function(curves, types, level, most) {
  tick <- local_ticker("Searching for shifts")
  best_beside <- function(shifts, tried) {
    tick()
    best_shift(with_shifts(curves, shifts), tried, length(types))
  }
  shifts <- list()
  for (round in seq_len(most)) {
    found <- next_shifts(shifts, best_beside, types, level)
    if (length(found) == 0L) {
      break
    }
    shifts <- c(shifts, found)
  }
  for (k in if (length(shifts) > 1L) rev(seq_along(shifts))) {
    again <- best_beside(shifts[-k], shifts[[k]]$type)[[1L]]
    shifts[[k]] <- if (again$p_value <= level || !is.null(again$ratio)) again
  }
  utils::head(Filter(function(shift) shift$p_value <= level, shifts), most)
}

# The shifts up to the first that is significant, or none. A jump and a fast
# clade also hide each other, so the best of each is tried beside the other.
next_shifts <- function(shifts, best_beside, types, level) {
  found <- list()
  for (step in seq_len(1L + look_ahead * ("mean" %in% types))) {
    each <- best_beside(c(shifts, found), if (step < 3L) types else "mean")
    best <- each[[which.min(vapply(each, `[[`, 0, "p_value"))]]
    if (best$p_value <= level) {
      return(c(found, list(best)))
    }
    if (step == 2L && !is.null(each$rate$node)) {
      jump <- best_beside(c(shifts, list(each$rate)), "mean")$mean
      if (jump$p_value <= level) {
        return(list(each$rate, jump))
      }
    }
    if (is.null(each$mean$node)) {
      break
    }
    found <- c(found, list(each$mean))
  }
  list()
}

# A shift in the mean joins the design. One in rate stretches the branches of
# its clade, and joins the `rate_design` of the nodes.
with_shifts <- function(curves, shifts) {
  for (shift in shifts) {
    inside <- clade_members(shift$node, curves$jumps)
    if (shift$type == "mean") {
      curves$design <- cbind(curves$design, inside[curves$node])
    } else {
      curves$length <- curves$length * shift$ratio^drop(inside)
      curves$rate_design <- cbind(curves$rate_design, inside)
    }
  }
  curves
}

# The best shift of each of `types`. Its p-value allows for all the branches,
# and for so many `kinds` of shift.
best_shift <- function(curves, types, kinds) {
  finders <- list(mean = best_jump, rate = best_rate_shift)[types]
  Map(
    function(find, type) {
      shift <- find(curves)
      replace(shift, c("type", "p_value"), list(type, kinds * shift$p_value))
    },
    finders,
    types
  )
}

best_jump <- function(curves) {
  best_branch(
    if (is_scannable(curves$design)) engine_scan_jumps(curves),
    curves
  )
}

is_scannable <- function(design) {
  nrow(design) - ncol(design) >= least_shift_contrasts
}

# Of branches that fit alike, as the two at the root do, the smaller clade's.
best_branch <- function(scan, curves) {
  loglik <- scan$gains
  if (all(is.na(loglik))) {
    return(list(p_value = Inf))
  }
  best <- max(loglik, na.rm = TRUE)
  tied <- which(loglik >= best - 1e-6 * abs(best))
  node <- tied[[which.min(colSums(clade_members(tied, curves$jumps)))]]
  near <- nearby_nodes(node, curves$parent)
  list(
    node = node,
    rivals = near[which(loglik[near] > best - rival_margin)],
    p_value = scan$p_value
  )
}

# A shift in rate is a step in the logarithms of the contrasts' sizes.
best_rate_shift <- function(curves) {
  sizes <- sizes_at_nodes(curves)
  drifting <- replace(curves, "length", list(between_contrasts(curves)))
  scan <- if (is_scannable(sizes$design)) engine_scan_steps(drifting, sizes)
  shift <- best_branch(scan, curves)
  if (!is.null(shift$node)) {
    scan$gains <- placed_gains(shift$node, scan$gains, sizes, curves)
    shift <- best_branch(scan, curves)
    inside <- clade_members(shift$node, curves$jumps)[sizes$node]
    slopes <- qr.coef(qr(cbind(inside, sizes$design)), sizes$values)
    shift$ratio <- exp(clamp(slopes[[1L]], -7, 7))
  }
  shift
}

# The scan takes each contrast as inside a clade or outside it. Near the best
# `node`, the gains are found again from each contrast's true share in the
# clade, since those above a fast clade are partly fast too.
placed_gains <- function(node, gains, sizes, curves) {
  near <- c(node, nearby_nodes(node, curves$parent))
  near <- near[!is.na(gains[near])]
  design <- qr(sizes$design)
  shares <- qr.resid(design, sizes$exposures(clade_members(near, curves$jumps)))
  values <- qr.resid(design, sizes$values)
  explained <- crossprod(shares, values)^2 / (colSums(shares^2) + 1e-300)
  left <- pmax(sum(values^2) - explained, 1e-300)
  replace(NA * gains, near, -(length(values) - design$rank) / 2 * log(left))
}

# A contrast shows the rate about the middle of the branches below its node. So
# this is the time for which the rate has drifted since the contrast above.
between_contrasts <- function(tree) {
  sums <- rowsum(cbind(tree$length, 1), tree$parent)[-1L, , drop = FALSE]
  inner <- sort(unique(tree$parent))[-1L]
  below <- replace(0 * tree$length, inner, sums[, 1L] / sums[, 2L])
  (tree$length + below) / 2
}

# The logarithms of the sizes as `values`, at the nodes where contrasts are
# made. Their design allows for the heritable share of such branches, and for
# the height of the clade's curves, since higher curves often vary more.
# `exposures` gives their shares in each column's branches.
sizes_at_nodes <- function(curves) {
  sizes <- engine_contrast_sizes(curves)
  sizes$nuggets[] <- mean(sizes$nuggets)
  used <- which(sizes$shown > 0)
  at_nodes <- function(columns) {
    sums <- rowsum(cbind(1, columns)[used, , drop = FALSE], sizes$node[used])
    sums[, -1L, drop = FALSE] / sums[, 1L]
  }
  exposures <- function(branches) {
    at_nodes(engine_exposures(curves, sizes, branches))
  }
  node <- sort(unique(sizes$node[used]))
  design <- cbind(
    at_nodes(cbind(1, sizes$shown)),
    exposures(matrix(1, length(curves$parent))),
    at_nodes(sizes$height),
    curves$rate_design[node, , drop = FALSE]
  )
  factored <- qr(design, tol = 1e-3)
  list(
    node = node,
    values = at_nodes(log(sizes$size))[, 1L],
    exposures = exposures,
    design = design[, factored$pivot[seq_len(factored$rank)], drop = FALSE]
  )
}

# The other nodes within three branches of this one.
nearby_nodes <- function(node, parent) {
  near <- node
  for (step in 1:3) {
    near <- union(near, c(parent[near], which(parent %in% near)))
    near <- near[near > 0L]
  }
  near[-1L]
}
