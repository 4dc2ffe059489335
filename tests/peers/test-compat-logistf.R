numeric_fields <- c(
  "coefficients", "var", "ci.lower", "ci.upper", "prob", "loglik", "df", "n", "y", "hat.diag",
  "predict", "linear.predictors"
)

test_that("fits agree on 220 random problems wherever logistf converged", {
  compared <- 0
  for (seed in 1:220) {
    arguments <- random_logistf_problem(seed)
    theirs <- if_converged(do.call(logistf::logistf, arguments))
    if (is.null(theirs)) next
    ours <- do.call(logistf, arguments)
    expect_agreement(unlist(ours[numeric_fields]), unlist(theirs[numeric_fields]), info = seed)
    labels <- c("terms", "method", "method.ci", "conflev")
    expect_identical(ours[labels], theirs[labels])
    compared <- compared + 1
  }
  expect_gte(compared, 200)
})

test_that("a fit has every field of logistf's, with the same names inside", {
  data <- logistf_study()
  ours <- logistf(y ~ a + g, data)
  theirs <- logistf::logistf(y ~ a + g, data)
  expect_identical(setdiff(names(theirs), names(ours)), character())
  for (field in setdiff(names(theirs), c("betahist", "call"))) {
    expect_identical(names(ours[[field]]), names(theirs[[field]]), info = field)
  }
  expect_equal(confint(ours, exp = TRUE), confint(theirs, exp = TRUE), tolerance = 1e-4)
  expect_equal(vcov(ours), vcov(theirs), tolerance = 1e-4)
  expect_equal(drop1(ours), drop1(theirs), tolerance = 1e-4)
  for (type in c("link", "response", "terms")) {
    expect_equal(predict(ours, data, type), predict(theirs, data, type), tolerance = 1e-4)
  }
  expect_equal(predict(ours, se.fit = TRUE), predict(theirs, se.fit = TRUE), tolerance = 1e-4)
})

test_that("every exported function and argument of logistf exists, in its order", {
  for (name in getNamespaceExports("logistf")) {
    theirs <- utils::getS3method(name, "logistf", TRUE, asNamespace("logistf"))
    if (is.null(theirs) || name %in% c("flic", "flac")) theirs <- getExportedValue("logistf", name)
    wanted <- setdiff(names(formals(theirs)), "...")
    ours <- names(formals(getExportedValue("rarelogit", name)))
    expect_identical(ours[seq_along(wanted)], wanted, info = name)
  }
})

test_that("every method of logistf exists, with its arguments in their order", {
  methods <- getNamespaceInfo("logistf", "S3methods")
  # These take the place of an argument that only the method for `logistf` has; see the next test.
  shifted <- c(
    backward.flic = "data", flic.logistf = "data", predict.flic = "flic", predict.flac = "flic"
  )
  results <- c(
    logistftest = "logistftest", anova.logistf = "anova_logistf",
    logistf.profile = "logistf_profile"
  )
  for (i in seq_len(nrow(methods))) {
    generic <- methods[[i, 1]]
    name <- paste(generic, methods[[i, 2]], sep = ".")
    theirs <- get0(name, asNamespace("logistf"))
    if (is.null(theirs) || generic %in% c("recover_data", "emm_basis")) next
    class <- if (methods[[i, 2]] %in% names(results)) results[[methods[[i, 2]]]] else "logistf"
    ours <- get0(paste0(generic, ".rarelogit_", class), asNamespace("rarelogit"))
    ours <- names(formals(if (is.null(ours)) getExportedValue("rarelogit", generic) else ours))
    wanted <- setdiff(names(formals(theirs)), "...")
    expect_identical(setdiff(wanted, ours), character(), info = name)
    by_position <- setdiff(sub("formula", "formula|lfobject", ours), shifted[name])
    patterns <- paste0("^(", by_position[seq_along(wanted)], ")$")
    expect_true(all(mapply(grepl, patterns, wanted)), name)
  }
})

