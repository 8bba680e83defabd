# Where search_peaks() sends its scouts. Each function gives a list of them.

# Fine wiggles can pass for noise under a long lambda, or the reverse. That is
# ruled out only where lambda is well determined and above the spacing of x, the
# kernel is rough, and the noise found is near what neighbouring points gave the
# `start`.
noise_scouts <- function(objective, best, start, problem, doubt) {
  noise <- unname(c(start["noise"], best$point["noise"]))
  low <- isTRUE(noise[2L] < noise[1L] / 10)
  high <- isTRUE(noise[2L] > 2 * noise[1L])
  vague <- isTRUE(doubt["lambda"] > 0.15) || is_scant(problem)
  fine <- isTRUE(best$values["lambda"] < stats::median(diff(problem$x)))
  open <- any(vague, fine, is_smooth(problem$model$kernel))
  if (!any(open, low, high)) {
    return(NULL)
  }
  if (!"lambda" %in% names(start)) {
    return(list(
      new_scout(start, c(noise = 0)),
      new_scout(best$point, c(noise = noise[2L] / 30)),
      new_scout(start, c(noise = min(30 * noise[2L], 0.9))),
      new_scout(start, c(noise = 0.9), sigma = -3)
    ))
  }
  c(
    trade_scouts(best, start, noise, low || open, open),
    if (is_smooth(problem$model$kernel)) neighbour_scouts(best$point),
    if (vague) distant_scouts(objective, best, start, max(noise))
  )
}

# Less noise under a shorter lambda and, if `longer`, the reverse. An `open`
# question gets more of them.
trade_scouts <- function(best, start, noise, longer, open) {
  lambda <- best$point[["lambda"]]
  at <- function(shift, noise) {
    new_scout(start, c(lambda = lambda + shift), noise = noise)
  }
  c(
    list(
      new_scout(start, c(lambda = lambda - 1, noise = 0)),
      at(-0.5, min(noise) / 30)
    ),
    if (longer) {
      list(at(0.6, max(noise)), new_scout(best$point, c(noise = 0)))
    },
    if (open) {
      list(
        new_scout(best$point, c(noise = 0), lambda = lambda - 0.3),
        at(-1.2, min(noise) / 30),
        at(-2, min(noise) / 100)
      )
    }
  )
}

# The next peak to each side, where one mode more or fewer is signal.
neighbour_scouts <- function(point) {
  lapply(c(-1, 1), function(side) {
    new_scout(
      point,
      c(lambda = point[["lambda"]] + 0.2 * side),
      noise = unname(point["noise"]) * 5^side
    )
  })
}

distant_scouts <- function(objective, best, start, noise) {
  list(
    new_scout(start, c(noise = 0), lambda = objective$lower[["lambda"]] + 2.5),
    new_scout(start, c(noise = 0)),
    new_scout(start, c(lambda = best$point[["lambda"]] + 1.6), noise = noise)
  )
}

# Wiggles that replicates share are no noise, however fine. If the noise found
# is well above theirs, a lambda near the spacing of x may fit the wiggles.
replicate_scouts <- function(best, start, problem) {
  share <- repeat_variance(problem) / best$values[["noise"]]^2
  if (!all(c("lambda", "noise") %in% names(start)) || share > 0.5) {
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
    lapply(rates[1:4], function(mu) {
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

# Without a mean curve, a slow process can stand in for one, and leave the rest
# of the variation specific.
mean_scouts <- function(best, problem) {
  free <- all(c("mu", "specific") %in% names(best$point))
  if (free && ncol(problem$design) == 0L) {
    list(new_scout(best$point, c(mu = 0), specific = 0.9999))
  }
}

# With no noise to blur them, close relatives can make a narrow peak where
# specific is next to zero.
exact_scouts <- function(best) {
  if (isTRUE(best$point["noise"] == 0 & best$point["specific"] > 0)) {
    list(new_scout(best$point, c(specific = 0), patient = TRUE))
  }
}

# The one close pair among few taxa can hold specific at zero, when the others
# would have a peak well above it.
specific_scouts <- function(best, problem) {
  if (isTRUE(best$point["specific"] == 0) && length(problem$measured) <= 12L) {
    list(new_scout(best$point, c(specific = 0.2)))
  }
}

# A shift can be small or large, and vary quickly or slowly along x.
warp_scouts <- function(best, start) {
  from <- function(point, warp) {
    grid <- expand.grid(warp = warp, warp_lambda = c(-4, -2, 0, 4))
    apply(grid, 1L, new_scout, point = point, simplify = FALSE)
  }
  c(from(best$point, c(-4, -2, -0.5)), from(start, 0.5))
}
