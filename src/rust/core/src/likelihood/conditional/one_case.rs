//! A set with one case, which is each member with a chance proportional to its odds.

use super::Set;
use super::curvature::{Curvature, Forms};
use crate::data::Outcomes;

/// Turns the rows' `odds`, summed over their members, into the cases that the sample expects of
/// them, and writes their residuals. Returns the sum of the odds.
#[inline(always)]
pub(super) fn expect(set: &Set, events: &[f64], odds: &mut [f64], residuals: &mut [f64]) -> f64 {
    let total: f64 = odds.iter().sum();
    let scale = set.weight / total;
    for ((residual, odds), events) in residuals.iter_mut().zip(odds).zip(events) {
        *odds *= scale;
        *residual = set.weight * events - *odds;
    }
    total
}

/// Turns `values` from linear predictors into residuals, and returns the set's loss.
pub(super) fn add(set: &Set, members: Outcomes, values: &mut [f64], out: &mut Curvature) -> f64 {
    let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (mut of_case, odds) = (0.0, &mut out.diagonal[set.rows.clone()]);
    let rows = values.iter().zip(members.events).zip(members.trials);
    for (odds, ((value, events), trials)) in odds.iter_mut().zip(rows) {
        of_case += events * (value - highest);
        *odds = trials * (value - highest).exp();
    }
    let (total, per_copy) = (expect(set, members.events, odds, values), set.weight.recip());
    for (variance, expected) in out.variances[set.rows.clone()].iter_mut().zip(&*odds) {
        *variance = expected * (1.0 - expected * per_copy).max(0.0);
    }
    out.loadings.extend(odds.iter().map(|expected| expected * per_copy));
    out.weights.push(-set.weight);
    out.close_set(set, 1, None);
    set.weight * (total.ln() - of_case)
}

/// Writes each row's coefficient in the log-determinant's gradient, and returns the set's leverage.
pub(super) fn third_moments(forms: &Forms, out: &mut [f64]) -> f64 {
    let rows = || forms.loadings.iter().zip(forms.centred);
    let leverage: f64 = rows().map(|(chance, variance)| chance * variance).sum();
    for (out, (chance, variance)) in out.iter_mut().zip(rows()) {
        *out = chance * (variance - leverage);
    }
    leverage
}
