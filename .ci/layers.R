# Checks the sources against the layers in inst/CONTRIBUTING.md: no file uses a
# later layer, only R/engine* calls C++, only src/bind* includes Rcpp, no name
# is defined twice, and every R name is used.

guide <- readLines("inst/CONTRIBUTING.md")
guide <- sub("^\\| ([^|]*)\\|.*", "\\1", grep("^\\| `", guide, value = TRUE))

# The number of the first row of the guide's tables that matches each file.
layer_of <- function(files, suffix) {
  rows <- regmatches(guide, gregexpr("(?<=`)[^`, ]+(?=`)", guide, perl = TRUE))
  patterns <- lapply(rows, function(row) glob2rx(paste0(row, suffix)))
  layer <- function(file) {
    Position(function(row) any(vapply(row, grepl, NA, file)), patterns)
  }
  vapply(files, layer, 0L)
}

# For each top-level name, its file and the global names that it uses.
definitions <- function(file) {
  code <- Filter(
    function(line) is.call(line) && line[[1L]] == "<-",
    parse(file)
  )
  uses <- function(line) codetools::findGlobals(as.function(list(line[[3L]])))
  list2DF(list(
    name = vapply(code, function(line) as.character(line[[2L]]), ""),
    file = rep(basename(file), length(code)),
    uses = lapply(code, uses)
  ))
}

# R and C++ call these by name.
hooks <- c(".onLoad", "still_working")

r_faults <- function() {
  defined <- do.call(rbind, lapply(Sys.glob("R/*.R"), definitions))
  defined$layer <- layer_of(defined$file, ".R")
  used <- match(unlist(defined$uses), defined$name)
  from <- defined[rep(seq_len(nrow(defined)), lengths(defined$uses)), ]
  to <- defined[used, ]
  wrong <- to$layer > from$layer |
    to$file == "RcppExports.R" & !grepl("^(engine|RcppExports)", from$file)
  namespace <- parseNamespaceFile(basename(getwd()), dirname(getwd()))
  methods <- paste(
    namespace$S3methods[, 1L],
    namespace$S3methods[, 2L],
    sep = "."
  )
  text <- unlist(lapply(Sys.glob("R/*.R"), readLines))
  in_messages <- regmatches(
    text,
    gregexpr("(?<=\\{| )\\w+(?=\\(.*\\}.*\")", text, perl = TRUE)
  )
  called <- c(
    to$name,
    unlist(in_messages),
    namespace$exports,
    methods,
    namespace$S3methods[, 3L],
    hooks
  )
  c(
    sprintf("%s is in no layer", unique(defined$file[is.na(defined$layer)])),
    sprintf("%s uses %s from %s", from$file, to$name, to$file)[which(wrong)],
    sprintf("%s is defined twice", defined$name[duplicated(defined$name)]),
    sprintf("%s is never used", setdiff(defined$name, called))
  )
}

include_faults <- function(file) {
  lines <- grep("^#include", readLines(file), value = TRUE)
  headers <- sub("#include .(.*)[\">].*", "\\1", lines)
  later <- layer_of(file.path("src", headers), "") > layer_of(file, "")
  wrong <- later | startsWith(headers, "Rcpp")
  sprintf("%s includes %s", file, headers[which(wrong)])
}

# The linker would silently take one such type's inline code for the other's.
type_faults <- function(headers) {
  lines <- unlist(lapply(headers, readLines))
  types <- grep("^(struct|class) .*\\{$", lines, value = TRUE)
  names <- sub("^\\w+ (alignas\\(\\d+\\) )?(\\w+).*", "\\2", types)
  sprintf("%s is defined twice", names[duplicated(names)])
}

sources <- list.files(
  list.dirs("src", recursive = FALSE),
  "\\.(h|cpp)$",
  full.names = TRUE,
  recursive = TRUE
)
faults <- c(
  r_faults(),
  unlist(lapply(sources, include_faults)),
  type_faults(sources[endsWith(sources, ".h")])
)
writeLines(faults)
quit(status = as.integer(length(faults) > 0L))
