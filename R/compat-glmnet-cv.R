# nolint start: object_name_linter.

#' Replacement for binomial `cv.glmnet()`
#'
#' Cross-validates the path of [glmnet()] as `glmnet::cv.glmnet()` does. After the same
#' `set.seed()` it draws the same folds. For new code, [logit_enet()] stratifies and repeats the
#' folds, and extends the path until the optimum lies inside it.
#'
#' Each training set builds its own sequence of penalties, unless `lambda` is given. With
#' \eqn{W_k} the weight of fold \eqn{k} of \eqn{K} and \eqn{e_k} its mean loss,
#' \deqn{\mathrm{cvm} = \sum_k W_k e_k / \sum_k W_k, \qquad
#'   \mathrm{cvsd}^2 = \sum_k W_k (e_k - \mathrm{cvm})^2 / \{(K - 1) \sum_k W_k\}.}
#' A training set that has lost one class predicts the other for everyone.
#'
#' @inheritSection glmnet The fit holds no data
#' @inheritParams glmnet
#' @param type.measure String: `"deviance"` (the default; risks are kept 1e-5 from 0 and 1),
#'   `"class"`, `"auc"`, `"mse"` or `"mae"`. The last two sum over both classes, and so are twice
#'   the usual figures. `"auc"` needs 10 rows per fold.
#' @param nfolds Whole number, at least 3: the number of random, unstratified folds.
#' @param foldid Vector with a fold for each row, or `NULL`.
#' @param alignment String: whether the training paths are matched to the reported one by
#'   `"lambda"`, or point by point (`"fraction"`).
#' @param grouped Logical: whether `cvsd` is taken between folds, or else between rows. It is
#'   between rows whenever folds have fewer than 3.
#' @param keep Logical: whether to return the folds and the held-out log odds.
#' @param parallel Logical. Either way the folds run on `options(rarelogit.threads = )` threads,
#'   with no backend and the same result.
#' @param trace.it Number or `NULL`: the setting of [glmnet.control()] for this call.
#' @param gamma Numeric vector from 0 to 1: with `relax`, the shares of the penalised fit to try in
#'   its blend with the relaxed fit.
#' @param ... Arguments of [glmnet()], including `family = "binomial"`.
#' @return A list of classes `rarelogit_cv_glmnet` and `cv.glmnet`. Per penalty it has the numeric
#'   `lambda`, `cvm`, `cvsd`, `cvup`, `cvlo` and `nzero`. `lambda.min` is the best penalty,
#'   `lambda.1se` the largest within one `cvsd` of it, and the matrix `index` their positions. It
#'   also has `glmnet.fit`, `name` and `call`; with `keep`, the matrix `fit.preval` and `foldid`;
#'   and with `relax`, the list `relaxed`, which has a curve per `gamma` and the best pairs.
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' set.seed(1)
#' fit <- cv.glmnet(x, infert$case, family = "binomial")
#' fit
#' coef(fit, s = "lambda.min")
#' @export
cv.glmnet <- function(x, y, weights = NULL, offset = NULL, lambda = NULL, type.measure = "default",
                      nfolds = 10, foldid = NULL, alignment = c("lambda", "fraction"),
                      grouped = TRUE, keep = FALSE, parallel = FALSE,
                      gamma = c(0, 0.25, 0.5, 0.75, 1), relax = FALSE, trace.it = NULL,
                      control = list(), ...) {
  call <- match.call()
  given <- glmnet_frame(
    x = x, y = y, weights = weights, offset = offset, lambda = lambda, relax = relax,
    trace.it = trace.it, control = control, ...
  )
  if (!is_logistic_family(given$family)) {
    return(call_real_glmnet("cv.glmnet", call, parent.frame()))
  }
  job <- glmnet_job(given)
  check_flag(as_flag(parallel), "parallel")
  if (length(lambda) == 1L) abort("`lambda` must hold at least two values to choose between.")
  seed <- if (is.null(foldid)) random_state()
  folds <- glmnet_folds(job$model, nfolds, foldid)
  validation <- glmnet_validation(folds, type.measure, alignment, as_flag(grouped), as_flag(keep))
  gamma <- check_gamma(gamma, relax)
  validation$gammas <- c(1, if (relax) rev(gamma))
  if (is.function(given$exclude)) {
    training_factors <- function(fold) glmnet_factors(given, job$model, which(folds != fold))
    validation$factors <- lapply(seq_len(max(folds)), training_factors)
  }
  if (validation$measure == "auc") {
    # For this measure alone, glmnet leaves the totals of a two-column `y` out of a fold's weight.
    row_weights <- if (is.null(weights)) rep(1, length(folds)) else job$model$weights
    validation$fold_weights <- as.vector(rowsum(row_weights, folds))
  }
  job$recipe$validation <- validation
  job$folds <- fold_record(folds, validation$measure, seed)
  result <- run_glmnet(job)
  if (relax) skip_relaxed_draws(job, max(folds))
  # A copy of `foldid`, since data.table sorts columns in place.
  new_cv_glmnet(result, job, call, if (is.null(foldid)) pad_rows(folds, job$model) else c(foldid))
}

# nolint end

glmnet_folds <- function(model, count, ids) {
  n <- length(model$trials)
  if (is.null(ids)) {
    check_number(count, "nfolds", 3, whole = TRUE)
    return(rep_len(seq_len(min(count, n)), n)[sample.int(n)])
  }
  if (!is.atomic(ids) || length(ids) != model$n_given || anyNA(ids)) {
    abort("`foldid` must give a fold for each of the ", model$n_given, " rows.")
  }
  ids <- fold_ids(as.vector(ids), model)
  if (max(ids) < 3L) abort("`foldid` must name at least 3 folds.")
  ids
}

