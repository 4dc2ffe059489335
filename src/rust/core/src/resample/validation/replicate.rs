//! One bootstrap sample, or one repeat of cross-validation.

use crate::base::error::Result;
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::data::folds::{Folds, Splits};
use crate::data::sample::Sample;
use crate::likelihood::ranking::{Concordance, Ranking};
use crate::method::{self, Details, Fit, Method};
use crate::penalty::Prior;
use crate::resample::metrics::{Predictions, Scores, Spline, Uncertain, pad};
use crate::solve::basis::FullRankModel;
use crate::solve::fit::LikelihoodMethod;

/// Individuals whose risks are kept from every bootstrap model.
const SHOWN: usize = 100;

/// A row that a separating direction moves by less than this is moved only by rounding.
const LEAST_MOVE: f64 = 1e-6;

/// Counts of refitted models.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub models: usize,
    pub separated: usize,
    /// Their sample had nobody with some level or exposure.
    pub lost_column: usize,
    /// They kept no term.
    pub empty: usize,
    /// Per term.
    pub included: Vec<usize>,
}

impl Tally {
    pub(super) fn new(terms: usize) -> Self {
        Self { included: vec![0; terms], ..Self::default() }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.models += other.models;
        self.separated += other.separated;
        self.lost_column += other.lost_column;
        self.empty += other.empty;
        self.included.iter_mut().zip(&other.included).for_each(|(sum, count)| *sum += count);
    }
}

pub(super) struct Scorecard {
    pub scores: Scores,
    pub net_benefit: Vec<Uncertain>,
    /// Observed log odds along the spline's grid.
    pub curve: Vec<f64>,
}

pub(super) struct ScoredResample {
    /// On the bootstrap sample itself.
    pub training: Option<Scorecard>,
    /// On the original data, or out of fold.
    pub test: Scorecard,
    pub tally: Tally,
    /// Empty and NaN under cross-validation, whose models share most of their data.
    pub risks: Vec<f64>,
    pub instability: f64,
}

pub(super) struct Refitter<'a> {
    thresholds: &'a [f64],
    terms: &'a [Vec<usize>],
    pub method: &'a Method,
    pub sample: &'a Sample<'a>,
    pub original: Predictions,
    pub spline: Spline,
    shown_rows: Vec<usize>,
    informative_columns: usize,
}

impl<'a> Refitter<'a> {
    pub fn new(
        thresholds: &'a [f64],
        terms: &'a [Vec<usize>],
        method: &'a Method,
        fit: &Fit,
        sample: &'a Sample,
        runner: &Runner,
    ) -> Result<Self> {
        sample.counts.require_both_outcomes()?;
        let original = Predictions::new(log_odds(fit, sample), &sample.counts.trials);
        let shares: Vec<f64> = (0..SHOWN).map(|k| (k as f64 + 0.5) / SHOWN as f64).collect();
        let mut shown_rows = original.ranking.quantile_rows(&sample.counts.trials, &shares);
        shown_rows.dedup();
        let spline = Spline::new(&original, &sample.counts);
        let informative_columns = informative_columns(method, fit, sample, runner)?.len();
        Ok(Self {
            thresholds,
            terms,
            method,
            sample,
            original,
            spline,
            shown_rows,
            informative_columns,
        })
    }

    pub fn bootstrap(&self, rng: &mut Rng, runner: &Runner) -> Result<ScoredResample> {
        let (drawn, counts) = (self.sample.bootstrap(rng)?, &self.sample.counts);
        let (eta, tally) = self.refit(&drawn, rng, runner)?;
        let predictions = Predictions::new(eta, &counts.trials);
        let rows = predictions.risks.iter().zip(&self.original.risks).zip(&counts.trials);
        let distance: f64 = rows.map(|((new, old), trials)| trials * (new - old).abs()).sum();
        Ok(ScoredResample {
            training: Some(self.evaluate(&predictions, &drawn.counts)?),
            test: self.evaluate(&predictions, counts)?,
            tally,
            risks: self.shown_risks(&predictions),
            instability: distance / counts.total_trials(),
        })
    }

