# What real designs and verbs cost, for the default fit and all ancestors with
# bands, as ratios of CPU time in one run.
# Usage: Rscript <this file> [part ...]; the parts are listed at the end. With
# EVOCURVE_DATA set, `tables` also times curves shaped like the plants'.
source("inst/bench/common.R")

# The least CPU seconds of some calls. A long one is made only once.
least_time <- function(job, runs = 3) {
  first <- cpu_time(job)
  if (first > 1) first else min(first, replicate(runs - 1, cpu_time(job)))
}

fit_time <- function(curves, tree, ..., runs = 3) {
  curves <- as_curves(curves)
  least_time(function() pgp_ancestors(pgp_fit(curves, tree, ...)), runs)
}

long <- function(y, x = as.numeric(colnames(y))) {
  points <- data.frame(
    taxon = rownames(y),
    x = rep(x, each = nrow(y)),
    y = c(y)
  )
  points[!is.na(points$y), ]
}

# Each individual differs from its taxon by a third of a random other curve.
individuals <- function(y, count = 3) {
  do.call(rbind, lapply(seq_len(count), function(individual) {
    own <- scale(y, scale = FALSE)[sample(nrow(y)), ] * rnorm(nrow(y), sd = 0.3)
    cbind(long(y + own + rnorm(length(y), sd = 0.02)), individual)
  }))
}

# `fine` has twice the points, so that half the taxa can lie between the others.
designs <- function(fine) {
  odd <- seq(1, ncol(fine), by = 2)
  y <- fine[, odd]
  points <- long(y)
  half <- seq_len(nrow(y)) %% 2 == 0
  three <- individuals(y)
  gap <- three$taxon %in% sample(rownames(y), 5) &
    three$individual == 1 &
    three$x < quantile(three$x, 0.1)
  list(
    complete = points,
    `one cell missing` = points[-777, ],
    `one point twice` = rbind(points, points[777, ]),
    `stretches missing` = long(lose_stretches(y, nrow(y) / 4, 0.1)),
    `known se` = cbind(points, se = runif(nrow(points), 0.005, 0.02)),
    `two grids` = rbind(long(y[half, ]), long(fine[!half, -odd])),
    `three individuals` = three,
    `individuals and gaps` = three[!gap, ],
    `individuals, a tenth missing` = three[runif(nrow(three)) > 0.1, ]
  )
}

tables <- function() {
  makers <- list(standard = function(n, m) standard_simulation(n, m, m))
  if (nzchar(Sys.getenv("EVOCURVE_DATA"))) {
    makers$plants <- function(n, m) splined_like("plant_spectra", n, m)
  }
  for (name in names(makers)) {
    times <- sapply(c(`400` = 400, `2000` = 2000), function(points) {
      data <- makers[[name]](200, 2 * points)
      colnames(data$y) <- data$x
      vapply(designs(data$y), fit_time, 0, data$tree)
    })
    cat(name, "curves; complete:", times[1, ], "s\n")
    print(t(t(times) / times[1, ])[-1, ], digits = 2)
  }
}

# Each taxon keeps some of the positions.
sparse <- function(tips, points, kept) {
  data <- standard_simulation(tips, points, kept)
  cells <- cbind(
    rep(seq_len(tips), each = kept),
    c(replicate(tips, sample(points, kept)))
  )
  data$y <- data.frame(
    taxon = rownames(data$y)[cells[, 1]],
    x = data$x[cells[, 2]],
    y = data$y[cells]
  )
  data
}

scattered <- function() {
  data <- standard_simulation(1000, 100, 2)
  peer <- least_time(function() mvgls_ancestors(data, "LL"), 2)
  data$y[sample(length(data$y), length(data$y) / 5)] <- NA
  sets <- list(
    `a fifth missing` = data,
    `30 of 1,500` = sparse(1000, 1500, 30),
    `8 of 1,001` = sparse(5000, 1001, 8)
  )
  cat("mvgls:", peer, "s\n")
  print(
    sapply(sets, function(set) fit_time(set$y, set$tree, runs = 2)) / peer,
    digits = 2
  )
}

verbs <- function() {
  data <- standard_simulation(200, 2000, 3)
  fit <- pgp_fit(data$y, data$tree)
  jobs <- list(
    summary = function() summary(fit),
    confint = function() confint(fit),
    loo = function() pgp_loo(fit),
    draws = function() pgp_draws(fit),
    effects = function() pgp_effects(fit),
    ten_bands = function() pgp_ancestors(fit, 201:210, band = "simultaneous"),
    all_bands = function() pgp_ancestors(fit, band = "simultaneous"),
    check = function() pgp_check(fit)
  )
  print(sapply(jobs, least_time, 2) / fit_time(data$y, data$tree), digits = 2)
}

