x <- signal_data()$x
y <- signal_data()$y

# A fit whose call leads nowhere, as after `readRDS()` on another machine.
orphan <- function(fitter, ...) {
  gone_x <- x
  gone_y <- y
  fitter(gone_x, gone_y, family = "binomial", ...)
}

test_that("a saved fit does not grow with the rows, and holds none of them", {
  size <- function(copies, fitter, ...) {
    rows <- rep(1:200, copies)
    named <- `rownames<-`(x[rows, ], paste0("PATIENT_", seq_along(rows)))
    third <- function(...) 3
    fit <- fitter(
      named, y[rows], family = "binomial", weights = rows, offset = x[rows, 3],
      exclude = third, ...
    )
    saved <- serialize(fit, NULL)
    expect_length(grepRaw("PATIENT_", saved), 0)
    expect_length(grepRaw(writeBin(x[7, 1], raw(), endian = "big"), saved, fixed = TRUE), 0)
    length(saved)
  }
  lambda <- c(0.2, 0.02, 0)
  expect_identical(size(1, bigGlm), size(10, bigGlm))
  for (fitter in list(glmnet, cv.glmnet)) {
    expect_identical(size(1, fitter, lambda = lambda, relax = TRUE),
                     size(10, fitter, lambda = lambda, relax = TRUE))
  }
})

test_that("the data are found through the call, from inside functions too", {
  expected <- coef(logit_lasso(x[-1, ], y[-1], lambda = 0.02, weights = 2:200))
  analyse <- function(study) {
    fit <- glmnet(study$x[-1, ], study$y[-1], "binomial", weights = 2:200)
    lapply(list(fit), as_rarelogit, s = 0.02)[[1]]
  }
  expect_equal(coef(analyse(list(x = x, y = y))), expected)
})

test_that("data that have changed or gone are never used, and can be given", {
  outcome <- y
  fit <- glmnet(x, outcome, "binomial", lambda = 0.02)
  outcome <- rev(y)
  native <- logit_lasso(x, y, lambda = 0.02)
  for (fit in list(fit, orphan(glmnet, lambda = 0.02))) {
    for (use in list(logLik, odds_ratios, validate_fit, relax.glmnet)) {
      expect_refusal(use(fit), "Pass them by name")
    }
    expect_refusal(coef(fit, s = 0.01, exact = TRUE), "Pass them by name")
    expect_refusal(as_rarelogit(fit, x = -x, y = y), "not those")
    expect_equal(coef(as_rarelogit(fit, x = as.data.frame(x), y = y == 1)), coef(native))
    expect_equal(logLik(fit, x = x, y = y), logLik(native))
    expect_output(print(fit), paste(sum(y), "events in 200 observations"))
  }
})

test_that("`exact = TRUE` fits the data and the settings that it is given", {
  rows <- 1:120
  fit <- glmnet(x, y, "binomial", weights = 1:200)
  expect_digits(
    coef(fit, s = 0, exact = TRUE, x = x[rows, ], y = y[rows], weights = rows),
    coef(tight_glm(y[rows] ~ x[rows, ], weights = rows))
  )
  expect_refusal(coef(fit, s = 0, exact = TRUE, x = x[rows, ], y = y[rows]), "`weights`")
  for (other in list(x[, 1:2], x[, 3:1])) {
    expect_refusal(coef(fit, s = 0, exact = TRUE, x = other, y = y, weights = 1:200), "columns")
  }
  expect_digits(
    coef(fit, s = 0.1, exact = TRUE, alpha = 0),
    coef(logit_ridge(x, y, weights = 1:200, lambda = 0.1))
  )
})

test_that("the native fit has the folds of the cross-validation", {
  folds_of <- function(fit, ...) as_rarelogit(fit, ...)$recipe$folds$ids
  set.seed(1)
  drawn <- rep_len(1:10, 200)[sample.int(200)]
  set.seed(1)
  fit <- cv.glmnet(x, y, family = "binomial")
  state <- .Random.seed
  expect_identical(folds_of(fit), drawn)
  expect_identical(.Random.seed, state)
  sites <- drawn
  fit <- cv.glmnet(x, y, family = "binomial", foldid = sites)
  expect_identical(folds_of(fit), drawn)
  sites <- rev(drawn)
  expect_refusal(folds_of(fit), "`foldid`")
  expect_identical(folds_of(fit, foldid = drawn), drawn)
})

test_that("a fit does not change when its input is changed in place", {
  table <- data.table::data.table(x, y = as.double(y), fold = rep(1:4, 50))
  predictors <- table[, 1:3]
  fit <- cv.glmnet(predictors, table$y, family = "binomial", foldid = table$fold, keep = TRUE)
  fits <- list(fit, as_rarelogit(fit))
  before <- unserialize(serialize(fits, NULL))
  data.table::setorderv(table, "a")
  data.table::setnames(predictors, "a", "z")
  expect_identical(fits, before)
  expect_refusal(logLik(fit), "Pass them by name")
})

test_that("the fingerprint of stored fits stays what it is", {
  # From the same steps in Python's whole numbers.
  expect_identical(rust_fingerprint(list(c(1.5, -0, 2), 3:4, NULL)), "aedad5dcee7d987d")
})

test_that("fits of format version 1 give what they gave", {
  stored <- readRDS(test_path("fixtures", "glmnet-version-1.rds"))
  for (name in names(stored$fits)) {
    fit <- stored$fits[[name]]
    then <- stored$results[[name]]
    expect_identical(capture.output(print(fit)), then$printed)
    expect_equal(as.matrix(coef(fit, s = 0.03)), then$between)
    expect_equal(as.matrix(coef(fit, s = 0.03, exact = TRUE)), then$exact)
    expect_equal(AIC(logLik(fit, s = 0.03)), then$aic)
  }
  expect_equal(coef(as_rarelogit(stored$fits$tuned), lambda = "min"), stored$retuned)
  expect_s3_class(relax.glmnet(stored$fits$path), "relaxed")
})
