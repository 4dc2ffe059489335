//! The penalised objective of one sample, in the design's coordinates.

use std::sync::Arc;

use faer::Mat;

use crate::base::error::Result;
use crate::data::sample::Sample;
use crate::likelihood::{Binomial, RowLikelihood};
use crate::matrix::design::Design;
use crate::matrix::linalg::Cholesky;
use crate::penalty::elastic_net::Penalty;

/// One coefficient's penalty, `lambda (l1 |theta| + l2 theta^2 / 2)`, and its range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Coordinate {
    pub l1: f64,
    pub l2: f64,
    pub lower: f64,
    pub upper: f64,
    /// The size of score that lambda 1 would cancel if alpha were 1.
    pub entry_score: f64,
    /// The column's sum of squares over the trials.
    pub squares: f64,
    /// Whether it may rest on a few rows, so that its curvature changes apart from the others'.
    pub binary: bool,
}

impl Coordinate {
    pub const FREE: Self = Self {
        l1: 0.0,
        l2: 0.0,
        lower: f64::NEG_INFINITY,
        upper: f64::INFINITY,
        entry_score: 0.0,
        squares: 0.0,
        binary: false,
    };

    pub fn is_penalised(&self) -> bool {
        self.l1 > 0.0 || self.l2 > 0.0
    }

    /// Whether a coefficient of this value is held neither at 0 nor at a limit.
    pub fn is_free(&self, theta: f64, lambda: f64) -> bool {
        (theta != 0.0 || self.l1 * lambda == 0.0) && self.lower < theta && theta < self.upper
    }

    /// What is left of a `score` after the lasso's part of the penalty; 0 if it cannot move `theta`.
    pub fn net_score(&self, theta: f64, score: f64, lambda: f64) -> f64 {
        let threshold = lambda * self.l1;
        let taken = if theta == 0.0 {
            threshold.min(score.abs()).copysign(score)
        } else {
            threshold.copysign(theta)
        };
        let net = score - taken;
        let is_held = (net > 0.0) & (theta >= self.upper) | (net < 0.0) & (theta <= self.lower);
        if is_held { 0.0 } else { net }
    }

    pub fn penalty(&self, theta: f64) -> f64 {
        self.l1 * theta.abs() + 0.5 * self.l2 * theta * theta
    }
}

/// Minimise the summed loss plus every coordinate's penalty.
#[derive(Clone)]
pub(super) struct Problem<'a> {
    pub design: &'a Design,
    pub likelihood: Arc<dyn RowLikelihood + 'a>,
    pub intercept: bool,
    /// Per design column.
    pub coordinates: Vec<Coordinate>,
    /// The columns that are neither excluded nor constant.
    pub eligible: Vec<usize>,
    pub is_ridge: bool,
    /// Whether the unpenalised columns separate the outcome. If not, any penalty keeps them finite.
    pub is_separated: bool,
}

impl<'a> Problem<'a> {
    pub fn new(sample: &'a Sample, penalty: &Penalty) -> Result<Self> {
        let data = sample.data;
        let first = usize::from(data.intercept);
        let factors = penalty.scaled_factors(data.design.width() - first)?;
        let total = sample.counts.total_trials();
        let mut coordinates = vec![Coordinate::FREE; data.design.width()];
        let mut eligible: Vec<usize> = (0..first).collect();
        for (column, spread) in sample.spreads().into_iter().enumerate().skip(first) {
            let (factor, scaling) = (factors[column - first], data.scalings[column]);
            if spread.sd == 0.0 || factor.is_infinite() {
                continue;
            }
            let unit = if penalty.standardize { spread.sd } else { scaling.factor };
            let coordinate = &mut coordinates[column];
            coordinate.entry_score = total * factor * unit;
            coordinate.l1 = penalty.alpha * coordinate.entry_score;
            coordinate.l2 = (1.0 - penalty.alpha) * coordinate.entry_score * unit;
            coordinate.squares = total * (spread.sd.powi(2) + spread.mean.powi(2));
            coordinate.binary = scaling.binary;
            if let Some(limits) = &penalty.limits {
                coordinate.lower = limits.lower[column - first] / scaling.factor;
                coordinate.upper = limits.upper[column - first] / scaling.factor;
            }
            eligible.push(column);
        }
        Ok(Self {
            design: &data.design,
            likelihood: Arc::new(Binomial::of(sample)),
            intercept: data.intercept,
            coordinates,
            eligible,
            is_ridge: penalty.is_plain_ridge(),
            is_separated: false,
        })
    }

    pub fn extend_information(&self, columns: &[usize], weights: &[f64], known: &mut Mat<f64>) {
        self.likelihood.extend_information(self.design, columns, weights, known);
    }

    /// The information plus the ridge part of the penalty, over the eligible columns.
    pub fn factored_curvature(&self, weights: &[f64], lambda: f64) -> Cholesky {
        let mut curvature = Mat::new();
        self.extend_information(&self.eligible, weights, &mut curvature);
        for (k, &column) in self.eligible.iter().enumerate() {
            curvature[(k, k)] += lambda * self.coordinates[column].l2;
        }
        Cholesky::new(&curvature)
    }

    /// The unpenalised and the penalised eligible columns.
    pub fn split_columns(&self) -> (Vec<usize>, Vec<usize>) {
        self.eligible.iter().partition(|&&column| !self.coordinates[column].is_penalised())
    }
}
