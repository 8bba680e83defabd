# What is asked of a mixture about some nodes:
#   members, uncertain  and whether each adds the uncertainty of its parameters
#   asked               the nodes, as the reference numbers them
#   node, support       as the members' `locate` gives them
#   newdata             as the user gave it. If its rows are named, `given`
#                       holds them, with their numbers `there` in each member.
member_query <- function(result, most, nodes, newdata, parameter_uncertainty) {
  members <- members(result, most)
  problem <- fit_to_problem(members$reference)
  query <- c(
    members$locate(nodes),
    list(
      members = members,
      uncertain = own_uncertainty(members, parameter_uncertainty),
      asked = resolve_nodes(nodes, result$tree %||% problem$phylo),
      newdata = newdata
    )
  )
  if (
    !is.null(newdata) &&
      !is.null(newdata_names(check_frame(newdata), problem$model))
  ) {
    given <- match_newdata(newdata, problem$model, query$asked, problem$phylo)
    query$given <- c(given, list(there = members$locate(given$node)$node))
  }
  query
}

own_uncertainty <- function(members, parameter_uncertainty) {
  if (!check_flag(parameter_uncertainty) && members$sampled) {
    abort("argument", "A posterior always has {.arg parameter_uncertainty}.")
  }
  parameter_uncertainty && !members$sampled
}

query_rows <- function(query, rows) {
  query$node <- query$node[rows, , drop = FALSE]
  query$asked <- query$asked[rows]
  query$support <- query$support[rows]
  query
}

ask_reference <- function(query, verb, ...) {
  verb(
    query$members$reference,
    nodes = query$asked,
    ...,
    parameter_uncertainty = FALSE,
    newdata = query$newdata
  )
}

# The `verb` of member `k`, at those of the nodes that it has.
ask_member <- function(query, k, verb, ...) {
  fit <- query$members$fit(k)
  here <- query$node[, k]
  verb(
    fit,
    nodes = here[!is.na(here)],
    ...,
    parameter_uncertainty = query$uncertain,
    newdata = member_newdata(query, k, fit$problem$phylo)
  )
}

member_newdata <- function(query, k, phylo) {
  here <- query$node[, k]
  given <- query$given
  if (is.null(given)) {
    newdata <- query$newdata
    if (NROW(newdata) > 1L) {
      newdata <- as.data.frame(newdata)[!is.na(here), , drop = FALSE]
    }
    return(newdata)
  }
  # An asked node may stand for an ancestor that is not its clade.
  place <- match(given$node, c(query$asked, given$node))
  node <- c(here, given$there[, k])[place]
  if (!all(is.na(node))) {
    table <- data.frame(
      taxon = node_names(phylo)[node],
      given$data,
      check.names = FALSE
    )
    table[!is.na(node), ]
  }
}
