# Matched sets. `model$study$sets` counts them, with any weights:
#   total        all that were given
#   incomplete   those without a case or without a control
#   emptied      those of them that lost rows to missing values
#   informative  those in which a case and a control differ; set once the model is fitted

refuse_beside_strata <- function(model, study, weight_type) {
  if (!is.null(model$study$cluster)) {
    abort("`cluster` cannot be combined with `strata`: the matched sets must be independent.")
  }
  if (!is.null(study$prevalence)) {
    abort("`prevalence` cannot be combined with `strata`: a matched study has no absolute risks.")
  }
  if (identical(weight_type, "sampling")) {
    abort("With `strata`, `weights` must count sets or their members, and not be sampling weights.")
  }
}

with_matched_sets <- function(model) {
  study <- model$study
  given <- if (is.null(model$rows)) seq_len(max(study$strata)) else unique(study$strata)
  if (!is.null(model$rows)) study$strata <- match(study$strata, given)
  copies <- rep(1, length(given))
  if (!is.null(model$weights)) {
    of_set <- model$weights[match(seq_along(given), study$strata)]
    if (all(model$weights == of_set[study$strata]) && !identical(model$size, model$weights)) {
      copies <- of_set
      study$copies <- round(model$weights)
    }
    if (study$weight_type == "unstated") {
      meaning <- if (is.null(study$copies)) "members of its set" else "matched sets"
      inform("Each of the `weights` counts as that many ", meaning, ".", kind = "weights")
      study$weight_type <- "frequency"
    }
  }
  if (length(model$size) > 1L) {
    counts <- lapply(model[c("events", "trials")], round)
    # A proportion that was read from a file may have only seven digits.
    errors <- pmax.int(abs(model$events - counts$events), abs(model$trials - counts$trials))
    if (any(errors > 1e-7 * pmax.int(model$trials, 10))) {
      abort("With `strata`, the outcome must count whole numbers of cases and controls.")
    }
    model[names(counts)] <- counts
  }
  has <- function(members) tabulate(study$strata[members], length(given)) > 0L
  incomplete <- !(has(model$events > 0) & has(model$events < model$trials))
  if (all(incomplete)) {
    abort("No set of `strata` has both a case and a control.", kind = "one_class")
  }
  omitted <- unique(study$omitted[!is.na(study$omitted)])
  lost <- sum(!omitted %in% given)
  study$sets <- list(
    total = sum(copies) + lost, incomplete = sum(copies[incomplete]) + lost,
    emptied = sum(copies[incomplete & given %in% omitted]) + lost
  )
  model$study <- study[names(study) != "omitted"]
  model
}

describe_sets <- function(sets) {
  dropped <- c(
    "with no difference in the predictors" = sets$total - sets$incomplete - sets$informative,
    "without a case or a control" = sets$incomplete - sets$emptied,
    "left without a case or a control by missing values" = sets$emptied
  )
  dropped <- dropped[dropped > 0]
  strwrap(width = 100L, exdent = 2L, paste0(
    "Matched sets: ", format_count(sets$total),
    sprintf(", of which %s informative", vapply(sets$informative, format_count, "")),
    if (length(dropped) > 0L) "; dropped ",
    paste(vapply(dropped, format_count, ""), names(dropped), collapse = ", ")
  ))
}

# Per row, the chance that a member is a case, given how many cases its set has.
case_chances <- function(model, link) {
  copies <- model$study$copies %||% 1
  rows <- lapply(model[c("events", "trials")], function(part) round(part / (copies + !copies)))
  expected <- rust_value(rust_expected_cases(c(rows, model$study["strata"]), link))
  replace(expected / rows$trials, rows$trials == 0, NA)
}

# `what` starts the sentence, as in "Validation needs".
refuse_if_matched <- function(model, what) {
  if (is_matched(model)) {
    abort(
      what, " absolute risks, which a matched study cannot estimate: its conditional likelihood ",
      "has no intercept.",
      kind = "unavailable"
    )
  }
}

refuse_matched_rows <- function(model, what) {
  if (is_matched(model)) {
    abort(
      what, " treat rows as independent, and those of a matched set are not.", kind = "unavailable"
    )
  }
}

# A coefficient for each small set inflates odds ratios: for pairs it squares them.
warn_of_set_ids <- function(model) {
  levels <- lengths(model$blueprint$xlevels)
  if (is_matched(model)) levels <- NULL
  for (name in names(levels)[levels >= 10L & 25 * levels >= length(model$y)]) {
    count <- function(rows) tabulate(model$variables[[name]][rows], levels[[name]])
    cases <- count(model$events > 0)
    is_complete <- cases > 0L & count(model$events < model$trials) > 0L
    if (max(model$size) == 1 && mean(is_complete) >= 0.9 && mean(cases == 1L) >= 0.7) {
      warn(
        quote_names(name), " looks like the id of matched sets: it has ", levels[[name]],
        " small levels, most with one case. A coefficient for each inflates the odds ratios. ",
        "Give it as `strata` instead.",
        kind = "matched"
      )
    }
  }
}
