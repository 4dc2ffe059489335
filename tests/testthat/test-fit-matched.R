# The reference values are from survival::clogit() and coxphf, unless a test derives its own.

test_that("the infertility study has its known estimates, errors and limits", {
  check <- function(fit, ...) {
    found <- coef(summary(fit, method = "profile"))
    expect_close(found[, c("estimate", "std.error", "conf.low", "conf.high")], c(...))
  }
  one_case <- case ~ spontaneous + induced + strata(stratum)
  several <- case ~ spontaneous + induced + strata(pooled.stratum)
  ml <- logit_ml(one_case, infert)
  check(ml, 1.985876, 1.409012, 0.3524435, 0.3607124, 1.352770, 0.7460197, 2.747329, 2.174711)
  expect_close(logLik(ml), -64.20224)
  check(
    logit_firth(one_case, infert),
    1.920626, 1.363057, 0.3433747, 0.3536466, 1.304579, 0.7147384, 2.659560, 2.109219
  )
  check(
    logit_firth(one_case, infert, subset = age <= 25),
    2.665168, 1.487962, 1.591125, 1.430899, 0.3661781, -0.4850608, 7.525832, 6.252841
  )
  check(
    logit_ml(several, infert),
    2.027885, 1.426510, 0.3460100, 0.3502751, 1.400325, 0.7780246, 2.767724, 2.164542
  )
  check(
    logit_firth(several, infert),
    1.971623, 1.385778, 0.3390130, 0.3447712, 1.358074, 0.7503854, 2.692991, 2.107015
  )
  log_f <- logit_logf(one_case, infert, m = 2)
  expect_close(coef(summary(log_f))[, 1:2], c(1.851408, 1.275900, 0.3260683, 0.3353195))
})

test_that("large sets are exact, as counts or as people", {
  formula <- cbind(ncases, ncontrols) ~ as.integer(alcgp) + as.integer(tobgp) + strata(agegp)
  fit <- logit_ml(formula, esoph)
  expect_close(c(coef(fit), logLik(fit)), c(1.059052, 0.4360365, -343.5164))
  expect_close(coef(logit_firth(formula, esoph)), c(1.053574, 0.4348105))

  table <- transform(as.data.frame(UCBAdmissions), y = Admit == "Admitted", x = Gender == "Male")
  expect_message(fit <- logit_ml(y ~ x + strata(Dept), table, weights = Freq), "members of its set")
  expect_close(c(coef(fit), sqrt(vcov(fit)), logLik(fit)), c(-0.09974303, 0.08079526, -2573.596))
  # One set of 4,526. The values are sums over the noncentral hypergeometric distribution.
  fit <- logit_ml(y ~ x, table[rep(1:24, table$Freq), ], strata = rep(1, 4526))
  expect_close(c(coef(fit), sqrt(vcov(fit)), logLik(fit)), c(0.6102178, 0.06388595, -2971.047))
})

test_that("the estimates maximise the likelihood written as a sum over subsets", {
  for (seed in 1:3) {
    data <- ragged_sets(seed)
    subsets <- expand_sets(data$x, data$y, data$set)
    for (x in list(data$x, Matrix::Matrix(data$x, sparse = TRUE))) {
      for (tau in c(0, 0.5)) {
        fit <- logit_firth(x, data$y, strata = data$set, tau = tau)
        expect_close(logLik(fit), plain_conditional(coef(fit), subsets), 1e-10)
        expect_close(numerical_gradient(\(b) plain_conditional(b, subsets, tau), coef(fit)), 0)
      }
    }
  }
})

test_that("sparse exposures in sets of any size give the estimates of the subsets", {
  withr::local_seed(1)
  set <- rep(1:60, each = 4)
  x <- Matrix::rsparsematrix(240, 8, 0.05, rand.x = \(n) rep(1, n))
  y <- c(replicate(60, sample(c(1, rbinom(1, 1, 0.3), 0, 0))))
  subsets <- expand_sets(as.matrix(x), y, set)
  fit <- logit_firth(x, y, strata = set)
  expect_close(numerical_gradient(\(b) plain_conditional(b, subsets, 0.5), coef(fit)), 0)
})

test_that("pairs have Firth's closed form, and weights count like sets", {
  pairs <- pairs_data(7, 0, both = 2, neither = 30)
  fit <- logit_firth(y ~ x + strata(id), pairs)
  expect_close(coef(summary(fit))[, -5], c(log(15), 1.561440, 0.6037923, 7.573909, 0.006707438))
  expect_output(print(fit), "39, of which 7 informative; dropped 32 with no difference")

  counted <- transform(pairs_data(1, 1, 1, 1), n = c(20, 10, 2, 68))
  expect_message(fit <- logit_ml(y ~ x + strata(id), counted, weights = n), "many matched sets")
  expect_equal(tidy(fit, TRUE), tidy(logit_ml(y ~ x + strata(id), pairs_data(20, 10, 2, 68)), TRUE))
  expect_equal(glance(fit)$sets, 30)
  draws <- select_bootstrap(fit, 2000, seed = 1)
  expect_close(c(draws$conf.low, draws$conf.high), confint(fit), 0.15)
})

