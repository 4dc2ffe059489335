test_that("the Riley criteria equal pmsampsize's for the same R-squared", {
  cases <- expand.grid(
    prevalence = c(0.02, 0.174, 0.5, 0.8), r2 = c(0.011, 0.08, 0.16), parameters = c(3, 24),
    shrinkage = c(0.85, 0.9)
  )
  for (case in split(cases, seq_len(nrow(cases)))) {
    peer <- pmsampsize::pmsampsize(
      "b", csrsquared = case$r2, parameters = case$parameters, prevalence = case$prevalence,
      shrinkage = case$shrinkage
    )
    plan <- suppressWarnings(sample_size(
      case$parameters, case$prevalence, r2_cox_snell = case$r2, calibration_slope = case$shrinkage,
      method = "riley"
    ))
    expect_equal(plan$criteria$n[1:3], unname(peer$results_table[1:3, "Samp_size"]))
    expect_equal(plan$n, peer$sample_size)
  }
})
