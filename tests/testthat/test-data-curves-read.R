read_text <- function(lines, ..., encoding = "UTF-8") {
  file <- withr::local_tempfile()
  text <- enc2utf8(paste(lines, collapse = "\n"))
  writeBin(iconv(text, "UTF-8", encoding, toRaw = TRUE)[[1]], file)
  read_curves(file, ..., encoding = encoding)
}

expect_unread <- function(lines, pattern, ...) {
  testthat::expect_error(
    suppressMessages(read_text(lines, ...)),
    gsub(" ", "\\\\s+", pattern),
    class = "evocurve_error"
  )
}

small <- rbind(`001` = c(`400` = 0.5, `410.5` = 1234.5), `NA` = c(-2, NA))

test_that("a table reads the same however it was saved", {
  files <- list(
    c("taxon,x,y", "001,400,.5", "NA,400,-2", "001,410.5,1234.5"),
    c("Y\tX\tSpecies", ".5\t400\t001", "-2\t400\tNA", "1234.5\t410.5\t001"),
    c("species,400,410.5", "001,0.5,1234.5", "NA,-2,"),
    c("\ufeffTaxon, 400nm, 410.5nm,\r", "001, 0.5, 1234.5,\r", "NA,-2,NA,\r"),
    c("X400,X410.5", "001,0.5,1234.5", "", "NA,-2,#N/A", ",,"),
    c(",taxon,,400,410.5", ",001,,0.5,\"1,234.5\"", "  ", ",NA,,\u22122,"),
    c("Species;400;410,5", "001;0,5;1.234,5", "NA;-2;"),
    c("Species;400;410,5", "001;0,5;1 234,5", "NA;-2;"),
    c("Wavelength (nm),001,NA", "400,0.5,-2", "410.5,1234.5,"),
    c("\"\",wl,001,NA", "1,400,0.5,-2", "2,410.5,1234.5,")
  )
  for (lines in files) {
    expect_silent(curves <- read_text(lines))
    expect_identical(as.matrix(curves), small)
  }
})

test_that("what R writes is read back", {
  withr::local_seed(4)
  y <- matrix(
    round(stats::rnorm(12), 4),
    3,
    dimnames = list(c("a \"b\", c", "X", "d'e;f"), 1:4 / 2)
  )
  file <- withr::local_tempfile()
  write_table <- function(...) utils::write.table(..., qmethod = "double")
  for (write in list(utils::write.csv, utils::write.csv2, write_table)) {
    for (table in list(y, t(y), as.data.frame(as_curves(y)))) {
      write(table, file)
      expect_identical(as.matrix(read_curves(file)), y)
    }
  }
})

test_that("titles are skipped with a message", {
  wide <- c("species,400,410.5", "001,0.5,1234.5", "NA,-2,")
  titles <- list(
    "Leaf spectra",
    c("Spectra,,", ",,"),
    c("Time,12", "Gain,3"),
    "sep=,",
    "Plant,Reflectance,"
  )
  for (title in titles) {
    expect_message(
      curves <- read_text(c(title, wide)),
      "Skipped",
      class = "evocurve_message_file"
    )
    expect_identical(as.matrix(curves), small)
  }
  expect_identical(as.matrix(read_text(c("5\" pots", wide), skip = 1)), small)
})

test_that("no line is lost in silence", {
  expect_unread(c("species,400,410", "A,1", "B,2,3"), "Line 2 has 2 cells")
  expect_unread(c("species,400,410", "", "A,1,2", "B,2,3,4"), "Line 4 has 4")
  expect_unread(c("species,400", "A,1,5", "B,2,5"), "Line 2 has 3")
  expect_unread(
    c("species,400,410", paste0("t", 1:999, ",1,2"), "B,2,3,4,5"),
    "Line 1001 has 5"
  )
  expect_unread(c("A,0.3,0.1,0.2", "B,1,2,3"), "header or a row of data")
  expect_unread(c("A,1,2", "A,2,3"), "header or a row of data")
  expect_message(read_text(c("A,1,2", "B,2,3")), "as the header")
  expect_unread(c("taxon,x,y", "A,1,2", "\"B,2,3", "C,1,1"), "line 3")
  expect_unread(c("taxon,x,y", "A,1,2", "Total,1,2"), "Line 3.*summary")
  expect_unread(
    c("taxon,x,y,note", "A,1,2,\"a", "", "b\"", "B,1,n.d.,"),
    "Line 5, column \"y\": \"n.d.\""
  )
  expect_unread(character(), "no rows")
  expect_unread("taxon,x,y", "no rows")
})

