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
  names <- newdata_names(newdata, problem$model)
  is.null(names) || !any(names_a_node(names, problem$phylo))
}

# The prediction of a new taxon for each row of `newdata`.
predict_typical <- function(member, newdata, ...) {
  taxa <- typical_taxa(member, newdata)
  prediction <- predict(taxa$member, taxa$nodes, ..., newdata = taxa$newdata)
  prediction <- with_row_names(prediction, taxa$labels)
  prediction[c("label", "tree")] <- list(taxa$labels, NULL)
  prediction
}

# Draws of those taxa, each of which comes from one member of the `result`.
draw_typical <- function(result, newdata, n_draws, uncertainty, most, ...) {
  members <- members(result, most)
  pooled <- deal_draws(members, n_draws, function(member, count) {
    taxa <- typical_taxa(member, newdata)
    draws <- pgp_draws(
      taxa$member,
      taxa$nodes,
      n_draws = count,
      parameter_uncertainty = own_uncertainty(members, uncertainty),
      newdata = taxa$newdata,
      ...
    )
    colnames(draws$draws) <- draws$label <- taxa$labels
    draws
  })
  replace(pooled, "node", list(rep(NA_integer_, length(pooled$node))))
}

# So many draws, each from one of the `members`. `draw(member, count)` gives a
# list whose `draws` are an array of draw, curve and position.
deal_draws <- function(members, count, draw) {
  source <- sample.int(length(members$weight), count, TRUE, members$weight)
  tick <- local_ticker("Drawing", total = length(unique(source)))
  pooled <- NULL
  for (own in split(seq_len(count), source)) {
    part <- draw(members$fit(source[[own[[1L]]]]), length(own))
    if (is.null(pooled)) {
      check_result_size(count * prod(dim(part$draws)[-1L]))
      pooled <- part
      pooled$draws <- part$draws[rep(1L, count), , , drop = FALSE]
    }
    pooled$draws[own, , ] <- part$draws
    tick()
  }
  pooled
}

# The `member` with new `nodes` for the rows of `newdata`, and their `labels`.
typical_taxa <- function(member, newdata) {
  newdata <- as.data.frame(newdata)
  problem <- member_problem(member)
  variables <- intersect(newdata_variables(problem$model), names(newdata))
  values <- lapply(variables, function(name) {
    shown <- as.matrix(format(newdata[[name]], digits = 3L))
    paste(name, "=", trimws(apply(shown, 1L, toString)), recycle0 = TRUE)
  })
  labels <- newdata_names(newdata, problem$model) %||%
    do.call(paste, c(values, sep = ", "))
  if (nrow(newdata) == 0L) {
    abort("covariates", "{.arg newdata} has no rows.")
  }
  grown <- with_root_branches(member, nrow(newdata), problem$height, newdata)
  newdata <- `rownames<-`(newdata[variables], NULL)
  c(grown, list(newdata = newdata, labels = labels))
}
