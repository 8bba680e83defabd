# lapply() for independent repeats, spread over the user's future::plan(). Each
# gets its own random stream, so results are the same under any plan. Progress
# shows once the user turns on progressr::handlers(global = TRUE).
map_repeats <- function(items, task, ...) {
  step <- progressr::progressor(along = items)
  future.apply::future_lapply(
    items,
    run_repeat,
    task,
    step,
    ...,
    future.seed = TRUE,
    future.globals = FALSE,
    future.packages = "evocurve"
  )
}

run_repeat <- function(item, task, step, ...) {
  on.exit(step())
  task(item, ...)
}
