# The variables of a model as a reader knows them: their labels, their levels, and their curves.

# The user's `labels`, completed by the "label" attributes of the columns.
column_labels <- function(model, labels = NULL) {
  if (!is.null(labels)) {
    if (!is.character(labels) || is.null(names(labels)) || anyNA(labels)) {
      abort("`labels` must be a named character vector, as in `c(lwt = \"Weight\")`.")
    }
    known <- c(names(model$data), names(model$variables), model$term_labels)
    unknown <- setdiff(names(labels), known)
    if (length(unknown) > 0L) {
      abort("`labels` names ", quote_names(unknown), ", which the model does not have.")
    }
  }
  found <- lapply(input_columns(model), attr, "label", exact = TRUE)
  c(labels, unlist(Filter(function(label) rlang::is_string(label) && nzchar(label), found)))
}

input_columns <- function(model) as.list(model$data %||% model$variables)

# Per variable of the model, its expression.
variable_code <- function(model) {
  if (is.null(model$terms)) {
    return(lapply(names(model$variables), as.symbol))
  }
  code <- as.list(attr(model$terms, "variables"))[-1L]
  code[match(names(model$variables), variable_names(model$terms))]
}

# Per variable of the model, the columns of the data that it is made from.
variable_inputs <- function(model) {
  columns <- names(input_columns(model))
  Map(function(code, name) {
    inputs <- if (is.call(code)) intersect(all.vars(code), columns)
    if (length(inputs) > 0L) sort(inputs) else name
  }, variable_code(model), names(model$variables))
}

# Per variable, 0 or the position of the first variable of its curve. A curve is a basis such as
# `ns(x, 3)`, or several numeric variables made from one column, such as `x + I(x^2)`.
curve_groups <- function(model) {
  inputs <- variable_inputs(model)
  groups <- match(inputs, inputs)
  is_curve <- function(own) {
    sources <- as.list(model$data)[inputs[[own[1L]]]]
    values <- Filter(function(value) is.numeric(value) && !is_binary(value), model$variables[own])
    any(grepl("\\b(ns|bs|poly|rcs)\\(", names(values))) ||
      any(vapply(sources, inherits, NA, c("basis", "poly"))) ||
      sum(vapply(values, NCOL, 0L)) > sum(vapply(sources, NCOL, 0L))
  }
  is_simple <- vapply(variable_code(model), is.symbol, NA) & !vapply(model$variables, is.matrix, NA)
  suspects <- if (!is.null(model$terms)) unique(groups[!is_simple])
  groups * (groups %in% Filter(function(group) is_curve(which(groups == group)), suspects))
}

# The variable at `position`, as a list of
#   type       "factor", "contrast" (a factor not coded against a reference), "binary", "number" or
#              "curve"
#   label      its name in a table
#   words      per level or column, its name in a table
#   levels     per column of the model, its position in `words`
#   reference  the position of the reference level, if any
#   codes      per observation, the position of its level
#   stem, suffixes  the parts of its coefficients' names
describe_predictor <- function(position, code, model, labels, curves) {
  name <- names(model$variables)[position]
  value <- model$variables[[position]]
  part <- list(
    type = "number", label = predictor_label(code, name, labels), words = "", levels = 1L,
    stem = model$blueprint$labels[position], shows_level = TRUE, has_reference_row = FALSE
  )
  column <- recoded_column(code)
  source <- if (is.symbol(column)) input_columns(model)[[as.character(column)]]
  contrast <- model$blueprint$contrasts[[name]]
  if (curves[position] > 0L) {
    inputs <- variable_inputs(model)[[position]]
    part[c("type", "label")] <- list("curve", toString(replace_known(inputs, labels)))
  } else if (is.matrix(value)) {
    part$words <- names(numeric_columns(value)) %||% ""
    part$levels <- seq_along(part$words)
  } else if (is_categorical(value, model$blueprint)) {
    part <- c(describe_levels(value, contrast, source), part)
  } else if (is_binary(value)) {
    words <- value_words(c("0", "1"), source)
    part <- c(list(
      type = "binary", words = words, levels = 2L, reference = 1L, codes = value + 1L,
      shows_level = words[2L] != "1"
    ), part)
  }
  part[!duplicated(names(part))]
}

describe_levels <- function(value, contrast, source) {
  levels <- category_levels(value)
  words <- value_words(levels, source)
  part <- list(codes = as.integer(value) + is.logical(value), suffixes = levels)
  order <- match(compared_levels(value, contrast), levels)
  if (length(order) == 0L) {
    columns <- names(numeric_columns(contrast, name_single = TRUE))
    return(c(part, list(
      type = "contrast", words = columns, levels = seq_along(columns), level_words = words
    )))
  }
  c(part, list(
    type = "factor", words = words, levels = if (length(order) > 1L) order[-1L] else order,
    reference = order[1L], has_reference_row = !is.null(contrast) && length(order) > 1L
  ))
}

# The reference level and then that of each column, or NULL if the contrasts are not of that kind.
compared_levels <- function(variable, contrast) {
  levels <- category_levels(variable)
  if (!is.matrix(contrast)) {
    return(levels)
  }
  is_plain <- all(contrast %in% 0:1) && all(colSums(contrast) == 1) && all(rowSums(contrast) <= 1)
  if (is_plain && ncol(contrast) == length(levels) - 1L) {
    levels[c(which(rowSums(contrast) == 0), row(contrast)[contrast == 1])]
  }
}

# The value labels of a column from SPSS or Stata, where it has them.
value_words <- function(values, source) {
  known <- attr(source, "labels", exact = TRUE)
  if (is.null(names(known))) values else replace_known(values, stats::setNames(names(known), known))
}

# `x` for `factor(x)` and its like, which keep the column's meaning.
recoded_column <- function(code) {
  wrappers <- c("factor", "as.factor", "as_factor", "ordered", "relevel")
  while (is.call(code) && called_name(code) %in% wrappers) code <- code[[2L]]
  code
}

# `log(lwt)` becomes "log(Weight)", and `factor(race)` "Race".
predictor_label <- function(code, name, labels) {
  if (name %in% names(labels)) {
    return(labels[[name]])
  }
  known <- labels[names(labels) %in% all.vars(code) & !duplicated(names(labels))]
  if (length(known) > 0L) {
    code <- do.call(substitute, list(recoded_column(code), lapply(known, as.symbol)))
    name <- deparse1(code, backtick = FALSE)
  }
  without_backticks(name)
}

without_backticks <- function(text) gsub("`", "", text, fixed = TRUE)
