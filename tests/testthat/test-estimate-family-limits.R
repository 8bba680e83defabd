test_that("a censored reading has the probability of its side of the limit", {
  tree <- ape::read.tree(text = "((A:1,B:1):1,C:2);")
  spec <- new_spec(mean = FALSE)
  data <- data.frame(node = 1:3, x = rep(0:1, each = 3), y = c(1:5, 0.5) / 2)
  covariance <- dense_covariance(tree, spec, data, data) + diag(0.2^2, 6)
  gain <- solve(covariance[-6, -6], covariance[-6, 6])
  mean <- sum(gain * data$y[-6])
  sd <- sqrt(covariance[6, 6] - sum(gain * covariance[-6, 6]))
  for (sign in c("<", ">")) {
    table <- data.frame(taxon = c("A", "B", "C"), x = data$x, y = data$y)
    table$y[6] <- paste0(sign, table$y[6])
    expect_equal(
      c(pgp_loglik(table, tree, spec_model(spec))),
      c(pgp_loglik(table[-6, ], tree, spec_model(spec))) +
        pnorm(0.25, mean, sd, sign == "<", log.p = TRUE),
      tolerance = 1e-5
    )
  }
})

test_that("limits leave the curves and the noise where they are", {
  set.seed(1)
  case <- thermal_case(30, noise = 0.1)
  long <- case$long
  long$y <- ifelse(long$y < 0.3, "<0.3", ifelse(long$y > 1.1, ">1.1", long$y))
  for (family in c("gaussian", "positive")) {
    fit <- pgp_fit(long, case$tree, pgp_model(family = family))
    bands <- predict(fit, 1:30)
    inside <- bands$lower < case$truth & case$truth < bands$upper
    expect_gt(mean(inside), 0.85)
    expect_lt(mean(bands$mean[case$truth < 0.2]), 0.25)
    expect_gt(mean(summary(pgp_loo(fit))$coverage), 0.9)
    expect_equal(range(simulate(fit)[[1]]$y), c(0.3, 1.1))
  }
  expect_error(pgp_components(long, case$tree), "censored")
  counts <- pgp_model(family = "poisson")
  expect_error(pgp_fit(long, case$tree, counts), "whole number")
})

test_that("a reading just below zero is at most zero", {
  set.seed(2)
  case <- thermal_case(8)
  model <- pgp_model(family = "positive")
  zero <- replace(abs(case$y), 3, 0)
  expect_message(
    fit <- pgp_fit(replace(zero, 3, -5e-4), case$tree, model),
    "at most zero"
  )
  expect_equal(coef(fit), coef(pgp_fit(zero, case$tree, model)))
})

test_that("a Poisson count takes any exposure, in any unit", {
  set.seed(3)
  case <- thermal_case(10)
  long <- transform(case$long, trials = runif(110, 1, 3))
  long$y <- rpois(110, 20 * long$trials * c(case$truth))
  model <- pgp_model(family = "poisson")
  hourly <- pgp_fit(long, case$tree, model)
  daily <- pgp_fit(transform(long, trials = trials / 24), case$tree, model)
  expect_equal(predict(hourly, 1:10)$mean, 20 * case$truth, tolerance = 0.2)
  expect_equal(predict(daily)$mean, 24 * predict(hourly)$mean, tolerance = 0.02)
  expect_gt(max(simulate(hourly)[[1]]$y), 3)
  expect_error(pgp_fit(long, case$tree), "If they are an exposure")
})

test_that("a censored count has the probability of all the counts beyond it", {
  tree <- ape::read.tree(text = "(A:1,B:1);")
  chances <- list(
    poisson = function(k, eta) ppois(k, 12 * exp(eta)),
    binomial = function(k, eta) pbinom(k, 12, plogis(eta))
  )
  for (family in names(chances)) {
    # The two taxa are independent, and each eta is standard normal.
    model <- pgp_model(
      kernel_matern(1, 1), process_ou(1e-6),
      specific = 0, noise = 0, mean = ~0, family = family
    )
    at_most <- function(k) {
      integrate(\(eta) chances[[family]](k, eta) * dnorm(eta), -9, 9)$value
    }
    table <- data.frame(taxon = c("A", "B"), x = 0, y = c(">8", "<5"))
    table$trials <- 12
    loglik <- pgp_loglik(table, tree, model)
    expect_lt(abs(loglik - log((1 - at_most(8)) * at_most(4))), 0.02)
    table$y[[2]] <- "<0"
    expect_error(pgp_loglik(table, tree, model), "4 or fewer")
  }
})
