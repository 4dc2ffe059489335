registry <- function(n) {
  withr::local_seed(3)
  data <- data.frame(x = rnorm(n), z = runif(n), g = gl(3, 1, n), w = runif(n, 1, 2))
  data$y <- rbinom(n, 1, plogis(data$x))
  data$x[2] <- NA
  `rownames<-`(data, paste0("PATIENT_", seq_len(n)))
}

# nolint start: object_usage_linter.
registry_fits <- function(n) {
  data <- registry(n)
  shift <- function(value) value + 1
  formula <- y ~ splines::ns(x, 2) * g + log(shift(z))
  folds <- rep_len(1:4, n)
  x <- as.matrix(data[c("x", "z")])
  list(
    logit_ml(formula, data, weights = w, offset = z / 2, na.action = na.exclude),
    logit_firth(formula, data, correction = "flac"),
    logit_heuristic(data[c("x", "g")], data$y),
    do.call(logit_enet, list(x, data$y, data$w, lambda = c(0.1, 0.03, 0), folds = folds)),
    do.call(logit_enet, list(formula, data, lambda = 0.1, weights = data$w)),
    logit_boost(formula, data, steps = 5, penalty = 20, stop = "none"),
    select_backward(logit_firth(y ~ x + z + g, data), threshold = 1)
  )
}
# nolint end

test_that("a stripped fit holds no row, and does not grow with the data", {
  data <- registry(150)
  small <- lapply(suppressWarnings(registry_fits(150)), strip_fit)
  large <- lapply(suppressWarnings(registry_fits(1500)), strip_fit)
  for (i in seq_along(small)) {
    for (value in list("PATIENT_", data$x[7], data$z[7], data$w[7])) {
      expect_false(saves(small[[i]], value))
    }
    expect_lt(length(serialize(large[[i]], NULL)), length(serialize(small[[i]], NULL)) + 500)
  }
  expect_true(saves(logit_ml(y ~ x, data), data$x[7]))
})

test_that("a stripped fit prints and predicts the same", {
  new <- registry(150)[1:6, ]
  saved <- readRDS(test_path("fixtures", "fits-version-1.rds"))
  check <- function(fit, new) {
    stripped <- reloaded(strip_fit(fit))
    same <- function(f, ...) expect_equal(f(stripped, ...), f(fit, ...))
    printed <- function(fit) capture.output(`[[<-`(fit, "call", NULL))
    for (f in list(coef, nobs, deviance, selected_terms, printed)) same(f)
    for (type in c("link", "response", "terms", "class")) same(predict, new, type)
    if (inherits(fit, "rarelogit_likelihood")) {
      same(vcov, "augmented")
      same(predict, new, "response", se.fit = TRUE, interval = "confidence")
      same(predict, new, "terms", se.fit = TRUE)
    }
    if (!is.null(fit$recipe$folds)) for (at in list("min", "1se")) same(predict, new, lambda = at)
    if (inherits(fit, "rarelogit_boost")) same(predict, new, step = 2)
  }
  for (fit in suppressWarnings(registry_fits(150))) check(fit, new)
  for (fit in saved$fits) check(fit, saved$data[1:6, ])
  lasso <- strip_fit(saved$fits$lasso)
  expect_equal(coef(lasso, lambda = 0.1), coef(saved$fits$lasso, lambda = 0.1), tolerance = 1e-5)
  expect_refusal(coef(lasso, lambda = 0.05), "one of `fit\\$path\\$lambda`")
})

test_that("whatever needs the rows says so", {
  fit <- strip_fit(logit_firth(y ~ x + z, cohort_data()))
  methods <- list(
    predict, fitted, residuals, weights, hatvalues, logLik, df.residual, model.frame, model.matrix,
    update, confint, summary, anova, drop1, profile, odds_ratios, select_backward, validate_fit,
    select_bootstrap, check_separation, generics::glance, generics::augment
  )
  for (method in methods) expect_refusal(method(fit), "`strip_fit\\(\\)` has removed")
})

test_that("stripping keeps what is refused or undetermined, and never hides a row", {
  data <- cohort_data()
  ranked <- strip_fit(logit_firth(y ~ rank(x), data))
  expect_refusal(predict(ranked, data[1:3, ]), "depends on the other rows")
  x <- 0
  expect_refusal(predict(strip_fit(logit_firth(y ~ x, data)), data["z"]), "no column `x`")

  data$e1 <- seq_len(120) %in% which(data$y == 1)[1:3]
  data$e2 <- seq_len(120) %in% which(data$y == 0)[1:3]
  fit <- suppressWarnings(logit_ml(y ~ x + e1 + e2, data))
  new <- expand.grid(x = 1, e1 = c(FALSE, TRUE), e2 = c(FALSE, TRUE))
  expect_equal(predict(strip_fit(fit), new, se.fit = TRUE), predict(fit, new, se.fit = TRUE))
  expect_refusal(strip_fit(suppressWarnings(logit_ml(x > 0 ~ I(x + z / 100), data))), "separates")

  centre <- function(value) value - mean(data$x)
  expect_refusal(strip_fit(logit_firth(y ~ centre(x), data)), "`centre`, which holds rows")
})

test_that("a function in the formula brings only the columns that it reads", {
  data <- transform(cohort_data(), name = "PATIENT")
  centre <- function(values) values - mean(data$x)
  fit <- logit_firth(y ~ centre(x), data)
  expect_false(saves(fit, "PATIENT"))
  expect_equal(predict(reloaded(fit), data[1:3, ]), predict(fit)[1:3])
})

test_that("a fit whose model was deleted by hand names strip_fit()", {
  fit <- logit_firth(low ~ smoke, MASS::birthwt)
  fit$model <- NULL
  expect_refusal(print(fit), "strip_fit")
  expect_refusal(predict(fit, MASS::birthwt), "strip_fit")
})
