# Default fits to random trees, designs, models and units. Each must give no
# error, no warning and no NaN, and end within 0.01 of the best log-likelihood
# that 20 random starts reach.
#
# Usage: Rscript inst/bench/random-fits.R [first seed] [last seed] [cache]
# Seeds 1 to 2,000 take about six minutes. `cache` is a folder that keeps each
# case's best start, which makes a second run three times as quick.
source("inst/bench/common.R")
source("inst/bench/random-cases.R")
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
    if (is.finite(state$loglik)) {
      state <- internal$maximise(objective, state, fit$control)
    }
    state
  })
  peaks[[which.max(vapply(peaks, `[[`, 0, "loglik"))]]$values
}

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

check_finite <- function(fit) {
  ancestors <- pgp_ancestors(fit)
  stopifnot(
    is.finite(c(logLik(fit), coef(fit))),
    is.finite(unlist(ancestors[c("mean", "sd", "lower", "upper")])),
    !is.nan(unlist(summary(fit)$coefficients))
  )
}

run_case <- function(seed, cache) {
  case <- random_case(seed) # nolint: object_usage_linter.
  file <- file.path(cache, rlang::hash(case$arguments[[1]]$y))
  row <- data.frame(seed, case$about, gap = NA, fault = "")
  unless_faulty(row, {
    fit <- do.call(pgp_fit, case$arguments)
    check_finite(fit)
    replace(row, "gap", shortfall(fit, file))
  })
}

results <- run_cases(run_case, 2000)
short <- results$gap > 0.01 & !is.na(results$gap)
faulty <- nzchar(results$fault)
if (any(short | faulty)) {
  print(results[short | faulty, ], digits = 3, row.names = FALSE, width = 200)
}
cat(sprintf(
  "%d fits: %d faults, %d over 0.01 short (worst %.2g), %d over 0.01 ahead\n",
  nrow(results),
  sum(faulty),
  sum(short),
  max(results$gap, na.rm = TRUE),
  sum(results$gap < -0.01, na.rm = TRUE)
))
