//! One adjusted, penalised fit, with limits and a test, for each of many exposures.
//!
//! One exposure barely moves the covariates' coefficients, so most rows can enter through an
//! expansion about the shared fit. Where that could err, the exposure is fitted on all rows.

mod approximate;
mod expansion;
mod matched;
mod null;
mod series;

use self::approximate::Approximation;
use self::null::NullFit;
use super::coefficient::{Report, Request};
use super::exact::Totals;
use super::inference::Inference;
use super::test::TestMethod;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::{Data, Grouping, Input};
use crate::matrix::column::Column;
use crate::matrix::linalg::dot;
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::{LikelihoodFit, LikelihoodMethod};
use crate::solve::newton::InverseHessian;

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

    fn largest_dose(&self) -> f64 {
        self.non_zero.iter().fold(0.0, |largest, entry| entry.1.abs().max(largest))
    }

    /// The exposed observations, and then those with a missing value.
    fn removed(&self) -> impl Iterator<Item = usize> {
        self.non_zero.iter().map(|entry| entry.0).chain(self.missing.iter().copied())
    }
}

struct Shared<'a> {
    scan: &'a Scan,
    input: &'a Input<'a>,
    fit: &'a LikelihoodFit<'a>,
    null: &'a NullFit<'a>,
    approximation: Option<Approximation<'a>>,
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
        let fit = &LikelihoodMethod::new(self.prior.clone()).fit(&sample, None, runner)?;
        let null = &NullFit::new(&data, fit, runner)?;
        let approximation = Approximation::new(self, &data, fit, null)?;
        let weighted_rows = input.trials.iter().filter(|&&trials| trials > 0.0).count();
        let shared = Shared { scan: self, input, fit, null, approximation, weighted_rows };
        let examine = |index: usize, runner: &Runner| shared.examine(&exposures[index], runner);
        let exposures = runner.map(exposures.len(), shared.fit.refit_cost(), examine)?;
        Ok(ScanResult { exposures, covariates: shared.fit.model.columns.clone() })
    }
}

impl Shared<'_> {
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
        } else if known.max(used.trials as usize) <= self.fit.model.basis.nrows() {
            Err(Skipped::TooFewRows)
        } else if is_constant {
            Err(Skipped::Constant)
        } else if let Some(effect) =
            self.approximation.as_ref().map_or(Ok(None), |ways| ways.effect(&exposure, runner))?
        {
            Ok(effect)
        } else {
            self.scan.on_all_rows(self.input, &exposure, self.fit, runner)?
        };
        if let (Ok(effect), true) = (&mut effect, used.events == 0.0 || used.events == used.trials)
        {
            effect.caveat = Some(Caveat::OneClass);
        }
        let exposed = self.null.totals(exposure.non_zero.iter().map(|entry| entry.0));
        Ok(ExposureResult { effect, used: used.trials, exposed, discordant_sets: None })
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
