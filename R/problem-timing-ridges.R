# Estimated branches give the likelihood exact ridges. One quantity is held on
# each, and a note says which.
hold_ridges <- function(problem) {
  design <- timing_design(problem)
  problem$timing$usual <- !design$anchored &&
    design$tips_only &&
    ncol(problem$design) <= 1L
  problem <- hold_process(problem, design)
  problem <- hold_specific(problem, design)
  if (!design$anchored) {
    problem <- hold_time_unit(problem, design)
  }
  mark_idle(problem, design)
}

# What the design offers, whatever the data:
#   measured      for each node, whether it has a curve
#   lines         how many of its children have a curve at or below them
#   tips_only     no ancestor is measured
#   level         only tips are, and all are of one age
#   calibrations  how many distinct ages are given to ancestors
#   anchored      the fixed ages give time a unit
timing_design <- function(problem) {
  timing <- problem$timing
  count <- length(timing$times)
  measured <- tabulate(measured_nodes(problem), count) > 0L
  children <- timing$upward[-count]
  informs <- raised(measured + 0, timing$parent[children], children) > 0
  lines <- tabulate(timing$parent[children[informs[children]]], count)
  clock <- timing$type == "clock"
  fixed <- replace(rep(clock, count), timing$free, FALSE)
  distinct <- function(nodes) length(unique(timing$times[fixed & nodes]))
  tips_only <- !any(measured & lines > 0L)
  list(
    measured = measured,
    informs = informs,
    lines = lines,
    tips_only = tips_only,
    level = tips_only && distinct(measured) == 1L,
    calibrations = distinct(lines > 1L),
    anchored = distinct(measured | lines > 1L) > 1L,
    free_mean = ncol(problem$design) > 0L
  )
}

is_estimated <- function(problem, name) {
  values <- model_values(problem$model)
  name %in% names(values)[is.na(values)]
}

with_note <- function(problem, kind, ...) {
  problem$timing$notes <- c(problem$timing$notes, new_note(kind, c(...)))
  problem
}

# Contrasts among tips of one age depend only on the variance that separates
# each pair, and Brownian motion can match any such variances. With free lengths
# it is a limit of the other process, which the likelihood may only approach.
hold_process <- function(problem, design) {
  alike <- all(
    design$level || (design$tips_only && problem$timing$type == "free"),
    design$free_mean,
    design$calibrations < 2L,
    problem$model$process$family == "ou",
    is_estimated(problem, "mu"),
    is_estimated(problem, "sigma")
  )
  if (!alike) {
    return(problem)
  }
  problem$model$process <- process_bm()
  with_note(
    problem,
    "held_process",
    "With a free mean curve, the branch lengths can stand in for the",
    "difference between Ornstein-Uhlenbeck and Brownian motion, so",
    "Brownian motion is fitted."
  )
}

hold_specific <- function(problem, design) {
  bends <- design$free_mean && is_estimated(problem, "mu")
  known <- design$calibrations +
    (!design$level) +
    !is_estimated(problem, "sigma")
  pinned <- design$calibrations > 0L && known >= 2L + bends
  if (!design$tips_only || pinned || !is_estimated(problem, "specific")) {
    return(problem)
  }
  problem$model$values[["specific"]] <- 0
  with_note(
    problem,
    "held_specific",
    "specific is not identified, since it is the same as lengthening",
    "every tip's branch. It is held at 0."
  )
}

# The heights, in units of mu, from which a climb can start. Lower, sigma trades
# against them; higher, the likelihood is nearly flat.
usual_heights <- c(0.02, 2.5)

