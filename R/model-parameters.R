# The parameter table. Each part of a model declares its parameters beside its
# constructor, as a named list of rows. A row has
#   transform  from the optimiser's coordinate: see src/model/coordinates.h
#   unit       any scale that makes the coordinate free of units
#   accrued    TRUE if the coordinate holds what builds up over the tree
#   vanishes   TRUE if the value may be zero
#   bounds     a function of the scales: the coordinate's least and greatest
#   start      a function of them and of read_variogram(): the first value
#   starts     the range of the coordinate over which further starts are spread
#   skew       a power above 1 that crowds them towards its lower end, if any
#   along      "x" or "tree": the covariance that it shapes, if starts vary it
#   no_signal  TRUE if relatives are unlike at the coordinate's upper bound
#   reach      the longest step over which a quadratic model is trusted
#   error      TRUE for an error variance, which a step may cut only tenfold
#   linear     see linear_reach()
#   prior      a function of the scales: the arguments of new_prior()
# The scales are listed with new_coordinates().

# Rows are found by the process's family, so no saved object holds them.
parameter_table <- function(process = list(family = "ou")) {
  c(
    kernel_parameters,
    warp_parameters,
    process_family(process)$parameters,
    model_parameters
  )
}

# The rows for these `names`. Each regime's ratio has the same.
parameter_rows <- function(names, process = list(family = "ou")) {
  table <- parameter_table(process)
  table[names[is_ratio(names)]] <- list(ratio_parameter)
  table[names]
}

# One number of each row, or one flag, which is FALSE where a row lacks it.
parameter_column <- function(table, field) {
  vapply(table, `[[`, 0, field)
}

parameter_flags <- function(table, field) {
  vapply(table, function(row) isTRUE(row[[field]]), NA)
}

# Whether the engine differentiates in each one's logarithm, or in its square.
is_logged <- function(table) {
  vapply(table, function(row) row$transform %in% c("log_scale", "rate"), NA)
}

# The rows with each coordinate as the logarithm of its value.
logarithmic_rows <- function(table) {
  transform <- ifelse(is_logged(table), "log_scale", "log_sd")
  Map(function(row, to) replace(row, "transform", to), table, transform)
}

# The terms of pgp_model() that are not inherited.
model_parameters <- list(
  specific = list(
    transform = "variance",
    unit = "smooth",
    vanishes = TRUE,
    bounds = function(scales) c(0, if (scales$shares) 1 else 1e10),
    start = function(scales, guess) sqrt(0.03 * scales$smooth),
    starts = c(0, 1),
    skew = 1.5,
    along = "tree",
    reach = Inf,
    linear = 0.02,
    prior = function(scales) list("gamma", sqrt(scales$smooth) / 2, 1)
  ),
  within = list(
    transform = "variance",
    unit = "smooth",
    vanishes = TRUE,
    bounds = function(scales) c(0, 1e10),
    start = function(scales, guess) sqrt(0.1 * scales$smooth),
    starts = c(0, 1),
    skew = 4,
    along = "x",
    reach = Inf,
    error = TRUE,
    linear = 1e-12,
    prior = function(scales) list("gamma", sqrt(scales$smooth) / 2, 1)
  ),
  noise = list(
    transform = "variance",
    unit = "variance",
    vanishes = TRUE,
    bounds = function(scales) c(0, 1e10),
    start = function(scales, guess) sqrt(guess$white * scales$variance),
    starts = c(0, 1),
    skew = 6,
    along = "x",
    reach = Inf,
    error = TRUE,
    linear = 1e-12,
    prior = function(scales) list("gamma", sqrt(scales$variance) / 2, 1)
  )
)
