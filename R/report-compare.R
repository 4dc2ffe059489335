#' Odds ratios between any rows
#'
#' Compares the odds of each row of `newdata` with those of a reference row. That gives the effect
#' of an exposure within strata, the joint effect of two exposures, and the dose-response curve of a
#' spline.
#'
#' Give only the columns that matter. A column that only one of `newdata` and `reference` has takes
#' the same value in both, so a reference without the stratum compares within each stratum. A column
#' that neither has is held fixed, and is needed only if it interacts with one that changes. Offsets
#' are left out.
#'
#' Each odds ratio gets the limits and test that a coefficient of the fit would get: see
#' [confint()][confint.rarelogit_fit]. They are for one comparison at a time, so a curve's band is
#' pointwise. Shrunken fits have estimates alone. In 1,000 simulated Firth fits with about 20
#' events, the 95% limits for two strata and two points of a curve each covered 95% to 99% of the
#' time (`tools/simulate-reports.R` in the sources).
#'
#' @inheritParams odds_ratios
#' @param newdata A data frame or named list of the rows to compare. For a fit to a matrix, it may
#'   be a matrix.
#' @param reference The same, with one row or as many as `newdata`; or a whole number: a row of
#'   `newdata`.
#' @param x A result of `compare_odds()`.
#' @return A data frame of class `rarelogit_odds_comparison`, with the columns of `newdata` and then
#'   `odds_ratio`, `conf.low`, `conf.high`, `p.value`, `method`, `penalty_only` and `log_p`, as in
#'   [odds_ratios()]. A row that equals its reference has an odds ratio and limits of 1. A row with
#'   a missing value, or that the data do not determine, has `NA`.
#'
#'   `format()` gives a data frame of text, and [plot()][plot.rarelogit_odds_comparison] draws a
#'   curve or a forest plot.
#' @family reporting
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))
#' fit <- logit_firth(low ~ race * smoke + splines::ns(lwt, 3), data = births)
#'
#' # Smoking within each race.
#' compare_odds(fit, data.frame(race = levels(births$race), smoke = 1), list(smoke = 0))
#'
#' # The curve of the mother's weight, against 120 lb.
#' plot(compare_odds(fit, data.frame(lwt = seq(90, 200, 5)), list(lwt = 120)))
#' @export
compare_odds <- function(fit, newdata, reference = 1L, level = 0.95,
                         method = c("auto", "profile", "exact", "wald"), naive = FALSE,
                         labels = NULL) {
  fit <- as_reportable(fit)
  model <- fit$model
  method <- check_method(method)
  check_number(level, "level", 0, 1, open = TRUE)
  labels <- column_labels(model, labels)
  if (missing(newdata)) abort("`newdata` is missing. Give the rows to compare, as a data frame.")
  newdata <- as_rows(model, newdata, "newdata")
  reference <- reference_rows(model, reference, newdata)
  contrasts <- row_differences(model, newdata, reference)
  require_interacting(model, newdata, reference)
  each <- lapply(seq_len(nrow(contrasts)), function(row) contrasts[row, ])
  first <- match(each, each)
  wanted <- c("limits", if (may_test(fit, naive)) "tests")
  found <- infer_contrasts(fit, contrasts[unique(first), , drop = FALSE], level, method, wanted)
  results <- lapply(as_odds_ratios(found)[comparison_columns], `[`, match(first, unique(first)))
  columns <- as.list(newdata)
  names(columns) <- make.unique(c(comparison_columns, names(columns)))[-seq_along(results)]
  notes <- c(found$notes, comparison_notes(model, newdata, reference))
  structure(
    as_report(c(columns, results), "rarelogit_odds_comparison", fit, level, method, naive, notes),
    against = reference_words(model, newdata, reference, labels),
    labels = stats::setNames(replace_known(names(newdata), labels), names(columns))
  )
}

comparison_columns <- c(
  "odds_ratio", "conf.low", "conf.high", "p.value", "method", "penalty_only", "log_p"
)

as_rows <- function(model, rows, argument) {
  if (is.vector(rows) && !is.null(names(rows))) rows <- as.list(rows)
  action <- paste("read", quote_names(argument))
  if (is.null(model$blueprint) && !is.list(rows)) {
    x <- rephrase_errors(replay_matrix(model, rows)$x, action)
    rows <- stats::setNames(numeric_columns(as.matrix(x)), model$term_labels)
  }
  rows <- as_variable_source(rows, argument)
  if (!is.data.frame(rows)) rows <- rephrase_errors(data.frame(rows, check.names = FALSE), action)
  if (nrow(rows) == 0L) abort("`", argument, "` has no rows.")
  inputs <- predictor_inputs(model)
  if (!any(names(rows) %in% inputs)) {
    abort("`", argument, "` has none of the model's variables: ", quote_names(inputs), ".")
  }
  rows
}

reference_rows <- function(model, reference, newdata) {
  if (is.numeric(reference) && length(reference) == 1L && is.null(names(reference))) {
    check_number(reference, "reference", 1, nrow(newdata), whole = TRUE)
    return(newdata[reference, , drop = FALSE])
  }
  reference <- as_rows(model, reference, "reference")
  if (!nrow(reference) %in% c(1L, nrow(newdata))) {
    abort("`reference` must have one row, or as many as `newdata`, not ", nrow(reference), ".")
  }
  gaps <- intersect(names(Filter(anyNA, reference)), predictor_inputs(model))
  if (nrow(reference) == 1L && length(gaps) > 0L) {
    abort("`reference` has a missing value in ", quote_names(gaps), ".")
  }
  reference
}

