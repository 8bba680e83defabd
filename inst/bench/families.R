# Positive curves and counts: coverage and cost on simulated counts, and
# held-out scores on the real sets.
#   Rscript inst/bench/families.R [parts] [runs]
source("inst/bench/common.R")
given <- script_arguments("coverage,cost,accuracy,germination,positive", 20)
parts <- strsplit(given[1], ",")[[1]]

# The standard simulation at 48 taxa and 16 points, as a latent curve about a
# hump. For Poisson counts `trials` is the mean count at the hump's top.
simulated_counts <- function(family, trials, seed) {
  data <- standard_simulation(48, 16, seed)
  hump <- function(rows) rep(1 - 16 * (data$x - 0.5)^2, each = rows)
  eta <- c(data$y) + hump(48)
  truth <- data$ancestors + hump(47)
  table <- data.frame(taxon = rownames(data$y), x = rep(data$x, each = 48))
  if (family == "binomial") {
    table$y <- rbinom(length(eta), trials, plogis(eta))
    table$trials <- trials
    truth <- plogis(truth)
  } else {
    table$y <- rpois(length(eta), trials * exp(eta - 1))
    truth <- trials * exp(truth - 1)
  }
  list(curves = as_curves(table), tree = data$tree, truth = truth)
}

count_case <- function(family, trials, seed) {
  data <- simulated_counts(family, trials, seed)
  bands <- NULL
  time_of <- function(family) {
    cpu_time(function() {
      fit <- pgp_fit(data$curves, data$tree, pgp_model(family = family))
      bands <<- c(fit["values"], pgp_ancestors(fit))
    })
  }
  gaussian <- time_of("gaussian")
  time <- time_of(family)
  c(
    zeros = mean(data$curves$y == 0),
    coverage = mean(bands$lower <= data$truth & data$truth <= bands$upper),
    bands$values,
    gaussian = gaussian,
    time = time
  )
}

if ("coverage" %in% parts) {
  cases <- expand.grid(
    trials = c(5, 25, 200),
    family = c("binomial", "poisson"),
    stringsAsFactors = FALSE
  )
  rows <- Map(
    function(family, trials) {
      runs <- mapply(count_case, family, trials, seq_len(given[2]))
      replace(apply(runs, 1, median), 1:2, rowMeans(runs)[1:2])
    },
    cases$family,
    cases$trials
  )
  print(cbind(cases, signif(do.call(rbind, unname(rows)), 3)))
}

# Against Gaussian fits of the same table, without and with known errors.
if ("cost" %in% parts) {
  for (size in list(c(128, 30), c(500, 20), c(100, 200), c(1000, 50))) {
    data <- standard_simulation(size[1], size[2], 1)
    plain <- as_curves(data$y, data$x)
    counts <- known <- plain
    counts$y <- as.double(rbinom(prod(size), 20, plogis(plain$y)))
    counts$trials <- rep(20, prod(size))
    known$se <- runif(prod(size), 0.01, 0.05)
    times <- sapply(list(counts, plain, known), function(curves) {
      job <- function() pgp_ancestors(pgp_fit(curves, data$tree))
      min(replicate(3, cpu_time(function() suppressMessages(job()))))
    })
    cat(size, signif(c(times[1], times[1] / times[-1]), 2), "\n")
  }
}

# The errors in the log-likelihood and in the posterior means, in standard
# deviations, of three taxa at two positions. The truth is a sum over the prior.
tiny_errors <- function(seed, sigma) {
  set.seed(seed)
  tree <- ape::rcoal(3)
  model <- kerr_model(sigma, 1, 1)
  model$family <- "binomial"
  curves <- pgp_simulate(tree, 0:1, model, trials = sample(c(1, 5), 1))
  k <- exp(-ape::cophenetic.phylo(tree))[curves$taxa, curves$taxa]
  root <- sigma * chol(kronecker(exp(-(1 - diag(2)) / 2), k))
  eta <- crossprod(root, matrix(rnorm(6e6), 6))
  weight <- exp(colSums(dbinom(curves$y, curves$trials, plogis(eta), TRUE)))
  fit <- pgp_fit(curves, tree, model)
  bands <- predict(fit, curves$taxa, scale = "link")
  away <- (c(bands$mean) - eta %*% proportions(weight)) / c(bands$sd)
  c(loglik = abs(logLik(fit) - log(mean(weight))), mean = max(abs(away)))
}

