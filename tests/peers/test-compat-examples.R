# The examples of the peers' help pages are read from the installed packages and run twice, with
# their functions and with ours. Every value that an expression gives is compared.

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
  expect_gt(sum(lengths(numbers)), 0)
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

for (page in c("glmnet", "cv.glmnet", "predict.glmnet", "assess.glmnet")) {
  test_that(paste("glmnet's example gives the same numbers:", page), {
    tight <- sapply(c("glmnet", "cv.glmnet"), converging)
    expect_same_example("glmnet", page, tight)
  })
}
