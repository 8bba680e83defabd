# How a fit and its summary are printed.

fit_heading <- function(fit) {
  problem <- fit$problem
  model <- problem$model
  c(
    paste("Phylogenetic Gaussian process, fitted by", describe_method(fit)),
    paste0(
      sprintf(
        "Data:  %s at %s",
        count_of(length(problem$measured), "taxon", "taxa"),
        count_of(length(problem$x), "position")
      ),
      if (!is.null(trait_count(problem))) {
        traits <- trait_count(problem)
        traits <- round(traits, if (traits < 10) 1L else 0L)
        paste(", worth", count_of(traits, "independent trait"))
      }
    ),
    sprintf(
      "Model: %s, mean %s, %s",
      model$process$label,
      paste0(deparse1(model$mean), describe_regimes(model)),
      describe_covariance(problem)
    ),
    if (has_link(fit[["family"]])) {
      sprintf(
        "Scale: %s family, with parameters on the link scale (%s)",
        fit$family$name,
        describe_link(fit$family)
      )
    },
    sprintf("Shape: %s", model[["shape"]]),
    if (!is.null(problem$timing)) {
      c(
        clock = "Tree:  node ages estimated",
        free = "Tree:  branch lengths estimated"
      )[[problem$timing$type]]
    }
  )
}

#' @export
print.pgp_fit <- function(x, ...) {
  writeLines(c(fit_heading(x), ""))
  ages <- stats::coef(x)[names(dated_nodes(x$problem$timing))]
  values <- c(reported_values(x), utils::head(ages, 12L))
  shown <- stats::setNames(format_number(values), names(values))
  if (at_brownian_limit(x)) {
    half_life <- if (is.null(x$notes$no_signal)) {
      least <- log(2) * profile_intervals(x, "mu", normal_reach(0.95))[[1L]]
      paste(">", format_number(least))
    }
    shown[c("sigma", "mu")] <- c(
      format_number(evolution_rate(x)),
      half_life %||% "unknown"
    )
    renamed <- match(c("sigma", "mu"), names(shown))
    names(shown)[renamed] <- c("rate", "half-life")
  }
  print(noquote(shown), right = TRUE)
  if (length(ages) > 12L) {
    writeLines(sprintf("and %d more ages: see coef().", length(ages) - 12L))
  }
  writeLines(describe_terms(term_table(x)))
  write_notes(note_texts(x))
  invisible(x)
}

#' @export
print.summary.pgp_fit <- function(x, ...) {
  writeLines(c(x$heading, sprintf("Route: %s", x$route_label), ""))
  table <- as.matrix(x$coefficients)
  hidden <- x$brownian & rownames(table) %in% c("sigma", "mu")
  described <- x$coefficients[x$described, "estimate"]
  table <- table[!hidden & !rownames(table) %in% x$described, , drop = FALSE]
  if (nrow(table) > 0L) {
    colnames(table) <- c("Estimate", "Std. error", "2.5%", "97.5%")
    print_numbers(table)
    writeLines("")
  }
  writeLines(c(
    if (length(x$fixed) > 0L) {
      sub("^; ", "Held fixed: ", describe_values(x$fixed))
    },
    if (length(described) > 0L) {
      paste0(
        "Along x, at this resolution: ",
        toString(paste(x$described, format_number(described)))
      )
    },
    describe_heritability(x),
    sprintf(
      "%s: %.2f on %s degrees of freedom; AIC %.2f",
      if (is.null(x$traits)) {
        "Log-likelihood"
      } else {
        "Composite log-likelihood, above unrelated curves"
      },
      x$loglik,
      format_number(attr(x$loglik, "df"), 4L),
      stats::AIC(x$loglik)
    )
  ))
  writeLines(describe_terms(x$terms))
  write_notes(x$notes)
  invisible(x)
}

describe_heritability <- function(x) {
  if (is.na(x$heritable_share)) {
    return(NULL)
  }
  percent <- function(share) sprintf("%.1f%%", 100 * share)
  others <- x$shares[-1L]
  c(
    if (!is.na(x$half_life)) {
      paste("Phylogenetic half-life:", describe_half_life(x))
    },
    if (!is.null(x$regime)) {
      sprintf(
        "In the regime %s alone (see pgp_rates() for the rest):",
        x$regime
      )
    },
    if (!is.na(x$rate)) {
      paste(
        "Rate:",
        format_number(x$rate),
        "(the variance gained per unit of branch length)"
      )
    },
    paste0(
      "Heritable share of the variance: ",
      if (x$signal) percent(x$heritable_share) else "not determined",
      describe_interval(x$intervals["heritable_share", ], percent)
    ),
    if (x$signal) {
      paste("Other shares:", toString(paste(names(others), percent(others))))
    }
  )
}

describe_half_life <- function(x) {
  ends <- x$intervals["half_life", ]
  in_heights <- function(time) {
    sprintf("%s times the tree's height", format_number(time / x$height, 2L))
  }
  if (is.infinite(x$half_life)) {
    "infinite, under Brownian motion"
  } else if (!x$signal || ("mu" %in% x$unsure && anyNA(ends))) {
    "not determined (see the note)"
  } else if (x$brownian) {
    sprintf("over %s, or %s", format_number(ends[[1L]]), in_heights(ends[[1L]]))
  } else {
    paste0(
      format_number(x$half_life),
      describe_interval(ends, format_number),
      ", or ",
      in_heights(x$half_life)
    )
  }
}

describe_interval <- function(ends, format) {
  if (!anyNA(ends)) {
    sprintf(" (%s to %s)", format(ends[[1L]]), format(ends[[2L]]))
  }
}
