# Regimes and shifts on real-shaped simulations:
#   Rscript inst/bench/regimes.R STUDY [RUNS] [CASES]
# STUDY is shifts, rates, optima, peers or speed. CASES is a pattern for their
# names.
source("inst/bench/common.R")
given <- script_arguments("shifts", 100, "")
runs <- seq_len(as.integer(given[2]))
shapes <- lapply(dense_sets, function(name) real_means(name, 30)$y)
bump <- function(count, size, width) {
  size * exp(-((seq(0, 1, length.out = count) - 0.6) / width)^2 / 2)
}

# One of the nodes with so many tips, and whether each node is in its clade.
random_clade <- function(tree, sizes) {
  tips <- ape::node.depth(tree)
  nodes <- which(tips >= sizes[1] & tips <= sizes[2])
  node <- nodes[order(runif(length(nodes)))][1]
  inside <- seq_along(tips) == node
  for (edge in seq_len(nrow(tree$edge))) {
    ends <- tree$edge[edge, ]
    inside[ends[2]] <- inside[ends[2]] || inside[ends[1]]
  }
  list(node = node, inside = inside)
}

# As real_shaped(), with a clade that evolves `ratio` times as fast, or whose
# curves gain `jump`. The tree has that clade as a map. The logarithm of the
# rate may also `drift` everywhere, with that standard deviation at the tips.
with_clade <- function(
  shape,
  tips,
  seed,
  sizes,
  ratio = 1,
  jump = 0,
  mu = 0.5,
  share = 0.9,
  drift = 0
) {
  set.seed(seed)
  for (attempt in 1:100) {
    tree <- yule_tree(tips)
    clade <- random_clade(tree, sizes)
    if (!is.na(clade$node)) break
  }
  regime <- ifelse(clade$inside[tree$edge[, 2]], "b", "a")
  tree$maps <- Map(setNames, tree$edge.length, regime)
  paced <- tree
  if (drift > 0) {
    pace <- exp(ape::rTraitCont(tree, sigma = drift, ancestor = TRUE))
    paced$edge.length <- tree$edge.length * pace[tree$edge[, 2]]
    paced$maps <- Map(setNames, paced$edge.length, regime)
  }
  root <- scale(shape, scale = FALSE) / sqrt(nrow(shape) - 1)
  apart <- pgp_model(
    kernel_matern(sqrt(share), 1e-3),
    if (is.finite(mu)) process_ou(mu) else process_bm(),
    specific = sqrt(1 - share),
    rate = ~regime,
    ratios = c(b = ratio)
  )
  all <- as.matrix(pgp_simulate(paced, seq_len(nrow(root)), apart, "all"))
  all <- all %*% root + outer(clade$inside, rep_len(jump, ncol(root)))
  y <- all[seq_len(tips), ] + rnorm(tips * ncol(all), sd = 0.02)
  list(tree = tree, y = y, all = all, node = clade$node)
}

jumping <- function(shape, seed) {
  with_clade(shape, 128, seed, c(12, 40), jump = bump(ncol(shape), 2, 0.15))
}
quickening <- function(shape, seed, tips = 96, sizes = c(20, 60), ratio = 3) {
  with_clade(shape, tips, seed, sizes, ratio, mu = Inf)
}
in_turn <- function(seed) shapes[[1 + seed %% length(shapes)]]
hide_thirds <- function(data) {
  third <- seq_len(ncol(data$y) %/% 3)
  for (row in which(runif(nrow(data$y)) < 0.5)) {
    data$y[row, third + sample(2 * length(third), 1)] <- NA
  }
  data
}

report <- function(cases) {
  for (name in grep(given[3], names(cases), value = TRUE)) {
    means <- colMeans(do.call(rbind, lapply(runs, cases[[name]])))
    cat(sprintf("%-28s", name), sprintf("%s %.3f", names(means), means), "\n")
  }
}

