//! Measures of predictive performance.

use crate::logistic::Outcomes;

/// The chance that an event has a higher score than a non-event, ties counting half. NaN without both.
pub fn auc(scores: &[f64], outcomes: Outcomes) -> f64 {
    let mut rows: Vec<(f64, usize)> =
        scores.iter().copied().zip(0..).filter(|&(_, row)| outcomes.trials[row] > 0.0).collect();
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut concordant, mut all_events, mut others_below) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let events: f64 = tied.iter().map(|&(_, row)| outcomes.events[row]).sum();
        let others: f64 =
            tied.iter().map(|&(_, row)| outcomes.trials[row] - outcomes.events[row]).sum();
        concordant += events * (others_below + 0.5 * others);
        all_events += events;
        others_below += others;
    }
    concordant / (all_events * others_below)
}
