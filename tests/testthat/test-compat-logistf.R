# Expected values come from a slow plain-R maximiser of the penalised likelihood, or a closed form.

data <- cohort_data()
firth <- c(-0.75094485, 1.1822057, 0.82096742)

test_that("a fit has logistf's fields, class and augmented covariance", {
  fit <- logistf(y ~ x + z, data)
  expect_s3_class(fit, "logistf")
  expect_identical(fit$terms, c("(Intercept)", "x", "z"))
  expect_digits(fit$coefficients, firth)
  expect_digits(table_row(fit, "z"), c(0.82096742, -0.035663159, 1.7078836, 0.060385767))
  expect_digits(sqrt(diag(vcov(fit))), c(0.25810424, 0.27880243, 0.43960477))
  expect_equal(fit$pred, plogis(firth[1] + firth[2] * data$x + firth[3] * data$z), tolerance = 1e-6)
  expect_equal(sum(fit$hat.diag), 3)
  expect_output(expect_identical(summary(fit), fit), "Event: y = 1.*Wald test")
})

test_that("columns that cannot be estimated are named and get NA", {
  data$x_cm <- 2.54 * data$x
  data$nobody <- 0
  expect_warning(fit <- logistf(y ~ x + z + x_cm + nobody, data), "`x_cm`, `nobody`")
  expect_digits(coef(fit)[1:3], firth)
  expect_identical(table_row(fit, "nobody"), rep(NA_real_, 4))
  expect_identical(fit$df, 2)
  expect_equal(predict(fit, data), fit$linear.predictors)
  expect_output(summary(fit), "Wald test")
  wide <- withr::with_seed(3, data.frame(matrix(rnorm(80), 8), y = 0:1))
  expect_refusal(logistf(y ~ ., wide), "logit_ridge")
})

test_that("an outcome without events is fitted as such, with a warning", {
  data$y <- factor(rep("no", 120), c("no", "yes"))
  expect_warning(fit <- logistf(y ~ z, data), "no events")
  log_odds <- log(0.5 / (tabulate(data$z + 1) + 0.5))
  expect_digits(coef(fit), c(log_odds[1], diff(log_odds)))
  expect_refusal(flic(fit), "no events")
  data$y <- 0
  expect_warning(fit <- logistf(y ~ x + z, data), "no events")
  expect_digits(table_row(fit, 1), c(-4.8084679, -12.485064, -2.990868, 2.6383779e-24))
})

test_that("every form of outcome is fitted or refused by name", {
  expect_refusal(logistf(y + 1 ~ x + z, data), "values 1, 2")
  expect_digits(coef(logistf(y + 1 ~ x + z, data, event = 2)), firth)
  data$answer <- c("no", "yes")[data$y + 1]
  expect_digits(coef(logistf(answer ~ x + z, data)), firth)
  expect_output(print(logistf(answer ~ x, data)), "answer = yes")
  doses <- data.frame(dose = 0:4, s = c(0, 2, 5, 8, 10), m = 10)
  expected <- c(1.6035814, 0.9074805, 2.6088353, 1.9824694e-08)
  expect_digits(table_row(logistf(s / m ~ dose, doses, weights = m), 2), expected)
  expect_digits(table_row(logistf(cbind(s, m - s) ~ dose, doses), 2), expected)
})

test_that("controls never change the answer", {
  years <- withr::with_seed(2, {
    year <- sample(2005:2020, 120, TRUE)
    data.frame(year, y = rbinom(120, 1, plogis(0.2 * (year - 2012))))
  })
  fit <- logistf(
    y ~ year, years,
    control = logistf.control(maxit = 1, maxstep = 0.01), plcontrol = logistpl.control(maxit = 1)
  )
  expect_digits(table_row(fit, 2), c(0.21287154, 0.12801753, 0.30724623, 1.897625e-07))
})

