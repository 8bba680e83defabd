# The search for shifts: see shifts-scan.R. A shift is a list of its `type`,
# `node` and `p_value`, and the `rivals` that explain the data nearly as well.

# Rivals are within a factor of 20 in likelihood.
rival_margin <- log(20)

# Shifts in one direction hide each other, so the search looks this many steps
# past one that is not significant, as Rosner's (1983) test for outliers does.
look_ahead <- 2L

# Adds the best shift until none is left, and then tries each without the rest.
search_shifts <- function(scan, types, level, most) {
  tick <- local_ticker("Searching for shifts")
  shifts <- list()
  state <- tuned_state(scan, first_scan_state(scan))
  while (length(shifts) < most) {
    tick()
    found <- next_shifts(scan, state, types, level)
    found <- utils::head(found, most - length(shifts))
    if (length(found) == 0L) {
      break
    }
    shifts <- c(shifts, found)
    state <- tuned_state(scan, Reduce(with_shift, found, state))
  }
  if (length(shifts) < 2L) {
    return(shifts)
  }
  for (k in rev(seq_along(shifts))) {
    tick()
    type <- shifts[[k]]$type
    state <- without_shift(state, shifts[[k]])
    if (type == "rate") {
      state <- tuned_state(scan, state)
    }
    shifts[[k]] <- best_shift(scan, state, type, length(types), level)
    if (shifts[[k]]$p_value <= level) {
      state <- with_shift(state, shifts[[k]])
    } else {
      shifts[[k]] <- NULL
    }
  }
  shifts
}

tuned_state <- function(scan, state) {
  with_best_point(state, scan_likelihood(scan, white_contrasts(scan, state)))
}

with_shift <- function(state, shift) {
  state[[shift$type]] <- c(state[[shift$type]], shift$node)
  state$point <- c(state$point, shift$log_ratio)
  state
}

without_shift <- function(state, shift) {
  place <- match(shift$node, state[[shift$type]])
  state[[shift$type]] <- state[[shift$type]][-place]
  if (shift$type == "rate") {
    state$point <- state$point[-(2L + place)]
  }
  state
}

# The shifts up to the first that is significant, or none.
next_shifts <- function(scan, state, types, level) {
  found <- list()
  for (step in seq_len(1L + look_ahead * ("mean" %in% types))) {
    tried <- if (step == 1L) types else "mean"
    shift <- best_shift(scan, state, tried, length(types), level)
    found <- c(found, list(shift))
    if (shift$p_value <= level) {
      return(found)
    }
    if (is.null(shift$masking)) {
      break
    }
    found[[step]] <- shift$masking
    state <- with_shift(state, shift$masking)
  }
  list()
}

# The best of all branches and `types`. Its p-value allows for all the branches,
# and for so many `kinds` of shift. `masking` is the best shift in the mean.
best_shift <- function(scan, state, types, kinds, level) {
  taxa <- length(scan$node) - ncol(scan$design) - length(state$mean)
  if (taxa < least_shift_contrasts) {
    return(list(p_value = Inf))
  }
  white <- white_contrasts(scan, state)
  scanners <- list(mean = scan_means, rate = scan_rates)[types]
  scores <- lapply(scanners, function(scanner) scanner(scan, white))
  log_p <- vapply(
    scores,
    function(each) {
      tests <- sum(!is.na(each$score))
      if (tests > 0L) each$log_p + log(kinds * tests) else Inf
    },
    0
  )
  masking <- if (isTRUE(log_p["mean"] < Inf)) {
    c(mean_shift(scan, scores$mean$score), p_value = exp(log_p[["mean"]]))
  }
  p_value <- exp(min(log_p))
  if (p_value > level) {
    return(list(p_value = p_value, masking = masking))
  }
  if (types[[which.min(log_p)]] == "mean") {
    return(masking)
  }
  c(rate_shift(scan, state, white, scores$rate$score), p_value = p_value)
}

least_shift_contrasts <- 5L

# Of branches that fit alike, as the two at the root do, the smaller clade's.
mean_shift <- function(scan, loglik) {
  best <- max(loglik, na.rm = TRUE)
  tied <- which(loglik >= best - 1e-6 * best)
  node <- tied[[which.min(colSums(clade_members(tied, scan$jumps)))]]
  near <- nearby_nodes(node, scan$structure$parent)
  rivals <- near[which(loglik[near] > best - rival_margin)]
  list(type = "mean", node = node, rivals = rivals)
}

# The score finds the part of the tree, and the likelihood finds the branch.
rate_shift <- function(scan, state, white, score) {
  likelihood <- scan_likelihood(scan, white)
  state <- with_shift(
    state,
    list(type = "rate", node = which.max(score), log_ratio = 0)
  )
  last <- length(state$rate)
  moved_to <- function(node) {
    replace(state, "rate", list(c(state$rate[-last], node)))
  }
  loglik_at <- function(node) likelihood(moved_to(node))(state$point)
  for (move in 1:20) {
    state <- with_best_point(state, likelihood)
    near <- nearby_nodes(state$rate[[last]], scan$structure$parent)
    near <- setdiff(near[!is.na(score[near])], state$rate)
    gain <- vapply(near, loglik_at, 0) - state$loglik
    if (!any(gain > 1e-6)) {
      break
    }
    state <- moved_to(near[[which.max(gain)]])
  }
  list(
    type = "rate",
    node = state$rate[[last]],
    rivals = setdiff(near[gain > -rival_margin], state$rate),
    log_ratio = state$point[[2L + last]]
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
