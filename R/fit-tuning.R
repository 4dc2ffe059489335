# Arguments and results that the elastic net and boosting share.

# Adds `folds`, and a `seed` if they are random, to a recipe. `folds = 0` adds nothing.
with_folds <- function(recipe, model, folds, repeats) {
  check_number(repeats, "repeats", 1, size_limits$repeats, whole = TRUE)
  if (length(folds) == 1L && !identical(folds, "loo")) {
    if (!is.numeric(folds) || !isTRUE(folds == round(folds) && (folds == 0 || folds >= 2))) {
      abort(
        "`folds` must be a whole number of at least 2, \"loo\", a fold for each row, or 0, not ",
        describe(folds), "."
      )
    }
    if (folds > 0) {
      require_weight_type(model)
      recipe$folds <- list(count = folds, repeats = repeats)
      recipe$seed <- resolve_seed()
    }
    return(recipe)
  }
  if (length(folds) == 1L) require_weight_type(model)
  if (repeats > 1) abort("`repeats` needs random folds, so `folds` must be a number.")
  recipe$folds <- if (length(folds) == 1L) list(count = Inf) else list(ids = fold_ids(folds, model))
  recipe
}

# `what` is an information criterion, and `instead` the argument that asks for cross-validation.
refuse_criterion <- function(model, what, instead) {
  if (needs_sandwich(model)) {
    abort(
      what, " assumes independent rows, and would keep noise with clusters or sampling weights. ",
      "Cross-validate instead, with ", instead, "."
    )
  }
}

fold_ids <- function(folds, model) {
  if (!is.atomic(folds) || !length(folds) %in% c(model$n_given, length(model$trials))) {
    abort("`folds` has ", length(folds), " values, but there are ", model$n_given, " rows.")
  }
  folds <- decode(folds)
  if (length(folds) == model$n_given && !is.null(model$rows)) folds <- folds[model$rows]
  if (anyNA(folds)) abort("`folds` has missing values.")
  match(folds, sort(unique(folds)))
}

# Rust deals out individuals, who are the rows only if each row is one trial.
fold_matrix <- function(fold_ids, model) {
  if (length(fold_ids) > 0L && all(lengths(fold_ids) == length(model$trials))) {
    if (all(people(model)$trials == 1)) do.call(cbind, fold_ids)
  }
}

path_frame <- function(columns, curve) {
  list2DF(c(columns, if (!is.null(curve)) list(cv_mean = curve$mean, cv_se = curve$se)))
}

# One factor per predictor column, or NULL if all are 1.
penalty_factors <- function(model, penalty_factor, unpenalized) {
  if (is.null(penalty_factor) && is.null(unpenalized)) {
    return(NULL)
  }
  assign <- model$assign[model$assign > 0L]
  factors <- rep(1, length(assign))
  if (!is.null(penalty_factor)) {
    if (!is.numeric(penalty_factor) || anyNA(penalty_factor) || any(penalty_factor < 0)) {
      abort("`penalty_factor` must hold numbers that are neither missing nor negative.")
    }
    if (!is.null(names(penalty_factor))) {
      columns <- named_columns(model, names(penalty_factor), "penalty_factor")
      factors[unlist(columns)] <- rep(penalty_factor, lengths(columns))
    } else if (length(penalty_factor) == length(assign)) {
      factors[] <- penalty_factor
    } else if (length(penalty_factor) == length(model$term_labels)) {
      factors[] <- penalty_factor[assign]
    } else {
      abort(
        "`penalty_factor` has ", length(penalty_factor), " values, but there are ",
        length(assign), " predictor columns."
      )
    }
  }
  factors[predictor_columns(model, unpenalized, "unpenalized")] <- 0
  factors
}

# `unbounded` are the positions of unpenalised coefficients that separate the outcome.
refuse_unbounded <- function(fit, unbounded) {
  if (length(unbounded) > 0L) {
    abort(
      "Terms without a penalty separate the outcome, so there is no finite estimate of ",
      quote_names(fit$model$names[unbounded]), ". Penalise them, or use `logit_firth()`.",
      kind = "separation"
    )
  }
}
