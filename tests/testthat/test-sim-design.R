test_that("the default design is the paper's, with the authors' coefficients", {
  design <- epv_design()
  expect_identical(nrow(unique(design[1:6])), 4032L)
  expect_identical(design$n, design$epv * design$predictors / design$events_fraction)

  # From the authors' design file, whose AUC and events fraction are within 0.002 of the targets.
  # That much AUC is 1% of an effect.
  rows <- subset(design, epv == 3 & predictors == 4 & auc == 0.75 & events_fraction == 1 / 4)
  agrees <- function(distribution, effects, authors) {
    row <- rows[rows$distribution == distribution & rows$effects == effects, ]
    expect_within(c(row$intercept, row$beta[[1L]]), authors, 0.01 * abs(authors) + 5e-4)
  }
  agrees("normal_0", "equal", c(-1.330, rep(0.518, 4)))
  agrees("normal_0.5", "equal", c(-1.330, rep(0.328, 4)))
  agrees("normal_0.3", "half_noise", c(-1.328, 0, 0, 0.645, 0.645))
  agrees("binary", "equal", c(-3.528, rep(1.085, 4)))
  agrees("normal_0", "one_strong", c(-1.332, 0.901, rep(0.3, 3)))
})

test_that("binary scenarios meet their targets when every pattern is summed", {
  design <- epv_design(
    10, c(0.01, 0.5, 0.8), 11, c(0.55, 0.85), c("binary", "binary_0.1"),
    list("one_strong", own = sin(1:11))
  )
  for (row in seq_len(nrow(design))) {
    scenario <- design[row, ]
    points <- population_points(scenario, c(scenario$intercept, scenario$beta[[1L]]))
    truth <- points_performance(points)[c("events_fraction", "auc")]
    expect_within(truth, c(scenario$events_fraction, scenario$auc), 1e-6)
  }
})

test_that("normal scenarios meet their targets by nested integration", {
  design <- epv_design(10, c(0.001, 0.3), 5, c(0.6, 0.99), c("normal_-0.2", "normal_0.7"), "equal")
  for (row in seq_len(nrow(design))) {
    scenario <- design[row, ]
    beta <- scenario$beta[[1L]]
    correlation <- as.numeric(sub("normal_", "", scenario$distribution))
    spread <- sqrt(drop(beta %*% (diag(1 - correlation, 5) + correlation) %*% beta))
    events <- function(z) dnorm(z) * plogis(scenario$intercept + spread * z)
    area <- function(f, upper = 9) integrate(f, -9, upper, rel.tol = 1e-10, abs.tol = 1e-13)$value
    others_below <- Vectorize(function(upper) area(function(z) dnorm(z) - events(z), upper))
    fraction <- area(events)
    auc <- area(function(z) events(z) * others_below(z)) / (fraction * (1 - fraction))
    expect_within(c(fraction, auc), c(scenario$events_fraction, scenario$auc), 1e-6)
  }
})

test_that("many binary predictors are solved without listing their patterns", {
  scenario <- one_scenario(predictors = 200, distribution = "binary")
  weight <- dbinom(0:200, 200, 0.5)
  score <- scenario$intercept + scenario$beta[[1L]][1L] * 0:200
  truth <- points_performance(data.frame(weight, risk = plogis(score), score))
  expect_within(truth[c("events_fraction", "auc")], c(0.25, 0.75), 1e-6)
})

test_that("n and epv determine each other through the rarer outcome", {
  expect_identical(one_scenario(n = 400, predictors = 8)$epv, 12.5)
  expect_identical(one_scenario(events_fraction = 0.9)$n, 400)
  expect_identical(one_scenario(events_fraction = 0.3)$n, 134)
})

test_that("own effects keep their proportions and set the number of predictors", {
  design <- epv_design(10, 0.2, auc = 0.8, distribution = "normal_0", effects = c(2, -1, 0))
  expect_identical(design$predictors, 3)
  expect_equal(design$beta[[1L]] / design$beta[[1L]][1L], c(1, -0.5, 0))
})

test_that("an impossible scenario is refused with the reason", {
  expect_error(
    one_scenario(predictors = 2, events_fraction = 0.5, auc = 0.9, distribution = "binary"),
    "tie.*0.875", class = "rarelogit_unreachable"
  )
  refusals <- list(
    "above -0.333" = list(distribution = "normal_-0.5"),
    "`distribution`" = list(distribution = "gamma"),
    "`distribution`" = list(distribution = NA_character_),
    "`auc`" = list(auc = 0.5),
    "`events_fraction`" = list(events_fraction = c(0.2, NA)),
    "`predictors`" = list(predictors = 2.5),
    "no effect" = list(predictors = 1, effects = "one_noise"),
    "has 2 values" = list(effects = c(1, 2)),
    "`effects`" = list(effects = "strong")
  )
  for (index in seq_along(refusals)) {
    expect_error(
      do.call(one_scenario, refusals[[index]]), names(refusals)[index],
      class = "rarelogit_error"
    )
  }
  expect_error(epv_design(epv = 10, n = 100), "not both", class = "rarelogit_error")
})

test_that("simulated data follow their scenario", {
  for (correlation in c(0.5, -0.3)) {
    scenario <- one_scenario(distribution = paste0("normal_", correlation), effects = "one_strong")
    data <- simulate_data(scenario, 40000, seed = 1)
    expect_named(data, c("y", "x1", "x2", "x3", "x4"))
    expect_within(cov(data[-1L]), diag(1 - correlation, 4) + correlation, 0.03)
    fit <- glm(y ~ ., binomial, data)
    expect_within(coef(fit), c(scenario$intercept, scenario$beta[[1L]]), 4 * sqrt(diag(vcov(fit))))
  }
  data <- simulate_data(one_scenario(distribution = "binary_0.2"), 40000, seed = 1)
  expect_within(colMeans(data), c(0.25, rep(0.2, 4)), 0.01)
})

test_that("an edited design is followed or refused, never mislabelled", {
  scenario <- one_scenario()
  scenario$n <- 320
  expect_identical(simulate_performance(scenario, 2, "ml")$epv, 20)
  scenario$auc <- 0.8
  expect_error(simulate_data(scenario), "coefficients give 0.75", class = "rarelogit_error")
  expect_error(simulate_data(one_scenario(epv = 3:4)), "one row", class = "rarelogit_error")
  expect_error(simulate_data(one_scenario(), 1e12), "too large", class = "rarelogit_size")
})
