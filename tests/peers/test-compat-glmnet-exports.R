set.seed(3)
x <- matrix(rnorm(900), 150, dimnames = list(NULL, letters[1:6]))
y <- rbinom(150, 1, plogis(x[, 1] - x[, 2] / 2))
z <- runif(150)
d <- data.frame(
  a = c(1, NA, 3, 5), g = c("b c", "a", NA, "a"), l = c(TRUE, FALSE, NA, TRUE),
  o = ordered(c("x", "x", "x", "y"), c("z", "y", "x")), "a b" = 1:4, check.names = FALSE
)

# Runs `code` as a script would after `library(package)`.
with_exports <- function(package, code) {
  names <- getNamespaceExports("glmnet")
  scope <- list2env(mget(names, asNamespace(package)), parent = globalenv())
  list2env(list(x = x, y = y, z = z, d = d), scope)
  glmnet::glmnet.control(thresh = 1e-16, maxit = 1e7)
  on.exit(glmnet::glmnet.control(factory = TRUE))
  withr::with_seed(1, suppressMessages(suppressWarnings(eval(code, scope))))
}

expect_same_results <- function(calls) {
  plain <- function(value) if (isS4(value)) as.matrix(value) else value
  for (code in calls) {
    expect_equal(
      plain(with_exports("rarelogit", code)), plain(with_exports("glmnet", code)),
      tolerance = 1e-4, label = deparse1(code)
    )
  }
}

test_that("every export of glmnet is here, with its arguments in their order", {
  passed_on <- c(
    "Cindex", "coxgrad", "coxnet.deviance", "stratifySurv", "rmult", "buildPredmat", "prepareX",
    "na_sparse_fix"
  )
  for (name in getNamespaceExports("glmnet")) {
    ours <- names(formals(getExportedValue("rarelogit", name)))
    theirs <- if (name %in% passed_on) "..." else names(formals(getExportedValue("glmnet", name)))
    expect_identical(ours[seq_along(theirs)], theirs, label = name)
  }
  theirs <- glmnet::glmnet.control()
  expect_equal(glmnet.control()[names(theirs)], theirs)
  expect_identical(glmnet.measures(), glmnet::glmnet.measures())
})

test_that("methods take their arguments by position, as glmnet's do", {
  expect_same_results(alist(
    predict(glmnet(x, y, "binomial"), x[1:2, ], 0.02, "response"),
    predict(cv.glmnet(x, y, family = "binomial"), x[1:2, ], "lambda.min", "response"),
    predict(glmnet(x, y, "binomial", relax = TRUE), x[1:2, ], 0.02, 0, "response"),
    coef(glmnet(x, y, "binomial", relax = TRUE), 0.02, 0),
    coef(glmnet(x, y, "binomial"), 0.0123, TRUE, x = x, y = y),
    coef(cv.glmnet(x, y, family = "binomial"), 0.0123, TRUE, x = x, y = y),
    coef(cv.glmnet(x, y, family = "binomial"), s = "lambda.min", gamma = "gamma.min"),
    unname(coef(cv.glmnet(x, y, family = "binomial", relax = TRUE), "lambda.min", 0.5)[, 1]),
    c(predict(cv.glmnet(x, y, family = "binomial", relax = TRUE), x, 0.02, 0.5, "response")),
    coef.glmnet(glmnet(x, y, "binomial"), 0.02),
    predict.glmnet(glmnet(x, y, "binomial"), x[1:2, ], 0.02),
    coef.relaxed(glmnet(x, y, "binomial", relax = TRUE), 0.02, 0.5),
    predict.relaxed(glmnet(x, y, "binomial", relax = TRUE), x[1:2, ], 0.02, 0.5)
  ))
})

test_that("refits, offsets, limits and family objects agree", {
  expect_same_results(alist(
    coef(glmnet(x, y, "binomial"), s = 0.0123, exact = TRUE, x = x[1:60, ], y = y[1:60]),
    coef(glmnet(x, y, "binomial", z), s = 0.0123, exact = TRUE, x = x, y = y, weights = 1 - z),
    coef(glmnet(x, y, "binomial"), s = 0.0123, exact = TRUE, x = x, y = y, alpha = 0.2),
    coef(glmnet(x, y, "binomial", offset = cbind(-z, z), lambda = 0.01)),
    predict(glmnet(x, y, "binomial", offset = z), x, 0.02, newoffset = cbind(-z, z)),
    predict(glmnet(x, y, "binomial", offset = z), x, 0.02, newoffset = 0),
    coef(glmnet(x, y, "binomial", lower.limits = rep(-0.1, 7), lambda = 0.01)),
    glmnet(x, y, "binomial", dfmax = 1, control = list(dfmax = 5))$df,
    glmnet(x, y, "binomial", control = list(eps = 0.1), nlambda = 5)$lambda,
    glmnet(x, y, binomial())$family[c("family", "link")],
    family(cv.glmnet(x, y, family = binomial, nlambda = 3, nfolds = 3))$link,
    as.vector(coef(bigGlm(x, y, "binomial", z, lower.limits = -0.1, path = TRUE))),
    c(as.vector(coef(relax.glmnet(glmnet(x, y, "binomial"), x = x, y = y), gamma = 0)), runif(1))
  ))
})