test_that("arguments mean the same by position", {
  data <- logistf_study()
  data$w <- rep_len(1:3, nrow(data))
  calls <- alist(
    coef(flic(y ~ a, data, TRUE, logistf.control(), logistf.mod.control(tau = 0.2))),
    coef(flac(y ~ a + b, data, TRUE, logistf.control(), logistf.mod.control(), w)),
    is.null(flic(logistf(y ~ a, data), FALSE)$model),
    is.null(flic(lfobject = logistf(y ~ a, data), FALSE)$model),
    is.null(flac(logistf(y ~ a + b, data), data, FALSE)$model),
    flac(lfobject = logistf(y ~ a + b, data, alpha = 0.1), data)$ci.lower,
    predict(flac(y ~ a + b, data), data, "link", TRUE),
    names(predict(flic(y ~ a + b, data), data, "link", TRUE)) == c("fit", "se.fit")
  )
  for (call in calls) {
    run <- function(package) unlist(eval(call, list(data = data), asNamespace(package)))
    expect_agreement(run("rarelogit"), run("logistf"), info = deparse1(call))
  }
  expect_length(coef(backward(flic(y ~ a + b + c, data), NULL, 1, 1e-30, FALSE)), 3)
})

test_that("FLAC with `terms.fit` is the fit of the free columns to logistf's augmented data", {
  data <- logistf_study()
  ours <- flac(y ~ a + b, data, modcontrol = logistf.mod.control(terms.fit = 1:2))
  theirs <- logistf::flac(y ~ a + b, data, modcontrol = logistf.mod.control(terms.fit = 1:2))
  # logistf's own estimate also holds the added covariate at 0, which undoes the correction.
  expected <- glm(newresp ~ a + temp.pseudo, quasibinomial, theirs$augmented.data, temp.neww)
  expect_agreement(coef(ours)[1:2], coef(expected)[1:2])
  expect_identical(coef(ours)[["b"]], 0)
  expect_agreement(mean(ours$predict), mean(data$y))
})

test_that("`anova()` takes a fit from each package, in either load order", {
  script <- function(packages) {
    for (package in packages) suppressMessages(library(package, character.only = TRUE))
    fitters <- c(logistf::logistf, rarelogit::logistf)
    cases <- expand.grid(large = 1:2, small = 1:2, order = 1:2, method = c("nested", "PLR"))
    chisq <- function(large, small, order, method) {
      fits <- list(
        fitters[[large]](case ~ age + induced + spontaneous, infert, weights = parity),
        fitters[[small]](case ~ age + spontaneous, infert, weights = parity)
      )
      anova(fits[[order]], fits[[3 - order]], method = as.character(method))$chisq
    }
    matrix(do.call(mapply, c(chisq, cases)), ncol = 2)
  }
  for (packages in list(c("logistf", "rarelogit"), c("rarelogit", "logistf"))) {
    found <- callr::r(script, list(packages))
    expect_agreement(found, found[rep(1, 8), ])
  }
})

test_that("FLIC and FLAC agree apart from logistf's defects", {
  for (seed in 1:15) {
    data <- random_logistf_problem(seed * 7 + 1)$data
    data$y <- as.integer(factor(data$y)) - 1L
    arguments <- list(y ~ a + rare + b, data = data)
    both <- function(name, ...) {
      lapply(c("rarelogit", "logistf"), function(package) {
        do.call(getExportedValue(package, name), c(arguments, list(...)))
      })
    }
    fits <- both("logistf", flic = TRUE)
    expect_same_fields(fits[[1]], fits[[2]], numeric_fields, seed)
    fits <- both("flic")
    expect_same_fields(fits[[1]], fits[[2]], setdiff(numeric_fields, c("var", "y", "hat.diag")))
    fits <- both("flac")
    expect_same_fields(fits[[1]], fits[[2]], c(setdiff(numeric_fields, c("y", "hat.diag"))))
    expect_agreement(fits[[1]]$augmented.data, fits[[2]]$augmented.data)
  }
})

