# The study's design. `model$study` is NULL for independent rows without weights, for the drop-ins
# and in fits from version 0.1.0, whose weights are frequencies. Otherwise it holds some of:
#
# Read by Rust:
#   sampling_weights  double, per row, with mean 1; `events` and `trials` include them
#   cluster, strata   integer, per row, numbered from 1
#   copies            double, per row: how many like sets its matched set stands for
#   prevalence        number
# For R:
#   weight_type       "frequency", "sampling", or "unstated" for whole weights that were counted
#   n_clusters        whole number
#   sets              counts of matched sets; see input-matched.R
#   specials          the `strata()` and `cluster()` terms that were taken out of the formula

fewest_clusters <- 5L

is_matched <- function(model) !is.null(model$study$sets)

is_case_control <- function(model) is_matched(model) || !is.null(model$study$prevalence)

is_clustered <- function(model) !is.null(model$study$n_clusters)

has_sampling_weights <- function(model) identical(model$study$weight_type, "sampling")

needs_sandwich <- function(model) is_clustered(model) || has_sampling_weights(model)

# Of Student's t in Wald tests and limits: the independent units less one, if they give the
# variance.
wald_df <- function(model) {
  units <- if (needs_sandwich(model)) model$study$n_clusters %||% row_counts(model)$trials else Inf
  max(1, units - 1)
}

# `what` starts the sentence, as in "Profiles assume".
require_independence <- function(model, what) {
  if (needs_sandwich(model)) {
    abort(
      what, " independent rows of equal weight, and this fit has ",
      if (is_clustered(model)) "clusters" else "sampling weights",
      ". The default limits and tests are robust ones.",
      kind = "unavailable"
    )
  }
}

check_method_for_design <- function(model, method) {
  if (method %in% c("profile", "exact")) {
    require_independence(model, sprintf("`method = \"%s\"` assumes", method))
  }
}

# The `events` and `trials` of each row in people, which sampling weights do not multiply.
people <- function(model) {
  weights <- model$study$sampling_weights
  counts <- model[c("events", "trials")]
  if (is.null(weights)) counts else lapply(counts, \(part) round(part / (weights + !weights), 9L))
}

# Settles the design of an assembled `model`. `study` holds the arguments as given.
with_study <- function(model, study) {
  is_plain <- is.null(model$weights) && is.null(model$study)
  if (is.null(study) || (is_plain && is.null(study$weight_type) && is.null(study$prevalence))) {
    return(model)
  }
  type <- weight_meaning(model, study$weight_type)
  model$study <- c(model$study, list(weight_type = type, specials = study$specials))
  if (!is.null(model$study$strata)) {
    refuse_beside_strata(model, study, type)
    return(with_matched_sets(model))
  }
  if (identical(type, "unstated")) announce_counted()
  if (identical(type, "sampling")) model <- with_sampling_weights(model)
  if (!is.null(model$study$cluster)) model <- with_clusters(model)
  if (!is.null(study$prevalence)) {
    check_number(study$prevalence, "prevalence", 0, 1, open = TRUE)
    if (has_one_outcome(model)) {
      abort("`prevalence` needs a sample with both cases and controls.", kind = "one_class")
    }
    model$study$prevalence <- as.double(study$prevalence)
  }
  model
}

weight_meaning <- function(model, weight_type) {
  weights <- model$weights
  if (!is.null(weight_type)) {
    weight_type <- check_choice(weight_type, "weight_type", c("frequency", "sampling"))
    if (is.null(weights) && weight_type == "sampling") abort("`weight_type` needs `weights`.")
  }
  if (is.null(weights)) {
    return(NULL)
  }
  if (!are_whole(weights)) {
    if (identical(weight_type, "frequency")) {
      abort(
        "`weight_type` is \"frequency\", but the `weights` are not whole numbers. ",
        "Counts that are not whole can be given as the outcome `cbind(events, non_events)`."
      )
    }
    return("sampling")
  }
  are_trials <- identical(model$size, weights)
  weight_type %||% if (are_trials || max(weights) <= 1) "frequency" else "unstated"
}

