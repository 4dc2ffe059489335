births <- transform(
  MASS::birthwt,
  race = factor(race, labels = c("white", "black", "other")), ptl = factor(ptl),
  weight = factor(low, labels = c("normal", "low")), count = ftv + 1, site = rep_len(1:21, 189),
  holed = replace(lwt, 3 * 1:15, NA), row.names = NULL
)
births$cases <- withr::with_seed(1, rbinom(189, births$count, 0.25 + 0.3 * births$smoke))
tight <- list(epsilon = 1e-14, maxit = 100)

# Each way of giving a model, as arguments of both `glm()` and our fitters.
situations <- list(
  plain = alist(formula = low ~ age + race + smoke),
  missing = alist(formula = weight ~ holed + race + smoke),
  excluded = alist(formula = low ~ holed + race + smoke, na.action = na.exclude),
  subset = alist(formula = low ~ age + race + smoke, subset = lwt > 100),
  weights = alist(formula = low ~ age + race + smoke + offset(log(lwt / 120)), weights = count),
  grouped = alist(formula = cbind(cases, count - cases) ~ age + race + smoke)
)

fit_situation <- function(fitter, situation, ...) {
  eval(as.call(c(substitute(fitter), situations[[situation]], data = quote(births), list(...))))
}

# The same people with a row each.
expanded_glm <- function(fit) {
  frame <- births[rownames(model.frame(fit)), ]
  events <- round(fit$y * fit$prior.weights)
  people <- frame[rep(rep(seq_len(nrow(frame)), 2), c(events, fit$prior.weights - events)), ]
  people$event <- rep(1:0, c(sum(events), nrow(people) - sum(events)))
  formula <- update(formula(fit), event ~ .)
  environment(formula) <- environment()
  do.call("glm", list(formula, quote(binomial), people, control = tight))
}

numbers <- function(table, ...) lapply(as.list(as.data.frame(table))[c(...)], as.vector)

# Exposed and unexposed people, with so many events among each.
two_by_two <- function(events, people) {
  counts <- c(rbind(events, people - events))
  data.frame(x = rep(c(1, 1, 0, 0), counts), y = rep(c(1, 0, 1, 0), counts))
}
