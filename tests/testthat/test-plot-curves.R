test_that("each taxon has a line of its own colour, or a point", {
  curves <- as_curves(
    rbind(B = c(1, 2, 4), A = c(3, NA, 0), C = c(NA, 5, NA)),
    x = 1:3
  )
  plot <- plot(curves)
  lines <- drawn(plot, "GeomLine")
  expect_setequal(
    unname(split(lines$y, lines$colour)),
    list(c(1, 2, 4), c(3, 0))
  )
  expect_equal(drawn(plot, "GeomPoint")$y, 5)
  expect_equal(drawn(plot(curves, departure = TRUE), "GeomPoint")$y, 1.5)
  expect_draws_silently(plot)
})

test_that("individuals have separate lines", {
  curves <- as_curves(data.frame(
    taxon = "A",
    individual = c(1, 1, 2, 2),
    x = c(0, 1, 0, 1),
    y = 1:4
  ))
  lines <- drawn(plot(curves), "GeomLine")
  expect_equal(unname(split(lines$y, lines$group)), list(1:2, 3:4))
})

test_that("of many taxa a stated number is drawn", {
  y <- matrix(1:1200, 600L, dimnames = list(paste0("t", 1:600), 1:2))
  plot <- plot(as_curves(y))
  expect_length(unique(drawn(plot, "GeomLine")$group), 500L)
  expect_match(plot$labels$caption, "500 of 600 taxa")
})

test_that("draws are shown whole, in the panel of their node", {
  withr::local_seed(1)
  fit <- fit_for_plot(ape::read.tree(text = "((A:1,B:1)x:1,C:2);"))
  draws <- pgp_draws(fit, c(4L, 5L, 1L), n_draws = 20L)
  plot <- plot(draws, nodes = c(1L, 5L), n_draws = 3L)
  expect_equal(
    drawn(plot, "GeomLine")$y,
    c(t(draws$draws[1:3, "A", ]), t(draws$draws[1:3, "5", ]))
  )
  expect_equal(strip_titles(plot), c("A", "Node 5: x"))
  expect_match(plot$labels$caption, "3 of 20 draws")
  expect_draws_silently(plot(draws))
})
