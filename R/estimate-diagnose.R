unsure_parameters <- function(fit) {
  unique(unlist(lapply(fit$notes, `[[`, "unsure"), use.names = FALSE))
}

# Some designs say nothing about a parameter, whatever the data. It is then
# held, not estimated. Returns the model's `values` and the `notes`.
hold_unidentified <- function(problem) {
  values <- model_values(problem$model)
  notes <- list()
  is_free <- function(name) name %in% names(values) && is.na(values[[name]])
  hold <- function(name, value, reason) {
    if (!is_free(name)) {
      return()
    }
    values[[name]] <<- value
    notes <<- c(
      notes,
      new_note(
        paste0("held_", name),
        c(
          sprintf("%s is not identified, since %s.", name, reason),
          sprintf("It is held at %s.", format_number(value))
        )
      )
    )
  }
  if (length(problem$x) == 1L) {
    hold("lambda", 1, "there is only one x")
    hold("warp", 0, "there is only one x")
    hold("warp_lambda", 1, "there is only one x")
    if (
      is_free("noise") && length(problem$curves$y) == length(problem$measured)
    ) {
      hold("specific", 0, "at a single x it is the same as noise")
    }
  }
  if (is_free("sigma") || is_free("mu")) {
    reason <- uninformative_tree(problem)
    if (!is.null(reason)) {
      hold("mu", max(problem$height, 1e-100), reason)
    }
    if (!is.null(reason) && is_free("sigma")) hold("specific", 0, reason)
  }
  list(values = values, notes = notes)
}

# Why the tree cannot tell heritable variation from the rest, or NULL.
uninformative_tree <- function(problem) {
  nodes <- measured_nodes(problem)
  if (length(nodes) == 1L) {
    return("there is only one curve")
  }
  if (problem$height == 0) {
    abort(
      "tree",
      "Every measured node is at the root: the branches above them all have
       length zero."
    )
  }
  parents <- node_parents(problem$phylo)[nodes]
  lengths <- node_lengths(problem$phylo)[nodes]
  star <- all(parents == parents[1L]) &&
    diff(range(lengths)) <= 1e-6 * lengths[1L]
  if (ncol(problem$design) > 0L && (star || length(nodes) == 2L)) {
    "all the taxa are equally related"
  }
}

# Notes on an optimum. `no_signal` is the best state with no phylogenetic
# signal, or NULL if that is far worse.
diagnose <- function(coordinates, best, no_signal) {
  point <- best$point
  at_lower <- names(point)[point <= coordinates$lower]
  at_upper <- names(point)[point >= coordinates$upper]
  # The likelihood is flat well before lambda's bound.
  white <- isTRUE(point["lambda"] < coordinates$lower["lambda"] + log(1.5))
  if (isTRUE(point["sigma"] < log(1e-6)) || white) {
    return(note_unstructured(coordinates$free, white))
  }
  signal <- note_time_scale(coordinates, best, no_signal)
  c(
    signal,
    note_warp(best),
    if ("lambda" %in% at_upper) note_long_lambda(),
    if ("specific" %in% at_lower && is.null(signal$no_signal)) {
      new_note(
        "specific",
        unsure = "specific",
        c(
          "specific is at its boundary of zero: the tree accounts for all the",
          "smooth variation."
        )
      )
    },
    if ("within" %in% at_lower) {
      new_note(
        "within",
        unsure = "within",
        c(
          "within is at its boundary of zero: individuals of one taxon differ",
          "only by noise."
        )
      )
    },
    if ("noise" %in% at_lower) {
      new_note(
        "noise",
        unsure = "noise",
        c(
          "noise is at its boundary, next to zero: the curves show no",
          "measurement error."
        )
      )
    }
  )
}

