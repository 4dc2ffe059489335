# Every expression that a user writes about columns is evaluated here.

# Evaluates `expressions`, a call to `list()`, in `data` and then `env`, on copies of the columns
# that are not yet among `columns`. Returns
#   values, is_call  per variable
#   predvars         `expressions` as `newdata` needs them
#   columns          the copies, with those of vectors in `env` that have a value per row
#   constants        whatever else is needed from `env`
#   outside          the names of all that has a value per row and is not in `data`
read_variables <- function(expressions, data, env, columns = list(), n = NULL,
                           what = "the formula") {
  if (!is.list(data)) data <- NULL
  is_call <- is_call_each(expressions)
  if ("get" %in% all.names(expressions)) expressions <- resolve_get(expressions, env)
  names <- free_variables(expressions)
  names <- names[!names %in% names(columns)]
  found <- names %in% names(data)
  if (any(found)) columns <- c(columns, own_copies(.subset(data, names[found])))
  read <- list(is_call = is_call, predvars = expressions, columns = columns)
  if (!any(is_call) && all(found)) {
    return(c(read, list(values = eval(expressions, columns, baseenv()))))
  }
  objects <- workspace_objects(expressions, names(columns), env)
  vectors <- vapply(objects, is.atomic, NA)
  objects[vectors] <- own_copies(objects[vectors])
  mask <- data_mask(c(columns, objects[vectors], data), env)
  read$values <- evaluate_variables(expressions, mask, what)
  n <- n %||% NROW(read$values[[1L]])
  read$predvars <- remember_bases(expressions, read$values, mask, n)
  if (length(objects) > 0L) {
    per_row <- vapply(objects, is_per_row, NA, n)
    needed <- !vapply(objects, is.list, NA) | names(objects) %in% all.names(read$predvars)
    read$columns <- c(columns, objects[per_row & vectors])
    read[c("constants", "outside")] <- list(objects[needed & !per_row], names(objects)[per_row])
  }
  for (i in which(is_call)) {
    # `other$x` hands on a column that has not been copied.
    used <- all.names(expressions[[i + 1L]])
    if (!any(used %in% names(read$columns)) || any(used %in% c("$", names(objects)[!vectors]))) {
      read$values[i] <- list(rlang::duplicate(read$values[[i]]))
    }
  }
  read
}

# `get(name)`, as written in a loop, stands for the column that `name` names now.
resolve_get <- function(code, env) {
  if (rlang::is_call(code, "get", n = 1L)) {
    return(rephrase_errors(as.symbol(eval(code[[2L]], env)), "evaluate `get()`"))
  }
  for (i in which(is_call_each(code)) + 1L) code[[i]] <- resolve_get(code[[i]], env)
  code
}

# An environment in which the columns of `data` hide `env`. The first of equal names counts.
data_mask <- function(data, env) eval(as.call(list(environment)), data, env)

# The values of `expressions`, a call to `list()`.
evaluate_variables <- function(expressions, mask, what) {
  parts <- as.vector(expressions, "list")[-1L]
  rephrase_errors(lapply(parts, evaluate_plainly, mask), paste("evaluate", what))
}

# A call such as `log(x)` sees labelled and 64-bit columns as plain values. Dates stay dates.
evaluate_plainly <- function(expression, mask) {
  inputs <- list()
  if (is.call(expression)) {
    for (name in free_variables(expression)) {
      value <- get0(name, mask)
      if (is_coded(value) || (is.list(value) && any(vapply(value, is_coded, NA)))) {
        inputs[[name]] <- decode(value, may_read_labels(expression))
      }
    }
  }
  eval(expression, inputs, mask)
}

is_coded <- function(value) {
  is.object(value) && !is.factor(value) &&
    inherits(value, c("haven_labelled", "labelled", "integer64"))
}

# R's own functions do not, but `haven::as_factor()` does.
may_read_labels <- function(call) {
  functions <- setdiff(all.names(call), c(all.vars(call), "base", "stats", "splines", "ns", "bs"))
  !all(functions %in% c(names(baseenv()), getNamespaceExports("stats")))
}

decode <- function(value, keep_labels = FALSE) {
  if (is.list(value)) {
    return(`attributes<-`(lapply(value, decode, keep_labels), attributes(value)))
  }
  if (!is_coded(value)) {
    return(value)
  }
  plain <- strip_class(value)
  if (keep_labels && !inherits(value, "integer64")) attributes(plain) <- attributes(value)
  plain
}

# `as.matrix()` would keep missing-value codes, and misread 64-bit integers.
plain_matrix <- function(frame) as.matrix(decode(frame))