test_that("measures, curves and tables of test data agree", {
  expect_same_results(alist(
    assess.glmnet(glmnet(x, y, "binomial", nlambda = 5), x, y, z),
    assess.glmnet(cv.glmnet(x, y, family = "binomial"), x, factor(y), s = "lambda.min"),
    assess.glmnet(x[, 1:2], newy = cbind(2 - y, 1 + y), family = "binomial"),
    assess.glmnet(20 * x[, 1], newy = y, family = "binomial"),
    roc.glmnet(round(x[, 1:2]), newy = cbind(1 - y, y)),
    as.list(roc.glmnet(glmnet(x, y, "binomial", relax = TRUE), x, y, s = 0.05, gamma = 0)),
    lapply(confusion.glmnet(glmnet(x, y, "binomial"), x, y, s = c(0.05, 0.01)), unclass)
  ))
})

test_that("matrices agree", {
  expect_same_results(alist(
    makeX(d), makeX(d, na.impute = TRUE), makeX(d[c(1, 3, 2)]), makeX(d[-3], sparse = TRUE),
    makeX(d[1:2, ], d[3:4, 5:1], na.impute = TRUE), na.replace(makeX(d[-3], sparse = TRUE), 1:7)
  ))
})

test_that("what concerns other families is passed on, with the settings", {
  expect_same_results(alist(
    coef(bigGlm(x, z)), assess.glmnet(glmnet(x, z), x, z), assess.glmnet(x[, 1], newy = z),
    coef(relax.glmnet(glmnet(x, z), x = x, y = z), 0.01, 0),
    predict.glmnet(glmnet(x, z), x, 0.01), coef.glmnet(glmnet(x, z), 0.01),
    predict(glmnet(x, y, "poisson"), x, 0.01, "response"),
    predict(cv.glmnet(x, z, relax = TRUE), x),
    confusion.glmnet(glmnet(x, 1:150 %% 3, "multinomial"), x, 1:150 %% 3, s = 0.01),
    roc.glmnet(glmnet::glmnet(x, y, "binomial"), x, y, s = 0.01),
    rmult(abs(x)), Cindex(x[, 1], survival::Surv(z, y))
  ))
  withr::defer(glmnet.control(factory = TRUE))
  glmnet.control(fdev = 0)
  expect_length(glmnet(x, z)$lambda, 100)
})

test_that("other packages do with these fits what they do with glmnet's", {
  expect_same_results(alist(
    glmnet::assess.glmnet(cv.glmnet(x, y, family = "binomial"), x, y),
    glmnet::assess.glmnet(glmnet(x, y, binomial(), lambda = 0.01), x, y),
    glmnet::confusion.glmnet(glmnet(x, y, "binomial"), x, y, s = 0.01),
    as.list(glmnet::roc.glmnet(glmnet(x, y, "binomial"), x, y, s = 0.01)),
    glmnet::coef.glmnet(glmnet(x, y, "binomial"), 0.0123, exact = TRUE, x = x, y = y),
    glmnet::predict.glmnet(glmnet(x, y, "binomial"), x, 0.01),
    glmnet::coef.relaxed(glmnet(x, y, "binomial", relax = TRUE), 0.05, 0.5),
    glmnet::predict.relaxed(glmnet(x, y, "binomial", relax = TRUE), x, 0.05, 0.5, "response"),
    coef(glmnet::relax.glmnet(glmnet(x, y, "binomial"), x = x, y = y), 0.05, 0.5),
    predict(glmnet::relax.glmnet(glmnet(x, y, "binomial"), x = x, y = y), x, 0.05, 0.5, "response"),
    as.list(broom::tidy(glmnet(x, y, "binomial"), conf.int = TRUE)),
    modelsummary::modelsummary(glmnet(x, y, "binomial", lambda = 0.02), "data.frame")$`(1)`[1:4],
    coef(update(glmnet(x, y, "binomial"), alpha = 0.5))
  ))
})

test_that("both packages can be attached, in either order", {
  script <- function(packages, x, y) {
    for (package in packages) library(package, character.only = TRUE)
    fits <- list(
      rarelogit::glmnet(x, y, "binomial", relax = TRUE),
      glmnet::glmnet(x, y, "binomial", relax = TRUE, control = list(thresh = 1e-16))
    )
    lapply(fits, function(fit) {
      c(
        predict(fit, x, 0.02, 0.5, "response"), as.vector(coef(fit, 0.02)),
        assess.glmnet(fit, x, y, s = 0.02)$auc, confusion.glmnet(fit, x, y, s = 0.02)
      )
    })
  }
  for (packages in list(c("glmnet", "rarelogit"), c("rarelogit", "glmnet"))) {
    results <- callr::r(script, list(packages, x, y))
    expect_agreement(results[[1]], results[[2]])
  }
})
