#' The study of van Smeden et al., rerun
#'
#' The result of `simulate_performance(epv_design(), replicates = 500, seed = 2019)`: the paper's
#' 4,032 scenarios and nine strategies, with exact validation. These are this package's simulations,
#' not the authors' results. `vignette("van-smeden")` compares the two.
#'
#' @format A data frame with 36,288 rows and the columns of [simulate_performance()], except for the
#'   true coefficients, the standard deviations and the errors of the quartiles. Metrics have four
#'   significant digits, and their errors two.
#' @inherit epv_design references
#' @examples
#' plot(van_smeden_study, "mape")
"van_smeden_study"

#' The published metamodels of van Smeden et al.
#'
#' Tables 4 to 8 of the paper, as printed. To predict from them use [published_metamodel()], which
#' knows how `bin` and `noise` are coded.
#'
#' @format A data frame with 135 rows. The strings `outcome`, `form` and `strategy` name a
#'   metamodel. The numbers `intercept`, `log_epv`, `log_n`, `log_events_fraction`, `log_p`,
#'   `log_auc`, `cor`, `bin` and `noise` are its coefficients, `NA` where it has none, and
#'   `r_squared` is its share of variance explained.
#' @source van Smeden M, Moons KGM, de Groot JAH, Collins GS, Altman DG, Eijkemans MJC,
#'   Reitsma JB (2019). Sample size for binary logistic prediction models: beyond events per
#'   variable criteria. *Statistical Methods in Medical Research* 28, 2455-2474.
#' @examples
#' subset(van_smeden_metamodels, outcome == "mape" & form == "simplified")
"van_smeden_metamodels"
