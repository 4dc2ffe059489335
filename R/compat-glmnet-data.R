# People share fits, so a fit holds a record in place of its data: the recipe, how the data were
# read, and their fingerprint. What needs the data is given them, or finds them through the call.

glmnet_format_version <- 2L

data_arguments <- c("x", "y", "weights", "offset")

glmnet_record <- function(job) {
  model <- job$model
  job$recipe$validation <- NULL
  list(
    recipe = job$recipe, folds = job$folds, event = job$event, intercept = model$intercept,
    has_offset_matrix = job$has_offset_matrix, pads = inherits(model$na.action, "exclude"),
    needs = data_arguments[c(TRUE, TRUE, !is.null(model$weights), !is.null(model$offset))],
    outcome = model$outcome, counts = row_counts(model), fingerprint = model_fingerprint(model),
    format_version = glmnet_format_version
  )
}

# Random folds are kept as the state of the generator, whose size does not grow with the rows.
fold_record <- function(ids, measure, seed = NULL) {
  list(measure = measure, count = max(ids), seed = seed, fingerprint = rust_fingerprint(list(ids)))
}

# One for all the data: that of a rare outcome alone could be searched for who the events are.
model_fingerprint <- function(model) {
  x <- model$x
  values <- if (isS4(x)) list(x@i, x@p, x@x) else list(x)
  rust_fingerprint(c(values, list(model$events, model$trials, model$offset)))
}

glmnet_record_of <- function(fit) {
  record <- fit[["rarelogit"]]
  if (is.null(record)) {
    abort("This needs the element `rarelogit`, which the fit does not have.")
  }
  if (identical(record$format_version, 1L)) {
    return(upgrade_glmnet_record(record))
  }
  if (!identical(record$format_version, glmnet_format_version)) {
    abort("The fit has format version ", describe(record$format_version), ". Update the package.")
  }
  record
}

# Version 1 was the whole job. Its data and folds stay at hand.
upgrade_glmnet_record <- function(job) {
  validation <- job$recipe$validation
  if (!is.null(validation)) {
    job$folds <- c(fold_record(validation$ids, validation$measure), list(ids = validation$ids))
  }
  c(glmnet_record(job), list(model = job$model))
}

# The arguments of `glmnet()`, other than the data, that give the fit again.
recorded_arguments <- function(fit, record, y) {
  recipe <- record$recipe
  is_proportion <- record$outcome$event == "proportion" && is.numeric(y) && NCOL(y) == 1L
  list(
    family = fit[["family"]] %||% if (is_proportion) stats::binomial() else "binomial",
    event = event_among(y, fit$classnames) %||% record$event, intercept = record$intercept,
    na.action = if (record$pads) stats::na.exclude,
    alpha = recipe$alpha, standardize = recipe$standardize, penalty.factor = recipe$factors,
    lower.limits = recipe$lower %||% -Inf, upper.limits = recipe$upper %||% Inf,
    lambda = recipe$lambda, nlambda = recipe$count %||% 100, lambda.min.ratio = recipe$ratio,
    relax = !is.null(recipe$maxp), maxp = recipe$maxp,
    control = c(
      recipe[c("devmax", "mnlam", "dfmax", "pmax")],
      list(fdev = max(recipe$fdev, 0), eps = 0, thresh = if (recipe$exact) 0 else 1e-7)
    )
  )
}

# The fit's event as `y` spells it, if `y` has the fit's classes in whatever order.
event_among <- function(y, classes) {
  if (is.data.frame(y) && length(y) == 1L) y <- y[[1L]]
  if (NCOL(y) == 1L) {
    return(if (all(as.character(unique(y)) %in% c(classes, NA))) classes[2L])
  }
  if (is.null(colnames(y))) {
    return(if (setequal(classes, 1:2)) unnamed_counts[as.integer(classes[2L])])
  }
  if (classes[2L] %in% c(colnames(y), unnamed_counts[!nzchar(colnames(y))])) classes[2L]
}