test_that("tests, comparisons and selection agree", {
  data <- logistf_study()
  run <- function(package) {
    local(envir = list2env(list(data = data), parent = asNamespace(package)), {
      large <- logistf(y ~ a + b + rare + c, data)
      small <- logistf(y ~ a + rare, data)
      list(
        logistftest(large)[c("loglik", "df", "prob")],
        logistftest(large, ~ b + c - 1, values = c(0.1, -1))[c("loglik", "df", "prob")],
        logistftest(large, ~ . - b)[c("loglik", "df", "prob")],
        logistftest(large, 2:3, firth = FALSE)[c("loglik", "df", "prob")],
        anova(small, large)[c("chisq", "df", "pval", "PLR1", "PLR2")],
        anova(large, small, method = "PLR")[c("chisq", "df", "pval", "PLR1", "PLR2")],
        anova(large, formula = ~b)[c("chisq", "df", "pval")],
        add1(small, c("b", "c"), data = data),
        coef(backward(large, data = data, slstay = 0.2)),
        coef(backward(large, list(lower = ~c), data = data)),
        coef(backward(large, data = data, slstay = 1e-30)),
        backward(large, data = data, full.penalty = TRUE)[c("coefficients", "loglik", "df", "var")],
        coef(forward(logistf(y ~ 1, data), c("a", "b", "rare"), data = data, slentry = 0.3))
      )
    })
  }
  ours <- silently(run("rarelogit"))
  theirs <- silently(run("logistf"))
  for (i in seq_along(theirs)) expect_agreement(unlist(ours[[i]]), unlist(theirs[[i]]), info = i)
})

test_that("neither package's fits change, whichever is attached last", {
  script <- function(packages) {
    for (package in packages) suppressMessages(library(package, character.only = TRUE))
    x <- as.matrix(infert[c("age", "induced", "spontaneous")])
    describe <- function(firth, lasso) {
      shown <- function(value) utils::capture.output(print(value))
      list(
        shown(firth), shown(lasso), confint(firth), drop1(firth), coef(lasso, s = 0.05),
        coef(backward(firth, data = infert, trace = FALSE)), coef(flic(firth)),
        unname(logistftest(firth)$prob)
      )
    }
    fit <- function(package) {
      firth <- if (package == "rarelogit") package else "logistf"
      describe(
        eval(bquote(.(call("::", as.symbol(firth), quote(logistf)))(case ~ age + induced, infert))),
        getExportedValue(package, "glmnet")(x, infert$case, "binomial", nlambda = 5)
      )
    }
    sapply(intersect(c("glmnet", "rarelogit"), packages), fit, simplify = FALSE)
  }
  run <- function(...) callr::r(script, list(c(...)))
  alone <- c(run("glmnet", "logistf"), run("rarelogit"))
  expect_equal(run("glmnet", "logistf", "rarelogit"), alone)
  expect_equal(run("rarelogit", "glmnet", "logistf"), alone)
})

test_that("mice, emmeans and marginaleffects take the fits", {
  data <- logistf_study()
  fits <- lapply(1:3, function(i) logistf(y ~ a + g, data[-i, ]))
  pooled <- summary(mice::pool(mice::as.mira(fits)))
  expect_equal(pooled$estimate, unname(rowMeans(sapply(fits, coef))))

  ours <- logistf(y ~ a + g, data)
  theirs <- logistf::logistf(y ~ a + g, data)
  means <- lapply(list(ours, theirs), function(fit) emmeans::emmeans(fit, "g", data = data))
  expect_agreement(as.data.frame(means[[1]])[-1], as.data.frame(means[[2]])[-1])
  slopes <- lapply(list(ours, theirs), function(fit) {
    marginaleffects::avg_slopes(fit, newdata = data, variables = "a")
  })
  expect_same_fields(slopes[[1]], slopes[[2]], c("estimate", "std.error"))
})