test_that("limits and p-values are right in extreme tables", {
  two_groups <- function(x, counts) {
    logistf(y ~ x, data.frame(x = rep(x, each = 2), y = factor(0:1), counts), weights = counts)
  }
  expect_digits(
    table_row(two_groups(0:1, c(400, 6, 30, 0)), 2),
    c(log(0.5 / 30.5) - log(6.5 / 400.5), -4.8693818, 2.1848727, 0.99459453)
  )
  expect_digits(
    table_row(two_groups(0:1, c(135, 15, 30, 120)), 2),
    c(3.5420547, 2.9099231, 4.2325232, 1.668552e-37)
  )
  expect_digits(
    table_row(two_groups(c(0, 4), c(1, 6, 7, 5)), 2),
    c(-0.444123, -1.0617405, 0.036763282, 0.071511085)
  )
  separated <- data.frame(x = 1:40, y = rep(0:1, each = 20))
  expect_digits(
    table_row(logistf(y ~ x, separated), 2), c(0.83709645, 0.26994942, 5.3110032, 3.290237e-11)
  )
  expect_warning(ml <- logistf(y ~ x, separated, firth = FALSE), "separation")
  expect_identical(unname(c(coef(ml)[2], ml$ci.upper[2])), c(Inf, Inf))
  expect_identical(ml$predict, as.double(separated$y))
  expect_digits(
    table_row(logistf(y ~ 1, data), 1), c(-0.29974494, -0.66432488, 0.058374622, 0.10112883)
  )
})

test_that("the highest of several maxima is found, and limits enclose every piece", {
  withr::local_seed(92)
  skewed <- data.frame(x = round(rlnorm(20), 2), z = rbinom(20, 1, 0.4))
  skewed$y <- rbinom(20, 1, plogis(-2 + 1.5 * skewed$x + skewed$z))
  expect_warning(fit <- logistf(y ~ x + z, skewed, pl = FALSE), "2 local maxima")
  expect_digits(c(coef(fit), fit$loglik[1]), c(-2.4800243, 1.124776, 1.5978768, -7.134307))

  set.seed(3)
  x <- c(round(runif(24, 0, 3), 1), 40)
  y <- c(rbinom(24, 1, plogis(-1.5 + x[-25])), 1)
  expect_warning(expect_warning(fit <- logistf(y ~ x, plconf = 2), "maxima"), "pieces")
  expect_digits(table_row(fit, 2), c(1.5506194, 0.0052085528, 3.2232647, 0.041619671))

  set.seed(4)
  crowded <- data.frame(matrix(rnorm(250), 25))
  crowded$y <- as.numeric(crowded$X1 + crowded$X2 > 0)
  fit <- suppressWarnings(logistf(y ~ ., crowded, plconf = 2))
  expect_digits(table_row(fit, 2)[-3], c(1.641591, 0.056354213, 0.041915157))
  # The best point that the plain solver found inside the confidence set.
  expect_gte(fit$ci.upper[[2]], 5.7445)
})

test_that("what `plconf` leaves out is NA, and `confint()` computes what it is asked", {
  fit <- logistf(y ~ x + z, data, plconf = 2)
  expect_identical(table_row(fit, "z")[-1], rep(NA_real_, 3))
  expect_digits(confint(fit, "z"), c(-0.035663159, 1.7078836))
  limits <- confint(fit, "x", level = 0.8)
  expect_digits(limits, c(0.83708468, 1.5616299))
  expect_identical(dimnames(limits), list("x", c("Lower 80%", "Upper 80%")))
})

test_that("`subset` is used, idle arguments are ignored and misspelt ones refused", {
  fit <- logistf(y ~ x, data, subset = z == 1, dataout = TRUE, family = binomial)
  expect_digits(c(fit$n, coef(fit)), c(39, 0.085215662, 0.82926975))
  expect_refusal(logistf(y ~ x, data, wieghts = z), "`wieghts`")
  expect_refusal(logistf(y ~ x, data, family = "poisson"), "`family`")
  expect_refusal(logistf(y ~ x, data, alpha = 5), "`alpha`")
  expect_refusal(logistf(y ~ x, data, plconf = 7), "`plconf`")
})

test_that("tibbles, labels, odd names and zero weights work", {
  data$`net income` <- withr::with_seed(2, round(rlnorm(120, 11.5, 0.5)))
  data <- tibble::as_tibble(data)
  data$y <- haven::labelled(data$y, c(no = 0, yes = 1))
  fit <- logistf(y ~ x + `net income`, data, weights = rep(1:0, c(80, 40)))
  expect_digits(table_row(fit, 3), c(3.1169758e-06, -4.0880777e-06, 1.0606625e-05, 0.39621871))
})

