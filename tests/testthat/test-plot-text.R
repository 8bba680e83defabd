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

test_that("names are abbreviated before they become too small to read", {
  set.seed(1)
  tree <- ape::rcoal(34)
  tree$tip.label <- paste0("Anthriscus_sylvestris", 1:34)
  plot <- plot(pgp_ancestors(fit_for_plot(tree)))
  texts <- Filter(\(text) any(nzchar(text$label)), drawn_text(plot, 85, 100))
  expect_gte(min(unlist(lapply(texts, \(text) text$gp$fontsize))), 5)
  names <- Find(\(text) length(text$label) == 34, texts)$label
  expect_setequal(sub(".*sylvestris", "", names), as.character(1:34))
  expect_identical(
    abbreviated(c("Aus bus", "Angelica alba", "strain1234567"), \(own) {
      nchar(own) / 9
    }),
    c("Aus bus", "Ang. alba", "strai..67")
  )
  expect_equal(round_values(c(0, 0.64)), c(0, 0.2, 0.4, 0.6))
})
