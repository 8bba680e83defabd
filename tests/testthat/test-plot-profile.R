test_that("the plot has both scales and marks the interval", {
  fit <- clock_fit(four_tips(x = 0:15))
  plot <- plot(profile(fit, c("sigma", "age_6"), points = 3))
  expect_draws_silently(plot)
  expect_close(
    drawn(plot, "GeomVline")$xintercept,
    rep(coef(fit)[c(1, 4)], each = 2)
  )
  expect_close(drawn(plot, "GeomRect")$xmax[1], confint(fit, "sigma")[2])
  line <- drawn(plot, "GeomLine")
  expect_close(
    line$y[line$PANEL == 2],
    exp(line$y[line$PANEL == 1] - fit$loglik)
  )
})
