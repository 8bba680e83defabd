# A `run` is all that the chains need to go on, as plain data:
#   seed, target, tuning
#   done    how many draws each chain has made, warm-up included
#   states  for each chain, its number, `point` and `form`
#   pieces  for each round since the last tuning, what each chain returned
# Draws depend on none of the cuts between rounds.
new_run <- function(fit, target, chains, seed) {
  run <- list(
    seed = seed,
    target = target,
    tuning = first_tuning(fit, target),
    done = 0L,
    pieces = list()
  )
  c(run, list(states = withr::with_seed(seed, starting_states(run, chains))))
}

# The chains start about the mode, further out than the posterior reaches.
starting_states <- function(run, chains) {
  target <- run$target
  map <- sampler_map(target$space)
  centre <- run$tuning$centre
  lapply(seq_len(chains), function(chain) {
    step <- 1.5 * drop(run$tuning$root %*% stats::rnorm(length(centre)))
    inside <- is.finite(sampler_log_prior(map, centre + step))
    list(
      chain = chain,
      point = centre + inside * step,
      form = if (!is.null(target$dating)) {
        starting_form(target$dating, target$dating$root_prior)
      }
    )
  })
}

# Runs the chains in rounds, and calls `save` after each. A round takes about a
# quarter of the time so far, from two seconds up to a minute.
finish_run <- function(run, fit, settings, draws, save) {
  windows <- warmup_windows(settings)
  total <- settings$warmup + draws
  tick <- local_ticker("Sampling", total = total)
  began <- elapsed()
  most <- min(windows[[1L]], 50L)
  while (run$done < total) {
    count <- min(most, c(windows[windows > run$done], total) - run$done)
    # Sampled trees are scattered at first, by a flattened likelihood.
    scatter <- settings$sample_tree && run$done < windows[[1L]]
    before <- elapsed()
    run <- advance_run(
      run,
      fit,
      list(
        seed = run$seed,
        done = run$done,
        count = count,
        thin = settings$thin,
        heat = run$target$heat * if (scatter) 0.3 else 1
      ),
      function(chains) tick(run$done)
    )
    pace <- count / max(elapsed() - before, 1e-3)
    most <- ceiling(pace * clamp((elapsed() - began) / 4, 2, 60))
    if (run$done %in% windows) {
      if (!scatter) {
        run$tuning <- retuned(run)
      }
      if (run$done == settings$warmup) {
        run$tuning <- with_effort(run)
      }
      run$pieces <- list()
    }
    save(run)
    tick(run$done)
  }
  run
}

# The draws after which the sampler is tuned.
warmup_windows <- function(settings) {
  round(settings$warmup * c(0.1, 0.25, 0.5, 1))
}

# How many rounds there are depends on the clock, so they must leave R's
# generator alone.
advance_run <- function(run, fit, round, tick) {
  pieces <- withr::with_preserve_seed(
    map_repeats(
      run$states,
      advance_chain,
      fit_to_problem(fit),
      run$target,
      run$tuning,
      round,
      tick = tick
    )
  )
  run$states <- Map(
    function(state, piece) {
      last <- lapply(piece$trace, function(values) values[, round$count])
      state$point <- last$point
      if (!is.null(state$form)) {
        state$form[c("parent", "age")] <- last[c("parent", "age")]
      }
      state
    },
    run$states,
    pieces
  )
  run$pieces <- c(run$pieces, list(pieces))
  run$done <- run$done + round$count
  run
}

# The pieces' matrices, with a column for each of the first `draws` draws of one
# chain after another.
joined_trace <- function(run, draws = Inf) {
  lapply(
    stats::setNames(nm = names(run$pieces[[1L]][[1L]]$trace)),
    function(name) {
      do.call(
        cbind,
        lapply(seq_along(run$states), function(chain) {
          values <- do.call(
            cbind,
            lapply(run$pieces, function(round) round[[chain]]$trace[[name]])
          )
          values[, seq_len(min(draws, ncol(values))), drop = FALSE]
        })
      )
    }
  )
}
