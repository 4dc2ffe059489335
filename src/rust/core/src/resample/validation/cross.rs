//! One repeat of cross-validation. All the held-out predictions are scored together, since one
//! fold may have too few events.

use super::procedure::{Procedure, Tally, cohort_of};
use super::{Scorecard, scorecard};
use crate::base::error::Result;
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::folds::{Folds, Splits};
use crate::data::{Counts, Observation, Outcomes};
use crate::infer::rubin::Uncertain;
use crate::likelihood::ranking::{Concordance, Ranking};
use crate::resample::metrics::{Linearised, Predictions, pad};

pub(super) struct Repeat {
    /// The errors are those of predictions that are taken as given.
    pub scorecard: Scorecard,
    /// Of each score from that of the first procedure.
    pub differences: Vec<Uncertain>,
    pub tally: Tally,
}

/// A repeat for each procedure, all on the same folds.
pub(super) fn cross_validate(
    procedures: &[Procedure],
    folds: usize,
    thresholds: &[f64],
    rng: &Rng,
    runner: &Runner,
) -> Result<Vec<Repeat>> {
    let (mut repeats, mut reference) = (Vec::new(), Vec::new());
    for procedure in procedures {
        let held_out = procedure.hold_out(folds, &mut rng.clone(), runner)?;
        let cohort = cohort_of(procedure.data(), &held_out.observations);
        let (mut scorecards, mut all_scores) = (Vec::new(), Vec::new());
        for eta in &held_out.log_odds {
            let predictions = Predictions::new(pad(eta.clone()), &cohort.counts.trials);
            let mut scores = predictions.scores_with_errors(&cohort)?;
            let auc = held_out.auc(eta, &cohort.counts, procedure);
            if !auc.is_nan() {
                scores.auc.estimate.value = auc;
            }
            // Intercepts alone differ only by what their folds held out, which fakes a negative slope.
            let (tally, offset) = (&held_out.tally, &procedure.data().offset);
            if tally.empty == tally.models && offset.iter().all(|&value| value == offset[0]) {
                scores.calibration_slope = Linearised::without_error(f64::NAN);
            }
            let scores = scores.listed();
            scorecards.push(scorecard(
                scores.each_ref().map(|score| score.estimate),
                predictions.net_benefit_with_errors(&cohort, thresholds),
                procedure.spline.curve(&predictions.eta, &cohort.counts, Some(&cohort), runner)?,
            ));
            all_scores.extend((procedures.len() > 1).then_some(scores));
        }
        let differences = differences(&all_scores, &reference);
        repeats.push(Repeat {
            scorecard: Uncertain::pool(&scorecards),
            differences,
            tally: held_out.tally,
        });
        if repeats.len() == 1 {
            reference = all_scores;
        }
    }
    Ok(repeats)
}

/// Imputations are paired in order, and a model of complete data goes with each.
fn differences(scores: &[[Linearised; 6]], reference: &[[Linearised; 6]]) -> Vec<Uncertain> {
    if reference.is_empty() {
        return Vec::new();
    }
    let pairs = scores.iter().cycle().zip(reference.iter().cycle());
    let differences = pairs.take(scores.len().max(reference.len())).map(|(own, other)| {
        Vec::from_iter(own.iter().zip(other).map(|(own, other)| own.minus(other)))
    });
    Uncertain::pool(&Vec::from_iter(differences))
}

/// Everyone, fold by fold.
#[derive(Default)]
struct HeldOutPredictions {
    observations: Vec<Observation>,
    folds: Vec<u32>,
    /// Per imputation.
    log_odds: Vec<Vec<f64>>,
    tally: Tally,
}

impl Procedure<'_> {
    fn hold_out(&self, count: usize, rng: &mut Rng, runner: &Runner) -> Result<HeldOutPredictions> {
        let folds = Folds::Stratified { count, repeats: 1 };
        let splits = self.draw(rng, |sample, rng| Splits::new(sample, &folds, rng))?;
        let mut all = HeldOutPredictions::default();
        all.log_odds.resize(splits.len(), Vec::new());
        for fold in 0..splits[0].count() {
            let (training, held): (Vec<_>, Vec<_>) =
                splits.iter().map(|one| one.split(fold)).unzip();
            let (log_odds, tally) = self.refit(&training, rng, runner)?;
            for ((kept, eta), held) in all.log_odds.iter_mut().zip(log_odds).zip(&held) {
                kept.extend(held.iter().map(|one| eta[one.row as usize]));
            }
            all.observations.extend(&held[0]);
            all.folds.resize(all.observations.len(), fold as u32);
            all.tally = all.tally.merge(&tally);
        }
        Ok(all)
    }
}

impl HeldOutPredictions {
    /// Compares only predictions of the same model, because pooling them biases the AUC downwards.
    /// A fold has all the pairs within its clusters but few of those between clusters, so the two
    /// kinds are weighted as in the whole data. NaN if no fold has a pair of the second kind.
    fn auc(&self, eta: &[f64], counts: &Counts, procedure: &Procedure) -> f64 {
        let in_folds = concordance_within(&self.folds, eta, counts);
        let Some(groups) = &procedure.data().units.groups else { return in_folds.auc() };
        let cluster = |one: &Observation| groups.of_observation[one.origin as usize];
        let in_clusters =
            concordance_within(&Vec::from_iter(self.observations.iter().map(cluster)), eta, counts);
        let between = in_folds.pairs - in_clusters.pairs;
        if between <= 1e-9 * in_folds.pairs {
            return f64::NAN;
        }
        let pairs = counts.total_events() * (counts.total_trials() - counts.total_events());
        let share = (in_folds.concordant - in_clusters.concordant) / between;
        (in_clusters.concordant + share * (pairs - in_clusters.pairs)) / pairs
    }
}

/// Over the pairs within each run of equal `labels`.
fn concordance_within(labels: &[u32], eta: &[f64], counts: &Counts) -> Concordance {
    let (mut total, mut start) = (Concordance::default(), 0);
    for run in labels.chunk_by(u32::eq) {
        let outcomes: Outcomes = counts.outcomes_of(start..start + run.len());
        let own =
            Ranking::new(&eta[start..start + run.len()], outcomes.trials).concordance(outcomes);
        total.concordant += own.concordant;
        total.pairs += own.pairs;
        start += run.len();
    }
    total
}