test_that("predictions remember offsets, levels, bases and excluded rows", {
  data$o <- withr::with_seed(2, runif(120, 0, 2))
  new <- data[1:3, ]
  shifted <- logistf(y ~ x + offset(o), data)
  expect_digits(predict(shifted, new), c(-2.0638001, 0.087333867, -1.5751126))
  fit <- logistf(y ~ x + g, data)
  expect_digits(predict(fit, data.frame(x = 0, g = "mid")), -0.56095292)
  expect_equal(predict(fit, transform(new, g = factor(g, rev(levels(g))))), predict(fit)[1:3])
  shares <- predict(fit, type = "terms", reference = c(x = 1))
  expect_equal(unname(shares[, "x"]), coef(fit)[["x"]] * (data$x - 1))
  expect_equal(unname(rowSums(shares)) + attr(shares, "constant"), predict(fit))
  expect_digits(predict(logistf(y ~ poly(x, 2), data), new), c(-1.1755045, -0.28261506, -1.4019339))
  expect_digits(
    predict(logistf(y ~ splines::ns(x, 3), data), new), c(-1.7157787, -0.2270452, -1.8070462)
  )
  data$x[1:5] <- NA
  padded <- predict(logistf(y ~ x + z, data, na.action = na.exclude))
  expect_identical(is.na(padded), is.na(data$x))
})

test_that("limits of risks are built on the log odds", {
  fit <- logistf(y ~ x + z, data)
  x <- cbind(1, data$x, data$z)[1:3, ]
  margin <- qnorm(0.975) * sqrt(rowSums(x %*% fit$var * x))
  risks <- predict(fit, data[1:3, ], type = "response", se.fit = TRUE)
  expect_digits(c(risks$lower, risks$upper), plogis(drop(x %*% firth) + c(-margin, margin)))
})

test_that("the model's tests leave out exactly the slopes", {
  fit <- logistf(y ~ x + z, data)
  expect_digits(c(extractAIC(fit), extractAIC(update(fit, . ~ z))), c(2, -22.55369, 1, -0.9981886))
  slopes <- coef(fit)[-1]
  wald <- drop(slopes %*% solve(fit$var[-1, -1], slopes))
  expect_output(summary(fit), paste0("Wald test=", format(wald), " on 2 df"), fixed = TRUE)
  through_origin <- logistf(y ~ x + z - 1, data)
  at_zero <- -120 * log(2) + log(det(crossprod(cbind(data$x, data$z)) / 4)) / 2
  expect_equal(through_origin$loglik[["null"]], at_zero)
  expect_digits(logistftest(fit, ~ z - 1)$prob, 0.060385767)
  expect_digits(anova(fit, logistf(y ~ x, data))$pval, 0.060385767)
  expect_digits(add1(logistf(y ~ x, data), "z")[, "P-value"], 0.060385767)
  expect_output(print(anova(fit, formula = ~z)), "p=0.060385")
  expect_output(print(logistftest(fit, "z")), "p=0.060385")
  expect_refusal(anova(fit, logistf(y ~ x + g, data)), "not nested")
})

test_that("FLIC and FLAC handle weights, offsets, missing values and local data", {
  expect_digits(coef(flac(y ~ x, data)), c(-0.49176298, 1.1623672))
  in_function <- function(local_data) coef(flac(y ~ x + z, local_data))
  expect_digits(in_function(data), c(-0.75455892, 1.1819328, 0.81816886))
  corrected <- flic(logistf(y ~ x + z, data))
  expect_digits(sqrt(diag(corrected$var)), c(0.26071152, 0.28297637, 0.44607339))
  weighted <- logistf(y ~ x + z, data, weights = 5 - 4 * y, flic = TRUE)
  expect_digits(coef(weighted), c(-2.3322252, 1.1018413, 0.7900807))
  for (correct in list(flic, flac)) {
    fit <- correct(y ~ x, data, offset = z)
    expect_equal(mean(fit$predict), mean(data$y))
    expect_equal(fit$linear.predictors, coef(fit)[[1]] + coef(fit)[[2]] * data$x + data$z)
  }
  data$x[1:5] <- NA
  expect_digits(coef(logistf(y ~ x + z, data, flic = TRUE)), c(-0.71236877, 1.1972156, 0.68020285))
  withr::local_seed(8)
  x <- rnorm(60000)
  y <- rbinom(60000, 1, plogis(-4 + 0.5 * x))
  expect_digits(coef(flic(logistf(y ~ x, pl = FALSE))), c(-3.994955, 0.49136049))
})

