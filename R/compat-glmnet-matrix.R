# nolint start: object_name_linter.

#' Replacements for `makeX()` and `na.replace()`
#'
#' `makeX()` turns a data frame into a matrix for [glmnet()], with a column for every level of a
#' factor. `na.replace()` fills in the missing values of a matrix. For new code, [logit_enet()]
#' takes data frames and formulas as they are.
#'
#' @param train Data frame of numbers, logicals, text, factors and numeric matrices.
#' @param test `NULL`, or a data frame with the same columns. Both matrices get the levels of both.
#' @param na.impute Logical: whether to replace missing values by the column means of `train`.
#' @param sparse Logical: whether to give a `dgCMatrix`.
#' @param ... Not used: any argument here is an error.
#' @param x Numeric or sparse matrix.
#' @param m Numeric vector with a value per column. `NULL` is the means of the columns.
#' @return A matrix, or with `test` a list of the matrices `x` and `xtest`. After `na.impute`, that
#'   of `train` has the attribute `"means"`.
#' @family replacements for glmnet
#' @examples
#' makeX(infert[1:3, c("age", "education")])
#' na.replace(cbind(a = c(1, NA, 3), b = c(NA, 10, 20)))
#' @export
makeX <- function(train, test = NULL, na.impute = FALSE, sparse = FALSE, ...) {
  reject_arguments(...)
  check_flag(as_flag(na.impute), "na.impute")
  check_flag(as_flag(sparse), "sparse")
  frame <- stack_frames(train, test)
  x <- one_hot(frame)
  if (!sparse) x <- as.matrix(x)
  is_training <- seq_len(nrow(x)) <= NROW(train)
  means <- if (na.impute) Matrix::colMeans(x[is_training, , drop = FALSE], na.rm = TRUE)
  if (na.impute) x <- na.replace(x, means)
  training <- x[is_training, , drop = FALSE]
  attr(training, "means") <- means
  if (is.null(test)) training else list(x = training, xtest = x[!is_training, , drop = FALSE])
}

#' @rdname makeX
#' @export
na.replace <- function(x, m = NULL) {
  x <- glmnet_matrix(x, "x")
  m <- as_numbers(m, "m") %||% Matrix::colMeans(x, na.rm = TRUE)
  if (length(m) != ncol(x)) abort("`m` must have a value for each of the ", ncol(x), " columns.")
  if (isS4(x)) {
    missing <- which(is.na(x@x))
    x@x[missing] <- unname(m)[findInterval(missing - 1L, x@p)]
  } else {
    missing <- which(is.na(x), arr.ind = TRUE)
    x[missing] <- m[missing[, 2L]]
  }
  x
}

# nolint end

stack_frames <- function(train, test) {
  read <- function(frame, argument) {
    if (!is.list(frame) && !is.matrix(frame) || length(frame) == 0L) {
      abort("`", argument, "` must be a data frame with columns, not ", describe(frame), ".")
    }
    frame <- as.data.frame(frame)
    frame[] <- Map(plain_variable, frame, names(frame))
    frame
  }
  train <- read(train, "train")
  if (is.null(test)) {
    return(train)
  }
  test <- read(test, "test")
  unshared <- c(setdiff(names(train), names(test)), setdiff(names(test), names(train)))
  if (length(unshared) > 0L) abort("`train` and `test` do not share ", quote_names(unshared), ".")
  is_text <- function(column) is.character(column) || is.factor(column)
  differs <- function(one, other) is_text(one) != is_text(other) && !all(is.na(other))
  mixed <- names(train)[mapply(differs, train, test[names(train)])]
  if (length(mixed) > 0L) {
    abort(quote_names(mixed), " is categorical in only one of `train` and `test`.")
  }
  rbind(train, test)
}

# A sparse matrix in which a missing category is missing in all its columns.
one_hot <- function(frame) {
  # As in a model matrix without an intercept, only a logical that comes before any factor keeps
  # its column for FALSE.
  is_first <- seq_along(frame) == match(FALSE, vapply(frame, is.numeric, NA), 0L)
  blocks <- Map(one_hot_cells, frame, make.names(names(frame), unique = TRUE), is_first)
  part <- function(name) unlist(lapply(blocks, `[[`, name), use.names = FALSE)
  starts <- cumsum(c(0L, lengths(lapply(blocks, `[[`, "names"))))
  Matrix::sparseMatrix(
    part("i"), part("j") + rep(starts[-length(starts)], lengths(lapply(blocks, `[[`, "j"))),
    x = part("x"), dims = c(nrow(frame), max(starts)),
    dimnames = list(seq_len(nrow(frame)), part("names"))
  )
}

one_hot_cells <- function(column, name, is_first) {
  if (is.logical(column) && !is.matrix(column)) {
    column <- if (is_first) cbind(`FALSE` = !column, `TRUE` = column) else cbind(`TRUE` = column)
    name <- paste0(name, colnames(column))
  } else if (NCOL(column) > 1L) {
    name <- make.names(paste0(name, ".", colnames(column) %||% seq_len(ncol(column))))
  } else if (!is.numeric(column)) {
    column <- as.factor(column)
    known <- which(!is.na(column))
    missing <- expand.grid(i = which(is.na(column)), j = seq_len(nlevels(column)))
    return(list(
      i = c(known, missing$i), j = c(as.integer(column)[known], missing$j),
      x = rep(c(1, NA), c(length(known), nrow(missing))),
      names = paste0(name, levels(column), recycle0 = TRUE)
    ))
  }
  column <- as.matrix(column)
  cells <- which(is.na(column) | column != 0, arr.ind = TRUE)
  list(i = cells[, 1L], j = cells[, 2L], x = as.double(column[cells]), names = name)
}
