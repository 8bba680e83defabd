# When a kernel is rougher or smoother than the curves, the likelihood bends mu
# to mend their fine detail. Ancestors depend on the broad shape instead, and
# with hundreds of taxa that bias outweighs the sampling error. So a fit whose
# amplitude is estimated fits sigma, mu and specific again on positions about
# lambda apart, where the kernel's smoothness no longer matters. If that is
# clearly better there, predictions use it.
#
# Returns the `values` and the `optimum` to predict with, or NULL.
broad_estimate <- function(problem, fit) {
  count <- broad_positions(problem, fit)
  if (count >= length(problem$x) / 2) {
    return(NULL)
  }
  engine <- local_engine(thinned(problem, count))
  objective <- new_objective(engine, fit$coordinates, fit$method)
  point <- fit$optimum$point
  held <- !names(point) %in% c("sigma", "mu", "specific")
  objective$lower[held] <- objective$upper[held] <- point[held]
  start <- objective$evaluate(point)
  if (!is.finite(start$loglik)) {
    return(NULL)
  }
  best <- maximise(objective, start, pgp_control(tolerance = 0.01))
  # The 5% point of the likelihood ratio for three parameters.
  if (best$loglik - start$loglik < 3.9) {
    return(NULL)
  }
  information <- best$information
  diag(information)[held] <- diag(information + fit$optimum$information)[held]
  list(
    values = best$values,
    optimum = list(point = best$point, information = information)
  )
}

# How many positions to keep: all of them, where there is nothing to gain.
broad_positions <- function(problem, fit) {
  applies <- length(problem$measured) >= 200L &&
    on_grid_route(problem) &&
    "mu" %in% fit$estimated &&
    all(fit$estimated %in% names(engine_defaults))
  if (!applies) {
    return(length(problem$x))
  }
  clamp(diff(range(problem$x)) %/% fit$values[["lambda"]] + 1, 3, 16)
}

# The fit with the parameters that it predicts with.
for_prediction <- function(fit) {
  fit[names(fit$broad)] <- fit$broad
  fit
}

describe_broad <- function(fit) {
  if (is.null(fit$broad)) {
    return(NULL)
  }
  ratio <- log(2) * fit$broad$values[["mu"]] / fit$problem$height
  paste(
    "The kernel does not suit the curves' fine detail, which biases the",
    "estimates. Their broad shape alone gives a half-life of",
    format_number(ratio, 2L),
    "times the tree's height, and predictions use that. Try another kernel."
  )
}
