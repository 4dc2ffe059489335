//! The performance of given risks, with standard errors.

use super::{Predictions, Scores, Spline, calibration};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::data::Outcomes;
use crate::likelihood::logistic::{expit, logit};
use crate::likelihood::ranking::Ranking;
use crate::matrix::design::padded;
use crate::matrix::linalg::dot;

#[derive(Clone, Copy, Debug)]
pub struct Uncertain {
    pub value: f64,
    pub standard_error: f64,
}

impl Uncertain {
    pub const UNKNOWN: Self = Self { value: f64::NAN, standard_error: f64::NAN };

    /// From the first two moments of `count` independent values.
    pub(super) fn mean([mean, square]: [f64; 2], count: f64) -> Self {
        Self {
            value: mean,
            standard_error: ((square - mean * mean).max(0.0) / (count - 1.0)).sqrt(),
        }
    }
}

pub struct Assessment {
    pub scores: Scores<Uncertain>,
    /// Predicted log odds, and the observed ones there.
    pub grid: Vec<f64>,
    pub curve: Vec<Uncertain>,
    pub net_benefit: Vec<Uncertain>,
}

/// Counts are numbers of individuals, and `thresholds` increase.
pub fn assess(
    risks: &[f64],
    outcomes: Outcomes,
    thresholds: &[f64],
    runner: &Runner,
) -> Result<Assessment> {
    let pad = |values: &[f64], filler| {
        let mut values = values.to_vec();
        values.resize(padded(values.len()), filler);
        values
    };
    let counts = Counts { events: pad(outcomes.events, 0.0), trials: pad(outcomes.trials, 0.0) };
    counts.require_both_outcomes()?;
    let risks = pad(risks, 0.5);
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
        net_benefit: predictions.net_benefit(&counts, thresholds),
    };
    if let Some((predictions, counts)) = without_certainties(predictions, counts) {
        assessment.calibrate(&predictions, &counts, runner)?;
    }
    Ok(assessment)
}

impl Assessment {
    fn calibrate(
        &mut self,
        predictions: &Predictions,
        counts: &Counts,
        runner: &Runner,
    ) -> Result<()> {
        let eta = &predictions.eta;
        let shift = calibration::intercept(eta, counts)?;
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
