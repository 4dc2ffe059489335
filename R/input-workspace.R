# A formula's environment may hold anything, such as the whole study. A fit copies from it only the
# functions and constants that the formula uses.

# The names that `code` looks up, each labelled "function" or "any". Unlike `all.vars()`, this
# leaves out the field in `a$field`, and the arguments and local variables of functions.
free_names <- function(code, mode = "any") {
  if (is.symbol(code)) {
    return(if (nzchar(code)) stats::setNames(as.character(code), mode))
  }
  if (!is.call(code)) {
    return(NULL)
  }
  parts <- as.vector(code, "list")
  names(parts) <- NULL
  operator <- if (is.symbol(parts[[1L]])) as.character(parts[[1L]]) else ""
  switch(operator,
    "::" = , ":::" = NULL,
    "$" = , "@" = free_names(parts[[2L]]),
    "function" = {
      found <- unlist(lapply(unname(c(as.list(parts[[2L]]), parts[3L])), free_names))
      found[!found %in% c(names(parts[[2L]]), assigned_names(parts[[3L]]))]
    },
    c(free_names(parts[[1L]], "function"), unlist(lapply(parts[-1L], free_names)))
  )
}

assigned_names <- function(code) {
  if (is.call(code)) {
    assigns <- rlang::is_call(code, c("<-", "=", "for")) && is.symbol(code[[2L]])
    # `k <- k + 1` still reads the outer `k`.
    local <- assigns && !as.character(code[[2L]]) %in% all.vars(code[[3L]])
    c(if (local) as.character(code[[2L]]), unlist(lapply(as.list(code), assigned_names)))
  }
}

free_variables <- function(code) {
  if (!any(c("$", "@", "::", ":::", "function") %in% all.names(code))) {
    return(all.vars(code))
  }
  names <- free_names(code)
  unique.default(as.character(names[names(names) == "any"]))
}

called_functions <- function(code) {
  names <- all.names(code)
  variables <- all.vars(code, unique = FALSE)
  is_variable <- names %in% variables
  if (sum(is_variable) == length(variables) && !any(c("$", "@", "::", "function") %in% names)) {
    return(names[!is_variable])
  }
  names <- free_names(code)
  names[names(names) == "function"]
}

# A named list of what `code` finds in `env`, apart from `columns` and the functions of packages.
workspace_objects <- function(code, columns, env) {
  top <- topenv(env, NULL)
  packages <- if (identical(top, globalenv())) parent.env(top) else top
  found <- list()
  variables <- free_variables(code)
  for (name in variables[!variables %in% columns]) {
    # An argument that is missing cannot be read, and the code may never try.
    found[[name]] <- tryCatch(get0(name, env), error = function(error) NULL)
  }
  for (name in called_functions(code)) {
    value <- get0(name, env, "function")
    if (!identical(value, get0(name, packages, "function"))) found[[name]] <- value
  }
  found
}

# An environment with copies of `objects`, below the top-level environment of `env`.
small_environment <- function(objects, env) {
  top <- topenv(env, NULL)
  if (length(objects) == 0L) top else list2env(lapply(objects, portable), parent = top)
}

# A copy in which functions carry only what they use. `outer` pairs the functions that are being
# copied with their copies, for those that call themselves.
portable <- function(value, outer = list()) {
  if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, portable, outer)
    return(value)
  }
  if (typeof(value) != "closure" || isS4(value) || isNamespace(environment(value))) {
    return(rlang::duplicate(value))
  }
  for (pair in outer) if (identical(pair$value, value)) return(pair$copy)
  code <- call("function", formals(value), body(value))
  if ("..." %in% free_names(code)) {
    return(value)
  }
  copy <- rlang::zap_srcref(value)
  environment(copy) <- new.env(parent = topenv(environment(value), NULL))
  objects <- workspace_objects(code, NULL, environment(value))
  for (name in names(Filter(is.data.frame, objects))) {
    objects[[name]] <- used_columns(objects[[name]], name, code)
  }
  outer <- c(outer, list(list(value = value, copy = copy)))
  list2env(lapply(objects, portable, outer), environment(copy))
  copy
}

# The columns of the data frame called `name`, if `code` reads it only as `name$column`.
used_columns <- function(frame, name, code) {
  fields <- function(code) {
    if (rlang::is_call(code, "$") && identical(code[[2L]], as.symbol(name))) {
      return(as.character(code[[3L]]))
    }
    if (is.call(code) || is.pairlist(code)) {
      return(unlist(lapply(as.list(code), fields)))
    }
    if (identical(code, as.symbol(name))) NA
  }
  used <- unique(fields(code))
  if (all(used %in% names(frame))) .subset(frame, used) else frame
}

# Whether `value` has, or holds anything that has, a value for each of `n` rows.
is_per_row <- function(value, n) {
  if (is.list(value) && !is.object(value)) {
    return(any(vapply(value, is_per_row, NA, n)))
  }
  !is.function(value) && !is.environment(value) && NROW(value) == n
}

# A call without the data sets and environments that `do.call()` puts into it.
stored_call <- function(code, name = "") {
  if (is.object(code) && is.call(code)) {
    if (inherits(code, "quosure")) {
      return(stored_call(rlang::quo_get_expr(code), name))
    }
    attributes(code) <- NULL
  }
  if (!is.language(code)) {
    holds_data <- is.environment(code) || (is.list(code) && is.object(code)) ||
      (name == "data" && length(code) > 1L)
    if (holds_data && !name %in% c("x", "y")) code <- data_placeholder
    return(if (is.function(code)) portable(code) else code)
  }
  if (is.call(code) && !identical(code[[1L]], quote(`~`))) {
    names <- names(code)
    for (i in seq_along(code)) {
      if (is.symbol(code[[i]])) next
      code[i] <- list(stored_call(code[[i]], if (is.null(names)) "" else names[i]))
    }
  }
  code
}

data_placeholder <- as.symbol("<data>")
