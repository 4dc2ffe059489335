//! Covariances, limits, tests and profiles of likelihood fits. Positions count coefficients from 1,
//! intercept included.

use extendr_api::prelude::*;
use rarelogit_core::base::error::Result;
use rarelogit_core::base::runner::Runner;
use rarelogit_core::data::Data;
use rarelogit_core::infer::coefficient::{Report, Request};
use rarelogit_core::infer::covariance::{CovarianceMatrix, InformationKind, Precision};
use rarelogit_core::infer::inference::Inference;
use rarelogit_core::infer::robust::{Sandwich, rows_behind};
use rarelogit_core::infer::test::{Test, TestKind};
use rarelogit_core::solve::basis::FullRankModel;

use crate::convert::{Fields, doubles, list, matrix};
use crate::host::{self, Failure, Outcome};
use crate::predictors::{Predictors, outcomes, read_data};
use crate::{fit, recipe};

#[derive(Clone, Copy, PartialEq)]
enum Covariance {
    Fisher,
    Augmented,
    OfDesign,
}

/// Coefficients, and the values that they are tested against if those are not 0.
struct Hypothesis {
    columns: Vec<usize>,
    values: Option<Vec<f64>>,
}

// Fits a likelihood recipe and answers `request`, whose parts are all optional:
// * `start`: the estimate, if it is known to be finite and the only maximum.
// * `method`: "profile", the default, "auto" or "exact".
// * `covariance`: "fisher" or "augmented", with each row's `leverage`; or "design", which is the
//   sandwich if the study needs one.
// * `coefficients`: positions, which get a test with `test_each = TRUE` and limits with `chi_squared`.
//   They come back in `each`, with NA for those aliased or held. FLIC's intercept gets Firth's.
// * `tests`: a list of position vectors. With `values`, a list as long, the tests are profile ones.
#[extendr]
fn rust_infer(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, request) = (read_data(&model)?, Fields::new(&request));
    let (likelihood, sample, width) =
        (recipe::likelihood(&Fields::new(&recipe), &data)?, data.sample(), data.design.width());
    let columns = request
        .optional("coefficients", |request, name| request.indices(name, width))?
        .unwrap_or_default();
    let (method, wanted, hypotheses) =
        (recipe::test_method(&request)?, wanted(&request)?, hypotheses(&request, width)?);
    let covariance = request.optional("covariance", covariance_kind)?;
    let start = request.optional("start", Fields::doubles)?;
    if start.is_some_and(|start| start.len() != width) {
        return Err(Failure::malformed("start"));
    }

    let (fit, reports, tests, sandwich) = host::run(host, |runner| {
        let fit = likelihood.fit(&sample, start, runner)?;
        let (inference, cost) = (Inference::new(&fit, &sample, method), fit.refit_cost());
        let robust = inference.robust(runner)?.map(|robust| robust.sandwich().covariance.clone());
        let reports = runner.map(columns.len(), 3 * cost, |index, runner| {
            inference.report(columns[index], wanted, runner)
        })?;
        let tests = runner.map(hypotheses.len(), cost, |index, runner| {
            hypotheses[index].test(&inference, runner)
        })?;
        drop(inference);
        Ok((fit, reports, tests, robust))
    })?;
    let precision =
        covariance.map(|kind| precision(&fit.model, fit.theta(), kind, sandwich, &data));
    Ok(list!(
        coefficients = doubles(fit.coefficients()),
        linear_predictor = doubles(data.per_observation(&fit.linear_predictor())),
        estimate = fit::estimate(&(&fit).into()),
        precision = precision.map_or_else(|| ().into(), Robj::from),
        each = self::reports(&reports),
        statistic = doubles(tests.iter().map(|test| test.statistic)),
        df = doubles(tests.iter().map(|test| test.df as f64)),
        denominator = doubles(tests.iter().map(Test::denominator)),
        method = tests.iter().map(|test| kind_name(test.kind)).collect::<Vec<_>>()
    ))
}

pub fn wanted(request: &Fields) -> Outcome<Request> {
    Ok(Request {
        test: request.optional("test_each", Fields::flag)?.unwrap_or(false),
        chi_squared: request.optional("chi_squared", Fields::number)?,
    })
}

pub fn kind_name(kind: TestKind) -> &'static str {
    match kind {
        TestKind::Profile => "profile",
        TestKind::Exact => "exact",
        TestKind::Unpenalised => "unpenalised",
        TestKind::Robust { .. } => "robust",
    }
}

pub fn reports(reports: &[Option<Report>]) -> List {
    let numbers = |part: &dyn Fn(Report) -> Option<f64>| {
        doubles(reports.iter().map(|report| report.and_then(part).unwrap_or(f64::NAN)))
    };
    let flags = |part: fn(Report) -> bool| {
        Vec::from_iter(reports.iter().map(|report| report.is_some_and(part)))
    };
    list!(
        lower = numbers(&|report| Some(report.limits?[0].value)),
        upper = numbers(&|report| Some(report.limits?[1].value)),
        statistic = numbers(&|report| Some(report.test?.statistic)),
        denominator = numbers(&|report| Some(report.test?.denominator())),
        method =
            Vec::from_iter(reports.iter().map(|one| one.map_or("", |one| kind_name(one.kind)))),
        in_pieces = flags(|report| report.is_in_pieces()),
        penalty_only = flags(|report| report.support.penalty_only),
        opposed = flags(|report| report.support.opposed)
    )
}

