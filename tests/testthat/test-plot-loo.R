test_that("panels run from the best predicted taxon to the worst", {
  withr::local_seed(1)
  loo <- pgp_loo(fit_for_plot(ape::rtree(40L)))
  error <- rowMeans((loo$observed - loo$mean)^2)
  plot <- plot(loo)
  taxa <- sub("\n.*", "", strip_titles(plot))
  expect_false(is.unsorted(error[taxa]))
  expect_equal(unname(error[taxa[c(1L, 16L)]]), range(error))
  expect_equal(drawn(plot, "GeomPoint")$y, c(t(loo$observed[taxa, ])))
  expect_equal(drawn(plot, "GeomLine", "estimate")$y, c(t(loo$mean[taxa, ])))
  expect_match(one_line_caption(plot), "16 of 40 taxa")
  expect_draws_silently(plot)
})

test_that("the scatter has every observed value and marks the misses", {
  withr::local_seed(2)
  loo <- pgp_loo(fit_for_plot(ape::rtree(5L)))
  loo$mean <- loo$observed
  loo$mean[1L, ] <- NA
  loo$mean[2L, 1:3] <- loo$observed[2L, 1:3] - 3 * loo$sd[2L, 1:3]
  plot <- plot(loo, style = "scatter")
  expect_equal(sort(drawn(plot, "GeomPoint")$x), sort(loo$mean[-1L, ]))
  expect_equal(
    drawn(plot, "GeomPoint", "observed")$y,
    unname(loo$observed[2L, 1:3])
  )
  expect_match(plot$labels$caption, "93.8% of the observed")
  expect_draws_silently(plot)
  expect_length(strip_titles(plot(loo)), 4L)
  expect_error(
    plot(loo, nodes = loo$node[[1L]]),
    "observed value",
    class = "evocurve_error_argument"
  )
})

test_that("departures leave the errors as they are", {
  withr::local_seed(3)
  loo <- pgp_loo(fit_for_plot(ape::rtree(5L)))
  points <- drawn(plot(loo, "scatter", departure = TRUE), "GeomPoint")
  expect_equal(sort(points$y - points$x), sort(loo$observed - loo$mean))
  expect_equal(mean(points$y), 0)
})

test_that("cells without a prediction are left out in silence", {
  loo <- pgp_loo(fit_for_plot(ape::rcoal(5)))
  loo$mean[1, 12] <- loo$lower[1, 12] <- loo$upper[1, 12] <- NA
  expect_draws_silently(plot(loo))
  expect_draws_silently(plot(loo, style = "scatter"))
})
