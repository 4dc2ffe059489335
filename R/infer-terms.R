# Terms of a model, as tests and selection refer to them.

# Positions among the coefficients, from names or positions.
coefficient_positions <- function(model, parm, argument = "parm") {
  all <- seq_along(model$names)
  if (is.null(parm)) {
    return(all)
  }
  if (is.character(parm)) {
    find <- function(name) {
      position <- match(name, model$names)
      # In fits from version 0.1.0, a factor's column can have the name of another term.
      if (!is.na(position) && (model$assign[position] == 0L || !name %in% model$term_labels)) {
        return(position)
      }
      named_columns(model, name, argument)[[1L]] + model$intercept
    }
    return(as.integer(unlist(lapply(parm, find))))
  }
  if (is.numeric(parm) && (all(parm %in% all) || all(-parm %in% all))) {
    return(all[parm])
  }
  abort("`", argument, "` must hold names of coefficients, or positions from 1 to ", max(all), ".")
}

# Positions among the term labels, from names, a formula or column positions.
term_positions <- function(model, selection, argument) {
  if (inherits(selection, "formula") && !is.null(model$terms)) {
    selection <- updated_labels(model, selection, argument)
  }
  columns <- predictor_columns(model, selection, argument)
  unique(model$assign[columns + model$intercept])
}

# Positions among the predictor columns, from names, a one-sided formula, positions or flags.
predictor_columns <- function(model, selection, argument) {
  count <- length(model$names) - model$intercept
  if (inherits(selection, "formula")) {
    terms <- rephrase_errors(stats::terms(selection), paste("read", quote_names(argument)))
    selection <- attr(terms, "term.labels")
  }
  if (is.character(selection)) {
    selection <- unlist(named_columns(model, selection, argument))
  } else if (is.logical(selection) && length(selection) == count && !anyNA(selection)) {
    selection <- which(selection)
  }
  if (!is.null(selection) && !(is.numeric(selection) && all(selection %in% seq_len(count)))) {
    abort("`", argument, "` must name terms, or give column positions from 1 to ", count, ".")
  }
  sort(unique(as.integer(selection)))
}

# For each name of a term or column, its positions among the predictor columns. Backticks and the
# order within an interaction are optional.
named_columns <- function(model, names, argument) {
  slopes <- model$assign > 0L
  known <- c(model$term_labels, model$names[slopes])
  positions <- match(names, known)
  for (loosely in list(without_backticks, function(labels) unordered(without_backticks(labels)))) {
    open <- is.na(positions)
    if (any(open)) positions[open] <- match(loosely(names[open]), loosely(known))
  }
  if (anyNA(positions)) {
    abort(
      "`", argument, "` names ", quote_names(names[is.na(positions)]),
      ", which the model does not have. Its terms are ", quote_names(model$term_labels), "."
    )
  }
  c(columns_by_term(model), seq_len(sum(slopes)))[positions]
}

# Spells `b:a` as `a:b`.
unordered <- function(labels) {
  parts <- strsplit(as.character(labels), ":", fixed = TRUE)
  vapply(parts, function(part) paste(sort(part), collapse = ":"), "")
}

# For each term, its positions among the predictor columns.
columns_by_term <- function(model) {
  assign <- model$assign[model$assign > 0L]
  unname(split(seq_along(assign), factor(assign, seq_along(model$term_labels))))
}

updated_labels <- function(model, change, argument) {
  rephrase_errors(
    labels(stats::terms(stats::update(stats::formula(model$terms), change))),
    paste("read", quote_names(argument))
  )
}

# For each term, the lower-order terms that it contains.
term_margins <- function(model) {
  orders <- attr(model$terms, "order")
  margins <- rep(list(integer()), length(model$term_labels))
  for (term in which(orders > 1L)) {
    uses <- attr(model$terms, "factors") > 0L
    margins[[term]] <- unname(which(colSums(uses & !uses[, term]) == 0L & orders < orders[term]))
  }
  margins
}

# Where the terms of `model` stand in a wider model, which may spell `a:b` as `b:a`.
own_terms <- function(wider, model) term_positions(wider, model$term_labels, "fit")

# The model with the terms of `scope` added, on the same rows.
widen_model <- function(model, scope) {
  if (is.null(model$terms)) {
    abort("Terms can be added only to a fit from a formula, since `x` has no other columns.")
  }
  wider <- with_terms(model, union(model$term_labels, scope_labels(model, scope)))
  if (length(wider$term_labels) == length(model$term_labels)) {
    abort("`scope` has no term that the fit lacks.")
  }
  wider
}

scope_labels <- function(model, scope) {
  if (inherits(scope, "rarelogit_fit")) scope <- stats::formula(stats::terms(scope))
  if (is.character(scope) && !anyNA(scope)) {
    odd <- scope != make.names(scope)
    is_column <- if (any(odd)) scope %in% c(names(model$data), names(original_data(model))) else odd
    scope[is_column] <- vapply(lapply(scope[is_column], as.symbol), deparse, "", backtick = TRUE)
    rephrase_errors(lapply(scope, str2lang), "read `scope`")
    return(scope)
  }
  if (!inherits(scope, "formula")) {
    abort("`scope` must be a formula or a character vector of terms, not ", describe(scope), ".")
  }
  if (length(model$study$specials) > 0L) {
    scope[[length(scope)]] <- split_specials(scope[[length(scope)]])$rest %||% 1
  }
  labels <- if (length(model$term_labels) > 0L || !"." %in% all.vars(scope[[length(scope)]])) {
    updated_labels(model, scope, "scope")
  }
  if (all(labels %in% model$term_labels)) {
    # A dot that would add nothing as the present terms stands for the columns of the data.
    formula <- stats::formula(model$terms)
    formula[[3L]] <- scope[[length(scope)]]
    data <- if ("." %in% all.vars(formula)) original_data(model) %||% refuse_lost_data(model, NULL)
    if (!is.environment(data)) labels <- labels(model_terms(formula, data))
  }
  labels
}
