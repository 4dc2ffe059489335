//! Covariances, limits, tests and profiles of likelihood fits. Positions count coefficients from 1,
//! intercept included.

use extendr_api::prelude::*;
use rarelogit_core::base::error::Result;
use rarelogit_core::base::runner::Runner;
use rarelogit_core::infer::covariance::{InformationKind, Precision};
use rarelogit_core::infer::profile::{Limit, Side};
use rarelogit_core::infer::test::Test;
use rarelogit_core::solve::basis::FullRankModel;
use rarelogit_core::solve::fit::LikelihoodFit;
use rarelogit_core::solve::newton::Goal;

use crate::convert::{Fields, doubles, list, matrix};
use crate::host::{self, Failure, Outcome};
use crate::predictors::read_data;
use crate::{fit, recipe};

/// Coefficients and the values that they are held at.
type Hypothesis = Vec<(usize, f64)>;

/// A restricted fit's test, and its coefficients if they were asked for.
type Verdict = (Test, Vec<f64>);

// Fits a likelihood recipe and answers `request`, whose parts are all optional:
// * `start`: the estimate, if it is known to be finite and the only maximum.
// * `covariance`: "fisher" or "augmented"; it also gives each row's `leverage`.
// * `limits`: positions, with `chi_squared`. Aliased ones get NA. FLIC's intercept gets Firth's.
// * `tests`: a list of position vectors, with `values`, a list as long (default: all 0).
//   `restricted = TRUE` adds each restricted fit's coefficients, as the columns of a matrix.
#[extendr]
fn rust_infer(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, request) = (read_data(&model)?, Fields::new(&request));
    let (likelihood, sample, width) =
        (recipe::likelihood(&Fields::new(&recipe), &data)?, data.sample(), data.design.width());
    let columns = request
        .optional("limits", |request, name| request.indices(name, width))?
        .unwrap_or_default();
    let chi_squared = if columns.is_empty() { 0.0 } else { request.number("chi_squared")? };
    let hypotheses = hypotheses(&request, width)?;
    let with_restricted = request.optional("restricted", Fields::flag)?.unwrap_or(false);
    let augmented = request.optional("covariance", |request, name| {
        request.choice(name, &[("fisher", false), ("augmented", true)])
    })?;

    let start = request.optional("start", Fields::doubles)?;
    if start.is_some_and(|start| start.len() != width) {
        return Err(Failure::malformed("start"));
    }

    let held = recipe::held(&Fields::new(&recipe), &data)?;
    let (fit, limits, verdicts) = host::run(host, |runner| {
        let fit = likelihood.fit_holding(&sample, &held, start, runner)?;
        let (limits, verdicts) = (
            limits(&fit, &columns, chi_squared, runner)?,
            tests(&fit, &hypotheses, with_restricted, runner)?,
        );
        Ok((fit, limits, verdicts))
    })?;
    let precision = augmented.map(|augmented| {
        let kind = if augmented {
            InformationKind::Augmented { tau: fit.model.prior.tau().unwrap_or_default() }
        } else {
            InformationKind::Fisher
        };
        precision(&fit.model, fit.theta(), kind, &data)
    });
    let side = |side: usize| {
        doubles(limits.chunks(2).map(|pair| pair[side].map_or(f64::NAN, |limit| limit.value)))
    };
    let restricted: Vec<&Vec<f64>> =
        verdicts.iter().map(|verdict| &verdict.1).filter(|_| with_restricted).collect();
    Ok(list!(
        coefficients = doubles(fit.coefficients()),
        linear_predictor = doubles(data.per_observation(&fit.linear_predictor())),
        estimate = fit::estimate(&(&fit).into()),
        precision = precision.map_or_else(|| ().into(), Robj::from),
        lower = side(0),
        upper = side(1),
        in_pieces = limits
            .chunks(2)
            .map(|pair| pair.iter().flatten().any(|limit| limit.beyond_gap))
            .collect::<Vec<_>>(),
        statistic = doubles(verdicts.iter().map(|verdict| verdict.0.statistic)),
        df = doubles(verdicts.iter().map(|verdict| verdict.0.df as f64)),
        restricted = matrix(width, &restricted)
    ))
}

fn hypotheses(request: &Fields, width: usize) -> Outcome<Vec<Hypothesis>> {
    let sets = request
        .optional("tests", |request, name| request.index_sets(name, width))?
        .unwrap_or_default();
    let zeros = || sets.iter().map(|set| vec![0.0; set.len()]).collect();
    let values = request.optional("values", Fields::number_sets)?.unwrap_or_else(zeros);
    if !sets.iter().map(Vec::len).eq(values.iter().map(Vec::len))
        || !values.iter().flatten().all(|value| value.is_finite())
    {
        return Err(Failure::malformed("values"));
    }
    Ok(sets
        .into_iter()
        .zip(values)
        .map(|(set, values)| set.into_iter().zip(values).collect())
        .collect())
}

fn limits(
    fit: &LikelihoodFit,
    columns: &[usize],
    chi_squared: f64,
    runner: &Runner,
) -> Result<Vec<Option<Limit>>> {
    runner.map(2 * columns.len(), fit.refit_cost(), |index, runner| {
        let (column, side) = (columns[index / 2], [Side::Lower, Side::Upper][index % 2]);
        fit.model.position(column).map(|_| fit.limit(column, side, chi_squared, runner)).transpose()
    })
}

fn tests(
    fit: &LikelihoodFit,
    hypotheses: &[Hypothesis],
    with_coefficients: bool,
    runner: &Runner,
) -> Result<Vec<Verdict>> {
    runner.map(hypotheses.len(), fit.refit_cost(), |index, runner| {
        let constraints = fit.model.holding(hypotheses[index].iter().copied());
        let restricted = fit.restricted(
            &constraints,
            if with_coefficients { Goal::Position } else { Goal::Value },
            runner,
        )?;
        let coefficients =
            if with_coefficients { fit.model.coefficients(&restricted.theta) } else { Vec::new() };
        Ok((fit.test_against(&constraints, &restricted), coefficients))
    })
}

fn precision(
    model: &FullRankModel,
    theta: Vec<f64>,
    kind: InformationKind,
    data: &rarelogit_core::data::Data,
) -> List {
    let precision = Precision::new(model, theta);
    let (covariance, per_trial) = (precision.covariance(kind), precision.leverages());
    let columns: Vec<&[f64]> =
        (0..covariance.ncols()).map(|column| covariance.col_as_slice(column)).collect();
    list!(
        covariance = matrix(columns.len(), &columns),
        leverage = doubles(
            data.observations.iter().map(|unit| unit.trials * per_trial[unit.row as usize])
        )
    )
}

// The covariance and leverages of a likelihood recipe at given finite coefficients. `tau` above 0
// augments the information.
#[extendr]
fn rust_precision(
    model: List,
    recipe: List,
    coefficients: &[f64],
    tau: f64,
    host: List,
) -> Outcome<List> {
    let (data, recipe) = (read_data(&model)?, Fields::new(&recipe));
    if coefficients.len() != data.design.width() {
        return Err(Failure::malformed("coefficients"));
    }
    let (sample, prior) = (data.sample(), recipe::likelihood(&recipe, &data)?.prior);
    let model = host::run(host, |runner| FullRankModel::full(&sample, &prior, runner))?;
    let model = model.hold(recipe::held(&recipe, &data)?);
    let kind = if tau > 0.0 { InformationKind::Augmented { tau } } else { InformationKind::Fisher };
    Ok(precision(&model, model.theta(coefficients), kind, &data))
}

extendr_module! {
    mod infer;
    fn rust_infer;
    fn rust_precision;
}
