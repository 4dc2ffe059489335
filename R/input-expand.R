# Cleaned variables become the columns that `model.matrix()` would make, with its names, but as a
# list in which plain variables are not copied.
#
# The blueprint records how, so that `newdata` is treated alike:
#   labels     per variable, the stem of its columns' names
#   terms      per term, the positions of its variables
#   indicators per term, which of those variables get a column for every level; NULL for none
#   xlevels    levels of the factors, by variable
#   contrasts  by variable, a contrast matrix or "contr.treatment"
#   suffix     what follows the name of a logical variable that is used as it is

expand_model <- function(model, variables, terms, intercept, contrasts) {
  kinds <- variable_kinds(variables)
  xlevels <- variables[kinds == "factor"]
  if (length(xlevels) > 0L) {
    variables[kinds == "factor"] <- Map(drop_levels, xlevels, names(xlevels))
    xlevels <- lapply(variables[kinds == "factor"], levels)
  }
  # Each matched set has an intercept of its own.
  layout <- term_layout(variables, terms, intercept || is_matched(model), kinds)
  blueprint <- c(layout, list(xlevels = xlevels))
  blueprint$contrasts <- choose_contrasts(variables, blueprint, contrasts, kinds)
  columns <- expand_variables(variables, blueprint, kinds = kinds)
  model$x <- columns$x
  model <- c(model, list(variables = variables, blueprint = blueprint))
  term_labels <- if (is.null(terms)) names(variables) else attr(terms, "term.labels")
  name_coefficients(model, columns$names, columns$assign, term_labels, intercept)
}

drop_levels <- function(value, name) {
  if (all(tabulate(value, nlevels(value)) > 0L)) {
    return(value)
  }
  if (!is.null(attr(value, "contrasts"))) {
    warn("The contrasts of `", name, "` were dropped, since it has unused levels.")
  }
  droplevels(value)
}

# `terms` is NULL for a data frame given as `x`: each column is then a term, and logicals are 0/1.
term_layout <- function(variables, terms, intercept, kinds) {
  pattern <- attr(terms, "factors")
  if (length(pattern) == 0L) {
    layout <- list(labels = names(variables), terms = as.list(seq_along(variables)), suffix = "")
  } else {
    predictors <- -c(1L, attr(terms, "offset"))
    layout <- list(labels = dimnames(pattern)[[1L]][predictors], suffix = "TRUE")
    if (all(attr(terms, "order") == 1L)) {
      layout$terms <- as.vector(match(dimnames(pattern)[[2L]], layout$labels), "list")
    } else {
      pattern <- pattern[predictors, , drop = FALSE]
      each <- seq_len(ncol(pattern))
      layout$terms <- lapply(each, function(j) unname(which(pattern[, j] > 0L)))
      layout$indicators <- lapply(each, function(j) unname(pattern[layout$terms[[j]], j] == 2L))
    }
  }
  if (intercept) {
    return(layout)
  }
  free_first_factor(layout, kinds == "factor" | (kinds == "flag" & nzchar(layout$suffix)))
}

# Without an intercept, the first factor keeps all its levels.
free_first_factor <- function(layout, categorical) {
  first <- Position(function(term) any(categorical[term]), layout$terms)
  if (!is.na(first)) {
    if (is.null(layout$indicators)) layout$indicators <- lapply(lengths(layout$terms), logical)
    layout$indicators[[first]][which.max(categorical[layout$terms[[first]]])] <- TRUE
  }
  layout
}

# Whether a variable is coded by its levels.
is_categorical <- function(value, blueprint) {
  is.factor(value) || (is.logical(value) && !is.matrix(value) && nzchar(blueprint$suffix))
}