test_that("ambiguous files are refused until an argument settles them", {
  thousands <- c("taxon,x,y", "A,\"1,250\",2")
  expect_unread(thousands, "Line 2.*\"1,250\".*dec =")
  expect_identical(read_text(thousands, dec = ".")$x, 1250)
  expect_identical(read_text(thousands, dec = ",")$x, 1.25)
  expect_unread(c("taxon;x;y", "A;1.250;2"), "Line 2.*\"1.250\".*dec =")
  expect_identical(read_text(c("taxon;x;y", "A;1.250;2.5"))$x, 1.25)
  numbers <- c(",1,2", "10,5,6", "20,7,8")
  expect_unread(numbers, "layout")
  expect_identical(read_text(numbers, layout = "wide")$taxa, c("10", "20"))
  expect_identical(read_text(numbers, layout = "transposed")$x, c(10, 20))
  expect_identical(read_text(c("taxon,1,2", "A,-999,3"), na = "-999")$y, 3)
})

test_that("the encoding is given, and a wrong one is an error", {
  lines <- c("taxon,x,y", "B\u00e9,1,2")
  for (encoding in c("latin1", "UTF-16")) {
    expect_identical(read_text(lines, encoding = encoding)$taxa, "B\u00e9")
  }
  file <- withr::local_tempfile()
  expect_error(read_curves(file), "no readable", class = "evocurve_error_file")
  writeBin(charToRaw("taxon,x,y\nB\xe9,1,2\n"), file)
  expect_error(read_curves(file), "encoding", class = "evocurve_error_file")
})

test_that("the real data sets read as they are", {
  folder <- Sys.getenv("EVOCURVE_DATA")
  skip_if(!nzchar(folder), "EVOCURVE_DATA is not set")
  for (file in Sys.glob(file.path(folder, "*", "curves.csv"))) {
    expect_equal(
      as.data.frame(read_curves(file))[1:3],
      utils::read.csv(file)[1:3]
    )
  }
  file <- file.path(folder, "bird_audiograms", "as-saved.csv")
  curves <- read_curves(file, taxon = "Species", x = "Hz", y = "Threshold")
  expect_equal(
    as.data.frame(curves)[1:3],
    with(
      utils::read.csv(file),
      data.frame(taxon = Species, x = Hz, y = Threshold)
    )
  )
  expect_error(read_curves(file), "name\\s+its\\s+columns")
})

test_that("a code for no data matches by value, beside the usual ones", {
  lines <- c("wl;A;B", "400;-1,230E+34;N/A", "410;-999,00;2,5", "420;1;n.d.")
  curves <- read_text(lines, na = c(-1.23e34, -999, "n.d."))
  expect_identical(curves$y, c(2.5, 1))
  expect_identical(read_text(lines[1:3], na = c(-1.23e34, -999))$y, 2.5)
})

test_that("a plate reader's times are read", {
  lines <- c("Time,Temperature,A,B", "0:30:00,37,1,2", "30:00:00,37,3,4")
  expect_message(curves <- read_text(lines, drop = "Temperature"), "hours")
  expected <- cbind(`0.5` = c(A = 1, B = 2), `30` = 3:4)
  expect_identical(as.matrix(curves), expected)
})

test_that("a decimal comma in every cell is not the separator", {
  curves <- read_text(c("species;1,5;2,5", "A;0,1;0,2", "B;0,3;0,4"))
  expect_identical(curves$x, c(1.5, 2.5))
  expect_identical(curves$y, c(0.1, 0.3, 0.2, 0.4))
})

test_that("bare columns lack a header, and temp may run down the rows", {
  file <- withr::local_tempfile(lines = c("400,0.1", "410,0.2", "420,0.4"))
  expect_error(read_curves(file), "no header", class = "evocurve_error_file")
  table <- data.frame(temp = c(10, 30, 20), A = c(1, 3, 2), B = 4:6)
  expect_identical(as_curves(table), as_curves(table, x = "temp"))
  expect_identical(as_curves(table)$taxa, c("A", "B"))
})
