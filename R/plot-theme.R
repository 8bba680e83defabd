# The look that all plots share. Colours are Okabe and Ito's, which stay
# distinct under the common forms of colour blindness.

plot_colours <- c(
  estimate = "#0072B2",
  observed = "#D55E00",
  average = "grey60",
  branch = "grey45",
  frame = "grey75",
  text = "grey20"
)

series_colours <- c(
  "#0072B2",
  "#D55E00",
  "#009E73",
  "#CC79A7",
  "#E69F00",
  "#56B4E9",
  "#000000"
)

#' @importFrom rlang .data
plot_theme <- function() {
  ggplot2::theme_bw(base_size = 9) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      panel.border = ggplot2::element_rect(colour = plot_colours[["frame"]]),
      panel.spacing = ggplot2::unit(10, "pt"),
      axis.ticks = ggplot2::element_line(colour = plot_colours[["frame"]]),
      strip.background = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(
        hjust = 0,
        vjust = 0,
        size = 7,
        margin = ggplot2::margin(2, 0, 3, 0)
      ),
      legend.position = "bottom",
      legend.justification = "left",
      legend.key.size = ggplot2::unit(10, "pt"),
      legend.spacing.x = ggplot2::unit(3, "pt"),
      legend.margin = ggplot2::margin(),
      plot.subtitle = ggplot2::element_text(size = ggplot2::rel(0.8)),
      plot.title.position = "plot",
      plot.caption = ggplot2::element_text(hjust = 0, colour = "grey35"),
      plot.caption.position = "plot"
    )
}

# A caption from sentences, a line each, wrapped for a journal's single column.
plot_caption <- function(...) {
  sentences <- c(...)
  if (length(sentences) > 0L) {
    paste(strwrap(sentences, 62L), collapse = "\n")
  }
}

# The theme's keys are too short for a colour bar's labels.
colour_bar <- function() {
  ggplot2::guide_colourbar(barwidth = ggplot2::unit(35, "mm"))
}

# An x axis for narrow panels.
sparse_x_scale <- function() {
  ggplot2::scale_x_continuous(
    n.breaks = 4L,
    guide = ggplot2::guide_axis(check.overlap = TRUE)
  )
}

# Names as a figure shows them: with spaces for underscores, as in ape. A long
# one loses its middle, since strains and subspecies differ at the end.
taxon_text <- function(names, width = 26L) {
  names <- gsub("_", " ", names, fixed = TRUE)
  long <- which(nchar(names) > width)
  size <- nchar(names[long])
  names[long] <- paste0(
    substr(names[long], 1L, width - 12L),
    "...",
    substr(names[long], size - 8L, size)
  )
  names
}

# A colour for each of a few `taxa`, in a legend narrow enough for one column.
taxon_scale <- function(taxa) {
  ggplot2::scale_colour_manual(
    NULL,
    values = series_colours,
    breaks = taxa,
    labels = taxon_text(taxa, 22L),
    guide = ggplot2::guide_legend(ncol = if (any(nchar(taxa) > 10L)) 2L else 4L)
  )
}

# "12 of 1,000 taxa", or NULL when nothing is left out.
shown_of <- function(shown, total, what) {
  if (shown < total) {
    paste(shown, "of", format_number(total, 15L), what)
  }
}

y_title <- function(departure, name = "y") {
  if (departure) paste(name, "less the average") else name
}

# Whether each row is the first of its cell, given columns in units of cells.
first_in_cell <- function(...) {
  !duplicated(data.table::as.data.table(lapply(list(...), floor)))
}
