# A checkpoint is an RDS file of a `run` and the `job` that it belongs to.

# What must be the same for a run to go on, named as an error names it. Nothing
# that the fit estimated is in it, since the run holds what it took from that.
checkpoint_job <- function(fit, priors, dating, settings) {
  inputs <- lapply(channel_parts(fit_to_problem(fit)), engine_input)
  structure <- inputs[[1L]]$structure
  model <- without_stamps(fit$problem$model[c("kernel", "process")])
  model$kernel$any_nu <- NULL
  list(
    "curves" = lapply(inputs, function(input) {
      input$data[!names(input$data) %in% c("learned", "amendments", "settings")]
    }),
    "a tree" = list(
      structure$parent,
      if (is.null(dating)) structure$length,
      dating$role,
      dating$form$age[dating$role == age_roles[["fixed"]]]
    ),
    "a model" = list(
      model,
      inputs[[1L]]$route,
      replace(fit$values, fit$estimated, NA)
    ),
    "priors" = priors[names(priors)],
    "settings" = settings
  )
}

check_checkpoint <- function(checkpoint) {
  if (
    !rlang::is_string(checkpoint) ||
      !nzchar(checkpoint) ||
      dir.exists(checkpoint)
  ) {
    abort_argument("checkpoint", "the path of a file", checkpoint)
  }
  if (file.access(dirname(checkpoint), 2L) != 0L) {
    abort(
      "checkpoint",
      "The checkpoint's folder {.path {dirname(checkpoint)}} does not exist or
       cannot be written to."
    )
  }
}

# The run that `path` holds, or NULL if there is no such file.
read_checkpoint <- function(path, job) {
  if (!file.exists(path)) {
    return(NULL)
  }
  unreadable <- function(condition) NULL
  saved <- tryCatch(read_whole(path), error = unreadable, warning = unreadable)
  remedy <- c(
    i = "The file is untouched. To start afresh, remove it or name another."
  )
  if (!inherits(saved, "pgp_checkpoint") || !is.list(saved)) {
    abort(
      "checkpoint",
      c(
        "{.path {path}} is truncated, damaged or not a checkpoint.",
        remedy
      )
    )
  }
  if (is_number(saved$format) && saved$format > fit_format) {
    abort(
      "checkpoint",
      c(
        "{.path {path}} has format {.val {saved$format}}, and this version of
         evocurve reads format {fit_format}.",
        remedy
      )
    )
  }
  same <- mapply(
    function(a, b) isTRUE(all.equal(a, b, tolerance = 1e-12)),
    job,
    without_stamps(saved$job)
  )
  if (!all(same)) {
    abort(
      "checkpoint",
      c(
        "{.path {path}} was written for other data or arguments.",
        x = "It was made with {names(job)[!same][1L]} unlike this call's.",
        remedy
      )
    )
  }
  check_parts(saved$run, run_parts(job$settings))
  opened_run(saved$run)
}

run_parts <- function(settings) {
  is_state <- function(state) is.list(state) && is_number(state[["chain"]])
  list(
    seed = function(seed, run) are_indices(seed, 1L, .Machine$integer.max),
    done = function(done, run) is_number(done) && done >= 0,
    target = function(target, run) is_target(target),
    states = function(states, run) {
      length(states) == settings$chains && all(vapply(states, is_state, NA))
    },
    pieces = function(pieces, run) {
      windows <- c(0, warmup_windows(settings))
      count <- run$done - max(windows[windows <= run$done])
      kept <- tryCatch(joined_trace(run), error = function(error) list())
      length(pieces) + count == 0 ||
        setequal(vapply(kept, ncol, 0L), count * settings$chains)
    }
  )
}

# readRDS() can crash on a decayed file, since it parses before it reaches the
# checksum. Reading to the end warns of a wrong one, and a gzip file's last four
# bytes say how much there should be.
read_whole <- function(path) {
  ending <- utils::tail(readBin(path, "raw", file.size(path)), 4L)
  size <- sum(as.integer(ending) * 256^(0:3))
  connection <- withr::local_connection(gzfile(path, "rb"))
  bytes <- raw()
  while (length(more <- readBin(connection, "raw", 2^20 + length(bytes)))) {
    bytes <- c(bytes, more)
  }
  if (length(bytes) %% 2^32 == size) unserialize(bytes)
}

# A rename within one folder is atomic, so a kill leaves the old file or the
# new.
write_checkpoint <- function(path, job, run) {
  partial <- paste0(path, ".partial")
  on.exit(unlink(partial))
  saved <- list(format = fit_format, job = job, run = run)
  saveRDS(structure(saved, class = "pgp_checkpoint"), partial)
  if (!file.rename(partial, path)) {
    abort("checkpoint", "The checkpoint could not be moved to {.path {path}}.")
  }
}
