# The half-life, over the tree's height, and the heritable share of each dense
# set, at every position, every second and every fourth.
# Usage: EVOCURVE_DATA=<folder> Rscript <this file>
source("inst/bench/common.R")

for (name in names(dense_sets)) {
  data <- real_means(dense_sets[[name]])
  found <- sapply(c(1, 2, 4), function(step) {
    y <- data$y[, seq(1, ncol(data$y), by = step)]
    fit <- pgp_fit(y, data$tree)
    c(
      half_life = log(2) * coef(fit)[["mu"]],
      share = summary(fit)$heritable_share[[1]]
    )
  })
  cat(name, "\n")
  print(found, digits = 3)
}
