# The default model's C++: see problem-learned.R.

# `start` is the `point` that was learned from like curves.
engine_learn <- function(problem, method, start = double()) {
  local_ticker("Learning the covariance")
  model <- problem$model
  given <- model_values(model)
  # The learning keeps a trace of noise, so it would not find these singular.
  if (is.null(problem$curves$se)) {
    abort_if_noise_needed(problem, replace(given, is.na(given), 1))
  }
  learned <- cpp_learn(
    learning_structure(problem),
    engine_data(problem),
    list(
      height = if (learns_on_tree(problem)) problem$height else 0,
      period = max(model$kernel$period, 0),
      reduce = problem$reduce,
      any_matern = isTRUE(model$kernel$any_nu),
      start = start,
      whole = if (is.null(problem$settings$removed)) {
        double()
      } else {
        problem$curves$y
      },
      power = problem$curves$power %||% NA_real_,
      reml = method == "REML",
      lambda = given[["lambda"]],
      noise2 = given[["noise"]]^2,
      within2 = unname(given["within"])^2,
      channels = if (isTRUE(problem$channels$df == 0)) {
        problem$channels$covariance
      } else {
        diag(0)
      }
    )
  )
  if (is.character(learned)) {
    switch(
      learned,
      constant = abort_constant(channel_names(problem)),
      scale = abort_scale(),
      singular = abort(
        "singular",
        c(
          "The covariance along x cannot be learned: it is singular to working
           precision.",
          i = "Leave {.arg noise} and {.arg lambda} {.code NULL}, or give
               {.code covariance = \"kernel\"}."
        )
      )
    )
  }
  learned
}

learning_structure <- function(problem) {
  model <- problem$model
  model$process <- process_ou()
  model$regimes <- NULL
  engine_structure(problem$phylo, model, length(problem$curves$y))
}

# problem$learned, with the table of the problem's own curves.
engine_retabulate <- function(problem) {
  cpp_retabulate(engine_data(problem))
}

# New values for the problem's points, with a column for each of `count` sets.
# They have their `known` errors unless that is FALSE.
engine_simulate_readings <- function(engine, values, count, known = TRUE) {
  check_result_size(as.double(count) * length(engine$problem$curves$y))
  unless_singular(
    cpp_simulate_readings(engine$pointer, engine_values(values), count, known),
    engine,
    values
  )
}

# See src/observe/screen.h. The problem has no slips yet, and `y` stands for its
# readings.
engine_slips <- function(problem, y) {
  found <- cpp_slips(replace(engine_data(problem), "y", list(y)))
  list2DF(list(
    point = found[, 1L],
    y = double(nrow(found)),
    variance = rep(Inf, nrow(found)),
    whole = found[, 2L] == 1L,
    weight = double(nrow(found))
  ))
}

# The numbers of src/observe/constants.h, after any changes to them.
engine_constants <- function(...) {
  cpp_constants(list(...))
}

# A row for each point: the mean and the variance of its working value less its
# known error, given all the others.
engine_point_cavities <- function(problem, values) {
  engine <- local_engine(problem)
  if (is_learned(problem)) {
    points <- cpp_point_cavities(engine$pointer, engine_values(values))
    return(unless_singular(points, engine, values))
  }
  curve <- engine_curve_at_points(engine, values)
  own <- problem$curves
  cpp_cavities(
    cbind(curve$mean, curve$sd^2, values[["noise"]]^2, own$y, own$se^2)
  )
}

# The order of the covariance along x that a draw at `x` factorises.
factorised_positions <- function(problem, x) {
  if (is_learned(problem)) {
    return(sum(!x %in% problem$x))
  }
  drawn_positions(problem, x)
}

# The default model takes individuals without a term of their own as repeats.
engine_individuals <- function(problem) {
  alike <- is_learned(problem) && isTRUE(problem$model$values["within"] == 0)
  as.integer(if (!alike) point_replicates(problem))
}

# The part of engine_data() in which the two models differ.
model_data <- function(problem) {
  if (has_channel_parts(problem)) {
    matched <- matched_points(problem$curves)
    return(list(matched = matched, root = problem$channels$root))
  }
  if (!is_learned(problem)) {
    return(NULL)
  }
  list(
    channel = as.integer(problem$curves$channel),
    channels = channel_count(problem),
    mean_basis = problem$mean_basis,
    learned = problem$learned,
    settings = settings_data(problem),
    amendments = matrix(as.double(unlist(problem$slips[1:3])), ncol = 3L)
  )
}