impl Hypothesis {
    fn test(&self, inference: &Inference, runner: &Runner) -> Result<Test> {
        let Some(values) = &self.values else { return inference.test(&self.columns, runner) };
        let held = self.columns.iter().copied().zip(values.iter().copied());
        inference.fit.test(&inference.fit.model.holding(held), runner)
    }
}

fn hypotheses(request: &Fields, width: usize) -> Outcome<Vec<Hypothesis>> {
    let sets = request
        .optional("tests", |request, name| request.index_sets(name, width))?
        .unwrap_or_default();
    let Some(values) = request.optional("values", Fields::number_sets)? else {
        return Ok(sets.into_iter().map(|columns| Hypothesis { columns, values: None }).collect());
    };
    if !sets.iter().map(Vec::len).eq(values.iter().map(Vec::len))
        || !values.iter().flatten().all(|value| value.is_finite())
    {
        return Err(Failure::malformed("values"));
    }
    Ok(sets
        .into_iter()
        .zip(values)
        .map(|(columns, values)| Hypothesis { columns, values: Some(values) })
        .collect())
}

// `request` holds the positions of free `coefficients`, `chi_squared` and the number of `points`.
#[extendr]
fn rust_profile(model: List, recipe: List, request: List, host: List) -> Outcome<List> {
    let (data, request) = (read_data(&model)?, Fields::new(&request));
    let (likelihood, sample) = (recipe::likelihood(&Fields::new(&recipe), &data)?, data.sample());
    let columns = request.indices("coefficients", data.design.width())?;
    let (chi_squared, points) = (request.number("chi_squared")?, request.count("points")?);
    let traces = host::run(host, |runner| {
        let fit = likelihood.fit(&sample, None, runner)?;
        runner.map(columns.len(), points * fit.refit_cost(), |index, runner| {
            fit.trace(columns[index], chi_squared, points, runner)
        })
    })?;
    Ok(list!(
        lower = doubles(traces.iter().map(|trace| trace.limits[0].value)),
        upper = doubles(traces.iter().map(|trace| trace.limits[1].value)),
        value = doubles(Vec::from_iter(traces.iter().flat_map(|trace| trace.values.clone()))),
        statistic =
            doubles(Vec::from_iter(traces.iter().flat_map(|trace| trace.statistics.clone())))
    ))
}

fn square(covariance: &CovarianceMatrix) -> Robj {
    let columns = Vec::from_iter((0..covariance.ncols()).map(|j| covariance.col_as_slice(j)));
    matrix(columns.len(), &columns)
}

fn covariance_kind(request: &Fields, name: &str) -> Outcome<Covariance> {
    use Covariance::{Augmented, Fisher, OfDesign};
    request.choice(name, &[("fisher", Fisher), ("augmented", Augmented), ("design", OfDesign)])
}

fn precision(
    model: &FullRankModel,
    theta: Vec<f64>,
    kind: Covariance,
    sandwich: Option<CovarianceMatrix>,
    data: &Data,
) -> List {
    if let (Covariance::OfDesign, Some(sandwich)) = (kind, sandwich) {
        return list!(covariance = square(&sandwich));
    }
    let tau = model.prior.tau().filter(|_| kind == Covariance::Augmented);
    let kind = tau.map_or(InformationKind::Fisher, |tau| InformationKind::Augmented { tau });
    let precision = Precision::new(model, theta);
    let (covariance, per_trial) = (precision.covariance(kind), precision.leverages());
    list!(
        covariance = square(&covariance),
        leverage = doubles(
            data.observations.iter().map(|unit| unit.trials * per_trial[unit.row as usize])
        )
    )
}

// The `covariance` of a likelihood recipe, of a kind as for `rust_infer()`, at given finite coefficients.
#[extendr]
fn rust_precision(
    model: List,
    recipe: List,
    coefficients: &[f64],
    request: List,
    host: List,
) -> Outcome<List> {
    let (data, recipe) = (read_data(&model)?, Fields::new(&recipe));
    if coefficients.len() != data.design.width() {
        return Err(Failure::malformed("coefficients"));
    }
    let kind = covariance_kind(&Fields::new(&request), "covariance")?;
    let (sample, likelihood) = (data.sample(), recipe::likelihood(&recipe, &data)?);
    let (model, sandwich) = host::run(host, |runner| {
        let model = FullRankModel::full(&sample, &likelihood.prior, runner)?.hold(&likelihood.held);
        let is_robust = kind == Covariance::OfDesign && data.units.need_sandwich();
        let sandwich = || Sandwich::new(&model, model.theta(coefficients), &sample, runner);
        let sandwich = is_robust.then(sandwich).transpose()?;
        Ok((model, sandwich.map(|sandwich| sandwich.covariance)))
    })?;
    Ok(precision(&model, model.theta(coefficients), kind, sandwich, &data))
}

// `x` is the model matrix, `eta` its log odds and `covariance` that of its coefficients.
#[extendr]
fn rust_rows_behind(x: Robj, model: List, eta: &[f64], covariance: &[f64]) -> Outcome<Robj> {
    let (x, model) = (Predictors::new(&x)?, Fields::new(&model));
    let counts = rows_behind(&x.columns()?, outcomes(&model, eta.len())?, eta, covariance)?;
    Ok(doubles(counts.iter().map(|count| count.unwrap_or(f64::NAN))))
}

extendr_module! {
    mod infer;
    fn rust_infer;
    fn rust_precision;
    fn rust_profile;
    fn rust_rows_behind;
}
