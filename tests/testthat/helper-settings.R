# Individuals of two sexes, each given a dose in one of some studies. Simulated.
study_case <- function(tips = 12, each = 4, points = 6, studies = 4, seed = 1) {
  set.seed(seed)
  tree <- ape::rphylo(tips, 1, 0)
  tree$edge.length <- tree$edge.length / max(ape::node.depth.edgelength(tree))
  x <- seq(0, 1, length.out = points)
  truth <- pgp_model(kernel_matern(1, 0.3), process_ou(1), noise = 0)
  curves <- as.matrix(pgp_simulate(tree, x, truth, "all"))
  count <- tips * each
  individuals <- data.frame(
    taxon = rep(tree$tip.label, each = each),
    individual = paste0("i", seq_len(count)),
    sex = c("f", "m"),
    dose = round(runif(count), 2),
    study = sample(rep_len(letters[seq_len(studies)], count))
  )
  offsets <- rnorm(studies) + outer(rnorm(studies), x)
  slopes <- 1 + ape::rTraitCont(tree, sigma = 1, ancestor = TRUE)
  tip <- match(individuals$taxon, tree$tip.label)
  sex <- 0.6 * sin(pi * x + 0.5)
  y <- curves[tip, ] +
    offsets[match(individuals$study, letters), ] +
    outer(individuals$sex == "m", sex) +
    individuals$dose * slopes[tip] +
    rnorm(count, sd = 0.1) +
    rnorm(count * points, sd = 0.15)
  table <- individuals[rep(seq_len(count), points), ]
  table[c("x", "y")] <- list(rep(x, each = count), c(y))
  list(
    tree = tree,
    x = x,
    table = `rownames<-`(table, NULL),
    individuals = individuals,
    wide = `dimnames<-`(y, list(NULL, x)),
    traits = data.frame(taxon = tree$tip.label, mass = rnorm(tips)),
    sex = sex,
    slopes = slopes,
    offsets = offsets
  )
}

# The four kinds of a term's covariance along x, cut to their leading shapes, as
# vignette("methods") defines them.
dense_term_kinds <- function(dense, shown, most) {
  knots <- dense$learned$knots
  gaps <- diff(knots)
  root <- sqrt(proportions(c(gaps[1], gaps) + c(gaps, rev(gaps)[1])))
  apart <- abs(outer(knots, knots, "-")) / diff(range(knots))
  kinds <- list(dense_correlation(1.5, apart), dense$sigma)
  both <- Reduce(`+`, kinds) * tcrossprod(root)
  first <- qr(root * cbind(1, shown), tol = 1e-6)
  first <- qr.Q(first)[, seq_len(first$rank), drop = FALSE]
  all <- qr.Q(qr(cbind(first, eigen(both, TRUE)$vectors), tol = 1e-6))
  left <- 1 - cumsum(colSums(all * both %*% all)) / sum(diag(both))
  variance <- sum((root * shown / dense$learned$scale)^2)
  share <- max(0.05 * dense$learned$reading_noise2 / variance, 1e-4)
  count <- max(min(which(left <= share), most + 1), ncol(first))
  kept <- all[, seq_len(count), drop = FALSE]
  cut <- tcrossprod(kept / root, kept * root)
  c(
    list(1 + 0 * apart),
    lapply(kinds, function(kind) cut %*% kind %*% t(cut)),
    list(tcrossprod(shown) / sum((root * shown)^2))
  )
}

# As dense_learned(), for a fit of ~ mass + sex + dose + (dose | taxon) +
# (1 | study) at the sizes in `point`. Values also need their `setting`: a data
# frame with `node`, `sex`, `dose` and `study`.
dense_settings <- function(
  fit,
  data,
  rows,
  point = fit$problem$settings$point
) {
  dense <- dense_learned(fit, data, rows)
  fit$problem$learned$mean_sizes <- exp(point[3:4])
  fit$problem$complete <- FALSE
  dense[c("mean", "effect")] <- dense_mean_priors(fit, dense$sigma)
  shown <- fit$problem$settings$shown
  mixed <- function(sizes, term, most) {
    shares <- exp(sizes[1:4]) + c(0, 0, fit$problem$settings$least[[term]], 0)
    at <- dense_interpolation(shown$x, dense$learned$knots)
    kinds <- dense_term_kinds(dense, at %*% shown$shapes[[term]], most)
    Reduce(`+`, Map(`*`, shares, kinds)) / dense$learned$unit^2
  }
  slope <- mixed(point[5:9], 1, 4)
  study <- mixed(point[10:14], 2, 32)
  inherited <- stats::plogis(point[[9]])
  shared <- dense_tree_covariance(fit$tree, list(process = "bm"))
  on_tree <- inherited *
    shared /
    max(shared) +
    diag(1 - inherited, nrow(shared))
  centred <- function(setting) {
    cbind(
      (setting$sex == "m") - mean(data$sex == "m"),
      setting$dose - mean(data$dose)
    )
  }
  spread <- crossprod(centred(data)) / nrow(data)
  dense$terms <- function(a, b) {
    along <- function(covariance) a$read %*% covariance %*% t(b$read)
    z <- lapply(list(a$setting, b$setting), centred)
    z[[1]] %*%
      solve(spread, t(z[[2]])) *
      along(dense$effect) +
      outer(z[[1]][, 2], z[[2]][, 2]) /
        spread[2, 2] *
        on_tree[a$node, b$node] *
        along(slope) +
      outer(a$setting$study, b$setting$study, function(u, v) {
        (u == v) %in% TRUE
      }) *
        along(study)
  }
  dense
}