glmnet_measures <- c(
  deviance = "Binomial Deviance", class = "Misclassification Error", auc = "AUC",
  mse = "Mean-Squared Error", mae = "Mean Absolute Error"
)

# A family object scores the event alone; the name "binomial" scores both classes.
measure_scale <- function(measure, family) {
  1 + (is.null(family) & measure %in% c("brier", "mse", "mae"))
}

glmnet_validation <- function(folds, measure, alignment, grouped, keep) {
  check_flag(grouped, "grouped")
  check_flag(keep, "keep")
  measure <- check_choice(measure, "type.measure", c("default", names(glmnet_measures)))
  rows_per_fold <- length(folds) / max(folds)
  if (measure == "auc" && rows_per_fold < 10) {
    warn("`type.measure = \"auc\"` needs 10 rows per fold, so the deviance is used instead.")
    measure <- "deviance"
  }
  if (measure == "default") measure <- "deviance"
  list(
    ids = folds, name = glmnet_measures[measure], keep = keep,
    measure = if (measure == "mse") "brier" else measure,
    alignment = check_choice(alignment, "alignment", c("lambda", "fraction")),
    grouped = measure == "auc" || (grouped && rows_per_fold >= 3)
  )
}

check_gamma <- function(gamma, relax) {
  if (!is.numeric(gamma) || length(gamma) == 0L || !isTRUE(all(gamma >= 0 & gamma <= 1))) {
    abort("`gamma` must hold numbers from 0 to 1, not ", describe(gamma), ".")
  }
  if (relax) {
    return(sort(unique(as.double(gamma))))
  }
  if (any(gamma < 1) && !identical(gamma, 0:4 / 4)) abort("`gamma` needs `relax = TRUE`.")
}

new_cv_glmnet <- function(result, job, call, foldid) {
  validation <- job$recipe$validation
  own_arguments <- c("type.measure", "nfolds", "foldid", "alignment", "grouped", "keep", "parallel")
  path_call <- call[!names(call) %in% c(own_arguments, "gamma")]
  path_call[[1L]] <- if (is.call(call[[1L]])) quote(rarelogit::glmnet) else quote(glmnet)
  path <- new_glmnet(result, job, path_call)
  fit <- c(
    glmnet_curve(result$curves[[1L]], path, job),
    list(call = call, name = validation$name, glmnet.fit = path)
  )
  if (validation$keep) {
    fit$fit.preval <- held_out_predictions(result$curves[[1L]], path, job$model)
    fit$foldid <- foldid
  }
  chosen <- result$curves[[1L]]$choice
  fit$lambda.min <- path$lambda[chosen[1L]]
  fit$lambda.1se <- path$lambda[chosen[2L]]
  fit$index <- matrix(chosen, dimnames = list(c("min", "1se"), "Lambda"))
  class(fit) <- c("rarelogit_cv_glmnet", "cv.glmnet")
  if (!is.null(result$relaxed)) {
    return(with_relaxed_curves(fit, result, job))
  }
  is_complete <- fit$lambda.min == 0 || (result$path$exhausted && job$recipe$alpha > 0)
  if (chosen[1L] == length(path$lambda) && !is_complete) {
    warn(
      "`lambda.min` is the smallest penalty tried, so a smaller one may be better. ",
      "`logit_enet()`, `logit_ridge()` and `logit_lasso()` extend the path to its optimum.",
      kind = "edge"
    )
  }
  fit
}

glmnet_curve <- function(curve, path, job) {
  scale <- measure_scale(job$folds$measure, job$family)
  mean <- scale * curve$mean
  se <- scale * curve$se
  list(
    lambda = path$lambda, cvm = mean, cvsd = se, cvup = mean + se, cvlo = mean - se,
    nzero = stats::setNames(path$df, names(path$a0))
  )
}

held_out_predictions <- function(curve, path, model) {
  link <- matrix(curve$predictions, path$nobs, dimnames = list(model$row_names, names(path$a0)))
  structure(pad_rows(link, model), classnames = path$classnames)
}

# NA for the rows that were left out, so that results line up with the `y` that was given.
pad_rows <- function(values, model) {
  if (is.null(model$rows)) values else take_rows(values, match(seq_len(model$n_given), model$rows))
}

# After the first, Rust's curves run down `gamma`, so that ties go to the larger.
with_relaxed_curves <- function(fit, result, job) {
  gamma <- rev(job$recipe$validation$gammas[-1L])
  path <- fit$glmnet.fit
  curves <- stats::setNames(rev(result$curves[-1L]), paste0("g:", gamma))
  chosen <- arrayInd(result$joint_choice, c(length(gamma), length(path$lambda)))
  index <- cbind(Lambda = chosen[, 2L], Gamma = length(gamma) + 1L - chosen[, 1L])
  rownames(index) <- c("min", "1se")
  fit$relaxed <- list(
    statlist = lapply(curves, glmnet_curve, path, job), gamma = gamma,
    lambda.min = path$lambda[index[1L, 1L]], lambda.1se = path$lambda[index[2L, 1L]],
    gamma.min = gamma[index[1L, 2L]], gamma.1se = gamma[index[2L, 2L]],
    nzero.min = fit$nzero[index[1L, 1L]], nzero.1se = fit$nzero[index[2L, 1L]], index = index
  )
  if (!is.null(fit$fit.preval)) {
    if (!1 %in% gamma) curves[["g:1"]] <- result$curves[[1L]]
    fit$fit.preval <- lapply(curves, held_out_predictions, path, job$model)
  }
  class(fit) <- c("rarelogit_cv_glmnet", "cv.relaxed", "cv.glmnet")
  fit
}
