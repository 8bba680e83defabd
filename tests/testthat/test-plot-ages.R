test_that("all ancestors share a panel, the oldest on top", {
  withr::local_seed(1)
  tree <- ape::rcoal(6L)
  ancestors <- pgp_ancestors(fit_for_plot(tree))
  plot <- plot(ancestors, "ages")
  ages <- sort(ape::branching.times(tree))
  expect_equal(drawn(plot, "GeomLine")$y, c(t(ancestors$mean[names(ages), ])))
  expect_equal(sort(unique(plot$layers[[1]]$data$age)), unname(ages))
})
