# R 4.5 with the peers, the ecosystem packages and the development tools.
# conda-forge has no brglm2 for R 4.5; the tests that use it run under `make test`.
name: rarelogit
channels:
  - conda-forge
dependencies:
  - r-base=4.5
  # Imports
  - r-cli
  - r-generics
  - r-ggplot2
  - r-matrix
  - r-parallelly
  - r-rlang
  # Tests and vignettes
  - r-bit64
  - r-callr
  - r-data.table
  - r-future
  - r-haven
  - r-knitr
  - r-mass
  - r-rmarkdown
  - r-survival
  - r-testthat
  - r-tibble
  - r-withr
  # Peers
  - r-fastglm
  - r-glmnet>=5
  - r-logistf
  - r-mboost
  - r-pmsampsize
  - r-rms
  # Ecosystem
  - r-broom
  - r-emmeans
  - r-insight
  - r-marginaleffects
  - r-mice
  - r-parameters
  - r-parsnip
  - r-proc
  - r-sandwich
  # Development
  - pandoc
  - qpdf
  - r-lintr=3.3
  - r-pkgdown
  - r-remotes
  - r-roxygen2=8.1
