# The examples of the peers' help pages are read from the installed packages and run twice, with
# their functions and with ours. Every value that an expression gives is compared.

logistf_pages <- c(
  "logistf", "logistf.control", "logistf.mod.control", "logistpl.control", "logistftest", "anova",
  "add1", "backward", "flic", "flac", "profile.logistf", "plot.logistf.profile", "CLIP.confint",
  "CLIP.profile", "PVR.confint", "emmeans-logistf"
)
for (page in logistf_pages) {
  test_that(paste("logistf's example gives the same numbers:", page), {
    expect_same_example("logistf", page)
  })
}

for (page in c("glmnet", "cv.glmnet", "predict.glmnet", "assess.glmnet", "bigGlm")) {
  test_that(paste("glmnet's example gives the same numbers:", page), {
    tight <- sapply(c("glmnet", "cv.glmnet"), converging)
    expect_same_example("glmnet", page, tight)
  })
}
