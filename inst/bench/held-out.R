# Real curves held out in six folds by position among the tips, at up to 48
# positions, with everything refitted.
# Usage: EVOCURVE_DATA=<folder> Rscript <this file>
source("inst/bench/common.R")

folds_of <- function(tree) split(tree$tip.label, seq_along(tree$tip.label) %% 6)

# The area, the tilt and the steps between neighbours of each row.
features <- function(y) {
  half <- seq_len(ncol(y)) > ncol(y) / 2
  cbind(rowSums(y), y %*% (2 * half - 1), y[, -1] - y[, -ncol(y)])
}

whole_taxa <- function(data) {
  y <- error <- sd <- data$y
  z <- features(y)
  for (out in folds_of(data$tree)) {
    fit <- pgp_fit(y[setdiff(rownames(y), out), ], data$tree)
    predicted <- predict(fit, out, type = "observation")
    error[out, ] <- y[out, ] - predicted$mean
    sd[out, ] <- predicted$sd
    draws <- pgp_draws(fit, out, type = "observation", n_draws = 500)$draws
    spread <- apply(draws, 2, function(own) apply(features(own), 2, stats::sd))
    z[out, ] <- features(error[out, ]) / t(spread)
  }
  c(
    score = mean((error / sd)^2 / 2 + log(sd)),
    covered = mean(abs(error / sd) < qnorm(0.975)),
    area = sqrt(mean(z[, 1]^2)),
    tilt = sqrt(mean(z[, 2]^2)),
    step = sqrt(mean(z[, -(1:2)]^2))
  )
}

# A random unbroken third of each held-out curve is hidden.
hidden_third <- function(data) {
  y <- data$y
  width <- ncol(y) %/% 3
  points <- lapply(folds_of(data$tree), function(out) {
    first <- sample.int(ncol(y) - width + 1, length(out), replace = TRUE)
    place <- col(y[out, ]) - first
    hidden <- place >= 0 & place < width
    seen <- y
    seen[out, ][hidden] <- NA
    predicted <- predict(pgp_fit(seen, data$tree), out, type = "observation")
    cbind((y[out, ] - predicted$mean)[hidden], predicted$sd[hidden])
  })
  points <- do.call(rbind, points)
  c(
    third_mse = mean(points[, 1]^2),
    third_covered = mean(abs(points[, 1] / points[, 2]) < qnorm(0.975))
  )
}

scores <- function(name) {
  set.seed(1)
  data <- real_means(name, 48)
  third <- rowMeans(replicate(5, hidden_third(data)))
  c(whole_taxa(data), third_rmse = sqrt(third[[1]]), third[2])
}
print(sapply(dense_sets, scores), digits = 2)