specimens <- function() {
  data <- standard_simulation(50, 1300, 4)
  points <- individuals(data$y, 6)
  kept <- points$individual < 6 | points$taxon %in% paste0("t", 1:10)
  points <- points[kept, ]
  traits <- data.frame(taxon = rownames(data$y), matrix(rnorm(200), 50))
  model <- pgp_model(mean = ~ X1 + X2 + X3 + X4)
  ratio <- fit_time(points, data$tree, model, traits) /
    fit_time(data$y, data$tree)
  cat(sprintf("260 specimens with five terms: %.2g times\n", ratio))
}

# Counts against a Gaussian fit, and channels on their own x against two fits.
others <- function() {
  data <- standard_simulation(200, 50, 7)
  points <- long(data$y, data$x)
  counts <- points
  counts$y <- rpois(nrow(points), exp(2 + points$y))
  poisson <- fit_time(counts, data$tree, pgp_model(family = "poisson"))
  other <- standard_simulation(200, 37, 7)
  second <- long(other$y, other$x)
  both <- rbind(cbind(points, channel = "a"), cbind(second, channel = "b"))
  gaussian <- fit_time(points, data$tree)
  apart <- gaussian + fit_time(second, data$tree)
  ratios <- c(poisson / gaussian, fit_time(both, data$tree) / apart)
  print(setNames(ratios, c("counts", "channels")), digits = 2)
}

# Two verbs against the fits that they start from.
summaries <- function() {
  over_fit <- function(verb, ...) {
    fitting <- least_time(function() pgp_fit(...))
    fit <- pgp_fit(...)
    least_time(function() verb(fit)) / fitting
  }
  large <- standard_simulation(20000, 30, 8)
  data <- standard_simulation(200, 30, 8)
  habitats <- data.frame(taxon = data$tree$tip.label, habitat = letters[1:10])
  model <- pgp_model(rate = ~habitat)
  ratios <- c(
    signal = over_fit(pgp_signal, large$y, large$tree),
    rates = over_fit(pgp_rates, data$y, data$tree, model, habitats)
  )
  print(ratios, digits = 2)
}

growth <- function() {
  sizes <- list(
    c(200, 2000), c(200, 20000), c(1000, 100), c(1e4, 100), c(1e5, 100)
  )
  for (size in sizes) {
    # Long curves are interpolated from the same 50 points, with new noise.
    data <- standard_simulation(size[1], min(size[2], 2000), 5)
    if (size[2] >= 2000) {
      data$y <- t(apply(data$y[, c(TRUE, logical(39))], 1, function(y) {
        spline(y, n = size[2])$y + rnorm(size[2], sd = 0.1)
      }))
      colnames(data$y) <- seq_len(size[2])
    }
    cat(sprintf(
      "%d by %d: %.3g s, %.0f MB so far\n",
      size[1],
      size[2],
      fit_time(data$y, data$tree, runs = 2),
      peak_megabytes()
    ))
  }
}

# How far one fit lies from a `finer` one, in standard errors.
moves <- function(fit, finer) {
  bands <- pgp_ancestors(finer)
  moved <- (pgp_ancestors(fit)$mean - bands$mean) / bands$sd
  c(
    abs(coef(fit) - coef(finer)) / sqrt(diag(vcov(finer))),
    ancestors = sqrt(mean(moved^2))
  )
}

# What knots and shared shapes change, against keeping every position.
knots <- function() {
  sets <- list(standard = standard_simulation(100, 300, 6))
  if (nzchar(Sys.getenv("EVOCURVE_DATA"))) {
    sets$plants <- splined_like("plant_spectra", 100, 300)
  }
  every <- pgp_control(route = "dense")
  found <- sapply(sets, function(set) {
    moves(pgp_fit(set$y, set$tree), pgp_fit(set$y, set$tree, control = every))
  })
  print(found, digits = 2)
}

# What the limits on those change, for curves so rough that they meet them.
limits <- function() {
  constants <- utils::getFromNamespace("engine_constants", "evocurve")
  usual <- constants()[c("most_knots", "most_modes")]
  tree <- yule_tree(200)
  rough <- pgp_model(kernel_matern(1, 0.15, 1 / 2), process_ou(0.8), 0.2)
  rough$values[["noise"]] <- 0.05
  table <- function(points) {
    long(as.matrix(pgp_simulate(tree, seq_len(points) / points, rough)))
  }
  sets <- list(whole = table(1000), `known se` = table(300))
  sets$`known se`$se <- runif(200 * 300, 0.005, 0.02)
  found <- sapply(sets, function(points) {
    fit <- pgp_fit(points, tree)
    do.call(constants, as.list(10 * usual))
    on.exit(do.call(constants, as.list(usual)))
    moves(fit, pgp_fit(points, tree))
  })
  print(found, digits = 2)
}

parts <- c(
  "tables", "scattered", "verbs", "specimens", "others", "summaries", "knots",
  "limits", "growth"
)
asked <- commandArgs(trailingOnly = TRUE)
for (part in if (length(asked) > 0) asked else parts) {
  set.seed(1)
  match.fun(part)()
  cat(sprintf("Peak so far: %.0f MB\n\n", peak_megabytes()))
}
