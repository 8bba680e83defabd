# Text that takes its size when it is drawn, so that it fits a figure of any
# size.

# The smallest size, in points, at which a name can still be read in print.
least_points <- 5

# Labels at `x` and `y`, all of one size: `points`, or less to fit their `room`,
# a share of the panel's width. Labels in rows a `step` of its height apart fit
# that too, and below the least size only some are drawn. Labels that are too
# wide at that size are abbreviated. `drop` lowers them by so many points.
fitted_text_layer <- function(data, points, step = 1, drop = 0, ...) {
  style <- list(...)
  draw_panel <- function(data, panel_params, coord) {
    edge <- data.frame(x = data$x + data$room, y = data$y + step)
    edge <- coord$transform(edge, panel_params)
    data <- coord$transform(data, panel_params)
    grid::gTree(
      text = data,
      room = edge$x - data$x,
      step = edge$y[[1L]] - data$y[[1L]],
      points = points,
      drop = drop,
      style = style,
      cl = "pgp_fitted_text"
    )
  }
  ggplot2::layer(
    ggplot2::ggproto(
      "GeomFittedText",
      ggplot2::Geom,
      required_aes = c("x", "y", "label", "room"),
      draw_panel = draw_panel
    ),
    "identity",
    data,
    ggplot2::aes(.data$x, .data$y, label = .data$label, room = .data$room),
    "identity",
    show.legend = FALSE
  )
}

#' @importFrom grid makeContent
#' @export
makeContent.pgp_fitted_text <- function(x) {
  row <- grid::convertHeight(grid::unit(x$step, "npc"), "pt", TRUE)
  every <- ceiling((least_points - 0.5) / max(row, 1e-3))
  kept <- seq(1L, nrow(x$text), by = every)
  text <- x$text[kept, ]
  font <- function(points) {
    grid::gpar(
      fontsize = points,
      fontface = x$style$fontface %||% "plain",
      col = plot_colours[["text"]]
    )
  }
  size <- min(x$points, round(every * row))
  widths <- function(labels, size) {
    width <- function(label) text_width(grid::textGrob(label, gp = font(size)))
    vapply(labels, width, 0, USE.NAMES = FALSE)
  }
  fitting <- fitted_size(size, x$room[kept], widths(text$label, size))
  if (fitting < min(size, least_points)) {
    fitting <- min(size, least_points)
    room <- grid::convertWidth(grid::unit(x$room[kept], "npc"), "pt", TRUE)
    text$label <- abbreviated(text$label, \(own) widths(own, fitting) / room)
  }
  grid::setChildren(
    x,
    grid::gList(grid::textGrob(
      text$label,
      text$x,
      grid::unit(text$y, "npc") - grid::unit(x$drop, "pt"),
      hjust = x$style$hjust %||% 0,
      vjust = x$style$vjust %||% 0.4,
      gp = font(fitting)
    ))
  )
}

# A binomial that overflows keeps three letters of its genus, or else one.
# Anything that still overflows loses its middle. `fill` gives the labels'
# shares of their room.
abbreviated <- function(labels, fill) {
  for (more in c(2L, 0L)) {
    over <- fill(labels) > 1
    genus <- sprintf("^([A-Z][a-z]{%d})[a-z.]{2,} (?=[a-z])", more)
    labels[over] <- sub(genus, "\\1. ", labels[over], perl = TRUE)
  }
  whole <- labels
  for (kept in rev(seq_len(max(nchar(whole))))) {
    over <- fill(labels) > 1
    if (!any(over)) break
    size <- nchar(whole)
    cut <- paste0(
      substr(whole, 1L, ceiling(kept * 2 / 3)),
      "..",
      substring(whole, size - kept %/% 3L + 1L)
    )
    labels <- ifelse(over & size > kept + 2L, cut, labels)
  }
  labels
}

# The size at which text that is `needed` points wide at `size` fits its `room`.
# A PDF rounds sizes to whole points, so they are rounded down here.
fitted_size <- function(size, room, needed) {
  room <- grid::convertWidth(grid::unit(room, "npc"), "pt", TRUE)
  fitting <- size * min(1, room / needed, na.rm = TRUE)
  max(floor(fitting), 1)
}

text_width <- function(grob) {
  grid::convertWidth(grid::grobWidth(grob), "pt", TRUE)
}

# The facets, with titles that shrink together until the longest fits its panel.
fitted_facets <- function(facets) {
  draw_panels <- function(self, ...) {
    table <- ggplot2::ggproto_parent(facets, self)$draw_panels(...)
    strips <- startsWith(table$layout$name, "strip-t")
    titles <- do.call(c, lapply(table$grobs[strips], text_grobs))
    table$grobs[strips] <- lapply(table$grobs[strips], function(strip) {
      grid::gTree(
        children = grid::gList(strip),
        titles = titles,
        cl = "pgp_fitted_strip"
      )
    })
    table
  }
  ggplot2::ggproto(NULL, facets, draw_panels = draw_panels)
}

text_grobs <- function(grob) {
  if (inherits(grob, "text")) {
    return(list(grob))
  }
  do.call(c, lapply(c(grob[["grobs"]], grob[["children"]]), text_grobs))
}

#' @export
makeContent.pgp_fitted_strip <- function(x) {
  if (length(x$titles) == 0L) {
    return(x)
  }
  size <- x$titles[[1L]]$gp$fontsize
  share <- fitted_size(size, 1, vapply(x$titles, text_width, 0)) / size
  shrunk <- grid::gTree(children = x$children, gp = grid::gpar(cex = share))
  grid::setChildren(x, grid::gList(shrunk))
}
