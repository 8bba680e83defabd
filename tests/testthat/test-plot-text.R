test_that("text shrinks to its room, and no further", {
  label <- strrep("m", 20)
  plot <- ggplot2::ggplot() +
    fitted_text_layer(data.frame(x = 0, y = 0, label, room = 0.5), 9) +
    ggplot2::coord_cartesian(0:1, 0:1, expand = FALSE) +
    ggplot2::theme_void()
  size <- function(width) drawn_text(plot, width, 50)[[1]]$gp$fontsize
  expect_equal(size(180), 9)
  # Helvetica's m is 0.833 of its size wide.
  expect_equal(size(60), floor(30 / 25.4 * 72 / (20 * 0.833)))
})
