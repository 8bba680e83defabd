# lapply() for independent repeats, spread over the user's future::plan(). Each
# gets its own random stream, so results are the same under any plan. `tick` is
# told how many are finished.
map_repeats <- function(items, task, ..., tick = NULL) {
  tick <- tick %||% local_ticker("Repeating", total = length(items))
  caller <- list(
    process = Sys.getpid(),
    halt = tempfile("evocurve-halt-"),
    contrasts = getOption("contrasts"),
    collation = Sys.getlocale("LC_COLLATE")
  )
  finished <- 0L
  withCallingHandlers(
    future.apply::future_lapply(
      items,
      run_repeat,
      task,
      list(...),
      caller,
      future.seed = TRUE,
      future.globals = own_contrasts(caller$contrasts),
      future.packages = "evocurve"
    ),
    # A forked worker inherits this, and future repeats some signals at the end.
    evocurve_progress = function(progress) {
      if (Sys.getpid() == caller$process) {
        finished <<- min(finished + progress$finished, length(items))
        tick(finished)
      }
    },
    # Workers would otherwise go on, and hold up the next job until they end.
    interrupt = function(interrupt) file.create(caller$halt)
  )
}

# The functions among these contrasts that a worker would not find.
own_contrasts <- function(names) {
  found <- mget(as.character(names), globalenv(), "function", list(NULL), TRUE)
  Filter(function(f) !identical(environment(f), asNamespace("stats")), found)
}

# Workers share the cores among them, so each takes one thread. They order and
# code a factor's levels as the caller does.
run_repeat <- function(item, task, arguments, caller) {
  if (file.exists(caller$halt)) {
    abort("interrupted", "The repeats were interrupted.")
  }
  if (Sys.getpid() != caller$process) {
    withr::local_options(evocurve.threads = 1L, contrasts = caller$contrasts)
    withr::local_collate(caller$collation)
  }
  local_working("in_repeat", TRUE)
  local_ticker("Repeating")
  result <- rlang::exec(task, item, !!!arguments)
  signal_progress(1L)
  result
}
