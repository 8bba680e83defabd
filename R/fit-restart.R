# The likelihood can have several peaks, but only in situations that show at the
# first. Scouts (see optimise-peaks.R) are sent out just there, and again from
# each higher peak. `start` is the point that the data suggested. Returns the
# `best` state, and the best with `no_signal`.
search_peaks <- function(objective, best, start, problem, control) {
  if (warp_in_doubt(objective, best, problem)) {
    best <- best_without_warp(objective, best, start, problem, control)
  }
  repeat {
    before <- best$loglik
    no_signal <- fit_without_signal(objective, best, control)
    if (isTRUE(no_signal$loglik > best$loglik)) {
      best <- maximise(objective, no_signal, control)
    }
    weak <- is_scant(problem) ||
      mu_sets_share(best) ||
      isTRUE(best$loglik - no_signal$loglik < 10) ||
      signal_in_twins(objective, best, problem)
    doubt <- doubts(best, problem)
    scouts <- c(
      replicate_scouts(best, start, problem),
      noise_scouts(objective, best, start, problem, doubt),
      if (isTRUE(doubt["lambda"] > 0.3)) length_scouts(objective, start),
      mean_scouts(best, problem),
      exact_scouts(best),
      specific_scouts(best, problem),
      if (weak) tree_scouts(objective, best, start),
      if (warp_in_doubt(objective, best, problem)) warp_scouts(best, start)
    )
    best <- best_from(scouts, objective, best, control)
    if (best$loglik < before + 0.005) {
      return(list(best = best, no_signal = no_signal))
    }
  }
}

# With so few points, standard errors are no guide to other peaks.
is_scant <- function(problem) {
  length(problem$curves$y) <= 100L
}

# With sigma given, mu also sets how much of the variation is heritable, and
# specific can make up the rest.
mu_sets_share <- function(best) {
  free <- names(best$point)
  all(c("mu", "specific") %in% free) && !"sigma" %in% free
}

# Taxa with no time between them stay alike however short mu is. Whether that is
# about all the signal that there is.
signal_in_twins <- function(objective, best, problem) {
  if (
    !"mu" %in% names(best$point) ||
      all(problem$phylo$edge.length > 1e-6 * problem$height)
  ) {
    return(FALSE)
  }
  point <- replace(best$point, "mu", objective$upper[["mu"]])
  objective$evaluate(point, FALSE)$loglik > best$loglik - 30
}

# How far each coordinate is in doubt: its standard error, if that can be
# trusted.
doubts <- function(state, problem) {
  clamp(coordinate_errors(state), 0.25 * is_scant(problem), Inf)
}

search_length_scales <- function(objective, best, start, problem, control) {
  if (!"noise" %in% names(start)) {
    return(best)
  }
  scouts <- c(
    replicate_scouts(best, start, problem),
    noise_scouts(objective, best, start, problem, doubts(best, problem))
  )
  best_from(scouts, objective, best, control)
}

warp_in_doubt <- function(objective, best, problem) {
  isTRUE(objective$lower["warp"] < objective$upper["warp"]) &&
    doubts(best, problem)[["warp"]] > 0.2
}

# The plain kernel is the warped one without a shift, so it must never fit
# better. The search for its peaks is the one that its own fit would make.
best_without_warp <- function(objective, best, start, problem, control) {
  plain <- holding(objective, objective$lower["warp"])
  state <- first_state(plain, clamp(start, plain$lower, plain$upper))
  if (!is.finite(state$loglik)) {
    return(best)
  }
  state <- maximise(plain, state, control)
  state <- search_peaks(plain, state, start, problem, control)$best
  if (state$loglik > best$loglik) maximise(objective, state, control) else best
}

# The best fit in which relatives are no more alike than any two taxa, or NULL
# if the model has none or it is plainly far worse than `best`.
fit_without_signal <- function(objective, best, control) {
  pinned <- objective$upper[intersect(
    c(if (objective$shares) "specific", "mu"),
    names(best$point)
  )]
  if (length(pinned) == 0L) {
    return(NULL)
  }
  point <- replace(best$point, names(pinned), pinned)
  if (objective$evaluate(point, FALSE)$loglik < best$loglik - 30) {
    return(NULL)
  }
  maximise(holding(objective, pinned), objective$evaluate(point), control)
}
