# nolint start: object_name_linter.

#' Replacement for binomial `glmnet()`
#'
#' Fits the elastic-net path of a logistic regression with the arguments, conventions and result
#' of `glmnet::glmnet()`. For new code, [logit_enet()] takes formulas and solves exactly at any
#' penalty. `vignette("migration")` lists every difference from the original.
#'
#' With weights \eqn{u_i} that sum to 1, standard deviations \eqn{s_j} and penalty factors
#' \eqn{f_j} that average 1, each point of the path minimises
#' \deqn{-\sum_i u_i \ell_i(\beta) + \lambda \sum_j f_j \{\alpha s_j |\beta_j| +
#'   (1 - \alpha) (s_j \beta_j)^2 / 2\}.}
#'
#' If rarelogit is attached, the first fit also attaches the Matrix package, as `library(glmnet)`
#' does, so that `which(coef(fit) != 0)` works.
#'
#' @section The fit holds no data:
#' A fit keeps its settings, its numbers of events and observations, and a 64-bit fingerprint of the
#' data. `exact = TRUE`, `logLik()`, [relax.glmnet()] and [as_rarelogit()] need the data, and take
#' them as `x`, `y` and, if the fit had them, `weights`, `offset` and `foldid`. What is not given is
#' evaluated again from the fit's call, and used only if the fingerprint is the same. Otherwise they
#' stop and say what to pass. For a function such as [odds_ratios()] or [validate_fit()], pass
#' `as_rarelogit(fit, x = x, y = y)` in that case.
#'
#' As with the original, a call made by `do.call()` holds its arguments, and so the data.
#'
#' @param x Numeric matrix, sparse matrix or data frame of numbers. Infinite values are refused.
#' @param y A vector with two values, or a two-column matrix of counts. The event is the second
#'   level of a factor, or the larger number. Text needs `event`, unless it is yes/no or true/false.
#'   Of counts, the event is the **second** column for `family = "binomial"` and the first for
#'   `family = binomial()`.
#' @param family `"binomial"`, or `binomial()` with the logit link. Any other family, the default
#'   included, passes the call to the glmnet package, and is an error if that is not installed.
#' @param weights Numeric vector with a value per row, or `NULL`.
#' @param offset Numeric vector with a value per row, or `NULL`. Of a two-column matrix, the first
#'   column is the offset, as in the original.
#' @param alpha Number from 0 (ridge) to 1 (lasso).
#' @param nlambda Whole number: the most points on an automatic path.
#' @param lambda.min.ratio Number between 0 and 1: its last penalty over its first. `NULL` is 1e-4,
#'   or 0.01 with more columns than rows.
#' @param lambda Numeric vector: penalties to use in place of the automatic ones.
#' @param standardize Logical: `FALSE` sets every \eqn{s_j} to 1.
#' @param intercept Logical: whether to fit one.
#' @param thresh,dfmax,pmax,maxit,trace.it Numbers or `NULL`: settings of [glmnet.control()] for
#'   this call. They come before those in `control`.
#' @param exclude Positions of columns to leave out, or a function of `x`, `y` and `weights` that
#'   returns them.
#' @param penalty.factor Numeric vector with a value per column: 0 is no penalty, `Inf` excludes.
#' @param lower.limits,upper.limits Numeric, one value or one per column: bounds on the slopes,
#'   with 0 between them.
#' @param relax Logical: whether to refit each set of selected columns without a penalty.
#' @param control Named list: settings of [glmnet.control()] for this call.
#' @param type.logistic `NULL`, `"Newton"` or `"modified.Newton"`. Both stand for the same solution,
#'   which one algorithm finds.
#' @param type.gaussian,standardize.response,type.multinomial,cox.ties For other families.
#' @param maxp Whole number: the largest set that `relax` refits. `NULL` is the rows less 3.
#' @param event One value of `y`: the event, if it is not the second level.
#' @param na.action Function: what to do about rows with missing values. By default they are left
#'   out, with a message.
#' @param ... `path` and `check.args` of [relax.glmnet()], and the arguments of [cv.glmnet()], which
#'   do not bear on a path and which scripts pass to both functions. Any other is an error.
#' @return A list of classes `rarelogit_glmnet`, `lognet` and `glmnet`. Per point it has the numeric
#'   `lambda`, `a0` (intercepts), `df` (slopes that are not 0) and `dev.ratio`, and a column of the
#'   `dgCMatrix` `beta`. It also has `dim`, `nulldev`, `nobs`, `classnames`, `offset` (logical),
#'   `jerr` (negative if `pmax` ended the path), `npasses` (`NA`), `call`, `family` if that was an
#'   object, with `relax` a second fit `relaxed`, and the internal `rarelogit`.
#' @references Friedman J, Hastie T, Tibshirani R (2010). Regularization paths for generalized
#'   linear models via coordinate descent. *Journal of Statistical Software* 33(1).
#' @family replacements for glmnet
#' @examples
#' x <- as.matrix(infert[c("age", "parity", "induced", "spontaneous")])
#' fit <- glmnet(x, infert$case, family = "binomial")
#' coef(fit, s = 0.02)
#' @export
glmnet <- function(x, y, family = "gaussian", weights = NULL, offset = NULL, alpha = 1,
                   nlambda = 100, lambda.min.ratio = NULL, lambda = NULL, standardize = TRUE,
                   intercept = TRUE, thresh = NULL, dfmax = NULL, pmax = NULL, exclude = NULL,
                   penalty.factor = NULL, lower.limits = -Inf, upper.limits = Inf, maxit = NULL,
                   type.gaussian = NULL, type.logistic = NULL, standardize.response = FALSE,
                   type.multinomial = NULL, relax = FALSE, trace.it = NULL, cox.ties = NULL,
                   control = list(), ..., maxp = NULL, event = NULL, na.action = NULL) {
  if (!is_logistic_family(family)) {
    return(call_real_glmnet("glmnet", match.call(), parent.frame()))
  }
  job <- glmnet_job(environment())
  new_glmnet(run_glmnet(job), job, match.call())
}