name_glmnet_arguments <- function(changes) {
  known <- setdiff(names(formals(glmnet)), "...")
  positions <- pmatch(rlang::names2(changes), known)
  do.call(reject_arguments, lapply(changes[is.na(positions)], is.null))
  stats::setNames(changes, known[positions])
}

glmnet_frame_of <- function(fit, data, changes = list()) {
  arguments <- c(recorded_arguments(fit, glmnet_record_of(fit), data$y), data)
  arguments[names(changes)] <- changes
  do.call(glmnet_frame, arguments, quote = TRUE)
}

# The job of the fit, with `changes` to its arguments.
glmnet_job_of <- function(fit, changes, allows_other_data = FALSE) {
  is_data <- names(changes) %in% data_arguments
  data <- changes[is_data]
  if (allows_other_data && all(glmnet_record_of(fit)$needs %in% names(data))) {
    return(glmnet_job(glmnet_frame_of(fit, data, changes[!is_data])))
  }
  suppressMessages(glmnet_job(glmnet_frame_of(fit, glmnet_data_of(fit, data), changes[!is_data])))
}

glmnet_model_of <- function(fit, data) {
  do.call(reject_arguments, lapply(data[!rlang::names2(data) %in% data_arguments], is.null))
  data <- glmnet_data_of(fit, data)
  glmnet_record_of(fit)$model %||% read_glmnet_data(fit, data)
}

# The fit has already told of rows that it left out.
read_glmnet_data <- function(fit, data) {
  model <- suppressMessages(glmnet_model(glmnet_matrix(data$x, "x"), glmnet_frame_of(fit, data)))
  model[names(model) != "response"]
}

# `given`, completed to the very data that the fit was made from.
glmnet_data_of <- function(fit, given) {
  record <- glmnet_record_of(fit)
  given <- Filter(Negate(is.null), given)
  stored <- record$model
  if (!is.null(stored) && length(given) == 0L) {
    return(stats::setNames(stored[c("x", "response", "weights", "offset")], data_arguments))
  }
  is_same <- function(data) model_fingerprint(read_glmnet_data(fit, data)) == record$fingerprint
  find_arguments(fit$call, record$needs, given, is_same)
}

glmnet_folds_of <- function(fit, model, foldid) {
  folds <- glmnet_record_of(fit$glmnet.fit)$folds
  if (is.null(foldid) && !is.null(folds$ids)) {
    return(folds$ids)
  }
  if (is.null(foldid) && !is.null(folds$seed)) {
    rlang::local_bindings(.Random.seed = folds$seed, .env = globalenv())
    return(glmnet_folds(model, folds$count, NULL))
  }
  ids <- function(found) fold_ids(as.vector(found$foldid), model)
  given <- Filter(Negate(is.null), list(foldid = foldid %||% fit$foldid))
  is_same <- function(found) rust_fingerprint(list(ids(found))) == folds$fingerprint
  ids(find_arguments(fit$call, "foldid", given, is_same))
}

random_state <- function() {
  # Starts the generator if need be, and draws nothing.
  sample.int(0L)
  globalenv()$.Random.seed
}

# Adds to `given` the other arguments in `needs`, evaluated from `call` wherever among the callers
# that gives values which pass `is_same`.
find_arguments <- function(call, needs, given, is_same) {
  wanted <- setdiff(needs, names(given))
  if (length(wanted) == 0L) {
    if (is_same(given)) {
      return(given)
    }
    abort(
      "The data given as ", quote_names(names(given)), " are not those that the fit was made from.",
      kind = "data"
    )
  }
  for (frame in unique(c(lapply(seq_len(sys.nframe()), parent.frame), globalenv()))) {
    if (identical(topenv(frame), topenv())) next
    found <- tryCatch(error = function(error) NULL, {
      values <- c(given, suppressWarnings(lapply(as.list(call)[wanted], eval, frame)))
      if (is_same(values)) values
    })
    if (!is.null(found)) {
      return(found)
    }
  }
  abort(
    "The fit does not hold its data, and its call no longer leads to the same ",
    quote_names(needs), ". Pass them by name, as in `as_rarelogit(fit, ",
    paste0(needs, " = ", collapse = ", "), ")`.",
    kind = "data"
  )
}
