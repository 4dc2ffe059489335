# Makes data/van_smeden_study.rda: every scenario of van Smeden et al. (2019), with 500 replicates.
# Run from the package's top folder with rarelogit installed. It takes about 120 CPU minutes on all
# cores or the workers of a future::plan(), and an interrupted run resumes.
#
# Afterwards, update the figures in vignettes/van-smeden.Rmd that tools/explain-van-smeden.R prints.

library(rarelogit)

# Each version has its own checkpoint, so that all of the result comes from one.
checkpoint <- paste0(".build/van-smeden-study-", packageVersion("rarelogit"))
results <- simulate_performance(epv_design(), 500, seed = 2019, checkpoint = checkpoint)

# The coefficients and most spreads are left out, and numbers rounded, to keep the file small.
van_smeden_study <- results[!grepl("^(intercept|beta)$|_sd$|_q[0-9]+_mcse$", names(results))]
estimates <- grep("^(r?mspe|mape|brier|delta_auc|calibration_slope|cil)", names(van_smeden_study))
for (column in names(van_smeden_study)[estimates]) {
  digits <- if (endsWith(column, "_mcse")) 2L else 4L
  van_smeden_study[[column]] <- signif(van_smeden_study[[column]], digits)
}
save(van_smeden_study, file = "data/van_smeden_study.rda", compress = "xz", compression_level = 9)
