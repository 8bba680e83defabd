# A fit of simulated curves in which no parameter is estimated, and so quick.
fit_for_plot <- function(tree, x = seq(0, 1, length.out = 12L), ...) {
  model <- pgp_model(
    kernel_matern(1, 0.3),
    process_ou(1),
    specific = 0.1,
    noise = 0.1,
    amplitude = 1,
    ...
  )
  pgp_fit(pgp_simulate(tree, x, model), tree, model)
}

# The data of each layer of class `geom`, panel by panel.
drawn <- function(plot, geom, colour = NULL) {
  chosen <- which(vapply(plot$layers, function(l) inherits(l$geom, geom), NA))
  layers <- lapply(chosen, ggplot2::layer_data, plot = plot)
  layers <- Filter(nrow, layers)
  columns <- Reduce(intersect, lapply(layers, names))
  data <- do.call(rbind, lapply(layers, `[`, columns))
  data <- data[order(data$PANEL), ]
  if (is.null(colour)) data else data[data$colour == plot_colours[[colour]], ]
}

strip_titles <- function(plot) {
  panels <- ggplot2::ggplot_build(plot)$layout$layout["panel"]
  unlist(plot$facet$params$labeller(panels), use.names = FALSE)
}

one_line_caption <- function(plot) gsub("\n", " ", plot$labels$caption)

expect_draws_silently <- function(plot) {
  withr::local_pdf(NULL)
  testthat::expect_silent(print(plot))
}

# Trees of awkward shapes.
odd_trees <- function() {
  read <- function(text) ape::read.tree(text = text)
  list(
    star = read("(A:1,B:1,C:1);"),
    zero = read("(((A:0,B:0):0,C:1):1,D:0.2);"),
    single = read("(((A:1):1,B:0.5):1,(C:1,D:2,E:0.1):0.5);"),
    comb = ape::compute.brlen(ape::stree(60L, "left"))
  )
}

# The text grobs that a figure of this size, in mm, is drawn with.
drawn_text <- function(plot, width, height) {
  withr::local_pdf(NULL, width = width / 25.4, height = height / 25.4)
  print(plot)
  grid::grid.force()
  text_grobs(grid::grid.grab(wrap = FALSE))
}
