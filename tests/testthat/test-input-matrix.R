test_that("every storage mode and Matrix class gives the same fit and predictions", {
  case <- exposure_data()
  expected <- logit_firth(case$x, case$y)
  sparse <- Matrix::Matrix(case$x, sparse = TRUE)
  forms <- list(case$x == 1, `storage.mode<-`(case$x, "integer"), as(sparse, "denseMatrix"))
  for (kind in c("dMatrix", "lMatrix", "nMatrix")) {
    for (layout in c("CsparseMatrix", "TsparseMatrix", "RsparseMatrix")) {
      forms <- c(forms, as(as(sparse, kind), layout))
    }
  }
  for (x in forms) {
    fit <- logit_firth(x, case$y)
    expect_equal(coef(fit), coef(expected))
    expect_equal(predict(expected, x), predict(expected))
  }
})

test_that("symmetric, triangular, diagonal and index matrices are read in full", {
  dense <- toeplitz(c(2, 1, 0, 0, 0, 0))
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  index <- as(c(1L, 2L, 3L, 1L, 2L, 3L), "indMatrix")
  for (x in list(sparse, Matrix::triu(sparse), Matrix::Diagonal(6), index)) {
    y <- c(1, 1, 0, 1, 0, 0)
    expect_same_coefficients(fitters$ridge(x, y), fitters$ridge(1 * as.matrix(x), y))
  }
})

test_that("a sparse matrix stays sparse when rows are left out", {
  case <- exposure_data()
  case$x[3, 2] <- NA
  fit <- logit_firth(Matrix::Matrix(case$x, sparse = TRUE), case$y, subset = 1:500)
  expect_s4_class(model.matrix(fit), "dgCMatrix")
  expect_same_coefficients(fit, logit_firth(case$x[c(1:2, 4:500), ], case$y[c(1:2, 4:500)]))
})

test_that("a malformed sparse matrix is refused", {
  case <- exposure_data()
  fit <- logit_firth(case$x, case$y)
  sparse <- Matrix::Matrix(case$x, sparse = TRUE)
  damage <- function(x, slot, value) `attr<-`(x, slot, value)
  triplets <- as(sparse, "TsparseMatrix")
  malformed <- list(
    damage(sparse, "i", replace(sparse@i, 1, 1000000L)),
    damage(sparse, "i", replace(sparse@i, 1, -5L)),
    damage(sparse, "i", replace(sparse@i, 2, NA)),
    damage(sparse, "i", rev(sparse@i)),
    damage(sparse, "p", replace(sparse@p, 3, 1000000L)),
    damage(sparse, "p", sparse@p[-1]),
    damage(sparse, "x", 1),
    damage(sparse, "Dim", 600L),
    damage(sparse, "Dimnames", list(NULL, "only")),
    damage(triplets, "j", replace(triplets@j, 1, 1000000L))
  )
  for (x in malformed) {
    expect_refusal(logit_firth(x, case$y, subset = 1:500), "malformed")
    expect_refusal(predict(fit, x), "malformed")
  }
})

test_that("columns get distinct names, and an intercept column is not counted twice", {
  case <- signal_data()
  expect_named(coef(logit_ml(unname(case$x), case$y)), c("(Intercept)", "x1", "x2", "x3"))
  expect_named(coef(logit_ml(case$x[, 1], case$y, intercept = FALSE)), "x1")
  expect_identical(coef(logit_ml(model.matrix(~., data.frame(case$x)), case$y)),
                   coef(logit_ml(case$x, case$y)))
  colnames(case$x) <- c("a", "", "a")
  fit <- logit_ml(case$x, case$y)
  expect_named(coef(fit), c("(Intercept)", "a", "x2", "a.1"))
  expect_equal(predict(fit, case$x), predict(fit))
})

test_that("predictors that are not numbers are refused", {
  expect_refusal(logit_ml(matrix("a", 2, 2), 0:1), "`x` must be a numeric matrix")
  expect_refusal(logit_ml(array(0, c(2, 2, 2)), 0:1), "`x` must be a numeric matrix")
  expect_refusal(logit_ml(matrix(0, 2, 2)), "predictors `x` and then an outcome `y`")
})

test_that("a formula beyond the size limits is refused before anything is built", {
  wide <- as.data.frame(matrix(0, 2, 10001))
  expect_refusal(logit_lasso(V1 ~ ., wide), "10001 columns")
  data <- data.frame(y = 0:1, a = gl(2000, 1, 6000), b = gl(2000, 3))
  expect_refusal(logit_lasso(y ~ a:b, data), "`a:b` would expand to 4,000,000 columns")
})
