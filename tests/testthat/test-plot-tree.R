test_that("each ancestor's curve and band are in its box, on one scale", {
  withr::local_seed(1)
  ancestors <- pgp_ancestors(fit_for_plot(ape::rtree(6L)))
  plot <- plot(ancestors)
  boxes <- drawn(plot, "GeomRect")
  text <- drawn(plot, "GeomText")
  inside <- function(data, box) {
    data[
      data$x > box$xmin &
        data$x < box$xmax &
        data$y > box$ymin &
        data$y < box$ymax,
    ]
  }
  bands <- drawn(plot, "GeomRibbon")
  bands$y <- bands$ymin
  lines <- drawn(plot, "GeomLine", "estimate")
  heights <- NULL
  for (box in split(boxes, seq_len(nrow(boxes)))) {
    row <- inside(text, box)$label
    if (length(row) == 0L) {
      next
    }
    band <- inside(bands, box)
    heights <- rbind(
      heights,
      cbind(
        c(inside(lines, box)$y, band$ymin, band$ymax) - box$ymin,
        c(ancestors$mean[row, ], ancestors$lower[row, ], ancestors$upper[row, ])
      )
    )
  }
  expect_equal(nrow(heights), 3L * length(ancestors$mean))
  expect_equal(cor(heights)[1L, 2L], 1)
  expect_equal(nrow(drawn(plot, "GeomLine", "observed")), 6L * 12L)
  expect_null(plot$labels$caption)
})

test_that("the caption counts the boxes of a large tree", {
  withr::local_seed(2)
  plot <- plot(fit_for_plot(ape::rtree(1000L)), style = "tree")
  count <- function(role) nrow(drawn(plot, "GeomLine", role)) / 12L
  expect_match(
    one_line_caption(plot),
    sprintf(
      "%d of 999 ancestors and %d of 1,000 tips",
      count("estimate"),
      count("observed")
    )
  )
  expect_draws_silently(plot)
})

test_that("smaller insets show more nodes", {
  withr::local_seed(3)
  ancestors <- pgp_ancestors(fit_for_plot(ape::rtree(100L)))
  count <- function(...) nrow(drawn(plot(ancestors, ...), "GeomRect"))
  expect_gt(count(inset_size = 0.02), 2L * count())
})

test_that("trees of any shape draw silently", {
  withr::local_seed(4)
  for (tree in odd_trees()) {
    expect_draws_silently(plot(fit_for_plot(tree)))
  }
  expect_draws_silently(plot(fit_for_plot(lineage(1:5), mean = ~0)))
})

test_that("the key gives ranges to the precision of their width", {
  expect_equal(format_range(c(-0.0001, 0.40598)), "0 to 0.406")
  expect_equal(format_range(c(1000.001, 1000.002)), "1000.001 to 1000.002")
  expect_equal(format_range(c(3, 3)), "3")
})

test_that("a tree takes the user's titles, and fits one column in any theme", {
  withr::local_seed(5)
  withr::local_pdf(NULL)
  tree <- ape::rcoal(12L)
  tree$tip.label <- paste0("Bacillus_weihenstephanensis_", 1:12)
  plot <- plot(fit_for_plot(tree), xlab = "Age") + ggplot2::labs(x = "Myr")
  expect_match(plot$labels$subtitle, "Age from 0 to 1")
  expect_length(unique(ggplot2::layer_scales(plot)$y$get_labels()), 12L)
  width <- function(table, name) {
    part <- table$grobs[[match(name, table$layout$name)]]
    grid::convertWidth(grid::grobWidth(part), "mm", valueOnly = TRUE)
  }
  table <- ggplot2::ggplotGrob(plot)
  title <- table$grobs[[match("xlab-b", table$layout$name)]]
  expect_identical(title$children[[1L]]$label, "Myr")
  expect_gt(
    width(ggplot2::ggplotGrob(plot + ggplot2::theme_bw()), "axis-r"),
    30
  )
  expect_lt(width(table, "axis-r"), 35)
})
