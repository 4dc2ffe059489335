//! `glmnet()` and `cv.glmnet()` in one call.

use extendr_api::prelude::*;
use rarelogit_core::compat::glmnet::{Alignment, Glmnet, GlmnetFit, Validated, Validation};
use rarelogit_core::data::Data;
use rarelogit_core::method::tune::{Curve, Rule};
use rarelogit_core::solve::path::{Accuracy, Grid, Path, StopRule};

use crate::convert::{Fields, doubles, positions};
use crate::fit::path_coefficients;
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::recipe;

// `recipe` is that of an elastic net with glmnet's `mnlam`, `fdev`, `devmax`, `dfmax` and `pmax`,
// `exact`, and optionally `maxp` to relax it and `validation` to cross-validate it.
#[extendr]
fn rust_glmnet(model: List, recipe: List, host: List) -> Outcome<List> {
    let (data, recipe) = (read_data(&model)?, Fields::new(&recipe));
    let (method, sample) = (method(&recipe)?, data.sample());
    let validation =
        recipe.optional("validation", |recipe, name| validation(&recipe.list(name)?))?;
    let (fit, validated) = host::run(host, |runner| {
        let fit = method.fit(&sample, runner)?;
        let validated = match &validation {
            Some(validation) if fit.path.unbounded.is_empty() => {
                validation.run(&method, &sample, &fit.path.lambdas(), runner)?
            }
            _ => Vec::new(),
        };
        Ok((fit, validated))
    })?;
    let relaxed = fit.relaxed.as_ref().map(|relaxed| path(relaxed, &fit, &data));
    Ok(list!(
        path = path(&fit.path, &fit, &data),
        relaxed = relaxed.map_or_else(|| ().into(), Robj::from),
        null_deviance = 2.0 * (fit.null_loss - fit.saturated_loss),
        overflowed = fit.overflowed,
        joint_choice = joint_choice(&validated),
        curves = List::from_values(validated.into_iter().map(curve))
    ))
}

fn method(recipe: &Fields) -> Outcome<Glmnet> {
    let (mut grid, most_entered) = (recipe::grid(recipe)?, recipe.count("pmax")?);
    if let Grid::Automatic { stop, .. } = &mut grid {
        *stop = Some(StopRule {
            least_points: recipe.count("mnlam")?,
            least_gain: recipe.number("fdev")?,
            ends_rising_gains: true,
            most_explained: recipe.number("devmax")?,
            most_slopes: recipe.count("dfmax")?.min(most_entered),
        });
    }
    Ok(Glmnet {
        penalty: recipe::penalty(recipe)?,
        grid,
        accuracy: if recipe.flag("exact")? { Accuracy::Exact } else { Accuracy::Path },
        most_entered,
        most_relaxed: recipe.optional("maxp", Fields::count)?,
    })
}

fn validation(fields: &Fields) -> Outcome<Validation> {
    let alignments = [("lambda", Alignment::Lambda), ("fraction", Alignment::Fraction)];
    let gammas = fields.numbers("gammas")?;
    if !gammas.iter().all(|gamma| (0.0..=1.0).contains(gamma)) {
        return Err(Failure::malformed("gamma"));
    }
    Ok(Validation {
        folds: fields.indices("ids", i32::MAX as usize)?.into_iter().map(|id| id as u32).collect(),
        factors: fields.optional("factors", Fields::number_sets)?,
        fold_weights: fields.optional("fold_weights", Fields::numbers)?,
        measure: recipe::measure(fields)?,
        alignment: fields.choice("alignment", &alignments)?,
        grouped: fields.flag("grouped")?,
        gammas,
        keep_predictions: fields.flag("keep")?,
    })
}

fn path(path: &Path, fit: &GlmnetFit, data: &Data) -> List {
    let explained = |loss: f64| (fit.null_loss - loss) / (fit.null_loss - fit.saturated_loss);
    list!(
        lambda = doubles(path.lambdas()),
        explained = doubles(path.solutions.iter().map(|solution| explained(solution.loss))),
        coefficients = path_coefficients(&path.solutions, data),
        exhausted = path.exhausted,
        unbounded = positions(path.unbounded.iter().copied())
    )
}

/// The best point, and the simplest within one standard error of it.
fn choice(curve: &Curve) -> Robj {
    positions([curve.choose(Rule::Best), curve.choose(Rule::OneStandardError)])
}

fn curve(validated: Validated) -> List {
    list!(
        choice = choice(&validated.curve),
        mean = doubles(validated.curve.mean),
        se = doubles(validated.curve.standard_error),
        predictions = doubles(validated.predictions)
    )
}

/// Over all curves but the first, in a table with a row per curve and a column per lambda.
fn joint_choice(validated: &[Validated]) -> Robj {
    let [first, rest @ ..] = validated else { return ().into() };
    let interleave = |values: fn(&Curve) -> &[f64]| {
        let points = 0..first.curve.mean.len();
        points.flat_map(|k| rest.iter().map(move |other| values(&other.curve)[k])).collect()
    };
    if rest.is_empty() {
        return ().into();
    }
    choice(&Curve {
        measure: first.curve.measure,
        mean: interleave(|curve| &curve.mean),
        standard_error: interleave(|curve| &curve.standard_error),
    })
}

extendr_module! {
    mod glmnet;
    fn rust_glmnet;
}
