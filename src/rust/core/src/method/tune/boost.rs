//! Chooses the penalty and the number of steps of boosting.

use super::{Curve, FoldScores, Rule};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::folds::{Folds, Splits};
use crate::data::sample::Sample;
use crate::likelihood::measure::Measure;
use crate::solve::boost::{Booster, CoefficientPath, Standardize};

/// A default penalty is raised until the optimum lies beyond this step.
const EARLIEST_OPTIMUM: usize = 50;
const TRIAL_STEPS: usize = 75;
const MAX_PENALTY_TRIALS: usize = 6;
const MAX_DOUBLINGS: usize = 4;

#[derive(Clone, Debug)]
pub enum Stop {
    Aic,
    Bic,
    CrossValidation(Folds),
    /// Keep the last step.
    Never,
}

#[derive(Clone, Debug)]
pub struct Boost {
    pub steps: usize,
    /// Whether the steps double while the last is the best.
    pub extend: bool,
    pub penalty: Option<f64>,
    pub stop: Stop,
    /// Design columns.
    pub unpenalized: Vec<usize>,
    pub standardize: Standardize,
}

#[derive(Clone, Debug)]
pub struct TunedBoost {
    pub penalty: f64,
    pub path: CoefficientPath,
    /// These three have a value for each step from 0.
    pub losses: Vec<f64>,
    pub df: Vec<f64>,
    pub curve: Option<Curve>,
    pub chosen: usize,
    /// Unpenalised columns that separate the outcome; their coefficients are stand-ins.
    pub unbounded: Vec<usize>,
}

impl Boost {
    pub fn fit(&self, sample: &Sample, rng: &mut Rng, runner: &Runner) -> Result<TunedBoost> {
        ensure_memory(self.steps.saturating_mul(4 * self.unpenalized.len() + 32))?;
        let mut booster = Booster::new(sample, &self.unpenalized, self.standardize, runner)?;
        let splits = match &self.stop {
            Stop::CrossValidation(folds) => Some(Splits::new(sample, folds, rng)?),
            _ => None,
        };
        let df_cost =
            if matches!(self.stop, Stop::Bic) { sample.counts.total_trials().ln() } else { 2.0 };
        match self.penalty {
            Some(penalty) => booster.penalty = penalty,
            None => booster = with_late_optimum(booster, df_cost, self.steps, runner)?,
        }
        let mut steps = self.steps;
        for doublings in 0.. {
            booster.run_to(steps, runner)?;
            let df = booster.degrees_of_freedom(runner)?;
            let curve = splits
                .as_ref()
                .map(|splits| self.validate(&booster, splits, runner))
                .transpose()?;
            let chosen = match (&self.stop, &curve) {
                (Stop::Never, _) => booster.steps.len(),
                (_, Some(curve)) => curve.choose(Rule::Best),
                _ => least_criterion(&booster.losses, &df, df_cost),
            };
            if !self.extend
                || matches!(self.stop, Stop::Never)
                || chosen < steps
                || doublings == MAX_DOUBLINGS
            {
                let path = booster.coefficient_path();
                let Booster { penalty, losses, unbounded, .. } = booster;
                return Ok(TunedBoost { penalty, path, losses, df, curve, chosen, unbounded });
            }
            steps *= 2;
        }
        unreachable!("the loop returns after the last doubling")
    }

    fn validate(&self, whole: &Booster, splits: &Splits, runner: &Runner) -> Result<Curve> {
        let scores = splits.score(runner, |training, held_out, runner| {
            let mut totals = Vec::with_capacity(whole.losses.len());
            match Booster::new(training, &self.unpenalized, self.standardize, runner) {
                Err(Error::NoEvents | Error::OnlyEvents) => totals.push(f64::NAN),
                booster => {
                    let mut booster = booster?;
                    booster.penalty = whole.penalty;
                    booster.run_to(whole.steps.len(), runner)?;
                    let score = |eta: &[f64]| {
                        totals.push(Measure::Deviance.total(&mut eta.to_vec(), &held_out.counts))
                    };
                    booster.replay(&held_out.design, &held_out.offset, score);
                }
            }
            totals.resize(whole.losses.len(), totals[totals.len() - 1]);
            Ok(FoldScores { trials: held_out.counts.total_trials(), totals })
        })?;
        Curve::new(Measure::Deviance, &scores, splits.folds).map_err(|_| Error::TooFewForFolds)
    }
}

/// The first step that is within rounding of the least `deviance + df_cost * df`.
fn least_criterion(losses: &[f64], df: &[f64], df_cost: f64) -> usize {
    let criterion: Vec<f64> =
        losses.iter().zip(df).map(|(loss, df)| 2.0 * loss + df_cost * df).collect();
    let least = criterion.iter().copied().fold(f64::INFINITY, f64::min);
    criterion.iter().position(|&value| value <= least + 1e-8).unwrap_or(0)
}

/// Raises the penalty until a short trial has its optimum late, or at step 0 for want of signal.
fn with_late_optimum<'a>(
    mut start: Booster<'a>,
    df_cost: f64,
    steps: usize,
    runner: &Runner,
) -> Result<Booster<'a>> {
    for _ in 0..MAX_PENALTY_TRIALS {
        let mut trial = start.clone();
        trial.run_to(TRIAL_STEPS, runner)?;
        let optimum = least_criterion(&trial.losses, &trial.degrees_of_freedom(runner)?, df_cost);
        if optimum == 0 || optimum > EARLIEST_OPTIMUM {
            return Ok(if steps >= TRIAL_STEPS { trial } else { start });
        }
        start.penalty *= (1.4 * EARLIEST_OPTIMUM as f64 / optimum as f64).max(1.5);
    }
    Ok(start)
}
