test_that("times are positions in every layout, and their unit is said", {
  start <- as.POSIXct("2024-02-28", "UTC")
  cases <- list(
    hours = list(c("0:00:00", "0:30:00", "30:00:36"), c(0, 0.5, 30.01)),
    hours = list(c("00:15", "23:00", "1.06:00"), c(0.25, 23, 30)),
    minutes = list(as.difftime(c(1, 2, 9), units = "mins"), c(1, 2, 9)),
    `days since 2024-02-28` = list(as.Date(start) + c(0, 2, 3), c(0, 2, 3)),
    days = list(c("2024-02-28", "2024-03-01", "2024-03-02"), c(0, 2, 3)),
    days = list(c("28/02/2024", "01/03/2024", "2/3/2024"), c(0, 2, 3)),
    days = list(c("02/28/2024", "03/01/2024", "03/02/2024"), c(0, 2, 3)),
    days = list(c("28-Feb-2024", "1 March 2024", "2-Mar-2024"), c(0, 2, 3)),
    days = list(c("Feb 28, 2024", "Mar 1, 2024", "Mar 2, 2024"), c(0, 2, 3)),
    `hours since 2024-02-28` = list(start + c(0, 1800, 9e4), c(0, 0.5, 25)),
    hours = list(
      c("2024-02-28", "2024-02-28 00:30", "2024-02-29T01:00:00Z"),
      c(0, 0.5, 25)
    )
  )
  for (k in seq_along(cases)) {
    times <- cases[[k]][[1]]
    read <- function(...) {
      expect_message(
        curves <- as_curves(...),
        gsub(" ", "\\\\s+", names(cases)[k]),
        class = "evocurve_message_time"
      )
      expect_equal(curves$x, cases[[k]][[2]])
      expect_identical(curves$y, c(4, 5, 6))
    }
    read(data.frame(taxon = "A", x = times, y = 4:6))
    read(data.frame(Elapsed = times, A = 4:6))
    read(rbind(A = 4:6), x = times)
    if (is.character(times)) {
      read(rbind(A = stats::setNames(4:6, times)))
    }
  }
})

test_that("a date that is ambiguous or impossible is refused", {
  cases <- list(c("01/02/2024", "02/02/2024"), paste0("2024-02-", 29:30))
  for (dates in cases) {
    expect_error(
      as_curves(data.frame(Date = dates, A = 1:2, B = 3:4)),
      "2024-12-31",
      class = "evocurve_error_curves"
    )
  }
})