search <- function(data, type = "none") {
  found <- pgp_shifts(pgp_fit(data$y, data$tree))$shifts
  own <- found[found$type == type, ]
  c(
    any = nrow(found) > 0,
    type = nrow(own) > 0,
    very = data$node %in% own$node,
    or_rival = data$node %in% c(own$node, unlist(own$rivals)),
    extra = nrow(found) - (nrow(own) > 0)
  )
}

shifts <- function() {
  report(list(
    "none, 128 taxa" = function(seed) {
      search(with_clade(in_turn(seed), 128, seed, c(12, 40)))[1]
    },
    "none, 32 Brownian" = function(seed) {
      search(with_clade(in_turn(seed), 32, seed, c(4, 20), mu = Inf))[1]
    },
    "none, 64 with gaps" = function(seed) {
      search(hide_thirds(with_clade(in_turn(seed), 64, seed, c(4, 20))))[1]
    },
    "mean, flowers" = function(seed) {
      search(jumping(shapes$flowers, seed), "mean")
    },
    "threefold rate" = function(seed) {
      search(quickening(in_turn(seed), seed), "rate")
    },
    "tenfold rate" = function(seed) {
      search(quickening(in_turn(seed), seed, ratio = 10), "rate")
    }
  ))
}

rates <- function() {
  judge <- function(seed, ratio, mu) {
    data <- with_clade(in_turn(seed), 96, seed, c(20, 60), ratio, 0, mu, 0.8)
    process <- if (is.finite(mu)) process_ou() else process_bm()
    model <- pgp_model(process = process, rate = ~regime)
    fit <- pgp_fit(data$y, data$tree, model)
    table <- pgp_rates(fit)
    truth <- 0.8 * c(1, ratio) * if (is.finite(mu)) 2 / mu else 1
    bands <- pgp_ancestors(fit)
    ancestors <- data$all[-(1:96), ]
    c(
      rejects = table$p_value[2] < 0.05,
      ratio = table$ratio_lower[2] < ratio & ratio < table$ratio_upper[2],
      rates = mean(table$lower < truth & truth < table$upper),
      ancestors = mean(bands$lower < ancestors & ancestors < bands$upper)
    )
  }
  report(list(
    "equal, Brownian" = function(seed) judge(seed, 1, Inf),
    "threefold, Brownian" = function(seed) judge(seed, 3, Inf),
    "equal, OU" = function(seed) judge(seed, 1, 0.5),
    "threefold, OU" = function(seed) judge(seed, 3, 0.5)
  ))
}

optima <- function() {
  judge <- function(seed, size) {
    data <- with_clade(in_turn(seed), 96, seed, c(20, 60), share = 0.8)
    tree <- data$tree
    depth <- ape::node.depth.edgelength(tree)
    start <- depth[tree$edge[tree$edge[, 2] == data$node, 1]]
    inside <- tree$edge[names(unlist(tree$maps)) == "b", 2]
    pull <- -expm1(-(depth - start) / 0.5) * seq_along(depth) %in% inside
    apart <- bump(ncol(data$y), size, 0.15)
    means <- outer(pull, apart)
    fit <- pgp_fit(data$y + means[1:96, ], tree, pgp_model(optimum = ~regime))
    effect <- pgp_effects(fit)
    bands <- pgp_ancestors(fit)
    ancestors <- (data$all + means)[-(1:96), ]
    c(
      difference = mean(effect$lower[2, ] < apart & apart < effect$upper[2, ]),
      ancestors = mean(bands$lower < ancestors & ancestors < bands$upper)
    )
  }
  report(list("two optima" = function(seed) judge(seed, 2)))
}

