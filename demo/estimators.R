library(rarelogit)
set.seed(1)

cat("\n== Low birth weight (MASS::birthwt) ==\n\n")
births <- transform(
  MASS::birthwt,
  race = factor(race, labels = c("White", "Black", "Other")),
  ptl = factor(ptl)
)
print(compare_methods(low ~ age + lwt + race + smoke + ptl + ht + ui + ftv, data = births))

cat("\n== A synthetic registry: 50,728 people, 234 rare drugs and 16 confounders, sparse ==\n\n")
people <- 50728
prevalence <- exp(c(
  seq(log(0.02), log(0.00005), length.out = 234),
  seq(log(0.5), log(0.05), length.out = 16)
))
names(prevalence) <- c(sprintf("drug_%03d", 1:234), sprintf("confounder_%02d", 1:16))
exposed <- lapply(prevalence, function(share) sample.int(people, ceiling(share * people)))
x <- Matrix::sparseMatrix(
  i = unlist(exposed), j = rep(seq_along(exposed), lengths(exposed)), x = 1,
  dims = c(people, length(exposed)), dimnames = list(NULL, names(exposed))
)
truth <- c(rep_len(c(1, 0, 0, 0, 0, -1, 0, 0, 0, 0), 234), rep(c(0.3, -0.3), 8))
y <- rbinom(people, 1, plogis(as.vector(x %*% truth)))

cat("True log odds ratios: 1 for drug_001, drug_011, ...; -1 for drug_006, drug_016, ...\n\n")
print(compare_methods(x, y), max_terms = 12)
