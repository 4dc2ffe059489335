//! Which held-out rows can be scored.

use std::borrow::Cow;

use crate::data::Counts;
use crate::data::folds::HeldOut;
use crate::likelihood::logistic::logit;
use crate::likelihood::measure::Measure;

/// Log odds this far from the training part's stand in for infinite ones, where some are infinite.
const STAND_IN: f64 = 12.0;

/// Where terms without a penalty separate a training part, they predict some rows with certainty,
/// whatever the shrinkage. A miss among those has an infinite deviance for every candidate, so it
/// cannot help to choose one, and those rows are left out. `eta` is that of the unpenalised fit.
///
/// Any other confident miss counts in full: a penalty keeps its log odds finite, and it is the
/// evidence for more shrinkage that cross-validation is looking for.
pub fn scorable<'a>(
    held_out: &'a HeldOut,
    training: &Counts,
    measure: Measure,
    separated_eta: Option<&[f64]>,
) -> Cow<'a, Counts> {
    let mut counts = Cow::Borrowed(&held_out.counts);
    if let (Some(eta), Measure::Deviance) = (separated_eta, measure) {
        let typical = logit(training.total_events() / training.total_trials());
        let Counts { events, trials } = counts.to_mut();
        for row in (0..eta.len()).filter(|&row| (eta[row] - typical).abs() > STAND_IN) {
            (events[row], trials[row]) = (0.0, 0.0);
        }
    }
    counts
}
