# Plain-R counterparts of the simulation engine.

one_scenario <- function(...) {
  levels <- list(
    epv = 10, events_fraction = 1 / 4, predictors = 4, auc = 0.75, distribution = "normal_0",
    effects = "equal"
  )
  levels <- utils::modifyList(levels, list(...))
  if (!is.null(levels[["n"]])) levels$epv <- NULL
  do.call(epv_design, levels)
}

# The population as weighted points, with their true and fitted linear predictors: every binary
# pattern, or a fine grid over two independent normals. `tie` groups points of equal fitted score.
population_points <- function(scenario, coefficients, step = 0.02) {
  beta <- scenario$beta[[1L]]
  slopes <- coefficients[-1L]
  parameter <- as.numeric(sub("^[a-z]+_?", "", scenario$distribution))
  if (startsWith(scenario$distribution, "binary")) {
    prevalence <- if (is.na(parameter)) 0.5 else parameter
    x <- as.matrix(expand.grid(rep(list(0:1), length(beta))))
    weight <- prevalence^rowSums(x) * (1 - prevalence)^rowSums(1 - x)
    true <- drop(x %*% beta)
    fitted <- drop(x %*% slopes)
  } else {
    sigma <- diag(1 - parameter, length(beta)) + parameter
    covariance <- crossprod(cbind(slopes, beta), sigma %*% cbind(slopes, beta))
    spread <- sqrt(covariance[1L, 1L])
    shared <- if (spread > 0) covariance[1L, 2L] / spread else 0
    grid <- expand.grid(z = seq(-7, 7, step), w = seq(-7, 7, 2 * step))
    weight <- dnorm(grid$z) * dnorm(grid$w)
    true <- shared * grid$z + sqrt(max(covariance[2L, 2L] - shared^2, 0)) * grid$w
    fitted <- spread * grid$z
  }
  data.frame(
    weight = weight / sum(weight), risk = plogis(scenario$intercept + true),
    score = coefficients[[1L]] + fitted
  )
}

points_performance <- function(points) {
  weight <- points$weight
  risk <- points$risk
  predicted <- plogis(points$score)
  levels <- sort(unique(points$score))
  by_score <- rowsum(weight * cbind(risk, 1 - risk), match(points$score, levels))
  events <- by_score[, 1L]
  others <- by_score[, 2L]
  recalibrated <- stats::glm.fit(
    cbind(1, levels), events / (events + others), events + others,
    family = stats::quasibinomial(), control = list(epsilon = 1e-13, maxit = 100)
  )
  c(
    events_fraction = sum(events),
    auc = sum(events * (cumsum(others) - others / 2)) / (sum(events) * sum(others)),
    mspe = sum(weight * (predicted - risk)^2),
    mape = sum(weight * abs(predicted - risk)),
    brier = sum(weight * (risk * (1 - predicted)^2 + (1 - risk) * predicted^2)),
    calibration_slope = recalibrated$coefficients[[2L]],
    cil = sum(weight * (predicted - risk))
  )
}

# ML by glm.fit, validated on one large sample. `draw(n)` returns a matrix of predictors.
plain_simulation <- function(n, coefficients, draw, replicates, validation = draw(4000)) {
  new <- cbind(1, validation)
  risk <- plogis(drop(new %*% coefficients))
  one <- function() {
    x <- cbind(1, draw(n))
    y <- rbinom(n, 1, plogis(drop(x %*% coefficients)))
    score <- drop(new %*% stats::glm.fit(x, y, family = binomial())$coefficients)
    recalibrated <- stats::glm.fit(cbind(1, score), risk, start = 0:1, family = quasibinomial())
    c(mape = mean(abs(plogis(score) - risk)), slope = recalibrated$coefficients[[2L]])
  }
  as.data.frame(t(replicate(replicates, one())))
}

expect_within <- function(actual, expected, margin) {
  testthat::expect_lte(max(abs(actual - expected) / margin), 1)
}
