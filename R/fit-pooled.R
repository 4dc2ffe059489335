#' One model from fits to multiply imputed data
#'
#' Averages the coefficients of the fits. The result predicts, and works with `coef()`, `vcov()`,
#' `confint()`, `summary()`, `tidy()`, `drop1()`, [odds_ratios()], [compare_odds()],
#' [validate_fit()], [risk_equation()], [recalibrate()] and [strip_fit()].
#'
#' @section Limits and tests:
#' * `vcov()`, standard errors and the intervals of `predict()` follow Rubin's rules.
#' * Limits and p-values of coefficients are those of [pool_profiles()], which suit few events but
#'   need many imputations: use 20 or more. `method = "wald"` gives Rubin's, with the degrees of
#'   freedom of Barnard and Rubin.
#' * `drop1()` tests a term of several columns by combining the fits' own tests into an F test
#'   (Li et al., often called D2). A term of one column gets the test of its coefficient.
#' * Ridge, lasso and other shrunken fits have estimates only. A term that any of them uses is in
#'   the pooled model.
#'
#' Counts in tables are means over the imputations. Without `newdata`, `predict()` gives each
#' person's mean log odds over the imputations, or the risk at that mean.
#'
#' @section Validation:
#' [validate_fit()] leaves a person out of all the imputations at once, refits each of them, and
#' pools again. **The imputation itself is not repeated.** It saw everyone's outcome, so with much
#' missing data the result is somewhat too good.
#'
#' @inheritSection pool_profiles One basis
#' @param fits A list of two or more fits of one model, or the `mira` object that `with()` makes
#'   from imputations of the mice package. Stepwise selections are refused.
#' @param object A pooled fit.
#' @param scope,test,method As in [drop1()][anova.rarelogit_fit].
#' @param ... Must be empty.
#' @return `pool_fits()`: a [rarelogit_fit] of subclass `rarelogit_pooled`, whose element `fits` is
#'   the list of fits. Residuals, likelihoods and the like belong to those.
#'
#'   `drop1()`: a data frame of class `anova` with the columns `Df`, `Den Df`, `F` and `Pr(>F)`.
#' @references Barnard J, Rubin DB (1999). Small-sample degrees of freedom with multiple imputation.
#'   *Biometrika* 86, 948-955.
#'
#'   Li KH, Meng XL, Raghunathan TE, Rubin DB (1991). Significance levels from repeated p-values
#'   with multiply-imputed data. *Statistica Sinica* 1, 65-92.
#' @family inference
#' @examples
#' # Random draws stand in for a real imputation model.
#' set.seed(1)
#' fits <- lapply(1:20, function(i) {
#'   births <- MASS::birthwt
#'   births$lwt[1:20] <- sample(births$lwt[-(1:20)], 20)
#'   logit_firth(low ~ lwt + smoke + factor(race), data = births)
#' })
#' pooled <- pool_fits(fits)
#' odds_ratios(pooled, per = c(lwt = 10))
#' drop1(pooled)
#' predict(pooled, data.frame(lwt = 120, smoke = 1, race = 2), type = "response")
#' @export
pool_fits <- function(fits) {
  fits <- poolable_fits(fits)
  if (length(fits) < 2L) abort("`fits` must hold at least two imputations.")
  estimates <- each_fit(fits, "coefficients")
  infinite <- rownames(estimates)[rowSums(is.infinite(estimates)) > 0L]
  if (length(infinite) > 0L) {
    abort(
      "Separation makes ", quote_names(infinite), " infinite in some imputations, so there is no ",
      "mean. `logit_firth()` gives finite estimates.",
      kind = "separation"
    )
  }
  lost <- rownames(estimates)[!rowMeans(is.na(estimates)) %in% 0:1]
  if (length(lost) > 0L) {
    abort("Only some imputations can estimate ", quote_names(lost), ". Merge or drop it.")
  }
  stripped <- lapply(fits, strip_fit)
  pooled <- mean_fit(fits)
  pooled$model <- without_own_rows(stripped[[1L]]$model, paste(
    "A pooled model has no single set of rows. Use its element `fits`, which holds a fit per",
    "imputation."
  ))
  counts <- lapply(fits, function(fit) unlist(row_counts(fit$model)))
  pooled$model$counts <- as.list(round(rowMeans(do.call(cbind, counts)), 1L))
  kept <- lapply(stripped, `[[`, "kept")
  between <- (1 + 1 / length(fits)) * stats::cov(t(each_fit(fits, "finite_coefficients")))
  pooled$kept <- list(
    centres = rowMeans(each_fit(kept, "centres")), directions = kept[[1L]]$directions,
    covariance = sapply(names(kept[[1L]]$covariance), simplify = FALSE, function(type) {
      Reduce(`+`, lapply(kept, function(one) one$covariance[[type]])) / length(fits) + between
    })
  )
  pooled$notes <- fits[[1L]]$notes[intersect(names(fits[[1L]]$notes), "aliased")]
  pooled
}

