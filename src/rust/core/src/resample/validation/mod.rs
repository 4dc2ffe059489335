//! Internal validation: a whole method, tuning and selection included, is repeated on resamples.

mod replicate;

pub use replicate::Tally;
use replicate::{Refitter, Scorecard, ScoredResample};

use crate::base::error::{Result, ensure_memory};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::method::{Fit, Method};
use crate::resample::metrics::benefit_of_treating_all;
use crate::resample::replicates::replicate;
use crate::resample::summary::{MonteCarloEstimate, ReplicateValues};

/// About how many numbers a replicate keeps for its scores, curves and shown risks.
const KEPT_VALUES: usize = 400;

/// Roughly, a refit costs this many passes over the data, and scoring as many operations per row.
const PASSES: usize = 20;

#[derive(Clone, Copy, Debug)]
pub enum Resampling {
    /// Harrell's correction for optimism.
    Bootstrap,
    CrossValidation {
        folds: usize,
    },
}

pub struct InternalValidation {
    pub resampling: Resampling,
    /// Bootstrap samples, or repeats of cross-validation.
    pub replicates: usize,
    pub seed: u64,
    /// Increasing risks at which net benefit is found.
    pub thresholds: Vec<f64>,
    /// The design columns of each term whose inclusion is counted.
    pub terms: Vec<Vec<usize>>,
}

pub struct Corrected {
    pub apparent: f64,
    pub corrected: MonteCarloEstimate,
    /// Those that gave a value.
    pub replicates: usize,
    pub is_median: bool,
}

pub struct ValidationReport {
    pub metrics: Vec<(&'static str, Corrected)>,
    /// Predicted log odds, and the observed ones there.
    pub grid: Vec<f64>,
    pub curve: Vec<Corrected>,
    pub net_benefit: Vec<Corrected>,
    pub treat_all: Vec<f64>,
    pub tally: Tally,
    /// Replicates without both outcomes or without a fit. They are left out.
    pub failed: usize,
    /// The fit's risks for individuals spread evenly over their order, and each bootstrap model's.
    pub risks: Vec<f64>,
    pub resampled_risks: Vec<Vec<f64>>,
    /// The mean absolute difference between those two, over all individuals.
    pub instability: f64,
}

impl InternalValidation {
    /// `fit` is what `method` gave on `sample`.
    pub fn run(
        &self,
        method: &Method,
        fit: &Fit,
        sample: &Sample,
        runner: &Runner,
    ) -> Result<ValidationReport> {
        ensure_memory(
            self.replicates
                .saturating_mul(KEPT_VALUES + 4 * self.thresholds.len() + self.terms.len()),
        )?;
        let refitter = Refitter::new(&self.thresholds, &self.terms, method, fit, sample, runner)?;
        let design = &sample.data.design;
        let cost = PASSES * (design.gram_cost(&design.all_columns()) + PASSES * design.rows());
        let task = |rng: &mut Rng, runner: &Runner| match self.resampling {
            Resampling::Bootstrap => refitter.bootstrap(rng, runner),
            Resampling::CrossValidation { folds } => refitter.cross_validate(folds, rng, runner),
        };
        self.report(&refitter, replicate(self.replicates, self.seed, cost, runner, task)?, runner)
    }

    fn report(
        &self,
        refitter: &Refitter,
        replicates: Vec<ScoredResample>,
        runner: &Runner,
    ) -> Result<ValidationReport> {
        let (original, counts) = (&refitter.original, &refitter.sample.counts);
        let mut apparent = refitter.evaluate(original, counts)?;
        let exact_curve = refitter.spline.curve(&original.eta, counts, runner)?;
        apparent.curve = exact_curve.iter().map(|point| point.value).collect();
        // A method that can shrink to almost nothing has slopes without a mean.
        let shrinks = !matches!(refitter.method, Method::Likelihood(_) | Method::Stepwise(..));
        let metric = |(index, (name, _)): (usize, (&'static str, f64))| {
            let value = |evaluation: &Scorecard| evaluation.scores.named()[index].1;
            (name, correct(&apparent, &replicates, value, shrinks && name == "calibration_slope"))
        };
        let benefit =
            |k: usize| correct(&apparent, &replicates, |found| found.net_benefit[k].value, false);
        let observed = |k: usize| correct(&apparent, &replicates, |found| found.curve[k], true);

        let mut tally = Tally::new(self.terms.len());
        replicates.iter().for_each(|replicate| tally.merge(&replicate.tally));
        let instabilities = replicates.iter().map(|replicate| replicate.instability);
        Ok(ValidationReport {
            metrics: apparent.scores.named().into_iter().enumerate().map(metric).collect(),
            grid: refitter.spline.grid.clone(),
            curve: (0..apparent.curve.len()).map(observed).collect(),
            net_benefit: (0..self.thresholds.len()).map(benefit).collect(),
            treat_all: benefit_of_treating_all(counts, &self.thresholds),
            tally,
            failed: self.replicates - replicates.len(),
            risks: refitter.shown_risks(original),
            instability: ReplicateValues::from_iter(instabilities).mean().value,
            resampled_risks: replicates.into_iter().map(|replicate| replicate.risks).collect(),
        })
    }
}

/// Averages each replicate's estimate of performance on new data. Infinite values call for the median.
fn correct(
    apparent: &Scorecard,
    replicates: &[ScoredResample],
    value: impl Fn(&Scorecard) -> f64,
    wants_median: bool,
) -> Corrected {
    let apparent = value(apparent);
    let estimate = |replicate: &ScoredResample| match &replicate.training {
        Some(training) if apparent.is_finite() => {
            apparent - (value(training) - value(&replicate.test))
        }
        Some(_) => f64::NAN,
        None => value(&replicate.test),
    };
    let estimates: Vec<f64> =
        replicates.iter().map(estimate).filter(|value| !value.is_nan()).collect();
    let is_median = wants_median || estimates.iter().any(|value| value.is_infinite());
    let values: ReplicateValues = estimates.iter().copied().collect();
    let corrected = if is_median { values.quantile(0.5) } else { values.mean() };
    Corrected { apparent, corrected, replicates: estimates.len(), is_median }
}
