# The tree's side is given, so that no dense matrix is near singular.
solved <- lapply(stats::setNames(nm = learned_designs), function(design) {
  case <- learned_case(design)
  case$arguments$model$kernel$values[["sigma"]] <- 1.3
  case$arguments$model$values[["specific"]] <- 0.4
  case$arguments$model$process$values[] <- 1.7
  case$fit <- do.call(pgp_fit, case$arguments)
  case$dense <- dense_learned(case$fit, case$data, case$rows)
  case$nodes <- seq_len(nrow(case$rows))
  x <- sort(unique(case$data$x))
  case$x <- x[unique(round(seq(1, length(x), length.out = 9)))]
  case
})

exact <- function(verb, ...) verb(..., parameter_uncertainty = FALSE)

expect_moments <- function(bands, expected) {
  expect_close(c(bands$mean), expected$mean)
  expect_close(c(bands$sd^2), expected$variance)
}

for (design in learned_designs) {
  case <- solved[[design]]

  test_that(paste("predictions equal the dense Gaussian's:", design), {
    for (type in c("curve", "heritable", "observation")) {
      expect_moments(
        exact(predict, case$fit, case$nodes, case$x, type),
        dense_curves(case$dense, case$nodes, case$x, type)
      )
    }
  })

  if (ncol(case$rows) > 0) {
    test_that(paste("effects equal the dense Gaussian's:", design), {
      rows <- diag(ncol(case$rows))
      x <- c(case$x, 0.33, 1.2)
      expected <- dense_curves(case$dense, seq_len(nrow(rows)), x, "mean", rows)
      expected$mean <- expected$mean + rows[, 1] * expected$centre
      expect_moments(exact(pgp_effects, case$fit, x), expected)
    })
  }

  test_that(paste("leaving a taxon out equals the dense Gaussian:", design), {
    points <- loo_points(exact(pgp_loo, case$fit))
    z <- (points$y - points$predicted) / points$sd
    expected <- dense_loo_residuals(case$dense)
    expect_close(z[order(points$y)], expected[order(case$data$y)])
  })

  test_that(paste("draws have the dense covariance:", design), {
    set.seed(1)
    nodes <- c(2, 3, ape::Ntip(case$fit$tree) + 0:2)
    x <- case$x[c(2, 3, 8)]
    for (type in c("curve", "observation")) {
      draws <- exact(pgp_draws, case$fit, nodes, x, type, n_draws = 4000)$draws
      draws <- matrix(draws, 4000)
      expected <- dense_curves(case$dense, nodes, x, type)
      sd <- sqrt(expected$variance)
      limit <- 5 / sqrt(4000)
      expect_lt(max(abs(colMeans(draws) - expected$mean) / sd), limit)
      expect_lt(max(abs(apply(draws, 2, stats::sd) / sd - 1)), limit)
      expect_lt(max(abs(cor(draws) - cov2cor(expected$covariance))), limit)
    }
  })

  test_that(paste("the table's likelihood and its gradient hold:", design), {
    set.seed(1)
    fit <- case$fit
    engine <- local_engine(fit_to_problem(fit))
    moved <- intersect(c("sigma", "specific", "mu"), names(fit$values))
    edges <- fit$tree$edge[, 2]
    # In the engine's coordinates, and then the branches.
    tree <- fit$tree
    at <- c(c(sigma = 0.8, specific = 0.3, mu = 0.2)[moved], tree$edge.length)
    unpack <- function(at) {
      tree$edge.length <- unname(at[-seq_along(moved)])
      given <- ifelse(moved == "mu", exp(at[moved]), sqrt(at[moved]))
      values <- replace(fit$values, moved, given)
      attr(values, "lengths") <- node_lengths(tree)
      list(values = values, tree = tree)
    }
    for (method in c("REML", "ML")) {
      score <- function(at) engine_score(engine, unpack(at)$values, method, 2L)
      dense <- function(at) {
        point <- unpack(at)
        dense_table_loglik(fit, point$values, point$tree, case$rows, method)
      }
      other <- at * runif(length(at), 0.5, 2)
      expect_close(
        score(other)$loglik - score(at)$loglik,
        dense(other) - dense(at)
      )
      slopes <- vapply(seq_along(at), FUN.VALUE = 0, function(k) {
        step <- 1e-5 * (seq_along(at) == k)
        (score(at + step)$loglik - score(at - step)$loglik) / 2e-5
      })
      places <- c(
        match(moved, names(engine_defaults)),
        length(engine_defaults) + edges
      )
      expect_close(score(at)$gradient[places], slopes, 1e-6)
    }
  })
}

