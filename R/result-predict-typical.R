# Taxa that are not on the tree. Each hangs from the root, so it has no
# relative.

# The `member` with `count` more `nodes`, each on a branch of this length from
# the root. They take the last numbers, so that no other changes. Their regimes
# are those in `newdata`, or else the root's.
with_root_branches <- function(member, count, length, newdata = NULL) {
  phylo <- member_problem(member)$phylo
  nodes <- node_count(phylo) + seq_len(count)
  phylo$edge <- rbind(phylo$edge, unname(cbind(root_node(phylo), nodes)))
  phylo$edge.length <- c(phylo$edge.length, rep(length, count))
  phylo$Nnode <- phylo$Nnode + count
  extend <- function(history, grown) {
    grown_history(history, grown, newdata[[history$name]] %||% NA)
  }
  grow <- function(problem) with_added_nodes(problem, phylo, extend)
  list(member = with_problems(member, grow), nodes = nodes)
}

# Whether `newdata` stands alone: no node is asked for, and its rows name none.
asks_typical <- function(result, nodes, newdata) {
  if (!is.null(nodes) || is.null(newdata)) {
    return(FALSE)
  }
  problem <- member_problem(members(result)$reference)
  newdata <- as.data.frame(check_frame(newdata))
  names <- covariate_names(newdata, mean_formula(problem$model))
  is.null(names) || !any(names_a_node(names, problem$phylo))
}

# The prediction of a new taxon for each row of `newdata`.
predict_typical <- function(member, newdata, ...) {
  newdata <- as.data.frame(newdata)
  problem <- member_problem(member)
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
  grown <- with_root_branches(member, nrow(newdata), problem$height, newdata)
  newdata <- `rownames<-`(newdata[variables], NULL)
  prediction <- predict(grown$member, grown$nodes, ..., newdata = newdata)
  prediction <- with_row_names(prediction, labels)
  prediction[c("label", "tree")] <- list(labels, NULL)
  prediction
}