hold_time_unit <- function(problem, design) {
  if (is_estimated(problem, "mu")) {
    problem$model$process$values[["mu"]] <- 1
    problem$timing$scale <- "mu"
    if (findInterval(problem$height, usual_heights) != 1L) {
      problem$timing <- rescaled_to(problem$timing, 0.5, design$measured)
    }
    return(with_note(
      problem,
      "held_mu",
      "Only the ratios of times to mu are identified, so mu is",
      "held at 1 and is the unit of time."
    ))
  }
  brownian <- problem$model$process$family == "bm"
  trades <- any(brownian, all(design$level, design$free_mean))
  if (!is_estimated(problem, "sigma") || !trades) {
    return(problem)
  }
  if (problem$timing$type == "clock") {
    return(hold_root(problem, design, brownian))
  }
  problem$model$kernel$values[["sigma"]] <- 1
  problem$timing$scale <- "sigma"
  with_note(
    problem,
    "held_sigma",
    "The branch lengths trade against sigma, so sigma is held at 1 and",
    "a length is the variance gained along the branch."
  )
}

hold_root <- function(problem, design, brownian) {
  timing <- problem$timing
  if (brownian) {
    timing <- rescaled_to(timing, 1, design$measured)
  }
  splits <- timing$upward[(design$measured | design$lines > 1L)[timing$upward]]
  top <- splits[length(splits)]
  if (top != timing$root && brownian) {
    timing <- rescaled_to(timing, 1, design$measured, top)
  }
  timing$free <- setdiff(timing$free, top)
  problem$timing <- timing
  with_note(
    problem,
    "held_root",
    "The root's age trades against sigma. It is held at",
    paste0(format_number(timing$times[top]), ","),
    "so the ages are relative; `ages` can calibrate them."
  )
}

# The timing with its free times scaled, so that `node` stands at `height` above
# the youngest of the `measured` nodes.
rescaled_to <- function(timing, height, measured, node = timing$root) {
  free <- timing$free
  if (timing$type == "free") {
    depth <- sum_to_root(timing$times, ancestor_jumps(timing_parents(timing)))
    timing$times <- timing$times * height / max(depth)
    return(timing)
  }
  base <- min(timing$times[measured])
  if (timing$times[node] == base) {
    timing$times <- spaced_times(timing)
  }
  timing$times[free] <- base +
    height *
      ((timing$times[free] - base) / (timing$times[node] - base))
  timing$times <- ordered_ages(timing)
  timing
}

# A node that is not measured, and where no measured lines part, can slide along
# its branch. Unless the root is pinned to zero, so can the root of free
# lengths.
mark_idle <- function(problem, design) {
  timing <- problem$timing
  slides <- !design$measured & design$lines < 2L
  pinned <- problem$model$process$family == "bm" && !design$free_mean
  if (timing$type == "clock") {
    slides[timing$root] <- slides[timing$root] && !pinned
    idle <- timing$free[slides[timing$free]]
    text <- c(
      "The curves say nothing of the ages of nodes at which no measured",
      "lines part, which are placed midway:",
      toString(idle, 60L)
    )
  } else {
    idle <- union(
      timing$free[slides[timing$free]],
      if (!pinned) rooting_branches(timing, design)
    )
    text <- c(
      "The curves do not say where the root, or a node at which no",
      "measured lines part, lies along its path. Only the lengths of",
      "whole paths are estimated there."
    )
  }
  problem$timing$idle <- idle
  if (length(idle) > 0L) with_note(problem, "idle", text) else problem
}

# The stem above the first split, and one of the two branches below it.
rooting_branches <- function(timing, design) {
  firm <- timing$upward[(design$measured | design$lines > 1L)[timing$upward]]
  top <- firm[length(firm)]
  forks <- !design$measured[top] && design$lines[top] == 2L
  c(setdiff(top, timing$root), if (forks) firm[length(firm) - 1L])
}

# Idle ages, moved off the neighbours that pushed them along.
centred_idle <- function(timing) {
  times <- timing$times
  if (timing$type == "free" || length(timing$idle) == 0L) {
    return(times)
  }
  idle <- timing$upward[timing$upward %in% timing$idle]
  pairs <- seq_along(timing$older)
  below <- split(pairs, factor(timing$older, idle))
  above <- split(pairs, factor(timing$younger, idle))
  for (k in c(seq_along(idle), rev(seq_along(idle)))) {
    if (length(above[[k]]) == 0L) {
      next
    }
    times[idle[k]] <- (max(times[timing$younger[below[[k]]]]) +
      min(times[timing$older[above[[k]]]])) /
      2
  }
  times
}
