//! Matched sets as the rows of an exact test.
//!
//! The doses of a set's cases add up to something between the least and the most that its members
//! allow. That sum enters as a binomial count with the same range and mean. For a set with one case
//! and a yes-no exposure this is exact: the count is whether the case is exposed.

use std::ops::Range;

use super::held::{CERTAIN, HeldFit, ROUNDING, Rows, invertible_information, nearest_whole};
use crate::data::{Counts, Matching, Sets};
use crate::likelihood::logistic::{expit, logit};
use crate::matrix::linalg::{dot, largest_size, product};
use crate::solve::basis::FullRankModel;
use crate::solve::newton::{Maximum, Status};

/// A count of `trials` steps of size `dose`.
struct Count {
    dose: f64,
    log_odds: f64,
    /// The observed share of the trials.
    share: f64,
    trials: f64,
}

impl Count {
    fn variance(&self) -> f64 {
        self.dose.powi(2) * self.trials * expit(self.log_odds) * expit(-self.log_odds)
    }

    fn is_certain(&self) -> bool {
        self.share * expit(-self.log_odds) + (1.0 - self.share) * expit(self.log_odds) < CERTAIN
    }
}

pub(super) fn held_fit(model: &FullRankModel, column: usize, maximum: &Maximum) -> HeldFit {
    let direction = model.profile_direction(column, &invertible_information(maximum));
    let information = dot(&direction, &product(&maximum.last.point.information.matrix, &direction));
    let counts = |coefficients: &[f64]| {
        let mut counts = counts(model, maximum, coefficients);
        counts.retain(|count| maximum.status != Status::Diverging || !count.is_certain());
        (counts.iter().map(Count::variance).sum::<f64>(), counts)
    };
    let own = Vec::from_iter((0..model.basis.nrows()).map(|other| f64::from(other == column)));
    // Whole multiples of other indicators turn a common level into its rare reference level.
    let (regression, mut reduced) = (model.coefficients(&direction), own.clone());
    let is_indicator = |position: usize| !model.continuous.contains(&position);
    if model.position(column).is_some_and(is_indicator) {
        for (_, &other) in model.columns.iter().enumerate().filter(|(k, _)| is_indicator(*k)) {
            reduced[other] = nearest_whole(regression[other]);
        }
    }
    let plain = counts(&own);
    let (variance, counts) = (reduced != own)
        .then(|| counts(&reduced))
        .filter(|other| other.0 < plain.0)
        .unwrap_or(plain);
    // The regression of the adjusted score on the count's.
    let slope = (information / variance).min(1.0);
    let each = |part: &dyn Fn(&Count) -> f64| Vec::from_iter(counts.iter().map(part));
    let rows = Rows {
        doses: each(&|count| count.dose),
        adjusted: each(&|count| slope * count.dose),
        log_odds: each(&|count| count.log_odds),
        risks: each(&|count| expit(count.log_odds)),
        events: each(&|count| count.share * count.trials),
        trials: each(&|count| count.trials),
    };
    HeldFit { rows, information, ..HeldFit::default() }
}

/// For the doses that are this combination of the data's columns.
fn counts(model: &FullRankModel, maximum: &Maximum, coefficients: &[f64]) -> Vec<Count> {
    let mut doses = model.design.product(&model.theta(coefficients));
    let rounding = ROUNDING * largest_size(&doses);
    doses.iter_mut().filter(|dose| dose.abs() < rounding).for_each(|dose| *dose = 0.0);
    let (trials, rows) = (&model.likelihood.counts().trials, &maximum.last.point.rows);
    let (Matching::Sets(Sets { rows: sets, members, .. }), Some(curvature)) =
        (model.matching, &rows.within_sets)
    else {
        let log_odds = model.objective().linear_predictor(&maximum.theta);
        // A row is a control less its case, so the case has the higher dose where that is negative.
        let pair = |row: usize| Count {
            dose: doses[row].abs(),
            log_odds: doses[row].signum() * log_odds[row],
            share: f64::from(doses[row] < 0.0),
            trials: trials[row],
        };
        return (0..doses.len()).filter(|&row| doses[row] * trials[row] != 0.0).map(pair).collect();
    };
    let covariances = curvature.times(&doses);
    let count = |set: &Range<usize>| {
        let (weight, own) = (trials[set.start] / members.trials[set.start], &doses[set.clone()]);
        let size = largest_size(own);
        if weight == 0.0 || size == 0.0 {
            return None;
        }
        let mut order = Vec::from_iter(set.clone());
        order.sort_unstable_by(|&a, &b| doses[a].total_cmp(&doses[b]));
        let least = filled(order.iter(), &doses, members, set);
        let range = filled(order.iter().rev(), &doses, members, set) - least;
        let observed = dot(own, &members.events[set.clone()]) - least;
        let expected = observed - dot(own, &rows.residuals[set.clone()]) / weight;
        let chance = (expected / range).clamp(1e-15, 1.0 - 1e-15);
        // The set's first case has a dose of 0.
        let other = doses[order[0]] + doses[order[order.len() - 1]];
        let steps = if own.iter().all(|&dose| dose == 0.0 || (dose - other).abs() < rounding) {
            (range / size).round()
        } else {
            let variance = dot(own, &covariances[set.clone()]) / weight;
            (range * range * chance * (1.0 - chance) / variance)
                .max(1.0)
                .min(members.trials[set.clone()].iter().sum())
        };
        let share = observed / range;
        let on_lattice = [0.0, 1.0, (share * steps).round() / steps];
        let share =
            on_lattice.into_iter().find(|at| (at - share).abs() < ROUNDING).unwrap_or(share);
        Some(Count { dose: range / steps, log_odds: logit(chance), share, trials: weight * steps })
    };
    sets.iter().filter_map(count).collect()
}

/// The sum of the cases' doses if the cases of `set` were its first members in this order.
fn filled<'a>(
    order: impl Iterator<Item = &'a usize>,
    doses: &[f64],
    members: &Counts,
    set: &Range<usize>,
) -> f64 {
    let mut cases: f64 = members.events[set.clone()].iter().sum();
    let part = |&row: &usize| {
        let taken = members.trials[row].min(cases);
        cases -= taken;
        taken * doses[row]
    };
    order.map(part).sum()
}
