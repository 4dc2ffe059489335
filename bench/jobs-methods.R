# Times what users do with a fit, beside the peers' nearest equivalents.
# Usage: Rscript bench/jobs-methods.R

source("bench/measure.R")
source("bench/inputs.R")

compare <- function(label, ours, ...) {
  comparison_row(label, list(native = timed(ours)), lapply(list(...), timed), 1)
}

in_new_process <- function(package) {
  function() system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(package)))
}

comparison_head("Other calls", "")
compare(
  "Start R and load the package", in_new_process("library(rarelogit)"),
  glmnet = in_new_process("suppressMessages(library(glmnet))")
)
for (name in c("small", "tall")) {
  input <- bench_input(name)
  x <- input$x
  y <- input$y
  data <- input$data
  with_intercept <- cbind(1, x)
  label <- function(call) paste0("`", call, "`, ", name)
  compare(
    label("logit_ml()"), function() rarelogit::logit_ml(x, y),
    fastglm = function() fastglm::fastglm(with_intercept, y, binomial(), method = 2)
  )
  ours <- rarelogit::logit_firth(y ~ ., data)
  theirs <- glm(y ~ ., binomial, data)
  compare(
    label("predict()"), function() predict(ours, data), glm = function() predict(theirs, data)
  )
  compare(
    label("predict(se.fit = TRUE)"), function() predict(ours, data, se.fit = TRUE),
    glm = function() predict(theirs, data, se.fit = TRUE)
  )
  compare(label("hatvalues()"), function() hatvalues(ours), glm = function() hatvalues(theirs))
  lasso <- rarelogit::logit_lasso(x, y, lambda = 0.01)
  peer <- glmnet::glmnet(x, y, "binomial", lambda = 0.01)
  compare(
    label("logit_lasso(lambda =)"), function() rarelogit::logit_lasso(x, y, lambda = 0.01),
    glmnet = function() glmnet::glmnet(x, y, "binomial", lambda = 0.01)
  )
  compare(
    label("predict() of a lasso"), function() predict(lasso, x),
    glmnet = function() predict(peer, x)
  )
}

data <- bench_input("clinical")$data
formula <- reformulate(names(data)[-1L], "y")
ours <- rarelogit::logit_firth(formula, data)
theirs <- do.call(logistf::logistf, list(formula, quote(data)))
compare(
  "`summary()` with its fit, clinical", function() summary(rarelogit::logit_firth(formula, data)),
  logistf = function() logistf::logistf(formula, data)
)
compare("`drop1()`, clinical", function() drop1(ours), logistf = function() drop1(theirs))
compare(
  "FLAC with limits, clinical",
  function() summary(rarelogit::logit_firth(formula, data, correction = "flac")),
  logistf = function() logistf::flac(theirs, data = data)
)
