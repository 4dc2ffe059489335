//! Turns gradients into steps: the inverse information, corrected by secants.

use super::objective::Iterate;
use crate::matrix::linalg::{Cholesky, add_scaled, difference, dot, largest_size, product};

/// Older secants describe a curvature that no longer holds.
const REMEMBERED_STEPS: usize = 8;

/// Over a longer step the curvature changes too much for a secant to describe it.
const LONGEST_SECANT: f64 = 1.0;

/// A secant with less than this share of the likelihood's curvature would make steps explode.
const LEAST_CURVATURE: f64 = 0.01;

/// Recent steps with the change in the penalty's gradient, whose Hessian is too dear to compute.
#[derive(Default)]
pub struct Secants(Vec<(Vec<f64>, Vec<f64>)>);

impl Secants {
    pub fn record(&mut self, from: &Iterate, to: &Iterate) {
        let step = difference(&to.point.theta, &from.point.theta);
        if to.determinant_gradient.is_empty() || largest_size(&step) > LONGEST_SECANT {
            return self.0.clear();
        }
        if self.0.len() == REMEMBERED_STEPS {
            self.0.remove(0);
        }
        self.0.push((step, difference(&to.determinant_gradient, &from.determinant_gradient)));
    }
}

struct Correction<'a> {
    step: &'a [f64],
    /// Minus the Hessian, times the step.
    bend: Vec<f64>,
    inverse_curvature: f64,
}

/// The limited-memory BFGS inverse. Only the penalty's part of each secant is old, so without a
/// penalty this is Newton's method.
pub struct InverseHessian<'a> {
    factor: &'a Cholesky,
    corrections: Vec<Correction<'a>>,
}

impl<'a> InverseHessian<'a> {
    pub fn plain(factor: &'a Cholesky) -> Self {
        Self { factor, corrections: Vec::new() }
    }

    pub fn new(iterate: &'a Iterate, secants: &'a Secants) -> Self {
        let correction = |(step, penalty_change): &'a (Vec<f64>, Vec<f64>)| {
            let mut bend = product(&iterate.point.information.matrix, step);
            let unpenalised = dot(step, &bend);
            add_scaled(&mut bend, -1.0, penalty_change);
            let curvature = dot(step, &bend);
            (curvature > LEAST_CURVATURE * unpenalised).then(|| Correction {
                step,
                bend,
                inverse_curvature: curvature.recip(),
            })
        };
        Self {
            factor: &iterate.curvature().factor,
            corrections: secants.0.iter().filter_map(correction).collect(),
        }
    }

    pub fn apply(&self, gradient: &[f64]) -> Vec<f64> {
        let mut result = gradient.to_vec();
        let mut shares = [0.0; REMEMBERED_STEPS];
        for (correction, share) in self.corrections.iter().zip(&mut shares).rev() {
            *share = correction.inverse_curvature * dot(correction.step, &result);
            add_scaled(&mut result, -*share, &correction.bend);
        }
        self.factor.solve(&mut result);
        for (correction, share) in self.corrections.iter().zip(shares) {
            let returned = correction.inverse_curvature * dot(&correction.bend, &result);
            add_scaled(&mut result, share - returned, correction.step);
        }
        result
    }
}