test_that("selection moves whole factors, respects interactions and needs no `data`", {
  expect_digits(drop1(logistf(y ~ x + g, data))["g", ], c(2.7773389, 2, 0.24940694))
  in_function <- function(local_data, formula) backward(logistf(formula, local_data), trace = FALSE)
  for (formula in c(y ~ x + g, y ~ x + z, y ~ x * g)) {
    expect_named(coef(in_function(data, formula)), c("(Intercept)", "x"))
  }
  expect_output(chosen <- forward(logistf(y ~ 1, data), ~ x * z + g, slentry = 0.1), "2: added z")
  expect_digits(coef(chosen), firth)
  expect_digits(coef(update(chosen)), firth)
  expect_identical(as_rarelogit(chosen)$selection$steps$term, c("x", "z"))
})

test_that("held coefficients stay in the penalty, and have no limits", {
  two_free <- logistf.mod.control(terms.fit = 1:2)
  fit <- logistf(y ~ x + z, data, modcontrol = two_free, init = c(0, 0, 1))
  x <- cbind(1, data$x, data$z)
  objective <- function(intercept, slope) {
    link <- drop(x %*% c(intercept, slope, 1))
    sum(dbinom(data$y, 1, plogis(link), log = TRUE)) + log(det(crossprod(x, x * dlogis(link)))) / 2
  }
  profiled <- function(slope) optimize(objective, c(-3, 3), slope, maximum = TRUE, tol = 1e-9)[[2]]
  best <- optimize(profiled, c(0, 3), maximum = TRUE, tol = 1e-9)
  expect_digits(c(coef(fit)[2], fit$loglik), c(best$maximum, best$objective, profiled(0)))
  drops <- 2 * (best$objective - vapply(confint(fit, "x"), profiled, 0))
  expect_digits(drops, rep(qchisq(0.95, 1), 2))
  expect_identical(table_row(fit, "z"), c(1, NA, NA, NA))
  expect_refusal(odds_ratios(fit), "`z` fixed")
  corrected <- flic(fit)
  expect_identical(coef(corrected)[-1], coef(fit)[-1])
  expect_equal(mean(corrected$predict), mean(data$y))
})

test_that("profiles cross the critical value at the limits", {
  fit <- logistf(y ~ x + z, data)
  curve <- profile(fit, variable = "z", steps = 400)
  crossings <- spline(curve$cdf, curve$beta, xout = c(0.025, 0.975))$y
  expect_equal(crossings, c(-0.035663159, 1.7078836), tolerance = 1e-5)
  withr::local_pdf(NULL)
  for (type in c("profile", "cdf", "density")) expect_silent(plot(curve, type, main = "z"))
})

test_that("imputations are pooled, whatever the type of the outcome", {
  withr::local_seed(7)
  formula <- factor(y) ~ x + z
  fits <- replicate(5, simplify = FALSE, {
    data$x[1:15] <- rnorm(15)
    logistf(formula, data)
  })
  pooled <- CLIP.confint(fits, "x")
  expect_digits(c(pooled$estimate, pooled$ci), c(0.9415081, 0.42506435, 1.53291))
  expect_output(print(pooled), "0.42506")
  expect_equal(pool_profiles(fits, parm = "x")$conf.low, pooled$ci[1])
  skewed <- CLIP.confint(fits, "x", ci.level = c(0.025, 0.9))$ci
  ends <- CLIP.profile(fits, "x", from = skewed[1], to = skewed[2], steps = 1)
  expect_digits(ends$cdf, c(0.025, 0.9))
  expect_digits(PVR.confint(fits[c(1, 1)], "x")$ci, table_row(fits[[1]], "x")[2:3])
})

