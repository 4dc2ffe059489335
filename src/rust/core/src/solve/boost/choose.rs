//! Finds the candidate whose step leaves the least deviance, while evaluating few of them.

use super::running::Running;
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
    pub(super) fn best_proposal(&mut self) -> Proposal {
        let (mut rivals, design) = (self.proposals(), &self.sample.data.design);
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

    /// Of all candidates, or of those whose running moments leave them a chance.
    fn proposals(&mut self) -> Vec<Proposal> {
        let Candidates { columns, centres, running, .. } = &self.candidates;
        let bounds = |(k, one): (usize, &Option<Running>)| {
            let Some(one) = one else { return [f64::NEG_INFINITY, f64::INFINITY] };
            let [least, most] = one.extremes().map(|moments| self.propose(k, moments));
            [least.least_gain, most.most_gain]
        };
        let bounds = Vec::from_iter(running.iter().enumerate().map(bounds));
        let to_beat = bounds.iter().fold(f64::NEG_INFINITY, |most, one| one[0].max(most));
        let is_out = |k: usize| bounds.get(k).is_some_and(|one| one[1] < to_beat);
        let open = Vec::from_iter((0..columns.len()).filter(|&k| !is_out(k)));
        let (columns, centres): (Vec<usize>, Vec<f64>) =
            open.iter().map(|&k| (columns[k], centres[k])).unzip();
        let moments = self.sample.data.design.moments(
            &columns,
            &centres,
            &self.state.residuals,
            &self.state.weights,
        );
        let Candidates { are_binary, running, .. } = &mut self.candidates;
        for (&k, &moments) in open.iter().zip(&moments).filter(|(k, _)| are_binary[**k]) {
            if let Some(one) = running.get_mut(k) {
                *one = Some(Running { moments, errors: Moments::default() });
            }
        }
        open.into_iter().zip(moments).map(|(k, moments)| self.propose(k, moments)).collect()
    }

    /// Where no linear predictor moves by more than `m`, the curvature stays within a factor `exp(m)`.
    fn propose(&self, candidate: usize, Moments { cross, squares }: Moments) -> Proposal {
        let Candidates { centres, scales, .. } = &self.candidates;
        let curvature = squares + self.penalty / scales[candidate].powi(2) + f64::MIN_POSITIVE;
        let amount = cross / curvature;
        let reach = amount.abs() * (1.0 + centres[candidate].abs());
        let (linear, quadratic) = (amount * cross, 0.5 * amount * amount * squares);
        let least_gain =
            if reach < 2.0 { linear - quadratic / (1.0 - reach / 3.0) } else { f64::NEG_INFINITY };
        let most_gain = linear - quadratic * (1.0 - reach / 3.0).max(0.0);
        Proposal { candidate, amount, share: squares / curvature, least_gain, most_gain }
    }
}
