# lapply() for independent repeats, spread over the user's future::plan(). Each
# gets its own random stream, so results are the same under any plan. `tick` is
# told how many are finished.
map_repeats <- function(items, task, ..., tick = NULL) {
  tick <- tick %||% local_ticker("Repeating", Inf, length(items))
  finished <- 0L
  withCallingHandlers(
    future.apply::future_lapply(
      items,
      run_repeat,
      task,
      list(...),
      Sys.getpid(),
      future.seed = TRUE,
      future.globals = FALSE,
      future.packages = "evocurve"
    ),
    # future signals some of these again at the end.
    evocurve_progress = function(progress) {
      finished <<- min(finished + progress$finished, length(items))
      tick(finished)
    }
  )
}

# Workers share the cores among them, so each takes one thread.
run_repeat <- function(item, task, arguments, caller) {
  saved <- options(c(
    list(evocurve.in_repeat = TRUE),
    if (Sys.getpid() != caller) list(evocurve.threads = 1L)
  ))
  on.exit(options(saved))
  result <- rlang::exec(task, item, !!!arguments)
  signal_progress(1L)
  result
}
