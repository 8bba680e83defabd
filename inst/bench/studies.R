# Covariates that vary within taxa, studies and the taxa's own slopes:
#   Rscript inst/bench/studies.R STUDY [RUNS]
# STUDY is honesty, slopes, budburst or size.
source("inst/bench/common.R")
given <- script_arguments("honesty", 50)
runs <- seq_len(as.integer(given[2]))
quiet_fit <- function(table, tree, mean) {
  suppressMessages(pgp_fit(table, tree, pgp_model(mean = mean)))
}
covered <- function(bands, truth, row = TRUE) {
  mean(bands$lower[row, ] <= truth & truth <= bands$upper[row, ])
}

# Real-shaped taxa, with so many individuals `each`. A study favours the
# relatives of one taxon, and has its own shares of males and of individuals
# that are given a `sham` treatment. Its curve is real-shaped, with a tilt.
in_studies <- function(shape, tips, each, studies, seed) {
  data <- real_shaped(shape, tips, seed, noise = 0)
  root <- scale(shape, scale = FALSE) / sqrt(nrow(shape) - 1)
  like <- function(count) matrix(rnorm(count * nrow(root)), count) %*% root
  along <- seq(0, 1, length.out = ncol(shape))
  apart <- ape::cophenetic.phylo(data$tree)[, sample(tips, studies)]
  tip <- rep(seq_len(tips), each = each)
  study <- vapply(tip, FUN.VALUE = 0L, function(own) {
    sample(studies, 1, prob = exp(-apart[own, ] / 0.4))
  })
  in_share <- function() runif(length(tip)) < runif(studies, 0.1, 0.9)[study]
  data$individuals <- data.frame(
    taxon = data$tree$tip.label[tip],
    individual = seq_along(tip),
    study,
    male = in_share(),
    sham = in_share()
  )
  data$sex <- 0.5 * exp(-((along - 0.6) / 0.2)^2 / 2)
  own <- 0.6 * like(studies) + outer(rnorm(studies), along - 0.2)
  data$y <- data$y[tip, ] +
    own[study, ] +
    outer(data$individuals$male - mean(data$individuals$male), data$sex) +
    0.4 * like(length(tip)) +
    rnorm(length(tip) * ncol(shape), sd = 0.02)
  data
}

as_table <- function(data) {
  y <- `dimnames<-`(data$y, list(NULL, data$x))
  data.frame(data$individuals, y, check.names = FALSE)
}

honesty <- function() {
  means <- list(with = ~ male + sham + (1 | study), without = ~ male + sham)
  judge <- function(seed, shape) {
    data <- in_studies(shape, 48, 4, 12, seed)
    table <- as_table(data)
    skewed <- as_table(replace(data, "y", list(exp(data$y / 2))))
    vapply(means, FUN.VALUE = double(6), function(mean) {
      unused <- setdiff("study", all.vars(mean))
      fit <- quiet_fit(table[!names(table) %in% unused], data$tree, mean)
      ancestors <- pgp_ancestors(fit)
      false <- function(fit) pgp_test_effects(fit, "sham", 199)$p_value <= 0.05
      c(
        sex = covered(pgp_effects(fit), data$sex, "maleTRUE"),
        ancestors = covered(ancestors, data$ancestors),
        rmse = sqrt(mean((ancestors$mean - data$ancestors)^2)),
        false = false(fit),
        false_groups = pgp_groups(fit, "sham")$p_value[[1]] <= 0.05,
        false_skewed = false(
          quiet_fit(skewed[!names(table) %in% unused], data$tree, mean)
        )
      )
    })
  }
  for (name in names(dense_sets)) {
    found <- lapply(runs, judge, real_means(dense_sets[[name]], 24)$y)
    writeLines(name)
    print(round(t(Reduce(`+`, found)) / length(runs), 3))
  }
}

# Each taxon's response to a dose is a bump, whose size evolves.
slopes <- function() {
  judge <- function(seed, shape) {
    data <- in_studies(shape, 48, 4, 12, seed)
    size <- 2 + 2 * ape::rTraitCont(data$tree, sigma = 1, ancestor = TRUE)
    truth <- outer(size, data$sex)
    data$individuals$dose <- dose <- rnorm(nrow(data$y))
    tip <- match(data$individuals$taxon, data$tree$tip.label)
    data$y <- data$y + dose * truth[tip, ]
    data$individuals$sham <- NULL
    mean <- ~ male + (dose | taxon) + (1 | study)
    fit <- quiet_fit(as_table(data), data$tree, mean)
    own <- pgp_effects(fit, nodes = seq_along(size))
    terms <- tidy(fit)
    c(
      tips = covered(own, truth[1:48, ], 1:48),
      ancestors = covered(own, truth[-(1:48), ], -(1:48)),
      heritable = terms$estimate[terms$term == "heritable(dose | taxon)"]
    )
  }
  print(
    vapply(dense_sets, FUN.VALUE = double(3), function(name) {
      rowMeans(sapply(runs, judge, real_means(name, 24)$y))
    }),
    digits = 3
  )
}

budburst <- function() {
  data <- real_data("budburst")
  table <- as.data.frame(data$curves)
  table[c("taxon", "study")] <- lapply(table[c("taxon", "study")], factor)
  mean <- ~ forcing + day_length + (1 | study) + (forcing + day_length | taxon)
  peer <- y ~ s(x) +
    s(forcing) +
    s(day_length) +
    s(study, bs = "re") +
    s(taxon, bs = "re") +
    s(taxon, x, bs = "re") +
    s(taxon, forcing, bs = "re") +
    s(taxon, day_length, bs = "re")
  fit_peer <- function(table) {
    mgcv::bam(peer, data = table, discrete = TRUE, drop.unused.levels = FALSE)
  }
  fold <- seq_len(nrow(table)) %% 5
  held <- do.call(
    rbind,
    lapply(0:4, function(k) {
      kept <- table[fold != k, ]
      own <- function(mean, ...) {
        augment(quiet_fit(kept, data$tree, mean), table[fold == k, ], ...)
      }
      cbind(
        own(mean, "prediction"),
        chilling = own(~1)$.fitted,
        peer = c(predict(fit_peer(kept), table[fold == k, ]))
      )
    })
  )
  errors <- held[c(".fitted", "chilling", "peer")] - held$y
  print(sqrt(colMeans(errors^2)))
  print(c(
    covered = mean(held$.lower <= held$y & held$y <= held$.upper),
    seconds = cpu_time(function() quiet_fit(table, data$tree, mean), 3),
    peer = cpu_time(function() fit_peer(table), 3)
  ))
}

# 100,000 readings, of 2,000 taxa in 200 studies, in either layout.
size <- function() {
  data <- in_studies(real_means("flower_spectra", 25)$y, 2000, 2, 200, 1)
  data$individuals[c("male", "sham")] <- NULL
  wide <- as_table(data)
  long <- as.data.frame(as_curves(wide, covariates = "study"))
  print(sapply(list(long = long, wide = wide), function(table) {
    seconds <- function(table, mean) {
      cpu_time(function() pgp_ancestors(quiet_fit(table, data$tree, mean)), 3)
    }
    c(
      with = seconds(table, ~ (1 | study)),
      without = seconds(table[names(table) != "study"], ~1),
      megabytes = peak_megabytes()
    )
  }))
}

match.fun(given[1])()
