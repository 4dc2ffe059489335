//! A term that might be removed, with the Wald approximation that spares most restricted fits.

use faer::Mat;

use crate::data::Matching;
use crate::infer::test::{Test, TestKind};
use crate::matrix::linalg::{difference, largest_size, product};
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::Constraints;

/// The Wald bound on a statistic holds along one line only, so this share of it is relied on.
const BOUND_MARGIN: f64 = 0.95;

/// Firth's penalty flattens the objective by up to this many times the mean leverage.
const LEVERAGE_MARGIN: f64 = 3.0;

/// In log odds. Over a shorter step the curvature stays, and its formula is lost to rounding.
const NO_REACH: f64 = 1e-3;

pub(super) struct Candidate {
    pub term: usize,
    pub constraints: Constraints,
    pub wald: Test,
    /// Of the p-value. It decides the order of testing.
    pub guess: f64,
    /// The quadratic model's move to the fit without the term.
    step: Vec<f64>,
}

impl Candidate {
    pub fn new(fit: &LikelihoodFit, covariance: &Mat<f64>, term: usize, columns: &[usize]) -> Self {
        let constraints = fit.model.holding(columns.iter().map(|&column| (column, 0.0)));
        let mut theta = fit.best().theta.clone();
        let statistic =
            constraints.project_and_measure(&mut theta, |normal| product(covariance, normal));
        let wald = Test { statistic, df: constraints.normals.len(), kind: TestKind::Profile };
        Self { term, constraints, guess: 1.0, wald, step: difference(&theta, &fit.best().theta) }
    }

    /// Whether the likelihood ratio's p-value could be above `p_value`. Along a step that moves no linear
    /// predictor by more than `m`, the curvature falls by at most `exp(-m)`.
    pub fn may_exceed(&self, fit: &LikelihoodFit, p_value: f64) -> bool {
        let leverage_allowance =
            2.0 * fit.model.prior.tau().unwrap_or_default() * self.step.len() as f64
                / fit.model.likelihood.counts().total_trials();
        let allowance = (BOUND_MARGIN - LEVERAGE_MARGIN * leverage_allowance).max(0.0);
        let exceeds = |reach: f64| {
            let share = if reach < NO_REACH {
                1.0
            } else {
                2.0 * (reach + (-reach).exp_m1()) / reach.powi(2)
            };
            Test { statistic: allowance * share * self.wald.statistic, ..self.wald }.p_value()
                > p_value
        };
        // In a matched set, several rows can move the curvature together.
        matches!(fit.model.matching, Matching::Sets(_))
            || exceeds(0.0)
            || exceeds(self.step.iter().map(|step| step.abs()).sum())
                && exceeds(largest_size(&fit.model.design.product(&self.step)))
    }
}
