//! The performance of given risks, with standard errors.

use super::calibration;
use super::curve::Spline;
use super::predictions::{Predictions, Scores, benefit_of_treating_all, pad};
use super::uncertain::Uncertain;
use crate::base::error::{Result, ensure_memory};
use crate::base::runner::Runner;
use crate::data::{Counts, Outcomes};
use crate::likelihood::logistic::{expit, logit};
use crate::likelihood::ranking::Ranking;
use crate::matrix::linalg::dot;
use crate::solve::intercept::best_shift;

/// Tenths, as in calibration plots.
const GROUPS: f64 = 10.0;

/// Keeps rounding from moving a risk that ends exactly on a tenth into the next one.
const SHARE_ROUNDING: f64 = 1e-9;

/// Sums over individuals of similar risk.
#[derive(Clone, Copy, Default)]
pub struct RiskGroup {
    pub individuals: f64,
    pub events: f64,
    pub expected: f64,
}

pub struct Assessment {
    pub scores: Scores<Uncertain>,
    /// Predicted log odds, and the observed ones there.
    pub grid: Vec<f64>,
    pub curve: Vec<Uncertain>,
    pub groups: Vec<RiskGroup>,
    pub net_benefit: Vec<Uncertain>,
    pub treat_all: Vec<f64>,
}

/// Counts are numbers of individuals, and `thresholds` increase.
pub fn assess(
    risks: &[f64],
    outcomes: Outcomes,
    thresholds: &[f64],
    runner: &Runner,
) -> Result<Assessment> {
    // The predictions, their ranking, and the design and fit of the calibration curve.
    ensure_memory(40 * risks.len())?;
    let counts =
        Counts { events: pad(outcomes.events.to_vec()), trials: pad(outcomes.trials.to_vec()) };
    counts.require_both_outcomes()?;
    let risks = pad(risks.to_vec());
    let eta = risks.iter().map(|&risk| logit(risk)).collect();
    let predictions = Predictions { eta, ranking: Ranking::new(&risks, &counts.trials), risks };

    let (total, observed) = (counts.total_trials(), counts.total_events());
    let mean_error = |power: i32| {
        let moment =
            |order: i32| predictions.mean(&counts, |risk, y| (risk - y).powi(order * power));
        Uncertain::mean([moment(1), moment(2)], total)
    };
    let ratio = observed / dot(&predictions.risks, &counts.trials);
    let mut assessment = Assessment {
        scores: Scores {
            auc: Uncertain {
                value: predictions.ranking.concordance(counts.outcomes()).auc(),
                standard_error: predictions.ranking.auc_variance(counts.outcomes()).sqrt(),
            },
            brier: mean_error(2),
            calibration_slope: Uncertain::UNKNOWN,
            calibration_intercept: Uncertain::UNKNOWN,
            calibration_in_the_large: mean_error(1),
            observed_expected: Uncertain {
                value: ratio,
                standard_error: ratio * (1.0 / observed - 1.0 / total).sqrt(),
            },
        },
        grid: Vec::new(),
        curve: Vec::new(),
        groups: risk_groups(&predictions, &counts),
        net_benefit: predictions.net_benefit(&counts, thresholds),
        treat_all: benefit_of_treating_all(&counts, thresholds),
    };
    if let Some((predictions, counts)) = without_certainties(predictions, counts) {
        assessment.calibrate(&predictions, &counts, runner)?;
    }
    Ok(assessment)
}

/// Equal risks stay together.
fn risk_groups(
    Predictions { risks, ranking, .. }: &Predictions,
    counts: &Counts,
) -> Vec<RiskGroup> {
    let (mut groups, mut below) = (vec![RiskGroup::default(); GROUPS as usize], 0.0);
    let total = counts.total_trials();
    for tied in Vec::from_iter(ranking.rows()).chunk_by(|&a, &b| risks[a] == risks[b]) {
        let sum = |values: &[f64]| tied.iter().map(|&row| values[row]).sum::<f64>();
        let individuals = sum(&counts.trials);
        below += individuals;
        let group = &mut groups[(GROUPS * (below / total).min(1.0) - SHARE_ROUNDING) as usize];
        group.individuals += individuals;
        group.events += sum(&counts.events);
        group.expected += individuals * risks[tied[0]];
    }
    groups.retain(|group| group.individuals > 0.0);
    groups
}

impl Assessment {
    fn calibrate(
        &mut self,
        predictions: &Predictions,
        counts: &Counts,
        runner: &Runner,
    ) -> Result<()> {
        let eta = &predictions.eta;
        let shift = best_shift(eta, counts)?.amount;
        let weight =
            |(eta, trials): (&f64, &f64)| trials * expit(eta + shift) * expit(-eta - shift);
        let information: f64 = eta.iter().zip(&counts.trials).map(weight).sum();
        self.scores.calibration_intercept =
            Uncertain { value: shift, standard_error: information.sqrt().recip() };
        self.scores.calibration_slope = calibration::slope(eta, counts)?;
        let spline = Spline::new(predictions, counts);
        self.curve = spline.curve(eta, counts, runner)?;
        self.grid = spline.grid;
        Ok(())
    }
}

/// A risk of 0 or 1 adds nothing to a calibration model's likelihood if it comes true, and makes
/// it zero if not. `None` when no such model can be fitted.
fn without_certainties(
    predictions: Predictions,
    mut counts: Counts,
) -> Option<(Predictions, Counts)> {
    let Predictions { mut eta, risks, .. } = predictions;
    for (row, eta) in eta.iter_mut().enumerate().filter(|(_, eta)| eta.is_infinite()) {
        if counts.events[row] != risks[row] * counts.trials[row] {
            return None;
        }
        (*eta, counts.events[row], counts.trials[row]) = (0.0, 0.0, 0.0);
    }
    counts.require_both_outcomes().ok()?;
    Some((Predictions::new(eta, &counts.trials), counts))
}
