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
    weak <- is_scant(problem) || isTRUE(best$loglik - no_signal$loglik < 10)
    doubt <- doubts(best, problem)
    scouts <- c(
      noise_scouts(objective, best, start, problem, doubt),
      if (isTRUE(doubt["lambda"] > 0.3)) length_scouts(objective, start),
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

# How far each coordinate is in doubt: its standard error, if that can be
# trusted.
doubts <- function(state, problem) {
  clamp(coordinate_errors(state), 0.25 * is_scant(problem), Inf)
}

search_length_scales <- function(objective, best, start, problem, control) {
  if (!"noise" %in% names(start)) {
    return(best)
  }
  scouts <- noise_scouts(objective, best, start, problem, doubts(best, problem))
  best_from(scouts, objective, best, control)
}

# Fine wiggles can pass for noise under a long lambda, or the reverse. That is
# ruled out only where lambda is well determined, the kernel is rough, and the
# noise found is near what neighbouring points gave the `start`.
noise_scouts <- function(objective, best, start, problem, doubt) {
  if (!"lambda" %in% names(start)) {
    return(NULL)
  }
  lambda <- best$point[["lambda"]]
  noise <- unname(c(start["noise"], best$point["noise"]))
  low <- isTRUE(noise[2L] < noise[1L] / 10)
  high <- isTRUE(noise[2L] > 2 * noise[1L])
  at <- function(shift, noise) {
    new_scout(start, c(lambda = lambda + shift), noise = noise)
  }
  exact <- function(point, lambda) {
    new_scout(point, c(noise = 0), lambda = lambda)
  }
  vague <- doubt[["lambda"]] > 0.15
  open <- vague || is_smooth(problem$model$kernel)
  c(
    replicate_scouts(best, start, problem),
    if (open || low || high) {
      list(
        new_scout(start, c(lambda = lambda - 1, noise = 0)),
        at(-0.5, min(noise) / 30)
      )
    },
    if (open || low) list(at(0.6, max(noise))),
    if (open) list(exact(best$point, lambda - 0.3), at(-1.2, min(noise) / 30)),
    if (vague) {
      list(
        exact(start, objective$lower[["lambda"]] + 2.5),
        exact(start, start[["lambda"]]),
        at(1.6, max(noise))
      )
    }
  )
}

# Wiggles that replicates share are no noise, however fine. If the noise found is
# well above what replicates show, a lambda near the spacing of x may fit them.
replicate_scouts <- function(best, start, problem) {
  share <- repeat_variance(problem) / best$values[["noise"]]^2
  if (!"noise" %in% names(start) || share > 0.5) {
    return(NULL)
  }
  spacing <- stats::median(diff(problem$x)) / best$values[["lambda"]]
  patient <- !has_individuals(problem)
  noise <- max(share, 1e-3) * best$point[["noise"]]
  lapply(best$point[["lambda"]] + log(c(1.2, 4) * spacing), function(lambda) {
    new_scout(start, c(lambda = lambda), noise = noise, patient = patient)
  })
}

# Whether a kernel's spectrum falls so fast that each mode is either all signal
# or all noise. Every split between them can then be a peak.
is_smooth <- function(kernel) {
  !kernel$markov && !isTRUE(kernel$planar$markov)
}

# Where lambda is poorly determined, a faint smooth term can fit at any length
# scale, and be inherited either for long or hardly at all.
length_scouts <- function(objective, start) {
  lambdas <- c(
    seq(objective$lower[["lambda"]] + 1.5, 0.7, length.out = 6L),
    objective$upper[["lambda"]]
  )
  faint <- c(sigma = unname(start["sigma"]) - 2, noise = 0.7)
  brief <- 0.6 * unname(objective$upper["mu"])
  c(
    lapply(lambdas, function(lambda) {
      new_scout(start, c(lambda = lambda, mu = 0, specific = 0), faint)
    }),
    lapply(lambdas, function(lambda) {
      new_scout(start, c(lambda = lambda, mu = brief), specific = 0.5, faint)
    })
  )
}

# A weak signal can be a small share that is inherited for long, or a large one
# that is soon forgotten. Individuals can take up either.
tree_scouts <- function(objective, best, start) {
  point <- best$point
  lost <- names(point) == "sigma" & point < start - 4
  point[lost] <- start[lost] - 4
  rates <- unname(objective$upper["mu"]) * c(0, 0.07, 0.2, 0.4, 0.65, 0.85)
  c(
    lapply(rates[c(1L, 3L, 4L)], function(mu) {
      new_scout(point, c(mu = mu), specific = 0.5)
    }),
    lapply(rates[-1L], function(mu) new_scout(point, c(mu = mu, specific = 0))),
    list(
      new_scout(start, c(specific = 0)),
      new_scout(start, c(specific = 0.9))
    ),
    if ("within" %in% names(point)) list(new_scout(point, c(within = 0)))
  )
}

warp_in_doubt <- function(objective, best, problem) {
  isTRUE(objective$lower["warp"] < objective$upper["warp"]) &&
    doubts(best, problem)[["warp"]] > 0.2
}

# A shift can be small or large, and vary quickly or slowly along x.
warp_scouts <- function(best, start) {
  from <- function(point, warp) {
    grid <- expand.grid(warp = warp, warp_lambda = c(-4, -2, 0, 4))
    apply(grid, 1L, new_scout, point = point, simplify = FALSE)
  }
  c(from(best$point, c(-4, -2, -0.5)), from(start, 0.5))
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
