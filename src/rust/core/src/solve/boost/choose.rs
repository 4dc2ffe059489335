//! Finds the candidate whose step leaves the least deviance, while evaluating few of them.

use super::{Booster, Candidates};
use crate::likelihood::logistic;
use crate::matrix::design::Moments;

/// A penalised Newton step for one candidate.
#[derive(Clone, Copy, Debug)]
pub(super) struct Proposal {
    pub candidate: usize,
    /// The change to the coefficient of the candidate's design column.
    pub amount: f64,
    /// Of the unpenalised step. It adds about this much to the degrees of freedom, or less.
    pub share: f64,
    /// Bounds on the fall in the loss.
    least_gain: f64,
    most_gain: f64,
}

impl Booster<'_> {
    pub(super) fn best_proposal(&self) -> Proposal {
        let (design, mut rivals) = (&self.sample.data.design, self.proposals());
        let first = rivals[0];
        let to_beat = rivals.iter().fold(f64::NEG_INFINITY, |most, one| one.least_gain.max(most));
        rivals.retain(|rival| rival.most_gain >= to_beat);
        if let [only] = rivals[..] {
            return only;
        }
        let with_loss = |proposal: Proposal| {
            let mut eta = self.state.eta.clone();
            self.candidates.add_to(design, proposal, &mut eta);
            (logistic::loss(&eta, self.sample.counts.outcomes()), proposal)
        };
        rivals
            .into_iter()
            .map(with_loss)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(first, |best| best.1)
    }

    /// Where no linear predictor moves by more than `m`, the curvature stays within a factor `exp(m)`.
    fn proposals(&self) -> Vec<Proposal> {
        let Candidates { columns, centres, scales } = &self.candidates;
        let moments = self.sample.data.design.moments(
            columns,
            centres,
            &self.state.residuals,
            &self.state.weights,
        );
        let propose = |(candidate, Moments { cross, squares }): (usize, Moments)| {
            let curvature = squares + self.penalty / scales[candidate].powi(2) + f64::MIN_POSITIVE;
            let amount = cross / curvature;
            let reach = amount.abs() * (1.0 + centres[candidate].abs());
            let (linear, quadratic) = (amount * cross, 0.5 * amount * amount * squares);
            let least_gain = if reach < 2.0 {
                linear - quadratic / (1.0 - reach / 3.0)
            } else {
                f64::NEG_INFINITY
            };
            let most_gain = linear - quadratic * (1.0 - reach / 3.0).max(0.0);
            Proposal { candidate, amount, share: squares / curvature, least_gain, most_gain }
        };
        moments.into_iter().enumerate().map(propose).collect()
    }
}
