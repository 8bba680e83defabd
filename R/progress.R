# `pulse` redraws the innermost ticker, and `in_repeat` is set by run_repeat().
working <- list2env(list(pulse = NULL, in_repeat = FALSE), parent = emptyenv())

# C++ calls this during its long loops.
still_working <- function() {
  if (!is.null(working$pulse)) working$pulse()
}

# Sets one of `working` until the function of `frame` returns.
local_working <- function(name, value, frame = parent.frame()) {
  restore <- call("assign", name, working[[name]], working)
  do.call(on.exit, list(restore, TRUE, FALSE), envir = frame)
  working[[name]] <- value
}

# Shows that the calling function is at work. It returns a function to call
# after each piece of that work, or with how many pieces are `done`. Setting up
# a bar takes longer than a small fit does, so it waits until the work has taken
# as long as cli would wait.
local_ticker <- function(name, total = NA, frame = parent.frame()) {
  force(frame)
  nested <- working$in_repeat
  began <- elapsed()
  due <- began + getOption("cli.progress_show_after", 2)
  bar <- NULL
  count <- 0
  tick <- function(done = count + 1) {
    count <<- done
    now <- elapsed()
    if (now < due) {
      return(invisible())
    }
    due <<- now + if (cli::is_dynamic_tty()) 0.5 else 5
    if (nested) {
      return(signal_progress(0L))
    }
    bar <<- bar %||% new_bar(name, total, frame)
    cli::cli_progress_update(
      set = done,
      status = time_taken(now - began, done / total),
      id = bar,
      force = TRUE,
      .envir = frame
    )
  }
  local_working("pulse", function() tick(count), frame)
  invisible(tick)
}

new_bar <- function(name, total, frame) {
  gauge <- if (is.na(total)) "{cli::pb_spin}" else "{cli::pb_bar}"
  cli::cli_progress_bar(
    name,
    total = total,
    format = paste0("{cli::pb_name}", gauge, " {cli::pb_status}"),
    current = FALSE,
    auto_terminate = FALSE,
    .envir = frame
  )
}

# cli's own times would count from when the bar was set up.
time_taken <- function(seconds, share) {
  paste0(
    sprintf("%.0f s", seconds),
    if (isTRUE(share > 0)) {
      sprintf(", about %.0f s left", seconds / share - seconds)
    }
  )
}

elapsed <- function() {
  proc.time()[["elapsed"]]
}

# Tells map_repeats() that work goes on, and that so many more repeats are
# `finished`. future passes a condition of this class on from a worker at once.
signal_progress <- function(finished) {
  signalCondition(structure(
    list(message = "", call = NULL, finished = finished),
    class = c("evocurve_progress", "immediateCondition", "condition")
  ))
  invisible()
}
