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
  ggplot2::theme_bw(base_size = 10) +
    ggplot2::theme(
      panel.grid = ggplot2::element_blank(),
      panel.border = ggplot2::element_rect(colour = plot_colours[["frame"]]),
      panel.spacing = ggplot2::unit(10, "pt"),
      axis.ticks = ggplot2::element_line(colour = plot_colours[["frame"]]),
      strip.background = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(
        hjust = 0,
        vjust = 0,
        size = 7.5,
        margin = ggplot2::margin(2, 0, 3, 0)
      ),
      legend.position = "bottom",
      legend.title = ggplot2::element_blank(),
      legend.margin = ggplot2::margin(),
      plot.caption = ggplot2::element_text(hjust = 0, colour = "grey35"),
      plot.caption.position = "plot"
    )
}

# A caption from sentences, wrapped for a figure six inches wide.
plot_caption <- function(...) {
  sentences <- c(...)
  if (length(sentences) > 0L) {
    paste(strwrap(paste(sentences, collapse = " "), 100L), collapse = "\n")
  }
}

# "12 of 1,000 taxa", or NULL when nothing is left out.
shown_of <- function(shown, total, what) {
  if (shown < total) {
    paste(shown, "of", formatC(total, format = "d", big.mark = ","), what)
  }
}

y_title <- function(departure) {
  if (departure) "Departure from the average curve" else "y"
}

# Whether each row is the first of its cell, given columns in units of cells.
first_in_cell <- function(...) {
  !duplicated(data.table::as.data.table(lapply(list(...), floor)))
}
