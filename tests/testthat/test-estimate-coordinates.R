test_that("every row of the table maps both ways, with the right slope", {
  case <- four_tips(x = 0:5)
  model <- pgp_model(kernel_warped(), amplitude = 2)
  problem <- new_problem(case$curves, case$tree, model)
  values <- c(
    sigma = 1.3,
    lambda = 0.7,
    warp = 0.4,
    warp_lambda = 2,
    mu = 3,
    specific = 0.5,
    within = 0.3,
    noise = 0.2
  )
  expect_setequal(names(values), names(parameter_table()))
  logged <- names(values) %in% c("lambda", "warp_lambda", "mu")
  for (given in c("none", names(values))) {
    open <- replace(values, names(values) != given, NA)
    coordinates <- new_coordinates(problem, open, 1.7)
    point <- values_to_coordinates(coordinates, values)
    mapped <- coordinates_to_values(coordinates, point)
    expect_close(mapped$values, values, 1e-8)
    engine_at <- function(name, step) {
      point[[name]] <- point[[name]] + step
      at <- coordinates_to_values(coordinates, point)$values
      ifelse(logged, log(at), at^2)
    }
    differences <- sapply(names(point), function(name) {
      (engine_at(name, 1e-6) - engine_at(name, -1e-6)) / 2e-6
    })
    expect_close(mapped$slope[names(values), ], differences, 1e-7)
  }
})

test_that("the sampler's coordinates map both ways, with their Jacobian", {
  values <- engine_values(
    c(sigma = 1.3, specific = 0.5, noise = 0.2, lambda = 0.7, mu = 3)
  )
  for (given in c("none", "sigma", "specific", "mu")) {
    free <- which(names(values)[1:5] != given)
    map <- sampler_map(list(
      free = free,
      priors = rep(list(prior_lognormal(1)), length(free)),
      given = values,
      unit = 2,
      floor = 0.1,
      height = 4,
      accrued = 0.6
    ))
    point <- map_point(map, values)
    logs <- function(point) log(map_values(map, point)$values[free])
    expect_close(exp(logs(point)), values[free], 1e-10)
    slopes <- apply(diag(1e-6, length(free)), 2, function(step) {
      (logs(point + step) - logs(point - step)) / 2e-6
    })
    expect_close(
      sampler_log_prior(map, point),
      sum(dnorm(log(values[free]), log = TRUE)) + log(det(slopes)),
      1e-7
    )
    folded <- replace(point, c("noise", setdiff("specific", given)), -0.3)
    expect_equal(sampler_log_prior(map, folded), -Inf)
  }
})
