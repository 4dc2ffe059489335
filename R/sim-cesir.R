#' A synthetic registry shaped like CESIR
#'
#' Generates drivers who were in a road accident, the drugs they were taking, and whether they were
#' responsible. **The data are synthetic.** The real CESIR data, analysed by Doerken et al. (2019),
#' are not public. Only the numbers of drivers, cases and drugs, the rarity of the drugs and the
#' kinds of confounder follow that paper. Every association is invented, and says nothing about any
#' real drug.
#'
#' * **Drugs.** Prevalences fall evenly in log from 2% (`drug_001`) to 0.005% (`drug_234`), so half
#'   are below 0.1%. Every ninth drug, from the first, has a log odds ratio between -0.8 and 1; the
#'   others have none.
#' * **Co-prescription.** The drugs are dealt in turn to 13 classes. Each class treats a condition
#'   that 6% of drivers have, and that makes each of its drugs 25 times as likely.
#' * **Confounders.** Age, sex, alcohol, vehicle, season and time of day each change both the rate
#'   of prescribing and the odds of being responsible. The reference driver is a sober woman of 18
#'   to 24, in a car, by day, in winter.
#' * **Outcome.** It follows a logistic model of all these columns. Drivers are sampled by outcome,
#'   so that 26,586 of 50,728 are responsible, and the same share of any other `n`.
#'
#' @param n Whole number: how many drivers.
#' @param seed `NULL` to follow [set.seed()], or a whole number.
#' @return A data frame of 0/1 integers, of class `rarelogit_cesir`: `responsible`, `drug_001` to
#'   `drug_234`, and the confounders `age_25_34`, `age_35_44`, `age_45_55`, `male`, `alcohol`,
#'   `two_wheeler`, `heavy_vehicle`, `spring`, `summer`, `autumn` and `night`. Its attributes are
#'   `"effects"` (the true log odds ratios) and `"prevalence"` (in the population), both named by
#'   column, and `"confounders"` (their names).
#' @inherit exposure_design references
#' @family rare exposures
#' @examples
#' registry <- simulate_cesir(5000, seed = 1)
#' table(registry$responsible, registry$drug_001)
#' head(attr(registry, "effects"), 10)
#' @export
simulate_cesir <- function(n = 50728, seed = NULL) {
  check_number(n, "n", 2, 5e6, whole = TRUE)
  settings <- list(n = n, seed = resolve_seed(seed))
  drawn <- call_rust(rust_simulate_cesir, settings, label = "Simulating")
  structure(
    list2DF(stats::setNames(drawn$columns, c("responsible", drawn$names))),
    effects = stats::setNames(drawn$effects, drawn$names),
    prevalence = stats::setNames(drawn$prevalences, drawn$names),
    confounders = drawn$names[-seq_len(drawn$drugs)],
    class = c("rarelogit_cesir", "data.frame")
  )
}

# Taking columns from a data frame would drop what is known about them.
#' @export
`[.rarelogit_cesir` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    for (name in c("effects", "prevalence", "confounders")) attr(part, name) <- attr(x, name)
  }
  part
}

#' @export
print.rarelogit_cesir <- function(x, ...) {
  cat("Synthetic registry shaped like CESIR. No driver, drug or effect is real.\n")
  NextMethod()
}
