//! The performance of given risks, with standard errors.

use super::cohort::Cohort;
use super::curve::Spline;
use super::predictions::{Predictions, benefit_of_treating_all, pad};
use crate::base::error::{Result, ensure_memory};
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::infer::rubin::Uncertain;
use crate::likelihood::logistic::logit;
use crate::likelihood::ranking::Ranking;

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
    /// In the order of `Scores::NAMES`.
    pub scores: [Uncertain; 6],
    /// Predicted log odds, and the observed ones there.
    pub grid: Vec<f64>,
    pub curve: Vec<Uncertain>,
    pub groups: Vec<RiskGroup>,
    pub net_benefit: Vec<Uncertain>,
    pub treat_all: Vec<f64>,
}

/// `thresholds` increase.
pub fn assess(
    risks: Vec<f64>,
    cohort: &Cohort,
    thresholds: &[f64],
    runner: &Runner,
) -> Result<Assessment> {
    // The predictions, their ranking and errors, and the design and fit of the calibration curve.
    ensure_memory(50 * risks.len())?;
    let (counts, risks) = (&cohort.counts, pad(risks));
    let eta = risks.iter().map(|&risk| logit(risk)).collect();
    let predictions = Predictions { eta, ranking: Ranking::new(&risks, &counts.trials), risks };
    let mut assessment = Assessment {
        scores: predictions.scores_with_errors(cohort)?.listed().map(|score| score.estimate),
        grid: Vec::new(),
        curve: Vec::new(),
        groups: risk_groups(&predictions, counts),
        net_benefit: predictions.net_benefit_with_errors(cohort, thresholds),
        treat_all: benefit_of_treating_all(counts, thresholds),
    };
    if let Some((eta, counts)) = predictions.without_certainties(counts) {
        let ranking = Ranking::new(&eta, &counts.trials);
        let spline = Spline::new(&eta, &ranking, &counts, cohort.sizes());
        assessment.curve = spline.curve(&eta, &counts, Some(cohort), runner)?;
        assessment.grid = spline.grid;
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
