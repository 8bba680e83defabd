# Node ages, against the method of Kerr (2012) in plain R, and against a fit
# with fixed branches. Usage: Rscript <this file>. It takes about 30 seconds.
source("inst/bench/common.R")

# Section 4.3. Each method gives the estimates and their covariance.
set.seed(1)
x <- 0:100
tree <- ape::read.tree(text = "((A:1,B:1):4,(C:2,D:2):3);")
curves <- pgp_simulate(tree, x, kerr_model(2, 1.5, 6))
y <- t(as.matrix(curves))
squares <- outer(x, x, "-")^2
ancestor <- ape::mrca(tree) - 4

# `at` holds sigma, lambda and the three ages.
in_space <- function(at) at[1]^2 * exp(-squares / (2 * at[2]^2))
in_time <- function(at) {
  matrix(exp(-2 * c(0, at[3:5])[pmax(ancestor, 0) + 1]), 4)
}

dense_loss <- function(at) {
  root <- chol(kronecker(in_time(at), in_space(at)))
  sum(log(diag(root)), backsolve(root, c(y), transpose = TRUE)^2 / 2)
}

kronecker_loss <- function(at) {
  space <- chol(in_space(at))
  time <- chol(in_time(at))
  white <- backsolve(
    time,
    t(backsolve(space, y, transpose = TRUE)),
    transpose = TRUE
  )
  sum(4 * log(diag(space)), length(x) * log(diag(time)), white^2 / 2)
}

# optim() with numerical derivatives, on the logarithmic scale.
plain_r <- function(loss) {
  guarded <- function(at) tryCatch(loss(exp(at)), error = function(error) 1e10)
  best <- optim(
    log(c(sd(y), 1, 1, 0.3, 0.3)),
    guarded,
    method = "BFGS",
    hessian = TRUE
  )
  list(
    loglik = -best$value - length(y) * log(2 * pi) / 2,
    vcov = solve(best$hessian)
  )
}

methods <- list(
  evocurve = function() {
    fit <- pgp_fit(curves, tree, kerr_model(), branches = "clock")
    list(loglik = c(logLik(fit)), vcov = vcov(fit))
  },
  kronecker = function() plain_r(kronecker_loss),
  dense = function() plain_r(dense_loss)
)
loglik <- sapply(methods, function(method) method()$loglik)
# The methods take turns, so that a busy spell slows them alike.
seconds <- rowMeans(replicate(5, mapply(cpu_time, methods, c(100, 5, 1))))
print(cbind(loglik, seconds, ratio = seconds / seconds[1]), digits = 6)

shapes <- list(yule = yule_tree, comb = comb_tree)
sizes <- expand.grid(tips = c(200, 500, 2000), shape = names(shapes))
model <- standard_simulation(3, 1, seed = 2)$truth
seconds <- mapply(
  function(tips, shape) {
    tree <- shapes[[shape]](tips)
    curves <- pgp_simulate(tree, seq(0, 1, length.out = 100), model)
    sapply(c("fixed", "clock", "free"), function(branches) {
      cpu_time(
        function() pgp_fit(curves, tree, branches = branches),
        2000 / tips
      )
    })
  },
  sizes$tips,
  as.character(sizes$shape)
)
print(cbind(sizes, t(seconds)), digits = 3)
