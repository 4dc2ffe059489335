//! One adjusted, penalised fit, with limits and a test, for each of many exposures.
//!
//! A rare exposure barely moves the covariates' coefficients, so the unexposed rows enter through an
//! expansion about the shared fit. Where that could err, the exposure is fitted on all rows.

mod expansion;
mod matched;
mod null;

use std::borrow::Cow;
use std::sync::Arc;

use self::expansion::Expansion;
use self::null::{FromExposedRows, NullFit};
use super::coefficient::{Coefficient, Report, Request};
use super::exact::Totals;
use super::inference::Inference;
use super::test::TestMethod;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::data::{Counts, Data, Grouping, Input, Observation};
use crate::likelihood::Binomial;
use crate::matrix::column::Column;
use crate::matrix::design::{Dense, Design, padded};
use crate::matrix::linalg::dot;
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::{LikelihoodFit, LikelihoodMethod};
use crate::solve::newton::{Goal, InverseHessian, Objective};

/// The expansion's size grows as the cube of the number of covariates.
const WIDEST_EXPANSION: usize = 60;

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub estimate: f64,
    pub standard_error: f64,
    pub report: Report,
    pub caveat: Option<Caveat>,
}

/// What a single fit would warn of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caveat {
    OneClass,
    Separation,
    InPieces,
    SeveralMaxima,
    /// Leaving out the rows in which the exposure is missing has aliased a covariate.
    LostCovariate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skipped {
    Constant,
    Aliased,
    NonFinite,
    NotConverged,
    TooFewRows,
}

#[derive(Clone, Copy, Debug)]
pub struct ExposureResult {
    pub effect: std::result::Result<Effect, Skipped>,
    /// The trials whose exposure is known.
    pub used: f64,
    /// Where the exposure is not 0. Events are expected from the covariates alone.
    pub exposed: Totals,
    /// For matched data, the sets whose members differ in it. `exposed` counts only those.
    pub discordant_sets: Option<f64>,
}

pub struct ScanResult {
    pub exposures: Vec<ExposureResult>,
    /// The design columns of the covariates that are not aliased.
    pub covariates: Vec<usize>,
}

pub struct Scan {
    /// Not flat. The exposure is the last design column.
    pub prior: Prior,
    pub method: TestMethod,
    pub request: Request,
}

/// An exposure on the observations that have weight.
struct Exposure {
    non_zero: Vec<(usize, f64)>,
    missing: Vec<usize>,
}

impl Exposure {
    fn read(column: &Column, trials: &[f64]) -> Self {
        let mut exposure = Self { non_zero: Vec::new(), missing: Vec::new() };
        column.for_each_non_zero(|row, value| match trials[row] > 0.0 {
            true if value.is_nan() => exposure.missing.push(row),
            true => exposure.non_zero.push((row, value)),
            false => (),
        });
        exposure
    }

    /// The exposed observations, and then those with a missing value.
    fn removed(&self) -> impl Iterator<Item = usize> {
        self.non_zero.iter().map(|entry| entry.0).chain(self.missing.iter().copied())
    }
}

struct Shared<'a> {
    scan: &'a Scan,
    input: &'a Input<'a>,
    data: &'a Data,
    fit: LikelihoodFit<'a>,
    null: NullFit<'a>,
    expansion: Option<Expansion>,
    weighted_rows: usize,
}

impl Scan {
    /// `input` holds the covariates. An exposure is NaN where it is missing.
    pub fn run(&self, input: &Input, exposures: &[Column], runner: &Runner) -> Result<ScanResult> {
        exposures.iter().try_for_each(|column| column.check_shape(input.trials.len()))?;
        let data = Data::new(input)?;
        let sample = data.sample();
        if let Grouping::Matched { .. } = input.study.grouping {
            return matched::scan(self, input, &sample, exposures, runner);
        }
        let shared = Shared::new(self, input, &sample, runner)?;
        let examine = |index: usize, runner: &Runner| shared.examine(&exposures[index], runner);
        let exposures = runner.map(exposures.len(), shared.fit.refit_cost(), examine)?;
        Ok(ScanResult { exposures, covariates: shared.fit.model.columns.clone() })
    }
}

impl<'a> Shared<'a> {
    fn new(scan: &'a Scan, input: &'a Input, sample: &'a Sample, runner: &Runner) -> Result<Self> {
        let fit = LikelihoodMethod::new(scan.prior.clone()).fit(sample, None, runner)?;
        let is_simple = fit.maxima.len() == 1
            && fit.separation.is_none()
            && !sample.data.units.need_sandwich()
            && (1..=WIDEST_EXPANSION).contains(&fit.theta().len());
        Ok(Self {
            scan,
            input,
            data: sample.data,
            expansion: is_simple.then(|| Expansion::new(fit.model.objective(), &fit.theta())),
            weighted_rows: input.trials.iter().filter(|&&trials| trials > 0.0).count(),
            null: NullFit::new(sample.data, &fit, runner)?,
            fit,
        })
    }

