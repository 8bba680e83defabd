# What random-fits.R compares a fit with: plain climbs from random starts.
internal <- asNamespace("evocurve")

# Anywhere that a peak has a chance to be, in the optimiser's coordinates.
random_start <- function(coordinates) {
  share <- function() if (runif(1) < 0.5) runif(1) else 10^runif(1, -7, 0)
  point <- c(
    sigma = runif(1, -4, 3),
    specific = share(),
    within = share(),
    noise = share(),
    lambda = runif(1, max(coordinates$lower["lambda"], -6, na.rm = TRUE), 3),
    mu = runif(1, 0, min(coordinates$upper["mu"], 20, na.rm = TRUE)),
    warp = runif(1, -6, 0),
    warp_lambda = runif(1, -3, 2)
  )
  pmin(pmax(point[coordinates$free], coordinates$lower), coordinates$upper)
}

# The parameters at the highest of the peaks that `starts` plain climbs reach.
best_of_starts <- function(fit, starts = 20) {
  engine <- internal$local_engine(internal$fit_to_problem(fit))
  objective <- internal$new_objective(engine, fit$coordinates, fit$method)
  peaks <- lapply(seq_len(starts), function(i) {
    state <- internal$first_state(objective, random_start(fit$coordinates))
    internal$maximise(objective, state, fit$control)
  })
  peaks[[which.max(vapply(peaks, `[[`, 0, "loglik"))]]$values
}

# How far the fit is below them. `file` keeps them for another run.
shortfall <- function(fit, file) {
  if (length(fit$estimated) == 0) {
    return(0)
  }
  if (!file.exists(file)) {
    saveRDS(best_of_starts(fit), file)
  }
  engine <- internal$local_engine(internal$fit_to_problem(fit))
  best <- internal$engine_score(engine, readRDS(file), fit$method, FALSE)
  best$loglik - fit$loglik
}
