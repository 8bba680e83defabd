# Whole taxa held out of real data, in eight folds by position among the tips,
# with everything refitted. Usage: EVOCURVE_DATA=<folder> Rscript <this file>
source("inst/bench/common.R")

by_fit <- function(fit, ...) {
  function(y, tree, out) predict(fit(y, tree, ...), out, type = "observation")
}

# The other taxa's mean and standard deviation at each x.
without_tree <- function(y, tree, out) {
  rows <- function(values) matrix(values, length(out), ncol(y), byrow = TRUE)
  list(
    mean = rows(colMeans(y)),
    sd = rows(apply(y, 2, sd) * sqrt(1 + 1 / nrow(y)))
  )
}

# Replicates are averaged, and y is in units of its pooled spread.
scores <- function(predictor, name, every) {
  data <- real_data(name)
  y <- as.matrix(data$curves)
  y <- y[, seq(1, ncol(y), by = every)]
  y <- y / sqrt(mean(apply(y, 2, var)))
  tips <- data$tree$tip.label
  error <- sd <- y
  for (out in split(tips, seq_along(tips) %% 8)) {
    predicted <- predictor(y[setdiff(tips, out), ], data$tree, out)
    error[out, ] <- y[out, ] - predicted$mean
    sd[out, ] <- predicted$sd
  }
  covered <- abs(error / sd) < qnorm(0.975)
  c(
    rmse = sqrt(mean(error^2)),
    coverage = mean(covered),
    x_covered_85 = mean(colMeans(covered) >= 0.85),
    score = mean((error / sd)^2 / 2 + log(sd))
  )
}

predictors <- list(
  pgp_fit = by_fit(pgp_fit),
  likelihood = by_fit(pgp_components),
  ica = by_fit(pgp_components, rotation = "ica"),
  pca = by_fit(pgp_components, rotation = "pca"),
  no_tree = without_tree
)
cat("Mandibles\n")
print(t(sapply(predictors, scores, "bat_mandible", every = 1)), digits = 3)
cat("Plants\n")
print(t(sapply(predictors, scores, "plant_spectra", every = 5)), digits = 3)
