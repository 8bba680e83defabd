test_that("the plots show the basis, the weights and the ancestors", {
  case <- component_case(2, tips = 20L)
  fit <- pgp_components(case$y, case$tree)
  expect_equal(drawn(plot(fit, "basis"), "GeomLine")$y, c(t(fit$basis)))
  weights <- plot(fit, "weights")
  tip <- weights$data[weights$data$node == 5 & weights$data$panel == 1, ]
  expect_equal(tip$weight[1], scale(fit$weights)[[5, 1]])
  expect_match(strip_titles(weights)[3], "Component 3")
  expect_draws_silently(weights)
  expect_equal(
    plot(fit, nodes = 21)$layers[[1]]$data$y,
    c(predict(fit, 21)$mean)
  )
})
