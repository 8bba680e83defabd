# The default model's problem has the route "learned". Once it is fitted it also
# has `learned`, which src/learn/learn.h describes: the covariances along x, and
# the table of the curves that the tree's side reads.

# A single x has no covariance to learn, and a process or a kernel that cannot
# be pruned has no table. Both are fitted as the kernel model, unless terms vary
# within taxa.
learns_covariance <- function(model, x) {
  has_settings(model) ||
    is.null(model$amplitude) && !needs_dense(model) && length(x) > 1L
}

is_learned <- function(problem) {
  identical(problem$route, "learned")
}

# Whether channels are solved apart. A learned covariance spans them.
has_channel_parts <- function(problem) {
  !is.null(problem$channels) && !is_learned(problem)
}

# Completes with_curves(). What was learned is kept, even if the curves are
# `renewed`.
with_learned_route <- function(problem, route, renewed) {
  problem$route <- "learned"
  # What knots miss is noise, so curves that have none keep every x.
  noisy <- !isTRUE(problem$model$values["noise"] == 0) ||
    !is.null(problem$curves$se)
  problem$reduce <- noisy && route %in% c("auto", "reduced")
  problem$stacked <- FALSE
  problem$complete <- engine_on_common_grid(problem, point_replicates(problem))
  problem$channels <- learned_channels(problem)
  if (problem$model$mean_basis == "auto" && length(problem$x) > 1L) {
    problem$mean_basis <- "smooth"
    problem$basis <- new_basis(problem, 1L, problem$x)
  } else {
    problem <- with_mean_basis(problem)
  }
  check_learned_size(problem)
  if (renewed || is.null(problem$slips)) {
    problem <- with_slips(problem)
  }
  if (is.null(problem$learned)) {
    return(problem)
  }
  if (renewed) {
    problem <- with_sized_settings(problem, held = TRUE)
    problem$learned <- engine_retabulate(problem)
  }
  with_learned(problem, problem$learned)
}

# `slips` has a row for each `point` that does not count as it stands: the `y`
# that stands for it, the `variance` that its error gains, whether it is part of
# a `whole` curve that does not, and the `weight` that it keeps.
with_slips <- function(problem) {
  problem$slips <- NULL
  if (!isFALSE(problem$model$robust)) {
    curves <- problem$curves
    problem$slips <- engine_slips(problem, curves$screened %||% curves$y)
  }
  problem
}

# The channels' covariance is learned, unless the model gives it.
learned_channels <- function(problem) {
  names <- levels(problem$curves$channel)
  if (is.null(names)) {
    return(NULL)
  }
  if (!is.null(problem$model$channels)) {
    return(given_channels(problem$model$channels, names))
  }
  new_channels(
    `colnames<-`(diag(length(names)), names),
    df = choose(length(names) + 1, 2) - 1
  )
}

with_learned <- function(problem, learned) {
  problem$learned <- learned
  if (problem$mean_basis != "spline") {
    problem$basis <- new_basis(problem, 1L, learned$knots)
  }
  if (isTRUE(problem$channels$df > 0)) {
    covariance <- problem$channels$covariance
    root <- matrix(t(learned_root(learned)), ncol = ncol(covariance))
    covariance[] <- stats::cov2cor(crossprod(root)) *
      tcrossprod(learned$scale / learned$unit)
    problem$channels <- new_channels(covariance, problem$channels$df)
  }
  problem
}

# For a problem whose curves have gained one, with the table of them all.
with_added_curve <- function(problem, learned) {
  problem$learned <- learned
  problem$slips <- NULL
  grown <- with_curves(problem, problem$curves)
  # A mean that was free at the new curve's own positions would absorb it.
  if (!is_learned(problem) && !identical(grown$x, problem$x)) {
    grown[c("mean_basis", "basis")] <- list("spline", problem$basis)
  }
  grown
}

with_table_moved <- function(problem, change) {
  if (!is.null(problem$learned)) {
    problem$learned$values <- problem$learned$values + change
  }
  problem
}

# A fit's problem, less anything that the fit learned.
unfitted <- function(problem) {
  problem$learned <- NULL
  problem
}

# Over all channels.
most_learned_columns <- 2000L

