//! The scores of predictions with their standard errors, under the cohort's design.

use super::calibration;
use super::cohort::{Cohort, Linearised};
use super::predictions::{Predictions, Scores};
use crate::base::error::Result;
use crate::data::Counts;
use crate::infer::rubin::Uncertain;
use crate::likelihood::logistic;
use crate::matrix::linalg::{dot, sum};
use crate::solve::intercept::best_shift;

impl Predictions {
    /// With a single outcome, only the Brier score and the comparisons of totals have a value.
    pub fn scores_with_errors(&self, cohort: &Cohort) -> Result<Scores<Linearised>> {
        let (counts, risks) = (&cohort.counts, &self.risks);
        let total = counts.total_trials();
        let mean_error = |power: i32| {
            let error = |risk: f64, y: f64| (risk - y).powi(power);
            let influence = |row: usize| [0.0, 1.0].map(|y| error(risks[row], y) / total);
            cohort.linearise(self.mean(counts, error), influence)
        };
        let (observed, expected) = (counts.total_events(), dot(risks, &counts.trials));
        let ratio = observed / expected;
        let mut observed_expected =
            cohort.linearise(ratio, |row| [0.0, 1.0].map(|y| (y - ratio * risks[row]) / expected));
        if cohort.is_simple() {
            observed_expected.estimate.standard_error =
                ratio * (1.0 / observed - 1.0 / total).sqrt();
        }
        let unknown = || Linearised::without_error(f64::NAN);
        let [calibration_intercept, calibration_slope] = match self.without_certainties(counts) {
            Some((eta, counts)) => calibrate(&eta, &counts, cohort)?,
            None => [unknown(), unknown()],
        };
        Ok(Scores {
            auc: self.auc_with_error(cohort),
            brier: mean_error(2),
            calibration_slope,
            calibration_intercept,
            calibration_in_the_large: mean_error(1),
            observed_expected,
        })
    }

    /// After DeLong et al.: from each individual's share of concordant pairs.
    fn auc_with_error(&self, cohort: &Cohort) -> Linearised {
        let Counts { events, trials } = &cohort.counts;
        let pairs = self.ranking.concordance(cohort.counts.outcomes());
        let mut influence = vec![[0.0; 2]; trials.len()];
        let (mut events_above, mut others_below) = (sum(events), 0.0);
        for tied in
            Vec::from_iter(self.ranking.rows()).chunk_by(|&a, &b| self.eta[a] == self.eta[b])
        {
            let own_events: f64 = tied.iter().map(|&row| events[row]).sum();
            let own_others: f64 = tied.iter().map(|&row| trials[row] - events[row]).sum();
            let concordant = [events_above - 0.5 * own_events, others_below + 0.5 * own_others];
            tied.iter().for_each(|&row| influence[row] = concordant.map(|n| n / pairs.pairs));
            events_above -= own_events;
            others_below += own_others;
        }
        let mut auc = cohort.linearise_within(pairs.auc(), true, |row| influence[row]);
        // What is left of the error of a perfect or constant ranking is rounding.
        if auc.estimate.standard_error < 1e-12 {
            auc.estimate.standard_error = 0.0;
        }
        auc
    }

    /// Of `net_benefit()`.
    pub fn net_benefit_with_errors(&self, cohort: &Cohort, thresholds: &[f64]) -> Vec<Uncertain> {
        let total = cohort.counts.total_trials();
        let with_error = |(value, &threshold): (f64, &f64)| {
            let gains = [-threshold / (1.0 - threshold) / total, 1.0 / total];
            let influence =
                |row: usize| gains.map(|gain| gain * f64::from(self.risks[row] >= threshold));
            cohort.linearise(value, influence).estimate
        };
        let values = self.net_benefit(&cohort.counts, thresholds);
        values.into_iter().zip(thresholds).map(with_error).collect()
    }

    /// The log odds and counts that calibration models are fitted to, if any can be. A risk of 0 or
    /// 1 adds nothing to their likelihood if it comes true, and makes it zero if not.
    pub(super) fn without_certainties(&self, counts: &Counts) -> Option<(Vec<f64>, Counts)> {
        let (mut eta, mut counts) = (self.eta.clone(), counts.clone());
        for (row, eta) in eta.iter_mut().enumerate().filter(|(_, eta)| eta.is_infinite()) {
            if counts.events[row] != self.risks[row] * counts.trials[row] {
                return None;
            }
            (*eta, counts.events[row], counts.trials[row]) = (0.0, 0.0, 0.0);
        }
        counts.require_both_outcomes().ok()?;
        Some((eta, counts))
    }
}

/// The calibration intercept and slope.
fn calibrate(eta: &[f64], counts: &Counts, cohort: &Cohort) -> Result<[Linearised; 2]> {
    let coefficient = |[intercept, slope]: [f64; 2], is_slope: bool| {
        let fitted: Vec<f64> = eta.iter().map(|eta| intercept + slope * eta).collect();
        let mut risks = vec![0.0; eta.len()];
        logistic::probabilities(&fitted, &mut risks);
        let weights =
            Vec::from_iter(risks.iter().zip(&counts.trials).map(|(p, n)| n * p * (1.0 - p)));
        // Centring takes the intercept out of the slope's equation.
        let centre = dot(eta, &weights) / sum(&weights);
        let column = |row: usize| if is_slope { eta[row] - centre } else { 1.0 };
        let information: f64 = (0..eta.len()).map(|row| weights[row] * column(row).powi(2)).sum();
        let mut found = cohort.linearise(if is_slope { slope } else { intercept }, |row| {
            let leverage = f64::from(counts.trials[row] > 0.0) * column(row) / information;
            [0.0, 1.0].map(|y| leverage * (y - risks[row]))
        });
        if cohort.is_simple() {
            found.estimate.standard_error = information.sqrt().recip();
        }
        found
    };
    let line = calibration::line(eta, counts)?;
    Ok([
        coefficient([best_shift(eta, counts)?.amount, 1.0], false),
        if line[1].is_finite() {
            coefficient(line, true)
        } else {
            Linearised::without_error(line[1])
        },
    ])
}
