# Notes on the times that the data leave open, at a state that has its `timing`.
note_times <- function(task, state) {
  timing <- state$timing
  dated <- dated_nodes(timing)
  lengths <- timing_lengths(timing)
  met <- abs(timing$times[timing$older] - timing$times[timing$younger]) <=
    1e-12 * max(lengths)
  met <- met & !timing$older %in% timing$idle & !timing$younger %in% timing$idle
  meeting <- names(dated)[dated %in% c(timing$older[met], timing$younger[met])]
  remote <- names(dated)[dated %in% remote_nodes(timing, state$values)]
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
    if (is_brownian(timing)) {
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
    },
    if (!timing$usual && !is_large(timing)) note_ridge(task, state),
    note_many_times(timing)
  )
}

# Whether the times are tiny beside a mu that is their unit.
is_brownian <- function(timing) {
  identical(timing$scale, "mu") && max(timing_lengths(timing)) < 1e-3
}

# The nodes above a branch whose ends keep a correlation of under 1%.
remote_nodes <- function(timing, values) {
  lengths <- timing_lengths(timing)
  timing$parent[which(lengths > 4.6 * values["mu"])]
}

note_many_times <- function(timing) {
  if (length(timing$free) > most_varied_times) {
    new_note(
      "many_times",
      unsure = c("sigma", "specific", "mu", names(dated_nodes(timing))),
      c(
        "With over",
        format_number(most_varied_times),
        "estimated ages or lengths, neither they nor sigma, specific and mu",
        "get a standard error. confint() profiles any that `parm` names."
      )
    )
  }
}
