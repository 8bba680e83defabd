loaded_in <- new.env(parent = emptyenv())

# The package may first be loaded in a child, whose parent has used OpenMP
# through another package. parallel exports no way to tell.
.onLoad <- function(libname, pkgname) {
  is_child <- if (isNamespaceLoaded("parallel")) {
    asNamespace("parallel")[["isChild"]]
  }
  forked <- is.function(is_child) && is_child()
  loaded_in$process <- if (forked) 0L else Sys.getpid()
}

# OpenMP hangs in a forked child once the parent has used it. Below some 30,000
# numbers a second thread costs more than it saves.
thread_count <- function(size) {
  wanted <- check_count(
    getOption("evocurve.threads", 2L),
    "options(evocurve.threads)"
  )
  if (size < 3e4 || Sys.getpid() != loaded_in$process) 1L else min(wanted, 64L)
}
