//! The effective number of coefficients of a penalised fit.

use super::Penalty;
use super::dual::Dual;
use super::problem::Problem;
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::likelihood::Loss;
use crate::matrix::linalg::{dot, ensure_order};

/// The trace of the hat matrix of the columns whose `coefficients`, on the original scale, are not
/// 0. For the lasso it is their number.
pub fn degrees_of_freedom(
    sample: &Sample,
    penalty: &Penalty,
    lambda: f64,
    coefficients: &[f64],
    runner: &Runner,
) -> Result<f64> {
    let mut problem = Problem::new(sample, penalty)?;
    problem.eligible.retain(|&j| coefficients[j] != 0.0 || (problem.intercept && j == 0));
    if penalty.alpha == 1.0 || lambda == 0.0 {
        return Ok(problem.eligible.len() as f64);
    }
    let mut eta = sample.data.linear_predictor(coefficients);
    let mut weights = vec![0.0; eta.len()];
    problem.likelihood.derivatives(&mut eta, &mut weights, Loss::Skipped);
    let dual = Dual::is_smaller(&problem).then(|| Dual::new(&problem, runner)).transpose()?;
    let problem = dual.as_ref().map_or_else(|| problem.clone(), Dual::problem);
    let order = problem.eligible.len();
    ensure_order(order, 4)?;
    let ridge = |k: usize| lambda * problem.coordinates[problem.eligible[k]].l2;
    let factor = problem.factored_curvature(&weights, lambda);
    let root = factor.inverse_root();
    let share = |k: usize| 1.0 - ridge(k) * dot(root.col_as_slice(k), root.col_as_slice(k));
    Ok((0..order).filter(|&k| !factor.is_dependent(k)).map(share).sum())
}
