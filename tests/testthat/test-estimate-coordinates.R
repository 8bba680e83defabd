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
