# Changes every value of a vector where it lies, as data.table does with columns.
overwrite <- function(value) {
  frame <- structure(list(a = value), class = "data.frame", row.names = seq_along(value))
  values <- rev(c(unclass(value)))
  data.table::set(frame, seq_along(value), "a", if (is.factor(value)) rev(value) else values)
}

changed <- function(fits, before) which(!mapply(identical, lapply(fits, serialize, NULL), before))

test_that("a fit does not change when its data.table does", {
  table <- data.table::as.data.table(transform(cohort_data(), w = 1 + z, o = cos(1:120)))
  outside <- table$x
  fits <- list(
    logit_firth(y ~ x + g + offset(o), table, weights = w, offset = z),
    logit_firth(y ~ I(x) + as.numeric(z), table, weights = table$w, offset = table$o),
    logit_firth(table$y ~ outside + table$g + table[["z"]]),
    logit_firth(y ~ get("x"), table),
    logit_firth(table[, c("x", "g")], table$y, table$w, table$o),
    logit_lasso(table, table$y > table$x, lambda = 0.01),
    logit_firth(table$x, table$y, subset = 1:120),
    do.call(logit_firth, list(y ~ x, table, weights = table$w))$model,
    logistf(y ~ x + g, table, weights = w)$rarelogit$model,
    attr(compare_methods(table[, "x"], table$y, "ml"), "fits")
  )
  before <- lapply(fits, serialize, NULL)
  data.table::setorder(table, x)
  data.table::set(table, 1:10, "z", 5L)
  data.table::setattr(table$g, "levels", c("a", "b", "c"))
  data.table::setnames(table, "x", "renamed")
  expect_false(identical(outside, cohort_data()$x))
  expect_identical(changed(fits, before), integer())
})

test_that("a fit does not change when its matrix does", {
  case <- exposure_data()
  x <- case$x * 1
  rownames(x) <- paste0("p", 1:600)
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  flags <- sparse > 0
  y <- as.double(case$y)
  fits <- list(logit_firth(x, y), logit_firth(sparse, y), logit_firth(flags, y))
  before <- lapply(fits, serialize, NULL)
  for (value in list(y, rownames(x), colnames(x), sparse@i, flags@i)) overwrite(value)
  data.table::setattr(x, "dim", NULL)
  overwrite(x)
  expect_false(identical(c(x), c(case$x * 1)))
  expect_identical(changed(fits, before), integer())
})

test_that("copies of columns that are mostly zeros are equal to them, and independent", {
  make <- function() {
    rare <- replace(numeric(2000), c(1, 700, 1999, 2000), c(2.5, NA, -3, 1))
    list(
      double = c(rare[-1], NaN), integer = as.integer(rare), flag = rare > 0, none = numeric(2000),
      matrix = cbind(a = rare, b = sin(1:2000), c = 0), flags = cbind(rare > 0, rare < 0),
      id = bit64::as.integer64(trunc(rare)), named = setNames(rare, 1:2000)
    )
  }
  values <- make()
  copies <- replicate(3, own_copies(values), simplify = FALSE)
  for (value in values[1:3]) overwrite(value)
  expect_identical(non_finite_columns(copies[[1]][1:6]), c(1:3, 5:6))
  expect_identical(non_finite_columns(copies[[1]]$matrix), 1L)
  expect_true(identical(copies[[1]], make()))
  expect_identical(is.na(copies[[1]]$id), is.na(make()$id))
  expect_identical(unserialize(serialize(copies[[2]], NULL)), make())
  rows <- c(2000, NA, 700, 5, 1e6)
  expect_identical(lapply(copies[[3]], `[`, rows), lapply(make(), `[`, rows))
  copies[[3]]$none[9] <- Inf
  expect_identical(non_finite_columns(copies[[3]]["none"]), 1L)
})

test_that("a packed copy takes little room, and gives the same results as a plain one", {
  zeros <- matrix(0, 2000, 500)
  before <- gc()["Vcells", "used"]
  copy <- own_copies(list(zeros))
  expect_lt(gc()["Vcells", "used"] - before, length(zeros) / 10)
  set.seed(1)
  x <- cbind(matrix(rbinom(6000, 1, 0.05) * runif(6000), 2000), rnorm(2000))
  data <- data.frame(x, y = rbinom(2000, 1, 0.2))
  for (fit in list(logit_firth(x, data$y), logit_firth(y ~ ., data))) {
    limits <- confint(fit)
    expect_identical(confint(unserialize(serialize(fit, NULL))), limits)
    expect_equal(model.matrix(fit), cbind(1, x), ignore_attr = TRUE, tolerance = 0)
  }
})

