# The exposures of a scan, as columns on the rows of its model.

# `x` for Rust, with `names`, the exposed `levels` of factors, and the positions of the factors that
# are `unusable`. `data` is what the model's rows came from.
exposure_columns <- function(exposures, exposed, model, data) {
  if (!is.data.frame(exposures)) exposures <- as_predictor_matrix(exposures, "exposures")
  if (ncol(exposures) == 0L) abort("`exposures` has no columns.")
  rows <- matching_rows(given_row_names(exposures), data)
  if (is.null(rows) && nrow(exposures) != model$n_given) {
    abort("`exposures` has ", nrow(exposures), " rows, but the data have ", model$n_given, ".")
  }
  columns <- list(x = exposures)
  if (is.data.frame(exposures)) columns <- frame_exposures(exposures, exposed)
  if (!is.null(exposed) && is.null(columns$levels)) {
    abort("`exposed` applies to text and factors, and no exposure is either.")
  }
  columns$names <- column_names(columns$x)
  if (!is.null(model$rows)) rows <- if (is.null(rows)) model$rows else rows[model$rows]
  if (!is.null(rows)) columns$x <- take_rows(columns$x, rows)
  columns
}

# NULL for the numbers that a data frame has by default.
given_row_names <- function(x) {
  if (!is.data.frame(x)) rownames(x) else if (.row_names_info(x) > 0L) attr(x, "row.names")
}

# For each row of `data`, its position among `names`; NULL if rows go by position.
matching_rows <- function(names, data) {
  if (is.null(names)) {
    return(NULL)
  }
  own <- given_row_names(data)
  if (identical(as.character(own), as.character(names))) {
    return(NULL)
  }
  rows <- match(own, names)
  # Numbers that subsetting left behind name nobody, unless the exposures use them too.
  if (!is.character(own) && all(is.na(rows))) {
    return(refuse_other_order(names, data))
  }
  if (anyNA(rows) || anyDuplicated(names) || anyDuplicated(own)) {
    abort(
      "The row names of `exposures` do not match those of `data` one to one",
      if (anyNA(rows)) paste0(": it lacks ", list_values(own[is.na(rows)], 3L)),
      ". If the rows are in the same order, remove the names."
    )
  }
  rows
}

refuse_other_order <- function(names, data) {
  names <- as.character(names)
  columns <- c(if (is.list(data)) as.list(data), list("row numbers" = seq_along(names)))
  columns <- Filter(function(column) {
    is.atomic(column) && length(column) == length(names) && as.character(column[1L]) %in% names
  }, columns)
  columns <- Filter(function(column) setequal(column, names), lapply(columns, as.character))
  if (length(columns) > 0L && !any(vapply(columns, identical, NA, names))) {
    abort(
      "The row names of `exposures` are the ", quote_names(names(columns)[1L]), " of `data` in ",
      "another order. Put the rows in the same order, or give `data` these as its row names."
    )
  }
  NULL
}

frame_exposures <- function(frame, exposed) {
  x <- frame_columns(frame)
  x <- Map(plain_variable, x, names(x))
  blocks <- names(x)[vapply(x, NCOL, 0L) != 1L]
  if (length(blocks) > 0L) {
    abort("Each exposure must be one column, unlike ", quote_names(blocks), ".")
  }
  categorical <- which(vapply(x, function(value) is.factor(value) || is.character(value), NA))
  if (length(categorical) == 0L) {
    return(list(x = lapply(x, drop)))
  }
  values <- lapply(x[categorical], function(value) levels(factor(value)))
  check_exposed(exposed, values)
  levels <- rep(NA_character_, length(x))
  for (j in categorical[lengths(values) == 2L]) {
    name <- names(x)[j]
    choice <- if (is.null(names(exposed))) intersect(exposed, values[[name]]) else exposed[name]
    choice <- choice[!is.na(choice)]
    levels[j] <- yes_value(x[[j]], if (length(choice) > 0L) choice, name, "exposed")
  }
  # A column without two values is constant here, and the scan leaves it out.
  x[categorical] <- Map(
    function(value, level) if (is.na(level)) ifelse(is.na(value), NA, FALSE) else value == level,
    x[categorical], levels[categorical]
  )
  list(x = lapply(x, drop), unusable = categorical[lengths(values) > 2L], levels = levels)
}

check_exposed <- function(exposed, values) {
  if (!is.null(exposed) && (!is.atomic(exposed) || anyNA(exposed))) {
    abort("`exposed` must be a vector of values, not ", describe(exposed), ".")
  }
  unused <- if (is.null(names(exposed))) {
    setdiff(exposed, unlist(values))
  } else {
    setdiff(names(exposed), names(values))
  }
  if (length(unused) > 0L) {
    abort("`exposed` has ", list_values(unused), ", which fits no text or factor exposure.")
  }
}