test_that("proportions with seven digits count as the whole numbers that they stand for", {
  data <- data.frame(set = rep(1:3, each = 2), x = 0:1, size = c(3, 7, 300, 9, 6, 11))
  data$cases <- c(1, 3, 100, 4, 1, 5)
  data$share <- signif(data$cases / data$size, 7)
  expected <- logit_ml(cbind(cases, size - cases) ~ x + strata(set), data)
  expect_identical(coef(logit_ml(share ~ x + strata(set), data, weights = size)), coef(expected))
  expect_refusal(logit_ml(round(share, 3) ~ x + strata(set), data, weights = size), "whole numbers")
})

test_that("separation is found exactly, whatever the number of cases", {
  young <- subset(infert, age <= 25)
  expect_warning(
    fit <- logit_ml(case ~ spontaneous + induced + strata(stratum), young),
    class = "rarelogit_separation"
  )
  expect_equal(unname(coef(fit)), c(Inf, Inf))

  # `x` ranks the cases first in each set, though not across sets.
  sets <- data.frame(set = rep(1:4, each = 5), y = c(1, 1, 0, 0, 0), x = 20:1, z = sin(1:20))
  expect_true(check_separation(y ~ x + strata(set), sets)$complete)
  sets$x[3] <- sets$x[2]
  expect_equal(
    check_separation(y ~ x + strata(set), sets)[1:2], list(TRUE, FALSE), ignore_attr = TRUE
  )
  sets$x[3] <- sets$x[2] + 1e-3
  expect_false(check_separation(y ~ x + strata(set), sets)$separated)

  expect_true(check_separation(1:20000, 1:20000 > 9000, strata = rep(1, 20000))$complete)

  # One exposed control drops out of its set, and the other coefficient has its limit.
  sets$rare <- seq_len(20) == 5
  fit <- suppressWarnings(logit_ml(y ~ z + rare + strata(set), sets))
  rest <- logit_ml(y ~ z + strata(set), sets[-5, ])
  expect_equal(unname(coef(fit)), c(coef(rest)[[1]], -Inf), tolerance = 1e-6)
  expect_equal(vcov(fit)[1, 1], vcov(rest)[1, 1], tolerance = 1e-5)
})

test_that("sets can be named in any way, and rows come in any order", {
  expected <- logit_firth(case ~ induced + factor(spontaneous), infert, strata = stratum)
  expect_named(coef(expected), c("induced", "factor(spontaneous)1", "factor(spontaneous)2"))
  data <- infert[order(sin(1:248)), c("case", "induced", "spontaneous", "stratum")]
  data <- transform(data, spontaneous = factor(spontaneous), stratum = paste("set", stratum))
  name <- "stratum"
  for (fit in list(
    logit_firth(case ~ . + strata(stratum), data),
    logit_firth(case ~ survival::strata(stratum) + induced + spontaneous - 1, data),
    logit_firth(case ~ ., data, strata = ~stratum),
    logit_firth(case ~ ., tibble::as_tibble(data), strata = name),
    logit_firth(case ~ induced + spontaneous + strata(nchar(stratum), stratum), data),
    logit_firth(data[2:3], data$case, strata = data$stratum),
    update(logit_firth(case ~ induced + strata(stratum), data), . ~ . + spontaneous)
  )) {
    expect_same_coefficients(fit, expected)
  }
})

test_that("a matching variable has no estimate, and its interactions do", {
  expect_warning(
    fit <- logit_ml(case ~ poly(age, 2) + induced + induced:age + strata(stratum), infert),
    "constant within every matched set"
  )
  expected <- logit_ml(case ~ induced + I(induced * age) + strata(stratum), infert)
  expect_same_coefficients(fit, c(NA, NA, coef(expected)))
})

test_that("a fit says which sets it dropped, and why", {
  data <- pairs_data(6, 4, both = 1)
  data$x[c(1, 2, 13)] <- NA
  data$y[3] <- 0
  data$id[4] <- NA
  fit <- logit_ml(y ~ x + strata(id), data)
  expect_equal(coef(fit), c(x = log(2 / 4)))
  expect_equal(fit$model$study$sets, list(total = 11, incomplete = 4, emptied = 2, informative = 6))
  expect_refusal(logit_ml(y ~ x + strata(y), data), "both a case and a control")
})

test_that("what has no meaning for matched sets is refused with the reason", {
  formula <- case ~ induced + strata(stratum)
  fit <- logit_firth(formula, infert)
  expect_refusal(update(fit, correction = "flic"), "FLIC corrects absolute risks")
  expect_refusal(logit_heuristic(formula, infert), "absolute risks")
  expect_refusal(predict(fit, infert, type = "response"), "absolute risks")
  expect_refusal(update(fit, prevalence = 0.1), "no absolute risks")
  expect_refusal(update(fit, cluster = age), "cannot be combined")
  expect_refusal(update(fit, weights = age / 7), "not be sampling weights")
  expect_refusal(update(fit, strata = stratum), "not both")
  expect_equal(unname(predict(fit, data.frame(induced = 0:1))), c(0, coef(fit)[[1]]))
})

test_that("a factor that looks like the id of sets gets a warning", {
  expect_warning(
    logit_firth(case ~ induced + factor(stratum), infert), "`factor\\(stratum\\)` looks"
  )
  expect_silent(logit_firth(case ~ induced + factor(age), infert))
})
