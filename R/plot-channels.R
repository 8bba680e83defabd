# With channels, the columns of a prediction or of draws hold the channels side
# by side. A plot shows them against x, each on a y axis of its own, or two
# against each other as an outline.

# The names of the channels to draw, or NULL if there are none. Two that the
# user names, or the only two under a periodic kernel, are an outline, if `most`
# allows. Otherwise the default is the first, or `every` one.
choose_channels <- function(object, channel, most = 2L, every = FALSE) {
  held <- levels(object$channel)
  if (is.null(channel)) {
    return(default_channels(held, most == 2L && !is.null(object$period), every))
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

default_channels <- function(held, closed, every) {
  if (closed && length(held) == 2L) {
    held
  } else if (every && length(held) > 1L) {
    I(held)
  } else {
    utils::head(held, 1L)
  }
}

# choose_channels() marks those that go side by side with I().
is_outline <- function(channels) {
  length(channels) == 2L && !inherits(channels, "AsIs")
}

# What node_series() gives, with at most `most` points on a curve, for each
# `channel` in turn. Bands are cut off at each channel's own range. The
# `average` may be left out, since it would flatten a far lower curve.
channel_series <- function(
  prediction,
  nodes,
  departure,
  channels,
  most,
  average = TRUE
) {
  parts <- lapply(channels %||% list(NULL), function(channel) {
    series <- node_series(one_channel(prediction, channel), nodes, departure)
    series <- lapply(series, thin_series, most = most)
    if (!average) {
      series$average <- series$average[0L, ]
    }
    range <- shown_range(series)
    for (end in c("lower", "upper")) {
      band <- series$estimate[[end]]
      series$estimate[[end]] <- clamp(band, range[[1L]], range[[2L]])
    }
    series$range <- data.frame(
      node = rep(nodes, each = 2L),
      x = series$estimate$x[1L],
      y = range
    )
    lapply(series, function(part) {
      part$channel <- factor(rep(channel %||% NA, nrow(part)), channels)
      part
    })
  })
  do.call(Map, c(rbind, parts))
}

channel_facets <- function() {
  fitted_facets(ggplot2::facet_wrap("channel", scales = "free_y"))
}

# The prediction or draws as if only one channel had been measured.
one_channel <- function(object, channel) {
  if (is.null(channel)) {
    return(object)
  }
  kept <- object$channel == channel
  parts <- names(object) %in% c(band_parts, "observed")
  object[parts] <- lapply(object[parts], function(m) m[, kept, drop = FALSE])
  if (inherits(object, "pgp_draws")) {
    object$draws <- object$draws[, , kept, drop = FALSE]
  } else {
    curves <- object$curves
    points <- which(curves$channel == channel)
    object$curves <- keep_points(curves, points)
    if (!is.null(object[["latent"]])) {
      object$latent <- keep_latent(object$latent, points)
    }
  }
  object$x <- if (is.matrix(object$x)) {
    object$x[, kept, drop = FALSE]
  } else {
    object$x[kept]
  }
  average <- object[["average"]]
  object$average <- average[average$channel == channel, ]
  object$channel <- NULL
  object
}

channel_label <- function(channel) {
  if (length(channel) == 1L) {
    ggplot2::labs(
      subtitle = paste0(
        "Channel ",
        channel,
        ". Choose another with `channel`."
      )
    )
  }
}
