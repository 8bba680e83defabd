#' Profile the likelihood
#'
#' Shows how well the data determine each parameter, by tracing the
#' log-likelihood over a range of its values. A sharp peak means that it is well
#' known, and a flat side that the data set no limit there.
#'
#' A profile estimates all the other parameters again at each value. A slice
#' holds them at their estimates, as the plots of Kerr (2012) do, and so is
#' narrower wherever parameters are correlated. Both hold a learned covariance
#' fixed.
#'
#' Both stop at a constraint. A slice of an age runs only between the ages of
#' the node's children and of its parent. In a profile those ages move aside,
#' unless they are fixed.
#'
#' @param fitted A `pgp_fit`.
#' @param parm Names or positions in `coef(fitted)`. `NULL` takes all, but
#'   leaves out the ages if there are more than 12.
#' @param type A string: `"profile"` or `"slice"`.
#' @param level A number between 0 and 1, for the interval that is marked: the
#'   profile interval on a profile, and the Wald interval on a slice.
#' @param points A whole number: how many values on each side of the estimate.
#' @param at A named list of the values to visit, in place of `parm` and
#'   `points`, or `NULL`. No interval is then sought.
#' @param ... Unused.
#' @return A data frame of class `pgp_profile`, with `parameter`, `value` and
#'   `loglik`. Its attribute `intervals` holds each parameter's `estimate`,
#'   `lower` and `upper`. It has a [plot()][plot.pgp_profile] method.
#' @examples
#' tree <- ape::read.tree(text = "((A:1,B:1):2,C:3);")
#' curves <- pgp_simulate(tree, 0:30, kerr_model(2, 1.5, 6))
#' fit <- pgp_fit(curves, tree, kerr_model(), branches = "clock")
#' profile(fit, "lambda", points = 3)
#' @importFrom stats profile
#' @export
profile.pgp_fit <- function(
  fitted,
  parm = NULL,
  type = c("profile", "slice"),
  level = 0.95,
  points = 10,
  at = NULL,
  ...
) {
  check_dots_empty(...)
  type <- check_choice(type, c("profile", "slice"))
  check_level(level)
  points <- check_count(points)
  if (!is.null(at) && !rlang::is_named(at)) {
    abort_argument("at", "a list named by parameter", at)
  }
  parm <- check_parm(if (is.null(at)) parm else names(at), fitted, 12L)
  engine <- local_engine(fit_to_problem(fitted))
  ends <- matrix(NA_real_, length(parm), 2L, dimnames = list(parm, NULL))
  if (is.null(at)) {
    ends <- stats::confint(
      fitted,
      parm,
      level,
      if (type == "slice") "wald" else "profile"
    )
  }
  tick <- local_ticker("Profiling", total = length(parm))
  traces <- lapply(parm, function(name) {
    on.exit(tick())
    path <- new_path(fitted, engine, name, type)
    values <- if (is.null(at)) {
      path_grid(path, ends[name, ], points)
    } else {
      check_on_path(at[[name]], path, name)
    }
    data.frame(
      parameter = name,
      value = values,
      loglik = trace_path(path, values)
    )
  })
  structure(
    do.call(rbind, traces),
    class = c("pgp_profile", "data.frame"),
    type = type,
    level = level,
    loglik = fitted$loglik,
    intervals = data.frame(
      parameter = parm,
      estimate = unname(optimum_values(fitted)[parm]),
      lower = unname(ends[, 1L]),
      upper = unname(ends[, 2L])
    )
  )
}

# The `derived` quantities are taken only by name.
check_parm <- function(parm, fit, most_ages = Inf, derived = NULL) {
  names <- names(stats::coef(fit))
  if (length(names) == 0L) {
    abort("argument", "The fit estimates no parameter.")
  }
  if (is.null(parm)) {
    many <- length(names) - length(fit$estimated) > most_ages
    parm <- if (many) fit$estimated else names
  }
  positions <- is.numeric(parm) &&
    (all(parm %in% seq_along(names)) || all(-parm %in% seq_along(names)))
  chosen <- if (positions) names[parm] else parm
  names <- c(names, derived)
  if (
    !is.character(chosen) || length(chosen) == 0L || !all(chosen %in% names)
  ) {
    abort(
      "argument",
      "{.arg parm} must be among the estimated parameters, {.val {names}}, not
       {.val {parm}}."
    )
  }
  unique(chosen)
}

