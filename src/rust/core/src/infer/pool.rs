//! Combines the likelihood profiles of fits to multiply imputed data (Heinze, Ploner and Beyea's
//! CLIP). Each profile defines a distribution function, and the pooled one is their mean.

use std::f64::consts::SQRT_2;

use statrs::function::erf::erfc_inv;

use super::covariance::{InformationKind, Precision};
use super::profile::Side;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::solve::fit::LikelihoodFit;

const MAX_STEPS: usize = 200;

/// How far the pooled tail at a limit may be from its target, as a normal deviate.
const TOLERANCE: f64 = 1e-7;

/// One coefficient's profile in one fit.
struct Profile<'a> {
    fit: &'a LikelihoodFit<'a>,
    column: usize,
    estimate: f64,
    /// FLIC's intercept maximises no joint likelihood, so its profile is the quadratic one.
    wald_error: Option<f64>,
}

impl<'a> Profile<'a> {
    fn new(fit: &'a LikelihoodFit<'a>, column: usize) -> Self {
        let wald_error = (column == 0 && fit.intercept_shift.is_some()).then(|| {
            let precision = Precision::new(&fit.model, fit.theta());
            precision.covariance(InformationKind::Fisher)[(0, 0)].sqrt()
        });
        Self { fit, column, estimate: fit.coefficients()[column], wald_error }
    }

    fn signed_root(&self, value: f64, runner: &Runner) -> Result<f64> {
        if let Some(error) = self.wald_error {
            return Ok((value - self.estimate) / error);
        }
        let test = self.fit.test(&self.fit.model.holding([(self.column, value)]), runner)?;
        Ok(test.statistic.sqrt().copysign(value - self.estimate))
    }

    fn limit(&self, side: Side, deviate: f64, runner: &Runner) -> Result<f64> {
        match self.wald_error {
            Some(error) => Ok(self.estimate + outward(side) * deviate * error),
            None => Ok(self.fit.limit(self.column, side, deviate * deviate, runner)?.value),
        }
    }
}

fn outward(side: Side) -> f64 {
    if side == Side::Upper { 1.0 } else { -1.0 }
}

pub struct PooledProfile<'a>(Vec<Profile<'a>>);

impl<'a> PooledProfile<'a> {
    /// `None` unless every fit can estimate the column's coefficient.
    pub fn new(fits: &'a [LikelihoodFit<'a>], column: usize) -> Option<Self> {
        let profile = |fit: &'a LikelihoodFit<'a>| {
            fit.model.position(column).map(|_| Profile::new(fit, column))
        };
        fits.iter().map(profile).collect::<Option<_>>().map(Self)
    }

    /// The pooled probability below and above `value`, each accurate when it is tiny.
    pub fn tails(&self, value: f64, runner: &Runner) -> Result<(f64, f64)> {
        let (mut below, mut above, weight) = (0.0, 0.0, 0.5 / self.0.len() as f64);
        for profile in &self.0 {
            let root = profile.signed_root(value, runner)?;
            below += weight * libm::erfc(-root / SQRT_2);
            above += weight * libm::erfc(root / SQRT_2);
        }
        Ok((below, above))
    }

    pub fn p_value(&self, runner: &Runner) -> Result<f64> {
        let (below, above) = self.tails(0.0, runner)?;
        Ok((2.0 * below.min(above)).min(1.0))
    }

    pub fn limit(&self, side: Side, level: f64, runner: &Runner) -> Result<f64> {
        let (sign, tail) = (outward(side), 0.5 * (1.0 - level));
        let deviate = |tail: f64| SQRT_2 * erfc_inv(2.0 * tail.clamp(1e-300, 1.0 - 1e-16));
        let (mut inner, mut outer, mut stride) = (f64::INFINITY, f64::NEG_INFINITY, 0.0_f64);
        let mut flat = 0.0;
        for profile in &self.0 {
            let limit = sign * profile.limit(side, deviate(tail), runner)?;
            if limit.is_finite() {
                (inner, outer) = (inner.min(limit), outer.max(limit));
                stride = stride.max(limit - sign * profile.estimate);
            } else {
                flat += 1.0;
            }
        }
        // A profile that levels off keeps at least half of its probability beyond any value.
        if 0.5 * flat / self.0.len() as f64 >= tail - 1e-12 {
            return Ok(sign * f64::INFINITY);
        }
        let miss = |position: f64| {
            let (below, above) = self.tails(sign * position, runner)?;
            Ok(deviate(if side == Side::Upper { above } else { below }) - deviate(tail))
        };
        // The pooled limit lies between those of the fits, or beyond them if some are infinite.
        for _ in 0..MAX_STEPS {
            if flat == 0.0 || miss(outer)? >= 0.0 {
                return Ok(sign * crossing(miss, inner, outer)?);
            }
            (inner, outer, stride) = (outer, outer + stride, 2.0 * stride);
        }
        Err(Error::NotConverged)
    }
}

/// Where a rising function passes 0 between two points, by the Illinois method.
fn crossing(function: impl Fn(f64) -> Result<f64>, low: f64, high: f64) -> Result<f64> {
    let (mut older, mut newer) = ((low, function(low)?), (high, function(high)?));
    if older.1 > -TOLERANCE {
        return Ok(low);
    }
    if newer.1 < TOLERANCE {
        return Ok(high);
    }
    for _ in 0..MAX_STEPS {
        let position = newer.0 - newer.1 * (newer.0 - older.0) / (newer.1 - older.1);
        let value = function(position)?;
        if value.abs() < TOLERANCE || (newer.0 - older.0).abs() < 1e-9 * (high - low) {
            return Ok(position);
        }
        older = if value * newer.1 < 0.0 { newer } else { (older.0, 0.5 * older.1) };
        newer = (position, value);
    }
    Err(Error::NotConverged)
}
