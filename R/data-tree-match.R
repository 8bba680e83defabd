# The node of each of the distinct names in `taxa`. No two share a node.
match_taxa <- function(taxa, tree) {
  nodes <- match(taxa, tree$tip.label)
  if (!anyNA(nodes)) {
    return(nodes)
  }
  nodes <- match_names(taxa, tree)
  twins <- nodes == nodes[anyDuplicated(nodes)]
  if (length(unique(taxa[twins])) > 1L) {
    abort(
      "taxa",
      c(
        "{.val {taxa[twins]}} name the same node of the tree.",
        i = "Use one name for each taxon."
      )
    )
  }
  nodes
}

# Node numbers for what users give as `nodes`, in the order asked.
resolve_nodes <- function(nodes, tree) {
  if (is.null(nodes)) {
    return(seq_along(tree$tip.label))
  }
  if (!is.list(nodes) || length(nodes) == 0L) {
    return(resolve_sets(list(nodes), tree)[[1L]])
  }
  common_ancestors(resolve_sets(nodes, tree), tree)
}

# All names are matched together, so that one message covers them.
resolve_sets <- function(sets, tree) {
  named <- vapply(sets, is_text, NA) & lengths(sets) > 0L
  sets[!named] <- lapply(sets[!named], check_node_numbers, node_count(tree))
  if (any(named)) {
    names <- unlist(lapply(sets[named], as.character), use.names = FALSE)
    distinct <- unique(names)
    nodes <- match_names(distinct, tree)[match(names, distinct)]
    sets[named] <- split(nodes, rep(which(named), lengths(sets[named])))
  }
  sets
}

check_node_numbers <- function(nodes, count) {
  if (!is.numeric(nodes) || length(nodes) == 0L) {
    abort_argument(
      "nodes",
      "node numbers, labels or a list of sets of tips",
      nodes
    )
  }
  bad <- is.na(nodes) | nodes < 1 | nodes > count | nodes != trunc(nodes)
  if (any(bad)) {
    abort_argument(
      "nodes",
      sprintf("whole numbers from 1 to %d", count),
      nodes[bad][1L]
    )
  }
  as.integer(nodes)
}

match_names <- function(names, tree) {
  nodes <- match(names, tree$tip.label)
  if (anyNA(nodes)) {
    nodes <- match(names, node_names(tree))
    left <- is.na(nodes)
    nodes[left] <- numbered_node(names[left], node_count(tree))
  }
  if (anyNA(nodes)) match_loosely(names, nodes, tree) else nodes
}

# The number in "node_<number>"; NA for any other name.
numbered_node <- function(names, count) {
  fits <- grepl("^node_[1-9][0-9]{0,8}$", names, useBytes = TRUE)
  nodes <- rep(NA_integer_, length(names))
  nodes[fits] <- as.integer(substring(names[fits], 6L))
  replace(nodes, which(nodes > count), NA_integer_)
}

# Fills the gaps in `nodes` where one name and one free label share a key.
match_loosely <- function(names, nodes, tree) {
  labels <- unique_labels(tree)
  loose <- which(is.na(nodes)) # nolint: object_usage_linter. cli reads it.
  for (key in list(spelling_key, name_key)) {
    left <- which(is.na(nodes))
    if (length(left) == 0L) {
      break
    }
    free <- setdiff(which(!is.na(labels)), nodes)
    keys <- key(names[left])
    free_keys <- key(labels[free])
    shared <- c(NA, keys[duplicated(keys)], free_keys[duplicated(free_keys)])
    nodes[left] <- free[match(keys, free_keys, incomparables = shared)]
  }
  if (anyNA(nodes)) {
    abort_unmatched(names[is.na(nodes)], tree, nodes)
  }
  inform(
    "taxa",
    c(
      i = "Matched {length(loose)} name{?s} to the tree, such as
           {.val {names[loose[1]]}} to {.val {labels[nodes[loose[1]]]}}, by
           ignoring quotes, underscores, letter case, how accents are encoded
           and Open Tree numbers."
    )
  )
  nodes
}

