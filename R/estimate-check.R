# The fit that a verb was given, in today's format. Users may edit it, so the
# parts that R computes with are checked for their shape. What they index is
# checked in src/bind_check.cpp.
check_fit <- function(fit) {
  fit <- opened(fit)
  if (!inherits(fit, "pgp_fit") && inherits(fit, "pgp_result")) {
    abort_not_one_fit(fit)
  }
  check_class(fit, "pgp_fit", "pgp_fit()")
  check_parts(fit, fit_parts)
  check_parts(fit$problem, problem_parts)
  check_curves(fit$curves)
  if (!is.null(fit[["family"]])) {
    check_parts(fit, family_parts)
  }
  fit
}

fit_parts <- list(
  problem = function(problem, fit) is.list(problem),
  model = function(model, fit) is_model(model),
  method = function(method, fit) rlang::is_string(method, c("REML", "ML")),
  values = function(values, fit) {
    are_finite(values) &&
      are_names(names(values)) &&
      all(is_ratio(setdiff(names(values), names(engine_defaults)))) &&
      all(c("sigma", "lambda", "noise") %in% names(values))
  },
  estimated = function(free, fit) {
    is.character(free) && all(free %in% names(fit$values))
  }
)

family_parts <- list(
  family = function(family, fit) {
    link <- if (is.list(family)) family[c("power", "shift", "unit")]
    is.list(family) &&
      rlang::is_string(family[["name"]], family_names) &&
      (family$name != "positive" || all(vapply(link, is_number, NA)))
  },
  curves = function(curves, fit) {
    length(curves$y) == length(check_curves(fit$problem[["curves"]])$y)
  }
)

problem_parts <- list(
  phylo = function(tree, problem) has_branches(tree),
  model = function(model, problem) is_model(model),
  node = function(node, problem) {
    are_indices(node, length(node), node_count(problem$phylo))
  },
  measured = function(taxa, problem) {
    are_indices(taxa, length(taxa), length(problem$node))
  },
  design = function(design, problem) {
    is.matrix(design) &&
      is.double(design) &&
      nrow(design) == length(problem$measured)
  },
  x = function(x, problem) are_finite(x) && !is.unsorted(x),
  height = function(height, problem) is_number(height),
  complete = function(flag, problem) is.null(flag) || is_flag(flag),
  stacked = function(flag, problem) is.null(flag) || is_flag(flag),
  route = function(route, problem) rlang::is_string(route)
)

# Each of `rules` is a function of the part of that name, and of the whole.
check_parts <- function(object, rules) {
  if (!is.list(object)) {
    abort_damaged("it is not a list")
  }
  for (name in names(rules)) {
    if (!isTRUE(rules[[name]](object[[name]], object))) {
      abort_damaged(paste0("`", name, "` does not match the rest of it"))
    }
  }
}

are_fits <- function(fits) {
  is.list(fits) &&
    length(fits) > 0L &&
    all(vapply(fits, inherits, NA, "pgp_fit") & vapply(fits, is.list, NA))
}

is_model <- function(model) {
  has_family <- function(part) {
    is.list(part) && rlang::is_string(part[["family"]])
  }
  is.list(model) &&
    has_family(model[["kernel"]]) &&
    has_family(model[["process"]]) &&
    rlang::is_formula(model[["mean"]], lhs = FALSE)
}

# Whether a tree has a length and two of its nodes for each branch.
has_branches <- function(tree) {
  if (!is.list(tree) || !is_number(tree[["Nnode"]])) {
    return(FALSE)
  }
  count <- length(tree[["tip.label"]]) + tree$Nnode
  edge <- tree[["edge"]]
  is.numeric(edge) &&
    identical(as.double(dim(edge)), c(count - 1, 2)) &&
    are_indices(as.integer(edge), length(edge), count) &&
    is.numeric(tree[["edge.length"]]) &&
    length(tree$edge.length) == nrow(edge)
}

check_has_tree <- function(fit, lacks) {
  if (is.null(fit$tree)) {
    abort("argument", "A fit with {.code tree = NULL} has no {lacks}.")
  }
}

abort_not_one_fit <- function(result) {
  text <- if (inherits(result, "pgp_mcmc")) {
    c("a posterior.", i = "Use {.code posterior$fit}.")
  } else if (inherits(result, "pgp_components")) {
    c(
      "components, which have no likelihood of the whole curves.",
      i = "Use {.fn pgp_fit}, or take one weight's fit from {.code fit$fits}."
    )
  } else {
    c(
      "a sample of trees.",
      i = "Take one, as in {.code fit$fits[[1]]}, or use {.fn lapply} on
           {.code fit$fits}."
    )
  }
  text[1L] <- paste("This needs a single fit, not", text[1L])
  abort("argument", text)
}
