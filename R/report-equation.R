#' The equation of a model
#'
#' Writes out a model so that a reader can compute a risk by hand, in a spreadsheet or in any
#' program. Each line is a coefficient times an expression in the original variables.
#'
#' * A condition such as `(stage == "II")` is 1 if it holds, and otherwise 0. Factors are written
#'   this way whatever their contrasts.
#' * `ns()`, `bs()`, `poly()` and `rms::rcs()` become powers of their variable and terms such as
#'   `pmax(age - 50, 0)^3`, which show the knots. `pmax(u, 0)` is `u` if that is positive, and
#'   otherwise 0.
#' * `scale()` and the means or quantiles that a formula uses are replaced by their numbers.
#'
#' The printed lines are also R code. The terms of a spline partly cancel, so round them no further
#' than you have checked.
#'
#' @param fit A [rarelogit_fit]. It may be pooled, recalibrated, or stripped of its data.
#' @param digits Whole number: the significant digits of coefficients and knots.
#' @param x An equation.
#' @param ... Must be empty.
#' @return A data frame of class `rarelogit_equation` with the columns `term` (text; `"1"` for the
#'   intercept) and `coefficient`. `format()` gives the equation as lines of text.
#' @family validation
#' @examples
#' births <- transform(MASS::birthwt, race = factor(race, labels = c("white", "black", "other")))
#' risk_equation(logit_firth(low ~ splines::ns(age, 2) + lwt + race + smoke, data = births))
#' @export
risk_equation <- function(fit, digits = 7L) {
  if (!inherits(fit, "rarelogit_fit")) fit <- as_rarelogit(fit)
  check_fit(fit, rows = FALSE)
  check_number(digits, "digits", 1, 15, whole = TRUE)
  model <- fit$model
  refuse_if_matched(model, "The equation gives")
  require_finite(fit)
  dependent <- model[["pooled"]] %||% pooled_variables(model)
  if (length(dependent) > 0L) {
    abort(
      quote_names(dependent), " depends on the other rows, so it has no equation. Make it a ",
      "column of the data, and fit again."
    )
  }
  parts <- equation_parts(model, fit$finite_coefficients, digits)
  values <- c(parts, stats::setNames(rep(1, length(offset_code(model))), offset_code(model)))
  sums <- rowsum(cbind(values, abs(values)), names(values), reorder = FALSE)
  # What cancels leaves only rounding.
  sums <- sums[abs(sums[, 1L]) > 1e-11 * sums[, 2L] | rownames(sums) == "1", , drop = FALSE]
  units <- unlist(lapply(model$variables, attr, "unit", exact = TRUE))
  origins <- c(date = "days since 1970-01-01", "date-time" = "seconds since 1970-01-01 UTC")
  units[units %in% names(origins)] <- origins[units[units %in% names(origins)]]
  structure(
    list(term = rownames(sums), coefficient = unname(sums[, 1L])),
    row.names = seq_len(nrow(sums)), digits = digits,
    heading = c(
      fit_title(fit), sprintf("Risk of %s = %s", model$outcome$name, model$outcome$event),
      sprintf("%s is in %s.", names(units), units),
      if (anyNA(fit$coefficients)) aliased_note(model, is.na(fit$coefficients))
    ),
    class = c("rarelogit_equation", "data.frame")
  )
}

as_code <- function(code) deparse1(code, backtick = TRUE, control = NULL)

offset_code <- function(model) {
  calls <- as.vector(attr(model$terms, "predvars"), "list")[attr(model$terms, "offset") + 1L]
  codes <- vapply(calls, function(call) operand(call[[2L]]), "")
  argument <- model$offset_argument
  code <- if (!is.null(argument)) rlang::quo_get_expr(argument)
  given <- !is.null(argument) || (is.null(model$terms) && !is.null(model$offset))
  c(codes, if (given) if (length(all.vars(code)) > 0L) operand(code) else "offset")
}

# Code that can be multiplied as it stands.
operand <- function(code) {
  if (rlang::is_call(code, "I")) code <- code[[2L]]
  is_operation <- is.call(code) && grepl("^[-+*/<>=!&|%:]", called_name(code))
  as_code(if (is_operation) call("(", code) else code)
}

# Coefficients named by their expressions, which can repeat.
equation_parts <- function(model, coefficients, digits) {
  blueprint <- model$blueprint
  constant <- c("1" = if (model$intercept) coefficients[1L] else 0)
  if (is.null(blueprint)) {
    names <- vapply(model$term_labels, function(name) as_code(as.symbol(name)), "")
    return(c(constant, stats::setNames(coefficients[model$assign > 0L], names)))
  }
  calls <- variable_calls(model) %||% lapply(names(model$variables), as.symbol)
  env <- environment(model$terms)
  if (!is.null(env)) calls <- lapply(calls, with_constants, env, names(model$data))
  of_term <- function(term) {
    pieces <- Map(function(i, k) {
      value <- model$variables[[i]]
      if (is_categorical(value, blueprint)) {
        contrast <- blueprint$contrasts[[names(model$variables)[i]]]
        level_pieces(calls[[i]], value, contrast, isTRUE(blueprint$indicators[[term]][k]))
      } else {
        numeric_pieces(calls[[i]], NCOL(value), env, digits)
      }
    }, blueprint$terms[[term]], seq_along(blueprint$terms[[term]]))
    product <- Reduce(multiply_pieces, pieces)
    stats::setNames(drop(product %*% coefficients[model$assign == term]), rownames(product))
  }
  c(constant, unlist(lapply(seq_along(blueprint$terms), of_term)))
}

with_constants <- function(code, env, columns) {
  values <- mget(setdiff(all.vars(code), columns), env, ifnotfound = list(NULL))
  do.call(substitute, list(code, Filter(function(value) is.atomic(value) && length(value), values)))
}