announce_counted <- function() {
  inform(
    "Each of the `weights` counts as that many people. Say `weight_type = \"frequency\"` to ",
    "confirm it, or `\"sampling\"` for survey or inverse-probability weights.",
    kind = "weights"
  )
}

# A count is split between folds and drawn person by person, and a sampling weight must not be.
require_weight_type <- function(model) {
  if (identical(model$study$weight_type, "unstated")) {
    abort(
      "Resampling needs to know what the whole-number `weights` mean. Fit the model with ",
      "`weight_type = \"frequency\"` if they count people, or `\"sampling\"` if they are survey ",
      "or inverse-probability weights.",
      kind = "ambiguous"
    )
  }
}

# A penalty weighs against the total weight, so that is made the number of people.
with_sampling_weights <- function(model) {
  if (identical(model$size, model$weights)) model$size <- rep(1, length(model$y))
  weights <- model$weights / max(model$weights)
  weights <- weights * sum(model$size * (weights > 0)) / sum(model$size * weights)
  model$trials <- model$size * weights
  model$events <- model$y * model$trials
  model$study$sampling_weights <- weights
  model
}

with_clusters <- function(model) {
  cluster <- model$study$cluster
  if (anyNA(cluster)) {
    abort(
      "`cluster` is missing in ", count_of(sum(is.na(cluster)), "row"), ". Give each of them an ",
      "id, or leave them out with `subset`."
    )
  }
  if (!is.null(model$rows)) cluster <- model$study$cluster <- match(cluster, unique(cluster))
  count <- if (is.null(model$weights)) max(cluster) else length(unique(cluster[model$trials > 0]))
  if (count < fewest_clusters) {
    abort(
      "`cluster` has ", count_of(count, "cluster"), ", and robust errors need at least ",
      fewest_clusters, ". With so few, compare within clusters: fit them as a factor."
    )
  }
  model$study$n_clusters <- count
  model
}

# Numbers the combinations of one or more id variables. Blank text is missing.
group_numbers <- function(ids, n, argument) {
  numbers <- NULL
  for (id in ids) {
    if (is.null(id)) next
    if (is.data.frame(id)) id <- group_numbers(id, n, argument)
    if (!is.atomic(id)) abort("`", argument, "` must be a vector of ids, not ", describe(id), ".")
    if (inherits(id, "integer64")) id <- as.character(id)
    check_per_row(id, n, argument)
    levels <- levels(id)
    id <- as.vector(unclass(decode(id)))
    first <- first_occurrences(id)
    is_new <- first == seq_len(n)
    labels <- if (is.null(levels)) id[is_new] else levels[id[is_new]]
    is_known <- !is.na(labels)
    if (is.character(labels)) is_known <- is_known & nzchar(trimws(labels))
    id <- replace(cumsum(is_known), !is_known, NA)[cumsum(is_new)[first]]
    if (!is.null(numbers)) id <- group_numbers(list(numbers * (n + 1) + id), n, argument)
    numbers <- id
  }
  numbers
}

# `match(id, id)`, which for many small integers is several times slower than a table of them.
first_occurrences <- function(id) {
  if (!is.integer(id) || anyNA(id) || min(id) < 1L || max(id) > 4 * length(id)) {
    return(match(id, id))
  }
  replace(integer(max(id)), rev(id), rev(seq_along(id)))[id]
}

require_intercept <- function(model) {
  if (!is.null(model$study$prevalence) && !model$intercept) {
    abort("`prevalence` corrects the intercept, and the model has none.")
  }
}

# Lines on the design, for the heading of a fit or table.
study_design_lines <- function(model) {
  study <- model$study
  c(
    if (is_matched(model)) describe_sets(study$sets),
    if (needs_sandwich(model) || !is.null(study$prevalence)) {
      paste("Design:", paste(collapse = "; ", c(
        if (has_sampling_weights(model)) "sampling weights",
        if (is_clustered(model)) count_of(study$n_clusters, "cluster"),
        if (!is.null(study$prevalence)) {
          paste("case-control sample, with risks for a prevalence of", signif(study$prevalence, 3L))
        }
      )))
    }
  )
}
