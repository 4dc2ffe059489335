//! The conditional likelihood as a path's solver needs it, with one weight per row.
//!
//! The information is taken to be `X' W X` with the columns centred within sets, as if each set had
//! an intercept. That is exact with one case. With several it is close, and the score is exact.

use faer::Mat;
use pulp::{Arch, Simd};

use super::{Conditional, Curvature, one_case, several_cases};
use crate::likelihood::logistic::exp_minus_abs;
use crate::likelihood::{Loss, RowLikelihood};
use crate::matrix::design::{Design, Moments};

/// About the largest relative error of that information, which is in small, unbalanced sets.
const SEVERAL_CASES_ERROR: f64 = 0.3;

impl RowLikelihood for Conditional<'_> {
    fn derivatives(&self, values: &mut [f64], weights: &mut [f64], wanted: Loss) -> f64 {
        odds(values, &self.members.trials, weights);
        let (mut loss, mut done, mut exact) = (0.0, 0, None);
        for set in &self.sets {
            let rows = set.rows.clone();
            if done < rows.start {
                values[done..rows.start].fill(0.0);
                weights[done..rows.start].fill(0.0);
            }
            done = rows.end;
            let (length, members) = (values.len(), self.members.outcomes_of(rows.clone()));
            let (values, weights) = (&mut values[rows.clone()], &mut weights[rows.clone()]);
            if set.cases > 1.0 {
                let exact = exact.get_or_insert_with(|| Curvature::new(length));
                loss += several_cases::add(set, members, values, exact);
                match_variances(&exact.variances[rows], members.trials, weights);
                continue;
            }
            // The case's own odds are 1, since every row is a difference from it.
            let total = one_case::expect(set, members.events, weights, values);
            if wanted == Loss::Wanted {
                loss += set.weight * total.ln();
            }
        }
        values[done..].fill(0.0);
        weights[done..].fill(0.0);
        loss
    }

    fn centre(&self, weights: &[f64], values: &mut [f64]) {
        self.all.centre(weights, values);
    }

    fn information_along(&self, weights: &[f64], change: &[f64]) -> f64 {
        let mut centred = change.to_vec();
        self.centre(weights, &mut centred);
        crate::matrix::linalg::weighted_squares(weights, &centred)
    }

    fn moments(&self, design: &Design, columns: &[usize], weights: &[f64]) -> Vec<Moments> {
        let mut moments = design.moments(columns, &vec![0.0; columns.len()], weights, weights);
        for (own, between) in
            moments.iter_mut().zip(self.all.squares_between(design, columns, weights))
        {
            // Where rounding is all that is left, a bound will do.
            own.squares = (own.squares - between).max(f64::EPSILON * own.squares);
        }
        moments
    }

    fn extend_information(
        &self,
        design: &Design,
        columns: &[usize],
        weights: &[f64],
        known: &mut Mat<f64>,
    ) {
        self.all.extend_gram(design, columns, weights, known);
    }

    fn information_error(&self) -> f64 {
        if self.sets.iter().any(|set| set.cases > 1.0) { SEVERAL_CASES_ERROR } else { 0.0 }
    }

    fn information_at(&self, design: &Design, columns: &[usize], mut eta: Vec<f64>) -> Mat<f64> {
        Conditional::derivatives(self, &mut eta).1.information(design, columns)
    }
}

/// Weights whose centring leaves about these `variances`, and exactly their sum.
fn match_variances(variances: &[f64], members: &[f64], weights: &mut [f64]) {
    let total = variances.iter().sum::<f64>() + f64::MIN_POSITIVE;
    for ((weight, variance), members) in weights.iter_mut().zip(variances).zip(members) {
        // No member has more than half of the variance, since the set's total is fixed.
        *weight = variance / (1.0 - variance / (members * total)).max(0.5);
    }
    let sum = weights.iter().sum::<f64>() + f64::MIN_POSITIVE;
    let left = |(weight, members): (&f64, &f64)| weight * (1.0 - weight / (members * sum));
    let scale = total / weights.iter().zip(members).map(left).sum::<f64>().max(0.5 * total);
    weights.iter_mut().for_each(|weight| *weight *= scale);
}

/// `members exp(eta)`, for the rows of a design.
#[pulp::with_simd(odds = Arch::new())]
#[inline(always)]
fn odds_in<'a, S: Simd>(simd: S, eta: &'a [f64], members: &'a [f64], out: &'a mut [f64]) {
    let rows = S::as_simd_f64s(eta).0.iter().zip(S::as_simd_f64s(members).0);
    for (out, (&eta, &members)) in S::as_mut_simd_f64s(out).0.iter_mut().zip(rows) {
        let lesser = exp_minus_abs(simd, eta);
        let (above, below) = (simd.div_f64s(members, lesser), simd.mul_f64s(members, lesser));
        *out = simd.select_f64s(simd.greater_than_f64s(eta, simd.splat_f64s(0.0)), above, below);
    }
}
