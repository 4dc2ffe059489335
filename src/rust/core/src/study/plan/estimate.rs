//! Means and quantiles over simulated data sets, of which only some may have been fitted.

use faer::Mat;

use crate::matrix::linalg::{Cholesky, dot};
use crate::resample::summary::{MonteCarloEstimate, sparsity};
use crate::study::prediction::{Controls, Performance};

/// Each control's coefficient is estimated from at least this many trials.
const TRIALS_PER_CONTROL: f64 = 20.0;

/// What one data set gave.
#[derive(Clone, Copy)]
pub(super) struct DataSetResult {
    /// `None` without a model.
    pub performance: Option<Performance>,
    pub controls: Controls,
}

/// A fitted data set, drawn from a stratum of similar ones. Neighbours in a list of trials come
/// from neighbouring strata.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    pub outcome: DataSetResult,
    /// The performance of the quick stand-in that the strata are formed by.
    pub stand_in: Option<Performance>,
    /// The number of data sets in the stratum, and the sum of their controls.
    pub weight: f64,
    pub pooled_controls: Controls,
}

impl Trial {
    pub fn alone(outcome: DataSetResult) -> Self {
        Self { outcome, stand_in: None, weight: 1.0, pooled_controls: outcome.controls }
    }

    pub fn slope(&self) -> Option<f64> {
        self.outcome.performance?.calibration_slope
    }
}

/// A value per trial, where it has one.
pub(super) struct Observed<'a> {
    trials: &'a [Trial],
    values: Vec<Option<f64>>,
}

impl<'a> Observed<'a> {
    pub fn new(trials: &'a [Trial], value: impl Fn(&Trial) -> Option<f64>) -> Self {
        Self { trials, values: trials.iter().map(value).collect() }
    }

    /// Each value with its weight.
    fn present(&self) -> impl Iterator<Item = (f64, f64)> {
        let weighted = |(value, trial): (&Option<f64>, &Trial)| Some(((*value)?, trial.weight));
        self.values.iter().zip(self.trials).filter_map(weighted)
    }

    fn total_weight(&self) -> f64 {
        self.present().map(|(_, weight)| weight).sum()
    }

    pub fn plain_mean(&self) -> f64 {
        self.present().map(|(value, weight)| weight * value).sum::<f64>() / self.total_weight()
    }

    /// From the plain mean, and 0 where there is no value.
    pub fn deviations(&self) -> Vec<f64> {
        let mean = self.plain_mean();
        self.values.iter().map(|value| value.map_or(0.0, |value| value - mean)).collect()
    }

    /// Corrected by regression for the chance by which the controls were high or low.
    pub fn mean(&self) -> MonteCarloEstimate {
        let (deviations, trials) = (self.deviations(), self.trials);
        let weights: Vec<f64> = trials.iter().map(|trial| trial.weight).collect();
        let drawn: f64 = weights.iter().sum();
        let effective = drawn * drawn / dot(&weights, &weights);

        let used = Controls::default().len().min((effective / TRIALS_PER_CONTROL) as usize);
        let rooted = |values: Vec<f64>| {
            let mean = dot(&values, &weights) / drawn;
            Vec::from_iter(
                values.iter().zip(&weights).map(|(x, weight)| (x - mean) * weight.sqrt()),
            )
        };
        let control =
            |k: usize| rooted(trials.iter().map(|trial| trial.outcome.controls[k]).collect());
        let (controls, response) =
            (Vec::from_iter((0..used).map(control)), rooted(deviations.clone()));
        let cross: Vec<f64> = controls.iter().map(|control| dot(control, &response)).collect();
        let mut slopes = cross.clone();
        Cholesky::new(&Mat::from_fn(used, used, |i, j| dot(&controls[i], &controls[j])))
            .solve(&mut slopes);
        let chance: f64 = trials.iter().map(|trial| dot(&slopes, &trial.pooled_controls)).sum();

        let unexplained = (dot(&response, &response) - dot(&slopes, &cross)).max(0.0);
        let from_drawing = unexplained * effective / (effective - 1.0 - used as f64);
        // With one trial per stratum, the spread within it is read from its neighbour.
        let within = |(pair, weight): (&[f64], &f64)| {
            0.5 * weight * (weight - 1.0) * (pair[1] - pair[0]).powi(2)
        };
        let from_choosing: f64 = deviations.windows(2).zip(&weights[1..]).map(within).sum();
        let total = self.total_weight();
        let mcse = (from_drawing + from_choosing).sqrt() / total;
        MonteCarloEstimate {
            value: self.plain_mean() - chance / total,
            mcse: if self.present().count() > 1 { mcse } else { f64::NAN },
        }
    }

    pub fn distribution(&self) -> Distribution {
        let mut points: Vec<(f64, f64)> = self.present().collect();
        points.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
        let (mut below, total) = (0.0, self.total_weight());
        for (_, weight) in &mut points {
            below += *weight;
            *weight = (below - 0.5 * *weight) / total;
        }
        Distribution(points)
    }

    /// 1 for the values up to `limit`, and 0 for the others.
    pub fn at_most(&self, limit: f64) -> Self {
        let side = |value: &Option<f64>| value.map(|value| f64::from(value <= limit));
        Self { trials: self.trials, values: self.values.iter().map(side).collect() }
    }

    /// The error of the share below the quantile, divided by the density there (Woodruff).
    pub fn quantile(&self, probability: f64) -> MonteCarloEstimate {
        let distribution = self.distribution();
        let sides = self.at_most(distribution.quantile(probability));
        let share = sides.mean();
        let error = (probability * (1.0 - probability) / distribution.0.len() as f64).sqrt();
        MonteCarloEstimate {
            value: distribution.quantile(probability + sides.plain_mean() - share.value),
            mcse: share.mcse * sparsity(probability, error, |share| distribution.quantile(share)),
        }
    }
}

/// Increasing values, each with the share of weight below its middle.
pub(super) struct Distribution(Vec<(f64, f64)>);

impl Distribution {
    /// NaN without values.
    pub fn quantile(&self, probability: f64) -> f64 {
        let above = self.0.partition_point(|&(_, share)| share < probability);
        match (self.0[..above].last(), self.0.get(above)) {
            (Some(&(low, from)), Some(&(high, to))) => {
                low + (high - low) * (probability - from) / (to - from)
            }
            (Some(&(value, _)), None) | (None, Some(&(value, _))) => value,
            (None, None) => f64::NAN,
        }
    }
}
