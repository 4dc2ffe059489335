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
    let mut sum = simd.splat_f64s(highest_first[0]);
    for &coefficient in &highest_first[1..] {
        sum = simd.mul_add_e_f64s(sum, x, simd.splat_f64s(coefficient));
    }
    sum
}

/// The lesser odds `exp(-|eta|)` as a fraction, so that a probability takes only one division.
#[derive(Clone, Copy)]
struct Odds<S: Simd> {
    above: S::f64s,
    below: S::f64s,
}

/// By Pade's approximation of order 6, which is exact to rounding. They are kept above 1e-130, so
/// that products of them never become subnormal and slow.
#[inline(always)]
fn lesser_odds<S: Simd>(simd: S, eta: S::f64s) -> Odds<S> {
    // Adding this rounds to an integer and leaves its biased exponent in the lowest bits.
    const ROUNDER: f64 = 6_755_399_441_055_744.0 + 1023.0;
    const EVEN: [f64; 4] = [1.0, 840.0, 75_600.0, 665_280.0];
    const ODD: [f64; 3] = [42.0, 10_080.0, 332_640.0];
    let size = simd.min_f64s(simd.splat_f64s(299.0), simd.abs_f64s(eta));
    let rounded = simd.mul_add_e_f64s(size, simd.splat_f64s(-LOG2_E), simd.splat_f64s(ROUNDER));
    let halvings = simd.sub_f64s(simd.splat_f64s(ROUNDER), rounded);
    let rest = simd.mul_add_e_f64s(halvings, simd.splat_f64s(-LN_2), size);
    let power = simd.mul_u64s(simd.transmute_u64s_f64s(rounded), simd.splat_u64s(1 << 52));
    let square = simd.mul_f64s(rest, rest);
    let even = polynomial(simd, square, EVEN);
    let odd = simd.mul_f64s(rest, polynomial(simd, square, ODD));
    Odds {
        above: simd.mul_f64s(simd.sub_f64s(even, odd), simd.transmute_f64s_u64s(power)),
        below: simd.add_f64s(even, odd),
    }
}

#[inline(always)]
pub fn exp_minus_abs<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let Odds { above, below } = lesser_odds(simd, x);
    simd.div_f64s(above, below)
}

/// `ln(1 + odds)`, by the series of the inverse hyperbolic tangent.
#[inline(always)]
fn ln_1p<S: Simd>(simd: S, Odds { above, below }: Odds<S>) -> S::f64s {
    const SERIES: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut k = 0;
        while k < 10 {
            terms[9 - k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let large = simd.greater_than_f64s(above, simd.mul_f64s(below, simd.splat_f64s(SQRT_2 - 1.0)));
    let shift = simd.select_f64s(large, below, simd.splat_f64s(0.0));
    let divisor = simd.add_f64s(simd.add_f64s(above, shift), simd.add_f64s(below, below));
    let ratio = simd.div_f64s(simd.sub_f64s(above, shift), divisor);
    let series = polynomial(simd, simd.mul_f64s(ratio, ratio), SERIES);
    let halved = simd.select_f64s(large, simd.splat_f64s(LN_2), simd.splat_f64s(0.0));
    simd.mul_add_e_f64s(ratio, series, halved)
}

/// The probabilities of an event and of none, each accurate when tiny.
#[inline(always)]
fn both_probabilities<S: Simd>(simd: S, eta: S::f64s, odds: Odds<S>) -> (S::f64s, S::f64s) {
    let smaller = simd.div_f64s(odds.above, simd.add_f64s(odds.above, odds.below));
    let larger = simd.sub_f64s(simd.splat_f64s(1.0), smaller);
    let positive = simd.greater_than_f64s(eta, simd.splat_f64s(0.0));
    (simd.select_f64s(positive, larger, smaller), simd.select_f64s(positive, smaller, larger))
}

#[inline(always)]
pub fn expit_lanes<S: Simd>(simd: S, eta: S::f64s) -> S::f64s {
    both_probabilities(simd, eta, lesser_odds(simd, eta)).0
}

#[inline(always)]
fn row_loss<S: Simd>(simd: S, [eta, events, trials]: [S::f64s; 3], odds: Odds<S>) -> S::f64s {
    let positive = simd.greater_than_f64s(eta, simd.splat_f64s(0.0));
    let surprises = simd.select_f64s(positive, simd.sub_f64s(trials, events), events);
    simd.mul_add_e_f64s(trials, ln_1p(simd, odds), simd.mul_f64s(surprises, simd.abs_f64s(eta)))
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
        sum = simd.add_f64s(sum, row_loss(simd, row, lesser_odds(simd, eta)));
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
    let (mut residuals, mut weights, mut loss) = (eta, eta, simd.splat_f64s(0.0));
    let mut odds = [Odds { above: loss, below: loss }; N];
    for k in 0..N {
        odds[k] = lesser_odds(simd, eta[k]);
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
