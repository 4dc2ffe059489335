//! The logistic link and binomial loss as functions of the linear predictor, vectorised.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2};

use pulp::{Arch, Simd};

use crate::data::Outcomes;
use crate::matrix::linalg::{for_each_strip, strip};

pub fn expit(eta: f64) -> f64 {
    1.0 / (1.0 + (-eta).exp())
}

pub fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

/// Whether a pass also sums the loss, which costs a logarithm per row.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Wanted,
    Skipped,
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: S::f64s, highest_first: [f64; N]) -> S::f64s {
    // Two interleaved chains halve the latency of Horner's rule. N is even.
    let square = simd.mul_f64s(x, x);
    let mut odd = simd.splat_f64s(highest_first[0]);
    let mut even = simd.splat_f64s(highest_first[1]);
    for k in 1..N / 2 {
        odd = simd.mul_add_e_f64s(odd, square, simd.splat_f64s(highest_first[2 * k]));
        even = simd.mul_add_e_f64s(even, square, simd.splat_f64s(highest_first[2 * k + 1]));
    }
    simd.mul_add_e_f64s(odd, x, even)
}

/// `exp(-|x|)`, kept above 1e-130 so that products of it never become subnormal and slow.
#[inline(always)]
pub fn exp_minus_abs<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    // Adding this rounds to an integer and leaves its biased exponent in the lowest bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
    const INVERSE_FACTORIALS: [f64; 14] = {
        let mut terms = [1.0; 14];
        let mut k = 1;
        while k < 14 {
            terms[13 - k] = terms[14 - k] / k as f64;
            k += 1;
        }
        terms
    };
    let size = simd.min_f64s(simd.splat_f64s(299.0), simd.abs_f64s(x));
    let rounded = simd.mul_add_e_f64s(size, simd.splat_f64s(-LOG2_E), simd.splat_f64s(ROUNDER));
    let halvings = simd.sub_f64s(simd.splat_f64s(ROUNDER), rounded);
    let rest = simd.mul_add_e_f64s(halvings, simd.splat_f64s(LN_2), simd.neg_f64s(size));
    let power = simd.mul_u64s(simd.transmute_u64s_f64s(rounded), simd.splat_u64s(1 << 52));
    simd.mul_f64s(polynomial(simd, rest, INVERSE_FACTORIALS), simd.transmute_f64s_u64s(power))
}

/// `ln(1 + x)` for `x` in [0, 1], by the series of the inverse hyperbolic tangent.
#[inline(always)]
pub fn ln_1p_unit<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    const SERIES: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut k = 0;
        while k < 10 {
            terms[9 - k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let large = simd.greater_than_f64s(x, simd.splat_f64s(SQRT_2 - 1.0));
    let halved = simd.select_f64s(large, simd.splat_f64s(1.0), simd.splat_f64s(0.0));
    let below = simd.add_f64s(simd.add_f64s(x, halved), simd.splat_f64s(2.0));
    let ratio = simd.div_f64s(simd.sub_f64s(x, halved), below);
    let series = polynomial(simd, simd.mul_f64s(ratio, ratio), SERIES);
    simd.mul_add_e_f64s(ratio, series, simd.mul_f64s(halved, simd.splat_f64s(LN_2)))
}

/// The probabilities of an event and of none, each accurate when tiny. `odds` is `exp(-|eta|)`.
#[inline(always)]
fn both_probabilities<S: Simd>(simd: S, eta: S::f64s, odds: S::f64s) -> (S::f64s, S::f64s) {
    let one = simd.splat_f64s(1.0);
    let larger = simd.div_f64s(one, simd.add_f64s(one, odds));
    let smaller = simd.mul_f64s(odds, larger);
    let positive = simd.greater_than_f64s(eta, simd.splat_f64s(0.0));
    (simd.select_f64s(positive, larger, smaller), simd.select_f64s(positive, smaller, larger))
}

#[inline(always)]
pub fn expit_lanes<S: Simd>(simd: S, eta: S::f64s) -> S::f64s {
    both_probabilities(simd, eta, exp_minus_abs(simd, eta)).0
}

#[inline(always)]
fn row_loss<S: Simd>(simd: S, [eta, events, trials]: [S::f64s; 3], odds: S::f64s) -> S::f64s {
    let positive = simd.greater_than_f64s(eta, simd.splat_f64s(0.0));
    let surprises = simd.select_f64s(positive, simd.sub_f64s(trials, events), events);
    simd.mul_add_e_f64s(
        trials,
        ln_1p_unit(simd, odds),
        simd.mul_f64s(surprises, simd.abs_f64s(eta)),
    )
}

#[pulp::with_simd(probabilities = Arch::new())]
#[inline(always)]
pub fn probabilities_in<'a, S: Simd>(simd: S, eta: &'a [f64], out: &'a mut [f64]) {
    let (eta, eta_tail) = S::as_simd_f64s(eta);
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    for (out, &eta) in out.iter_mut().zip(eta) {
        *out = expit_lanes(simd, eta);
    }
    if !eta_tail.is_empty() {
        simd.partial_store_f64s(out_tail, expit_lanes(simd, simd.partial_load_f64s(eta_tail)));
    }
}

