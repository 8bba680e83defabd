# Long curves that share wavy shapes, whose weights evolve by Brownian motion.
# `table` has a row for each reading, with its `truth`.
wavy_case <- function(
  tips,
  points,
  shapes,
  copies = 1,
  channels = 1,
  pace = 1
) {
  tree <- ape::rcoal(tips)
  waves <- outer(seq_len(points * channels), runif(9 * (shapes + 1), 0, pace))
  waves <- sin(waves + 7 * runif(ncol(waves))[col(waves)])
  wavy <- rowsum(t(waves), rep(0:shapes, 9)) / 3
  weights <- replicate(shapes, ape::rTraitCont(tree, sigma = 1))
  table <- expand.grid(
    node = seq_len(tips),
    individual = seq_len(copies),
    x = seq_len(points) / points,
    channel = letters[seq_len(channels)]
  )
  weights <- weights[rep(seq_len(tips), copies), , drop = FALSE]
  weights <- weights + rnorm(length(weights), sd = 0.2)
  table$truth <- c(cbind(1, weights) %*% wavy)
  table$y <- table$truth + rnorm(nrow(table), sd = 0.02)
  table$taxon <- tree$tip.label[table$node]
  table$individual <- if (copies > 1) table$individual
  table$channel <- if (channels > 1) table$channel
  list(tree = tree, table = table)
}

fit_readings <- function(table, tree, ...) {
  pgp_fit(table[!names(table) %in% c("node", "truth")], tree, ...)
}

for (design in c("whole", "gaps", "se", "individuals", "channels", "closed")) {
  test_that(paste("shared shapes equal the dense Gaussian:", design), {
    set.seed(1)
    is <- function(word) design == word
    case <- wavy_case(
      8 - 2 * is("individuals"),
      72,
      1,
      copies = 1 + is("individuals"),
      channels = 1 + is("channels")
    )
    table <- case$table[runif(nrow(case$table)) > 0.05 * !is("whole"), ]
    table$se <- if (is("se")) runif(nrow(table), 0, 0.02)
    kernel <- if (is("closed")) kernel_periodic(1.3, period = 1)
    model <- pgp_model(kernel %||% kernel_matern(1.3), process_ou(1.7), 0.4)
    fit <- fit_readings(table, case$tree, model)
    learned <- fit$problem$learned
    expect_lt(ncol(learned$loadings), 0.75 * nrow(learned$loadings))
    nodes <- seq_len(max(case$tree$edge))
    dense <- dense_learned(fit, table, matrix(1, length(nodes)))
    x <- c(1, 20, 21, 50, 72) / 72
    bands <- predict(fit, nodes, x, parameter_uncertainty = FALSE)
    expected <- dense_curves(dense, nodes, x)
    expect_close(c(bands$mean), expected$mean)
    expect_close(c(bands$sd^2), expected$variance)
  })
}

test_that("shared shapes give the answers of every position", {
  set.seed(2)
  case <- wavy_case(40, 100, 4)
  table <- case$table
  lost <- table$node <= 10 & abs(table$x - table$node / 11) < 0.06
  fit <- fit_readings(table[!lost, ], case$tree)
  expect_lt(length(fit$problem$learned$variances), 45)
  expect_equal(coef(fit)[["noise"]], 0.02, tolerance = 0.1)
  every <- table[!lost, ] |>
    fit_readings(case$tree, control = pgp_control(route = "dense")) |>
    pgp_ancestors()
  moved <- (pgp_ancestors(fit)$mean - every$mean) / every$sd
  expect_lt(sqrt(mean(moved^2)), 0.1)
  tips <- predict(fit, 1:40)
  covered <- c(tips$lower) < table$truth & table$truth < c(tips$upper)
  expect_gt(mean(covered[lost]), 0.9)
  expect_gt(mean(covered[!lost]), 0.9)
})

test_that("detail that curves do not share keeps its knots", {
  set.seed(3)
  case <- wavy_case(20, 100, 200)
  learned <- fit_readings(case$table, case$tree)$problem$learned
  expect_identical(dim(learned$loadings), c(100L, 100L))
})

test_that("shapes do not tie stretches that no curve spans", {
  set.seed(4)
  case <- wavy_case(30, 120, 3)
  table <- case$table
  lost <- ifelse(table$node %% 2 == 0, table$x < 1 / 3, table$x > 2 / 3)
  tips <- predict(fit_readings(table[!lost, ], case$tree), 1:30)
  covered <- c(tips$lower) < table$truth & table$truth < c(tips$upper)
  expect_gt(mean(covered[lost]), 0.9)
})

test_that("a curve with a large known error hides no detail of the others", {
  set.seed(5)
  case <- wavy_case(30, 120, 3)
  table <- case$table
  poor <- table$node == 1
  table$se <- ifelse(poor, 10, 0.02)
  table$y <- table$truth + rnorm(nrow(table), sd = table$se)
  errors <- c(predict(fit_readings(table, case$tree), 1:30)$mean) - table$truth
  expect_lt(sqrt(mean(errors[!poor]^2)), 0.02)
})

test_that("the shapes' own error is not reported as lost detail", {
  set.seed(6)
  case <- wavy_case(30, 240, 5, pace = 0.3)
  fit <- fit_readings(case$table, case$tree)
  expect_gt(fit$problem$learned$missed, 0.05)
  expect_null(fit$notes$reduced)
})

test_that("coarse knots suit channels that were read at different x", {
  set.seed(7)
  case <- wavy_case(20, 130, 3, channels = 2, pace = 0.4)
  table <- case$table
  second <- table$channel == "b"
  table$x[second] <- 0.7 * table$x[second] + 0.001
  table$y <- table$y + rnorm(nrow(table), sd = 0.2)
  table$y[second] <- table$y[second]^2
  tips <- predict(fit_readings(table, case$tree), 1:20, seq_len(130) / 130)
  errors <- tips$mean[, 1:130] - table$truth[!second]
  expect_lt(sqrt(mean(errors^2)), 0.2)
})
