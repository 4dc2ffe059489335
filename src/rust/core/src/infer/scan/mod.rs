//! One adjusted Firth fit, with limits and a test, for each of many exposures.
//!
//! A rare exposure barely moves the covariates' coefficients, so the unexposed rows enter through an
//! expansion about the shared fit. Where that could err, the exposure is fitted on all rows.

mod expansion;

use std::borrow::Cow;
use std::sync::Arc;

use self::expansion::Expansion;
use super::profile::Side;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::{Counts, Data, Input, Observation};
use crate::likelihood::Binomial;
use crate::matrix::column::Column;
use crate::matrix::design::{Dense, Design, padded};
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::{Correction, LikelihoodFit, LikelihoodMethod};
use crate::solve::newton::{Goal, Objective};

/// The expansion's size grows as the cube of the number of covariates.
const WIDEST_EXPANSION: usize = 60;

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub estimate: f64,
    pub lower: f64,
    pub upper: f64,
    pub statistic: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skipped {
    Constant,
    Aliased,
    NonFinite,
    NotConverged,
    TooFewRows,
}

/// Counts are of trials whose exposure is known; exposed means not 0.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub effect: std::result::Result<Effect, Skipped>,
    pub used: f64,
    pub exposed: f64,
    pub exposed_events: f64,
}

#[derive(Clone, Copy)]
pub struct Scan {
    /// Above 0.
    pub tau: f64,
    pub chi_squared: f64,
}

/// An exposure on the observations that have weight.
struct Exposure {
    non_zero: Vec<(usize, f64)>,
    missing: Vec<usize>,
}

struct Shared<'a> {
    scan: Scan,
    input: &'a Input<'a>,
    data: &'a Data,
    fit: LikelihoodFit<'a>,
    expansion: Option<Expansion>,
    weighted_rows: usize,
}

impl Scan {
    /// `input` holds the covariates. An exposure is NaN where it is missing.
    pub fn run(self, input: &Input, exposures: &[Column], runner: &Runner) -> Result<Vec<Finding>> {
        if self.tau <= 0.0 {
            return Err(Error::Invalid("`tau` must be above 0."));
        }
        exposures.iter().try_for_each(|column| column.check_shape(input.trials.len()))?;
        let data = &Data::new(input)?;
        let sample = data.sample();
        let fit = self.likelihood().fit(&sample, None, runner)?;
        let is_simple =
            fit.maxima.len() == 1 && (1..=WIDEST_EXPANSION).contains(&fit.theta().len());
        let expansion = is_simple.then(|| Expansion::new(fit.model.objective(), &fit.theta()));
        let (cost, weighted_rows) =
            (fit.refit_cost(), input.trials.iter().filter(|&&trials| trials > 0.0).count());
        let shared = Shared { scan: self, input, data, fit, expansion, weighted_rows };
        runner.map(exposures.len(), cost, |index, runner| shared.examine(&exposures[index], runner))
    }

    fn likelihood(self) -> LikelihoodMethod {
        LikelihoodMethod { prior: Prior::with_tau(self.tau), correction: Correction::None }
    }

    /// Of the last column, whose values were divided by `scale`.
    fn effect(self, fit: &LikelihoodFit, scale: f64, runner: &Runner) -> Result<Effect> {
        let column = fit.model.basis.nrows() - 1;
        let limit = |side| {
            fit.limit(column, side, self.chi_squared, runner).map(|limit| limit.value / scale)
        };
        Ok(Effect {
            estimate: fit.coefficients()[column] / scale,
            lower: limit(Side::Lower)?,
            upper: limit(Side::Upper)?,
            statistic: fit.test(&fit.model.holding([(column, 0.0)]), runner)?.statistic,
        })
    }
}

