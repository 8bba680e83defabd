# How soon each long job stops when its user interrupts it. Takes about four
# minutes, and needs callr.
#
#   Rscript inst/bench/interrupts.R [threads] [pattern of the jobs' names]
#
# Each job runs in a second R process, and is sent SIGINT once at each of
# `moments`. Moments and delays are in that process's CPU seconds, so that a
# busy machine does not lengthen them. `shown` is whether the job had shown
# progress by the last moment, and `works` whether the process then still gave
# the prediction that it gave at the start.
arguments <- commandArgs(TRUE)
threads <- as.integer(c(arguments, 1)[[1]])
pattern <- c(arguments[-1], ".")[[1]]
moments <- c(0.5, 3)

# Each input is made when a job first names it, before that job's clock starts.
inputs <- alist(
  small = standard_simulation(40, 20, 1),
  middling = standard_simulation(1000, 60, 1),
  large = standard_simulation(60000, 100, 1),
  long = standard_simulation(800, 8000, 1),
  square = standard_simulation(1500, 1500, 1),
  gappy = replace(middling$y, sample(60000, 20000), NA),
  scattered = data.frame(
    taxon = rownames(middling$y),
    x = c(col(middling$y) + runif(60000)),
    y = c(middling$y)
  ),
  small_fit = pgp_fit(small$y, small$tree),
  middling_fit = pgp_fit(middling$y, middling$tree),
  large_fit = pgp_fit(large$y, large$tree, large$truth),
  gappy_fit = pgp_fit(gappy, middling$tree, middling$truth),
  scattered_fit = pgp_fit(scattered, middling$tree),
  effect_fit = pgp_fit(
    middling$y,
    middling$tree,
    pgp_model(mean = ~mass),
    data.frame(taxon = rownames(middling$y), mass = rowMeans(middling$y))
  ),
  searched = pgp_search(small$y, starts = 1),
  posterior = suppressWarnings(pgp_mcmc(small_fit, draws = 50, warmup = 50))
)

jobs <- alist(
  "fit, many taxa" = pgp_fit(large$y, large$tree),
  "fit, long curves" = pgp_fit(long$y, long$tree),
  "fit, both" = pgp_fit(square$y, square$tree),
  "fit, gaps" = pgp_fit(gappy, middling$tree),
  "fit, own x" = pgp_fit(scattered, middling$tree),
  "fit, dense" = pgp_fit(
    middling$y[1:90, ],
    middling$tree,
    pgp_model(kernel_warped())
  ),
  "fit, clock" = pgp_fit(gappy, middling$tree, branches = "clock"),
  "fit, many trees" = pgp_fit(small$y, do.call(c, rep(list(small$tree), 500))),
  predict = pgp_ancestors(large_fit, x = 0:600 / 600),
  "simultaneous bands" = pgp_ancestors(middling_fit, band = "simultaneous"),
  draws = pgp_draws(gappy_fit, 1:1000, n_draws = 1000),
  simulate = simulate(large_fit, 12),
  check = pgp_check(middling_fit, 5000),
  loo = pgp_loo(scattered_fit),
  profile = profile(middling_fit, points = 200),
  compare = pgp_compare(middling$y, middling$tree),
  bootstrap = pgp_bootstrap(small_fit, 5000),
  "test of signal" = pgp_test_signal(middling_fit, 1e4),
  "test of effects" = pgp_test_effects(effect_fit, n_draws = 1e4),
  search = pgp_search(middling$y),
  support = pgp_support(searched, 5000),
  "test of a tree" = pgp_tree_test(searched, small$tree, 5000),
  topologies = pgp_topologies(small$y[1:6, ]),
  placement = pgp_place(middling_fit, `rownames<-`(middling$y, 1:1000)),
  components = pgp_components(large$y, large$tree, 10),
  MCMC = pgp_mcmc(middling_fit, draws = 1e4),
  "MCMC on trees" = pgp_mcmc(searched, TRUE, draws = 1e4),
  evidence = pgp_marginal_likelihood(posterior, 1e6)
)

session <- callr::r_session$new()
invisible(session$run(
  function(inputs, threads) {
    source("inst/bench/common.R")
    options(evocurve.threads = threads, cli.progress_show_after = 2)
    for (name in names(inputs)) {
      do.call(delayedAssign, list(name, inputs[[name]], .GlobalEnv, .GlobalEnv))
    }
    assign("expected", predict(get("small_fit")), .GlobalEnv)
  },
  list(inputs, threads)
))

# Runs in the second process. `stopped` is NA if the job ended by itself.
attempt <- function(job) {
  shown <- FALSE
  stopped <- tryCatch(
    withCallingHandlers(
      {
        eval(job, .GlobalEnv)
        NA
      },
      cliMessage = function(message) {
        shown <<- TRUE
        invokeRestart("muffleMessage")
      }
    ),
    interrupt = function(interrupt) sum(proc.time()[1:2])
  )
  list(stopped = stopped, shown = shown)
}

cpu_time <- function() sum(session$get_cpu_times()[1:2])

interrupted_at <- function(moment, job) {
  due <- cpu_time() + moment
  session$call(attempt, list(job))
  while (session$poll_process(0) == "timeout" && cpu_time() < due) {
    Sys.sleep(0.01)
  }
  sent <- cpu_time()
  if (sent >= due) {
    session$interrupt()
  }
  session$poll_process(-1)
  reply <- session$read()
  if (!is.null(reply$error)) {
    stop(reply$error)
  }
  c(delay = reply$result$stopped - sent, shown = reply$result$shown)
}

for (name in grep(pattern, names(jobs), value = TRUE)) {
  needed <- intersect(all.vars(jobs[[name]]), names(inputs))
  session$run(function(names) length(mget(names, .GlobalEnv)), list(needed))
  results <- vapply(moments, interrupted_at, double(2), jobs[[name]])
  works <- session$run(function() {
    identical(predict(get("small_fit")), get("expected"))
  })
  cat(sprintf(
    "%-20s delays %s s   shown %-5s  works %s\n",
    name,
    toString(sprintf("%5.2f", results["delay", ])),
    results["shown", length(moments)] == 1,
    works
  ))
}
session$close()
