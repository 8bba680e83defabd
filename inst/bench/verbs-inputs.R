# What the jobs of verbs.R work on.

star_tree <- function(tips) {
  dated_tree(c(rep(tips + 1, tips), NA), c(double(tips), 1))
}

# As in a heap, the parent of node k is k %/% 2.
balanced_tree <- function(tips) {
  inner <- seq_len(tips - 1)
  above <- c(tips:(2 * tips - 1), NA, inner[-1]) %/% 2
  dated_tree(tips + above, c(double(tips), log2(tips / inner)))
}

saved <- function(table, ...) {
  file <- tempfile(fileext = ".csv")
  data.table::fwrite(table, file, ...)
  file
}

# Each taxon is read at two doses, in one of 20 studies.
in_studies <- function(long) {
  long <- merge(long, data.frame(dose = 0:1))
  study <- sample(20, nrow(long), replace = TRUE)[match(long$taxon, long$taxon)]
  long$y <- long$y + long$dose + rnorm(20)[study] + rnorm(long$y, sd = 0.1)
  cbind(long, study = factor(study))
}

burst <- function(s, t, mu) -mu * expm1(-pmin(s, t) / mu)

# Each is made when it is first needed, and a group of jobs may replace any.
# One that is named `loo` has the class `pgp_loo`, and so on.
recipes <- alist(
  points = 50,
  tree = yule_tree(tips),
  x = seq(0, 1, length.out = points),
  kernel = kernel_matern(1, 0.15),
  process = process_ou(0.8),
  truth = pgp_model(kernel, process, specific = 0.3, noise = 0.1),
  model = pgp_model(),
  individuals = NULL,
  simulated = pgp_simulate(tree, x, truth, individuals = individuals),
  curves = simulated,
  y = as.matrix(simulated),
  long = as.data.frame(simulated),
  wide = data.frame(taxon = rownames(y), y, check.names = FALSE),
  two_channels = as_curves(rbind(
    cbind(long, channel = "a"),
    cbind(as.data.frame(pgp_simulate(tree, x, truth)), channel = "b")
  )),
  long_file = saved(long),
  wide_file = saved(wide),
  quoted_file = saved(long, sep = ";", dec = ",", quote = TRUE, eol = "\r\n"),
  traits = data.frame(
    taxon = tree$tip.label,
    mass = rnorm(tips),
    diet = sample(c("fruit", "seeds", "insects"), tips, replace = TRUE)
  ),
  data = NULL,
  fit = pgp_fit(curves, tree, model, data),
  summary.fit = summary(fit),
  brownian = pgp_fit(curves, tree, pgp_model(process = process_bm())),
  prediction = pgp_ancestors(fit),
  loo = pgp_loo(fit),
  profile = stats::profile(fit, "mu"),
  draws = pgp_draws(fit, seq_len(tips / 100)),
  check = pgp_check(fit, nsim = 5),
  path = pgp_path(fit, "t1"),
  effects = pgp_effects(fit),
  stranger = rbind(new = y[1, ] + rnorm(points, sd = 0.3)),
  placement = pgp_place(fit, stranger),
  basis = rbind(dnorm(x, 0.3, 0.1), dnorm(x, 0.6, 0.15), x),
  rates = data.frame(sigma = c(2, 1, 3), mu = c(3, 0.3, 1), specific = 0.2),
  mixed = pgp_simulate_components(tree, x, basis, rates, noise = 0.05),
  components = pgp_components(mixed, tree),
  trees = c(tree, `[[<-`(tree, "edge.length", sqrt(tree$edge.length))),
  fits = pgp_fit(curves, trees),
  prior = prior_gamma(1),
  priors = pgp_priors(fit),
  mcmc = pgp_mcmc(fit, chains = 2, draws = 100, warmup = 100),
  marginal = pgp_marginal_likelihood(mcmc),
  found = pgp_search(curves),
  support = pgp_support(found, replicates = 10),
  topologies = pgp_topologies(curves[1:4, ])
)

inputs_for <- function(tips, replaced) {
  inputs <- list2env(list(tips = tips), parent = globalenv())
  recipes[names(replaced)] <- replaced
  for (name in names(recipes)) {
    do.call(delayedAssign, list(name, recipes[[name]], inputs, inputs))
  }
  inputs
}