# Knots are at least 32 to a channel. A taxon with gaps holds some square
# matrices of their number, and so does each of its ancestors.
check_learned_size <- function(problem) {
  channels <- channel_count(problem)
  positions <- length(problem$x)
  columns <- channels * if (problem$reduce) min(positions, 32L) else positions
  if (columns > most_learned_columns) {
    abort(
      "size",
      c(
        "The covariance would be learned between {columns} values of a curve,
         and the limit is {most_learned_columns}.",
        i = if (problem$reduce) {
          "Each of the {channels} channels takes {columns / channels}. Fit
           fewer channels at a time."
        } else {
          "Leave {.arg route} at {.val auto} and {.arg noise} at {.code NULL},
           so that long curves are reduced to knots."
        }
      )
    )
  }
  terms <- ncol(problem$design)
  taxa <- length(problem$measured)
  whole <- problem$complete && is.null(problem$curves$se)
  gigabytes <- 8e-9 * columns^2 * (taxa * (7 + terms) + 4 * terms^2)
  if (!whole && gigabytes > 8e-9 * largest_blocks) {
    abort(
      "size",
      c(
        "These curves would need {format_number(gigabytes)} GB of memory, and
         the limit is {8e-9 * largest_blocks} GB.",
        x = "They have gaps or known errors in {taxa} taxa, with {columns}
             values of a curve and {terms} term{?s} in the mean.",
        i = "Fit at most {floor(taxa * 8e-9 * largest_blocks / gigabytes)} taxa
             at a time."
      )
    )
  }
}

# What is settled before the tree's side is fitted: nothing, under the kernel
# model.
settled_values <- function(problem) {
  learned <- problem$learned
  squares <- c(within = learned$within2, noise = learned$table_noise2, double())
  c(lambda = learned$lambda, sqrt(squares))
}

# The positions at which the engine holds a curve's values.
held_positions <- function(problem) {
  problem$learned$knots %||% problem$knots %||% problem$x
}

# How many independent traits the curves are worth, or NULL if the likelihood is
# exact.
trait_count <- function(problem) {
  problem$learned$traits
}

# Branches that are to be estimated are only a start, and must not shape what is
# learned. So fits of different topologies share one table, too.
learns_on_tree <- function(problem) {
  problem$model$process$family != "none" && is.null(problem$timing)
}

# With the tree's side as the learning left it, in the model's own process.
learned_start <- function(problem) {
  learned <- problem$learned
  if (!is.null(problem$timing)) {
    learned$heritable <- 0.9 * learned$specific2
    learned$specific2 <- 0.1 * learned$specific2
    learned$mu <- problem$height
  }
  given <- model_values(problem$model)["mu"]
  mu <- if (is.na(given)) learned$mu else given[[1L]]
  accrued <- accrued_variance(problem$model$process, mu, problem$height)[[1L]]
  whole <- learned$heritable + learned$specific2
  heritable <- max(learned$heritable, 0.01 * whole)
  c(
    sigma = sqrt(if (is.null(problem$tree)) whole else heritable / accrued),
    mu = mu,
    specific = sqrt(learned$specific2)
  )
}

note_knots <- function(problem) {
  learned <- problem$learned
  lost <- learned$lost %||% learned$missed
  if (length(learned$knots) < length(learned$grid) && lost > 0.05) {
    new_note(
      "reduced",
      c(
        sprintf(
          "The curves have finer detail than their %d knots can hold.",
          length(learned$knots)
        ),
        sprintf(
          "It counts as noise, and is %s%% of the error variance.",
          format_number(100 * lost, 2L)
        )
      )
    )
  }
}

# The tree and the mean of a kernel model's problem under the default model. A
# kernel or a process that cannot be pruned gives way to the default's own.
default_problem <- function(problem, curves = problem$curves) {
  model <- problem$model
  if (isTRUE(model$kernel$dense)) {
    model$kernel <- kernel_matern()
  }
  if (isTRUE(model$process$dense)) {
    model$process <- process_ou()
  }
  model$kernel$values[] <- NA
  model$values[] <- NA
  model[c("amplitude", "channels")] <- list(NULL)
  model$mean_basis <- "auto"
  with_curves(with_model(problem, model), curves)
}

# A root of the learned covariance between taxa, with a row for each knot.
learned_root <- function(learned) {
  learned$loadings * rep(sqrt(learned$variances), each = nrow(learned$loadings))
}