# nolint end

# Matches arguments as `glmnet()` does, and returns them unevaluated.
glmnet_frame <- function(...) environment()
formals(glmnet_frame) <- formals(glmnet)

is_logistic_family <- function(family) {
  if (is.character(family)) {
    return(length(family) == 1L && !is.na(pmatch(family, "binomial")))
  }
  if (is.function(family)) family <- family()
  inherits(family, "family") && family$family == "binomial" && family$link == "logit"
}

run_glmnet <- function(job) {
  if (job$recipe$trace) rlang::local_options(cli.progress_show_after = 0)
  result <- call_rust(rust_glmnet, job$model, job$recipe)
  lambda <- job$recipe$lambda
  if (length(result$path$unbounded) > 0L && any(lambda == 0) && any(lambda > 0)) {
    job$recipe$lambda <- lambda[lambda > 0]
    result <- run_glmnet(job)
    warn(
      "The predictors separate the outcome, so `lambda = 0` has no finite solution. ",
      "The path ends before it.",
      kind = "separation"
    )
    return(result)
  }
  refuse_unbounded(job, result$path$unbounded)
  if (result$overflowed) {
    warn(
      "The path ends after ", length(result$path$lambda), " values of lambda, since more than ",
      "`pmax` = ", job$recipe$pmax, " predictors would have entered it.",
      kind = "pmax"
    )
  }
  if (length(result$relaxed$unbounded) > 0L) {
    warn(
      "Some sets of selected predictors separate the outcome. Their relaxed coefficients of ",
      quote_names(job$model$names[result$relaxed$unbounded]), " stand for infinity.",
      kind = "separation"
    )
  }
  result
}

new_glmnet <- function(result, job, call) {
  attach_matrix_package()
  fit <- glmnet_path(result$path, result, job, call)
  if (!is.null(result$relaxed)) fit <- with_relaxed_path(fit, result, job)
  fit$rarelogit <- glmnet_record(job)
  fit
}

with_relaxed_path <- function(fit, result, job) {
  fit$relaxed <- glmnet_path(result$relaxed, result, job, fit$call)
  class(fit) <- c("rarelogit_glmnet", "relaxed", "lognet", "glmnet")
  skip_relaxed_draws(job, 1L)
  fit
}

# glmnet draws a normal deviate per column for every relaxed fit. Doing the same keeps the folds
# and samples that a script draws afterwards.
skip_relaxed_draws <- function(job, fits) {
  stats::rnorm(fits * length(job$columns))
}

glmnet_path <- function(path, result, job, call) {
  slots <- path$coefficients
  count <- length(path$lambda)
  points <- sprintf("s%d", seq_len(count) - 1L)
  intercepts <- slots$intercept
  names(intercepts) <- points
  fit <- list(
    a0 = intercepts,
    beta = sparse_columns(slots$i, slots$p, slots$x, list(job$columns, points)),
    df = slots$p[-1L] - slots$p[-(count + 1L)],
    dim = c(length(job$columns), count),
    lambda = path$lambda,
    dev.ratio = path$explained,
    nulldev = result$null_deviance,
    npasses = NA_integer_,
    jerr = if (result$overflowed) -10001L - count else 0L,
    offset = !is.null(job$model$offset),
    classnames = job$classes,
    call = call,
    nobs = length(job$model$trials)
  )
  fit$family <- job$family
  class(fit) <- c("rarelogit_glmnet", "lognet", "glmnet")
  fit
}

# Scripts rely on `library(glmnet)` attaching Matrix, which is too slow to load for everyone.
attach_matrix_package <- function() {
  positions <- match(c("package:rarelogit", "package:Matrix"), search())
  if (!is.na(positions[1L]) && is.na(positions[2L])) {
    attachNamespace("Matrix", pos = positions[1L] + 1L)
  }
}
