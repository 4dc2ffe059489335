# Times a scan of genetic variants, with limits and tests, beside SPAtest's p-values.
# Usage: Rscript bench/jobs-variants.R [common] [rare]

source("bench/measure.R")
source("bench/inputs.R")

scans <- list(
  common = list(frequencies = log_spaced(0.05, 0.5, 200), target = 4),
  rare = list(frequencies = log_spaced(1e-4, 0.01, 10000), target = 20)
)

comparison_head("Scans of variants in 50,000 people", "Median difference in log p")
for (name in requested(names(scans))) {
  set.seed(1)
  input <- variants(50000, scans[[name]]$frequencies)
  ours <- timed(function() rarelogit::scan_exposures(input$x, input$y, input$alleles))
  # SPAtest needs dense rows, so it is timed on 200 variants and scaled up.
  sampled <- round(seq(1, ncol(input$alleles), length.out = 200))
  genotypes <- t(as.matrix(input$alleles[, sampled]))
  null <- timed(function() SPAtest::ScoreTest_wSaddleApprox_NULL_Model(input$y ~ input$x))
  tests <- timed(function() SPAtest::ScoreTest_SPA(genotypes, obj.null = null$value, minmac = 1))
  peer <- list(seconds = null$seconds + tests$seconds * ncol(input$alleles) / length(sampled))
  comparison_row(
    paste(ncol(input$alleles), name), list(scan_exposures = ours), list(SPAtest = peer),
    scans[[name]]$target, median(abs(log(ours$value$p.value[sampled] / tests$value$p.value)))
  )
}
