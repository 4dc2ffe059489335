mixed_data <- function() {
  data <- cohort_data()
  data$flag <- data$x > 0.3
  data$site <- rep(c("north", "south"), each = 60)
  data$stage <- factor(rep(1:4, 30), ordered = TRUE)
  data$`dose (mg) 5%{a}` <- seq_len(120) %% 7L
  data$block <- cbind(p = data$x^2, q = sin(data$x))
  data
}

expect_model_matrix <- function(formula, data, ...) {
  model <- model_data(formula, data, ...)
  expected <- model.matrix(formula, data, ...)
  expect_identical(model$names, colnames(expected))
  expect_identical(model$assign, attr(expected, "assign"))
  expect_equal(design_matrix(model), expected, ignore_attr = TRUE)
  new <- new_model_data(model, data[c(7, 2), ])
  expect_equal(design_matrix(model, new$x, 2), expected[c(7, 2), ], ignore_attr = TRUE)
}

test_that("columns and their names are those of model.matrix()", {
  formulas <- list(
    y ~ 1, y ~ x, y ~ ., y ~ . - 1, y ~ x * g, y ~ g:x, y ~ g / site, y ~ g:site, y ~ 0 + g:site,
    y ~ 0 + x + flag + g, y ~ flag * stage, y ~ x:flag, y ~ (x + g + flag)^3, y ~ 0 + x * g,
    y ~ poly(x, 2) * site, y ~ block:g + scale(x), y ~ splines::ns(x, 3) + I(z > 0) + factor(z),
    y ~ `dose (mg) 5%{a}` * g, y ~ log(`dose (mg) 5%{a}` + 1), y ~ x + offset(z) + g,
    y ~ I(x - mean(x)) + cut(x, quantile(x), include.lowest = TRUE), y ~ base::scale(x)
  )
  for (formula in formulas) expect_model_matrix(formula, mixed_data())
})

test_that("a factor with many levels gives the same columns as a sparse matrix", {
  data <- transform(mixed_data(), clinic = gl(30, 4), ward = gl(24, 1, 120))
  contrasts(data$ward) <- contr.sum(24)
  gaps <- transform(data, x = replace(x, 2:3, NA), clinic = replace(clinic, c(3, 50), NA))
  formulas <- list(
    y ~ x * clinic + flag + block, y ~ 0 + clinic * z, y ~ g / clinic, y ~ clinic * ward,
    y ~ stage * clinic * flag, y ~ block:ward + z:clinic
  )
  for (formula in formulas) {
    model <- model_data(formula, data)
    variables <- new_model_data(model, gaps)$variables
    sparse <- expand_variables(variables, model$blueprint, dense_cells = 1000)
    expected <- model.matrix(formula, model.frame(formula, gaps, na.action = na.pass))
    expect_true(methods::validObject(sparse$x))
    expect_s4_class(sparse$x, "dgCMatrix")
    expect_equal(as.matrix(design_matrix(model, sparse$x)), expected, ignore_attr = TRUE)
    expect_identical(sparse$names, setdiff(colnames(expected), "(Intercept)"))
  }
})

test_that("contrasts come from the argument, the factor or the options", {
  data <- mixed_data()
  expect_model_matrix(y ~ g * flag, data, contrasts = list(g = "contr.sum", flag = contr.helmert))
  expect_model_matrix(y ~ g, data, contrasts = list(g = cbind(trend = -1:1)))
  withr::with_options(
    list(contrasts = c("contr.sum", "contr.treatment")),
    expect_model_matrix(y ~ g + flag + stage, data)
  )
  contrasts(data$g) <- contr.treatment(3, base = 2)
  expect_model_matrix(y ~ g * x, data)
  expect_refusal(model_data(y ~ g, data, contrasts = list(h = "contr.sum")), "`contrasts`.*`g`")
})

test_that("weights, subset and offset are found in the data and then in the calling function", {
  data <- cohort_data()
  formula <- y ~ x + offset(2 * x)
  model <- (function(frame, w) {
    model_data(formula, frame, weights = w, subset = z == 1, offset = z)
  })(data, seq_len(120))
  expect_identical(model$rows, which(data$z == 1))
  expect_equal(model$trials, which(data$z == 1))
  expect_equal(model$offset, 2 * data$x[data$z == 1] + 1)

  forwarding <- function(formula, data, weights) model_data(formula, data, weights = {{ weights }})
  expect_equal(forwarding(y ~ x, data, z + 1)$trials, data$z + 1)
  expect_equal(forwarding(y ~ x, data)$trials, rep(1, 120))
})

