//! `glmnet()` and `cv.glmnet()` in one call, and what their methods compute.

use extendr_api::prelude::*;
use rarelogit_core::compat::glmnet::{
    self, Alignment, Glmnet, GlmnetFit, PathValidation, Validated,
};
use rarelogit_core::data::{Counts, Data};
use rarelogit_core::method::tune::{Curve, Rule};
use rarelogit_core::solve::path::{Accuracy, Grid, Path, StopRule};

use crate::convert::{Fields, doubles, list, matrix_of, positions, unnamed};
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
        curves = unnamed(validated.into_iter().map(curve))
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

fn validation(fields: &Fields) -> Outcome<PathValidation> {
    let alignments = [("lambda", Alignment::Lambda), ("fraction", Alignment::Fraction)];
    let gammas = fields.numbers("gammas")?;
    if !gammas.iter().all(|gamma| (0.0..=1.0).contains(gamma)) {
        return Err(Failure::malformed("gamma"));
    }
    Ok(PathValidation {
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

// The mean `measure` of each column of the log odds `x`, given `events` and `trials`.
#[extendr]
fn rust_glmnet_measure(request: List) -> Outcome<Robj> {
    let request = Fields::new(&request);
    let counts = Counts { events: request.numbers("events")?, trials: request.numbers("trials")? };
    if counts.events.len() != counts.trials.len() {
        return Err(Failure::malformed("events"));
    }
    Ok(doubles(glmnet::mean_measures(recipe::measure(&request)?, request.doubles("x")?, &counts)))
}

// The columns of `path`, one per value of the decreasing `lambda`, interpolated at each of `at`.
#[extendr]
fn rust_glmnet_interpolate(path: &[f64], lambda: &[f64], at: &[f64]) -> Outcome<Robj> {
    let height =
        path.len().checked_div(lambda.len()).ok_or_else(|| Failure::malformed("lambda"))?;
    let points: Vec<_> = at.iter().map(|&at| glmnet::neighbours(lambda, |&own| own, at)).collect();
    let value = |row: usize, column: usize| -> f64 {
        points[column].iter().map(|&(point, weight)| weight * path[point * height + row]).sum()
    };
    Ok(matrix_of(height, at.len(), value))
}

// Tells a fit's data from other data by accident, not from a forgery. Stored fits hold the result,
// so it must be the same in every version and on every machine, which no library hash promises.
#[extendr]
fn rust_fingerprint(vectors: List) -> String {
    let mix = |state: u64, word: u64| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_add(1)
    };
    let mut state = 0;
    for vector in vectors.values() {
        state = mix(state, vector.len() as u64);
        // Adding 0 turns -0 into 0.
        let reals = vector.as_real_slice().unwrap_or_default().iter();
        state = reals.fold(state, |state, value| mix(state, (value + 0.0).to_bits()));
        let integers = vector.as_integer_slice().unwrap_or_default().iter();
        state = integers.fold(state, |state, &value| mix(state, value as u64));
    }
    format!("{state:016x}")
}

extendr_module! {
    mod glmnet;
    fn rust_glmnet;
    fn rust_glmnet_measure;
    fn rust_glmnet_interpolate;
    fn rust_fingerprint;
}
