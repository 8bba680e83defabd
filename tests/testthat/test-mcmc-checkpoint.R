stop_after_saves <- function(count, code) {
  saving <- function() {
    count <<- count - 1
    if (count < 0) stop("stopped")
  }
  with_tracer("write_checkpoint", saving, code)
}

test_that("a run that is stopped after any round resumes to the same draws", {
  fit <- small_fit(tips = 5, branches = "clock")
  whole <- short_mcmc(fit, TRUE)[c("draws", "trees")]
  for (rounds in c(1, 3, 4)) {
    path <- withr::local_tempfile()
    expect_error(
      stop_after_saves(rounds, short_mcmc(fit, TRUE, checkpoint = path)),
      "stopped"
    )
    expect_lte(readRDS(path)$run$done, 20)
    expect_identical(
      short_mcmc(fit, TRUE, checkpoint = path, seed = 9)[names(whole)],
      whole
    )
  }
  path <- withr::local_tempfile()
  short_mcmc(fit, TRUE, checkpoint = path, draws = 7)
  expect_identical(
    short_mcmc(fit, TRUE, checkpoint = path)[names(whole)],
    whole
  )
  expect_identical(
    short_mcmc(fit, TRUE, checkpoint = path, draws = 7)$draws,
    whole$draws[1:7, , ]
  )
})

test_that("a run whose traces have an offset resumes to the same draws", {
  fit <- small_fit()
  path <- withr::local_tempfile()
  short_mcmc(fit, checkpoint = path, draws = 7)
  saved <- readRDS(path)
  saved$run$target$offset <- 5
  saved$run$pieces <- lapply(saved$run$pieces, lapply, function(piece) {
    piece$trace$loglik <- piece$trace$loglik - 5
    piece
  })
  saveRDS(saved, path)
  expect_equal(short_mcmc(fit, checkpoint = path)$draws, short_mcmc(fit)$draws)
})

test_that("a damaged or foreign checkpoint is refused and left untouched", {
  fit <- small_fit()
  path <- withr::local_tempfile()
  short_mcmc(fit, checkpoint = path)
  bytes <- function() readBin(path, "raw", 1e6)
  refused <- function(fit, text, ...) {
    before <- bytes()
    expect_error(
      short_mcmc(fit, ..., checkpoint = path),
      text,
      class = "evocurve_error_checkpoint"
    )
    expect_identical(bytes(), before)
  }
  refused(small_fit(seed = 2), "curves")
  refused(small_fit(pgp_model(kernel_se())), "model")
  refused(fit, "priors", priors = list(mu = prior_gamma(1)))
  refused(fit, "settings", thin = 2)
  saved <- readRDS(path)
  whole <- bytes()
  for (kept in c(0, 10, length(whole) %/% 2, length(whole) - 20)) {
    writeBin(whole[seq_len(kept)], path)
    refused(fit, "truncated")
  }
  saveRDS(fit, path)
  refused(fit, "not a checkpoint")
  saveRDS(replace(saved, "format", 99L), path)
  refused(fit, "format")
  expect_error(
    pgp_mcmc(fit, checkpoint = file.path(path, "no", "folder")),
    class = "evocurve_error_checkpoint"
  )
})
