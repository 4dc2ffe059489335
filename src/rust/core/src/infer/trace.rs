//! A coefficient's profile at evenly spaced values, for a plot.

use super::profile::{Limit, Side};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::solve::fit::LikelihoodFit;

/// The values go on until the statistic is this far above that of the limits.
const BEYOND_LIMITS: f64 = 2.5;

/// Towards an infinite limit they go this many times as far as they go beyond the finite one, which
/// shows the profile level off.
const TOWARDS_INFINITY: f64 = 12.0;

/// The values for a profile that is flat on both sides.
const FLAT_RANGE: [f64; 2] = [-5.0, 5.0];

pub struct Trace {
    pub limits: [Limit; 2],
    pub values: Vec<f64>,
    pub statistics: Vec<f64>,
}

impl LikelihoodFit<'_> {
    /// `column` is free, and there are at least two `points`.
    pub fn trace(
        &self,
        column: usize,
        chi_squared: f64,
        points: usize,
        runner: &Runner,
    ) -> Result<Trace> {
        let limits = |chi_squared: f64| -> Result<[Limit; 2]> {
            Ok([
                self.limit(column, Side::Lower, chi_squared, runner)?,
                self.limit(column, Side::Upper, chi_squared, runner)?,
            ])
        };
        let (inner, outer) = (limits(chi_squared)?, limits(chi_squared + BEYOND_LIMITS)?);
        let across = |side: usize| {
            outer[side].value + TOWARDS_INFINITY * (inner[side].value - outer[side].value)
        };
        let [low, high] = match outer.map(|limit| limit.value.is_finite()) {
            [true, true] => [outer[0].value, outer[1].value],
            [true, false] => [outer[0].value, across(0)],
            [false, true] => [across(1), outer[1].value],
            [false, false] => FLAT_RANGE,
        };
        let values = Vec::from_iter(
            (0..points).map(|k| low + (high - low) * k as f64 / (points - 1) as f64),
        );
        let statistics = runner.map(points, self.refit_cost(), |k, runner| {
            Ok(self.test(&self.model.holding([(column, values[k])]), runner)?.statistic)
        })?;
        Ok(Trace { limits: inner, values, statistics })
    }
}
