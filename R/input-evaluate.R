# Every expression that a user writes about columns is evaluated here.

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
