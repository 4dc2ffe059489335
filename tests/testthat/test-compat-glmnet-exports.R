x <- signal_data()$x
y <- signal_data()$y

test_that("the measures are their definitions, with weights and with counts", {
  link <- c(-20, x[-1, 1])
  risk <- plogis(link)
  outcome <- c(1, y[-1])
  weights <- rep(1:4, 50)
  capped <- pmax(risk, 1e-5)
  pairs <- outer(weights * outcome, weights * (1 - outcome))
  expected <- c(
    deviance = weighted.mean(-2 * dbinom(outcome, 1, capped, log = TRUE), weights),
    class = weighted.mean((link > 0) != outcome, weights),
    auc = weighted.mean(outer(link, link, ">"), pairs),
    mse = 2 * weighted.mean((outcome - risk)^2, weights),
    mae = 2 * weighted.mean(abs(outcome - risk), weights)
  )
  found <- assess.glmnet(link, newy = outcome, weights = weights, family = "binomial")
  expect_equal(unlist(found), expected)

  counts <- cbind(2 - y, 1 + 2 * y)
  fit <- bigGlm(x, counts, "binomial")
  grouped <- tight_glm(counts[, 2:1] ~ x)
  found <- lapply(assess.glmnet(fit, x, counts), as.vector)
  errors <- residuals(grouped, "response")
  expect_equal(found$deviance, deviance(grouped) / sum(counts))
  expect_equal(found$mse, 2 * weighted.mean(errors^2, rowSums(counts)))
  expect_equal(found$mae, 2 * weighted.mean(abs(errors), rowSums(counts)))
})

test_that("test data are scored for the fit's event, however their levels are ordered", {
  status <- c("control", "case")[y + 1]
  fit <- glmnet(x, status, "binomial", lambda = 0.02, event = "case")
  expected <- table(Predicted = predict(fit, x) > 0, True = y)
  for (newy in list(status, factor(status), data.frame(status))) {
    expect_gt(assess.glmnet(fit, x, newy)$auc, 0.9)
    expect_identical(as.vector(confusion.glmnet(fit, x, newy)), as.vector(expected))
  }
  expect_output(print(confusion.glmnet(fit, x, status)), "control +case +Total.*Share correct")
  expect_refusal(assess.glmnet(fit, x), "`newy`")
  expect_refusal(roc.glmnet(fit, x, rep("case", 200)), "both events and non-events")
})

test_that("a ROC curve steps once per distinct prediction", {
  curve <- roc.glmnet(c(1, 1, 2, 3, 0), newy = c(0, 1, 0, 1, 0))
  expected <- data.frame(FPR = 0:3 / 3, TPR = c(0.5, 0.5, 1, 1), row.names = as.character(3:0))
  expect_equal(curve, expected)
})

test_that("bigGlm() is maximum likelihood, and relax.glmnet() is `relax = TRUE`", {
  expect_digits(coef(bigGlm(x, y, "binomial")), coef(tight_glm(y ~ x)))
  fit <- glmnet(x, y, "binomial", alpha = 0.8)
  relaxed <- relax.glmnet(fit, x = x, y = y, alpha = 0.8)
  expect_digits(coef(relaxed, 0.1, 0)[1:3], coef(tight_glm(y ~ x[, 1:2])) * (1 - 1e-5))
  expect_identical(coef(relaxed), coef(fit))
  expect_refusal(relax.glmnet(fit, x = x, y = y, alpha = 0.2), "another path")
})

test_that("glmnet.control() lasts, and gives way to a call's own settings", {
  withr::defer(glmnet.control(factory = TRUE))
  points <- function(...) length(glmnet(x, y, "binomial", ...)$lambda)
  usual <- points()
  expect_lt(usual, 100)
  glmnet.control(fdev = 0)
  expect_identical(c(points(), points(control = list(fdev = 1e-5))), c(100L, usual))
  expect_identical(points(dfmax = 1, control = list(dfmax = 5)), points(dfmax = 1))
  expect_refusal(glmnet.control(fdev = -1), "`fdev`")
  expect_identical(glmnet.control()$fdev, 0)
  glmnet.control(factory = TRUE)
  expect_identical(points(), usual)
})

test_that("makeX() gives each level a column, and imputes from the training data", {
  train <- data.frame(age = c(30, NA, 50), site = c("b", "a", NA))
  test <- data.frame(site = "c", age = NA)
  expected <- cbind(age = c(30, 40, 50, 40), sitea = c(0, 1, 0.5, 0), siteb = c(1, 0, 0.5, 0),
                    sitec = c(0, 0, 0, 1))
  rownames(expected) <- 1:4
  for (sparse in c(FALSE, TRUE)) {
    both <- makeX(train, test, na.impute = TRUE, sparse = sparse)
    expect_equal(as.matrix(rbind(both$x, both$xtest)), expected)
  }
  expect_refusal(makeX(train, test[1]), "`age`")
  expect_refusal(makeX(train, data.frame(age = "old", site = "a")), "`age`")
  expect_identical(na.replace(cbind(c(1, NA, 3), c(NA, 10, 20))), cbind(1:3, c(15, 10, 20)))
})