test_that("channels on their own x equal the dense Gaussian there", {
  case <- learned_case("channels with gaps")
  x <- sort(unique(case$data$x))
  unread <- list(a = x[c(2, 5)], b = x[c(3, 4, 8)])
  is_read <- function(channel, at) !mapply(`%in%`, at, unread[channel])
  read <- is_read(case$data$channel, case$data$x)
  model <- pgp_model(kernel_matern(1.3), process_ou(1.7), specific = 0.4)
  fit <- pgp_fit(case$arguments$curves[read, ], case$arguments$tree, model)
  expect_length(fit$problem$learned$variances, 13L)
  nodes <- seq_len(nrow(case$rows))
  dense <- dense_learned(fit, case$data[read, ], case$rows)
  own <- rep(is_read(rep(c("a", "b"), each = 9), c(x, x)), each = length(nodes))
  cells <- function(moments, names) lapply(moments[names], `[`, own)
  expect_moments(
    cells(exact(predict, fit, nodes, x), c("mean", "sd")),
    cells(dense_curves(dense, nodes, x), c("mean", "variance"))
  )
})

test_that("a long and a short channel are predicted as they are apart", {
  set.seed(1)
  tree <- ape::rcoal(30)
  truth <- pgp_model(
    kernel_matern(1, 0.3, 5 / 2),
    process_ou(1),
    specific = 0.3,
    noise = 0.1
  )
  tables <- lapply(list(a = 0:149 / 149, b = 2 + 0:11 / 11), function(x) {
    as.data.frame(pgp_simulate(tree, x, truth))
  })
  both <- do.call(rbind, Map(cbind, tables, channel = names(tables)))
  fit <- pgp_fit(both, tree)
  expect_identical(sum(fit$problem$learned$knots >= 2), 12L)
  for (channel in 1:2) {
    x <- unique(tables[[channel]]$x)
    apart <- pgp_ancestors(pgp_fit(tables[[channel]], tree), x = x)
    own <- length(x) * (channel - 1) + seq_along(x)
    moved <- (pgp_ancestors(fit, x = x)$mean[, own] - apart$mean) / apart$sd
    expect_lt(sqrt(mean(moved^2)), 0.5)
  }
})

test_that("long grids are reduced to knots, and the fit says so", {
  for (case in solved[c("long", "long with gaps")]) {
    expect_lt(length(case$fit$problem$learned$knots), 120)
    expect_output(print(summary(case$fit)), "reduced to [0-9]+ knots")
    # A note is kept for detail that is lost.
    expect_null(case$fit$notes$reduced)
    case$fit$problem$learned$lost <- 0.2
    expect_match(note_knots(case$fit$problem)$reduced$text, "is 20% of")
  }
})

test_that("between and beyond the measured x, curves follow the kernel", {
  for (case in solved[c("complete", "gaps", "channels", "no mean")]) {
    learned <- case$fit$problem$learned
    x <- c(-0.2, 0.31, 0.77, 1.1)
    channels <- diag(nrow(learned$channels))
    plain <- case$dense$at(x)
    amplitude <- c(learned$amplitude, exp(plain %*% log(learned$amplitude)))
    kernel <- function(a, b) {
      apart <- abs(outer(a, b, "-")) / learned$kernel_lambda
      kronecker(learned$channels, reference_matern(apart, learned$smoothness))
    }
    knots <- seq_along(learned$amplitude)
    a <- kernel(learned$knots, learned$knots) * tcrossprod(amplitude[knots])
    k <- kernel(x, learned$knots) * outer(amplitude[-knots], amplitude[knots])
    w <- plain + (k - plain %*% a) %*% solve(a + diag(learned$white, nrow(a)))
    rest <- learned$rest_scale *
      (amplitude[-knots]^2 - rowSums(w * (2 * k - w %*% a)))
    # What all measured taxa share of the root's curve belongs to the mean.
    tree <- case$dense$tree
    root <- ape::Ntip(case$fit$tree) + 1
    common <- ncol(case$rows) * min(cov2cor(tree)[root, case$data$node])
    prior <- diag(tree) +
      common * (common * tree[root, root] - 2 * tree[root, ]) +
      case$dense$specific
    scale <- rep(learned$scale, each = length(x))
    average <- (plain - w) %*% learned$loadings %*% learned$average
    expected <-
      dense_curves(case$dense, case$nodes, x, read = w, scaled = FALSE)
    expected$mean <- expected$mean + rep(scale * average, each = length(prior))
    expected$variance <- expected$variance + c(outer(prior, scale^2 * rest))
    expected$variance <- dense_scaled(case$dense, case$nodes, expected)
    expect_moments(exact(predict, case$fit, case$nodes, x), expected)
  }
})

