# Size limits, set above real use so that a mistake is refused before it exhausts memory.
size_limits <- list(
  formula_columns = 10000L,
  expanded_cells = 2e9,
  lambdas = 10000L,
  repeats = 1000L,
  steps = 1e6
)

# Factors and interactions can ask for far more cells than the data have. Returns a bound on
# their number, or refuses.
expanded_cells <- function(variables, terms) {
  width <- vapply(variables, function(value) max(nlevels(value), NCOL(value)), 0)
  columns <- vapply(terms, function(term) prod(width[term]), 0)
  n <- NROW(variables[[1L]])
  if (sum(columns) * n > size_limits$expanded_cells) {
    widest <- terms[[which.max(columns)]]
    abort(
      sprintf(
        "%s would expand to %s columns of %s rows; the limit is %s cells in all.",
        quote_names(paste(names(variables)[widest], collapse = ":")), format_count(max(columns)),
        format_count(n), format_count(size_limits$expanded_cells)
      ),
      " Give the predictors as a sparse matrix, for example from `Matrix::sparse.model.matrix()`.",
      kind = "size"
    )
  }
  sum(columns) * n
}
