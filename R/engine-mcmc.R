# The sampler's C++. mcmc-target.R describes a `space` and a `target`.

# The `values` at a point, shaped like `template`, and its `log_prior`.
space_values <- function(space, point, template = space$given) {
  result <- cpp_mcmc_values(space, point)
  own <- intersect(names(template), names(space$given))
  template[own] <- result$values[match(own, names(space$given))]
  list(values = template, log_prior = result$log_prior)
}

# The inverse, for `values` as engine_values() gives them.
space_point <- function(space, values) {
  drop(cpp_mcmc_point(space, values))
}

# Each process builds these for itself, since they hold its count of threads.
sampler_inputs <- function(problem) {
  lapply(channel_parts(problem), engine_input)
}

advance_chain <- function(state, problem, target, tuning, round) {
  cpp_mcmc_advance(sampler_inputs(problem), target, tuning, state, round)
}

# The log weight of a run of annealed importance sampling from each of `forms`.
engine_anneal <- function(problem, target, tuning, forms, powers, seed) {
  inputs <- sampler_inputs(problem)
  target$offset + cpp_mcmc_anneal(inputs, target, tuning, forms, powers, seed)
}
