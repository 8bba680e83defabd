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

# Each process builds the engine's input, which holds its count of threads.
advance_chain <- function(state, problem, target, tuning, round) {
  piece <- cpp_mcmc_advance(engine_input(problem), target, tuning, state, round)
  piece$trace$loglik <- piece$trace$loglik - target$offset
  piece
}

# The log weight of a run of annealed importance sampling from each of `forms`.
engine_anneal <- function(problem, target, tuning, forms, powers, seed) {
  cpp_mcmc_anneal(engine_input(problem), target, tuning, forms, powers, seed)
}
