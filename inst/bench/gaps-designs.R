# CPU seconds for the fit and all ancestors of other designs with gaps, and for
# the verbs on such a fit. Usage: Rscript <this file> [name ...], with names
# from `designs`, or "verbs". All of it takes about a minute and a half.
source("inst/bench/common.R")

# The standard simulation as a long table, less a share of its rows.
gappy <- function(tips, points, share, reshape = identity) {
  data <- standard_simulation(tips, points, 5)
  tree <- reshape(data$tree)
  long <- as.data.frame(pgp_simulate(tree, data$x, data$truth))
  list(curves = thin(long, share), tree = tree)
}

thin <- function(long, share) {
  long[-sample(nrow(long), max(share * nrow(long), 1)), ]
}

shaped <- function(shape) {
  function(tree) ape::compute.brlen(ape::stree(ape::Ntip(tree), shape))
}

# Three curves for each taxon, told apart by `column` if it is given.
tripled <- function(column = NULL, share = 0.05) {
  data <- gappy(500, 50, share)
  copies <- lapply(c("a", "b", "c"), function(name) {
    copy <- data$curves
    copy$y <- copy$y + rnorm(nrow(copy), sd = 0.1)
    copy[column] <- name
    copy
  })
  data$curves <- do.call(rbind, copies)
  data
}

real <- function(name, share = NULL) {
  data <- real_data(name)
  if (!is.null(share)) {
    data$curves <- thin(as.data.frame(data$curves), share)
  }
  data
}

designs <- list(
  one_cell = function() gappy(1000, 100, 0),
  one_percent = function() gappy(1000, 100, 0.01),
  half = function() gappy(1000, 50, 0.5),
  long = function() gappy(20, 600, 0.02),
  many = function() gappy(10000, 30, 0.02),
  comb = function() gappy(1000, 50, 0.1, shaped("left")),
  star = function() gappy(1000, 50, 0.1, shaped("star")),
  repeats = function() tripled(),
  individuals = function() tripled("individual"),
  channels = function() tripled("channel"),
  errors = function() {
    data <- gappy(1000, 50, 0.1)
    data$curves$se <- runif(nrow(data$curves), 0, 0.1)
    data
  },
  covariate = function() {
    data <- gappy(1000, 50, 0.1)
    data$model <- pgp_model(mean = ~mass)
    data$data <- data.frame(mass = rnorm(1000), row.names = data$tree$tip.label)
    data
  },
  few_own_x = function() {
    data <- gappy(100, 10, 0)
    data$curves$x <- data$curves$x + runif(nrow(data$curves), 0, 0.1)
    data
  },
  bacteria = function() real("bacteria_thermal"),
  spine = function() real("amniote_spine"),
  birds = function() real("bird_audiograms"),
  plants = function() real("plant_spectra", 0.001)
)

time_design <- function(name) {
  data <- designs[[name]]()
  fit <- NULL
  fitting <- cpu_time(function() fit <<- do.call(pgp_fit, data))
  cat(sprintf(
    "%s, by %s: fit %.3g s, ancestors %.3g s\n",
    name,
    fit$problem$route,
    fitting,
    cpu_time(function() pgp_ancestors(fit))
  ))
}

time_verbs <- function() {
  data <- gappy(300, 40, 0.1)
  fit <- do.call(pgp_fit, data)
  verbs <- alist(
    pgp_fit(data$curves, data$tree),
    pgp_loo(fit),
    pgp_draws(fit),
    vcov(fit),
    confint(fit),
    pgp_fit(data$curves, data$tree, branches = "clock"),
    pgp_search(real_data("amniote_spine")$curves)
  )
  for (verb in verbs) {
    cat(sprintf("%s: %.3g s\n", deparse(verb), cpu_time(function() eval(verb))))
  }
}

asked <- commandArgs(trailingOnly = TRUE)
for (name in if (length(asked) > 0) asked else c(names(designs), "verbs")) {
  if (name == "verbs") time_verbs() else time_design(name)
}