note_unstructured <- function(free, short_lambda) {
  if (short_lambda) {
    new_note(
      "rough",
      unsure = setdiff(free, "mu"),
      c(
        "lambda is near its lower limit: neighbouring points on a curve are",
        "uncorrelated, so noise cannot be told from specific."
      )
    )
  } else {
    new_note(
      "no_signal",
      unsure = setdiff(free, "noise"),
      c(
        "The curves look like pure noise about their mean. They show no",
        "phylogenetic signal, and only noise is identified."
      )
    )
  }
}

# What diagnose() says when the shift is too small to show, or is the same at
# all x. On the scale of warp^2, a standard error of 0.4 in log warp is 80%.
note_warp <- function(best) {
  if (!any(c("warp", "warp_lambda") %in% names(best$point))) {
    return(NULL)
  }
  error <- coordinate_errors(best)
  if (isTRUE(error["warp"] > 0.4)) {
    new_note(
      "warp",
      unsure = c("warp", "warp_lambda"),
      "warp cannot be told from zero: the curves show no clear shift."
    )
  } else if (isTRUE(best$point["warp_lambda"] > log(10))) {
    new_note(
      "warp",
      unsure = "warp_lambda",
      c(
        "warp_lambda is far above the range of x: each curve shifts as a whole."
      )
    )
  }
}

note_long_lambda <- function() {
  new_note(
    "lambda",
    unsure = "lambda",
    c(
      "lambda is at its upper limit, 100 times the range of x: the curves",
      "differ by little more than a shift."
    )
  )
}

note_time_scale <- function(coordinates, best, no_signal) {
  has_mu <- "mu" %in% coordinates$free
  # About the 5% point of the likelihood ratio.
  if (!is.null(no_signal) && best$loglik - no_signal$loglik < 2.3) {
    return(new_note(
      "no_signal",
      unsure = c("sigma", "specific", "mu"),
      c(
        "The curves show no clear phylogenetic signal: relatives are no more",
        "alike than chance allows.",
        if (has_mu) "So the data do not determine mu."
      )
    ))
  }
  if (has_mu) note_brownian(coordinates, best)
}

note_brownian <- function(coordinates, best) {
  room <- best$point[["mu"]] - coordinates$lower[["mu"]]
  if (room >= 1.96 * coordinate_errors(best)[["mu"]]) {
    return(NULL)
  }
  # Otherwise sigma grows with mu, and only their ratio is known.
  from_zero <- isTRUE(process_family(coordinates$process)$from_zero)
  new_note(
    "brownian",
    unsure = c(if (!from_zero) "sigma", "mu"),
    c(
      "The curves cannot be told from Brownian motion.",
      say_half_life(coordinates, best),
      "and may be any longer.",
      if (!from_zero) {
        c(
          "So report the rate and the half-life's lower limit from summary(),",
          "and not sigma and mu."
        )
      }
    )
  )
}

say_half_life <- function(coordinates, best) {
  ratio <- log(2) * best$values[["mu"]] / coordinates$height
  sprintf(
    "The %s is estimated at %s times the tree's height,",
    process_family(coordinates$process)$half_life %||% "half-life",
    if (ratio > 100) "over 100" else format_number(ratio, 2L)
  )
}

# A weak prior, with a standard deviation of 3 in each coordinate, keeps the
# directions that the data leave flat from being infinitely wide. Where rounding
# has left the information indefinite along them, a ridge mends that.
coordinate_covariance <- function(information) {
  diagonal <- seq.int(1L, length(information), nrow(information) + 1L)
  curvature <- abs(information[diagonal]) + 1 / 9
  for (ridge in 10^(-10:10)) {
    information[diagonal] <- curvature * (1 + ridge)
    root <- tryCatch(chol.default(information), error = function(e) NULL)
    if (!is.null(root)) break
  }
  information[] <- chol2inv(root)
  information
}

coordinate_errors <- function(state) {
  errors <- sqrt(diag(coordinate_covariance(state$information), names = FALSE))
  stats::setNames(errors, names(state$point))
}
