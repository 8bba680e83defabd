# pgp_search() beside PHYLIP's contml with global rearrangements, in CPU seconds
# on one thread. Needs the `phylip` command.
#   Rscript inst/bench/search-speed.R
source("inst/bench/common.R")

# contml takes characters to be independent and of one rate, so it is given the
# curves whitened by the true kernel and noise.
contml_seconds <- function(data) {
  r <- sqrt(5) * abs(outer(data$x, data$x, "-")) / 0.15
  covariance <- (1 + r + r^2 / 3) * exp(-r) + diag(0.1^2, length(data$x))
  white <- data$y %*% solve(chol(covariance))
  withr::local_dir(withr::local_tempdir())
  writeLines(
    c(
      paste(nrow(white), ncol(white)),
      paste(
        formatC(rownames(white), width = -10),
        apply(signif(white, 6), 1, paste, collapse = " ")
      )
    ),
    "infile"
  )
  seconds <- cpu_time(function() {
    system2("phylip", "contml", input = c("C", "G", "Y"), stdout = FALSE)
  })
  stopifnot(ape::Ntip(ape::read.tree("outtree")) == nrow(white))
  seconds
}

search_seconds <- function(data, clock) {
  cpu_time(function() pgp_search(as_curves(data$y, x = data$x), clock = clock))
}

invisible(search_seconds(standard_simulation(10, 20, seed = 1), TRUE))
for (tips in c(100, 1000)) {
  data <- standard_simulation(tips, 100, seed = 5)
  print(c(
    tips = tips,
    clock = search_seconds(data, TRUE),
    no_clock = search_seconds(data, FALSE),
    contml = if (tips == 100) contml_seconds(data)
  ))
}
print(c(peak_megabytes = peak_megabytes()))
