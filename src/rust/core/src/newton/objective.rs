//! The log-likelihood plus `tau ln det(information)`, and its gradient.

use std::sync::Arc;

use faer::Mat;

use super::Background;
use crate::data::Counts;
use crate::design::Design;
use crate::linalg::{Cholesky, difference, largest_size};
use crate::logistic::{self, Loss};

/// Leverage above which the plain information is a poor stand-in for the curvature.
const HIGH_LEVERAGE: f64 = 0.2;

/// Leverage below which a row's pseudo-observations add nothing worth their cost.
const LOW_LEVERAGE: f64 = 0.01;

/// In log odds.
const SHORT_STEP: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Objective<'a> {
    /// Of full rank.
    pub design: &'a Design,
    pub counts: &'a Counts,
    pub offset: &'a [f64],
    /// 0 for maximum likelihood, 1/2 for Firth's method.
    pub tau: f64,
    /// Further rows, in summary.
    pub background: Option<&'a Background<'a>>,
}

#[derive(Clone)]
pub struct Information {
    pub matrix: Mat<f64>,
    pub factor: Cholesky,
}

impl Information {
    fn new(matrix: Mat<f64>) -> Self {
        Self { factor: Cholesky::new(&matrix), matrix }
    }
}

/// The objective at one `theta`.
#[derive(Clone)]
pub struct Point {
    pub theta: Vec<f64>,
    pub value: f64,
    pub eta: Vec<f64>,
    residuals: Vec<f64>,
    /// `trials mu (1 - mu)`.
    pub weights: Vec<f64>,
    likelihood_score: Vec<f64>,
    /// Present when the value needed it.
    information: Option<Information>,
}

/// A point with what a step from it needs.
#[derive(Clone)]
pub struct Slope {
    pub point: Point,
    pub score: Vec<f64>,
    pub penalty_score: Vec<f64>,
    pub information: Information,
    /// The information with Firth's pseudo-observations added, where they matter.
    augmented: Option<Arc<Information>>,
    /// The variance `x' I^-1 x` of each row's linear predictor; empty without a penalty.
    pub variances: Vec<f64>,
}

impl Slope {
    /// The best cheap approximation to minus the Hessian.
    pub fn curvature(&self) -> &Information {
        self.augmented.as_deref().unwrap_or(&self.information)
    }
}

impl<'a> Objective<'a> {
    pub fn unpenalised(design: &'a Design, counts: &'a Counts, offset: &'a [f64]) -> Self {
        Self { design, counts, offset, tau: 0.0, background: None }
    }

    pub fn at(&self, theta: Vec<f64>) -> Point {
        let (design, columns) = (self.design, self.design.all_columns());
        let mut eta = self.offset.to_vec();
        let (mut residuals, mut weights) = (vec![0.0; eta.len()], vec![0.0; eta.len()]);
        let (mut likelihood_score, mut value) = (vec![0.0; columns.len()], 0.0);
        for (block, rows) in design.blocks().enumerate() {
            let (eta, residuals) = (&mut eta[rows.clone()], &mut residuals[rows.clone()]);
            design.add_block_product(block, &columns, &theta, eta);
            let outcomes = self.counts.outcomes_of(rows.clone());
            value -=
                logistic::derivatives(eta, outcomes, residuals, &mut weights[rows], Loss::Wanted);
            design.add_block_cross(block, &columns, residuals, &mut likelihood_score);
        }
        let information = (self.tau > 0.0 || self.background.is_some()).then(|| {
            let mut matrix = design.gram(&columns, &weights);
            if let Some(background) = self.background {
                value += background.add_to(&theta, &mut likelihood_score, &mut matrix);
            }
            Information::new(matrix)
        });
        if let Some(information) = information.as_ref().filter(|_| self.tau > 0.0) {
            value += self.tau * information.factor.log_determinant();
        }
        let value = if value.is_nan() { f64::NEG_INFINITY } else { value };
        Point { theta, value, eta, residuals, weights, likelihood_score, information }
    }

    pub fn slope(&self, point: Point) -> Slope {
        self.slope_with(point, None)
    }

    /// After a short step the augmented information, which only steers, need not be renewed.
    pub fn slope_after(&self, point: Point, previous: &Slope) -> Slope {
        let is_near = largest_size(&difference(&point.theta, &previous.point.theta)) < SHORT_STEP;
        self.slope_with(point, previous.augmented.clone().filter(|_| is_near))
    }

    fn slope_with(&self, mut point: Point, augmented: Option<Arc<Information>>) -> Slope {
        let (design, columns) = (self.design, self.design.all_columns());
        let compute = || Information::new(design.gram(&columns, &point.weights));
        let information = point.information.take().unwrap_or_else(compute);
        let mut score = point.likelihood_score.clone();
        if self.tau == 0.0 {
            let (penalty_score, variances) = (Vec::new(), Vec::new());
            return Slope { point, score, penalty_score, information, augmented: None, variances };
        }
        let variances = design.quadratic_forms(&information.factor);
        let (pulls, mut leverages) = self.penalty_terms(&point, &variances);
        let mut penalty_score = design.cross(&columns, &pulls);
        if let Some(background) = self.background {
            background.add_penalty_score(self.tau, &information.factor, &mut penalty_score);
        }
        crate::linalg::add_scaled(&mut score, 1.0, &penalty_score);
        let is_needed =
            augmented.is_none() && leverages.iter().any(|&leverage| leverage > HIGH_LEVERAGE);
        let augmented = augmented.or(is_needed.then(|| {
            for (leverage, weight) in leverages.iter_mut().zip(&point.weights) {
                *leverage *= if *leverage > LOW_LEVERAGE { 2.0 * self.tau * weight } else { 0.0 };
            }
            let mut matrix = design.gram_of_few_rows(&leverages);
            matrix += &information.matrix;
            Arc::new(Information::new(matrix))
        }));
        Slope { point, score, penalty_score, information, augmented, variances }
    }

    /// Per row, the penalty's derivative `tau h (1 - 2 mu)` and the leverage of one trial.
    fn penalty_terms(&self, point: &Point, variances: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let rows = variances.len();
        let (mut pulls, mut leverages) = (vec![0.0; rows], vec![0.0; rows]);
        let (events, trials) = (&self.counts.events[..rows], &self.counts.trials[..rows]);
        let (weights, residuals) = (&point.weights[..rows], &point.residuals[..rows]);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for row in 0..rows {
                    leverages[row] =
                        variances[row] * weights[row] / (trials[row] + f64::MIN_POSITIVE);
                    pulls[row] = self.tau
                        * leverages[row]
                        * (trials[row] - 2.0 * (events[row] - residuals[row]));
                }
            },
        );
        (pulls, leverages)
    }
}
