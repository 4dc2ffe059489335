//! One bootstrap sample: how far its model's risks move, and its optimism.

use super::procedure::{Procedure, Tally, population_counts};
use super::{Scorecard, scorecard};
use crate::base::error::Result;
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::infer::rubin::Uncertain;
use crate::likelihood::logistic;
use crate::resample::metrics::Predictions;

/// Individuals whose risks are kept from every bootstrap model.
const SHOWN: usize = 100;

pub(super) struct Resample {
    /// Performance on the sample itself, less that on the original data.
    pub optimism: Vec<f64>,
    pub tally: Tally,
    /// Of the shown rows.
    pub risks: Vec<f64>,
    /// The mean absolute change in risk.
    pub instability: f64,
}

impl Procedure<'_> {
    /// Design rows of the first imputation, spread evenly over the order of risk.
    pub(super) fn shown_rows(&self) -> Vec<usize> {
        let shares: Vec<f64> = (0..SHOWN).map(|k| (k as f64 + 0.5) / SHOWN as f64).collect();
        let trials = population_counts(&self.samples[0]).trials;
        let mut rows = self.original[0].ranking.quantile_rows(&trials, &shares);
        rows.dedup();
        rows
    }

    /// The optimism is found only if there are `thresholds`.
    pub(super) fn bootstrap(
        &self,
        shown_rows: &[usize],
        thresholds: Option<&[f64]>,
        rng: &mut Rng,
        runner: &Runner,
    ) -> Result<Resample> {
        let drawn = self.draw(rng, Sample::bootstrap)?;
        let (log_odds, tally) = self.refit(&drawn, rng, runner)?;
        let counts = population_counts(&self.samples[0]);
        let mut risks = vec![0.0; counts.trials.len()];
        logistic::probabilities(&log_odds[0], &mut risks);
        let rows = risks.iter().zip(&self.original[0].risks).zip(&counts.trials);
        let distance: f64 = rows.map(|((new, old), trials)| trials * (new - old).abs()).sum();
        let mut optimism = Vec::new();
        if let Some(thresholds) = thresholds {
            let predict = |(eta, whole): (_, &Sample)| Predictions::new(eta, &whole.counts.trials);
            let predictions = Vec::from_iter(log_odds.into_iter().zip(&self.samples).map(predict));
            let score = |samples| self.score_roughly(&predictions, samples, thresholds);
            let pairs = score(&drawn)?.into_iter().zip(score(&self.samples)?);
            optimism.extend(pairs.map(|(training, test)| training.value - test.value));
        }
        Ok(Resample {
            optimism,
            tally,
            risks: shown_rows.iter().map(|&row| risks[row]).collect(),
            instability: distance / counts.total_trials(),
        })
    }

    /// With a cheap curve, and errors that hold only the differences between imputations.
    fn score_roughly(
        &self,
        predictions: &[Predictions],
        samples: &[Sample],
        thresholds: &[f64],
    ) -> Result<Scorecard> {
        let score = |(predictions, sample): (&Predictions, &Sample)| {
            let counts = population_counts(sample);
            let values = scorecard(
                predictions.scores(&counts)?.listed(),
                predictions.net_benefit(&counts, thresholds),
                self.spline.rough_curve(&predictions.eta, &counts)?,
            );
            Ok(values.into_iter().map(Uncertain::exact).collect())
        };
        Ok(Uncertain::pool(
            &predictions.iter().zip(samples).map(score).collect::<Result<Vec<_>>>()?,
        ))
    }

    /// The fit's performance on its own data.
    pub(super) fn apparent(&self, thresholds: &[f64], runner: &Runner) -> Result<Scorecard> {
        let mut apparent = self.score_roughly(&self.original, &self.samples, thresholds)?;
        let exact_curve = |(predictions, sample): (&Predictions, &Sample)| {
            let curve =
                self.spline.curve(&predictions.eta, &population_counts(sample), None, runner)?;
            Ok(curve.iter().map(|point| Uncertain::exact(point.value)).collect())
        };
        let curves = self.original.iter().zip(&self.samples).map(exact_curve);
        apparent.truncate(apparent.len() - self.spline.grid.len());
        apparent.extend(Uncertain::pool(&curves.collect::<Result<Vec<_>>>()?));
        Ok(apparent)
    }
}
