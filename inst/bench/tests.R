# The level of every test of a covariate or a regime, and the coverage of its
# intervals, on curves that the model would and would not have made:
#   Rscript inst/bench/tests.R [RUNS] [KINDS] [STUDIES]
# The last two are patterns for their names.
source("inst/bench/common.R")
given <- script_arguments(200, "", "")
shapes <- lapply(dense_sets, function(name) real_means(name, 30))
along <- seq(0, 1, length.out = 30)
bump <- exp(-((along - 0.6) / 0.15)^2 / 2)

# These share no code with the package. `k` is a covariance over the tree.
traits <- function(k, count = 1) {
  crossprod(chol(k), matrix(rnorm(nrow(k) * count), nrow(k)))
}
brownian <- function(tree) drop(traits(ape::vcv(tree)))
noisy <- function(y, sd) y + rnorm(length(y), sd = sd)
smooth <- function(k) {
  r <- sqrt(5) * abs(outer(along, along, "-")) / 0.15
  traits(k, 30) %*% chol((1 + r + r^2 / 3) * exp(-r))
}
stretched <- function(tree, by) {
  tree$edge.length <- tree$edge.length * by[tree$edge[, 2]]
  tree
}

# Ornstein-Uhlenbeck, with each branch's variance multiplied by its `rate`.
reverting <- function(tree, mu, rate) {
  depth <- ape::node.depth.edgelength(tree)
  loadings <- diag(length(depth))
  for (edge in seq_len(nrow(tree$edge))) {
    ends <- tree$edge[edge, ]
    kept <- exp(-tree$edge.length[edge] / mu)
    loadings[ends[2], ] <- kept *
      loadings[ends[1], ] +
      sqrt(rate[ends[2]] * (1 - kept^2)) * loadings[ends[2], ]
  }
  tcrossprod(loadings[seq_along(tree$tip.label), ])
}

# Each takes a tree, the rate above each node, the tips' habitats and a seed.
kinds <- list(
  standard = function(tree, rate, ...) {
    noisy(smooth(reverting(tree, 0.8, rate)), 0.1)
  },
  real_shaped = function(tree, rate, habitat, seed) {
    root <- scale(shapes[[1 + seed %% 4]]$y, scale = FALSE)
    k <- 0.8 * reverting(tree, 0.5, rate) + diag(0.2, length(habitat))
    noisy(traits(k, nrow(root)) %*% root / sqrt(nrow(root) - 1), 0.02)
  },
  moving_peak = function(tree, rate, ...) {
    tree <- stretched(tree, rate)
    away <- outer(0.5 + 0.1 * brownian(tree), along, "-")
    noisy(3 * exp(0.3 * brownian(tree)) * exp(-away^2 / 2 / 0.12^2), 0.05)
  },
  skewed = function(...) exp(kinds$standard(...)),
  drifting_rate = function(tree, rate, ...) {
    drift <- exp(ape::rTraitCont(tree, sigma = 1, ancestor = TRUE))
    noisy(smooth(ape::vcv(stretched(tree, rate * drift))), 0.05)
  },
  noisier_habitat = function(tree, rate, habitat, ...) {
    noisy(smooth(reverting(tree, 0.8, rate)), ifelse(habitat == "b", 0.3, 0.1))
  },
  # A rise from 0 to 1, whose place and steepness drift, read as counts of 30.
  threshold = function(tree, rate, ...) {
    tree <- stretched(tree, rate)
    away <- outer(-0.5 - 0.12 * brownian(tree), along, "+")
    chance <- plogis(15 * exp(0.4 * brownian(tree)) * away)
    array(rbinom(length(chance), 30, chance) / 30, dim(chance))
  },
  # Each taxon is read over its own two thirds of x, which its relatives share,
  # and by its own instrument.
  own_ranges = function(tree, rate, ...) {
    y <- smooth(reverting(tree, 0.8, rate))
    y <- noisy(y, 0.1 * exp(rnorm(nrow(y), sd = 0.6)))
    replace(y, abs(outer(0.5 + 0.15 * brownian(tree), along, "-")) > 1 / 3, NA)
  },
  # The height is inherited, and the rest of the shape is each taxon's own.
  own_shapes = function(tree, rate, habitat, ...) {
    height <- outer(brownian(stretched(tree, rate)), sin(3 * along))
    noisy(height + 0.3 * smooth(diag(length(habitat))), 0.02)
  },
  real = function(tree, rate, habitat, seed) shapes[[1 + seed %% 4]]$y
)