choose_contrasts <- function(variables, blueprint, requested, kinds) {
  defaults <- as.character(getOption("contrasts", c("contr.treatment", "contr.poly")))
  coded <- kinds == "factor"
  # Under treatment coding a logical variable is its own column, and needs no contrasts.
  if (nzchar(blueprint$suffix) && defaults[1L] != "contr.treatment") {
    coded <- coded | kinds == "flag"
  }
  if (length(requested) > 0L) {
    known <- names(variables)[kinds %in% c("factor", "flag")]
    if (!is.list(requested) || is.null(names(requested)) || !all(names(requested) %in% known)) {
      abort(sprintf(
        "`contrasts` must be a list named by factors of the model (%s).", quote_names(known)
      ))
    }
    coded <- coded | names(variables) %in% names(requested)
  }
  if (!any(coded)) {
    return(NULL)
  }
  Map(
    function(value, name) {
      choice <- requested[[name]]
      if (is.null(choice)) choice <- attr(value, "contrasts")
      if (is.null(choice)) choice <- defaults[1L + is.ordered(value)]
      contrast_matrix(value, choice, name)
    },
    variables[coded], names(variables)[coded]
  )
}

contrast_matrix <- function(value, choice, name) {
  if (identical(choice, "contr.treatment") || nlevels(value) == 1L) {
    return("contr.treatment")
  }
  levels <- category_levels(value)
  prototype <- factor(levels, levels, exclude = NULL)
  rephrase_errors(
    {
      stats::contrasts(prototype, if (is.matrix(choice)) ncol(choice)) <- choice
      stats::contrasts(prototype)
    },
    sprintf("apply the contrasts of %s", quote_names(name))
  )
}

category_levels <- function(value) if (is.logical(value)) c("FALSE", "TRUE") else levels(value)

# Returns `x`, its column `names`, and `assign`, the term of each column. `x` is a list of columns,
# or a dgCMatrix if factors with many levels would fill more than `dense_cells` mostly with zeros.
expand_variables <- function(variables, blueprint, dense_cells = 2e7,
                             kinds = variable_kinds(variables)) {
  terms <- blueprint$terms
  first <- if (is.null(blueprint$indicators)) as.integer(terms) else vapply(terms, `[`, 0L, 1L)
  as_is <- kinds != "matrix"
  if (length(blueprint$contrasts) > 0L) {
    as_is <- as_is & !names(variables) %in% names(blueprint$contrasts)
  }
  direct <- as_is[first]
  if (!is.null(blueprint$indicators)) {
    direct <- direct & vapply(blueprint$indicators, identical, NA, FALSE)
  }
  x <- variables[first]
  names <- as.character(blueprint$labels[first])
  flags <- kinds[first] == "flag"
  if (any(flags)) names[flags] <- paste0(names[flags], blueprint$suffix)
  if (all(direct)) {
    names(x) <- NULL
    return(list(x = x, names = names, assign = seq_along(terms)))
  }

  cells <- expanded_cells(variables, terms[!direct])
  if (cells > dense_cells && any(lengths(blueprint$xlevels) > 20L)) {
    return(expand_sparsely(variables, blueprint))
  }
  names(x) <- names
  blocks <- lapply(seq_along(terms), function(j) {
    if (direct[j]) x[j] else term_columns(variables, blueprint, j)
  })
  x <- unlist(blocks, recursive = FALSE)
  list(x = unname(x), names = names(x), assign = rep(seq_along(terms), lengths(blocks)))
}

# Makes only the cells that are not 0. The names come from an expansion of no rows.
expand_sparsely <- function(variables, blueprint) {
  result <- expand_variables(take_rows(variables, 0L), blueprint)
  parts <- lapply(seq_along(blueprint$terms), term_slots, variables, blueprint)
  slot <- function(name) unlist(lapply(parts, `[[`, name))
  size <- c(NROW(variables[[1L]]), length(result$names))
  result$x <- sparse_columns(slot("i"), c(0L, cumsum(slot("counts"))), slot("x"), size = size)
  result
}

