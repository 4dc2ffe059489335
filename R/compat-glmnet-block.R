# A block holds `rows`, the predictors that are ever not 0, and a dense matrix of `values`: the
# intercept and those slopes, by penalties. `changes` are arguments of `glmnet()`.
glmnet_coefficients <- function(fit, s, exact, gamma, changes = list()) {
  check_number(gamma, "gamma", 0, 1)
  if (gamma < 1 && is.null(fit$relaxed)) abort("`gamma` needs a fit with `relax = TRUE`.")
  labels <- if (is.null(s)) names(fit$a0) else names(s)
  if (!is.null(s) && (!is.numeric(s) || length(s) == 0L || anyNA(s) || any(s < 0))) {
    abort("`s` must hold penalties that are not negative, not ", describe(s), ".")
  }
  if (!exact && length(changes) > 0L) refuse_idle_changes(fit, changes)
  if (exact && length(s) + length(changes) > 0L) {
    s <- s %||% fit$lambda
    fit <- solve_glmnet_at(fit, s, changes)
  } else if (is.null(s)) {
    s <- fit$lambda
  } else {
    warn_beyond_path(fit, s)
  }
  rows <- which(tabulate(fit$beta@i + 1L, fit$beta@Dim[1L]) > 0L)
  values <- interpolate_path(fit, rows, s)
  if (gamma < 1 && length(fit$relaxed$lambda) > 0L) {
    gamma <- max(gamma, 1e-5)
    values <- gamma * values + (1 - gamma) * interpolate_path(fit$relaxed, rows, s)
  }
  dimnames(values) <- list(NULL, if (is.null(labels)) paste0("s=", format(s)) else labels)
  list(rows = rows, values = values)
}

# Scripts pass the fit's own data whether or not `exact` is on. Nothing else would be used.
refuse_idle_changes <- function(fit, changes) {
  changes <- name_glmnet_arguments(changes)
  others <- setdiff(names(changes), data_arguments)
  if (length(others) > 0L) {
    abort(
      quote_names(others), " would have no effect without `exact = TRUE`.",
      if ("lambda" %in% others) " Give the penalty as `s`."
    )
  }
  glmnet_data_of(fit, changes)
}

solve_glmnet_at <- function(fit, s, changes) {
  changes <- name_glmnet_arguments(changes)
  if (!is.null(changes[["lambda"]])) abort("Give the penalty as `s`, not as `lambda`.")
  changes$lambda <- unique(check_lambda(s))
  job <- glmnet_job_of(fit, changes, allows_other_data = TRUE)
  columns <- fit$beta@Dimnames[[1L]]
  is_moved <- any(columns %in% job$columns) && !identical(columns, job$columns)
  if (length(job$columns) != length(columns) || is_moved) {
    abort("`x` must have the columns of the fit, in their order. For others, call `glmnet()`.")
  }
  if (!fit$offset && !is.null(job$model$offset)) abort("`offset` needs a fit that had one.")
  job$recipe[c("exact", "pmax")] <- list(TRUE, length(job$columns))
  result <- call_rust(rust_glmnet, job$model, job$recipe)
  refuse_unbounded(job, result$path$unbounded)
  exact <- glmnet_path(result$path, result, job, fit$call)
  if (!is.null(result$relaxed)) exact$relaxed <- glmnet_path(result$relaxed, result, job, fit$call)
  exact
}

warn_beyond_path <- function(fit, s) {
  ends <- range(fit$lambda)
  # Nothing changes above a point without penalised slopes. The margin allows for printed digits.
  is_top_final <- is.null(fit$rarelogit$recipe$lambda) || fit$df[1L] == 0L
  beyond <- s < 0.999 * ends[1L] | (s > 1.001 * ends[2L] & !is_top_final)
  if (any(beyond)) {
    warn(
      "`s` = ", list_values(signif(s[beyond], 4L)), " lies outside the path (",
      paste(signif(ends, 4L), collapse = " to "), "), so its nearest end is used. ",
      "`exact = TRUE` solves at `s`, as does `logit_enet(lambda = )`.",
      kind = "edge"
    )
  }
}

interpolate_path <- function(fit, rows, s) {
  lambda <- fit$lambda
  beta <- fit$beta
  path <- matrix(0, length(rows) + 1L, length(lambda))
  path[1L, ] <- fit$a0
  points <- rep.int(seq_along(lambda), beta@p[-1L] - beta@p[-length(beta@p)])
  path[cbind(match(beta@i + 1L, rows) + 1L, points)] <- beta@x
  if (identical(s, lambda)) {
    return(path)
  }
  rust_value(rust_glmnet_interpolate(path, lambda, as.double(s)))
}

# The intercept is stored even when it is 0, since scripts take `@i[-1]` for the slopes.
sparse_block <- function(block, names) {
  stored <- block$values != 0
  stored[1L, ] <- TRUE
  sparse_columns(
    c(0L, block$rows)[row(stored)[stored]], c(0L, cumsum(as.integer(colSums(stored)))),
    block$values[stored], list(names, colnames(stored))
  )
}

glmnet_link <- function(fit, block, newx, offset) {
  if (fit$offset && is.null(offset)) {
    abort("The model was fitted with an offset. Give the one for `newx` as `newoffset`.")
  }
  if (!is.null(offset)) {
    # The original fits the first of two columns, yet predicts with the second.
    offset <- offset_column(offset, 2L - isTRUE(fit$rarelogit$has_offset_matrix), "newoffset")
    if (!fit$offset && !all(offset %in% 0)) abort("`newoffset` needs a fit with an offset.")
  }
  columns <- fit$beta@Dimnames[[1L]]
  is_one_row <- is.atomic(newx) && is.null(dim(newx)) && length(columns) > 1L
  x <- glmnet_matrix(if (is_one_row) t(newx) else newx, "newx")
  suspects <- non_finite_columns(x)
  if (length(suspects) > 0L) refuse_infinite(rows_where(x, suspects, is.infinite))
  positions <- match_newx(columns, x)[block$rows]
  used <- if (identical(positions, seq_len(ncol(x)))) x else x[, positions, drop = FALSE]
  link <- as.matrix(with_ones(used) %*% block$values)
  if (fit$offset) {
    if (length(offset) != 1L) check_per_row(offset, nrow(x), "newoffset")
    link <- link + offset
  }
  dimnames(link) <- list(dimnames(x)[[1L]], colnames(block$values))
  link
}

# The position in `newx` of each of the fit's columns.
match_newx <- function(columns, newx) {
  have <- dimnames(newx)[[2L]]
  named <- !is.na(columns) & nzchar(columns)
  if (identical(have, columns) || !any(columns[named] %in% have)) {
    if (ncol(newx) != length(columns)) {
      abort("`newx` has ", ncol(newx), " columns, but the model has ", length(columns), ".")
    }
    return(seq_along(columns))
  }
  positions <- match(make.unique(columns), make.unique(have))
  if (anyNA(positions)) {
    abort(
      "`newx` has no column ", quote_names(columns[is.na(positions)]),
      ". Use `unname(newx)` to match its columns by position."
    )
  }
  positions
}
