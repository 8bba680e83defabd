# Fits of kernel models to random trees, designs and units. Each must give no
# error, no warning and no NaN, and end within 0.01 of the best log-likelihood
# that 20 random starts reach.
#
# Usage: Rscript inst/bench/random-fits.R [first seed] [last seed] [cache]
# Seeds 1 to 2,000 take about six minutes. `cache` is a folder that keeps each
# case's best start, which makes a second run three times as quick.
source("inst/bench/common.R")
source("inst/bench/random-cases.R")
source("inst/bench/random-starts.R")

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
    replace(row, "gap", shortfall(fit, file)) # nolint: object_usage_linter.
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
