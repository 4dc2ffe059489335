# Times each fitter, through each interface, beside the peers.
# Usage: Rscript bench/jobs-fitting.R [jobs] [inputs]

source("bench/measure.R")
source("bench/inputs.R")

# Calls of a native fitter, followed by `then`, through each interface that the input has.
natively <- function(input, fitter, ..., then = identity) {
  calls <- list(
    matrix = if (is.matrix(input$x)) function() then(fitter(input$x, input$y, ...)),
    sparse = if (!is.null(input$sparse)) function() then(fitter(input$sparse, input$y, ...)),
    formula = if (!is.null(input$data)) function() then(fitter(input$formula, input$data, ...))
  )
  Filter(Negate(is.null), calls)
}

# Times two lists of calls, and returns two of results.
against <- function(ours, peers = list()) {
  invisible(gc())
  results <- race(c(ours, peers))
  list(ours = results[names(ours)], peers = results[names(peers)])
}

firth_estimate <- function(input) {
  x <- cbind(1, input$x)
  fastglm <- function() fastglm::fastglm(x, input$y, binomial(), firth = TRUE, method = 2)
  both <- against(
    natively(input, rarelogit::logit_firth),
    if (length(input$y) * ncol(x)^2 < 1e9) list(fastglm = fastglm)
  )
  peers <- c(python_peer("firthmodels", "estimate", input), both$peers)
  list(both$ours, peers, largest_difference(coef(both$ours[[1L]]$value)[-1L], peers[[1L]]$value))
}

firth_profile <- function(input) {
  ours <- race(natively(input, rarelogit::logit_firth, then = function(fit) {
    rarelogit::tidy(fit, conf.int = TRUE)
  }))
  # Profiling hundreds of coefficients would take the peers hours.
  if (ncol(input$x) > 200L) {
    return(list(ours, python_peer("firthmodels, estimate only", "estimate", input), NA))
  }
  peers <- python_peer("firthmodels", "profile", input)
  limits <- unlist(ours[[1L]]$value[-1L, c("conf.low", "conf.high")])
  is_profile <- rep(ours[[1L]]$value$method[-1L] == "profile", 2L)
  list(ours, peers, max(abs(limits - peers[[1L]]$value)[is_profile], na.rm = TRUE))
}

logistf_drop_in <- function(input) {
  both <- race(lapply(list(rarelogit::logistf, logistf::logistf), function(logistf) {
    function() do.call(logistf, list(input$formula, quote(input$data)))
  }))
  fields <- lapply(both, function(result) unlist(result$value[c("coefficients", "prob")]))
  list(c("drop-in" = both[1L]), c(logistf = both[2L]), do.call(largest_difference, fields))
}

glmnet_x <- function(input) if (is.null(input$sparse)) input$x else input$sparse

lasso_path <- function(input) {
  x <- glmnet_x(input)
  ours <- natively(input, rarelogit::logit_lasso, folds = 0)
  ours$`drop-in` <- function() rarelogit::glmnet(x, input$y, "binomial")
  both <- against(ours, list(glmnet = function() glmnet::glmnet(x, input$y, "binomial")))
  peers <- c(both$peers, if (is.null(input$sparse)) python_peer("adelie", "lasso", input))
  excess <- objective_excess(x, input$y, both$ours$`drop-in`$value, peers$glmnet$value)
  list(both$ours, peers, excess)
}

cross_validation <- function(alpha) {
  function(input) {
    x <- glmnet_x(input)
    folds <- sample(rep_len(1:10, length(input$y)))
    tuned_by <- function(tune) {
      function() tune(x, input$y, family = "binomial", alpha = alpha, foldid = folds)
    }
    ours <- natively(input, rarelogit::logit_enet, alpha = alpha)
    ours$`drop-in` <- tuned_by(rarelogit::cv.glmnet)
    both <- against(ours, list(cv.glmnet = tuned_by(glmnet::cv.glmnet)))
    least <- function(result) min(result$value$cvm)
    c(both, largest_difference(least(both$ours$`drop-in`), least(both$peers$cv.glmnet)))
  }
}

boosting <- function(input) {
  x <- cbind(intercept = 1, input$x)
  mboost <- function() {
    control <- mboost::boost_control(mstop = 500)
    mboost::glmboost(x, factor(input$y), family = mboost::Binomial(), control = control)
  }
  c(against(natively(input, rarelogit::logit_boost, steps = 500), list(mboost = mboost)), NA)
}

# Other shapes of data have no target but to be no slower than the peer.
others <- c(tiny = 1, factors = 1, correlated = 1, few_events = 1, near_separated = 1, mixed = 1)
targets <- function(...) {
  setNames(c(...), c("small", "clinical", "tall", "rare", "registry", "wide")[seq_len(...length())])
}
cv_agreement <- "Difference in least deviance"
jobs <- list(
  firth = list(firth_estimate, "Firth estimate", c(targets(2, 3, 5, 20, 50), others)),
  profile = list(
    firth_profile, "Firth with all profile limits and tests",
    c(targets(3, 3, 5, 50, 5), levels = 30, others[c("tiny", "few_events", "near_separated")])
  ),
  logistf = list(
    logistf_drop_in, "`logistf()`", c(small = 10, clinical = 30, rare = 500, tiny = 1)
  ),
  lasso = list(
    lasso_path, "Lasso path", c(targets(2, 2, 5, 3, 2, 2), others, million = 1),
    "Objective above glmnet's"
  ),
  lasso_cv = list(
    cross_validation(1), "Lasso, 10-fold cross-validation",
    c(targets(10, 10, 10, 10, 5, 3), others), cv_agreement
  ),
  ridge_cv = list(
    cross_validation(0), "Ridge, 10-fold cross-validation",
    c(targets(10, 10, 20, 10, 5, 10), others), cv_agreement
  ),
  boost = list(
    boosting, "Boosting, 500 steps with exact AIC", c(targets(2, 2, 2, 20, 20, 2), others), ""
  )
)

for (job in jobs[requested(names(jobs))]) {
  do.call(comparison_head, job[-c(1L, 3L)])
  for (name in intersect(names(job[[3L]]), requested(names(makers)))) {
    # A peer that fails on one input must not end the run.
    try({
      result <- job[[1L]](bench_input(name))
      comparison_row(name, result[[1L]], result[[2L]], job[[3L]][[name]], result[[3L]])
    })
  }
}
