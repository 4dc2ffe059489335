# Slow solvers in plain R, written from the definitions, that supply expected values.

# Firth's estimate by small modified-score steps. `x` includes the intercept column.
plain_firth <- function(x, y, weights = 1, offset = 0, tau = 0.5) {
  beta <- numeric(ncol(x))
  for (iteration in 1:2000) {
    risk <- plogis(drop(x %*% beta) + offset)
    decomposition <- qr(x * sqrt(weights * risk * (1 - risk)))
    leverage <- rowSums(qr.Q(decomposition)^2)
    score <- crossprod(x, weights * (y - risk) + 2 * tau * leverage * (0.5 - risk))
    step <- drop(chol2inv(qr.R(decomposition)) %*% score)
    change <- max(abs(x %*% step))
    if (change < 1e-11) {
      return(setNames(beta, colnames(x)))
    }
    beta <- beta + step * min(0.5, 2 / change)
  }
  stop("plain_firth() did not converge")
}

# The intercept that makes expected and observed events equal, given the rest of the predictor.
plain_intercept <- function(predictor, y, weights = 1) {
  uniroot(function(a) sum(weights * (y - plogis(a + predictor))), c(-30, 30), tol = 1e-13)$root
}

tight_glm <- function(...) {
  call <- match.call()
  call[[1]] <- quote(stats::glm)
  call$family <- quote(stats::binomial)
  call$control <- list(epsilon = 1e-14, maxit = 100)
  eval(call, parent.frame())
}

# The largest violation of the elastic net's optimality conditions, which only the solution meets.
enet_violation <- function(beta, x, y, lambda, alpha, factor = 1, standardize = TRUE) {
  scale <- if (standardize) sqrt(colMeans(sweep(x, 2, colMeans(x))^2)) else 1
  residual <- y - plogis(beta[1] + drop(x %*% beta[-1]))
  slopes <- beta[-1] * scale
  gradient <- colMeans(x * residual) / scale - lambda * factor * (1 - alpha) * slopes
  bound <- lambda * factor * alpha
  off <- ifelse(slopes == 0, pmax(abs(gradient) - bound, 0), abs(gradient - bound * sign(slopes)))
  max(abs(mean(residual)), off)
}

# Component-wise likelihood-based boosting with the whole n x n hat matrix, on centred columns.
plain_boost <- function(x, y, steps, penalty) {
  n <- length(y)
  deviance_of <- function(predictor) -2 * sum(plogis((2 * y - 1) * predictor, log.p = TRUE))
  predictor <- rep(qlogis(mean(y)), n)
  hat <- matrix(1 / n, n, n)
  slopes <- numeric(ncol(x))
  for (step in seq_len(steps)) {
    for (columns in list(matrix(1, n), x)) {
      variance <- dlogis(predictor)
      information <- colSums(columns^2 * variance) + if (identical(columns, x)) penalty else 0
      change <- colSums(columns * (y - plogis(predictor))) / information
      best <- which.min(apply(predictor + sweep(columns, 2, change, "*"), 2, deviance_of))
      smoother <- outer(variance * columns[, best], columns[, best]) / information[best]
      hat <- hat + smoother %*% (diag(n) - hat)
      predictor <- predictor + change[best] * columns[, best]
    }
    slopes[best] <- slopes[best] + change[best]
  }
  list(slopes = slopes, df = sum(diag(hat)), deviance = deviance_of(predictor))
}

# The log-likelihood with Firth's penalty of weight `tau`.
plain_objective <- function(beta, x, y, tau) {
  predictor <- drop(x %*% beta)
  penalty <- if (tau > 0) tau * determinant(crossprod(x, x * dlogis(predictor)))$modulus[[1]] else 0
  sum(plogis((2 * y - 1) * predictor, log.p = TRUE)) + penalty
}

# Twice the fall from the estimate `beta` to the best fit with the coefficients `held` at `value`.
# The search starts from these multiples of `beta`.
plain_statistic <- function(beta, x, y, held, value = 0, tau = 0.5, starts = 0:1) {
  whole <- function(free) replace(replace(beta, held, value), -held, free)
  loss <- function(free) min(-plain_objective(whole(free), x, y, tau), 1e10)
  settings <- list(reltol = 1e-14, maxit = 1000, ndeps = rep(1e-5, length(beta[-held])))
  best <- vapply(
    lapply(starts, `*`, beta[-held]),
    function(start) optim(start, loss, method = "BFGS", control = settings)$value, 0
  )
  2 * (plain_objective(beta, x, y, tau) + min(best))
}
