read_outcome <- function(y, ...) model_data(seq_len(NROW(y)), y, ...)

test_that("every binary coding gives the same events and names the event", {
  y <- c(0, 1, 1, 0)
  codings <- list(
    list(y, "1"),
    list(as.integer(y), "1"),
    list(y == 1, "TRUE"),
    list(matrix(y), "1"),
    list(data.frame(y), "1"),
    list(c("no", "Yes")[y + 1], "Yes"),
    list(factor(c("well", "ill")[y + 1], c("well", "ill")), "ill"),
    list(factor(c("a", "c")[y + 1], c("a", "b", "c")), "c"),
    list(haven::labelled(y, c(alive = 0, dead = 1)), "1 (dead)"),
    list(cbind(dead = y, 1 - y), "dead")
  )
  for (coding in codings) {
    model <- read_outcome(coding[[1]])
    expect_identical(model$events, y)
    expect_identical(model$trials, rep(1, 4))
    expect_identical(model$outcome$event, coding[[2]])
  }
})

test_that("`event` picks the level that is modelled", {
  y <- c(0, 1, 1, 0)
  expect_identical(read_outcome(c("control", "case")[y + 1], event = "case")$events, y)
  expect_warning(read_outcome(factor(c("control", "case"))), "\"control\" as its second level")
  expect_identical(read_outcome(y + 1, event = 2)$events, y)
  expect_identical(read_outcome(2 - y, event = 1)$events, y)
  expect_identical(read_outcome(1 - y, event = 0)$events, y)
  expect_identical(read_outcome(y == 0, event = FALSE)$events, y)
  expect_identical(read_outcome(cbind(no = 1 - y, yes = y), event = "yes")$events, y)
  survey <- haven::labelled(2 - y, c(yes = 1, no = 2))
  expect_identical(read_outcome(survey, event = "yes", subset = 1:3)$events, y[1:3])
  expect_refusal(read_outcome(c("a", "b"), event = "c"), "`event` is \"c\".*\"a\", \"b\"")
})

test_that("counts, proportions and weights become events and trials", {
  counts <- read_outcome(cbind(c(1, 0, 0), c(3, 2, 0)), weights = c(2, 1, 1))
  expect_identical(counts$events, c(2, 0, 0))
  expect_identical(counts$trials, c(8, 2, 0))
  expect_identical(read_outcome(c(0.25, 0), weights = c(8, 2))$events, c(2, 0))
})

test_that("a factor keeps its declared levels when only one occurs", {
  expect_identical(read_outcome(factor(c("no", "no"), c("no", "yes")))$events, c(0, 0))
  expect_identical(read_outcome(factor(c("yes", "yes"), c("no", "yes")))$events, c(1, 1))
  expect_identical(read_outcome(c("no", "no"), event = "yes")$events, c(0, 0))
})

test_that("an outcome that could be read in two ways is refused", {
  expect_refusal(model_data(status ~ 1, list(status = 1:2)), "`status`.*values 1, 2")
  expect_refusal(read_outcome(c(-1, 1)), "event = 1")
  expect_refusal(read_outcome(0:2, event = 2), "values 0, 1, 2")
  expect_refusal(read_outcome(c(0.2, 0.5)), "no `weights`")
  expect_refusal(read_outcome(c("no", "no")), "\"no\" in every row")
  expect_refusal(read_outcome(c("no", "yes", "Yes")), "only in case or spacing")
  expect_refusal(read_outcome(c("yes ", "yes")), "only in case or spacing")
  expect_refusal(read_outcome(cbind(1:2, c(1, -1))), "not negative")
  expect_refusal(read_outcome(structure(diag(2), class = "Surv")), "survival time")
  expect_refusal(read_outcome(addNA(c("yes", NA))), "NA as a level")
  expect_refusal(read_outcome(diag(3)), "3 columns")
  expect_refusal(read_outcome(list(0, 1)), "`y` must hold numbers")
  expect_refusal(model_data(1:3, c(0, 1)), "2 values, but the predictors have 3 rows")
})

test_that("text is read only where it has one meaning, whatever the alphabet says", {
  y <- c(0, 1, 1, 0)
  for (pair in list(c("no", "Yes"), c("NO", "yes "), c("false", "TRUE"), c("n", "Y"), c(0, 1))) {
    expect_identical(read_outcome(as.character(pair)[y + 1])$events, y)
    expect_identical(read_outcome(as.character(pair)[2 - y])$events, 1 - y)
  }
  unclear <- list(c("non-case", "case"), c("alive", "dead"), c("No event", "Event"), c("n", "t"))
  for (pair in unclear) {
    expect_refusal(read_outcome(pair[y + 1]), "`y` has the values .* `event = ")
    expect_identical(read_outcome(pair[y + 1], event = pair[2])$events, y)
  }
  expect_refusal(yes_value(c("none", NA, "drug"), NULL, "z", "exposed"), "`exposed = \"drug\"`")
  expect_identical(yes_value(factor(c("a", "b"), c("b", "a")), NULL, "z", "exposed"), "a")
  expect_identical(yes_value(c("No", "No"), NULL, "z", "exposed"), "yes")
})

test_that("value labels that contradict a 0/1 coding need `event`", {
  y <- c(0, 1, 1, 0)
  reversed <- list(
    c(case = 0, control = 1), c(Yes = 0, No = 1), c(infected = 0, uninfected = 1), c(dead = 0),
    c(stroke = 0, "no stroke" = 1)
  )
  for (labels in reversed) {
    coded <- haven::labelled(1 - y, labels)
    expect_refusal(read_outcome(coded), "suggest that 0 is the event")
    expect_identical(read_outcome(coded, event = 0)$events, y)
  }
  expect_identical(read_outcome(haven::labelled(y, c(survivor = 0, "non-survivor" = 1)))$events, y)
})

test_that("predicted classes have every level of a factor, in its order", {
  data <- cohort_data()
  data$status <- factor(c("well", "ill")[data$y + 1], c("ill", "lost", "well"))
  fit <- logit_firth(status ~ x, data, event = "ill")
  expected <- factor(ifelse(fitted(fit) > 0.5, "ill", "well"), levels(data$status))
  expect_identical(predict(fit, type = "class"), expected)
})
