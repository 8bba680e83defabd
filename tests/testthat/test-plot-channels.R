test_that("one channel is drawn against x, and named", {
  fit <- outline_fit()
  tip <- predict(fit, 1)
  plot <- plot(tip, channel = "v")
  expect_equal(
    drawn(plot, "GeomLine", "estimate")$y,
    unname(tip$mean[1, 13:24])
  )
  observed <- as.matrix(fit$curves)[fit$tree$tip.label[1], ]
  expect_equal(drawn(plot, "GeomPoint")$y, unname(observed[13:24]))
  expect_match(plot$labels$subtitle, "Channel v")

  loo <- pgp_loo(fit)
  scatter <- drawn(plot(loo, style = "scatter"), "GeomPoint")
  expect_setequal(scatter$y, loo$observed[, 1:12])
  expect_draws_silently(plot(fit, channel = "v", departure = TRUE))
})

test_that("curves depart from their own channel's average", {
  lines <- drawn(plot(outline_fit()$curves, departure = TRUE), "GeomLine")
  expect_lt(max(abs(tapply(lines$y, lines[c("PANEL", "x")], mean))), 1e-12)
})

test_that("effects have a panel and a y axis for each channel", {
  data <- data.frame(taxon = paste0("t", 1:8), mass = 1:8)
  effects <- pgp_effects(outline_fit(data = data, mean = ~mass))
  table <- as.data.frame(effects)
  expect_equal(
    table$mean[table$channel == "v" & table$term == "mass"],
    unname(effects$mean["mass", 13:24])
  )
  plot <- plot(effects, "mass")
  expect_equal(drawn(plot, "GeomLine")$y, unname(effects$mean["mass", ]))
  expect_identical(strip_titles(plot), c("mass, u", "mass, v"))
  expect_true(plot$facet$params$free$y)
})

test_that("channels that are no outline each have their own y axis", {
  fit <- outline_fit(kernel_matern(0.1, 2))
  arcs <- subset(as.data.frame(fit$curves), x <= 7)
  tips <- predict(update(fit, curves = arcs), 1:2)
  plot <- plot(tips)
  expect_equal(drawn(plot, "GeomLine", "estimate")$y, c(t(tips$mean)))
  ranges <- lapply(
    ggplot2::ggplot_build(plot)$layout$panel_params,
    `[[`,
    "y.range"
  )
  expect_identical(ranges[1:2], ranges[3:4])
  expect_gt(diff(ranges[[1]]), 2 * diff(ranges[[2]]))
  expect_draws_silently(plot)
})

test_that("channels that cannot be drawn are refused", {
  fit <- outline_fit()
  expect_error(plot(fit, channel = "w"), "\"u\", \"v\"")
  expect_error(plot(fit, departure = TRUE), "outline")
  expect_error(plot(pgp_loo(fit), channel = c("u", "v")), "one of")
  expect_error(plot(fit_for_plot(fit$tree), channel = "u"), "have none")
})
