# Clock and free fits to random trees, with fossils, measured ancestors,
# calibrations and polytomies. Each must give no error and no warning, and end
# within 0.01 of the best of eight fits from random branches and parameters.
# Where one of those reaches the same likelihood, it must agree on every
# estimate about the tree that the fit calls determined.
#
# Usage: Rscript inst/bench/branch-fits.R [first seed] [last seed] [cache]
# Seeds 1 to 300 take about two minutes. `cache` is a folder that keeps the
# fits from random starts. Empty it when the cases or the simulator change.
source("inst/bench/common.R")

# nolint start: object_usage_linter. lintr does not read what is sourced.
one_of <- function(...) list(...)[[sample.int(...length(), 1)]]

dated <- function(tree, age) {
  tree$edge.length <- age[tree$edge[, 1]] - age[tree$edge[, 2]]
  tree
}

# Each ancestor is older than its children by a random wait.
random_ages <- function(tree, tip_ages, height) {
  age <- c(tip_ages, double(tree$Nnode))
  edge <- ape::reorder.phylo(tree, "postorder")$edge
  wait <- rexp(nrow(edge), 2 * log(length(age)) / height)
  for (k in seq_along(wait)) {
    age[edge[k, 1]] <- max(age[edge[k, 1]], age[edge[k, 2]] + wait[k])
  }
  age
}

random_case <- function(seed) {
  set.seed(seed)
  tips <- one_of(3, 4, 5, 6, 6, 8, 10, 14, 20, if (seed %% 3 == 0) 40 else 7)
  tree <- ape::rtree(tips)
  if (runif(1) < 0.25) {
    tree <- ape::di2multi(tree, 0.3)
  }
  about <- data.frame(
    tips,
    points = one_of(10, 25, 60),
    branches = one_of("clock", "clock", "clock", "free"),
    fossils = one_of(0, 0, 1, 1, 2),
    ancestors = min(one_of(0, 0, 0, 1, 3), tree$Nnode),
    known = min(one_of(0, 0, 0, 1, 2), tree$Nnode),
    process = one_of("ou", "ou", "bm"),
    mean = one_of("~1", "~1", "~0"),
    mu = one_of(0.5, 2, 20)
  )
  age <- replace(double(tips), sample(tips, about$fossils), runif(1, 0.1, 0.6))
  age <- random_ages(tree, age, 1)
  tree <- ape::makeNodeLabel(dated(tree, age))
  tree$root.edge <- 0
  names(age) <- c(tree$tip.label, tree$node.label)
  truth <- pgp_model(
    kernel_matern(1, 0.1),
    process_ou(about$mu),
    specific = one_of(0, 0.2),
    noise = 0.05
  )
  nodes <- c(seq_len(tips), tips + sample.int(tree$Nnode, about$ancestors))
  x <- seq(0, 1, length.out = about$points)
  known <- age[tips + sample.int(tree$Nnode, about$known)]
  list(
    about = about,
    tip_ages = age[seq_len(tips)],
    tree = tree,
    arguments = list(
      curves = pgp_simulate(tree, x, truth, nodes),
      model = pgp_model(
        process = if (about$process == "ou") process_ou() else process_bm(),
        mean = as.formula(about$mean)
      ),
      branches = about$branches,
      ages = if (about$branches == "clock" && about$known > 0) known
    )
  )
}

random_restart <- function(case, fit) {
  age <- random_ages(case$tree, case$tip_ages, exp(rnorm(1, 0, 1.5)))
  start <- fit$values[fit$estimated] * exp(rnorm(length(fit$estimated)))
  start <- start[names(start) %in% c("lambda", "noise")]
  if ("mu" %in% fit$estimated) {
    start[["mu"]] <- max(age) * exp(rnorm(1, 0, 1.5))
  }
  given <- list(tree = dated(case$tree, age), start = start)
  other <- suppressWarnings(do.call(pgp_fit, c(case$arguments, given)))
  c(coef(other), loglik = other$loglik)
}

# The greatest difference from the fit, in its standard errors, among the
# `others` that are as good and hold the same quantities.
disagreement <- function(fit, others) {
  unsure <- unlist(lapply(fit$notes, `[[`, "unsure"))
  sure <- setdiff(names(coef(fit)), c(unsure, "lambda", "noise"))
  error <- sqrt(diag(vcov(fit)))[sure]
  error[is.na(error)] <- Inf
  unit <- pmin(error, abs(coef(fit)[sure]))
  tied <- Filter(function(at) abs(at[["loglik"]] - fit$loglik) < 1e-4, others)
  apart <- lapply(tied, function(at) abs(at[sure] - coef(fit)[sure]) / unit)
  max(unlist(apart), 0, na.rm = TRUE)
}

run_case <- function(seed, cache) {
  case <- random_case(seed)
  row <- data.frame(seed, case$about, gap = NA, apart = NA, fault = "")
  unless_faulty(row, {
    fit <- do.call(pgp_fit, c(case$arguments, list(tree = case$tree)))
    file <- file.path(cache, seed)
    if (!file.exists(file)) {
      saveRDS(replicate(8, random_restart(case, fit), FALSE), file)
    }
    others <- readRDS(file)
    row$gap <- max(vapply(others, `[[`, 0, "loglik")) - fit$loglik
    replace(row, "apart", disagreement(fit, others))
  })
}
# nolint end

results <- run_cases(run_case, 300)
failed <- with(results, cbind(nzchar(fault), gap > 0.01, apart > 0.2))
shown <- results[rowSums(failed, na.rm = TRUE) > 0, ]
options(width = 200)
print(shown, digits = 3, row.names = FALSE)
cat(do.call(
  sprintf,
  c(
    "%d fits: %d faults, %d over 0.01 short, %d with an undetermined number\n",
    as.list(c(nrow(results), colSums(failed, na.rm = TRUE)))
  )
))