    fn examine(&self, column: &Column, runner: &Runner) -> Result<ExposureResult> {
        let exposure = Exposure::read(column, self.input.trials);
        let known = self.weighted_rows - exposure.missing.len();
        let values = || exposure.non_zero.iter().map(|entry| entry.1);
        let is_constant = values().all(|value| value == exposure.non_zero[0].1)
            && [0, known].contains(&values().len());
        let mut used = self.null.all;
        used.add(-1.0, self.null.totals(exposure.missing.iter().copied()));
        let mut effect = if values().any(f64::is_infinite) {
            Err(Skipped::NonFinite)
        } else if known.max(used.trials as usize) <= self.data.design.width() {
            Err(Skipped::TooFewRows)
        } else if is_constant {
            Err(Skipped::Constant)
        } else if let Some(effect) = self.on_exposed_rows(&exposure, runner)? {
            Ok(effect)
        } else {
            self.scan.on_all_rows(self.input, &exposure, &self.fit, runner)?
        };
        if let (Ok(effect), true) = (&mut effect, used.events == 0.0 || used.events == used.trials)
        {
            effect.caveat = Some(Caveat::OneClass);
        }
        let exposed = self.null.totals(exposure.non_zero.iter().map(|entry| entry.0));
        Ok(ExposureResult { effect, used: used.trials, exposed, discordant_sets: None })
    }

    /// `None` where the expansion does not serve.
    fn on_exposed_rows(&self, exposure: &Exposure, runner: &Runner) -> Result<Option<Effect>> {
        let (Some(expansion), shared) = (&self.expansion, &self.fit.model) else { return Ok(None) };
        let (width, exposed) = (shared.design.width(), exposure.non_zero.len());
        let removed = exposed + exposure.missing.len();
        // Leaving rows out moves the fit by about this much.
        if (removed * width) as f64 > expansion.reach * self.weighted_rows as f64 {
            return Ok(None);
        }
        let units: Vec<Observation> =
            exposure.removed().map(|row| self.data.observations[row]).collect();
        let covariates: Vec<Vec<f64>> =
            units.iter().map(|unit| shared.design.row(unit.row as usize)).collect();
        let scale = exposure.non_zero.iter().fold(0.0, |largest, entry| entry.1.abs().max(largest));
        let leading = |rows: usize, columns: usize| {
            let value = |i: usize, j: usize| {
                if j < width { covariates[i][j] } else { exposure.non_zero[i].1 / scale }
            };
            let design = Dense::from_columns(rows, columns, |j, out| {
                (0..rows).for_each(|i| out[i] = value(i, j))
            });
            let mut offset: Vec<f64> =
                units[..rows].iter().map(|unit| self.data.offset[unit.row as usize]).collect();
            offset.resize(padded(rows), 0.0);
            let renumbered =
                units[..rows].iter().zip(0..).map(|(unit, row)| Observation { row, ..*unit });
            let counts = Cow::Owned(Counts::tally(padded(rows), renumbered));
            (Design::Dense(design), Binomial { counts, offset: Cow::Owned(offset) })
        };
        let (removed, explicit) = (leading(removed, width), leading(exposed, width + 1));
        let likelihood = Arc::new(
            expansion.replacing(Objective::unpenalised(&removed.0, &removed.1), explicit.1),
        );
        let model = shared.extended(explicit.0, likelihood.clone(), &self.scan.prior, scale);
        let source = FromExposedRows { null: &self.null, exposure, covariates: &covariates };
        let effect =
            LikelihoodFit::maximise(model, Some(&start(&self.fit)), Goal::Position, runner)
                .and_then(|fit| {
                    let effect = || {
                        let (column, Scan { method, request, .. }) =
                            (self.data.design.width(), self.scan);
                        let coefficient = Coefficient::new(&fit, &source, column, *method, runner)?;
                        Ok(Effect::new(&fit, &self.fit, coefficient.report(*request, runner)?))
                    };
                    (!likelihood.has_strayed()).then(effect).transpose()
                });
        match effect {
            Err(Error::NotConverged) => Ok(None),
            effect => Ok(effect?.filter(|_| !likelihood.has_strayed())),
        }
    }
}

