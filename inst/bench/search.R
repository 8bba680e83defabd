# How well trees are inferred from simulated curves. Give a study's name and its
# number of runs:
#   Rscript inst/bench/search.R thesis 100
# A hundred runs of `five` take about a minute, and of `six` about twelve.
source("inst/bench/common.R")

# nolint start: object_usage_linter. lintr does not read what is sourced.
read_tree <- function(text) ape::read.tree(text = text)
search_model <- pgp_model(process = process_bm(), specific = 0)

# The standard simulation with another length scale.
simulate_on <- function(tree, lambda, points = 100) {
  model <- pgp_model(
    kernel_matern(1, lambda, nu = 5 / 2),
    process_ou(0.8),
    noise = 0.1
  )
  pgp_simulate(tree, seq(0, 1, length.out = points), model)
}

# A matrix with a row for each run, each of which has its own seed.
each_run <- function(runs, run, first = 1) {
  do.call(
    rbind,
    lapply(seq(first, length.out = runs), function(seed) {
      set.seed(seed)
      run(seed)
    })
  )
}

# The largest spread of log-likelihood among histories with the same clades.
collapsed_spread <- function(table) {
  clades <- vapply(
    table$newick,
    function(text) {
      parts <- ape::prop.part(ape::di2multi(read_tree(text), tol = 1e-10))
      labels <- attr(parts, "labels")
      toString(sort(vapply(
        parts,
        function(tips) {
          paste(sort(labels[tips]), collapse = "")
        },
        ""
      )))
    },
    ""
  )
  # Within one topology, a history whose ranks bind is not the same tree.
  ages <- as.matrix(table[startsWith(names(table), "age_")])
  levels <- apply(signif(ages, 9), 1, function(age) length(unique(age)))
  max(tapply(table$loglik, paste(clades, levels), function(l) diff(range(l))))
}

study_thesis <- function(runs) {
  truths <- c(
    "((A,B)1,C)2" = "((A:1,B:1):4,C:5);",
    "((A,B)1,(C,D)2)3" = "((A:1,B:1):8,(C:5,D:5):4);"
  )
  t(vapply(
    names(truths),
    function(truth) {
      results <- each_run(runs, function(seed) {
        curves <- pgp_simulate(
          read_tree(truths[[truth]]),
          0:50,
          kerr_model(1, 1, 100)
        )
        table <- pgp_topologies(curves, kerr_model())
        c(table$history[1] == truth, collapsed_spread(table))
      })
      c(first = sum(results[, 1]), spread = max(results[, 2]))
    },
    double(2)
  ))
}

# Odd runs have the thesis's model, and even ones the default.
small_case <- function(seed, tips) {
  tree <- yule_tree(tips)
  if (seed %% 2 == 1) {
    list(
      curves = pgp_simulate(tree, 0:20, kerr_model(1, 1, 3)),
      model = kerr_model()
    )
  } else {
    list(curves = simulate_on(tree, 0.15, 20), model = search_model)
  }
}

study_exhaustive <- function(runs, tips) {
  # The search's rules for small trees were set on the first hundred seeds.
  shortfall <- each_run(runs, first = 101, function(seed) {
    case <- small_case(seed, tips)
    fit <- pgp_search(case$curves, case$model)
    pgp_topologies(case$curves, case$model)$loglik[1] - fit$loglik
  })
  c(runs = runs, reached = sum(shortfall < 1e-3), worst = max(shortfall))
}

# Average linkage on the modes of the true kernel, weighted by signal and noise.
weighted_upgma <- function(curves, lambda) {
  r <- sqrt(5) * abs(outer(curves$x, curves$x, "-")) / lambda
  kernel <- eigen((1 + r + r^2 / 3) * exp(-r), symmetric = TRUE)
  signal <- 0.3 * kernel$values
  scores <- as.matrix(curves) %*%
    kernel$vectors %*%
    diag(sqrt(signal) / (signal + 0.1^2))
  ape::as.phylo(hclust(dist(scores)^2, "average"))
}

wrong_splits <- function(tree, truth) {
  ape::dist.topo(ape::unroot(tree), ape::unroot(truth))[[1]] /
    (2 * ape::Ntip(truth) - 6)
}

# Twenty tips get three times the runs, since each has few splits.
study_splits <- function(runs) {
  settings <- expand.grid(lambda = c(0.15, 0.03), tips = c(20, 100))
  cbind(
    settings,
    t(mapply(
      function(lambda, tips) {
        results <- each_run(if (tips == 20) 3 * runs else runs, function(seed) {
          tree <- yule_tree(tips)
          curves <- simulate_on(tree, lambda)
          fit <- pgp_search(curves)
          truth <- pgp_fit(curves, tree, search_model, branches = "clock")
          c(
            search = wrong_splits(ape::as.phylo(fit), tree),
            upgma = wrong_splits(weighted_upgma(curves, lambda), tree),
            above_truth = fit$loglik > truth$loglik - 1e-3
          )
        })
        c(
          runs = nrow(results),
          colMeans(results),
          error = sd(results[, 1] - results[, 2]) / sqrt(nrow(results))
        )
      },
      settings$lambda,
      settings$tips
    ))
  )
}

# Nineteen simulations are the fewest that can reject at 5%.
study_test <- function(runs) {
  p <- each_run(runs, function(seed) {
    tree <- yule_tree(c(5, 8, 12)[seed %% 3 + 1])
    fit <- pgp_search(simulate_on(tree, 0.1, 40), starts = 1)
    pgp_tree_test(fit, tree, simulations = 19)$p.value
  })
  c(runs = runs, rejected = mean(p <= 0.05))
}

study_support <- function(runs) {
  clades <- each_run(runs, function(seed) {
    tree <- yule_tree(20)
    fit <- pgp_search(simulate_on(tree, c(0.15, 0.03)[seed %% 2 + 1]))
    support <- pgp_support(fit)
    true <- ape::prop.clades(support$tree, tree, rooted = TRUE)[-1]
    cbind(support$clades$support, !is.na(true) & true > 0)
  })
  band <- cut(clades[, 1], c(0, 0.5, 0.7, 0.9, Inf), right = FALSE)
  cbind(clades = table(band), true = tapply(clades[, 2], band, mean))
}

# nolint end

studies <- list(
  thesis = study_thesis,
  splits = study_splits,
  test = study_test,
  support = study_support,
  five = function(runs) study_exhaustive(runs, 5L),
  six = function(runs) study_exhaustive(runs, 6L)
)
arguments <- commandArgs(trailingOnly = TRUE)
print(
  studies[[match.arg(arguments[1], names(studies))]](
    as.integer(arguments[2])
  ),
  digits = 3
)
