//! Finds the range of lambda over which a ridge path bends.

use super::PointSolver;
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::likelihood::logistic::Loss;
use crate::matrix::linalg::{largest_distance, largest_size};
use crate::solve::path::Axis;

/// How far the axis stays logarithmic beyond the estimated ends.
const MARGIN: f64 = 2.0;

/// Squeezing lambdas any further would lose them to rounding.
const MOST_SQUEEZED: f64 = 1e6;

/// The ends of the axis are needed only to a few per cent.
const ROUGH_TOLERANCE: f64 = 1e-2;

/// Of the greatest curvature. A shorter step in lambda would be lost to rounding.
const LEAST_STEP: f64 = 1e-8;

impl PointSolver<'_> {
    /// An axis for lambdas from `top` down to `bottom`. A poor one costs time but not accuracy,
    /// since interpolation estimates its own error.
    pub fn ridge_axis(mut self, top: f64, bottom: f64, runner: &Runner) -> Result<Axis> {
        self.pass(Loss::Skipped);
        self.renew_curvature(runner)?;
        let high = (MARGIN * self.greatest_curvature()).max(top / MOST_SQUEEZED);

        self.solve(bottom, ROUGH_TOLERANCE, Loss::Skipped, runner)?;
        let step = (0.5 * bottom).max(LEAST_STEP * high);
        let tolerance =
            2.0 * ROUGH_TOLERANCE * largest_size(&self.theta).min(1.0) * step / (bottom + high);
        self.minimise_model(bottom, tolerance);
        let solution = self.theta.clone();
        self.minimise_model(bottom + step, tolerance);
        let penalised =
            solution.iter().zip(&self.coordinates).filter(|(_, one)| one.is_penalised());
        let size = penalised.fold(0.0, |largest, (theta, _)| theta.abs().max(largest));
        // The change in lambda that would undo a coefficient, or move it by one in log odds.
        let reach = step * size.min(1.0) / largest_distance(&solution, &self.theta);
        let low = (reach / MARGIN - bottom).max(0.0).min(0.25 * high).min(MOST_SQUEEZED * top);
        Ok(Axis::Ridge { low, high })
    }

    /// Gershgorin's bound on the curvature of the loss, relative to that of the penalty.
    fn greatest_curvature(&self) -> f64 {
        let Some(gram) = &self.curvature.gram else { return f64::INFINITY };
        let scale = |l2: f64| if l2 > 0.0 { l2.sqrt().recip() } else { 0.0 };
        let scales: Vec<f64> = self.coordinates.iter().map(|one| scale(one.l2)).collect();
        let bound = |(j, own): (usize, &f64)| {
            let entries = gram.col_as_slice(j).iter().zip(&scales);
            own * entries.map(|(entry, scale)| entry.abs() * scale).sum::<f64>()
        };
        scales.iter().enumerate().map(bound).fold(0.0, f64::max)
    }
}
