# Cells held out of real data, in five random folds with everything refitted,
# for three draws of the folds.
# Usage: EVOCURVE_DATA=<folder> Rscript <this file>
source("inst/bench/common.R")

cell_means <- function(name, change = identity) {
  data <- real_data(name)
  table <- change(as.data.frame(data$curves))
  list(cells = aggregate(y ~ taxon + x, table, mean), tree = data$tree)
}

scores <- function(data, seed) {
  set.seed(seed)
  cells <- data$cells
  fold <- sample(rep_len(1:5, nrow(cells)))
  error <- sd <- cells$y
  for (out in split(seq_along(fold), fold)) {
    fit <- pgp_fit(cells[-out, ], data$tree)
    predicted <- predict(fit, cells$taxon[out], cells$x[out], "observation")
    error[out] <- cells$y[out] - diag(predicted$mean)
    sd[out] <- diag(predicted$sd)
  }
  c(rmse = sqrt(mean(error^2)), coverage = mean(abs(error / sd) < qnorm(0.975)))
}

sets <- list(
  bacteria = cell_means("bacteria_thermal"),
  spine = cell_means("amniote_spine", function(table) {
    table[table$x %% 2 == 1 & table$x <= 25, ]
  }),
  birds = cell_means("bird_audiograms", function(table) {
    replace(table, "x", log(table$x))
  })
)
for (name in names(sets)) {
  cat(name, "\n")
  print(sapply(1:3, scores, data = sets[[name]]), digits = 3)
}
