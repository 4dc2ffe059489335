# Engines for parsnip's `logistic_reg()`.

parsnip_engines <- c(
  rarelogit_firth = "logit_firth", rarelogit_enet = "logit_enet", rarelogit_boost = "logit_boost"
)

register_engines <- function() {
  # Registering twice is an error, and parsnip outlives a reload of this package.
  for (engine in setdiff(names(parsnip_engines), parsnip::get_from_env("logistic_reg")$engine)) {
    register_engine(engine)
    if (engine == "rarelogit_enet") {
      register_argument(engine, "penalty", "lambda")
      register_argument(engine, "mixture", "alpha")
    }
  }
}

register_engine <- function(engine) {
  set <- function(setter, ...) setter("logistic_reg", mode = "classification", eng = engine, ...)
  set(parsnip::set_model_engine)
  set(parsnip::set_dependency, pkg = "rarelogit")
  set(parsnip::set_fit, value = list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "rarelogit", fun = parsnip_engines[[engine]]), defaults = list()
  ))
  set(parsnip::set_encoding, options = list(
    predictor_indicators = "none", compute_intercept = FALSE, remove_intercept = FALSE,
    allow_sparse_x = FALSE
  ))
  set_prediction <- function(kind, post, ...) {
    set(parsnip::set_pred, type = kind, value = list(
      pre = NULL, post = post, func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), ...)
    ))
  }
  set_prediction("class", as_outcome_levels, type = "class")
  set_prediction("prob", by_class, type = "link")
  set_prediction("raw", NULL)
}

register_argument <- function(engine, name, original) {
  parsnip::set_model_arg(
    "logistic_reg", engine, name, original,
    func = list(pkg = "dials", fun = name), has_submodel = FALSE
  )
}

as_outcome_levels <- function(classes, object) factor(unname(classes), object$lvl)

# The probability of each level of the outcome, whichever of them is the event.
by_class <- function(link, object) {
  sign <- ifelse(object$lvl == object$fit$model$outcome$event, 1, -1)
  list2DF(stats::setNames(lapply(sign, function(s) stats::plogis(s * unname(link))), object$lvl))
}
