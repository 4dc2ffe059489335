//! Validation: a whole method, tuning and selection included, is repeated on parts of its data.

mod bootstrap;
pub mod centres;
mod cross;
mod procedure;

use bootstrap::Resample;
use cross::{Repeat, cross_validate};
pub use procedure::{Imputation, Procedure, Tally};
use procedure::{cohort_of, population_counts};

use crate::base::error::{Result, ensure_memory};
use crate::base::runner::Runner;
use crate::infer::rubin::Uncertain;
use crate::resample::metrics::{Scores, benefit_of_treating_all};
use crate::resample::replicates::replicate;
use crate::resample::summary::{MonteCarloEstimate, ReplicateValues};

/// About how many numbers a replicate keeps for its scores, curve and shown risks.
const KEPT_VALUES: usize = 400;

/// With fewer repeats, their spread is too uncertain to narrow the limits.
const REPEATS_FOR_SPREAD: f64 = 5.0;

/// The six scores, the net benefit at each threshold, and the observed log odds along the grid.
type Scorecard = Vec<Uncertain>;

fn scorecard<T>(scores: [T; 6], net_benefit: Vec<T>, curve: Vec<T>) -> Vec<T> {
    scores.into_iter().chain(net_benefit).chain(curve).collect()
}

#[derive(Clone, Copy, Debug)]
pub struct CrossValidation {
    pub folds: usize,
    pub repeats: usize,
}

pub struct InternalValidation {
    /// Without it, the bootstrap corrects for optimism, as Harrell does.
    pub cross_validation: Option<CrossValidation>,
    /// They show how unstable the model is. There may be none beside cross-validation.
    pub bootstrap_samples: usize,
    pub seed: u64,
    /// Increasing risks at which net benefit is found.
    pub thresholds: Vec<f64>,
}

pub struct Corrected {
    pub apparent: f64,
    pub corrected: MonteCarloEstimate,
    /// Of `corrected`, as an estimate of the fit's true performance.
    pub standard_error: f64,
    /// Those that gave a value.
    pub replicates: usize,
    pub is_median: bool,
}

pub struct ValidationReport {
    /// In the order of `Scores::NAMES`.
    pub scores: Vec<Corrected>,
    /// From the first procedure's scores. Empty for that one.
    pub differences: Vec<Corrected>,
    /// Predicted log odds, and the observed ones there.
    pub grid: Vec<f64>,
    pub curve: Vec<Corrected>,
    pub net_benefit: Vec<Corrected>,
    pub treat_all: Vec<f64>,
    pub degrees_of_freedom: f64,
    /// Of the bootstrap's models, if there are any.
    pub tally: Tally,
    /// Replicates behind `scores` that lacked an outcome or a fit. They are left out.
    pub failed: usize,
    /// The fit's risks for individuals spread evenly over their order, and each bootstrap model's.
    pub risks: Vec<f64>,
    pub resampled_risks: Vec<Vec<f64>>,
    /// The mean absolute difference between those two, over all individuals.
    pub instability: f64,
}

impl InternalValidation {
    /// The procedures must share their outcomes, weights and clusters. They get the same draws.
    pub fn run(&self, procedures: &[Procedure], runner: &Runner) -> Result<Vec<ValidationReport>> {
        let repeats = self.cross_validation.map_or(0, |plan| plan.repeats);
        let kept = procedures.len() * (KEPT_VALUES + 4 * self.thresholds.len());
        ensure_memory((repeats + self.bootstrap_samples).saturating_mul(kept))?;
        let mut all_repeats = Vec::new();
        if let Some(CrossValidation { folds, repeats }) = self.cross_validation {
            let cost = folds.saturating_mul(procedures.iter().map(Procedure::cost).sum());
            all_repeats = replicate(repeats, self.seed, cost, runner, |rng, runner| {
                cross_validate(procedures, folds, &self.thresholds, rng, runner)
            })?;
        }
        let report = |(index, procedure)| {
            self.report(
                procedure,
                &Vec::from_iter(all_repeats.iter().map(|all| &all[index])),
                runner,
            )
        };
        procedures.iter().enumerate().map(report).collect()
    }

