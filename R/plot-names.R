# The names of scattered points, placed when the figure's size is known.

# `data` has the points' `x`, `y` and `label`, which is empty if they have none.
point_names_layer <- function(data) {
  draw_panel <- function(data, panel_params, coord) {
    grid::gTree(text = coord$transform(data, panel_params), cl = "pgp_names")
  }
  ggplot2::layer(
    ggplot2::ggproto(
      "GeomNames",
      ggplot2::Geom,
      required_aes = c("x", "y", "label"),
      draw_panel = draw_panel
    ),
    "identity",
    data,
    ggplot2::aes(.data$x, .data$y, label = .data$label),
    "identity",
    show.legend = FALSE
  )
}

#' @export
makeContent.pgp_names <- function(x) {
  font <- grid::gpar(
    fontsize = 6,
    fontface = "italic",
    col = plot_colours[["text"]]
  )
  whole <- grid::unit(1, "npc")
  panel <- c(
    grid::convertWidth(whole, "pt", TRUE),
    grid::convertHeight(whole, "pt", TRUE)
  )
  names <- placed_names(
    x$text$x * panel[[1L]],
    x$text$y * panel[[2L]],
    function(i) {
      c(text_width(grid::textGrob(x$text$label[[i]], gp = font)), font$fontsize)
    },
    panel,
    which(nzchar(x$text$label))
  )
  if (nrow(names) == 0L) {
    return(x)
  }
  text <- grid::textGrob(
    x$text$label[names$point],
    names$x,
    names$y,
    default.units = "pt",
    gp = font
  )
  grid::setChildren(x, grid::gList(text))
}

# The centre of each name that has room. It goes on the first side of its point
# where it stays in the panel and covers no point or name. The outermost points
# choose first, and a crowd can show only so many. All lengths are in points,
# and `size(i)` is a name's width and height.
placed_names <- function(x, y, size, panel, named = seq_along(x)) {
  radius <- 2.5
  taken <- cbind(x, y, radius, radius)
  points <- integer()
  outwards <- order((x - mean(x))^2 + (y - mean(y))^2, decreasing = TRUE)
  for (i in utils::head(intersect(outwards, named), 300L)) {
    half <- size(i) / 2
    away <- if (x[[i]] < mean(x)) -1 else 1
    for (side in list(c(away, 0), c(-away, 0), c(0, 1), c(0, -1))) {
      centre <- c(x[[i]], y[[i]]) + side * (half + radius + 0.5)
      covers <- abs(taken[, 1L] - centre[[1L]]) < taken[, 3L] + half[[1L]] &
        abs(taken[, 2L] - centre[[2L]]) < taken[, 4L] + half[[2L]]
      if (!any(covers) && all(centre >= half, centre <= panel - half)) {
        taken <- rbind(taken, c(centre, half))
        points <- c(points, i)
        break
      }
    }
  }
  names <- taken[-seq_along(x), , drop = FALSE]
  data.frame(point = points, x = names[, 1L], y = names[, 2L])
}
