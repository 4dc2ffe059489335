# Makes data/van_smeden_study.rda: every scenario of van Smeden et al. (2019), with 200 replicates.
# Run from the package's top folder with rarelogit installed. An interrupted run resumes.

library(rarelogit)

results <- simulate_performance(
  epv_design(),
  replicates = 200, seed = 2019, checkpoint = ".build/van-smeden-study"
)

# The coefficients and most spreads are left out, and numbers rounded, to keep the file small.
van_smeden_study <- results[!grepl("^(intercept|beta)$|_sd$|_q[0-9]+_mcse$", names(results))]
estimates <- grep("^(r?mspe|mape|brier|delta_auc|calibration_slope|cil)", names(van_smeden_study))
for (column in names(van_smeden_study)[estimates]) {
  digits <- if (endsWith(column, "_mcse")) 2L else 4L
  van_smeden_study[[column]] <- signif(van_smeden_study[[column]], digits)
}
save(van_smeden_study, file = "data/van_smeden_study.rda", compress = "xz", compression_level = 9)