test_that("units, and the order of rows and tips, change nothing", {
  for (design in setdiff(learned_designs, "ancestors")) {
    arguments <- learned_case(design, 20L)$arguments
    fit <- do.call(pgp_fit, arguments)
    set.seed(1)
    tree <- arguments$tree
    tips <- tree$tip.label
    tree <- ape::rotateConstr(tree, sample(tips))
    tree$edge.length <- 1e6 * tree$edge.length
    arguments$tree <- ape::read.tree(text = ape::write.tree(tree, digits = 17))
    if (!is.null(arguments$data)) {
      arguments$data <- arguments$data[seq_along(tips), ]
    }
    curves <- arguments$curves[sample(nrow(arguments$curves)), ]
    # Channels are laid out in the order that they first appear.
    curves <- curves[order(curves$channel %||% rep(1, nrow(curves))), ]
    stretch <- if (design == "periodic") 1 else 300
    curves$x <- stretch * (curves$x + 2)
    curves$y <- 1e-5 * curves$y
    curves$se <- if (design == "se") 1e-5 * curves$se
    other <- do.call(pgp_fit, replace(arguments, "curves", list(curves)))
    x <- c(curves$x[1:3] / stretch - 2, 0.5)
    expected <- predict(fit, tips, x)
    seen <- predict(other, tips, stretch * (x + 2))
    errors <- 1e5 * c(seen$mean, seen$sd) - c(expected$mean, expected$sd)
    expect_lt(max(abs(errors) / c(expected$sd)), 0.01, label = design)
  }
})

test_that("one missing cell barely moves the estimates", {
  for (points in c(20, 200)) {
    data <- simulated(40, points, specific = 0.3)
    whole <- pgp_fit(data$y, data$tree)
    holed <- pgp_fit(replace(data$y, 247, NA), data$tree)
    expect_lt(max(abs(coef(holed) / coef(whole) - 1)), 0.01)
    before <- pgp_ancestors(whole)
    after <- pgp_ancestors(holed)
    expect_lt(sqrt(mean(((after$mean - before$mean) / before$sd)^2)), 0.1)
    expect_lt(abs(mean(after$sd / before$sd) - 1), 0.02)
  }
})

test_that("between measured x, bands are near the true model's", {
  set.seed(1)
  truth <- pgp_model(
    kernel_matern(0.15, 5),
    process_ou(1),
    specific = 0.08,
    noise = 0.02,
    amplitude = 1
  )
  ratios <- replicate(10, {
    tree <- ape::rcoal(30)
    curves <- pgp_simulate(tree, seq(16, 40, 4), truth)
    width <- function(...) mean(predict(pgp_fit(curves, tree, ...), x = 22)$sd)
    width() / width(truth)
  })
  expect_lt(max(abs(log(ratios))), log(2))
})

test_that("new specimens are covered on a coarse grid and on a fine one", {
  set.seed(1)
  tree <- ape::rcoal(6)
  taxon <- rep(tree$tip.label, 20)
  x <- seq(300, 700, 4)
  species <- t(replicate(6, {
    20 * plogis(x, runif(1, 450, 620), 6) + rnorm(1, 0, 190) * dnorm(x, 360, 15)
  }))
  model <- pgp_model(kernel_matern(2, 200), noise = 0.05)
  specimens <- function() {
    species[rep(1:6, 20), ] + as.matrix(pgp_simulate(NULL, x, model, 120))
  }
  seen <- specimens()
  unseen <- specimens()
  for (step in c(5, 1)) {
    k <- seq(1, length(x), step)
    table <- data.frame(
      taxon,
      individual = 1:120,
      x = rep(x[k], each = 120),
      y = c(seen[, k])
    )
    bands <- predict(pgp_fit(table, tree), taxon, type = "observation")
    covered <- mean(bands$lower < unseen[, k] & unseen[, k] < bands$upper)
    expect_gt(covered, 0.9)
    expect_lt(covered, 0.99)
  }
})

