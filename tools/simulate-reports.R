# The figures of ?ecosystem, ?compare_odds and ?compare_fits: how often their tests reject a true
# null, and how often their limits cover. Run with the package installed; it takes a minute.

library(rarelogit)
options(cli.progress_show_after = Inf, rarelogit.threads = 1)
set.seed(1)

# Per level, the chance of a rejection by sandwich's errors, summed over the 2 x 2 tables that have
# these margins. A refusal rejects nothing.
sandwich_level <- function(fitter, events, exposed, people = 1000, levels = c(0.05, 0.001)) {
  chances <- dhyper(0:events, events, people - events, exposed)
  p <- vapply(which(chances > 1e-7) - 1, FUN.VALUE = 0, function(both) {
    y <- c(seq_len(exposed) <= both, seq_len(people - exposed) <= events - both)
    fit <- suppressWarnings(fitter(1 * (seq_len(people) <= exposed), y))
    variance <- tryCatch(sandwich::sandwich(fit)[2, 2], rarelogit_error = function(error) Inf)
    if (variance == Inf) 1 else pchisq(coef(fit)[[2]]^2 / variance, 1, lower.tail = FALSE)
  })
  drop(chances[chances > 1e-7] %*% outer(p, levels, `<`))
}

margins <- expand.grid(events = c(20, 40, 80), exposed = c(1:19 * 5, 10:19 * 10, 4:10 * 50))
print(sapply(c(ml = logit_ml, firth = logit_firth), function(fitter) {
  apply(mapply(sandwich_level, list(fitter), margins$events, margins$exposed), 1, max)
}))

# An exposure within two strata, of which one is small, and two points of a curve.
covers_odds <- function(people = 1500) {
  data <- data.frame(x = rbinom(people, 1, 0.1), s = rbinom(people, 1, 0.05), z = rnorm(people))
  log_odds <- function(rows) with(rows, 0.7 * x + 0.3 * s - 0.4 * x * s + 0.4 * z + 0.1 * z^2)
  data$y <- rbinom(people, 1, plogis(-4.6 + log_odds(data)))
  rows <- data.frame(x = c(1, 1, 0, 0), s = c(0, 1, 0, 0), z = c(0, 0, -1, 2))
  reference <- transform(rows, x = 0, z = 0)
  fit <- suppressWarnings(logit_firth(y ~ x * s + z + I(z^2), data))
  found <- compare_odds(fit, rows, reference)
  truth <- exp(log_odds(rows) - log_odds(reference))
  c(events = sum(data$y), found$conf.low <= truth & truth <= found$conf.high)
}

print(rowMeans(replicate(1000, covers_odds()), na.rm = TRUE))

# What two more predictors add to the AUC of the fitted model, in the population.
population <- matrix(rnorm(5e4 * 5), ncol = 5)
covers_gain <- function(people, added) {
  risk_of <- function(x) plogis(-2.5 + drop(x %*% c(0.5, 0.4, 0.3, added, 0)))
  x <- matrix(rnorm(people * 5), people)
  y <- rbinom(people, 1, risk_of(x))
  fits <- list(logit_firth(x[, 1:3], y), logit_firth(x, y))
  aucs <- vapply(fits, FUN.VALUE = 0, function(fit) {
    slopes <- coef(fit)[-1]
    risks <- risk_of(population)[order(population[, seq_along(slopes)] %*% slopes)]
    sum(risks * (cumsum(1 - risks) - (1 - risks) / 2)) / (sum(risks) * sum(1 - risks))
  })
  found <- tidy(compare_fits(fits))
  found <- found[found$metric == "auc", ][2, ]
  c(events = sum(y), covers = found$conf.low <= diff(aucs) && diff(aucs) <= found$conf.high)
}

for (added in c(0, 0.5)) print(c(added = added, rowMeans(replicate(400, covers_gain(500, added)))))