test_that("the formula may be text, named late, or used without data", {
  data <- cohort_data()
  expect_identical(model_data("y ~ x", data)$x, list(data$x))
  expect_identical(model_data(data = data, formula = y ~ x)$x, list(data$x))
  expect_identical(model_data(data$y ~ data$x)$names, c("(Intercept)", "data$x"))
})

test_that("a variable that is subtracted costs no rows and is not needed later", {
  data <- transform(cohort_data(), note = c(NA, paste("patient", 2:120)))
  model <- model_data(y ~ . - note + offset(z), data)
  expect_null(model$rows)
  expect_equal(new_model_data(model, cohort_data())$offset, data$z)
})

test_that("terms can be dropped and added on the same rows", {
  data <- mixed_data()
  data$x[1:3] <- NA
  model <- model_data(y ~ x + g + site + offset(z), data)
  smaller <- keep_terms(model, 2:3)
  expect_equal(design_matrix(smaller), model.matrix(~ g + site, data[-(1:3), ]), ignore_attr = TRUE)
  expect_identical(smaller$offset, model$offset)
  expect_identical(keep_terms(model, integer())$names, "(Intercept)")
  expect_identical(with_terms(model, c("x", "flag"))$names, c("(Intercept)", "x", "flagTRUE"))
  expect_refusal(with_terms(model_data(y ~ z, data), "x"), "`x`: missing")

  from_frame <- keep_terms(model_data(data[c("z", "g")], data$y), 2)
  expect_identical(from_frame$names, c("(Intercept)", "gmid", "ghigh"))
})

test_that("mistakes in the call are named", {
  data <- cohort_data()
  expect_refusal(model_data(~x, data), "outcome on its left")
  expect_refusal(model_data(y ~ x + y, data), "`y` is also a predictor")
  expect_refusal(model_data(y ~ x + (1 | z), data), "random effect")
  expect_refusal(model_data(y ~ 0, data), "neither an intercept nor")
  expect_refusal(model_data(y ~ absent, data), "absent")
  expect_refusal(model_data(y ~ x, data, famly = 1), "Unknown argument: `famly`")
  expect_refusal(model_data(y ~ x, 3), "`data` must be a data frame")
  expect_refusal(model_data(data, y ~ x), "formula and then `data`")
  expect_refusal(model_data(y ~ x, data, weights = 1:3), "`weights` has 3 values")
  expect_refusal(model_data(y ~ x, data, weights = g), "`weights` must be numeric")
  expect_refusal(model_data(y ~ x, data, weights = z - 1), "must not be negative")
  expect_refusal(model_data(y ~ x, data, weights = 0 * z), "weight 0")
  expect_refusal(model_data(y ~ x, data, subset = z), "only 0 and 1")
  expect_refusal(model_data(y ~ x, data, subset = z > 1), "leaves no rows")
  expect_refusal(model_data(y ~ x, data[0, ]), "no rows")
  expect_refusal(model_data(y ~ x, cbind(data, x = 1)), "more than one column named `x`")
})

test_that("terms that mean something else elsewhere are not fitted as predictors", {
  data <- cohort_data()
  for (term in c("(x | z)", "(0 + x || z)", "x | z", "frailty(z)")) {
    expect_refusal(model_data(reformulate(term, "y"), data), "random effect")
  }
  expect_refusal(model_data(y ~ stats::offset(z), data), "would be fitted as")
  expect_refusal(model_data(y ~ x:survival::strata(g), data), "can stand only by itself")
  expect_refusal(with_terms(model_data(y ~ x, data), "cluster(z)"), "can stand only by itself")
  expect_length(model_data(y ~ I(x > 0 | z), data)$names, 2)
})

test_that("a variable's name never selects another's coefficient", {
  data <- with(cohort_data(), data.frame(y, X2 = factor(z), X21 = x, X = c("1", "21", "3")))
  clean <- logit_firth(y ~ a + b + c, setNames(data, c("y", "a", "b", "c")))
  fit <- logit_firth(y ~ X2 + X21 + X, data)
  expect_named(coef(fit), c("(Intercept)", "X2[1]", "X21", "X[21]", "X3"))
  expect_equal(confint(fit, c("X21", "X2")), confint(clean, c("b", "a")), ignore_attr = TRUE)
  expect_identical(keep_terms(fit$model, 1)$names, c("(Intercept)", "X2[1]"))

  names(data)[2:4] <- c("a", "b:a", "b")
  model <- model_data(y ~ `b:a` + a:b, data)
  expect_identical(term_positions(model, c("b:a"), "keep"), 1L)
  expect_identical(column_names(cbind(1, x1 = 2)), c("x1.1", "x1"))
})
