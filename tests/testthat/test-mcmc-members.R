# The moments of the predictions of fully specified fits, one for each draw.
mixed_by_hand <- function(posterior, trees, process, tips) {
  draws <- posterior::as_draws_df(posterior)
  parts <- lapply(seq_len(nrow(draws)), function(i) {
    draw <- as.list(draws[i, , drop = FALSE])
    model <- pgp_model(
      kernel_matern(draw$sigma, draw$lambda),
      process,
      0,
      noise = draw$noise,
      amplitude = 1
    )
    predict(pgp_fit(posterior$fit$curves, trees[[i]], model), list(tips))
  })
  means <- sapply(parts, `[[`, "mean")
  list(
    mean = rowMeans(means),
    sd = sqrt(rowMeans(
      sapply(parts, `[[`, "sd")^2 + (means - rowMeans(means))^2
    ))
  )
}

test_that("predictions average over the parameters, the ages and the trees", {
  model <- pgp_model(process = process_bm(), specific = 0, amplitude = 1)
  fixed <- small_fit(model, tips = 5)
  dated <- small_fit(model, tips = 5, branches = "clock")
  posteriors <- list(
    short_mcmc(fixed),
    short_mcmc(dated),
    short_mcmc(dated, TRUE)
  )
  aged <- apply(
    matrix(posteriors[[2]]$draws[, , paste0("age_", 7:9)], 60),
    1,
    function(ages) {
      tree <- dated$tree
      ages <- c(double(5), 1, ages)
      tree$edge.length <- ages[tree$edge[, 1]] - ages[tree$edge[, 2]]
      tree
    }
  )
  trees <- list(rep(list(fixed$tree), 60), aged, posteriors[[3]]$trees)
  for (k in 1:3) {
    expected <- mixed_by_hand(
      posteriors[[k]],
      trees[[k]],
      process_bm(),
      c("t1", "t3")
    )
    prediction <- predict(posteriors[[k]], list(c("t1", "t3")))
    expect_equal(c(prediction$mean), expected$mean)
    # Pooling allows for there being only 60 draws, which adds up to 2 / 59.
    expect_equal(c(prediction$sd), expected$sd, tolerance = 1 / 59)
  }
})

test_that("the summary tree's ancestors carry their clades' probabilities", {
  posterior <- short_mcmc(small_fit(branches = "clock"), TRUE)
  ancestors <- pgp_ancestors(posterior, draws = 10, x = c(0.2, 2))
  expect_identical(
    sprintf("%.2f", ancestors$support),
    posterior$tree$node.label
  )
  tips <- ape::extract.clade(posterior$tree, 12)$tip.label
  expect_equal(
    predict(posterior, list(tips), c(0.2, 2), 10)$mean[1, ],
    ancestors$mean["12", ]
  )
  expect_s3_class(plot(ancestors), "ggplot")
})

test_that("a member on a sampled tree has that tree's height", {
  model <- pgp_model(process = process_bm(), specific = 0, amplitude = 1)
  fit <- small_fit(model, tips = 5, branches = "clock")
  tree <- ape::as.phylo(fit)
  tree$edge.length <- 3 * tree$edge.length
  expect_close(
    fit_with_tree(fit, tree)$problem$height,
    max(ape::node.depth.edgelength(tree))
  )
})
