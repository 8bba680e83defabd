# Notes on the ages that the data leave open.
note_times <- function(timing, values) {
  dated <- dated_nodes(timing)
  lengths <- timing_lengths(timing, timing$times)
  met <- abs(timing$times[timing$older] - timing$times[timing$younger]) <=
    1e-12 * max(lengths)
  met <- met & !timing$older %in% timing$idle & !timing$younger %in% timing$idle
  meeting <- names(dated)[dated %in% c(timing$older[met], timing$younger[met])]
  # Beyond this two lines keep a correlation of under 1%.
  remote <- timing$parent[which(lengths > 4.6 * values["mu"])]
  remote <- names(dated)[dated %in% remote]
  c(
    if (length(meeting) > 0L) {
      new_note(
        "meeting",
        unsure = meeting,
        c(
          "These ages are at a boundary, where two nodes meet, so a Wald",

          "interval would be invalid:",
          paste0(toString(meeting, 80L), ".")
        )
      )
    },
    if (identical(timing$scale, "mu") && max(lengths) < 1e-3) {
      new_note(
        "brownian",
        unsure = c("sigma", names(dated)),
        c(
          "The curves cannot be told from Brownian motion: the times are",
          "tiny beside mu, and only their ratios are determined."
        )
      )
    },
    if (length(remote) > 0L) {
      new_note(
        "remote",
        unsure = remote,
        c(
          "Next to nothing is inherited across these nodes, so their ages",
          "may be any greater:",
          paste0(toString(remote, 80L), ".")
        )
      )
    }
  )
}
