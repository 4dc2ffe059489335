# Matrix input: a base matrix, any Matrix class, a data frame or a single vector.

matrix_model <- function(x, y, weights = NULL, offset = NULL, ..., subset = NULL,
                         na.action = NULL, # nolint: object_name_linter.
                         contrasts = NULL, intercept = TRUE, event = NULL, strata = NULL,
                         cluster = NULL, weight_type = NULL, prevalence = NULL) {
  if (missing(x) || missing(y) || inherits(y, "formula")) {
    abort("Give a formula and then `data`, or predictors `x` and then an outcome `y`.")
  }
  if (...length() > 0L) reject_arguments(...)
  check_flag(intercept, "intercept")
  given_x <- x
  if (is.data.frame(x)) {
    n <- nrow(x)
    row_names <- attr(x, "row.names")
    x <- clean_variables(frame_columns(x), n)
  } else {
    if (!is.null(contrasts)) abort("`contrasts` needs a formula, or a data frame as `x`.")
    x <- as_predictor_matrix(x, "x")
    if (intercept && identical(dimnames(x)[[2L]][1L], "(Intercept)")) x <- x[, -1L, drop = FALSE]
    n <- nrow(x)
    row_names <- dimnames(x)[[1L]]
  }
  if (is.data.frame(y)) y <- if (length(y) == 1L) y[[1L]] else plain_matrix(y)
  given <- list(
    x = x, y = y, weights = as_numbers(weights, "weights"), offset = as_numbers(offset, "offset")
  )
  if (!is.null(strata)) given$strata <- group_numbers(list(strata), n, "strata")
  if (!is.null(cluster)) given$cluster <- group_numbers(list(cluster), n, "cluster")
  model <- assemble_model(given, n, row_names, subset, na.action, "y", event)
  model <- with_study(model, list(weight_type = weight_type, prevalence = prevalence))
  model$response <- NULL
  if (is.list(x)) {
    shared <- is.null(model$rows) & vapply(model$x, rlang::obj_address, "") %in%
      vapply(given_x, rlang::obj_address, "")
    model$x[shared] <- own_copies(model$x[shared])
    model$borrowed <- borrowed_fields
    return(expand_model(model, model$x, NULL, intercept, contrasts))
  }
  # A change of type or of columns has copied a base matrix already.
  is_copy <- !isS4(given_x) && (!is.double(given_x) || length(given_x) != length(x))
  name_matrix_columns(model, column_names(x), intercept, is_copy)
}

borrowed_fields <- c("events", "y", "size", "weights", "offset", "row_names")

name_matrix_columns <- function(model, columns, intercept, is_copy = FALSE) {
  model <- c(model, list(
    by_name = !is.null(dimnames(model$x)[[2L]]), given_columns = columns,
    borrowed = c(
      if (is.null(model$rows) && !is_copy) "x", borrowed_fields, "given_columns", "term_labels"
    )
  ))
  name_coefficients(model, columns, seq_along(columns), columns, intercept)
}

# A double matrix or a dgCMatrix.
as_predictor_matrix <- function(x, argument) {
  if (isS4(x) && inherits(x, "Matrix")) {
    x <- from_matrix_package(x, argument)
    if (isS4(x)) {
      return(x)
    }
  }
  if (!(is.numeric(x) || is.logical(x)) || length(dim(x)) > 2L) {
    abort(
      sprintf(
        "`%s` must be a numeric matrix, a sparse matrix or a data frame, not %s.",
        argument, describe(x)
      ),
      if (is.character(x) || is.factor(x)) " Give text and factors as columns of a data frame."
    )
  }
  if (is.object(x)) x <- plain_variable(x, argument)
  if (!is.matrix(x)) x <- matrix(x, dimnames = list(names(x), NULL))
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}

# Matrix's C code trusts the slots when it converts or subsets, so they are validated first.
from_matrix_package <- function(x, argument) {
  if (class(x)[1L] == "dgCMatrix") {
    # `validObject()` can take as long as a fit, so Rust checks the structure as it scans.
    non_finite_columns(x)
    named <- lengths(x@Dimnames)
    if (length(named) == 2L && all(named == 0L | named == x@Dim)) {
      return(x)
    }
  }
  rephrase_errors(methods::validObject(x), sprintf("use the malformed matrix `%s`", argument))
  if (!methods::is(x, "sparseMatrix")) {
    return(methods::as(x, "matrix"))
  }
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

prototypes <- new.env(parent = emptyenv())

# A dgCMatrix from valid slots. Matrix's constructors take longer than a small fit.
sparse_columns <- function(i, p, x, dimnames = list(NULL, NULL), size = lengths(dimnames)) {
  if (is.null(prototypes$sparse)) {
    prototypes$sparse <- Matrix::sparseMatrix(integer(), integer(), x = numeric(), dims = c(0, 0))
  }
  matrix <- prototypes$sparse
  slots <- list(i = i, p = p, x = x, Dim = size, Dimnames = dimnames)
  for (name in names(slots)) attr(matrix, name) <- slots[[name]]
  matrix
}

frame_columns <- function(frame) {
  columns <- .subset(frame, seq_along(frame))
  names(columns) <- column_names(columns)
  columns
}

# Distinct names for the columns of a matrix or list: x1, x2, ... where there are none.
column_names <- function(x) {
  names <- if (is.list(x)) names(x) else dimnames(x)[[2L]]
  if (is.null(names)) {
    return(sprintf("x%d", seq_len(if (is.list(x)) length(x) else ncol(x))))
  }
  blank <- is.na(names) | !nzchar(names)
  if (any(blank)) names[blank] <- paste0("x", which(blank))
  # A name that was given stays with its column.
  if (anyDuplicated.default(names)) names[order(blank)] <- make.unique(names[order(blank)])
  names
}
