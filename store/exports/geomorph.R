# Loads and aligns the landmarks in this folder. In R: source("load.R", chdir = TRUE)
library(geomorph)

read_table <- function(file, ...) read.csv(file, encoding = "UTF-8", na.strings = c("", "NA"), ...)
specimens <- read_table("specimens.csv", colClasses = c(id = "character"), stringsAsFactors = TRUE)
landmarks <- read_table("landmarks.csv", colClasses = "character")
sliders <- as.matrix(read_table("sliders.csv"))

# Lengths are in specimens$unit. A missing point is NA.
coords <- readland.tps("landmarks.tps", specID = "ID", readcurves = TRUE)
stopifnot(dim(coords) == c(nrow(landmarks), 2, nrow(specimens)))
dimnames(coords) <- list(landmarks$name, c("x", "y"), make.unique(specimens$id))

# gpagen reflects nothing, so those that face the other way are mirrored here.
mirrored <- specimens$mirrored == 1
coords[, "x", mirrored] <- -coords[, "x", mirrored]

# A landmark that half the specimens or more lack is left out, so that they need not be.
used <- landmarks$used == "1"
if (!all(used)) message("Left out as missing in most specimens: ", toString(landmarks$name[!used]))
coords <- coords[used, , , drop = FALSE]
landmarks <- landmarks[used, ]
sliders[] <- match(sliders, which(used))

# gpagen takes no missing points. To keep those specimens, call estimate.missing(coords) first.
complete <- !apply(is.na(coords), 3, any)
if (!all(complete)) message("Left out for a missing point: ", toString(specimens$id[!complete]))
coords <- coords[, , complete, drop = FALSE]
specimens <- droplevels(specimens[complete, ])

# Whether semilandmarks slide, by bending energy, or stay as they are spaced.
slide <- TRUE
align <- function(coords) gpagen(coords, curves = if (slide && nrow(sliders) > 0) sliders, ProcD = FALSE, print.progress = FALSE)

# A specimen that was marked several times counts once, as its mean. `repeats` keeps every marking.
if (identical(names(specimens)[6:8], c("specimen", "observer", "replicate")) && anyDuplicated(specimens$specimen)) {
  repeats <- list(specimens = specimens, coords = coords, gpa = align(coords))
  rows <- split(seq_len(nrow(specimens)), specimens$specimen)
  specimens <- specimens[sapply(rows, min), -(7:8)]
  coords <- simplify2array(lapply(rows, function(each) apply(coords[, , each, drop = FALSE], 1:2, mean)))
  dimnames(coords)[[3]] <- make.unique(specimens$id)
}

# Go on with gm.prcomp(gpa$coords), or procD.lm.
gpa <- align(coords)
