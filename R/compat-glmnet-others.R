# What does not concern logistic regression goes to the glmnet package.

real_glmnet <- function(name) {
  if (!requireNamespace("glmnet", quietly = TRUE)) {
    abort(
      "rarelogit's `", name, "()` is only for `family = \"binomial\"`, and glmnet's default ",
      "family is Gaussian. Give that `family` for logistic regression, or install the glmnet ",
      "package for anything else.",
      kind = "unavailable"
    )
  }
  attach_matrix_package()
  getExportedValue("glmnet", name)
}

# For functions whose result holds their call.
call_real_glmnet <- function(name, call, env) {
  real_glmnet(name)
  call[[1L]] <- call("::", quote(glmnet), as.symbol(name))
  eval(call, env)
}

is_real_glmnet <- function(fit) {
  !inherits(fit, c("rarelogit_glmnet", "rarelogit_cv_glmnet")) &&
    inherits(fit, c("glmnet", "cv.glmnet"))
}

passed_to_glmnet <- function(name) {
  function(...) {
    rlang::check_installed("glmnet", paste0("for `", name, "()`."))
    getExportedValue("glmnet", name)(...)
  }
}

# nolint start: object_name_linter.

#' Functions that are passed on to glmnet
#'
#' These exports of the glmnet package concern Cox and multinomial models, or its internals. They
#' are here so that a script finds them after `library(rarelogit)`, and they need that package.
#'
#' @param ... The arguments of the function of the same name in glmnet.
#' @return What that function returns.
#' @family replacements for glmnet
#' @examplesIf requireNamespace("glmnet", quietly = TRUE)
#' rmult(matrix(1 / 3, 5, 3))
#' @export
Cindex <- passed_to_glmnet("Cindex")

#' @rdname Cindex
#' @export
coxgrad <- passed_to_glmnet("coxgrad")

#' @rdname Cindex
#' @export
coxnet.deviance <- passed_to_glmnet("coxnet.deviance")

#' @rdname Cindex
#' @export
stratifySurv <- passed_to_glmnet("stratifySurv")

#' @rdname Cindex
#' @export
rmult <- passed_to_glmnet("rmult")

#' @rdname Cindex
#' @export
buildPredmat <- passed_to_glmnet("buildPredmat")

#' @rdname Cindex
#' @export
prepareX <- passed_to_glmnet("prepareX")

#' @rdname Cindex
#' @export
na_sparse_fix <- passed_to_glmnet("na_sparse_fix")

# nolint end
