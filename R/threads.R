loaded_in <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  loaded_in$process <- Sys.getpid()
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