check_on_path <- function(values, path, name) {
  values <- check_numbers(values, "at")
  if (
    any(
      values < path$limits[1L] |
        values > path$limits[2L] |
        (path$open & values == 0)
    )
  ) {
    abort(
      "argument",
      "{.arg at} takes {.val {name}} beyond its limits,
       {format_number(path$limits)}."
    )
  }
  values
}

# The likelihood along one coefficient:
#   limits  the values that it may take; `open` if the lower, zero, is excluded
#   size    a length typical of it, for when it has no standard error
#   cornered  whether sigma is held back at a value only by the bound on mu
#   loglik  a function of its value, which starts from the nearest one visited
new_path <- function(fit, engine, name, type) {
  timing <- engine$problem$timing
  node <- dated_nodes(timing)[name]
  estimate <- optimum_values(fit)[[name]]
  visited <- estimate
  states <- list(list(values = fit$values, times = timing$times))
  solve_at <- if (type == "slice") slice_state else profile_state
  spread <- isTRUE(free_parameters(fit$coordinates)[[name]]$vanishes)
  limits <- if (is.na(node)) c(0, Inf) else age_range(timing, node, type)
  list(
    estimate = estimate,
    peak = fit$loglik,
    limits = limits,
    open = is.na(node) && !spread,
    size = if (is.na(node)) {
      max(estimate, spread * 0.1 * sqrt(fit$coordinates$variance))
    } else {
      max(estimate - limits[1L], 0.1 * engine$problem$height)
    },
    cornered = function(value) {
      point <- states[[which.min(abs(visited - value))]]$point
      name == "sigma" && isTRUE(point["mu"] <= fit$coordinates$lower["mu"])
    },
    loglik = function(value) {
      state <- states[[which.min(abs(visited - value))]]
      if (is.na(node)) {
        state$values[[name]] <- value
      } else {
        state$times[node] <- value
      }
      state <- solve_at(fit, engine, state, name, node)
      if (is.finite(state$loglik)) {
        visited <<- c(visited, value)
        states <<- c(states, list(state))
      }
      state$loglik
    }
  )
}

age_range <- function(timing, node, type) {
  if (type == "slice") {
    timing$free <- c(node, timing$idle)
  }
  vapply(age_limits(timing), `[`, 0, node, USE.NAMES = FALSE)
}

slice_state <- function(fit, engine, state, name, node) {
  values <- state$values
  if (!is.na(node)) {
    timing <- engine$problem$timing
    timing[c("times", "free")] <- list(state$times, timing$idle)
    attr(values, "lengths") <- timing_lengths(timing, ordered_ages(timing))
  }
  state$loglik <- engine_score(engine, values, fit$method, FALSE)$loglik
  state
}

# `score` stands in for the engine's, if it is given.
profile_state <- function(fit, engine, state, name, node, score = NULL) {
  values <- replace(state$values, setdiff(fit$estimated, name), NA)
  coordinates <- new_coordinates(
    engine$problem,
    values,
    fit$coordinates$variance
  )
  control <- fit$control
  control$tolerance <- max(control$tolerance, 1e-4)
  timing <- engine$problem$timing
  if (!is.null(timing)) {
    timing[c("times", "free")] <- list(state$times, setdiff(timing$free, node))
    if (!is.na(node)) timing$times <- ordered_ages(timing)
  }
  objective <- new_objective(engine, coordinates, fit$method, timing)
  objective$score <- score %||% objective$score
  climb(objective, state$values, control)
}

# Values that reach well past the interval's `ends`, or up to a limit.
path_grid <- function(path, ends, points) {
  reach <- 1.7 * (ends - path$estimate)
  reach[is.na(reach)] <- (c(-1, 1) * path$size)[is.na(reach)]
  reach[is.infinite(reach)] <- 10 * path$size
  outer <- clamp(path$estimate + reach, path$limits[1L], path$limits[2L])
  if (path$open) {
    outer[1L] <- max(outer[1L], ends[1L] / 2, path$estimate / 50, na.rm = TRUE)
  }
  share <- (seq_len(points) / points)^1.3
  grid <- c(
    outer[1L] * rev(share) + path$estimate * (1 - rev(share)),
    path$estimate,
    outer[2L] * share + path$estimate * (1 - share)
  )
  unique(clamp(grid, outer[[1L]], outer[[2L]]))
}

# Outwards from the estimate, so that each value starts from a near one.
trace_path <- function(path, values) {
  outwards <- order(abs(values - path$estimate))
  replace(values, outwards, vapply(values[outwards], path$loglik, double(1L)))
}