is_pooled <- function(fit) inherits(fit, "rarelogit_pooled")

# A matrix with a column per fit.
each_fit <- function(fits, element) do.call(cbind, lapply(fits, `[[`, element))

# The bare pooled model, with the rows of the first imputation.
mean_fit <- function(fits) {
  first <- fits[[1L]]
  pooled <- c(unclass(first)[intersect(names(first), c(
    "model", "recipe", "tau", "correction", "estimable", "format_version"
  ))], list(
    coefficients = rowMeans(each_fit(fits, "coefficients")),
    finite_coefficients = rowMeans(each_fit(fits, "finite_coefficients")),
    deviance = mean(each_fit(fits, "deviance")), fits = fits,
    title = paste0(fit_title(first), ", pooled over ", length(fits), " imputations")
  ))
  own <- if (inherits(first, "rarelogit_likelihood")) class(first) else "rarelogit_fit"
  structure(pooled, class = c("rarelogit_pooled", own))
}

#' @export
fit_title.rarelogit_pooled <- function(fit) fit$title

imputations <- function(fit) if (is_pooled(fit)) fit$fits %||% refuse_stripped() else list(fit)

# A fit for functions that lay out a table from the rows, and then ask `infer_coefficients()`.
as_reportable <- function(fit) {
  if (!is_pooled(fit)) {
    return(as_rarelogit(fit))
  }
  counts <- row_counts(fit$model)
  fit$model <- imputations(fit)[[1L]]$model
  fit$model$counts <- counts
  fit
}

# The rows of a table of odds ratios, with the mean of their counts over the imputations.
with_mean_counts <- function(rows, fit, units) {
  each <- lapply(fit$fits, function(one) table_rows(one$model, NULL, units)$rows)
  counts <- names(count_members(fit$model, FALSE))
  replace(rows, counts, lapply(counts, function(count) rowMeans(each_fit(each, count))))
}

#' @export
summary.rarelogit_pooled <- function(object, ...) summary.rarelogit_fit(as_reportable(object), ...)

#' @export
tidy.rarelogit_pooled <- function(x, ...) {
  if (!is.null(list(...)[["vcov"]])) abort("`vcov` does not apply to a pooled model.")
  tidy.rarelogit_fit(as_reportable(x), ...)
}

#' @export
confint.rarelogit_pooled <- function(object, ...) confint.rarelogit_fit(as_reportable(object), ...)

#' @export
predict.rarelogit_pooled <- function(object, newdata = NULL, type = "link", ...) {
  if (!is.null(newdata)) {
    return(NextMethod())
  }
  type <- check_choice(type, "type", c("link", "response", "terms", "class"))
  if (...length() > 0L || !type %in% c("link", "response")) {
    abort("Without `newdata`, a pooled model predicts only log odds and risks.")
  }
  if (type == "response") refuse_if_matched(object$model, "`type = \"response\"` needs")
  fits <- imputations(object)
  refuse_differences(fits, list("its rows, so give `newdata`" = function(fit) fit$model$rows))
  links <- lapply(fits, function(fit) {
    rows <- replace(prediction_rows(fit), "fitted", NULL)
    label_rows(limiting_predictor(object, rows), rows)
  })
  link <- Reduce(`+`, links) / length(links)
  if (type == "link") link else stats::plogis(link)
}

#' @export
fitted.rarelogit_pooled <- function(object, ...) {
  reject_arguments(...)
  stats::predict(object, type = "response")
}

#' @rdname pool_fits
#' @export
drop1.rarelogit_pooled <- function(object, scope = NULL, ..., test = "LRT",
                                   method = c("auto", "profile")) {
  reject_arguments(...)
  method <- check_term_method(method, object)
  object <- if (is_stripped(object$model)) as_reportable(object) else object
  model <- object$model
  tables <- lapply(imputations(object), function(fit) {
    fit$model$assign <- model$assign
    stats::drop1(fit, scope, test = test, method = method)
  })
  terms <- rownames(tables[[1L]])
  df <- tables[[1L]]$Df
  p <- do.call(cbind, lapply(tables, function(table) table[[grep("^Pr", names(table))]]))
  tests <- pooled_tests(p, df)
  columns <- lapply(match(terms, model$term_labels), function(term) which(model$assign == term))
  single <- lengths(columns) == 1L & df == 1
  if (any(single)) {
    found <- infer_coefficients(object, unlist(columns[single]), 0.95, method, "tests")
    tests[single, ] <- cbind(found$statistic, Inf, found$p.value)
  }
  structure(
    list(Df = df, "Den Df" = tests[, 2L], F = tests[, 1L], "Pr(>F)" = tests[, 3L]),
    row.names = terms, heading = c(fit_title(object), "Single terms removed", ""),
    class = c("rarelogit_tests", "anova", "data.frame")
  )
}
