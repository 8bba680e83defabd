# The talk's study, and the speed of pgp_components().
# Rscript inst/bench/components.R [study] [shares] [speed]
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

# How often the 95% intervals hold the shares, and how often components are said
# to be alike. In real-shaped curves all are alike. In the others, three bumps
# have Brownian shares that are drawn at random.
shares <- function(runs = as.integer(Sys.getenv("RUNS", 200))) {
  shapes <- lapply(dense_sets, function(name) real_means(name, 30)$y)
  assess <- function(fit, truth) {
    table <- summary(fit)
    c(
      covers = mean(table$share_lower <= truth & truth <= table$share_upper),
      width = mean(table$share_upper - table$share_lower),
      alike = mean(seq_len(nrow(table)) %in% unlist(alike_components(fit)))
    )
  }
  alike_components <- getFromNamespace("alike_components", "evocurve")
  alike <- function(seed) {
    share <- 0.2 + 0.7 * seed / runs
    case <- real_shaped(shapes[[seed %% 4 + 1]], 64, seed, share = share)
    assess(pgp_components(case$y, case$tree, k = 6), case$heritable_share)
  }
  unlike <- function(seed) {
    set.seed(seed)
    tree <- yule_tree(128)
    x <- seq(0, 1, length.out = 30)
    basis <- exp(-outer(runif(3), x, "-")^2 / rep(c(0.01, 0.05, 0.2), 30))
    share <- runif(3)
    weights <- sapply(share, function(share) {
      ape::rTraitCont(tree, sigma = sqrt(share)) +
        rnorm(128, 0, sqrt(1 - share))
    })
    fit <- pgp_components(`colnames<-`(weights %*% basis, x), tree, k = 3)
    parts <- qr.solve(cbind(weights, 1), fit$weights)[1:3, ]^2
    assess(fit, share %*% proportions(parts, 2))
  }
  rows <- lapply(c(alike = alike, unlike = unlike), function(case) {
    rowMeans(sapply(seq_len(runs), case))
  })
  print(round(do.call(rbind, rows), 3))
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

parts <- list(study = study, shares = shares, speed = speed)
asked <- commandArgs(trailingOnly = TRUE)
for (part in if (length(asked) > 0) parts[asked] else parts) {
  part()
}