test_that("native generics and functions take the fits", {
  fit <- logistf(y ~ x + g, data)
  native <- logit_firth(y ~ x + g, data)
  expect_equal(tidy(fit, conf.int = TRUE)[-3], tidy(native, conf.int = TRUE)[-3])
  generics <- list(
    logLik, AIC, glance, augment, fitted, residuals, deviance, df.residual, hatvalues, odds_ratios,
    model.matrix, selected_terms
  )
  for (generic in generics) expect_equal(generic(fit), generic(native), ignore_formula_env = TRUE)
  expect_equal(coef(update(as_rarelogit(flic(fit)), . ~ x)), coef(flic(y ~ x, data)))
  expect_identical(selected_terms(select_backward(fit)), "x")
  validate <- function(fit) withr::with_seed(1, validate_fit(fit, replicates = 10)$corrected)
  expect_equal(validate(backward(fit, trace = FALSE)), validate(select_backward(native, 0.05)))
})

test_that("base R's handling of formulas is left alone", {
  expect_digits(oneway.test(x ~ z, data)$p.value, 0.9612919)
})

test_that("FLIC's test of the slopes is Firth's, and so not negative", {
  withr::local_seed(2)
  noise <- data.frame(a = rnorm(200), y = rep(1:0, c(10, 190)))
  noise$a <- noise$a - ave(noise$a, noise$y)
  fit <- flic(y ~ a, noise)
  expect_lt(fit$loglik[["full"]], fit$loglik[["null"]])
  line <- function(fit) grep("ratio test", capture.output(summary(fit)), value = TRUE)
  expect_identical(line(fit), line(logistf(y ~ a, noise)))
})

test_that("selection honours `steps`, `scope`, `printwork` and held coefficients", {
  full <- logistf(y ~ x + z + g, data)
  terms <- function(...) selected_terms(backward(..., trace = FALSE))
  expect_identical(terms(full, steps = 1), c("x", "z"))
  expect_identical(terms(full, slstay = 0, steps = Inf), "x")
  expect_identical(terms(full, "z", slstay = 0), c("x", "g"))
  shown <- capture.output(invisible(backward(full, printwork = TRUE)))
  expect_length(grep("Coefficients", shown), 3)
  once <- backward(full, steps = 1, full.penalty = TRUE, trace = FALSE)
  twice <- backward(once, steps = 1, trace = FALSE)
  only_x <- logistf(y ~ x + z + g, data, modcontrol = logistf.mod.control(terms.fit = 1:2))
  expect_equal(coef(twice), coef(only_x))
  expect_equal(coef(update(twice)), coef(only_x))
  expect_identical(terms(twice, slstay = 0), "x")
})

test_that("arguments are honoured or refused", {
  fit <- logistf(y ~ x + z, data)
  methods <- list(
    predict, confint, vcov, extractAIC, print, summary, drop1, add1, anova, backward, forward,
    logistftest, profile, tidy, glance, augment, logLik, nobs, family, fitted, residuals, deviance,
    df.residual, hatvalues, terms, formula, model.frame, model.matrix, selected_terms, as_rarelogit,
    flic, flac
  )
  for (method in methods) expect_refusal(method(fit, unheard = 1), "`unheard`")
  expect_refusal(step(fit, trace = 0), "backward")
  expect_refusal(drop1(fit, test = "F"), "`test`")
  expect_refusal(backward(fit, data = data[1:50, ]), "50 rows")
  expect_refusal(flic(fit, weights = z), "`weights`")
  expect_refusal(CLIP.confint(list(fit, fit), weightvar = "z"), "`weightvar`")
  expect_output(print(fit, digits = 3), "1.182 ", fixed = TRUE)
  expect_digits(flic(fit, alpha = 0.2)$ci.lower[2], 0.83708468)
  new <- data[1:4, ]
  expect_identical(nrow(model.frame(fit, data = new)), 4L)
  expect_equal(c(model.matrix(fit, data = new) %*% coef(fit)), predict(fit)[1:4])
  new$x[2] <- NA
  expect_equal(predict(fit, new, na.action = na.omit), predict(fit)[c(1, 3, 4)])
  expect_equal(predict(fit, new, na.action = na.exclude), predict(fit, new))
  expect_refusal(predict(fit, new, na.action = na.fail), "`na.action`")
})