# The `mu` and the first regime's `rate` of the kinds that have them.
truths <- list(
  standard = c(mu = 0.8, rate = 2.5),
  real_shaped = c(mu = 0.5, rate = 3.2),
  skewed = c(mu = 0.8, rate = NA),
  noisier_habitat = c(mu = 0.8, rate = 2.5),
  own_ranges = c(mu = 0.8, rate = 2.5),
  own_shapes = c(mu = NA, rate = mean(sin(3 * along)^2))
)
truth_of <- function(kind, name) c(truths[[kind]][name], NA)[[1]]

# How far each tip has been drawn towards the optimum of habitat b.
pull_of_b <- function(tree, state, mu) {
  pull <- as.double(state == "b")
  for (edge in seq_len(nrow(tree$edge))) {
    ends <- tree$edge[edge, ]
    kept <- exp(-tree$edge.length[edge] / mu)
    pull[ends[2]] <- kept * pull[ends[1]] + (1 - kept) * pull[ends[2]]
  }
  pull[seq_along(tree$tip.label)]
}

# These are fitted as they were measured. Each has the `kind` of its curves, and
# may have a `family`, a `map` of the habitat, or a way to `read` their table.
designs <- list(
  positive = list(kind = "skewed", family = "positive"),
  binomial = list(kind = "threshold", read = function(table) {
    cbind(table[c("taxon", "x")], y = round(30 * table$y), trials = 30)
  }),
  poisson = list(kind = "skewed", family = "poisson", read = function(table) {
    table <- table[table$x %in% unique(table$x)[c(TRUE, FALSE)], ]
    replace(table, "y", list(rpois(nrow(table), 10 * table$y)))
  }),
  individuals = list(kind = "moving_peak", read = function(table) {
    again <- table[table$taxon %in% sample(unique(table$taxon), 32), ]
    table <- rbind(cbind(table, individual = 1), cbind(again, individual = 2))
    own <- as.integer(interaction(table$taxon, table$individual))
    table$y <- noisy(table$y * exp(rnorm(128, sd = 0.1))[own], 0.05)
    table
  }),
  channels = list(kind = "skewed", read = function(table) {
    table$channel <- table$x > 0.5
    table$y <- ifelse(table$channel, 100 * log(table$y), table$y)
    replace(table, "x", list(round(29 * table$x) %% 15))
  }),
  simmap = list(kind = "drifting_rate", map = TRUE)
)

# A habitat that changes about once in the tree's height, at every node.
habitat_on <- function(tree) {
  tips <- seq_along(tree$tip.label)
  for (attempt in 1:1000) {
    state <- ape::rTraitDisc(
      tree,
      states = c("a", "b"),
      rate = 1,
      ancestor = TRUE
    )
    if (min(table(state[tips])) >= length(tips) / 6) break
  }
  state
}

new_case <- function(kind, seed, ratio = 1) {
  set.seed(seed)
  case <- if (kind %in% names(designs)) designs[[kind]] else list(kind = kind)
  tree <- if (kind == "real") shapes[[1 + seed %% 4]]$tree else yule_tree(64)
  tree <- ape::reorder.phylo(tree)
  state <- habitat_on(tree)
  regime <- state[seq_along(tree$tip.label)]
  y <- kinds[[case$kind]](tree, ratio^(state == "b"), regime, seed)
  dimnames(y) <- list(tree$tip.label, along)
  if (!is.null(case$read)) {
    y <- case$read(as.data.frame(as_curves(y)))
  }
  if (isTRUE(case$map)) {
    tree$maps <- Map(setNames, tree$edge.length, state[tree$edge[, 2]])
  }
  data <- data.frame(taxon = tree$tip.label, regime, habitat = regime)
  c(case, list(tree = tree, y = y, data = data, state = state))
}

