# Seeded random problems for random-fits.R. Each is made in plain units, with a
# tree of height 1 and x between 0 and 1, and then moved to random ones.

pick <- function(values, ...) values[[sample.int(length(values), 1, ...)]]

log_uniform <- function(lower, upper) exp(runif(1, log(lower), log(upper)))

random_tree <- function(shape, tips) {
  with_lengths <- function(tree) ape::compute.brlen(tree, rexp)
  tree <- switch(
    shape,
    yule = yule_tree(tips),
    coalescent = ape::rcoal(tips),
    uneven = ape::rtree(tips),
    comb = with_lengths(ape::stree(tips, "left")),
    star = ape::compute.brlen(ape::stree(tips), pick(list(1, rexp))),
    polytomies = ape::di2multi(ape::rtree(tips), tol = 0.4),
    zeros = ape::rtree(tips)
  )
  if (shape == "zeros") {
    tree$edge.length[sample(2 * tips - 2, ceiling(tips / 3))] <- 0
  }
  tree$root.edge <- 0
  tree$edge.length <- tree$edge.length / max(ape::node.depth.edgelength(tree))
  tree
}

named_kernel <- function(name, ..., period = 1) {
  switch(
    name,
    se = kernel_se(...),
    periodic = kernel_periodic(..., period = period),
    periodic1.5 = kernel_periodic(..., period = period, nu = 1.5),
    warped = kernel_warped(...),
    kernel_matern(..., nu = as.numeric(name))
  )
}

named_process <- function(name, mu = NULL) {
  burst <- function(s, t, mu) -mu * expm1(-pmin(s, t) / mu)
  switch(
    name,
    ou = process_ou(mu),
    bm = process_bm(),
    se = process_se(mu),
    burst = process_markov(burst, mu)
  )
}

# The words that describe a case. What is off a common grid, or needs the dense
# route, costs more and is kept small.
random_description <- function() {
  kernels <- c("0.5", "1.5", "2.5", "se", "periodic", "periodic1.5", "warped")
  kernel <- pick(kernels, prob = c(3, 8, 3, 4, 1.5, 1, 0.4))
  process <- pick(c("ou", "bm", "burst", "se"), prob = c(35, 12, 1, 1))
  design <- pick(
    c("grid", "gaps", "own", "replicates", "individuals", "se", "covariate"),
    prob = c(10, 1, 1, 1, 1, 1, 1)
  )
  dense <- kernel == "warped" || process == "se"
  small <- dense || design %in% c("gaps", "own", "se")
  shapes <- c("yule", "coalescent", "uneven", "comb", "polytomies", "zeros")
  data.frame(
    tips = round(log_uniform(3, if (small) 12 else 100)),
    positions = round(if (small) runif(1, 3, 9) else 60^sqrt(runif(1)^1.5)),
    shape = pick(c(shapes, "star"), prob = c(3, 3, 3, 2, 2, 2, 1)),
    design = if (dense) "grid" else design,
    kernel,
    process,
    truth = if (runif(1) < 0.5) kernel else pick(kernels[1:4]),
    noise = pick(c(0, 0.001, 0.02, 0.2, 1, 5), prob = c(3, 1, 3, 4, 2, 1)),
    method = pick(c("REML", "ML"), prob = 2:1)
  )
}

# Time scales run from no signal to Brownian motion.
random_truth <- function(about) {
  kernel <- list(about$truth, 1, log_uniform(0.02, 2))
  if (about$truth == "warped") {
    kernel <- list("warped", 1, log_uniform(0.1, 0.5), runif(1, 0, 0.2), 1)
  }
  process <- if (runif(1) < 0.6) about$process else pick(c("ou", "bm"))
  slope <- pick(c(0, 0, 2))
  pgp_model(
    do.call(named_kernel, kernel),
    named_process(process, log_uniform(0.003, 20)),
    specific = pick(c(0, 0, 0.3, 2)),
    within = pick(c(0, 0.1, 1)),
    noise = about$noise,
    amplitude = function(x) exp(slope * (x - 0.5))
  )
}

# A long table of the design that `about` names.
random_table <- function(about, tree, nodes, level) {
  count <- about$positions * if (about$design == "own") 3 else 1
  x <- if (runif(1) < 0.5) (seq_len(count) - 1) / count else sort(runif(count))
  copies <- if (about$design %in% c("replicates", "individuals")) 3
  table <- as.data.frame(pgp_simulate(
    tree,
    x,
    random_truth(about),
    nodes,
    mean = level * sin(5 * x),
    individuals = copies
  ))
  kept <- switch(
    about$design,
    gaps = runif(nrow(table)) < 0.75,
    own = runif(nrow(table)) < 0.4,
    replicates = ,
    individuals = {
      most <- sample(3, nlevels(factor(table$taxon)), replace = TRUE)
      as.integer(table$individual) <= most[as.integer(factor(table$taxon))]
    },
    TRUE
  )
  table <- table[kept | !duplicated(table$taxon), ]
  if (about$design == "replicates") {
    table$individual <- NULL
  }
  if (about$design == "se") {
    table$se <- runif(nrow(table), 0, 0.3)
    table$y <- table$y + rnorm(nrow(table), sd = table$se)
  }
  table
}

# Some parameters are held, at values that need not suit the data.
random_model <- function(about, unit, mean) {
  held <- function(value, chance = 0.05) if (runif(1) < chance) value
  pgp_model(
    named_kernel(
      about$kernel,
      sigma = held(unit$y / if (about$process == "bm") sqrt(unit$time) else 1),
      lambda = held(0.2 * unit$x),
      period = unit$x
    ),
    named_process(about$process, held(unit$time)),
    specific = held(0, 0.1),
    noise = held(unit$y * max(about$noise, 0.01)),
    amplitude = 1,
    mean = mean
  )
}

# `arguments` for pgp_fit(), and a one-row table `about` them.
random_case <- function(seed) {
  set.seed(seed)
  about <- random_description()
  tree <- random_tree(about$shape, about$tips)
  nodes <- "tips"
  if (about$process == "se") {
    about$shape <- "lineage"
    tree <- lineage(c(0, sort(runif(about$tips - 2)), 1))
    nodes <- "all"
  }
  mean <- if (runif(1) < 0.85) ~1 else ~0
  centred <- identical(mean[[2]], 0)
  table <- random_table(about, tree, nodes, if (centred) pick(0:1) else 3)
  data <- NULL
  if (about$design == "covariate") {
    data <- data.frame(taxon = tree$tip.label, mass = rnorm(about$tips))
    table$y <- table$y + data$mass[match(table$taxon, data$taxon)] * table$x
    mean <- ~mass
  }
  unit <- as.list(stats::setNames(10^runif(3, -6, 6), c("y", "x", "time")))
  table$y <- unit$y * (table$y + if (centred) 0 else pick(c(0, 100)))
  table$x <- unit$x * (table$x + pick(c(0, 100)))
  if (about$design == "se") {
    table$se <- unit$y * table$se
  }
  tree$edge.length <- unit$time * tree$edge.length
  model <- random_model(about, unit, mean)
  list(
    about = about,
    arguments = list(table, tree, model, data, method = about$method)
  )
}