/// Minus the log-likelihood.
#[pulp::with_simd(loss = Arch::new())]
#[inline(always)]
pub fn loss_in<'a, S: Simd>(simd: S, eta: &'a [f64], outcomes: Outcomes<'a>) -> f64 {
    let (eta, eta_tail) = S::as_simd_f64s(eta);
    let (events, events_tail) = S::as_simd_f64s(outcomes.events);
    let (trials, trials_tail) = S::as_simd_f64s(outcomes.trials);
    let mut sum = simd.splat_f64s(0.0);
    for_each_strip!(eta.len(), |first, HEIGHT| [4 2 1] {
        let (events, trials) = (strip(events, first), strip(trials, first));
        let found =
            derivative_lanes::<S, HEIGHT>(simd, strip(eta, first), events, trials, Loss::Wanted);
        sum = simd.add_f64s(sum, found.2);
    });
    if !eta_tail.is_empty() {
        let eta = simd.partial_load_f64s(eta_tail);
        let row = [eta, simd.partial_load_f64s(events_tail), simd.partial_load_f64s(trials_tail)];
        sum = simd.add_f64s(sum, row_loss(simd, row, exp_minus_abs(simd, eta)));
    }
    simd.reduce_sum_f64s(sum)
}

/// Replaces the log odds in `residuals` by `events - trials mu`, writes `trials mu (1 - mu)`, and
/// returns the loss if wanted. The rows are those of a design, so they fill whole vectors.
#[pulp::with_simd(derivatives = Arch::new())]
#[inline(always)]
pub fn derivatives_in<'a, S: Simd>(
    simd: S,
    outcomes: Outcomes<'a>,
    residuals: &'a mut [f64],
    weights: &'a mut [f64],
    wanted: Loss,
) -> f64 {
    debug_assert_eq!(residuals.len() % crate::matrix::design::ROW_MULTIPLE, 0);
    let (residuals, weights) = (S::as_mut_simd_f64s(residuals).0, S::as_mut_simd_f64s(weights).0);
    let (events, trials) = (S::as_simd_f64s(outcomes.events).0, S::as_simd_f64s(outcomes.trials).0);
    let mut sum = simd.splat_f64s(0.0);
    for_each_strip!(residuals.len(), |first, HEIGHT| [4 2 1] {
        let eta = strip(residuals, first);
        let (events, trials) = (strip(events, first), strip(trials, first));
        let found = derivative_lanes::<S, HEIGHT>(simd, eta, events, trials, wanted);
        residuals[first..][..HEIGHT].copy_from_slice(&found.0);
        weights[first..][..HEIGHT].copy_from_slice(&found.1);
        sum = simd.add_f64s(sum, found.2);
    });
    simd.reduce_sum_f64s(sum)
}

/// The residuals, weights and summed loss of several vectors. Taking each stage for all of them
/// keeps that many chains of arithmetic in flight.
#[inline(always)]
fn derivative_lanes<S: Simd, const N: usize>(
    simd: S,
    eta: [S::f64s; N],
    events: [S::f64s; N],
    trials: [S::f64s; N],
    wanted: Loss,
) -> ([S::f64s; N], [S::f64s; N], S::f64s) {
    let (mut odds, mut residuals, mut weights) = (eta, eta, eta);
    let mut loss = simd.splat_f64s(0.0);
    for odds in &mut odds {
        *odds = exp_minus_abs(simd, *odds);
    }
    for k in 0..N {
        let (event, no_event) = both_probabilities(simd, eta[k], odds[k]);
        let shortfall = simd.mul_f64s(simd.sub_f64s(events[k], trials[k]), event);
        residuals[k] = simd.mul_add_e_f64s(events[k], no_event, shortfall);
        weights[k] = simd.mul_f64s(trials[k], simd.mul_f64s(event, no_event));
    }
    if wanted == Loss::Wanted {
        for k in 0..N {
            loss = simd.add_f64s(loss, row_loss(simd, [eta[k], events[k], trials[k]], odds[k]));
        }
    }
    (residuals, weights, loss)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_match_the_standard_library_in_both_tails() {
        for step in -2500..=2500 {
            let eta = f64::from(step) * 0.0371;
            let mut probability = [0.0];
            probabilities(&[eta], &mut probability);
            assert!((probability[0] / expit(eta) - 1.0).abs() < 2e-14, "{eta}");
            let event = Outcomes { events: &[1.0], trials: &[1.0] };
            assert!((loss(&[eta], event) / (-eta).exp().ln_1p() - 1.0).abs() < 2e-14, "{eta}");
        }
    }
}
