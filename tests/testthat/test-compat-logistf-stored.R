data <- cohort_data()
reopen <- function(fit) unserialize(serialize(fit, NULL))
holds <- function(fit, value) {
  bytes <- if (is.character(value)) charToRaw(value) else writeBin(value, raw(), endian = "big")
  length(grepRaw(bytes, serialize(fit, NULL), fixed = TRUE)) > 0L
}

test_that("a saved fit holds no unused column, and with `model = FALSE` no predictor", {
  data$name <- paste0("PATIENT_", seq_len(nrow(data)))
  data$noise <- withr::with_seed(77, rnorm(nrow(data)))
  fits <- function(...) {
    full <- logistf(y ~ x + g + noise, data, ...)
    small <- logistf(y ~ x, data, ...)
    list(
      small, flic(small), flac(small, data), flic(y ~ x, data, ...), flac(y ~ x, data, ...),
      logistf(data$y ~ data$x, ...), backward(full, trace = FALSE),
      forward(logistf(y ~ 1, data, ...), c("x", "noise"), data, trace = FALSE),
      do.call(logistf, list(y ~ x, data, control = logistf.control(), ...)),
      do.call(flic, list(small)), do.call(flac, list(y ~ x, data, ...))
    )
  }
  for (model in c(TRUE, FALSE)) {
    for (fit in fits(model = model)) {
      expect_identical(
        c(holds(fit, "PATIENT_7"), holds(fit, data$noise[7]), holds(fit, data$x[7])),
        c(FALSE, FALSE, model)
      )
    }
  }
  fit <- logistf(y ~ x + g, data)
  for (result in list(anova(fit, formula = ~g), do.call(logistftest, list(fit)))) {
    expect_false(holds(result, data$x[7]))
  }
})

test_that("a fit without predictors finds its data again, or says what to pass", {
  data$x[3] <- NA
  formula <- y ~ poly(z, 1) + x + g + offset(z / 2)
  environment(formula) <- globalenv()
  study_data <- data
  fit_with <- function(model) {
    logistf(formula, study_data, model = model, weights = 1 + z, contrasts = list(g = "contr.sum"))
  }
  whole <- fit_with(TRUE)
  saved <- reopen(fit_with(FALSE))
  without_rows <- function(fit) {
    list(
      capture.output(summary(fit)), predict(fit), predict(fit, data, se.fit = TRUE), confint(fit),
      tidy(fit), model.matrix(fit, data[1:5, ])
    )
  }
  with_rows <- function(fit) {
    list(drop1(fit), confint(fit, level = 0.8), coef(flac(fit)), odds_ratios(fit), residuals(fit))
  }
  expect_equal(without_rows(saved), without_rows(whole))
  expect_equal(with_rows(fit_with(FALSE)), with_rows(whole))
  expect_refusal(drop1(saved), "`study_data`.*data = ")
  expect_equal(drop1(saved, data = data), drop1(whole))
  expect_refusal(drop1(saved, data = transform(data, x = x + (seq_along(x) == 9))), "`x`")
  expect_refusal(drop1(saved, data = data[120:1, ]), "same order")
  rlang::local_bindings(study_data = data, .env = globalenv())
  expect_equal(with_rows(saved), with_rows(whole))
  by_column <- as.formula("study_data$y ~ study_data$x", globalenv())
  expect_equal(drop1(reopen(logistf(by_column, model = FALSE))), drop1(logistf(by_column)))
})

test_that("a saved selection is repeated from its data", {
  chosen <- backward(logistf(y ~ x + z + g, data), trace = FALSE)
  saved <- reopen(chosen)
  validate <- function(fit) validate_fit(fit, replicates = 5, seed = 1)$corrected
  expect_equal(suppressMessages(odds_ratios(saved)), suppressMessages(odds_ratios(chosen)))
  expect_refusal(validate(saved), "as_rarelogit")
  expect_equal(validate(as_rarelogit(saved, data = data)), validate(chosen))
})

test_that("`update()` works on the call of `do.call()` or of a selection", {
  arguments <- list(y ~ x + z, data, modcontrol = logistf.mod.control(tau = 0.2))
  fit <- do.call(logistf, arguments)
  expect_equal(coef(update(fit, . ~ x)), coef(logit_firth(y ~ x, data, tau = 0.2)))
  chosen <- backward(flic(logistf(y ~ x + g, data)), trace = FALSE)
  expect_equal(coef(update(chosen)), coef(flic(y ~ x, data)))
})

test_that("fits saved by version 0.1.0 give what they gave", {
  saved <- readRDS(test_path("fixtures", "logistf-version-1.rds"))
  for (name in names(saved$fits)) {
    fit <- saved$fits[[name]]
    found <- eval(saved$uses, list(fit = fit, data = saved$data))
    expect_equal(found, saved$results[[name]], tolerance = 1e-5, info = name)
    firth <- if (name == "flac") fit else uncorrected(fit)
    expect_equal(extractAIC(fit), extractAIC(firth), tolerance = 1e-6, info = name)
    expect_output(summary(fit), "Wald test")
    expect_identical(tidy(fit)$p.value, unname(fit$prob))
    expect_true("x" %in% selected_terms(backward(fit, trace = FALSE)))
  }
  expect_s3_class(select_bootstrap(saved$fits$backward, replicates = 5), "rarelogit_bootstrap")
})
