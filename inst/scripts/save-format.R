# Saves one of each kind of result, as the installed evocurve makes it, with
# what it answers. Later versions are tested on that file, so run this once for
# each format, when it is released. All the curves are simulated.
# From the top of the source folder: Rscript inst/scripts/save-format.R

library(evocurve)
source(file.path("tests", "testthat", "helper-saved.R"))

set.seed(1)
tree <- ape::rcoal(8)
x <- 0:7 / 7
truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), 0.2, noise = 0.1)
draw <- function(tree, x, model = truth) {
  round(as.matrix(pgp_simulate(tree, x, model)), 3)
}
y <- draw(tree, x) * rep(1 + x, each = 8)
long <- data.frame(taxon = rownames(y), x = rep(x, each = 8), y = c(y))
twice <- function(column, other) {
  both <- rbind(long, replace(long, "y", list(round(other, 3))))
  replace(both, column, list(rep(c("a", "b"), each = nrow(long))))
}
data <- data.frame(taxon = tree$tip.label, mass = 1:8, diet = c("fish", "leaf"))
regression <- pgp_model(mean = ~ log(mass) + diet)
exact <- pgp_model(amplitude = 1)
trees <- c(tree, ape::compute.brlen(tree))

# Many taxa whose curves are smoother than the kernel.
large <- ape::rcoal(200)
smooth <- pgp_model(kernel_se(1, 0.3), process_ou(0.8), 0, noise = 0.02)
smooth <- draw(large, 0:19 / 19, smooth)

objects <- list(
  complete = pgp_fit(y, tree),
  exact = pgp_fit(y, tree, exact),
  gaps = pgp_fit(replace(y, c(3, 20, 41), NA), tree),
  own_grids = pgp_fit(transform(long, x = x + 1:8 / 100), tree),
  individuals = pgp_fit(twice("individual", long$y + rnorm(64, 0, 0.2)), tree),
  se = pgp_fit(transform(long, se = 1:4 / 20), tree),
  channels = pgp_fit(twice("channel", c(draw(tree, x))), tree),
  covariates = pgp_fit(y, tree, regression, data),
  clock = pgp_fit(y, tree, branches = "clock"),
  free = pgp_fit(y, tree, branches = "free"),
  no_tree = pgp_fit(y, NULL),
  kerr = pgp_fit(y, tree, kerr_model()),
  broad = pgp_fit(smooth, large, pgp_model(kernel_matern(nu = 1 / 2))),
  search = pgp_search(y[1:5, ], starts = 1),
  sample = pgp_fit(y, trees),
  components = pgp_components(y, tree, 2, "pca")
)

# Knots, slips, families and regimes.
wide <- pgp_model(kernel_se(1, 0.3), process_ou(1), 0.2, noise = 0.1)
wide <- draw(tree, 0:99 / 99, wide)
slipped <- replace(y, c(20, 43), c(-999, 9))
slipped[2, ] <- 100 * slipped[2, ]
counts <- replace(long, "y", list(rbinom(64, 20, plogis(c(y)))))
by_diet <- function(...) pgp_fit(y, tree, pgp_model(...), data)
objects <- c(
  objects,
  list(
    knots = pgp_fit(wide, tree),
    knots_gaps = pgp_fit(replace(wide, 8 * 80:100, NA), tree),
    slips = pgp_fit(slipped, tree),
    positive = pgp_fit(exp(y), tree, pgp_model(family = "positive")),
    zeros = pgp_fit(pmax(y + 1, 0), tree, pgp_model(family = "positive")),
    binomial = pgp_fit(cbind(counts, trials = 20), tree),
    poisson = pgp_fit(counts, tree, pgp_model(family = "poisson")),
    rates = by_diet(rate = ~diet),
    optima = by_diet(optimum = ~diet)
  )
)

# Limits, running totals, shapes, channels on their own x, studies and features.
studies <- twice("individual", long$y + rnorm(64, 0.5, 0.2))
studies$dose <- rep(c(0, 1, 0, 2), 32) + (studies$individual == "b")
studies$study <- c(rep(1:4, 16), rep(4:1, each = 2, 8))
in_studies <- pgp_model(mean = ~ (dose | taxon) + (1 | study))
limited <- cbind(long, censored = ifelse(long$y < -1, "<", ""))
limited$y <- pmax(limited$y, -1)
totals <- transform(long, y = ave(rpois(64, 4), taxon, FUN = cumsum))
recounted <- pgp_model(family = "poisson", running = TRUE)
apart <- twice("channel", c(draw(tree, x)))
apart$x <- apart$x + 0.05 * (apart$channel == "b")
objects <- c(
  objects,
  list(
    censored = pgp_fit(limited, tree),
    running = pgp_fit(totals, tree, recounted),
    peaked = pgp_fit(y, tree, pgp_model(shape = "peaked")),
    channels_apart = pgp_fit(apart, tree),
    studies = pgp_fit(studies, tree, in_studies),
    features = pgp_features(objects$complete, n_draws = 10)
  )
)

resumed <- c("complete", "exact", "clock")
paths <- stats::setNames(tempfile(resumed), resumed)
posteriors <- Map(saved_run, objects[resumed], paths)
objects[paste0(resumed, "_posterior")] <- posteriors
suppressWarnings({
  objects$tree_posterior <- pgp_mcmc(objects$clock, TRUE, list(), 2, 10, 20)
  objects$marginal <- pgp_marginal_likelihood(posteriors$complete, runs = 50)
})

saved <- list(
  objects = objects,
  answers = lapply(objects, saved_answers),
  draws = lapply(objects, saved_draws),
  checkpoints = lapply(paths, readBin, "raw", 1e7),
  topologies = pgp_topologies(y[1:3, ], kerr_model(mu = 1))
)
name <- sprintf("format-%d.rds", objects$complete$format)
saveRDS(saved, file.path("tests", "testthat", "saved", name), compress = "xz")
