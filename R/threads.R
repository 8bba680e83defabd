loaded_in <- new.env(parent = emptyenv())

# The package may first be loaded in a child, whose parent has used OpenMP
# through another package. Without the option, parallelly would answer FALSE
# wherever it advises against forking.
.onLoad <- function(libname, pkgname) {
  forked <- isNamespaceLoaded("parallel") &&
    withr::with_options(
      list(parallelly.fork.enable = TRUE),
      parallelly::isForkedChild()
    )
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