if ("accuracy" %in% parts) {
  for (sigma in c(1.5, 3)) {
    print(c(sigma = sigma, apply(sapply(1:6, tiny_errors, sigma), 1, max)))
  }
}

# The RMSE of the proportions, and the mean negative log probability of the
# counts, whose logits are normal.
count_scores <- function(table, mean, sd) {
  p <- plogis(mean + outer(sd, qnorm(ppoints(2000))))
  c(
    squares = sum((table$y / table$trials - rowMeans(p))^2),
    score = -sum(log(rowMeans(dbinom(table$y, table$trials, p))))
  )
}

evocurve_lots <- function(kept, held, tree) {
  fit <- pgp_fit(kept, tree, pgp_model(family = "binomial"))
  x <- unique(held$x)
  bands <- predict(fit, x = x, type = "observation", scale = "link")
  cells <- cbind(match(held$taxon, rownames(bands$mean)), match(held$x, x))
  count_scores(held, bands$mean[cells], bands$sd[cells])
}

# A new lot or species adds the variance of its terms.
mgcv_lots <- function(kept, held) {
  kept$taxon <- factor(kept$taxon)
  kept$lot <- interaction(kept$taxon, kept$individual, drop = TRUE)
  middle <- mean(kept$x)
  kept$slope <- kept$x - middle
  fit <- mgcv::bam(
    cbind(y, trials - y) ~ s(x) + s(taxon, bs = "re") +
      s(taxon, slope, bs = "re") + s(lot, bs = "re"),
    binomial,
    kept,
    discrete = TRUE
  )
  new <- !held$taxon %in% kept$taxon
  held$taxon <- factor(replace(held$taxon, new, levels(kept$taxon)[1]))
  held$lot <- kept$lot[1]
  held$slope <- held$x - middle
  design <- predict(fit, held, type = "lpmatrix", discrete = FALSE)
  design[, startsWith(colnames(design), "s(lot")] <- 0
  design[new, startsWith(colnames(design), "s(taxon")] <- 0
  variances <- sapply(fit$smooth[2:4], `[[`, "S.scale") / fit$sp[2:4]
  variance <- rowSums((design %*% vcov(fit)) * design) + variances[3] +
    new * (variances[1] + variances[2] * held$slope^2)
  count_scores(held, drop(design %*% coef(fit)), sqrt(variance))
}

if ("germination" %in% parts) {
  data <- real_data("alpine_germination")
  table <- as.data.frame(data$curves)
  lot <- as.integer(interaction(table$taxon, table$individual, drop = TRUE))
  set.seed(1)
  fold <- sample(rep_len(1:5, max(lot)))[lot]
  sums <- Reduce(`+`, lapply(1:5, function(k) {
    kept <- table[fold != k, ]
    held <- table[fold == k, ]
    rbind(
      evocurve = evocurve_lots(kept, held, data$tree),
      mgcv = mgcv_lots(kept, held)
    )
  }))
  means <- sums / nrow(table)
  print(cbind(rmse = sqrt(means[, "squares"]), score = means[, "score"]))
}

if ("positive" %in% parts) {
  models <- list(
    gaussian = pgp_model(),
    positive = pgp_model(family = "positive")
  )
  for (name in c("bacteria_thermal", "flower_spectra", "plumage_spectra")) {
    data <- real_data(name)
    table <- pgp_compare(data$curves, data$tree, models, folds = 6)
    print(cbind(name, table[c("model", "rmse", "coverage", "score")]))
  }
}