impl Scan {
    /// `shared` is the fit of the covariates alone.
    fn on_all_rows(
        &self,
        input: &Input,
        exposure: &Exposure,
        shared: &LikelihoodFit,
        runner: &Runner,
    ) -> Result<std::result::Result<Effect, Skipped>> {
        let (mut events, mut trials) = (input.events.to_vec(), input.trials.to_vec());
        exposure.missing.iter().for_each(|&row| (events[row], trials[row]) = (0.0, 0.0));
        let (rows, values): (Vec<i32>, Vec<f64>) =
            exposure.non_zero.iter().map(|&(row, value)| (row as i32, value)).unzip();
        let mut input = Input { events: &events, trials: &trials, ..input.clone() };
        input.columns.push(Column::Sparse { rows: &rows, values: &values });
        let effect = || {
            let data = Data::new(&input)?;
            let (sample, column) = (data.sample(), data.design.width() - 1);
            let model = FullRankModel::full(&sample, &self.prior, runner)?;
            let fit = LikelihoodFit::new(model, Some(&start(shared)), runner)?;
            let inference = Inference::new(&fit, &sample, self.method);
            let Some(report) = inference.report(column, self.request, runner)? else {
                return Ok(Err(Skipped::Aliased));
            };
            let mut effect = Effect::new(&fit, shared, report);
            if let Some(robust) = inference.robust(runner)? {
                effect.standard_error = robust.sandwich().covariance[(column, column)].sqrt();
            }
            Ok(Ok(effect))
        };
        match effect() {
            Err(Error::NotConverged) => Ok(Err(Skipped::NotConverged)),
            Err(Error::NoEvents | Error::OnlyEvents) => Ok(Err(Skipped::TooFewRows)),
            effect => effect,
        }
    }
}

fn start(shared: &LikelihoodFit) -> Vec<f64> {
    [shared.coefficients(), vec![0.0]].concat()
}

impl Effect {
    /// Of the last column of `fit`, which `shared` lacks.
    fn new(fit: &LikelihoodFit, shared: &LikelihoodFit, report: Report) -> Self {
        let column = shared.model.basis.nrows();
        let caveats = [
            (fit.separation.is_some(), Caveat::Separation),
            (report.is_in_pieces(), Caveat::InPieces),
            (fit.maxima.len() > 1, Caveat::SeveralMaxima),
            (fit.model.columns.len() <= shared.model.columns.len(), Caveat::LostCovariate),
        ];
        let normal = fit.model.normal(column);
        let inverse = InverseHessian::plain(&fit.best().last.point.information.factor);
        Self {
            estimate: fit.coefficients()[column],
            standard_error: dot(&normal, &inverse.apply(&normal)).sqrt(),
            report,
            caveat: caveats.into_iter().find_map(|(applies, caveat)| applies.then_some(caveat)),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::stream;
    use crate::likelihood::logistic::expit;
    use crate::penalty::LogF;

    #[test]
    fn the_expansion_serves_rare_exposures_and_agrees_with_all_rows() {
        let (rng, runner) = (&mut stream(1, &[]), &Runner::sequential());
        let age: Vec<f64> = (0..20_000).map(|_| rng.random_range(-2.0..2.0)).collect();
        let events = Vec::from_iter(
            age.iter().map(|age| f64::from(rng.random_bool(expit(0.4 * age - 3.0)))),
        );
        let trials = vec![1.0; age.len()];
        let input = Input {
            columns: vec![Column::Real(&age)],
            intercept: true,
            events: &events,
            trials: &trials,
            offset: None,
            study: Default::default(),
        };
        let data = Data::new(&input).unwrap();
        let sample = data.sample();
        let request = Request { test: true, chi_squared: Some(3.84) };
        let figures = |effect: Option<Effect>| {
            let Effect { estimate, report, .. } = effect.expect("the route serves");
            let [lower, upper] = report.limits.unwrap().map(|limit| limit.value.clamp(-50.0, 50.0));
            [estimate, lower, upper, report.test.unwrap().statistic]
        };
        for prior in [Prior::with_tau(0.5), Prior::LogF(LogF::new([0.0, 1.0, 1.0]))] {
            let scan = Scan { prior, method: TestMethod::Auto, request };
            let shared = Shared::new(&scan, &input, &sample, runner).unwrap();
            let first = |count: usize| Exposure {
                non_zero: (0..count).map(|row| (row, 1.0)).collect(),
                missing: Vec::new(),
            };
            for exposure in [1, 4, 60].map(first) {
                let expanded = figures(shared.on_exposed_rows(&exposure, runner).unwrap());
                let whole =
                    figures(scan.on_all_rows(&input, &exposure, &shared.fit, runner).unwrap().ok());
                assert!(
                    expanded.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-3),
                    "{expanded:?} {whole:?}"
                );
            }
            assert!(shared.on_exposed_rows(&first(10_000), runner).unwrap().is_none());
        }
    }
}
