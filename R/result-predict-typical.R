# Taxa that are not on the tree. Each hangs from the root, so it has no
# relative.

# The `fit` with `count` more `nodes`, each on a branch of this length from the
# root. They take the last numbers, so that no other changes. Their
# regimes are those in `newdata`, or else the root's.
with_sprouts <- function(fit, count, length, newdata = NULL) {
  problem <- fit_to_problem(fit)
  phylo <- problem$phylo
  nodes <- node_count(phylo) + seq_len(count)
  phylo$edge <- rbind(phylo$edge, unname(cbind(root_node(phylo), nodes)))
  phylo$edge.length <- c(phylo$edge.length, rep(length, count))
  phylo$Nnode <- phylo$Nnode + count
  problem <- with_added_nodes(problem, phylo, function(history, grown) {
    sprouted_history(history, grown, newdata[[history$name]] %||% NA)
  })
  list(fit = with_problem(opened(fit), problem), nodes = nodes)
}

# Whether `newdata` stands alone: no node is asked for, and its rows name none.
asks_typical <- function(result, nodes, newdata) {
  if (!is.null(nodes) || is.null(newdata)) {
    return(FALSE)
  }
  problem <- fit_to_problem(weight_fits(members(result)$reference)[[1L]])
  newdata <- as.data.frame(check_frame(newdata))
  names <- covariate_names(newdata, mean_formula(problem$model))
  is.null(names) || !any(names_a_node(names, problem$phylo))
}

# Components have a fit for each weight. A fit is its own.
weight_fits <- function(result) {
  if (inherits(result, "pgp_components")) result$fits else list(result)
}

# The prediction of a new taxon for each row of `newdata`, from a fit or from
# components.
predict_typical <- function(result, newdata, ...) {
  newdata <- as.data.frame(newdata)
  fits <- weight_fits(result)
  problem <- fit_to_problem(fits[[1L]])
  variables <- intersect(names(problem$model$covariates$data), names(newdata))
  values <- lapply(variables, function(name) {
    shown <- as.matrix(format(newdata[[name]], digits = 3L))
    paste(name, "=", trimws(apply(shown, 1L, toString)), recycle0 = TRUE)
  })
  labels <- covariate_names(newdata, mean_formula(problem$model)) %||%
    do.call(paste, c(values, sep = ", "))
  if (nrow(newdata) == 0L) {
    abort("covariates", "{.arg newdata} has no rows.")
  }
  grown <- lapply(fits, with_sprouts, nrow(newdata), problem$height, newdata)
  if (inherits(result, "pgp_components")) {
    result$fits <- lapply(grown, `[[`, "fit")
  } else {
    result <- grown[[1L]]$fit
  }
  prediction <- stats::predict(
    result,
    nodes = grown[[1L]]$nodes,
    newdata = `rownames<-`(newdata[variables], NULL),
    ...
  )
  bands <- c("mean", "sd", "lower", "upper")
  prediction[bands] <- lapply(prediction[bands], `rownames<-`, labels)
  prediction[c("label", "tree")] <- list(labels, NULL)
  prediction
}