roughness <- function(y, tree) {
  mean(abs(diff(t(pgp_ancestors(pgp_fit(y, tree))$mean), differences = 2)))
}

smooth_curves <- function(x) {
  set.seed(1)
  tree <- ape::rcoal(40)
  kernel <- kernel_matern(1, 0.3, 5 / 2)
  model <- pgp_model(kernel, process_ou(0.8), noise = 0.05)
  list(tree = tree, y = as.matrix(pgp_simulate(tree, x, model)))
}

test_that("interleaved grids give smooth ancestors", {
  data <- smooth_curves(0:30 / 30)
  split <- replace(data$y, outer(1:40 <= 10, 0:30 %% 2 == 0, "=="), NA)
  expect_lt(roughness(split, data$tree), 1.2 * roughness(data$y, data$tree))
})

test_that("x that differ by rounding are the same x", {
  data <- smooth_curves(1:20 / 10)
  table <- as.data.frame(as_curves(data$y, 1:20 / 10))
  whole <- pgp_ancestors(pgp_fit(table, data$tree))
  others <- table$taxon %in% data$tree$tip.label[1:10]
  table$x[others] <- seq(0.1, 2, 0.1)[round(10 * table$x[others])]
  expect_gt(length(unique(table$x)), 20)
  rounded <- pgp_ancestors(pgp_fit(table, data$tree), x = whole$x)
  expect_lt(max(abs(rounded$mean - whole$mean) / whole$sd), 0.01)
})

test_that("an x that one clade alone was measured at makes no notch", {
  data <- smooth_curves(0:20 / 20)
  y <- data$y + 3 * (1:40 <= 6)
  y[-(1:6), 11] <- NA
  others <- predict(pgp_fit(y, data$tree), rownames(y)[-(1:6)])$mean
  expect_lt(sqrt(mean((others[, "0.5"] - data$y[-(1:6), 11])^2)), 0.1)
})

test_that("an effect that nothing informs has a wide band that holds zero", {
  data <- smooth_curves(0:20 / 20)
  traits <- data.frame(
    taxon = rownames(data$y),
    a = rep(c("p", "q"), 20),
    b = rep(c("r", "r", "s", "s"), 10)
  )
  data$y[traits$b == "s", 11:21] <- NA
  fit <- pgp_fit(data$y, data$tree, pgp_model(mean = ~ a * b), traits)
  effects <- pgp_effects(fit, x = c(0.2, 1))
  unseen <- c("bs", "aq:bs")
  expect_true(all(effects$lower[unseen, 2] < 0 & effects$upper[unseen, 2] > 0))
  expect_true(all(effects$sd[unseen, 2] > 3 * effects$sd[unseen, 1]))
  expect_lt(max(abs(effects$mean[unseen, ])), sd(data$y, na.rm = TRUE))
})

test_that("the squared exponential's lambda is found at a small noise", {
  truth <- pgp_model(kernel_se(1, 0.2), process_ou(0.8), noise = 0.001)
  for (seed in 1:4) {
    set.seed(seed)
    tree <- ape::rcoal(30)
    curves <- pgp_simulate(tree, 0:39 / 39, truth)
    fit <- pgp_fit(curves, tree, pgp_model(kernel_se()))
    expect_equal(coef(fit)[["lambda"]], 0.2, tolerance = 0.1)
  }
})

test_that("gaps do not draw the noise to zero", {
  noise <- vapply(
    1:8,
    function(seed) {
      withr::local_seed(seed)
      tree <- ape::rcoal(12)
      truth <- pgp_model(kernel_matern(1, 0.5), process_ou(1), noise = 0.1)
      y <- as.matrix(pgp_simulate(tree, 0:14 / 14, truth))
      y[sample(length(y), 50)] <- NA
      coef(pgp_fit(y, tree))[["noise"]]
    },
    0
  )
  expect_gt(min(noise), 0.04)
  expect_equal(mean(noise), 0.1, tolerance = 0.25)
})
