test_that("each taxon is predicted as by a fit that never saw it", {
  data <- simulated(tips = 6)
  y <- data$y[c(4, 1, 6, 2, 3, 5), ]
  fit <- pgp_fit(y, data$tree, data$model)
  loo <- pgp_loo(fit)
  expect_equal(loo$observed, y)
  for (row in 1:6) {
    without <- pgp_fit(y[-row, ], data$tree, data$model)
    expected <- predict(without, rownames(y)[row], type = "observation")
    expect_close(loo$lower[row, ], expected$lower)
    z <- (y[row, ] - expected$mean) / expected$sd
    expect_close(residuals(fit, "loo")[row, ], z)
    expect_equal(
      summary(loo)$score[row],
      mean(z^2 / 2 + log(sqrt(2 * pi) * expected$sd))
    )
  }
  expect_output(print(loo), "6 taxa")
})

test_that("every replicate is scored, with its own known error", {
  set.seed(1)
  tree <- ape::rcoal(6)
  model <- pgp_model(kernel_matern(1, 2), process_ou(1), 0, NULL, 0.1, 1)
  long <- expand.grid(taxon = tree$tip.label, x = 1:4, copy = 1:2)
  long$se <- runif(48)
  long$y <- rnorm(48)
  own <- long$taxon == "t1"
  bands <- predict(pgp_fit(long[!own, ], tree, model), "t1", 1:4, "observation")
  sd <- sqrt(c(bands$sd)^2 + long$se[own]^2)
  taxa <- summary(pgp_loo(pgp_fit(long, tree, model)))
  expect_close(
    taxa$score[taxa$taxon == "t1"],
    -mean(dnorm(long$y[own], c(bands$mean), sd, log = TRUE))
  )
})

test_that("taxa with their own x are predicted at those, in linear room", {
  set.seed(1)
  tree <- ape::rcoal(24)
  channels <- matrix(c(1, 0.5, 0.5, 2), 2, dimnames = list(NULL, c("a", "b")))
  model <- pgp_model(
    kernel_matern(1, 0.3),
    process_ou(1),
    specific = 0.2,
    noise = 0.1,
    amplitude = 1,
    mean = ~0,
    channels = channels
  )
  points <- data.frame(
    taxon = sample(tree$tip.label, 240, TRUE),
    x = runif(240)
  )
  long <- merge(points[c(1:240, 1), ], data.frame(channel = c("a", "b")))
  long$y <- rnorm(nrow(long))
  own <- long$taxon == points$taxon[1]
  x <- sort(unique(long$x[own]))
  without <- pgp_fit(long[!own, ], tree, model)
  expected <- as.data.frame(predict(without, points$taxon[1], x, "observation"))
  for (route in c("dense", "blocks")) {
    fit <- pgp_fit(long, tree, model, control = pgp_control(route = route))
    loo <- pgp_loo(fit)
    expect_equal(dim(loo$x), c(24, 2 * max(table(points$taxon))))
    table <- as.data.frame(loo)
    table <- table[table$label == points$taxon[1], names(expected)]
    expect_equal(table, expected, ignore_attr = TRUE, tolerance = 1e-8)
    scores <- summary(loo)
    at <- match(paste(long$channel, long$x)[own], paste(table$channel, table$x))
    expect_close(
      scores$rmse[scores$taxon == points$taxon[1]],
      sqrt(mean((long$y[own] - expected$mean[at])^2))
    )
  }
  drawn <- plot(loo, nodes = points$taxon[1], channel = "b")
  expect_close(
    ggplot2::layer_data(drawn, 1)$ymin,
    expected$lower[-seq_along(x)]
  )
})

test_that("known errors count once where taxa have their own x", {
  set.seed(1)
  tree <- ape::rcoal(20)
  long <- data.frame(taxon = sample(tree$tip.label, 210, TRUE), x = runif(210))
  long$y <- sin(4 * long$x) + rnorm(210, sd = 0.2)
  long$se <- runif(210, 0.05, 0.3)
  model <- pgp_model(kernel_matern(1, 0.3), process_ou(1), 0.2, noise = 0.1)
  fit <- pgp_fit(long, tree, model)
  problem <- fit_to_problem(fit)
  nodes <- measured_nodes(problem)
  request <- new_request(fit, nodes, problem$x, "observation", TRUE)
  loo <- pgp_loo(fit)
  expect_true(is.matrix(loo$x))
  expect_equal(summary(loo), summary(loo_at_all_x(request, 0.95)))
})
