//! Log-likelihoods as functions of the coefficients, and scores of held-out predictions.

mod binomial;
pub mod conditional;
pub mod logistic;
pub mod measure;
pub mod ranking;

use std::borrow::Cow;
use std::sync::Arc;

use faer::Mat;

pub use binomial::{Binomial, rough_intercept};
pub use logistic::Loss;

use self::conditional::{Conditional, Curvature};
use crate::base::error::Result;
use crate::data::sample::Sample;
use crate::data::{Counts, Matching};
use crate::matrix::design::{Derivatives, Design, Moments};
use crate::matrix::linalg::Cholesky;

/// Log odds in favour of an outcome beyond which it may be separated.
pub const SATURATED: f64 = 10.0;

/// The likelihood that a sample's design calls for.
pub fn of<'a>(sample: &'a Sample) -> Arc<dyn RowLikelihood + 'a> {
    match &sample.data.matching {
        Matching::None | Matching::Pairs => Arc::new(Binomial::of(sample)),
        Matching::Sets(sets) => {
            Arc::new(Conditional::new(sets, &sample.counts, &sample.data.offset))
        }
    }
}

/// Minus the log-likelihood of a sample, at a linear predictor for each design row.
pub fn loss(sample: &Sample, eta: &[f64]) -> f64 {
    match &sample.data.matching {
        Matching::None | Matching::Pairs => logistic::loss(eta, sample.counts.outcomes()),
        Matching::Sets(sets) => {
            let conditional = Conditional::new(sets, &sample.counts, &sample.data.offset);
            conditional.derivatives(&mut eta.to_vec()).0
        }
    }
}

/// All that solvers know of the outcomes. It is called once per pass over the rows.
pub trait Likelihood: Send + Sync {
    /// Per design row.
    fn counts(&self) -> &Counts;

    /// Per design row.
    fn offset(&self) -> &[f64];

    /// Coefficients without effects, from which a maximisation can start.
    fn start(&self, width: usize, intercept: bool) -> Vec<f64>;

    /// Writes the score, and the information if `out` has room for it, at the coefficients `theta`
    /// of `columns`. Returns minus the log-likelihood, if that is wanted.
    fn pass(
        &self,
        design: &Design,
        columns: &[usize],
        theta: &[f64],
        wanted: Loss,
        out: Derivatives,
    ) -> f64;

    /// How the log-determinant of the information changes, at the `theta` that left `rows`.
    fn leverage(
        &self,
        design: &Design,
        theta: &[f64],
        rows: &RowDerivatives,
        information: &Cholesky,
    ) -> Leverage;

    /// The information in the pseudo-observations that the log-determinant stands for, over the
    /// rows where it matters. Added to the information, it approximates a penalised curvature.
    fn pseudo_information(&self, design: &Design, rows: &RowDerivatives, of: &Leverage)
    -> Mat<f64>;

    /// The log odds that decide separation, at the linear predictor `eta` of a diverging fit.
    fn comparisons<'a>(&self, design: &'a Design, eta: Vec<f64>) -> Result<Comparisons<'a>>;

    /// The value, score and information at coefficients for all columns.
    fn evaluate(&self, design: &Design, theta: &[f64]) -> Evaluation {
        let (height, width) = (design.rows(), design.width());
        let [residuals, weights] = [(); 2].map(|()| vec![0.0; height]);
        let mut rows = RowDerivatives { residuals, weights, within_sets: None };
        let (mut score, mut information) = (vec![0.0; width], Mat::zeros(width, width));
        let out = Derivatives {
            residuals: &mut rows.residuals,
            weights: &mut rows.weights,
            score: &mut score,
            gram: Some(&mut information),
        };
        let value = -self.pass(design, &design.all_columns(), theta, Loss::Wanted, out);
        Evaluation { value, score, information, rows }
    }
}

/// A likelihood that can be read from the rows' linear predictors, as a path's solver needs.
pub trait RowLikelihood: Likelihood {
    /// Replaces the linear predictors in `values`, offset included, by residuals, and writes the
    /// weights. Returns minus the log-likelihood, if that is wanted.
    fn derivatives(&self, values: &mut [f64], weights: &mut [f64], wanted: Loss) -> f64;

    /// The information along a `change` in the linear predictors, where these weights were written.
    fn information_along(&self, weights: &[f64], change: &[f64]) -> f64;

    /// Grows the information of the first few `columns` to that of all of them.
    fn extend_information(
        &self,
        design: &Design,
        columns: &[usize],
        weights: &[f64],
        known: &mut Mat<f64>,
    );

    /// The relative error of the information that the weights give.
    fn information_error(&self) -> f64 {
        0.0
    }

    /// The exact information at a linear predictor.
    fn information_at(&self, design: &Design, columns: &[usize], mut eta: Vec<f64>) -> Mat<f64> {
        let mut weights = vec![0.0; eta.len()];
        self.derivatives(&mut eta, &mut weights, Loss::Skipped);
        design.gram(columns, &weights)
    }

    /// Per column, its weighted sum and its information.
    fn moments(&self, design: &Design, columns: &[usize], weights: &[f64]) -> Vec<Moments> {
        design.moments(columns, &vec![0.0; columns.len()], weights, weights)
    }

    /// Takes out of a change in the linear predictors the part that the likelihood cannot see.
    fn centre(&self, _weights: &[f64], _change: &mut [f64]) {}
}

/// A log-likelihood and its derivatives at one point.
#[derive(Clone)]
pub struct Evaluation {
    pub value: f64,
    pub score: Vec<f64>,
    pub information: Mat<f64>,
    pub rows: RowDerivatives,
}

#[derive(Clone)]
pub struct RowDerivatives {
    /// Observed less expected events.
    pub residuals: Vec<f64>,
    /// The variance of the events.
    pub weights: Vec<f64>,
    /// How the rows of a matched set vary together.
    pub within_sets: Option<Arc<Curvature>>,
}

/// Log odds that are linear in the coefficients, one per row of `design`.
pub struct Comparisons<'a> {
    pub design: Cow<'a, Design>,
    pub log_odds: Vec<f64>,
    /// The way in which each can run off without lowering the likelihood: 1 for up, -1 for down
    /// and 0 for neither. `None` for a row that the sample lacks.
    pub sides: Vec<Option<f64>>,
}

pub struct Leverage {
    /// Of the log-determinant of the information.
    pub gradient: Vec<f64>,
    /// The variance `x' I^-1 x` of each row's linear predictor.
    pub variances: Vec<f64>,
    /// The leverage of a single trial on each row.
    pub per_trial: Vec<f64>,
    pub highest: f64,
}
