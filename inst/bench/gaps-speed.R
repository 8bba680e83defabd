# CPU seconds for the fit and all ancestors when curves have gaps or their own
# x, and what a reduced basis changes. Usage: Rscript <this file> [part ...],
# where the parts are small, large, growth and reduced.
source("inst/bench/common.R")

with_gaps <- function(data, share = 0.2) {
  data$y[sample(length(data$y), share * length(data$y))] <- NA
  data
}

# Each taxon keeps `points` positions of a fine grid, moved off it a little.
own_grids <- function(tips, points, seed) {
  data <- standard_simulation(tips, 1000, seed)
  taxon <- rep(seq_len(tips), each = points)
  column <- c(replicate(tips, sample(1000, points)))
  data$y <- data.frame(
    taxon = rownames(data$y)[taxon],
    x = data$x[column] + runif(length(column), -1e-4, 1e-4),
    y = data$y[cbind(taxon, column)]
  )
  data
}

report <- function(label, data, runs = 1) {
  fit <- NULL
  seconds <- cpu_time(
    function() pgp_ancestors(fit <<- pgp_fit(data$y, data$tree)),
    runs
  )
  cat(sprintf("%s: %.3g s by %s\n", label, seconds, fit$problem$route))
}

# phylopars fails here unless it skips its EM start, and is then stopped.
small <- function(limit = 90) {
  data <- with_gaps(standard_simulation(32, 20, 1))
  report("32 by 20 with gaps", data, runs = 20)
  if (requireNamespace("Rphylopars", quietly = TRUE)) {
    table <- data.frame(species = rownames(data$y), data$y)
    setTimeLimit(cpu = limit, transient = TRUE)
    seconds <- cpu_time(function() {
      try(Rphylopars::phylopars(table, data$tree, skip_EM = TRUE))
    })
    cat(sprintf("phylopars: %.3g s, stopped at %g\n", seconds, limit))
  }
}

large <- function() {
  data <- standard_simulation(1000, 100, 2)
  seconds <- cpu_time(function() mvgls_ancestors(data, "LL"))
  cat(sprintf("mvgls, complete 1000 by 100: %.3g s\n", seconds))
  report("1000 by 100 with gaps", with_gaps(data))
  report("1000 with 30 own x", own_grids(1000, 30, 3))
}

# Run it alone, since the peak of memory is the process's.
growth <- function() {
  report("Warming up", with_gaps(standard_simulation(30, 30, 4)))
  idle <- peak_megabytes()
  for (tips in c(1000, 10000)) {
    report(paste(tips, "by 30"), with_gaps(standard_simulation(tips, 30, 4)))
    cat(sprintf("  %.0f MB above idle\n", peak_megabytes() - idle))
  }
}

# The kernel model's largest moves, in standard errors. On a grid of 160
# positions, the exact route can take many taxa.
reduced <- function() {
  sets <- list(
    dense = own_grids(50, 30, 1),
    blocks = with_gaps(standard_simulation(300, 160, 2), 0.8)
  )
  for (exact in names(sets)) {
    data <- sets[[exact]]
    fits <- lapply(c(exact, "reduced"), function(route) {
      model <- pgp_model(amplitude = 1)
      pgp_fit(data$y, data$tree, model, control = pgp_control(route = route))
    })
    ancestors <- lapply(fits, pgp_ancestors, x = 0:20 / 20)
    error <- sqrt(diag(vcov(fits[[2]])))
    cat(sprintf(
      "%d knots: estimates %.3f, ancestors %.3f\n",
      length(fits[[2]]$problem$knots),
      max(abs(coef(fits[[1]]) - coef(fits[[2]])) / error, na.rm = TRUE),
      max(abs(ancestors[[1]]$mean - ancestors[[2]]$mean) / ancestors[[1]]$sd)
    ))
  }
}

parts <- list(small = small, large = large, growth = growth, reduced = reduced)
asked <- commandArgs(trailingOnly = TRUE)
for (part in if (length(asked) > 0) asked else names(parts)) {
  parts[[part]]()
}
