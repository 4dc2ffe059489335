//! Fits one method and returns it as a list. Positions in results count coefficients from 1,
//! intercept included.

use extendr_api::prelude::*;
use rarelogit_core::base::random;
use rarelogit_core::data::Data;
use rarelogit_core::likelihood;
use rarelogit_core::method::select::Step;
use rarelogit_core::method::tune::Curve;
use rarelogit_core::method::tune::boost::TunedBoost;
use rarelogit_core::method::tune::elastic_net::TunedPath;
use rarelogit_core::method::{self, Details, Estimate};
use rarelogit_core::solve::path::Solution;

use crate::convert::{Fields, doubles, list, matrix, positions, unnamed};
use crate::host::{self, Outcome};
use crate::predictors::read_data;
use crate::recipe;

// `recipe` may hold the `seed` of its folds. The log-likelihood has no binomial coefficients.
#[extendr]
fn rust_fit(model: List, recipe: List, host: List) -> Outcome<List> {
    let (data, recipe) = (read_data(&model)?, Fields::new(&recipe));
    let (method, sample) = (recipe::method(&recipe, &data)?, data.sample());
    let mut rng = random::stream(recipe.optional("seed", Fields::seed)?.unwrap_or(0), &[]);
    let fit = host::run(host, |runner| method::fit(&method, &sample, &mut rng, runner))?;
    let eta = data.linear_predictor(&fit.coefficients);
    let details = match &fit.details {
        Details::Likelihood(found) => list!(estimate = estimate(found)),
        Details::Stepwise { estimate: found, included, steps } => {
            list!(
                estimate = estimate(found),
                included = included.clone(),
                steps = selection_steps(steps)
            )
        }
        Details::Heuristic { ml, shrunk } => {
            list!(
                estimate = estimate(ml),
                estimated_factor = shrunk.estimated_factor,
                applied_factor = shrunk.applied_factor
            )
        }
        Details::ElasticNet(tuned) => elastic_net(tuned, &data),
        Details::Boost(tuned) => boost(tuned),
    };
    let informative = data.units.sets.iter().filter(|set| set.is_informative);
    Ok(list!(
        coefficients = doubles(fit.coefficients),
        linear_predictor = doubles(data.per_observation(&eta)),
        log_likelihood = -likelihood::loss(&sample, &eta),
        informative_sets = informative.fold(0.0, |count, set| count + set.copies),
        saturated_log_likelihood = -sample.saturated_loss(),
        details = details
    ))
}

pub fn estimate(estimate: &Estimate) -> List {
    let separation = estimate
        .separation
        .as_ref()
        .map(|found| list!(complete = found.complete, direction = found.direction.clone()));
    list!(
        estimable = positions(estimate.columns.iter().copied()),
        separation = separation.map_or_else(|| ().into(), Robj::from),
        maxima = estimate.maxima.clone(),
        iterations = estimate.iterations as i32
    )
}

fn selection_steps(steps: &[Step]) -> List {
    list!(
        term = positions(steps.iter().map(|step| step.term)),
        statistic = doubles(steps.iter().map(|step| step.test.statistic)),
        df = doubles(steps.iter().map(|step| step.test.df as f64)),
        p_value = doubles(steps.iter().map(|step| step.test.p_value())),
        method = Vec::from_iter(steps.iter().map(|step| crate::infer::kind_name(step.test.kind)))
    )
}

fn curve(curve: Option<&Curve>) -> Robj {
    curve.map_or_else(
        || ().into(),
        |curve| list!(mean = curve.mean.clone(), se = curve.standard_error.clone()).into(),
    )
}

/// The intercept of each solution, and the slopes as the slots `i`, `p` and `x` of a `dgCMatrix`.
pub fn path_coefficients(solutions: &[Solution], data: &Data) -> List {
    let first = usize::from(data.intercept);
    let (mut intercepts, mut rows, mut starts, mut values) =
        (Vec::new(), Vec::new(), vec![0], Vec::new());
    for solution in solutions {
        let coefficients = solution.coefficients(data);
        intercepts.push(if data.intercept { coefficients[0] } else { 0.0 });
        for (&value, row) in
            coefficients[first..].iter().zip(0_i32..).filter(|(value, _)| **value != 0.0)
        {
            rows.push(row);
            values.push(value);
        }
        starts.push(rows.len() as i32);
    }
    list!(intercept = intercepts, i = rows, p = starts, x = doubles(values))
}

fn elastic_net(tuned: &TunedPath, data: &Data) -> List {
    let solutions = &tuned.path.solutions;
    let fold_ids =
        tuned.assignments.iter().map(|folds| positions(folds.iter().map(|&fold| fold as usize)));
    let adapted = tuned.adapted.as_ref().map(|found| {
        list!(
            lambda = found.first_lambda,
            factors = found.penalty.factors.clone().unwrap_or_default()
        )
    });
    let refit = tuned.refit.as_ref().map(|found| {
        list!(
            bic = doubles(found.bic.iter().copied()),
            rank = found.rank as i32,
            firth = found.is_firth
        )
    });
    list!(
        adapted = adapted.map_or_else(|| ().into(), Robj::from),
        refit = refit.map_or_else(|| ().into(), Robj::from),
        lambda = tuned.path.lambdas(),
        df =
            solutions.iter().map(|solution| solution.df(data.intercept) as i32).collect::<Vec<_>>(),
        deviance =
            doubles(solutions.iter().map(|solution| 2.0 * (solution.loss - tuned.saturated_loss))),
        null_deviance = 2.0 * (tuned.null_loss - tuned.saturated_loss),
        path = path_coefficients(solutions, data),
        curve = curve(tuned.curve.as_ref()),
        fold_ids = unnamed(fold_ids),
        chosen = positions([tuned.chosen]),
        exhausted = tuned.path.exhausted,
        unbounded = positions(tuned.path.unbounded.iter().copied())
    )
}

fn boost(tuned: &TunedBoost) -> List {
    let path = &tuned.path;
    list!(
        penalty = tuned.penalty,
        step = tuned.chosen as i32,
        deviance = tuned.deviance.clone(),
        aic = tuned.aic.clone(),
        bic = tuned.bic.clone(),
        df = tuned.df.clone(),
        curve = curve(tuned.curve.as_ref()),
        free_columns = positions(path.free_columns.iter().copied()),
        free = matrix(path.free_columns.len(), &path.free),
        column = positions(path.updates.iter().map(|update| update.column)),
        change = doubles(path.updates.iter().map(|update| update.change)),
        unbounded = positions(tuned.unbounded.iter().copied())
    )
}

extendr_module! {
    mod fit;
    fn rust_fit;
}
