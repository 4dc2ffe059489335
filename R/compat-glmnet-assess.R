# nolint start: object_name_linter.

#' Replacements for `assess.glmnet()`, `roc.glmnet()` and `confusion.glmnet()`
#'
#' Score a fit, or its predicted log odds, on test data. `assess.glmnet()` gives the measures of
#' [cv.glmnet()]. For new code, [assess_predictions()] adds calibration and confidence limits.
#' Other families, and fits that it made, go to the glmnet package.
#'
#' @param object A fit from [glmnet()] or [cv.glmnet()], or a numeric vector or matrix of log odds
#'   with a column per model, such as `fit.preval`.
#' @param newx For a fit, the predictors, as in [predict.glmnet()].
#' @param newy The outcome, in any form that [glmnet()] takes. If it has the classes of the fit, the
#'   event is the fit's. Rows with a missing value are left out, with a message.
#' @param weights Numeric vector with a value per row, or `NULL`.
#' @param family For log odds, `"binomial"`, which `assess.glmnet()` needs to be told.
#' @param ... For a fit, arguments of [predict.glmnet()], such as `s`, `gamma` and `newoffset`.
#' @param event One value of `newy`: the event, if that is not clear otherwise.
#' @return `assess.glmnet()` gives a list of the numeric vectors `deviance`, `class`, `auc`, `mse`
#'   and `mae`, with a value per model. `auc` is `NA` if `newy` has one class.
#'
#'   `roc.glmnet()` gives a data frame of the false and true positive rates `FPR` and `TPR`, whose
#'   row names are the thresholds. `confusion.glmnet()` gives a 2 x 2 table of predicted by true
#'   classes. For several models, both give a list of these.
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(MASS::Pima.tr[1:7])
#' newx <- as.matrix(MASS::Pima.te[1:7])
#' fit <- glmnet(x, MASS::Pima.tr$type, family = "binomial", lambda = 0.02)
#' assess.glmnet(fit, newx, MASS::Pima.te$type)$auc
#' confusion.glmnet(fit, newx, MASS::Pima.te$type)
#' plot(roc.glmnet(fit, newx, MASS::Pima.te$type), type = "s")
#' @export
assess.glmnet <- function(object, newx = NULL, newy, weights = NULL, family = NULL, ...,
                          event = NULL) {
  if (!is_scored_here(object, family, "gaussian", event)) {
    return(real_glmnet("assess.glmnet")(object, newx, newy, weights, family %||% "gaussian", ...))
  }
  rows <- scored_rows(object, newx, newy, weights, family, event, ...)
  measures <- sub("mse", "brier", names(glmnet_measures), fixed = TRUE)
  Map(label = glmnet_measures, measure = measures, function(label, measure) {
    means <- rust_value(rust_glmnet_measure(c(rows, measure = measure)))
    names <- if (measure != "auc") colnames(rows$x)
    structure(measure_scale(measure, rows$family) * means, names = names, measure = label)
  })
}

#' @rdname assess.glmnet
#' @export
roc.glmnet <- function(object, newx = NULL, newy, ..., event = NULL) {
  if (!is_scored_here(object, NULL, "binomial", event)) {
    return(real_glmnet("roc.glmnet")(object, newx, newy, ...))
  }
  rows <- scored_rows(object, newx, newy, NULL, NULL, event, ...)
  counts <- cbind(FPR = rows$trials - rows$events, TPR = rows$events)
  if (any(colSums(counts) == 0)) {
    abort("`newy` must have both events and non-events.", kind = "one_class")
  }
  per_model(rows$x, function(link) {
    thresholds <- sort(unique(link), decreasing = TRUE)
    positives <- as.data.frame(rowsum(counts, match(link, thresholds)))
    rates <- lapply(positives, function(count) cumsum(count) / sum(count))
    data.frame(rates, row.names = make.unique(as.character(thresholds)))
  })
}

#' @rdname assess.glmnet
#' @export
confusion.glmnet <- function(object, newx = NULL, newy, family = NULL, ..., event = NULL) {
  if (!is_scored_here(object, family, "binomial", event)) {
    return(real_glmnet("confusion.glmnet")(object, newx, newy, family %||% "binomial", ...))
  }
  rows <- scored_rows(object, newx, newy, NULL, family, event, ...)
  classes <- glmnet_classes(rows)
  per_model(rows$x, function(link) {
    counts <- crossprod(cbind(link <= 0, link > 0), cbind(rows$trials - rows$events, rows$events))
    if (all(counts == round(counts) & counts < 2^31)) storage.mode(counts) <- "integer"
    dimnames(counts) <- list(Predicted = classes, True = classes)
    structure(counts, class = c("rarelogit_confusion", "confusion.table", "table"))
  })
}

# nolint end

#' @export
print.rarelogit_confusion <- function(x, digits = max(3L, getOption("digits") - 3L), ...) {
  counts <- as.table(unclass(x))
  print(stats::addmargins(counts, FUN = list(Total = sum), quiet = TRUE), digits = digits, ...)
  cat("\nShare correct: ", format(sum(diag(counts)) / sum(counts), digits = digits), "\n", sep = "")
  invisible(x)
}

is_scored_here <- function(object, family, default, event) {
  if (inherits(object, c("rarelogit_glmnet", "rarelogit_cv_glmnet"))) {
    if (!is_logistic_family(family %||% "binomial")) abort("`family` is not that of the fit.")
    return(TRUE)
  }
  is_here <- !is_real_glmnet(object) && length(dim(object)) < 3L &&
    is_logistic_family(family %||% default)
  if (!is_here && !is.null(event)) {
    abort("`event` needs a fit of rarelogit's, or log odds with `family = \"binomial\"`.")
  }
  is_here
}

# Model data whose `x` holds the log odds.
scored_rows <- function(object, newx, newy, weights, family, event, ...) {
  if (missing(newy)) abort("`newy` is needed: the outcome of the test data.")
  if (inherits(object, c("glmnet", "cv.glmnet"))) {
    if (is.null(newx)) abort("`newx` is needed to score a fit.")
    link <- stats::predict(object, newx = newx, type = "link", ...)
    fit <- object[["glmnet.fit"]] %||% object
    family <- fit[["family"]]
    event <- event %||% event_among(newy, fit$classnames) %||% fit$rarelogit[["event"]]
  } else {
    reject_arguments(...)
    if (!is.null(newx)) abort("`newx` needs a fit, but `object` holds predictions.")
    link <- as.matrix(glmnet_matrix(object, "object"))
    classes <- attr(object, "classnames")
    if (!is.null(classes)) event <- event %||% event_among(newy, classes)
    if (is.character(family)) family <- NULL
  }
  given <- list(
    y = newy, weights = weights, event = event, family = family %||% "binomial", intercept = TRUE
  )
  c(glmnet_model(link, given, "newy"), list(family = family))
}

per_model <- function(link, score) {
  results <- lapply(asplit(link, 2L), function(column) score(as.vector(column)))
  if (length(results) == 1L) results[[1L]] else results
}