predictor_inputs <- function(model) {
  if (is.null(model$blueprint)) model$term_labels else unique(unlist(variable_inputs(model)))
}

# Per row of `newdata`, its predictors less those of the reference: a base matrix.
row_differences <- function(model, newdata, reference) {
  n <- nrow(newdata)
  reference <- lapply(reference, take_rows, rep_len(seq_len(nrow(reference)), n))
  # What neither gives cancels, so any value will do.
  others <- if (is.null(model$blueprint)) {
    lapply(stats::setNames(nm = model$term_labels), function(name) numeric(n))
  } else {
    stored <- input_columns(model)
    first <- if (!is.null(model$terms)) model$rows[1L]
    lapply(stored[intersect(names(stored), c(all.vars(model$terms), names(model$variables)))],
           take_rows, rep(first %||% 1L, n))
  }
  predictors <- function(...) {
    columns <- c(..., others)
    rows <- structure(columns[!duplicated(names(columns))], row.names = seq_len(n))
    new <- new_model_data(model, structure(rows, class = "data.frame"), offset = numeric(n))
    unname(dense_design(model, new$x, n)[, model$assign > 0L, drop = FALSE])
  }
  own <- predictors(as.list(newdata), reference)
  own - withCallingHandlers(
    predictors(reference, as.list(newdata)),
    rarelogit_error = \(error) abort(gsub("`newdata`", "`reference`", conditionMessage(error)))
  )
}

require_interacting <- function(model, newdata, reference) {
  if (is.null(model$blueprint)) {
    return()
  }
  inputs <- variable_inputs(model)
  involved <- lapply(model$blueprint$terms, function(term) unlist(inputs[term]))
  changes <- function(name) {
    any(comparable_values(newdata[[name]]) != comparable_values(reference[[name]]), na.rm = TRUE)
  }
  changed <- Filter(changes, intersect(intersect(names(newdata), names(reference)), unlist(inputs)))
  given <- c(names(newdata), names(reference))
  absent <- setdiff(unlist(Filter(function(names) any(names %in% changed), involved)), given)
  if (length(absent) > 0L) {
    abort("The odds ratio depends on ", quote_names(absent), ". Give it a value in `newdata`.")
  }
}

comparison_notes <- function(model, newdata, reference) {
  inputs <- predictor_inputs(model)
  unused <- setdiff(c(names(newdata), names(reference)), inputs)
  is_outside <- function(name) {
    fitted <- decode(input_columns(model)[[name]])
    if (!is.numeric(fitted) || is.matrix(fitted)) {
      return(FALSE)
    }
    if (!is.null(model$terms) && !is.null(model$rows)) fitted <- fitted[model$rows]
    values <- c(decode(newdata[[name]]), decode(reference[[name]]))
    is.numeric(values) && any(values < min(fitted) | values > max(fitted), na.rm = TRUE)
  }
  outside <- Filter(is_outside, intersect(inputs, c(names(newdata), names(reference))))
  c(
    if (length(unused) > 0L) {
      paste0("No predictor uses ", quote_names(unused), ", so it does not affect the odds ratios.")
    },
    if (length(outside) > 0L) {
      paste0("Some values of ", quote_names(outside), " lie outside the range of the data.")
    }
  )
}

reference_words <- function(model, newdata, reference, labels) {
  if (nrow(reference) > 1L) {
    return("the same row of the reference")
  }
  own <- intersect(names(reference), predictor_inputs(model))
  same <- intersect(setdiff(names(newdata), own), predictor_inputs(model))
  values <- paste(replace_known(own, labels), "=", vapply(reference[own], value_text, ""))
  join_words(list_some(values), list_some(replace_known(same, labels)), ", with the same ")
}

value_text <- function(value) {
  if (is.matrix(value)) {
    return(apply(signif(value, 4L), 1L, toString))
  }
  plain <- decode(value)
  text <- if (is.numeric(plain)) vapply(plain, format, "", digits = 6L) else as.character(plain)
  value_words(replace(text, is.na(text), "NA"), value)
}

# The columns that came from `newdata`, as text under their labels.
comparison_labels <- function(x) {
  names <- setdiff(names(x), comparison_columns)
  stats::setNames(lapply(unclass(x)[names], value_text), replace_known(names, attr(x, "labels")))
}

# As the rows of `odds_ratios()`, for the code that writes and draws those.
comparison_rows <- function(x) {
  x$reference <- x$odds_ratio %in% 1 & x$conf.low %in% 1 & x$conf.high %in% 1
  x$note <- ifelse(x$reference, "", short_caveat(attr(x, "notes")))
  against <- if (!is.null(attr(x, "against"))) paste0("Reference: ", attr(x, "against"), ".")
  structure(x, notes = c(against, attr(x, "notes")))
}

#' @rdname compare_odds
#' @export
format.rarelogit_odds_comparison <- function(x, digits = 3L, ...) {
  if (!all(comparison_columns %in% names(x))) {
    return(NextMethod())
  }
  reject_arguments(...)
  text_table(comparison_rows(x), comparison_labels(x), digits, letters = FALSE)
}

#' @rdname compare_odds
#' @export
print.rarelogit_odds_comparison <- function(x, digits = 3L, ...) {
  if (!all(comparison_columns %in% names(x))) {
    return(NextMethod())
  }
  reject_arguments(...)
  print_report(comparison_rows(x), comparison_labels(x), digits, "There are no rows.")
  invisible(x)
}
