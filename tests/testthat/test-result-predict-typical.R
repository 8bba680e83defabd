test_that("a typical taxon is a new tip that hangs from the root", {
  case <- covariate_case()
  fit <- covariate_fit(case)
  newdata <- data.frame(diet = c("fruit", "blood"), mass = 2)
  found <- predict(fit, newdata = newdata)
  expect_identical(rownames(found$mean)[2], "diet = blood, mass = 2")
  root <- length(case$tree$tip.label) + 1L
  edge <- case$tree$edge
  case$tree$edge <- rbind(edge + (edge >= root), c(root + 1L, root))
  case$tree$edge.length <- c(case$tree$edge.length, fit$problem$height)
  case$tree$tip.label[root] <- "new"
  dense <- dense_regression_at(case, root, c(1, 0, 0, log(2)))
  expect_close(unname(found$mean[2, ]), dense$mean)
  expect_close(unname(found$sd[2, ]^2), diag(dense$covariance))
  expect_s3_class(ggplot2::ggplot_build(plot(found)), "ggplot_built")
})

test_that("typical taxa differ by the effect, in every kind of result", {
  case <- regression_data(20)
  model <- pgp_model(mean = ~mass)
  results <- list(
    pgp_fit(case$y, case$tree, model, case$table),
    pgp_fit(case$y, NULL, model, case$table),
    pgp_fit(case$y, c(case$tree, case$tree), model, case$table),
    pgp_components(case$y, case$tree, 2, mean = ~mass, data = case$table)
  )
  for (result in results) {
    found <- predict(result, newdata = data.frame(mass = 0:1))$mean
    expect_close(found[2, ] - found[1, ], pgp_effects(result)$mean[2, ])
  }
})
