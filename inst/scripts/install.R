# Installs evocurve from its source folder, after whatever it needs that is
# missing or too old. It uses only the packages that come with R.

# The requirements in some `fields` of DESCRIPTION: for each package, by name,
# its lowest version.
version_floors <- function(root, fields) {
  text <- read.dcf(file.path(root, "DESCRIPTION"), fields)
  entries <- trimws(unlist(strsplit(text[!is.na(text)], ",")))
  floors <- ifelse(
    grepl(">=", entries),
    sub(".*>=\\s*([0-9.-]+).*", "\\1", entries),
    "0.0"
  )
  stats::setNames(floors, sub("[[:space:](].*", "", entries))
}

# Versions are read from disk: a package once loaded could not be replaced.
unmet <- function(floors) {
  is_met <- function(name, floor) {
    nzchar(system.file(package = name)) && utils::packageVersion(name) >= floor
  }
  names(floors)[!as.logical(Map(is_met, names(floors), floors))]
}

# The first library on the search path takes the packages, so that they hide
# any older copies. If it is read-only, the user's own library goes before it.
use_writable_library <- function() {
  if (file.access(.libPaths()[[1L]], 2L) != 0L) {
    own <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1L]][[1L]]
    dir.create(own, recursive = TRUE, showWarnings = FALSE)
    .libPaths(c(own, .libPaths()))
  }
}

stop_install <- function(names) {
  stop(
    "Could not install ",
    toString(names),
    ". R's messages above say why.",
    call. = FALSE
  )
}

install_missing <- function(floors) {
  needed <- unmet(floors)
  if (length(needed) == 0L) {
    return(invisible())
  }
  if ("@CRAN@" %in% getOption("repos")) {
    utils::chooseCRANmirror(ind = 1L, local.only = TRUE)
  }
  # testthat needs fs, which otherwise wants the system's libuv headers.
  Sys.setenv(USE_BUNDLED_LIBUV = "1")
  utils::install.packages(needed, Ncpus = 2L)
  failed <- unmet(floors)
  if (length(failed) > 0L) {
    stop_install(failed)
  }
}

# A copy without object files, which may be stale. Building it leaves the source
# folder as it was.
copy_source <- function(root) {
  copy <- file.path(tempfile(), "evocurve")
  dir.create(copy, recursive = TRUE)
  parts <- c("DESCRIPTION", "NAMESPACE", "R", "src", "man", "inst")
  file.copy(file.path(root, parts), copy, recursive = TRUE)
  unlink(dir(copy, "[.](o|so|dll)$", full.names = TRUE, recursive = TRUE))
  copy
}

# All that a build depends on: each file, and the versions of R and of the
# packages whose headers it includes.
build_inputs <- function(source) {
  files <- sort(dir(source, recursive = TRUE), method = "radix")
  linked <- names(version_floors(source, "LinkingTo"))
  version <- function(name) format(utils::packageVersion(name))
  c(
    R.version.string,
    paste(linked, vapply(linked, version, "")),
    paste(tools::md5sum(file.path(source, files)), files)
  )
}

# An installed package holds the inputs that it was built from, and is not built
# again from the same.
install_source <- function(root) {
  copy <- copy_source(root)
  inputs <- build_inputs(copy)
  record <- system.file("build-inputs", package = "evocurve")
  if (nzchar(record) && identical(readLines(record), inputs)) {
    message("evocurve is already installed from this source.")
    return(invisible())
  }
  writeLines(inputs, file.path(copy, "inst", "build-inputs"))
  Sys.setenv(
    MAKEFLAGS = Sys.getenv("MAKEFLAGS", "-j2"),
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)
  )
  status <- tools::Rcmd(c("INSTALL", shQuote(copy)))
  if (status != 0L) {
    stop_install("evocurve")
  }
}

# `suggests` names the suggested packages that are needed too.
install_evocurve <- function(root, suggests = character()) {
  use_writable_library()
  install_missing(c(
    version_floors(root, c("Imports", "LinkingTo")),
    version_floors(root, "Suggests")[suggests]
  ))
  install_source(root)
}