    fn report(
        &self,
        procedure: &Procedure,
        repeats: &[&Repeat],
        runner: &Runner,
    ) -> Result<ValidationReport> {
        let (shown, mut resamples) = (procedure.shown_rows(), Vec::<Resample>::new());
        if self.bootstrap_samples > 0 {
            let thresholds = self.cross_validation.is_none().then_some(&self.thresholds[..]);
            let (count, cost) = (self.bootstrap_samples, procedure.cost());
            resamples = replicate(count, self.seed, cost, runner, |rng, runner| {
                procedure.bootstrap(&shown, thresholds, rng, runner)
            })?;
        }
        let apparent = procedure.apparent(&self.thresholds, runner)?;
        let (benefit_from, curve_from) = (6, 6 + self.thresholds.len());
        let wants_median = |k: usize| {
            k >= curve_from
                || procedure.shrinks() && Scores::NAMES.get(k) == Some(&"calibration_slope")
        };
        let correct = |k: usize| match self.cross_validation {
            Some(plan) => {
                let estimates = repeats.iter().map(|repeat| repeat.scorecard[k]);
                plan.summarise(apparent[k].value, estimates.collect(), wants_median(k))
            }
            None => {
                let optimism = resamples.iter().map(|resample| resample.optimism[k]);
                without_optimism(apparent[k], optimism, wants_median(k))
            }
        };
        let difference = |(k, plan): (usize, CrossValidation)| {
            let estimates = repeats.iter().map(|repeat| repeat.differences.get(k).copied());
            Some(plan.summarise(f64::NAN, estimates.collect::<Option<_>>()?, wants_median(k)))
        };
        let plans = self.cross_validation.into_iter().cycle();
        let mut tallies = Vec::from_iter(resamples.iter().map(|resample| &resample.tally));
        if tallies.is_empty() {
            tallies.extend(repeats.iter().map(|repeat| &repeat.tally));
        }
        let (data, sample) = (procedure.data(), &procedure.samples[0]);
        Ok(ValidationReport {
            scores: (0..benefit_from).map(correct).collect(),
            differences: (0..benefit_from).zip(plans).filter_map(difference).collect(),
            grid: procedure.spline.grid.clone(),
            curve: (curve_from..apparent.len()).map(correct).collect(),
            net_benefit: (benefit_from..curve_from).map(correct).collect(),
            treat_all: benefit_of_treating_all(&population_counts(sample), &self.thresholds),
            degrees_of_freedom: cohort_of(data, &data.observations).degrees_of_freedom(),
            tally: tallies.into_iter().fold(Tally::default(), Tally::merge),
            failed: match self.cross_validation {
                Some(plan) => plan.repeats - repeats.len(),
                None => self.bootstrap_samples - resamples.len(),
            },
            risks: shown.iter().map(|&row| procedure.original[0].risks[row]).collect(),
            instability: ReplicateValues::from_iter(resamples.iter().map(|one| one.instability))
                .mean()
                .value,
            resampled_risks: resamples.into_iter().map(|resample| resample.risks).collect(),
        })
    }
}

impl CrossValidation {
    /// Held-out errors are correlated, since each person also trains the others' models. For a
    /// score that is linear in the coefficients, this adds `(folds - 1) / 2` times the variance
    /// between repeats, and at most doubles the variance of independent errors.
    fn summarise(self, apparent: f64, estimates: Vec<Uncertain>, wants_median: bool) -> Corrected {
        let mut found = average(apparent, estimates.iter().map(|one| one.value), wants_median);
        let variances = estimates.iter().map(|one| one.standard_error.powi(2));
        let independent = ReplicateValues::from_iter(variances).percentile(0.5);
        let (repeats, between) = (found.replicates as f64, found.standard_error.powi(2));
        let mut shared = independent;
        if repeats >= REPEATS_FOR_SPREAD {
            shared = shared.min(0.5 * (self.folds as f64 - 1.0) * between);
        }
        found.standard_error = (independent + shared + (between / repeats).max(0.0)).sqrt();
        found
    }
}

/// The optimism varies between samples as the apparent value does about the true one.
fn without_optimism(
    apparent: Uncertain,
    optimism: impl Iterator<Item = f64>,
    wants_median: bool,
) -> Corrected {
    let start = if apparent.value.is_finite() { apparent.value } else { f64::NAN };
    let mut found =
        average(apparent.value, optimism.map(|optimism| start - optimism), wants_median);
    found.standard_error = found.standard_error.hypot(apparent.standard_error);
    found
}

/// With the spread of the `estimates` as the standard error. Infinite ones call for the median.
fn average(apparent: f64, estimates: impl Iterator<Item = f64>, wants_median: bool) -> Corrected {
    let values: ReplicateValues = estimates.collect();
    let is_median = wants_median || values.count() > 0.0 && !values.total().is_finite();
    // A normal distribution has these quantiles two standard deviations apart.
    let (corrected, standard_error) = if is_median {
        (values.quantile(0.5), 0.5 * (values.percentile(0.8413) - values.percentile(0.1587)))
    } else {
        (values.mean(), values.standard_deviation())
    };
    Corrected {
        apparent,
        corrected,
        standard_error,
        replicates: values.count() as usize,
        is_median,
    }
}
