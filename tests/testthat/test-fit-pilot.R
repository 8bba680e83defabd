test_that("a pilot gives a start, and leaves the optimum where it was", {
  data <- simulated(400, 8)
  data$y[sample(3200, 300)] <- NA
  model <- pgp_model(amplitude = 1)
  pilot <- pilot_values(
    new_problem(data$y, data$tree, model),
    "REML",
    pgp_control()
  )
  fit <- pgp_fit(data$y, data$tree, model)
  expect_close(pilot[["lambda"]], coef(fit)[["lambda"]], 0.3)
  plain <- pgp_fit(data$y, data$tree, model, start = c(mu = 2))
  expect_lt(abs(fit$loglik - plain$loglik), 1e-4)
})

test_that("a pilot whose taxa cannot give the mean is done without", {
  data <- simulated(330, 3)
  data$y[1, 1] <- NA
  first <- data$tree$tip.label[intersect(data$tree$edge[, 2], 1:330)[1:4]]
  rare <- data.frame(
    rare = rownames(data$y) %in% first,
    row.names = rownames(data$y)
  )
  model <- pgp_model(amplitude = 1, mean = ~rare)
  problem <- new_problem(data$y, data$tree, model, data = rare)
  expect_null(pilot_values(problem, "REML", pgp_control()))
  expect_true(pgp_fit(data$y, data$tree, model, rare)$converged)
})

test_that("a pilot whose taxa have one individual each starts the rest", {
  data <- simulated(330, 3)
  data$y[1, 1] <- NA
  long <- as.data.frame(as_curves(data$y))
  first <- data$tree$tip.label[intersect(data$tree$edge[, 2], 1:330)[1:4]]
  again <- long[long$taxon %in% first, ]
  again$y <- again$y + rnorm(nrow(again), sd = 0.2)
  long <- rbind(cbind(long, individual = "a"), cbind(again, individual = "b"))
  model <- pgp_model(amplitude = 1)
  problem <- new_problem(long, data$tree, model)
  expect_named(
    pilot_values(problem, "REML", pgp_control()),
    c("sigma", "lambda", "mu", "specific", "noise")
  )
  fit <- pgp_fit(long, data$tree, model)
  plain <- pgp_fit(long, data$tree, model, start = c(mu = 2))
  expect_lt(abs(fit$loglik - plain$loglik), 1e-4)
})
