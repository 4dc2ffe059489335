# Formula and matrix input meet here. `model_data(...)` takes a fitter's `...` and returns a list.
#
# Read by Rust:
#   x            predictors without the intercept: double matrix, dgCMatrix or list of columns
#   events       double, per row, weights multiplied in
#   trials       double, per row, weights multiplied in; rows of weight 0 are kept
#   offset       double or NULL
#   intercept    TRUE or FALSE
#   study        clusters, matched sets and the meaning of weights; see input-study.R
# For R:
#   names        coefficient names, "(Intercept)" first if there is one
#   term_labels  term labels; column names for matrix and data frame input
#   assign       per coefficient, its position in `term_labels`; 0 for the intercept
#   y            per row, the observed proportion of events
#   size         per row, the binomial denominator (1 for a binary outcome); may be one number
#   weights      the weights as given, or NULL
#   outcome      list(name, event, reference, levels): strings that say what is modelled, and all
#                the levels of a factor in their order
#   rows         positions of the rows used among the `n_given` rows given; NULL for all
#   row_names    their names, or NULL
#   na.action    as in `glm`
#   blueprint    how columns were made from variables (see input-expand.R); NULL for a matrix
#   variables    the cleaned variables behind `x`; NULL for a matrix
#   clashes      names that two terms would share, which no column of a factor then takes
# For `x` and `y` only:
#   borrowed     the fields that are still the user's own objects; see `own_rows()`
#   given_columns (a matrix's column names, unchanged by selection), by_name (whether it had any)
# For formula input only:
#   terms        its environment holds just the functions and constants that the formula uses
#   data         copies of the columns that are used, for all rows given
#   outside      names that have a value per row, but were not found in the user's data
#   origin       the way back to the user's data; see input-origin.R. Without it, as in fits from
#                version 0.1.0, `data` is the user's data and `terms` has the user's environment.
#   response (the outcome as given), offset_argument (a quosure or NULL),
#   offsets (the parts of `offset` by name, for all rows given)
#
# `weights`, `subset`, `offset`, `strata` and `cluster` of formula input are looked up in `data`
# first. A function with its own arguments quotes them for `read_formula()`.
model_data <- function(...) {
  first <- first_argument(...)
  if (inherits(first, "rarelogit_prepared")) {
    return(first$model)
  }
  is_formula <- inherits(first, "formula") || (is.character(first) && length(first) == 1L)
  model <- if (is_formula) formula_model(...) else matrix_model(...)
  if (!is.null(model$study)) require_intercept(model)
  if (length(model$blueprint$xlevels) > 0L) warn_of_set_ids(model)
  model
}

first_argument <- function(formula = NULL, ...) formula

# Hands model data that are already built to a fitter, as in `logit_lasso(prepared(model))`.
prepared <- function(model) structure(list(model = own_rows(model)), class = "rarelogit_prepared")

# Settles the rows, reads the outcome and makes the columns. `given` holds `x` (a matrix or a list
# of cleaned variables), `y`, `weights`, `offset`, `strata` and `cluster`, with `n` rows each.
assemble_model <- function(given, n, row_names, subset, na_action, outcome_name, event) {
  check_per_row(given$weights, n, "weights")
  check_per_row(given$offset, n, "offset")
  if (NROW(given$y) != n) {
    abort(sprintf(
      "The outcome %s has %d values, but the predictors have %d rows.",
      quote_names(outcome_name), NROW(given$y), n
    ))
  }
  used <- usable_rows(given, n, row_names, subset, na_action, outcome_name)
  omitted <- given$strata[used$omitted]
  if (!is.null(used$rows)) {
    given <- lapply(given, take_rows, used$rows)
    row_names <- row_names[used$rows]
  }
  counts <- outcome_counts(given$y, given$weights, event, outcome_name)
  c(counts, list(
    x = given$x, offset = given$offset, weights = given$weights, response = given$y,
    rows = used$rows, n_given = n, row_names = row_names, na.action = used$na.action,
    study = if (!is.null(given$strata) || !is.null(given$cluster)) {
      list(strata = given$strata, cluster = given$cluster, omitted = omitted)
    }
  ))
}

# Names the coefficients. `columns` and `assign` describe the columns of `model$x`.
name_coefficients <- function(model, columns, assign, term_labels, intercept) {
  if (is_matched(model)) {
    intercept <- FALSE
  } else if (!intercept && length(columns) == 0L) {
    abort("The model has neither an intercept nor a predictor.")
  }
  if (!identical(columns, term_labels)) {
    own <- term_labels[assign]
    derived <- columns != own
    clashing <- derived & columns %in% c(term_labels, columns[duplicated(columns)], model$clashes)
    if (any(clashing)) {
      # Level 1 of `X2` is `X2[1]` beside a variable `X21`, and stays so if that is dropped.
      model$clashes <- union(model$clashes, columns[clashing])
      rest <- ifelse(startsWith(columns, own), substring(columns, nchar(own) + 1L), columns)
      columns[clashing] <- paste0(own, "[", rest, "]")[clashing]
    }
  }
  names <- c(if (intercept) "(Intercept)", columns)
  c(model, list(
    intercept = intercept,
    names = if (anyDuplicated.default(names)) make.unique(names) else names,
    assign = c(if (intercept) 0L, assign),
    term_labels = term_labels
  ))
}

# The same rows and outcome with only the terms at positions `keep` of `model$term_labels`,
# coded as a fresh fit of that smaller model would code them.
keep_terms <- function(model, keep) {
  keep <- sort(keep)
  if (!is.null(model$terms)) {
    return(with_terms(model, model$term_labels[keep]))
  }
  if (is.null(model$blueprint)) {
    model$x <- model$x[, keep, drop = FALSE]
    labels <- model$term_labels[keep]
    return(name_coefficients(
      forget_columns(model), labels, seq_along(keep), labels, model$intercept
    ))
  }
  expand_model(
    forget_columns(model), model$variables[keep], NULL, model$intercept,
    model$blueprint$contrasts[names(model$blueprint$contrasts) %in% model$term_labels[keep]]
  )
}

forget_columns <- function(model) {
  model[c("intercept", "names", "assign", "term_labels", "blueprint", "variables")] <- NULL
  model
}

# The model matrix with its intercept column: a base matrix, or a dgCMatrix if `x` is one.
design_matrix <- function(model, x = model$x, n = length(model$trials)) {
  if (is.list(x)) {
    x <- vapply(c(if (model$intercept) list(rep(1, n)), x), as.double, numeric(n))
    dim(x) <- c(n, length(model$names))
  } else if (model$intercept) {
    x <- with_ones(x)
  }
  if (isS4(x)) x@Dimnames <- list(NULL, model$names) else dimnames(x) <- list(NULL, model$names)
  x
}

with_ones <- function(x) {
  if (!isS4(x)) {
    return(cbind(rep(1, nrow(x)), x))
  }
  n <- x@Dim[1L]
  sparse_columns(c(seq_len(n) - 1L, x@i), c(0L, x@p + n), c(rep(1, n), x@x), size = x@Dim + 0:1)
}

# The model matrix as a base matrix.
dense_design <- function(model, x = model$x, n = length(model$trials)) {
  design_matrix(model, if (isS4(x)) as.matrix(x) else x, n)
}