fit_of <- function(case, ...) {
  model <- pgp_model(..., family = case$family)
  reads <- !is.null(model$rate) || !is.null(model$optimum) || model$mean != ~1
  suppressMessages(pgp_fit(case$y, case$tree, model, if (reads) case$data))
}
inside <- function(truth, lower, upper) lower <= truth & truth <= upper

# Tests give whether they reject at 5%, and intervals whether they cover.
studies <- list(
  rates = function(kind, seed) {
    found <- pgp_rates(fit_of(new_case(kind, seed), rate = ~regime))[2, ]
    c(rates = found$p_value <= 0.05)
  },
  # Skewed curves have this ratio only in their logarithms.
  ratio = function(kind, seed) {
    if (!kind %in% c("real", "channels")) {
      found <- pgp_rates(fit_of(new_case(kind, seed, 3), rate = ~regime))
      rates <- truth_of(kind, "rate") * c(1, 3)
      c(
        threefold = found$p_value[2] <= 0.05,
        ratio_covered = inside(3, found$ratio_lower, found$ratio_upper)[2],
        rates_covered = mean(inside(rates, found$lower, found$upper))
      )
    }
  },
  effects = function(kind, seed) {
    fit <- fit_of(new_case(kind, seed), mean = ~habitat)
    c(
      effects = pgp_test_effects(fit, n_draws = 199)$p_value <= 0.05,
      groups = unname(pgp_groups(fit)$p_value <= 0.05)
    )
  },
  optima = function(kind, seed) {
    fit <- fit_of(new_case(kind, seed), optimum = ~regime)
    c(optima = pgp_test_effects(fit, n_draws = 199)$p_value <= 0.05)
  },
  # An optimum that the data cannot place is refused, and has no band.
  optimum_bands = function(kind, seed) {
    if (is.na(truth_of(kind, "mu"))) {
      return(NULL)
    }
    case <- new_case(kind, seed)
    pull <- pull_of_b(case$tree, case$state, truth_of(kind, "mu"))
    case$y <- case$y + outer(pull, bump)
    groups <- tryCatch(
      pgp_groups(fit_of(case, optimum = ~regime), x = along),
      evocurve_error = function(error) NULL
    )
    covered <- function(row, truth) {
      if (is.null(groups)) {
        return(NA)
      }
      all(inside(truth, groups$lower[row, ], groups$upper[row, ]))
    }
    c(
      placed = !is.null(groups),
      difference_covered = covered(3, bump),
      optima_covered = if (kind == "skewed") {
        NA
      } else {
        mean(c(covered(1, 0), covered(2, bump)))
      }
    )
  },
  bands = function(kind, seed) {
    if (kind %in% names(designs)) {
      return(NULL)
    }
    case <- new_case(kind, seed)
    case$y <- case$y + outer(case$data$habitat == "b", bump)
    fit <- fit_of(case, mean = ~habitat)
    groups <- pgp_groups(fit, x = along)
    effects <- pgp_effects(fit, along)
    c(
      difference_covered = all(inside(
        bump,
        groups$lower[3, ],
        groups$upper[3, ]
      )),
      effect_covered = mean(inside(
        bump,
        effects$lower[2, ],
        effects$upper[2, ]
      ))
    )
  },
  shifts = function(kind, seed) {
    if (kind != "real") {
      found <- pgp_shifts(fit_of(new_case(kind, seed)))$shifts
      c(shifts = any(!is.na(found$p_value)))
    }
  },
  signal = function(kind, seed) {
    if (kind %in% names(designs)) {
      return(NULL)
    }
    case <- new_case(kind, seed)
    rownames(case$y) <- sample(rownames(case$y))
    c(signal = pgp_test_signal(pgp_fit(case$y, case$tree), 39)$p_value <= 0.05)
  }
)

for (study in grep(given[3], names(studies), value = TRUE)) {
  for (kind in grep(given[2], c(names(kinds), names(designs)), value = TRUE)) {
    runs <- lapply(seq_len(as.integer(given[1])), studies[[study]], kind = kind)
    if (length(unlist(runs)) > 0) {
      means <- colMeans(do.call(rbind, runs), na.rm = TRUE)
      means <- means[!is.na(means)]
      cat(
        sprintf("%-16s", kind),
        sprintf("%s %.1f%%", names(means), 100 * means),
        "\n"
      )
    }
  }
}
