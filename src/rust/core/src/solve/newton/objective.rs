//! A log-likelihood plus the log density of a prior, and its gradient.

use std::sync::Arc;

use faer::Mat;

use crate::likelihood::{Evaluation, Likelihood, RowDerivatives};
use crate::matrix::design::Design;
use crate::matrix::linalg::{Cholesky, add_scaled, largest_distance};
use crate::penalty::Prior;

/// Leverage above which the plain information is a poor stand-in for the curvature.
const HIGH_LEVERAGE: f64 = 0.2;

/// In log odds. Over a shorter step the curvature, which only steers, need not be renewed.
const SHORT_STEP: f64 = 0.05;

#[derive(Clone, Copy)]
pub struct Objective<'a> {
    /// Of full rank.
    pub design: &'a Design,
    pub likelihood: &'a dyn Likelihood,
    /// In the coordinates of `design`.
    pub prior: &'a Prior,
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
    pub rows: RowDerivatives,
    /// The gradient of all but the log-determinant, which costs more.
    pub score: Vec<f64>,
    pub information: Information,
}

/// A point with what a step from it needs.
#[derive(Clone)]
pub struct Iterate {
    pub point: Point,
    pub gradient: Vec<f64>,
    /// The log-determinant's part of the gradient; empty without one.
    pub determinant_gradient: Vec<f64>,
    /// The variance `x' I^-1 x` of each row's linear predictor; likewise.
    pub variances: Vec<f64>,
    /// The information with Firth's pseudo-observations added, where they matter.
    augmented: Option<Arc<Information>>,
}

impl Iterate {
    /// The best cheap approximation to minus the Hessian.
    pub fn curvature(&self) -> &Information {
        self.augmented.as_deref().unwrap_or(&self.point.information)
    }
}

impl<'a> Objective<'a> {
    pub fn unpenalised(design: &'a Design, likelihood: &'a dyn Likelihood) -> Self {
        Self { design, likelihood, prior: &Prior::Flat }
    }

    pub fn without_prior(self) -> Self {
        Self::unpenalised(self.design, self.likelihood)
    }

    pub fn at(&self, theta: Vec<f64>) -> Point {
        let mut evaluation = self.likelihood.evaluate(self.design, &theta);
        self.prior.add_to(&theta, &mut evaluation);
        let Evaluation { value, score, information, rows } = evaluation;
        let information = Information::new(information);
        let value = value + self.prior.determinant_term(&information.factor);
        let value = if value.is_nan() { f64::NEG_INFINITY } else { value };
        Point { theta, value, rows, score, information }
    }

    pub fn linear_predictor(&self, theta: &[f64]) -> Vec<f64> {
        let mut eta = self.likelihood.offset().to_vec();
        self.design.add_product(&self.design.all_columns(), theta, &mut eta);
        eta
    }

    /// `previous` lends its curvature to a point nearby.
    pub fn differentiate(&self, point: Point, previous: Option<&Iterate>) -> Iterate {
        let mut gradient = point.score.clone();
        let Some(tau) = self.prior.tau() else {
            let (determinant_gradient, variances) = (Vec::new(), Vec::new());
            return Iterate { point, gradient, determinant_gradient, variances, augmented: None };
        };
        let leverage = self.likelihood.leverage(
            self.design,
            &point.theta,
            &point.rows,
            &point.information.factor,
        );
        let determinant_gradient = Vec::from_iter(leverage.gradient.iter().map(|part| tau * part));
        add_scaled(&mut gradient, 1.0, &determinant_gradient);
        let nearby = previous
            .filter(|previous| largest_distance(&point.theta, &previous.point.theta) < SHORT_STEP);
        let augmented = nearby.and_then(|previous| previous.augmented.clone()).or_else(|| {
            (leverage.highest > HIGH_LEVERAGE).then(|| {
                let mut matrix =
                    self.likelihood.pseudo_information(self.design, &point.rows, &leverage);
                matrix *= tau;
                matrix += &point.information.matrix;
                Arc::new(Information::new(matrix))
            })
        });
        Iterate { point, gradient, determinant_gradient, variances: leverage.variances, augmented }
    }
}
