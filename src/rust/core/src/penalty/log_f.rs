//! Independent log-F(m, m) priors on coefficients in the user's units.
//!
//! The log density of a coefficient `b` is `-m ln cosh(b / 2)`: the log-likelihood of `m / 2` events
//! in `m` trials at log odds `b`, less its maximum.

use std::f64::consts::LN_2;

use faer::Mat;

use crate::likelihood::logistic::expit;

#[derive(Clone, Debug, PartialEq)]
pub struct LogF(Vec<Term>);

#[derive(Clone, Debug, PartialEq)]
struct Term {
    column: usize,
    m: f64,
    /// What has the prior, as multiples of the data's coefficients: as a rule that of `column`.
    combination: Vec<(usize, f64)>,
    /// The same as multiples of a few coordinates.
    multiples: Vec<(usize, f64)>,
}

impl LogF {
    /// One `m` per design column; 0 for no prior, as the intercept has.
    pub fn new(m: impl IntoIterator<Item = f64>) -> Self {
        let term = |(column, m)| {
            let combination = vec![(column, 1.0)];
            Term { column, m, multiples: combination.clone(), combination }
        };
        Self(m.into_iter().enumerate().filter(|(_, m)| *m > 0.0).map(term).collect())
    }

    /// Moves the last prior to a combination of the coefficients, each of which has a prior. That
    /// keeps the model the same when a contrast has taken the place of the last coefficient.
    pub fn with_last_on(mut self, weights: impl IntoIterator<Item = f64>) -> Self {
        if let Some(term) = self.0.last_mut() {
            term.combination = nonzero(weights.into_iter());
            term.multiples = term.combination.clone();
        }
        self
    }

    /// The columns that have a prior, in increasing order.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|term| term.column)
    }

    /// For the coordinates that `basis` maps to coefficients.
    pub(super) fn in_basis(&self, basis: &Mat<f64>) -> Self {
        let term = |term: &Term| {
            let multiple = |k| term.combination.iter().map(|&(j, by)| by * basis[(j, k)]).sum();
            Term { multiples: nonzero((0..basis.ncols()).map(multiple)), ..term.clone() }
        };
        Self(self.0.iter().filter(|term| term.column < basis.nrows()).map(term).collect())
    }

    /// Adds its gradient and curvature at `theta`, and returns the log density.
    pub(super) fn add_to(
        &self,
        theta: &[f64],
        score: &mut [f64],
        information: &mut Mat<f64>,
    ) -> f64 {
        let mut value = 0.0;
        for Term { m, multiples, .. } in &self.0 {
            let b: f64 = multiples.iter().map(|&(k, multiple)| multiple * theta[k]).sum();
            let (slope, curvature) = (-0.5 * m * (0.5 * b).tanh(), m * expit(b) * expit(-b));
            value -= m * (0.5 * b.abs() + (-b.abs()).exp().ln_1p() - LN_2);
            for &(k, multiple) in multiples {
                score[k] += slope * multiple;
                for &(l, other) in multiples {
                    information[(l, k)] += curvature * multiple * other;
                }
            }
        }
        value
    }
}

fn nonzero(values: impl Iterator<Item = f64>) -> Vec<(usize, f64)> {
    values.enumerate().filter(|(_, value)| *value != 0.0).collect()
}
