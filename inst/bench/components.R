# The talk's study, and the speed of pgp_components().
# Rscript inst/bench/components.R [study] [speed]
source("inst/bench/common.R")

rates <- data.frame(
  sigma = c(4.5, 0, 3),
  mu = c(17.9, NA, 8.95),
  specific = c(0.45, 1, 0.45)
)

# Three overlapping bumps of mean square 1, and a longest path of 17.9.
talk_simulation <- function(
  seed,
  tips = 128,
  points = 1024,
  noise = 0,
  make_tree = yule_tree
) {
  set.seed(seed)
  tree <- make_tree(tips)
  longest <- if (tips > 500) 2 else max(ape::cophenetic.phylo(tree))
  tree$edge.length <- tree$edge.length * 17.9 / longest
  x <- seq(0, 1, length.out = points)
  basis <- exp(-outer(c(0.3, 0.5, 0.7), x, "-")^2 / (2 * 0.12^2))
  basis <- basis / sqrt(rowMeans(basis^2))
  all <- as.matrix(pgp_simulate_components(tree, x, basis, rates, "all"))
  list(
    tree = tree,
    basis = basis,
    ancestors = all[-seq_len(tips), ],
    y = all[seq_len(tips), ] + rnorm(tips * points, sd = noise)
  )
}

# Dense kriging with the true basis and parameters, and an estimated mean.
oracle <- function(case) {
  tips <- seq_len(nrow(case$y))
  weights <- t(qr.solve(t(case$basis), t(case$y)))
  path <- ape::dist.nodes(case$tree)
  vapply(
    1:3,
    function(j) {
      k <- rates$sigma[j]^2 *
        exp(-path / max(rates$mu[j], 1, na.rm = TRUE)) +
        diag(rates$specific[j]^2, nrow(path))
      solved <- solve(k[tips, tips], cbind(1, weights[, j]))
      centre <- sum(solved[, 2]) / sum(solved[, 1])
      centre + drop(k[-tips, tips] %*% (solved[, 2] - centre * solved[, 1]))
    },
    double(length(tips) - 1)
  ) %*%
    case$basis
}

# The mean absolute cosine, under the best pairing of the curves.
matched_cosine <- function(truth, basis) {
  cosine <- abs(tcrossprod(truth, basis)) / ncol(basis)
  pairings <- as.matrix(expand.grid(rep(list(seq_len(nrow(basis))), 3)))
  pairings <- pairings[apply(pairings, 1, anyDuplicated) == 0, , drop = FALSE]
  max(0, apply(pairings, 1, function(to) mean(cosine[cbind(1:3, to)])))
}

assess <- function(case, rotation) {
  fit <- pgp_components(case$y, case$tree, rotation = rotation)
  found <- pgp_ancestors(fit)
  truth <- case$ancestors
  c(
    three = 30 * (nrow(fit$basis) == 3),
    one_unheritable = 30 * (sum(fit$parameters$sigma == 0) == 1),
    cosine = matched_cosine(case$basis, fit$basis),
    rmse = sqrt(mean((found$mean - truth)^2)),
    oracle = sqrt(mean((oracle(case) - truth)^2)),
    coverage = mean(found$lower < truth & truth < found$upper)
  )
}

study <- function() {
  row <- function(rotation, ...) {
    rowMeans(sapply(1:30, function(seed) {
      assess(talk_simulation(1000 + seed, ...), rotation)
    }))
  }
  print(round(
    rbind(
      likelihood = row("likelihood"),
      ica = row("ica"),
      pca = row("pca"),
      noisy = row("likelihood", noise = 0.1),
      rtree = row("likelihood", make_tree = ape::rtree)
    ),
    3
  ))
}

speed <- function() {
  ours <- function(case, runs = 3) {
    cpu_time(function() pgp_ancestors(pgp_components(case$y, case$tree)), runs)
  }
  case <- talk_simulation(1, noise = 0.1)
  # The other methods refuse so many columns, or take many times as long.
  peer <- mapply(
    function(model, error) {
      cpu_time(
        function() {
          fit <- mvMORPH::mvgls(
            y ~ 1,
            list(y = case$y),
            case$tree,
            model = model,
            error = error,
            method = "EmpBayes"
          )
          mvMORPH::ancestral(fit)
        },
        runs = 2
      )
    },
    c(bm = "BM", ou = "OU", ou_error = "OU"),
    c(FALSE, FALSE, TRUE)
  )
  own <- ours(case, runs = 10)
  print(signif(c(ours = own, mvgls = peer, ratio = peer / own), 3))
  for (points in c(100, 1024)) {
    times <- sapply(c(1000, 10000), function(tips) {
      ours(talk_simulation(2, tips, points, noise = 0.1))
    })
    print(signif(
      c(points = points, time = times, ratio = times[2] / times[1]),
      3
    ))
  }
}

parts <- list(study = study, speed = speed)
asked <- commandArgs(trailingOnly = TRUE)
for (part in if (length(asked) > 0) parts[asked] else parts) {
  part()
}
