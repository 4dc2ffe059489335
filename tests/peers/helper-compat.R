# Largest difference, relative for values above 1. Names are not compared.
discrepancy <- function(ours, theirs) {
  ours <- as.double(as.matrix(ours))
  theirs <- as.double(as.matrix(theirs))
  if (length(ours) != length(theirs) || length(ours) == 0L) {
    return(Inf)
  }
  max(ifelse(ours == theirs, 0, abs(ours - theirs) / pmax(1, abs(theirs))))
}

expect_agreement <- function(ours, theirs, tolerance = 1e-4, info = NULL) {
  label <- paste(deparse1(substitute(ours)), info)
  testthat::expect_lte(discrepancy(ours, theirs), tolerance, label = label)
}

# NULL if the peer warns or fails, which is how it reports that it did not converge.
if_converged <- function(fit) {
  tryCatch(fit, warning = function(warning) NULL, error = function(error) NULL)
}

silently <- function(code) {
  utils::capture.output(value <- suppressMessages(suppressWarnings(code)))
  value
}

sometimes <- function(chance, value) if (stats::runif(1L) < chance) value

# The arguments of a `glmnet()` call, drawn so that each is tried alone and with the others.
random_glmnet_problem <- function(seed) {
  set.seed(seed)
  is_wide <- seed %% 10L == 0L
  n <- if (is_wide) 60L else sample(120:250, 1L)
  p <- if (is_wide) 80L else sample(3:9, 1L)
  x <- matrix(stats::rnorm(n * p), n) + 0.4 * stats::rnorm(n)
  binary <- stats::runif(p) < 0.3
  x[, binary] <- x[, binary] > 0.5
  risk <- stats::plogis(-0.5 + x[, 1:3] %*% c(1, -0.7, 0.4))
  x <- x * rep(stats::runif(p, 0.5, 3), each = n)
  y <- stats::rbinom(n, 1L, risk)
  y <- switch(sample(c(1L, 1L, 2L, 3L), 1L),
    y,
    factor(y, labels = c("no", "yes")),
    cbind(1 - y, y) + stats::rbinom(2L * n, 1L, 0.2)
  )
  arguments <- list(
    x = if (stats::runif(1L) < 0.2) Matrix::Matrix(x, sparse = TRUE) else x, y = y,
    family = "binomial", alpha = sample(c(1, 1, 0, 0.5, 0.1), 1L),
    nlambda = sample(c(8, 20, if (!is_wide) 100), 1L),
    weights = sometimes(0.3, stats::runif(n, 0.5, 2)),
    offset = sometimes(0.2, stats::rnorm(n, 0, 0.3)),
    lambda.min.ratio = sometimes(0.2, 0.05), lambda = sometimes(0.15, c(0.02, 0.1, 0.005, 0.05)),
    standardize = sometimes(0.2, FALSE), intercept = sometimes(0.15, FALSE),
    penalty.factor = sometimes(0.25, c(sample(c(0, 2), 1L), stats::runif(p - 1L, 0.5, 2))),
    exclude = sometimes(0.15, 3L), lower.limits = sometimes(0.15, sample(c(-0.2, 0), 1L)),
    upper.limits = sometimes(0.15, stats::runif(p, 0.1, 1)),
    control = c(list(), dfmax = sometimes(0.1, 2), fdev = sometimes(0.1, 1e-3))
  )
  # glmnet returns a malformed fit when the first lambda already overflows the implied `pmax`.
  if (is_wide && !is.null(arguments[["lambda"]])) arguments$control$dfmax <- NULL
  Filter(Negate(is.null), arguments)
}

tightly <- function(arguments) {
  arguments$control[c("thresh", "maxit")] <- list(1e-16, 1e7)
  arguments
}

random_logistf_problem <- function(seed) {
  set.seed(seed)
  n <- sample(60:200, 1L)
  data <- data.frame(
    a = stats::rnorm(n), b = stats::runif(n, 0, 5), rare = rep(1:0, c(5L, n - 5L)),
    g = factor(sample(c("p", "q", "r"), n, TRUE)), shift = stats::rnorm(n, 0, 0.3)
  )
  data$y <- stats::rbinom(n, 1L, stats::plogis(-1 + 0.8 * data$a + 1.5 * data$rare))
  if (seed %% 4L == 0L) data$y <- factor(data$y, labels = c("no", "yes"))
  if (seed %% 7L == 0L) data$b[10:12] <- NA
  terms <- c("a", sample(c("b", "rare", "g", "a:b", "offset(shift)"), sample(1:3, 1L)))
  arguments <- list(
    formula = stats::reformulate(terms, "y"), data = data, pl = sometimes(0.2, FALSE),
    alpha = sometimes(0.3, 0.1), firth = sometimes(0.15, FALSE),
    weights = sometimes(0.3, sample(c(0.5, 1, 2, 3), n, TRUE)),
    modcontrol = sometimes(0.2, logistf::logistf.mod.control(tau = 0.2))
  )
  Filter(Negate(is.null), arguments)
}