spelling_key <- function(names) {
  names <- utf8::utf8_normalize(lower_case(names))
  names <- gsub("['\"\u2018\u2019\u201c\u201d]", "", names)
  trimws(gsub("[_[:space:]\u00a0]+", " ", names))
}

# The Open Tree of Life adds its number to each name, and to a homonym a remark
# in brackets.
name_key <- function(names) {
  sub("( \\(.*\\))? ott ?[0-9]+$", "", spelling_key(names))
}

# tolower() alone stops at bytes that are not valid text.
lower_case <- function(text) {
  tolower(iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte"))
}

# `matched` holds the nodes that other names have found.
abort_unmatched <- function(names, tree, matched) {
  keys <- name_key(node_labels(tree))
  shown <- utils::head(names, 8L)
  hints <- vapply(shown, unmatched_hint, "", tree, keys)
  lines <- paste0(encodeString(shown, quote = "\""), hints)
  bullets <- sprintf("{lines[[%d]]}", seq_along(lines))
  spare <- tree$tip.label[!seq_along(tree$tip.label) %in% matched]
  extends_tip <- startsWith(name_key(shown[1L]), keys)
  abort(
    "taxa",
    c(
      "{length(names)} name{?s} {?is/are} not in the tree:",
      stats::setNames(bullets, rep("x", length(bullets))),
      " " = if (length(names) > 8L) "and {length(names) - 8L} more.",
      i = if (length(spare) > 0L) {
        "No name matches {length(spare)} tip{?s} of the tree:
         {.val {cli::cli_vec(spare, list('vec-trunc' = 8))}}."
      },
      i = "Correct the name{cli::qty(length(names))}{?s} or leave {?it/them}
           out.",
      i = if (any(extends_tip, na.rm = TRUE)) {
        "For specimens, give each one's {.arg taxon} to {.fn as_curves} or
         {.fn read_curves}."
      }
    )
  )
}

# `keys` holds the key of each node's label.
unmatched_hint <- function(name, tree, keys) {
  labels <- node_labels(tree)
  bearers <- which(labels == name)
  if (length(bearers) > 1L) {
    return(" labels several nodes: use a number, as in \"node_12\"")
  }
  if (length(bearers) == 1L) {
    return(sprintf(
      " looks like the support of a node: to mean that node, use \"node_%d\"",
      bearers
    ))
  }
  if (name %in% seq_along(labels)) {
    return(sprintf(
      ": for node %1$s give the number %1$s, or \"node_%1$s\"",
      name
    ))
  }
  named <- which(!is.na(labels))
  near <- labels[named[near_keys(name_key(name), keys[named])]]
  if (length(near) == 0L) {
    return("")
  }
  near <- paste(encodeString(near, quote = "\""), collapse = " or ")
  paste0(": did you mean ", near, "?")
}

# Where up to three of the `keys` nearest to `key` are. Edit distances are
# dear, so on a large tree only those that share its start or end are tried.
near_keys <- function(key, keys, most = 2000L) {
  key <- substr(sub("\\.[a-z]{2,4}$", "", key), 1L, 100L)
  tried <- seq_along(keys)
  for (size in seq_len(100L)) {
    if (length(tried) <= most || is.na(key)) {
      break
    }
    tried <- tried[
      startsWith(keys[tried], substr(key, 1L, size)) |
        endsWith(keys[tried], substring(key, nchar(key) - size))
    ]
  }
  tried <- utils::head(tried, most)
  distance <- drop(utils::adist(key, substr(keys[tried], 1L, 100L)))
  utils::head(tried[which(distance <= min(distance, 0.4 * nchar(key)))], 3L)
}

simulated_nodes <- function(nodes, tree) {
  if (identical(nodes, "all")) {
    nodes <- seq_len(node_count(tree))
    return(
      if (is_lineage(tree)) order(node_depths(tree), nodes == 1L) else nodes
    )
  }
  unique(resolve_nodes(if (!identical(nodes, "tips")) nodes, tree))
}
