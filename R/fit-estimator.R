# What differs between estimators. Each has one file, `fit-<name>.R`, with its fitter and its
# methods for these generics. A recipe's `method` gives the class: "boost" is `rarelogit_boost`.

# Completes a bare fit from the `details` that Rust returned.
add_details <- function(fit, details) UseMethod("add_details")

# The estimator in words.
fit_title <- function(fit) UseMethod("fit_title")

# The name of the function that makes such a fit.
fitter_name <- function(fit) UseMethod("fitter_name")

# One line on how much was shrunk and why, or NULL.
fit_tuning <- function(fit) UseMethod("fit_tuning")

#' @export
fit_tuning.default <- function(fit) NULL

# The degrees of freedom of `logLik()`.
fit_df <- function(fit) UseMethod("fit_df")

#' @export
fit_df.default <- function(fit) length(fit$estimable)

# The recipe that repeats the fit on a resample.
resampling_recipe <- function(fit) UseMethod("resampling_recipe")

#' @export
resampling_recipe.default <- function(fit) fit$recipe
