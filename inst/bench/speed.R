# The default fit plus all ancestors with bands, against mvMORPH's fastest OU
# setting in the same run. Usage: Rscript inst/bench/speed.R [small|large]
source("inst/bench/common.R")

ours <- function(data) function() pgp_ancestors(pgp_fit(data$y, data$tree))

# "LL" is the fastest wherever it runs, but needs more taxa than points.
peer <- function(data) {
  method <- if (nrow(data$y) > ncol(data$y)) "LL" else "EmpBayes"
  function() mvgls_ancestors(data, method)
}

against_peer <- function(tips, points) {
  data <- standard_simulation(tips, points, seed = tips + points)
  times <- c(best_time(ours(data)), best_time(peer(data)))
  data.frame(
    tips,
    points,
    evocurve = times[1],
    mvgls = times[2],
    ratio = times[2] / times[1]
  )
}

on_its_own <- function(tips) {
  job <- ours(standard_simulation(tips, 100, seed = tips))
  times <- vapply(
    1:2,
    function(threads) {
      withr::with_options(list(evocurve.threads = threads), best_time(job))
    },
    0
  )
  data.frame(
    tips,
    one_thread = times[1],
    two_threads = times[2],
    speed_up = times[1] / times[2],
    gigabytes = peak_megabytes() / 1000
  )
}

wanted <- commandArgs(trailingOnly = TRUE)
cat("BLAS:", extSoftVersion()[["BLAS"]], "\n")
if (!identical(wanted, "large")) {
  cat("mvMORPH", format(packageVersion("mvMORPH")), "\n")
  rows <- Map(against_peer, c(32, 128, 128, 1000), c(20, 50, 1024, 100))
  print(do.call(rbind, rows), digits = 3)
}
if (!identical(wanted, "small")) {
  large <- do.call(rbind, lapply(10^(3:5), on_its_own))
  large$growth <- large$one_thread / c(NA, large$one_thread[-3])
  print(large, digits = 3)
}
