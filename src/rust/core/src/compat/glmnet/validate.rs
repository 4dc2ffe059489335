//! Cross-validation in which each training part builds its own sequence of lambdas.

use super::score::{Scorer, is_discrete};
use super::{Glmnet, GlmnetFit, neighbours};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random;
use crate::base::runner::Runner;
use crate::data::Observation;
use crate::data::folds::{Folds, HeldOut, Splits};
use crate::data::sample::Sample;
use crate::likelihood::measure::Measure;
use crate::method::tune::elastic_net::{certain, predict};
use crate::method::tune::{Curve, FoldScores};
use crate::solve::path::{Accuracy, Solution};

/// The least share of the penalised fit in a blend with its relaxed fit.
const LEAST_GAMMA: f64 = 1e-5;

/// The error that rough fits leave in a mean held-out loss falls with the root of the number of
/// observations. From this many on it is far below 1e-4.
const ENOUGH_TO_AVERAGE: usize = 1000;

/// How a training part's path is laid on that of the whole data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alignment {
    /// Linear in lambda between points, and constant beyond the ends.
    Lambda,
    /// Point by point, repeating the last.
    Fraction,
}

#[derive(Clone, Debug)]
pub struct PathValidation {
    /// A fold for each observation, from 0.
    pub folds: Vec<u32>,
    /// Per fold, penalty factors to use in place of the whole data's.
    pub factors: Option<Vec<Vec<f64>>>,
    /// Per fold, its weight in the means, if that is not its trials.
    pub fold_weights: Option<Vec<f64>>,
    pub measure: Measure,
    pub alignment: Alignment,
    /// Whether standard errors are between folds, or else between observations.
    pub grouped: bool,
    /// Shares of the penalised fit in its blend with the relaxed fit.
    pub gammas: Vec<f64>,
    pub keep_predictions: bool,
}

/// The results for one gamma.
#[derive(Clone, Debug)]
pub struct Validated {
    pub curve: Curve,
    /// Held-out linear predictors, observations by lambdas in column order; empty unless kept.
    pub predictions: Vec<f64>,
}

/// One fold's results for one gamma.
struct Scored {
    /// One for the fold, or one for each of its observations.
    scores: Vec<FoldScores>,
    predictions: Vec<f64>,
}

impl PathValidation {
    pub fn run(
        &self,
        method: &Glmnet,
        sample: &Sample,
        lambdas: &[f64],
        runner: &Runner,
    ) -> Result<Vec<Validated>> {
        let folds = Folds::Given(self.folds.clone());
        let splits = Splits::new(sample, &folds, &mut random::stream(0, &[]))?;
        let lengths =
            [self.factors.as_ref().map(Vec::len), self.fold_weights.as_ref().map(Vec::len)];
        if lengths.iter().flatten().any(|&length| length != splits.folds) {
            return Err(Error::Invalid("Penalty factors and weights are needed for every fold."));
        }
        let height = self.folds.len();
        if self.keep_predictions || !self.grouped {
            ensure_memory(3 * height * lambdas.len() * self.gammas.len())?;
        }
        let mut members = vec![Vec::new(); splits.folds];
        self.folds.iter().zip(0..).for_each(|(&fold, index)| members[fold as usize].push(index));

        let mut by_fold = splits.score(runner, |training, held_out, runner| {
            let paths = self.train(method, training, held_out.split, runner)?;
            let own_row = |&index: &usize| {
                let unit = sample.data.observations[index];
                let row = held_out.rows.partition_point(|&row| row < unit.row as usize);
                Observation { row: row as u32, ..unit }
            };
            let units: Vec<Observation> = members[held_out.split].iter().map(own_row).collect();
            let score = |&gamma: &f64| self.score(&paths, gamma, lambdas, held_out, &units);
            Ok(self.gammas.iter().map(score).collect::<Vec<_>>())
        })?;

        let gather = |gamma: usize| {
            let mut scores = Vec::new();
            let kept = if self.keep_predictions { height * lambdas.len() } else { 0 };
            let mut predictions = vec![0.0; kept];
            for (fold, members) in by_fold.iter_mut().zip(&members) {
                scores.append(&mut fold[gamma].scores);
                let columns = fold[gamma].predictions.chunks(members.len().max(1));
                for (part, whole) in columns.zip(predictions.chunks_mut(height)) {
                    members.iter().zip(part).for_each(|(&index, &eta)| whole[index] = eta);
                }
            }
            Ok(Validated { curve: Curve::new(self.measure, &scores, scores.len())?, predictions })
        };
        (0..self.gammas.len()).map(gather).collect()
    }

