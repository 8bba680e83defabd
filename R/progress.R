# A function to call after each piece of the calling function's work. cli shows
# the bar only once the work has taken two seconds. Setting one up takes
# longer than a small fit does, so work on under 100,000 numbers gets none.
local_ticker <- function(name, size, total = NA, frame = parent.frame()) {
  if (size < 1e5) {
    return(function() NULL)
  }
  bar <- cli::cli_progress_bar(
    name,
    total = total,
    .envir = frame,
    .auto_close = TRUE,
    auto_terminate = FALSE
  )
  function() cli::cli_progress_update(id = bar, .envir = frame)
}