# Each variable multiplies a row's cells by one row of a `table`: its level's codes, or its own
# values. Cells are rows `i`, columns `j` from 0, and values `x`. A missing value makes the row NA.
term_slots <- function(term, variables, blueprint) {
  own <- variables[blueprint$terms[[term]]]
  is_known <- stats::complete.cases(own)
  i <- which(is_known)
  cells <- list(i = i, j = integer(length(i)), x = rep(1, length(i)))
  width <- 1L
  for (k in seq_along(own)) {
    value <- own[[k]]
    by_level <- is_categorical(value, blueprint)
    rows <- if (by_level) as.integer(value)[cells$i] + is.logical(value) else cells$i
    coding <- if (by_level) blueprint$contrasts[[names(own)[k]]] else value
    indicators <- isTRUE(blueprint$indicators[[term]][k])
    if (by_level && (indicators || !is.matrix(coding))) {
      kept <- kept_levels(length(category_levels(value)), indicators)
      table <- list(i = kept, j = kept - kept[1L], x = rep(1, length(kept)), width = length(kept))
    } else {
      values <- t(coding)
      at <- which(values != 0) - 1L
      count <- nrow(values)
      table <- list(i = at %/% count + 1L, j = at %% count, x = values[at + 1L], width = count)
    }
    counts <- tabulate(table$i, max(rows, 1L))
    picks <- sequence(counts[rows], (cumsum(counts) - counts + 1L)[rows])
    cells <- lapply(cells, rep.int, counts[rows])
    cells[c("j", "x")] <- list(cells$j + width * table$j[picks], cells$x * table$x[picks])
    width <- width * table$width
  }
  gaps <- rep(which(!is_known), each = width)
  cells <- Map(c, cells, list(gaps, rep_len(seq_len(width) - 1L, length(gaps)), gaps * NA))
  sorted <- order(cells$j, cells$i)
  list(i = cells$i[sorted] - 1L, x = cells$x[sorted], counts = tabulate(cells$j + 1L, width))
}

term_columns <- function(variables, blueprint, term) {
  positions <- blueprint$terms[[term]]
  indicators <- blueprint$indicators[[term]]
  blocks <- lapply(seq_along(positions), function(k) {
    i <- positions[k]
    value <- variables[[i]]
    columns <- if (is_categorical(value, blueprint)) {
      category_columns(value, blueprint$contrasts[[names(variables)[i]]], isTRUE(indicators[k]))
    } else {
      numeric_columns(value)
    }
    names(columns) <- paste0(blueprint$labels[i], names(columns))
    columns
  })
  Reduce(interact, blocks)
}

category_columns <- function(value, contrast, indicators) {
  levels <- category_levels(value)
  codes <- as.integer(value) + is.logical(value)
  if (is.matrix(contrast) && !indicators) {
    columns <- numeric_columns(contrast, name_single = TRUE)
    return(lapply(columns, function(column) column[codes]))
  }
  kept <- kept_levels(length(levels), indicators)
  stats::setNames(lapply(kept, `==`, codes), levels[kept])
}

# A factor with one level gives a constant column, which is then reported as not estimable.
kept_levels <- function(count, indicators) (1L + (!indicators && count > 1L)):count

numeric_columns <- function(value, name_single = FALSE) {
  if (!is.matrix(value)) {
    return(list(value))
  }
  columns <- lapply(seq_len(ncol(value)), function(j) as.double(value[, j]))
  if (ncol(value) > 1L || name_single) {
    names(columns) <- if (is.null(colnames(value))) seq_along(columns) else colnames(value)
  }
  columns
}

interact <- function(left, right) {
  i <- rep(seq_along(left), length(right))
  j <- rep(seq_along(right), each = length(left))
  multiply <- function(a, b) if (is.logical(a) && is.logical(b)) a & b else as.double(a) * b
  stats::setNames(Map(multiply, left[i], right[j]), paste0(names(left)[i], ":", names(right)[j]))
}
