# Running the Python peers, and comparing with glmnet.

# An empty list where the peer fails on the input.
python_peer <- function(name, job, input, ...) {
  file <- tempfile()
  on.exit(unlink(file))
  writeBin(as.double(c(input$y, input$x)), file)
  arguments <- c("bench/peers.py", job, file, length(input$y), ...)
  output <- suppressWarnings(system2(Sys.getenv("BENCH_PYTHON", "python3"), arguments, TRUE))
  numbers <- as.numeric(unlist(strsplit(output, " ", fixed = TRUE)))
  result <- list(list(seconds = numbers[1L], value = numbers[-1L]))
  setNames(result, name)[length(numbers) > 0L]
}

# How far the objective of our glmnet path lies above the peer's, at worst.
objective_excess <- function(x, y, ours, theirs, alpha = 1, weights = rep(1, length(y)),
                             factors = 1) {
  weights <- weights / sum(weights)
  spread <- sqrt(pmax(0, as.numeric(weights %*% x^2) - as.numeric(weights %*% x)^2))
  objective <- function(k, fit) {
    eta <- fit$a0[[k]] + as.numeric(x %*% fit$beta[, k])
    slopes <- spread * abs(fit$beta[, k])
    penalty <- sum(factors * (alpha * slopes + (1 - alpha) * slopes^2 / 2)) / mean(factors)
    theirs$lambda[[k]] * penalty - sum(weights * plogis((2 * y - 1) * eta, log.p = TRUE))
  }
  points <- seq(5L, min(length(ours$lambda), length(theirs$lambda)), by = 5L)
  max(vapply(points, objective, 0, ours) - vapply(points, objective, 0, theirs))
}