# nolint start: object_usage_linter.
develop <- function(fitter = logit_firth) {
  study <- cohort_data()
  study$name <- paste0("PATIENT_", 1:120)
  cutoff <- 0.5
  plan <- list(knots = c(-0.5, 0.5), study = study)
  halve <- function(value, times = 1) if (times == 0) value else halve(value / 2, times - 1)
  above <- function(value) {
    study <- halve(value)
    study > cutoff
  }
  formula <- y ~ splines::ns(x, knots = plan$knots) + above(x)
  list(
    fitter(formula, study, offset = cutoff * z),
    do.call(fitter, list(formula, study, offset = quote(cutoff * z))),
    lapply(list(formula), fitter, data = study)[[1L]],
    fitter(study$y ~ study$x),
    fitter(y ~ . - name, study)
  )
}
# nolint end

test_that("a saved fit holds no unused column, and still has what its formula needs", {
  fits <- c(develop(), develop(logit_boost))
  for (fit in fits) expect_false(saves(fit, "PATIENT_"))
  for (fit in fits[1:3]) expect_equal(predict(reloaded(fit), cohort_data()), predict(fit))
  expect_equal(coef(update(reloaded(fits[[3]]), tau = 0.5, formula. = . ~ x)),
               coef(logit_firth(y ~ x, cohort_data())))
})

test_that("a constant keeps the value that the model was fitted with", {
  data <- cohort_data()
  cutoff <- 0
  fit <- logit_firth(y ~ I(x > cutoff), data)
  cutoff <- 1
  expect_equal(predict(fit, data), predict(fit))
})

test_that("further columns are found in the data that the fit was given", {
  data <- cohort_data()
  expected <- add1(logit_firth(y ~ x, data), ~ . + z + g)
  fits <- list(
    (function(hidden) logit_firth(y ~ x, hidden))(data),
    do.call(logit_firth, list(y ~ x, data)),
    with(data, logit_firth(y ~ x))
  )
  gc()
  for (fit in fits) {
    expect_equal(add1(fit, ~ . + z + g), expected)
    expect_equal(coef(update(fit, . ~ . + z)), coef(logit_firth(y ~ x + z, data)))
    expect_refusal(add1(reloaded(fit), ~ . + z), "not `z`.*update\\(fit, data = \\)")
    expect_refusal(update(reloaded(fit), . ~ . + z), "not `z`")
    expect_equal(coef(update(reloaded(fit), tau = 0)), coef(logit_ml(y ~ x, data)))
    again <- reloaded(fit)
    again$model <- with_data(again$model, data)
    expect_equal(add1(again, ~ . + z + g), expected)
  }
  for (fit in fits[1:2]) expect_equal(expand.model.frame(fit, ~z)$z, data$z)
  expect_refusal(with_data(fits[[1]]$model, data[120:1, ]), "same order.*`y`, `x`")

  saved <- reloaded(logit_firth(low ~ age, MASS::birthwt))
  expect_equal(add1(saved, "smoke"), add1(logit_firth(low ~ age, MASS::birthwt), "smoke"))
  fit <- logit_firth(y ~ x, data)
  data$later <- data$z
  expect_equal(add1(fit, "later")$LRT, expected$LRT[1])
  selected <- select_forward(fit, c("z", "g"), threshold = 1)
  expect_equal(predict(reloaded(selected), data), predict(logit_firth(y ~ x + z + g, data)))
})

test_that("columns are not taken from data whose rows have moved", {
  table <- data.table::as.data.table(cohort_data())
  fits <- list(logit_firth(y ~ x, table), logit_firth(table$y ~ table$x))
  data.table::setorder(table, x)
  expect_refusal(add1(fits[[1]], "z"), "same rows in the same order")
  expect_refusal(add1(fits[[2]], "table$z"), "same rows in the same order")
  expect_equal(add1(fits[[1]], "I(x^2)"), add1(logit_firth(y ~ x, cohort_data()), "I(x^2)"))
})

test_that("fits in format version 1 still find their other columns", {
  saved <- readRDS(test_path("fixtures", "fits-version-1.rds"))
  fresh <- logit_ml(y ~ poly(x, 2) + g, saved$data)
  expect_equal(add1(saved$fits$ml, ~ . + z), add1(fresh, ~ . + z), tolerance = 1e-6)
})
