# With channels, the columns of a prediction or of draws hold the channels side
# by side. A plot shows one of them against x, or two against each other.

# The names of up to `most` channels to draw, or NULL if there are none. Two
# channels with a periodic kernel are an outline.
choose_channels <- function(object, channel, most = 2L) {
  held <- levels(object$channel)
  if (is.null(channel)) {
    outline <- length(held) == 2L && !is.null(object$period)
    return(utils::head(held, if (outline) most else 1L))
  }
  if (is.null(held)) {
    abort("argument", "{.arg channel} is given, but the curves have none.")
  }
  if (
    !length(channel) %in% seq_len(most) ||
      !all(channel %in% held) ||
      anyDuplicated(channel)
  ) {
    count <- c("one of", "one or two of")[[most]]
    abort_argument(
      "channel",
      paste(count, toString(dQuote(held, FALSE))),
      channel
    )
  }
  as.character(channel)
}

# The prediction or draws as if only one channel had been measured.
one_channel <- function(object, channel) {
  if (is.null(channel)) {
    return(object)
  }
  kept <- object$channel == channel
  parts <- names(object) %in% c("mean", "sd", "lower", "upper", "observed")
  object[parts] <- lapply(object[parts], function(m) m[, kept, drop = FALSE])
  if (inherits(object, "pgp_draws")) {
    object$draws <- object$draws[, , kept, drop = FALSE]
  } else {
    curves <- object$curves
    object$curves <- keep_points(curves, which(curves$channel == channel))
  }
  object$x <- if (is.matrix(object$x)) {
    object$x[, kept, drop = FALSE]
  } else {
    object$x[kept]
  }
  object$channel <- NULL
  object
}

channel_label <- function(channel) {
  if (!is.null(channel)) {
    ggplot2::labs(
      subtitle = paste0(
        "Channel ",
        channel,
        ". Choose another with `channel`."
      )
    )
  }
}