    /// A training part's penalised and relaxed solutions.
    fn train(
        &self,
        method: &Glmnet,
        training: &Sample,
        fold: usize,
        runner: &Runner,
    ) -> Result<[Vec<Solution>; 2]> {
        let mut method = method.clone();
        if let Some(factors) = &self.factors {
            method.penalty.factors = Some(factors[fold].clone());
        }
        let averages_out = self.folds.len() >= ENOUGH_TO_AVERAGE
            && !is_discrete(self.measure)
            && !self.keep_predictions;
        if averages_out && method.accuracy == Accuracy::Path {
            method.accuracy = Accuracy::Predictions;
        }
        if training.counts.require_both_outcomes().is_err() {
            return Ok([vec![certain(training)], Vec::new()]);
        }
        let GlmnetFit { path, relaxed, .. } = method.fit(training, runner)?;
        Ok([path.solutions, relaxed.map_or_else(Vec::new, |relaxed| relaxed.solutions)])
    }

    fn score(
        &self,
        [penalised, relaxed]: &[Vec<Solution>; 2],
        gamma: f64,
        lambdas: &[f64],
        held_out: &HeldOut,
        units: &[Observation],
    ) -> Scored {
        let gamma = if relaxed.is_empty() { 1.0 } else { gamma.max(LEAST_GAMMA) };
        let mut scorer = Scorer::new(self.measure, units);
        let blank = |trials: f64| FoldScores { trials, totals: Vec::with_capacity(lambdas.len()) };
        let mut scores = if self.grouped {
            vec![blank(held_out.counts.total_trials())]
        } else {
            units.iter().map(|unit| blank(unit.trials)).collect()
        };
        let (mut predictions, mut eta, mut blend) = (Vec::new(), Vec::new(), Vec::new());
        for (point, &lambda) in lambdas.iter().enumerate() {
            let lambda = match self.alignment {
                Alignment::Lambda => lambda,
                Alignment::Fraction => penalised[point.min(penalised.len() - 1)].lambda,
            };
            blend.clear();
            interpolate(penalised, lambda, gamma, &mut blend);
            if gamma < 1.0 {
                interpolate(relaxed, lambda, 1.0 - gamma, &mut blend);
            }
            predict(held_out, &blend, &mut eta);
            if self.keep_predictions {
                predictions.extend(units.iter().map(|unit| eta[unit.row as usize]));
            }
            if self.grouped {
                scores[0].totals.push(scorer.total(&mut eta, &held_out.counts));
            } else {
                let losses = scores.iter_mut().zip(scorer.each(&eta));
                losses.for_each(|(score, loss)| score.totals.push(loss));
            }
        }
        if let (Some(weights), [score]) = (&self.fold_weights, &mut scores[..]) {
            let weight = weights[held_out.split];
            score.totals.iter_mut().for_each(|total| *total *= weight / score.trials);
            score.trials = weight;
        }
        Scored { scores, predictions }
    }
}

/// Adds the one or two solutions that stand for `lambda`, with weights that sum to `share`.
fn interpolate<'a>(
    solutions: &'a [Solution],
    lambda: f64,
    share: f64,
    blend: &mut Vec<(&'a Solution, f64)>,
) {
    let points = neighbours(solutions, |solution| solution.lambda, lambda);
    let used = points.into_iter().filter(|&(_, weight)| weight > 0.0);
    blend.extend(used.map(|(point, weight)| (&solutions[point], share * weight)));
}
