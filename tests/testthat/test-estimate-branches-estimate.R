test_that("ages come back from where nothing is inherited", {
  case <- four_tips(x = 0:20)
  fit <- clock_fit(case, start = c(age_5 = 40, age_6 = 20, age_7 = 30))
  truth <- c(2, 1.5, c(5, 1, 2) / 6)
  dense <- optim(
    truth,
    function(at) -dense_clock(case, at),
    method = "BFGS",
    control = list(parscale = truth / 20)
  )
  expect_gt(fit$loglik, -dense$value - 1e-4)
})

test_that("free lengths recover from a start that shows no signal", {
  set.seed(3)
  tree <- ape::read.tree(text = "((A:1,B:1)ab:1,(C:1,D:1)cd:1)root;")
  truth <- pgp_model(kernel_matern(1, 2), process_bm(), noise = 0.05)
  curves <- pgp_simulate(tree, 1:10, truth, "all")
  loglik <- function(lengths) {
    tree$edge.length <- lengths
    model <- pgp_model(process = process_bm(), amplitude = 1)
    pgp_fit(curves, tree, model, branches = "free")$loglik
  }
  expect_close(
    loglik(c(1e-3, 1e-3, 1e3, 1e-3, 1e-3, 1e-3)),
    loglik(rep(1, 6)),
    1e-5
  )
})

test_that("ages get no interval where the curves are white along x", {
  case <- four_tips(x = 1:10)
  y <- as.matrix(case$curves)
  y[] <- rnorm(40, sd = 0.3) + c(1, 1, -1, -1) * rep(c(1, -1), each = 4)
  case$curves <- y
  fit <- clock_fit(case, pgp_model(amplitude = 1))
  expect_output(print(fit), "uncorrelated")
  expect_true(all(is.na(vcov(fit))))
})

test_that("free lengths reach one peak from a tree of any height", {
  set.seed(2)
  tree <- ape::rtree(6)
  truth <- pgp_model(kernel_matern(1, 0.1), process_ou(2), noise = 0.05)
  curves <- pgp_simulate(tree, 0:24 / 24, truth)
  loglik <- function(scale) {
    tree$edge.length <- scale * tree$edge.length
    model <- pgp_model(process = process_ou(2), mean = ~0, amplitude = 1)
    pgp_fit(curves, tree, model, branches = "free")$loglik
  }
  expect_close(c(loglik(1e-9), loglik(1e4)), rep(loglik(1), 2), 1e-5)
})