# "Pieces" are a matrix that gives a variable's columns as combinations of simple expressions,
# which are its row names.
multiply_pieces <- function(left, right) {
  names <- outer(rownames(left), rownames(right), function(a, b) {
    ifelse(a == "1", b, ifelse(b == "1", a, paste(a, "*", b)))
  })
  `rownames<-`(kronecker(right, left), names)
}

level_pieces <- function(code, value, contrast, indicators) {
  levels <- category_levels(value)
  each <- if (is.factor(value)) factor(levels, levels, exclude = NULL) else c(FALSE, TRUE)
  pieces <- 1 * do.call(cbind, category_columns(each, contrast, indicators))
  pieces[-1L, ] <- sweep(pieces[-1L, , drop = FALSE], 2L, pieces[1L, ])
  if (rlang::is_call(code, c("factor", "as.factor", "ordered"), n = 1L)) code <- code[[2L]]
  conditions <- if (is.factor(value)) {
    sprintf("(%s == %s)", operand(code), encodeString(levels[-1L], quote = "\""))
  } else {
    operand(code)
  }
  `rownames<-`(pieces, c("1", conditions))
}

numeric_pieces <- function(code, width, env, digits) {
  shape <- if (is.call(code)) piecewise_shape(code, env)
  if (is.null(shape)) {
    names <- if (width == 1L) operand(code) else sprintf("%s[, %d]", operand(code), seq_len(width))
    return(`rownames<-`(diag(width), names))
  }
  variable <- operand(code[[2L]])
  shifted <- function(by) {
    text <- paste(variable, ifelse(by < 0, "+", "-"), format_numbers(abs(by), digits))
    ifelse(by == 0, variable, text)
  }
  knots <- sort(unique(as.double(shape$knots)))
  centre <- signif(shape$centre, min(digits, 3L))
  powers <- seq_len(shape$powers)
  base <- if (centre == 0) variable else paste0("(", shifted(centre), ")")
  names <- c(
    "1", paste0(base, ifelse(powers > 1L, paste0("^", powers), "")),
    paste0("pmax(", shifted(knots), ", 0)^", shape$degree, recycle0 = TRUE)
  )
  # The basis lies in the span of these columns, so least squares finds it exactly.
  ends <- sort(unique(c(shape$range, knots)))
  at <- unique(unlist(Map(seq, ends[-length(ends)], ends[-1L], length.out = length(names) + 1L)))
  x <- cbind(1, outer(at - centre, powers, `^`), pmax(outer(at, knots, `-`), 0)^shape$degree)
  code[[2L]] <- quote(.at)
  basis <- matrix(suppressWarnings(eval(code, list(.at = at), env)), length(at))
  pieces <- qr.solve(x, basis, tol = 1e-14)
  if (max(abs(x %*% pieces - basis)) > 1e-6 * max(abs(basis))) {
    abort("The knots of ", quote_names(variable), " are too close to be written as an equation.")
  }
  `rownames<-`(pieces, names)
}

# NULL unless `code` is a basis of polynomial pieces. Otherwise the `powers` of the variable less
# its `centre`, the `knots` from which a power of `degree` is added, and a `range` round them.
piecewise_shape <- function(code, env) {
  argument <- function(name) eval(code[[name]], env)
  natural <- function(knots) {
    margin <- c(-1, 1) * diff(range(knots))
    list(powers = 1L, centre = 0, knots = knots, degree = 3L, range = range(knots) + margin)
  }
  switch(called_name(code),
    ns = natural(c(argument("knots"), argument("Boundary.knots"))),
    rcs = if (length(argument("parms")) > 2L) natural(argument("parms")),
    bs = polynomial(
      argument("degree"), argument("Boundary.knots")[1L], argument("Boundary.knots"),
      argument("knots")
    ),
    poly = polynomial_shape(code, argument("coefs"), env),
    scale = if (length(argument("center")) == 1L && length(argument("scale")) == 1L) {
      polynomial(1L, 0, argument("center") + c(-1, 1) * max(argument("scale"), 1))
    }
  )
}

polynomial <- function(degree, centre, range, knots = NULL) {
  list(powers = degree, centre = centre, knots = knots, degree = degree, range = range)
}

polynomial_shape <- function(code, coefs, env) {
  if (!is.null(coefs$alpha)) {
    range <- coefs$alpha[1L] + c(-2, 2) * sqrt(coefs$norm2[3L] / coefs$norm2[2L])
    return(polynomial(length(coefs$alpha), coefs$alpha[1L], range))
  }
  code[[2L]] <- 1:2
  if (length(all.vars(code)) == 0L) polynomial(NCOL(eval(code, env)), 0, c(-1, 1))
}

#' @rdname risk_equation
#' @export
format.rarelogit_equation <- function(x, ...) {
  if (is.null(attr(x, "digits")) || !identical(x$term[1L], "1")) {
    return(NextMethod())
  }
  reject_arguments(...)
  numbers <- format_numbers(c(x$coefficient[1L], abs(x$coefficient[-1L])), attr(x, "digits"))
  lines <- c(paste("log_odds =", numbers[1L]), paste(" ", numbers, "*", x$term)[-1L])
  signs <- c(ifelse(x$coefficient[-1L] < 0, " -", " +"), "")
  c(paste0(lines, signs), "risk = 1 / (1 + exp(-log_odds))")
}

#' @rdname risk_equation
#' @export
print.rarelogit_equation <- function(x, ...) {
  if (is.null(attr(x, "digits")) || !identical(x$term[1L], "1")) {
    return(NextMethod())
  }
  check_print_arguments(...)
  writeLines(c(paste("#", attr(x, "heading")), format(x)))
  invisible(x)
}
