# The argument `per` of `odds_ratios()`.

# The `units` of each slope, and the `steps` along curves: see `curve_step()`.
read_per <- function(model, per) {
  units <- rep(1, sum(model$assign > 0L))
  if (is.null(per)) {
    return(list(units = units))
  }
  if (!is.numeric(per) || is.null(names(per)) || !all(is.finite(per) & per > 0)) {
    abort("`per` must be a named vector of positive numbers, as in `c(age = 10)`.")
  }
  categorical <- intersect(names(per), names(model$blueprint$xlevels))
  if (length(categorical) > 0L) abort("`per` names the factor ", quote_names(categorical), ".")
  curves <- if (!is.null(model$terms)) curve_groups(model)
  steps <- list()
  for (name in names(per)) {
    position <- match(without_backticks(name), without_backticks(names(model$variables)))
    along <- if (any(curves > 0L)) which(curves > 0L & variable_inputs(model) %in% list(name))
    if (length(along) > 0L) {
      steps[[name]] <- curve_step(model, name, along, per[[name]])
      next
    }
    columns <- if (is.na(position)) {
      named_columns(model, name, "per")[[1L]]
    } else {
      variable_columns(model, position)
    }
    if (any(columns %in% variable_columns(model, which(curves > 0L), any = all))) {
      abort("`per` names `", name, "`, which is part of a curve. Name the curve's variable.")
    }
    units[columns] <- units[columns] * per[[name]]
  }
  list(units = units, steps = steps)
}

# The slopes of the terms of which `any`, or all, variables are at these positions.
variable_columns <- function(model, positions, any = base::any) {
  has <- vapply(model$blueprint$terms, function(term) any(term %in% positions), NA)
  which(model$assign %in% which(has)) - model$intercept
}

# The step from the median of the column `name`: its `level` in words, the `weights` of the slopes
# that give it, and the `term` that it belongs to.
curve_step <- function(model, name, positions, size) {
  values <- decode(model$data[[name]])
  columns <- variable_columns(model, positions, any = all)
  if (!is.numeric(values) || is.matrix(values) || length(columns) == 0L) {
    abort("`per` cannot be applied to the curve of `", name, "`. Use `compare_odds()`.")
  }
  rows <- model$rows %||% seq_along(values)
  from <- weighted_quantiles(values[rows], model$trials, 0.5)
  from <- round(from, 1L - floor(log10(size)))
  ends <- lapply(c(from + size, from), function(value) stats::setNames(list(value), name))
  weights <- drop(row_differences(model, list2DF(ends[[1L]]), list2DF(ends[[2L]])))
  list(
    level = paste(format(from + size, digits = 10L), "vs", format(from, digits = 10L)),
    weights = replace(weights, -columns, 0), term = model$assign[columns[1L] + model$intercept]
  )
}

# Adds a row for each step after that of its curve. `step` is its position in `changes$steps`.
with_steps <- function(rows, blocks, changes) {
  rows$step <- rep(NA_integer_, nrow(rows))
  for (i in seq_along(changes$steps)) {
    step <- changes$steps[[i]]
    at <- match(blocks[step$term], rows$block)
    rows <- rows[append(seq_len(nrow(rows)), at, at), ]
    rows[at + 1L, c("term", "level", "kind", "step")] <- list(
      paste(names(changes$steps)[i], step$level), step$level, "odds ratio", i
    )
  }
  rows
}
