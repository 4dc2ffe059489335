library(testthat)
library(rarelogit)

test_check("rarelogit")
