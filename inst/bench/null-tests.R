# How often pgp_test_effects() and pgp_test_signal() reject at the 5% level, and
# how often the pointwise 95% bands of the effects cover zero when that is true.
# Arguments: the number of runs, and a pattern that picks the cases.
source("inst/bench/common.R")
arguments <- script_arguments(500, "")
runs <- as.integer(arguments[1])
pattern <- arguments[2]

# Covariates that have nothing to do with the curves.
null_covariates <- function(tree) {
  height <- max(ape::node.depth.edgelength(tree))
  jump <- function(state, length, height) {
    if (rexp(1) < 1.5 * length / height) sample(3, 1) else state
  }
  repeat {
    diet <- factor(ape::rTraitCont(tree, jump, root.value = 1, height = height))
    if (nlevels(diet) == 3 && min(table(diet)) >= 2) break
  }
  mass <- ape::rTraitCont(tree, sigma = height^-0.5)
  linked <- mass + ape::rTraitCont(tree, sigma = height^-0.5)
  data.frame(diet, mass, linked, random = rnorm(length(diet)))
}

simulated <- function(tips, sigma = 1, specific = 0.3, missing = 0) {
  function() {
    tree <- yule_tree(tips)
    x <- seq(0, 1, length.out = 20)
    model <- pgp_model(
      kernel_matern(sigma, 0.15, nu = 5 / 2),
      process_ou(0.8),
      specific = specific,
      noise = 0.1
    )
    y <- as.matrix(pgp_simulate(tree, x, model))
    y[sample(length(y), missing * length(y))] <- NA
    list(curves = y, tree = tree)
  }
}

real <- function(name, every = 1, shuffled = FALSE) {
  function() {
    case <- real_data(name)
    y <- as.matrix(case$curves)
    if (shuffled) {
      rownames(y) <- sample(rownames(y))
    }
    list(curves = y[, seq(1, ncol(y), every)], tree = case$tree)
  }
}

# The curves truly depend on `mass` by `slope` times a bump.
fit_case <- function(make, mean, slope) {
  case <- make()
  data <- null_covariates(case$tree)
  bump <- sin(seq(0, pi, length.out = ncol(case$curves)))
  y <- case$curves + slope * outer(data[rownames(case$curves), "mass"], bump)
  pgp_fit(y, case$tree, pgp_model(mean = mean), if (mean != ~1) data)
}

# Tests the formula's last term.
effect <- function(make, mean, slope = 0) {
  function() {
    fit <- fit_case(make, mean, slope)
    bands <- pgp_effects(fit)
    rows <- bands$term == tail(bands$term, 1)
    c(
      pgp_test_effects(fit, tail(bands$term, 1), n_draws = 199)$p_value,
      mean(bands$lower[rows, ] < 0 & bands$upper[rows, ] > 0)
    )
  }
}

signal <- function(make, mean = ~1, slope = 0) {
  function() {
    c(pgp_test_signal(fit_case(make, mean, slope), n_draws = 199)$p_value, NA)
  }
}

independent <- function(tips, ...) simulated(tips, 1e-8, 1, ...)
cases <- list(
  "effect, 12 taxa, factor" = effect(simulated(12), ~diet),
  "effect, 32 taxa, number" = effect(simulated(32), ~mass),
  "effect, 32 taxa, beside a linked cause" = effect(
    simulated(32),
    ~ mass + linked,
    1
  ),
  "effect, mandibles, factor" = effect(real("bat_mandible"), ~diet),
  "effect, mandibles, number" = effect(real("bat_mandible"), ~mass),
  "effect, plants, number" = effect(real("plant_spectra", 10), ~mass),
  "effect, plants, not heritable" = effect(real("plant_spectra", 10), ~random),
  "effect, 16 taxa, gaps" = effect(simulated(16, missing = 0.2), ~mass),
  "signal, 12 taxa" = signal(independent(12)),
  "signal, 32 taxa" = signal(independent(32)),
  "signal, 32 taxa, heritable cause" = signal(independent(32), ~mass, 1),
  "signal, mandibles, shuffled" = signal(real("bat_mandible", shuffled = TRUE)),
  "power of effect, 32 taxa" = effect(simulated(32), ~mass, 1),
  "power of signal, 32 taxa" = signal(simulated(32, 0.5, 0.87))
)
for (name in grep(pattern, names(cases), value = TRUE)) {
  set.seed(match(name, names(cases)))
  time <- system.time(results <- replicate(runs, cases[[name]]()))
  cat(sprintf(
    "%-40s rejects %4.1f%%, covers %4.1f%% (%.0f s)\n",
    name,
    100 * mean(results[1, ] <= 0.05),
    100 * mean(results[2, ]),
    time[["user.self"]]
  ))
}
