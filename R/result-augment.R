#' Fitted values for each reading
#'
#' `augment()` gives the fitted value of each reading, at its own taxon, x and
#' covariates. With `newdata` it predicts other readings, such as those that
#' were held out of the fit.
#'
#' A fitted value includes the curve of the reading's study and its taxon's own
#' slopes. It does not include the individual's own term. A study that the fit
#' did not see adds nothing to the value, and widens the interval of a new
#' reading. A covariate that `newdata` lacks is taken as [predict()] takes it.
#'
#' @param x A `pgp_fit`, or another [pgp_result].
#' @param newdata `NULL` for the readings that were fitted, or a long table: a
#'   data frame with the columns `taxon` and `x`, any `channel`, and the
#'   variables of the mean. A taxon may be any node of the tree.
#' @param interval A string. `"confidence"` adds an interval for the curve at
#'   each row, and `"prediction"` one for a new reading there. For counts, that
#'   is the interval of the reading's rate or probability.
#' @param conf.level A number between 0 and 1: the interval's probability.
#' @param ... Unused.
#' @return The table, with `.fitted` and any `.lower` and `.upper`. If it has a
#'   column `y`, it also has `.resid`.
#' @examples
#' tree <- ape::rcoal(20)
#' truth <- pgp_model(kernel_matern(1, 0.2), process_ou(1), noise = 0.1)
#' readings <- as.data.frame(pgp_simulate(tree, seq(0, 1, by = 0.1), truth))
#' held <- seq_len(nrow(readings)) %% 7 == 0
#' fit <- pgp_fit(readings[!held, ], tree)
#' head(augment(fit, newdata = readings[held, ], interval = "prediction"))
#' @export
augment.pgp_result <- function(
  x,
  newdata = NULL,
  interval = c("none", "confidence", "prediction"),
  conf.level = 0.95, # nolint: object_name_linter. The name is broom's.
  ...
) {
  check_dots_empty(...)
  interval <- check_choice(interval, c("none", "confidence", "prediction"))
  reach <- normal_reach(check_level(conf.level))
  x <- opened(x)
  if (!is.null(newdata) && !inherits(newdata, "pgp_curves")) {
    check_frame(newdata)
  }
  table <- as.data.frame(newdata %||% result_curves(x))
  if (is.null(newdata) && interval == "none") {
    table$.fitted <- reported_points(x)
  } else {
    type <- if (interval == "prediction") "observation" else "curve"
    moments <- reading_moments(x, table, type)
    bands <- new_bands(moments$mean, moments$sd, reach)
    family <- result_family(x)
    if (has_link(family)) {
      bands <- lapply(bands, inverse_link, family = family)
    }
    table$.fitted <- bands$mean
    if (interval != "none") {
      table[c(".lower", ".upper")] <- bands[c("lower", "upper")]
    }
  }
  if (is.numeric(table[["y"]])) {
    table$.resid <- table$y / (table[["trials"]] %||% 1) - table$.fitted
  }
  table
}

# The `mean` and `sd` of each row of a long table, on the link scale.
reading_moments <- function(result, table, type) {
  mixture <- members(result)
  problem <- member_problem(mixture$reference)
  points <- table_points(table, problem)
  located <- mixture$locate(unique(points$node))$node
  if (anyNA(located)) {
    abort("argument", "Some trees lack a node of {.arg newdata}.")
  }
  own <- table[intersect(names(table), newdata_variables(problem$model))]
  layout <- list(mean = matrix(0, nrow(table)))
  pooled <- pool_bands(layout, mixture$weight, function(k) {
    points$node <- located[match(points$node, unique(points$node)), k]
    fit <- mixture$fit(k)
    moments <- moments_at_rows(fit, points, own, type, !mixture$sampled)
    new_bands(moments$mean, moments$sd, 1)
  })
  lapply(pooled[c("mean", "sd")], c)
}

# The `node`, the `x` and the `channel` of each row.
table_points <- function(table, problem) {
  column <- function(name, other = NULL) {
    found <- find_column(names(table), name) %||% other
    if (is.null(found) || nrow(table) == 0L) {
      abort(
        "argument",
        c(
          "{.arg newdata} must have rows, and a column {.field {name}}.",
          i = "Its columns are {.val {names(table)}}."
        )
      )
    }
    table[[found]]
  }
  taxon <- as.character(column("taxon", find_column(names(table), "species")))
  channels <- channel_names(problem)
  list(
    node = covariate_nodes(taxon, problem$phylo),
    x = check_numbers(column("x"), "newdata$x"),
    channel = if (is.null(channels)) {
      1L
    } else {
      match(
        check_among(as.character(column("channel")), channels, "channel"),
        channels
      )
    }
  )
}

# On the link scale. `own` has the rows' covariates.
moments_at_rows <- function(member, points, own, type, uncertain) {
  problem <- member_problem(member)
  nodes <- unique(points$node)
  of_taxa <- own[names(own) %in% names(problem$model$covariates$data)]
  given <- if (length(of_taxa) > 0L) {
    cbind(taxon = node_names(problem$phylo)[points$node], of_taxa)
  }
  request <- local_request(
    member,
    nodes,
    points$x[[1L]],
    type,
    uncertain,
    given
  )
  if (!has_settings(problem$model)) {
    return(at_points(points, match(points$node, nodes), function(units, x) {
      request[c("nodes", "distinct", "x")] <- list(
        nodes[units],
        nodes[units],
        x
      )
      request_bands(request, 0.5)
    }))
  }
  unit <- number_rows(c(points["node"], own))
  first <- match(seq_len(max(unit)), unit)
  nodes <- points$node[first]
  rows <- node_settings(request$problem, nodes, own[first, , drop = FALSE])
  at_points(points, unit, function(units, x) {
    asked <- structure(nodes[units], settings = rows[units, , drop = FALSE])
    engine_predict(request$engine, request$mixture, asked, x, type)
  })
}