# Each finder gives the nodes below its shifts. The peers take 10 to 30 s a run.
finders <- list(
  evocurve = function(y, tree) pgp_shifts(pgp_fit(y, tree))$shifts$node,
  PhylogeneticEM = function(y, tree) {
    found <- PhylogeneticEM::PhyloEM(
      tree,
      t(prcomp(y)$x[, 1:5]),
      process = "scOU",
      K_max = 5,
      nbr_alpha = 5,
      progress.bar = FALSE
    )
    tree$edge[PhylogeneticEM::params_process(found)$shifts$edges, 2]
  },
  bifrost = function(y, tree) {
    painted <- phytools::paintSubTree(tree, length(tree$tip.label) + 1, "0")
    bifrost::searchOptimalConfiguration(
      painted,
      y[painted$tip.label, ],
      min_descendant_tips = 10,
      num_cores = 1,
      shift_acceptance_threshold = 20,
      plot = FALSE,
      store_model_fit_history = FALSE,
      method = "LL",
      error = TRUE
    )$shift_nodes_no_uncertainty
  }
)

peers <- function() {
  curves <- list(
    jump = function(seed) jumping(shapes$flowers, seed),
    none = function(seed) with_clade(shapes$flowers, 128, seed, c(12, 40)),
    drift = function(seed) {
      with_clade(shapes$flowers, 128, seed, c(12, 40), mu = Inf, drift = 1)
    },
    fast = function(seed) quickening(shapes$flowers, seed, 128, c(12, 40))
  )
  judge <- function(kind, finder) {
    function(seed) {
      data <- curves[[kind]](seed)
      data$tree$maps <- NULL
      time <- system.time(found <- finders[[finder]](data$y, data$tree))
      true <- sum(kind %in% c("jump", "fast") & unlist(found) == data$node)
      c(true = true, false = length(unlist(found)) - true, seconds = time[[1]])
    }
  }
  cases <- expand.grid(names(curves), names(finders), stringsAsFactors = FALSE)
  report(setNames(Map(judge, cases[[1]], cases[[2]]), do.call(paste, cases)))
}

# The times of pgp_rates() and pgp_signal(), beside that of their fit.
verb_speed <- function(tips, regimes) {
  data <- with_clade(shapes$flowers, tips, 1, c(4, tips))
  data$tree$maps <- NULL
  z <- pgp_simulate(data$tree, 1, pgp_model(kernel_matern(1, 1), process_bm()))
  table <- data.frame(taxon = data$tree$tip.label, z = rank(as.matrix(z)))
  table$z <- cut(table$z, regimes, letters[seq_len(regimes)])
  count <- if (tips < 1000) 5 else 1
  fit_of <- function() pgp_fit(data$y, data$tree, pgp_model(rate = ~z), table)
  plain_of <- function() pgp_fit(data$y, data$tree)
  fit <- fit_of()
  plain <- plain_of()
  jobs <- list(
    fit = fit_of,
    rates = function() pgp_rates(fit),
    signal = function() pgp_signal(fit),
    plain_fit = plain_of,
    its_signal = function() pgp_signal(plain)
  )
  times <- vapply(jobs, cpu_time, 0, count)
  cat(
    tips,
    "taxa,",
    regimes,
    "regimes:",
    sprintf("%s %.3f s", names(jobs), times),
    "\n"
  )
}

speed <- function() {
  Map(verb_speed, c(200, 2000, 20000, 20000), c(10, 10, 2, 10))
  long <- real_means("flower_spectra", 100)$y
  jump <- bump(ncol(long), 2, 0.15)
  cases <- list(
    "128 by 30, mean" = jumping(shapes$flowers, 1),
    "128 by 30, rate" = quickening(shapes$flowers, 1, 128, c(12, 40)),
    "10,000 by 100, none" = with_clade(long, 1e4, 1, c(100, 1000)),
    "10,000 by 100, mean" = with_clade(long, 1e4, 1, c(100, 1000), 1, jump),
    "10,000 by 100, rate" = with_clade(long, 1e4, 1, c(100, 1000), 3)
  )
  for (name in names(cases)) {
    data <- cases[[name]]
    count <- if (nrow(data$y) < 1000) 10 else 1
    fit <- pgp_fit(data$y, data$tree)
    fitting <- cpu_time(function() pgp_fit(data$y, data$tree), count)
    searching <- cpu_time(function() pgp_shifts(fit), count)
    cat(sprintf("%-22s fit %.3f s, shifts %.3f s\n", name, fitting, searching))
  }
}

match.fun(given[1])()
