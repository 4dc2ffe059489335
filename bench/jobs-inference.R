# Times backward elimination and a scan of exposures beside logistf.
# Usage: Rscript bench/jobs-inference.R

source("bench/measure.R")
source("bench/inputs.R")

comparison_head("Selection and scans")

clinical <- bench_input("clinical")$data
formula <- reformulate(names(clinical)[-1L], "y")
ours_full <- rarelogit::logit_firth(formula, clinical)
peer_full <- do.call(logistf::logistf, list(formula, quote(clinical)))
ours <- timed(function() rarelogit::select_backward(ours_full, 0.05))
peer <- timed(function() logistf::backward(peer_full, data = clinical, trace = FALSE))
stopifnot(identical(names(coef(ours$value)), names(coef(peer$value))))
comparison_row(
  "Backward elimination at 0.05 on `clinical`",
  list(select_backward = ours), list(logistf = peer), 100,
  largest_difference(coef(ours$value), coef(peer$value))
)

adjusted <- data.frame(cohort(10000, 10, 10, -2.5))
drugs <- as.matrix(indicators(10000, log_spaced(0.03, 0.0005, 2000)))
ours <- timed(function() rarelogit::scan_exposures(y ~ ., adjusted, drugs))
stopifnot(ours$value$status == "ok")

# The loop is timed on 20 exposures, spread over the prevalences, and scaled up.
sampled <- round(seq(1, ncol(drugs), length.out = 20))
peer <- timed(function() {
  vapply(sampled, function(j) {
    fit <- logistf::logistf(y ~ ., cbind(drug = drugs[, j], adjusted), plconf = 2)
    c(coef(fit)[[2L]], fit$ci.lower[[2L]], fit$ci.upper[[2L]], fit$prob[[2L]])
  }, numeric(4L))
})
peer$seconds <- peer$seconds * ncol(drugs) / length(sampled)
results <- as.matrix(ours$value[sampled, c("estimate", "conf.low", "conf.high", "p.value")])
is_profile <- ours$value$method[sampled] == "profile"
comparison_row(
  "2,000 rare exposures, 10 covariates, 10,000 rows",
  list(scan_exposures = ours), list("logistf loop" = peer), 100,
  largest_difference(results[is_profile, ], t(peer$value)[is_profile, ])
)
