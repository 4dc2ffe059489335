//! A ridge path is analytic in log lambda, so a few solved knots determine the points between them.

use std::sync::Arc;

use super::Solution;
use crate::linalg::{add_scaled, largest_size};

const STENCIL: usize = 8;

/// What each node's value contributes to the polynomial through them all, evaluated `at`.
pub(super) fn lagrange_weights(
    nodes: impl Iterator<Item = f64> + Clone,
    at: f64,
) -> impl Iterator<Item = f64> {
    nodes.clone().map(move |node| {
        let others = nodes.clone().filter(|&other| other != node);
        let (above, below) = others.fold((1.0, 1.0), |(above, below), other| {
            (above * (at - other), below * (node - other))
        });
        above / below
    })
}

/// The positions to solve at; all of them if interpolation would not be safe or worthwhile.
pub(super) fn knots(lambdas: &[f64], tolerance: f64) -> Vec<usize> {
    let all = || (0..lambdas.len()).collect();
    let [first, second, .., last] = lambdas[..] else { return all() };
    // The widest gap between knots, in log lambda; the error grows as its eighth power.
    let spacing = 1.55 * tolerance.powf(0.125);
    let ratio = first / second;
    let is_geometric =
        last > 0.0 && lambdas.windows(2).all(|pair| (pair[0] / pair[1] / ratio - 1.0).abs() < 1e-6);
    let intervals =
        (lambdas.len() - 1).div_ceil(((spacing / ratio.ln()) as usize).max(1)).max(STENCIL - 1);
    if !is_geometric || ratio < 1.0 + 1e-9 || 3 * intervals > 2 * lambdas.len() {
        return all();
    }
    (0..=intervals).map(|k| (k * (lambdas.len() - 1) + intervals / 2) / intervals).collect()
}

/// Appends the solutions strictly between knot `interval` and the next, and estimates their error.
pub(super) fn interpolate(
    lambdas: &[f64],
    knots: &[usize],
    solved: &[Solution],
    interval: usize,
    solutions: &mut Vec<Solution>,
) -> f64 {
    let start = interval.saturating_sub(STENCIL / 2 - 1).min(knots.len() - STENCIL);
    let nodes: [f64; STENCIL] = std::array::from_fn(|k| knots[start + k] as f64);
    let solved = &solved[start..start + STENCIL];
    let barycentric = nodes.map(|node| {
        nodes
            .iter()
            .filter(|&&other| other != node)
            .map(|other| node - other)
            .product::<f64>()
            .recip()
    });
    let combine = |weights: [f64; STENCIL]| {
        let mut theta = vec![0.0; solved[0].theta.len()];
        solved
            .iter()
            .zip(weights)
            .for_each(|(knot, weight)| add_scaled(&mut theta, weight, &knot.theta));
        theta
    };
    // The error is taken to be the part that the farthest knot adds.
    let leading = largest_size(&combine(barycentric));
    let mut error = 0.0_f64;
    let point = |position: usize| {
        let gaps = nodes.map(|node| position as f64 - node);
        let whole: f64 = gaps.iter().product();
        error = error.max(leading * whole.abs() / largest_size(&gaps));
        let weights: [f64; STENCIL] = std::array::from_fn(|k| whole * barycentric[k] / gaps[k]);
        let loss = solved.iter().zip(weights).map(|(knot, weight)| weight * knot.loss).sum();
        Solution {
            lambda: lambdas[position],
            columns: Arc::clone(&solved[0].columns),
            theta: combine(weights),
            loss,
        }
    };
    solutions.extend((knots[interval] + 1..knots[interval + 1]).map(point));
    error
}
