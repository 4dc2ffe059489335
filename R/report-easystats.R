# Methods for the packages insight and parameters, which set their names and arguments.
# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method insight::get_data
get_data.rarelogit_fit <- function(x, ...) {
  if (is.null(x$model$terms)) stats::model.frame(x) else source_variables(x)
}

#' @exportS3Method insight::get_varcov
get_varcov.rarelogit_fit <- function(x, vcov = NULL, ...) {
  if (is.null(vcov)) stats::vcov(x, complete = FALSE) else NextMethod()
}

#' @exportS3Method insight::get_df
get_df.rarelogit_fit <- function(x, type = "residual", ...) {
  switch(type, residual = stats::df.residual(x), model = fit_df(x), Inf)
}

#' @exportS3Method insight::find_statistic
find_statistic.rarelogit_fit <- function(x, ...) "chi-squared statistic"

#' @exportS3Method insight::get_statistic
get_statistic.rarelogit_fit <- function(x, ..., inference = "profile") {
  table <- easystats_table(x, inference, "tests")
  if (inference == "profile") {
    return(structure(table[c("Parameter", "Statistic")], statistic = "chi-squared statistic"))
  }
  table$Statistic <- sign(unname(x$coefficients)) * sqrt(table$Statistic)
  structure(table[c("Parameter", "Statistic")], statistic = "z-statistic")
}

#' @exportS3Method parameters::model_parameters
model_parameters.rarelogit_fit <- function(model, ci = 0.95, ci_method = NULL, ..., vcov = NULL) {
  if (isTRUE(list(...)[["bootstrap"]])) abort("Use `select_bootstrap()` to bootstrap a fit.")
  inference <- easystats_method(if (is.null(vcov)) ci_method else "wald")
  table <- NextMethod(ci = ci, ci_method = inference, inference = inference)
  # The package's own footer would call every p-value a Wald one.
  attr(table, "ci_method") <- NULL
  attr(table, "footer_text") <- paste(
    strwrap(c(describe_inference(model, inference), validity_note(model, !is.null(vcov)))),
    collapse = "\n"
  )
  table
}

#' @exportS3Method parameters::ci
ci.rarelogit_fit <- function(x, ci = 0.95, method = NULL, ..., vcov = NULL) {
  if (!is.null(vcov)) {
    return(NextMethod(method = "wald"))
  }
  tables <- lapply(ci, function(level) easystats_table(x, method, "limits", level))
  do.call(rbind, tables)[c("Parameter", "CI", "CI_low", "CI_high")]
}

#' @exportS3Method parameters::p_value
p_value.rarelogit_fit <- function(model, method = NULL, ..., vcov = NULL) {
  if (is.null(vcov)) easystats_table(model, method, "tests")[c("Parameter", "p")] else NextMethod()
}

#' @exportS3Method parameters::standard_error
standard_error.rarelogit_fit <- function(model, ..., vcov = NULL) {
  if (!is.null(vcov)) {
    return(NextMethod())
  }
  easystats_table(model, "wald", "errors")[c("Parameter", "SE")]
}

# nolint end

easystats_method <- function(method) {
  if (is.null(method)) {
    return("profile")
  }
  sub("normal", "wald", check_choice(method, "method", c("profile", "wald", "normal")))
}

easystats_table <- function(fit, method, wanted, level = 0.95) {
  if (is_selected(fit)) wanted <- setdiff(wanted, "tests")
  positions <- seq_along(fit$coefficients)
  found <- infer_coefficients(fit, positions, level, easystats_method(method), wanted)
  data.frame(
    Parameter = without_backticks(found$term), SE = found$std.error, CI = level,
    CI_low = found$conf.low, CI_high = found$conf.high, Statistic = found$statistic,
    p = found$p.value
  )
}