impl Shared<'_> {
    fn examine(&self, column: &Column, runner: &Runner) -> Result<Finding> {
        let Input { events, trials, .. } = self.input;
        let mut exposure = Exposure { non_zero: Vec::new(), missing: Vec::new() };
        column.for_each_non_zero(|row, value| match trials[row] > 0.0 {
            true if value.is_nan() => exposure.missing.push(row),
            true => exposure.non_zero.push((row, value)),
            false => (),
        });
        let known = self.weighted_rows - exposure.missing.len();
        let values = || exposure.non_zero.iter().map(|entry| entry.1);
        let is_constant = values().all(|value| value == exposure.non_zero[0].1)
            && [0, known].contains(&values().len());
        let used = self.fit.model.likelihood.counts().total_trials()
            - exposure.missing.iter().map(|&row| trials[row]).sum::<f64>();
        let effect = if values().any(f64::is_infinite) {
            Err(Skipped::NonFinite)
        } else if known.max(used as usize) <= self.data.design.width() {
            Err(Skipped::TooFewRows)
        } else if is_constant {
            Err(Skipped::Constant)
        } else {
            match self
                .on_exposed_rows(&exposure, runner)
                .map_or_else(|| self.on_all_rows(&exposure, runner), |effect| Ok(Some(effect)))
            {
                Err(Error::NotConverged) => Err(Skipped::NotConverged),
                effect => effect?.ok_or(Skipped::Aliased),
            }
        };
        let exposed_sum =
            |counts: &[f64]| exposure.non_zero.iter().map(|&(row, _)| counts[row]).sum();
        Ok(Finding {
            effect,
            used,
            exposed: exposed_sum(trials),
            exposed_events: exposed_sum(events),
        })
    }

    /// `None` where the expansion does not serve.
    fn on_exposed_rows(&self, exposure: &Exposure, runner: &Runner) -> Option<Effect> {
        let (expansion, shared) = (self.expansion.as_ref()?, &self.fit.model);
        let (width, exposed) = (shared.design.width(), exposure.non_zero.len());
        let removed: Vec<usize> = exposure
            .non_zero
            .iter()
            .map(|entry| entry.0)
            .chain(exposure.missing.iter().copied())
            .collect();
        // Leaving rows out moves the fit by about this much.
        if (removed.len() * width) as f64 > expansion.reach * self.weighted_rows as f64 {
            return None;
        }
        let units: Vec<Observation> =
            removed.iter().map(|&row| self.data.observations[row]).collect();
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
            let mut offset: Vec<f64> = units[..rows]
                .iter()
                .map(|unit| shared.likelihood.offset()[unit.row as usize])
                .collect();
            offset.resize(padded(rows), 0.0);
            let renumbered =
                units[..rows].iter().zip(0..).map(|(unit, row)| Observation { row, ..*unit });
            let counts = Cow::Owned(Counts::tally(padded(rows), renumbered));
            (Design::Dense(design), Binomial { counts, offset: Cow::Owned(offset) })
        };
        let (removed, explicit) = (leading(removed.len(), width), leading(exposed, width + 1));
        let background = Arc::new(
            expansion.replacing(Objective::unpenalised(&removed.0, &removed.1), explicit.1),
        );
        let model = FullRankModel::as_given(explicit.0, background.clone(), shared.prior.clone());
        let start = [self.fit.theta(), vec![0.0]].concat();
        let fit = LikelihoodFit::maximise(model, Some(&start), Goal::Position, runner).ok()?;
        let effect =
            (!background.has_strayed()).then(|| self.scan.effect(&fit, scale, runner).ok())?;
        effect.filter(|_| !background.has_strayed())
    }

    /// `None` if the covariates determine the exposure.
    fn on_all_rows(&self, exposure: &Exposure, runner: &Runner) -> Result<Option<Effect>> {
        let (mut events, mut trials) = (self.input.events.to_vec(), self.input.trials.to_vec());
        exposure.missing.iter().for_each(|&row| (events[row], trials[row]) = (0.0, 0.0));
        let (rows, values): (Vec<i32>, Vec<f64>) =
            exposure.non_zero.iter().map(|&(row, value)| (row as i32, value)).unzip();
        let mut input = Input { events: &events, trials: &trials, ..self.input.clone() };
        input.columns.push(Column::Sparse { rows: &rows, values: &values });
        let data = Data::new(&input)?;
        let sample = data.sample();
        let model = FullRankModel::full(&sample, &self.fit.model.prior, runner)?;
        if model.position(data.design.width() - 1).is_none() {
            return Ok(None);
        }
        let start = [self.fit.coefficients(), vec![0.0]].concat();
        let fit = LikelihoodFit::new(model, Some(&start), runner)?;
        self.scan.effect(&fit, 1.0, runner).map(Some)
    }
}