    /// Scores all the held-out predictions together, since one fold may have too few events. The
    /// AUC compares only predictions of the same model, because pooling biases it downwards.
    pub fn cross_validate(
        &self,
        count: usize,
        rng: &mut Rng,
        runner: &Runner,
    ) -> Result<ScoredResample> {
        let splits = Splits::new(self.sample, &Folds::Stratified { count, repeats: 1 }, rng)?;
        let (mut eta, mut counts) = (Vec::new(), Counts::tally(0, []));
        let (mut within_folds, mut tally) = (Concordance::default(), Tally::new(self.terms.len()));
        for split in 0..splits.count() {
            let (training, held_out) = splits.split(split);
            let (predicted, own_tally) = self.refit(&training, rng, runner)?;
            tally.merge(&own_tally);
            let start = eta.len();
            for unit in held_out {
                eta.push(predicted[unit.row as usize]);
                counts.events.push(unit.events);
                counts.trials.push(unit.trials);
            }
            let outcomes = counts.outcomes_of(start..eta.len());
            let fold = Ranking::new(&eta[start..], outcomes.trials).concordance(outcomes);
            within_folds.concordant += fold.concordant;
            within_folds.pairs += fold.pairs;
        }
        let counts = Counts { events: pad(counts.events), trials: pad(counts.trials) };
        let mut test = self.evaluate(&Predictions::new(pad(eta), &counts.trials), &counts)?;
        test.scores.auc = within_folds.auc();
        // Intercepts alone differ only by what their folds held out, which fakes a negative slope.
        if tally.empty == tally.models && self.sample.data.offset.iter().all(|&value| value == 0.0)
        {
            test.scores.calibration_slope = f64::NAN;
        }
        Ok(ScoredResample { training: None, test, tally, risks: Vec::new(), instability: f64::NAN })
    }

    /// The log odds of every design row under the model of `part`.
    fn refit(&self, part: &Sample, rng: &mut Rng, runner: &Runner) -> Result<(Vec<f64>, Tally)> {
        part.counts.require_both_outcomes()?;
        let fit = method::fit(self.method, part, rng, runner)?;
        let columns = informative_columns(self.method, &fit, part, runner)?;
        let is_used = |j: &usize| fit.coefficients[*j] != 0.0 && columns.binary_search(j).is_ok();
        let included =
            Vec::from_iter(self.terms.iter().map(|term| term.iter().any(is_used).into()));
        let tally = Tally {
            models: 1,
            separated: usize::from(fit.is_separated()),
            lost_column: usize::from(columns.len() < self.informative_columns),
            empty: usize::from(!included.contains(&1)),
            included,
        };
        Ok((log_odds(&fit, self.sample), tally))
    }

    pub fn evaluate(&self, predictions: &Predictions, counts: &Counts) -> Result<Scorecard> {
        let curve = self.spline.rough_curve(&predictions.eta, counts)?;
        let net_benefit = predictions.net_benefit(counts, self.thresholds);
        Ok(Scorecard { scores: predictions.scores(counts)?, net_benefit, curve })
    }

    pub fn shown_risks(&self, predictions: &Predictions) -> Vec<f64> {
        self.shown_rows.iter().map(|&row| predictions.risks[row]).collect()
    }
}

/// A separated model's certainties become odds of half an individual against the `whole` sample,
/// so that its scores are finite and do not depend on where the iteration stopped.
fn log_odds(fit: &Fit, whole: &Sample) -> Vec<f64> {
    let data = whole.data;
    let mut eta = data.linear_predictor(&fit.coefficients);
    let shrunk_away =
        matches!(&fit.details, Details::Heuristic { shrunk, .. } if shrunk.applied_factor == 0.0);
    if !fit.is_separated() || shrunk_away {
        return eta;
    }
    let limit = (2.0 * whole.counts.total_trials().max(whole.observations() as f64)).ln();
    match fit.estimate().and_then(|estimate| estimate.separation.as_ref()) {
        Some(separation) => {
            let moves = data.design.product(&data.to_design_scale(&separation.direction));
            for (eta, moved) in
                eta.iter_mut().zip(moves).filter(|(_, moved)| moved.abs() > LEAST_MOVE)
            {
                *eta = limit.copysign(moved);
            }
        }
        None => eta.iter_mut().for_each(|eta| *eta = eta.clamp(-limit, limit)),
    }
    eta
}

/// In increasing order: those that are not aliased for a likelihood method, or else that vary.
fn informative_columns(
    method: &Method,
    fit: &Fit,
    sample: &Sample,
    runner: &Runner,
) -> Result<Vec<usize>> {
    Ok(match (method, &fit.details) {
        // Such a prior gives an estimate even where the sample says nothing.
        (Method::Likelihood(LikelihoodMethod { prior: Prior::LogF(_), .. }), _) => {
            FullRankModel::full(sample, &Prior::Flat, runner)?.columns
        }
        (_, Details::Likelihood(estimate) | Details::Heuristic { ml: estimate, .. }) => {
            estimate.columns.clone()
        }
        _ => (0..).zip(sample.spreads()).filter(|(_, x)| x.sd > 0.0).map(|(j, _)| j).collect(),
    })
}
