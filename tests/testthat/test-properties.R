# A fit must not depend on how its data are written down.

designs <- c("grid", "gaps", "own", "repeats", "individuals", "se", "covariate")

# The arguments of pgp_fit(), on a tree with polytomies and uneven tips.
property_case <- function(design) {
  index <- match(design, designs)
  set.seed(index)
  tree <- ape::di2multi(ape::rtree(10), tol = 0.3)
  tree$root.edge <- 0
  truth <- pgp_model(
    kernel_matern(1, 0.4),
    process_ou(2),
    specific = 0.3,
    within = 0.3,
    noise = 0.15,
    amplitude = function(x) 1 + x
  )
  copies <- if (design %in% c("repeats", "individuals")) 2
  x <- sort(runif(if (design == "own") 40 else 12))
  table <- as.data.frame(pgp_simulate(tree, x, truth, individuals = copies))
  share <- switch(design, gaps = , repeats = 0.8, own = 0.2, 1)
  table <- table[runif(nrow(table)) < share, ]
  table$individual <- if (design == "individuals") table$individual
  table$se <- if (design == "se") runif(nrow(table), 0, 0.2)
  covariate <- design == "covariate"
  list(
    curves = table,
    tree = tree,
    model = pgp_model(
      process = if (index %% 3 == 0) process_bm() else process_ou(),
      mean = if (covariate) ~mass else ~1
    ),
    data = if (covariate) data.frame(taxon = tree$tip.label, mass = rnorm(10)),
    method = c("REML", "ML")[index %% 2 + 1]
  )
}

# What a user sees: the tips' and the root's bands, and the fit's criterion.
outcome <- function(case) {
  fit <- do.call(pgp_fit, case)
  nodes <- paste0("t", 1:10)
  tips <- predict(fit, nodes)
  root <- predict(fit, 11)
  list(
    loglik = c(logLik(fit)),
    mean = rbind(tips$mean, root$mean),
    sd = rbind(tips$sd, root$sd)
  )
}

cases <- lapply(stats::setNames(nm = designs), property_case)
outcomes <- lapply(cases, outcome)

# `change` rewrites a case, and `undo` takes back what it can of the outcome.
# `widths` is the tolerance for the bands.
expect_same_fits <- function(change, undo = identity, widths = 1e-3) {
  for (design in designs) {
    set.seed(1)
    actual <- undo(outcome(change(cases[[design]])))
    expected <- outcomes[[design]]
    errors <- c(
      loglik = abs(actual$loglik - expected$loglik) / 1e-3,
      mean = max(abs(actual$mean - expected$mean) / expected$sd) / 1e-3,
      sd = max(abs(actual$sd / expected$sd - 1)) / widths
    )
    expect_lt(
      max(errors),
      1,
      label = paste("With", design, "the error in", names(which.max(errors)))
    )
  }
}

test_that("a fit follows the unit and the origin of y", {
  for (unit in c(-1e-7, 1e9)) {
    change <- function(case) {
      case$curves$y <- unit * (case$curves$y + 1e4)
      case$curves$se <- if (!is.null(case$curves$se)) abs(unit) * case$curves$se
      case
    }
    undo <- function(seen) {
      list(mean = seen$mean / unit - 1e4, sd = seen$sd / abs(unit))
    }
    expect_same_fits(change, undo)
  }
})

test_that("the units of x and of time, and the origin of x, change nothing", {
  for (unit in c(1e-8, 1e7)) {
    expect_same_fits(function(case) {
      case$curves$x <- unit * (case$curves$x - 2000)
      case$tree$edge.length <- case$tree$edge.length / unit
      case
    })
  }
})

test_that("the unit and the origin of a covariate change no prediction", {
  case <- cases$covariate
  case$data$mass <- 1e6 * (case$data$mass + 50)
  expect_equal(outcome(case)[-1], outcomes$covariate[-1], tolerance = 1e-4)
})

test_that("the order of rows and of columns changes nothing", {
  shuffled <- function(table) table[sample(nrow(table)), sample(ncol(table))]
  expect_same_fits(function(case) {
    case$curves <- shuffled(case$curves)
    case["data"] <- list(if (!is.null(case$data)) shuffled(case$data))
    case
  })
  case <- cases$grid
  wide <- as.matrix(as_curves(case$curves))
  columns <- sample(ncol(wide))
  x <- sort(unique(case$curves$x))
  case$curves <- as_curves(wide[, columns], x[columns])
  seen <- outcome(case)
  expect_equal(seen$loglik, outcomes$grid$loglik)
})

test_that("rotating nodes and renumbering tips and edges changes nothing", {
  expect_same_fits(function(case) {
    rotated <- ape::rotateConstr(case$tree, sample(case$tree$tip.label))
    tree <- ape::read.tree(text = ape::write.tree(rotated, digits = 17))
    rows <- sample(nrow(tree$edge))
    tree$edge <- tree$edge[rows, ]
    tree$edge.length <- tree$edge.length[rows]
    replace(case, "tree", list(tree))
  })
})

test_that("resolving polytomies by branches of length zero changes nothing", {
  expect_false(all(vapply(cases, function(case) ape::is.binary(case$tree), NA)))
  expect_same_fits(function(case) {
    replace(case, "tree", list(ape::multi2di(case$tree)))
  })
})

# The shortest branch sets the least mu, which cuts short the sigma points that
# carry the parameters' uncertainty into the bands.
test_that("nodes with one child leave the estimate as it is", {
  expect_same_fits(widths = 0.01, function(case) {
    tree <- case$tree
    cut <- sample(nrow(tree$edge), 5)
    added <- max(tree$edge) + seq_along(cut)
    lower <- tree$edge.length[cut] * c(1e-4, runif(4))
    tree$edge <- rbind(tree$edge, cbind(added, tree$edge[cut, 2]))
    tree$edge[cut, 2] <- added
    tree$edge.length[cut] <- tree$edge.length[cut] - lower
    tree$edge.length <- c(tree$edge.length, lower)
    tree$Nnode <- tree$Nnode + length(cut)
    replace(case, "tree", list(tree))
  })
})

test_that("the order of many rows and tips leaves the amplitude as it is", {
  data <- simulated(tips = 300, points = 50)
  y <- data$y * rep(1 + data$x, each = 300)
  fit <- pgp_fit(y, data$tree)
  rotated <- ape::read.tree(
    text = ape::write.tree(ape::ladderize(data$tree), digits = 17)
  )
  expect_close(c(logLik(pgp_fit(y[sample(300), ], rotated))), c(logLik(fit)))
})

# The grid routes only bound the information in lambda, which the bands use.
test_that("every exact route gives the same fit", {
  for (route in c("dense", "blocks")) {
    expect_same_fits(widths = 0.01, function(case) {
      c(case, list(control = pgp_control(route = route)))
    })
  }
})