both_fits <- function(name, arguments, seed = 1) {
  force(arguments)
  run <- function(package, arguments) {
    set.seed(seed)
    silently(do.call(getExportedValue(package, name), arguments))
  }
  list(ours = run("rarelogit", arguments), theirs = run("glmnet", tightly(arguments)))
}

expect_same_fields <- function(ours, theirs, fields, info = NULL) {
  for (field in fields) expect_agreement(ours[[field]], theirs[[field]], info = paste(field, info))
}

logistf_study <- function() {
  data <- random_logistf_problem(1)$data
  data$c <- data$shift
  data
}

example_code <- function(package, page) {
  file <- withr::local_tempfile()
  tools::Rd2ex(tools::Rd_db(package)[[paste0(page, ".Rd")]], file, commentDonttest = FALSE)
  as.list(parse(file))
}

# The peer's other exports stay in reach, as after `library(peer); library(rarelogit)`.
example_scope <- function(package, replacements) {
  scope <- list2env(
    mget(getNamespaceExports(package), asNamespace(package), inherits = TRUE),
    parent = globalenv()
  )
  scope$data <- function(name) utils::data(list = as.character(substitute(name)), package = package)
  scope$Matrix <- Matrix::Matrix
  list2env(replacements, scope)
}

run_example <- function(code, scope) {
  withr::local_pdf(NULL)
  withr::local_seed(1)
  lapply(code, function(expression) silently(eval(expression, scope)))
}

# The numbers of a result that both packages define alike.
comparable <- function(value) {
  fields <- switch(utils::tail(class(value), 1L),
    logistf = ,
    flac = c("coefficients", "var", "ci.lower", "ci.upper", "prob", "loglik", "predict"),
    flic = c("coefficients", "ci.lower", "ci.upper", "prob", "loglik", "predict"),
    logistftest = c("loglik", "df", "prob"),
    anova.logistf = c("chisq", "df", "pval", "PLR1", "PLR2"),
    logistf.profile = c("beta", "cdf"),
    CLIP.confint = c("estimate", "ci", "pvalue"),
    PVR.confint = c("estimate", "ci"),
    glmnet = c("lambda", "dev.ratio", "a0"),
    cv.glmnet = c("lambda", "cvm", "cvsd", "index")
  )
  # logistf's limits and p-values are wrong once `terms.fit` holds a coefficient.
  if (inherits(value, "logistf") && !is.null(value$modcontrol$terms.fit)) {
    fields <- c("coefficients", "var", "predict")
  }
  if (!is.null(fields)) {
    return(unlist(value[fields]))
  }
  is_numbers <- is.numeric(value) && !anyNA(value) && !inherits(value, "proc_time")
  if (is_numbers || methods::is(value, "dgCMatrix")) as.double(as.matrix(value))
}

expect_same_example <- function(package, page, theirs = list()) {
  code <- example_code(package, page)
  # logistf has the sign of this one wrong.
  code <- code[!vapply(code, function(line) "extractAIC" %in% all.names(line), NA)]
  before <- ls(globalenv())
  withr::defer(rm(list = setdiff(ls(globalenv()), before), envir = globalenv()))
  names <- intersect(getNamespaceExports(package), getNamespaceExports("rarelogit"))
  expected <- run_example(code, example_scope(package, theirs))
  actual <- run_example(code, example_scope(package, mget(names, asNamespace("rarelogit"))))
  numbers <- lapply(expected, comparable)
  testthat::expect_gt(sum(lengths(numbers)), 0)
  for (i in which(lengths(numbers) > 0L)) {
    expect_agreement(comparable(actual[[i]]), numbers[[i]], info = deparse1(code[[i]]))
  }
}

# Calls a function of glmnet with a tight tolerance if the family is binomial.
converging <- function(name) {
  function(..., family = "gaussian") {
    if (identical(family, "binomial")) {
      glmnet::glmnet.control(thresh = 1e-16, maxit = 1e7)
      on.exit(glmnet::glmnet.control(factory = TRUE))
    }
    call <- sys.call()
    call[[1L]] <- call("::", quote(glmnet), as.symbol(name))
    eval.parent(call)
  }
}
