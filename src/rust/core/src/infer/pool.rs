//! Combines the likelihood profiles of fits to multiply imputed data (Heinze, Ploner and Beyea's
//! CLIP). Each profile, or exact test, defines a distribution function, and the pooled one is their mean.

use std::f64::consts::SQRT_2;

use super::coefficient::Coefficient;
use super::covariance::{InformationKind, Precision};
use super::inference::Inference;
use super::profile::Side;
use super::test::{TestKind, normal_deviate};
use crate::base::error::Result;
use crate::base::root::RootSearch;
use crate::base::runner::Runner;

/// How far the pooled tail at a limit may be from its target, as a normal deviate.
const TOLERANCE: f64 = 1e-7;

/// In steps. A limit beyond that counts as infinite.
const REACH: f64 = 1e3;

/// One coefficient's profile in one fit.
enum Profile<'a> {
    Tested(Box<Coefficient<'a>>),
    /// FLIC's intercept maximises no joint likelihood, so its profile is the quadratic one.
    Wald {
        estimate: f64,
        error: f64,
    },
}

impl<'a> Profile<'a> {
    fn new(inference: &'a Inference, column: usize, runner: &Runner) -> Result<Option<Self>> {
        let fit = inference.fit;
        if column > 0 || fit.intercept_shift.is_none() {
            return Ok(inference.coefficient(column, runner)?.map(Box::new).map(Self::Tested));
        }
        let covariance =
            Precision::new(&fit.model, fit.theta()).covariance(InformationKind::Fisher);
        Ok(Some(Self::Wald { estimate: fit.coefficients()[0], error: covariance[(0, 0)].sqrt() }))
    }

    fn deviate(&self, value: f64, runner: &Runner) -> Result<f64> {
        match self {
            Self::Tested(coefficient) => coefficient.deviate(value, runner),
            Self::Wald { estimate, error } => Ok((value - estimate) / error),
        }
    }

    fn limit(&self, side: Side, deviate: f64, runner: &Runner) -> Result<f64> {
        match self {
            Self::Tested(coefficient) => {
                Ok(coefficient.limit(side, deviate * deviate, runner)?.value)
            }
            Self::Wald { estimate, error } => Ok(estimate + side.sign() * deviate * error),
        }
    }
}

pub struct PooledProfile<'a> {
    profiles: Vec<Profile<'a>>,
    /// A standard error by which to step.
    scale: f64,
}

impl<'a> PooledProfile<'a> {
    /// `None` unless every fit can estimate the column's coefficient.
    pub fn new(fits: &'a [Inference], column: usize, runner: &Runner) -> Result<Option<Self>> {
        let profiles = fits.iter().map(|inference| Profile::new(inference, column, runner));
        let profiles = profiles.collect::<Result<Option<Vec<Profile>>>>()?;
        Ok(profiles.map(|profiles| Self { profiles, scale: fits[0].fit.step_size(column) }))
    }

    fn coefficients(&self) -> impl Iterator<Item = &Coefficient<'a>> {
        self.profiles.iter().filter_map(|profile| match profile {
            Profile::Tested(coefficient) => Some(&**coefficient),
            Profile::Wald { .. } => None,
        })
    }

    /// Exact if it is so in any fit.
    pub fn kind(&self) -> TestKind {
        let is_exact = self.coefficients().any(|coefficient| coefficient.kind() == TestKind::Exact);
        if is_exact { TestKind::Exact } else { TestKind::Profile }
    }

    /// Whether the estimate comes from the penalty alone in most fits.
    pub fn is_penalty_only(&self) -> bool {
        2 * self.coefficients().filter(|coefficient| coefficient.support.penalty_only).count()
            > self.profiles.len()
    }

    /// The pooled probability below and above `value`, each accurate when it is tiny.
    pub fn tails(&self, value: f64, runner: &Runner) -> Result<(f64, f64)> {
        let (mut below, mut above, weight) = (0.0, 0.0, 0.5 / self.profiles.len() as f64);
        for profile in &self.profiles {
            let deviate = profile.deviate(value, runner)?;
            below += weight * libm::erfc(-deviate / SQRT_2);
            above += weight * libm::erfc(deviate / SQRT_2);
        }
        Ok((below, above))
    }

    pub fn p_value(&self, runner: &Runner) -> Result<f64> {
        let (below, above) = self.tails(0.0, runner)?;
        Ok((2.0 * below.min(above)).min(1.0))
    }

    pub fn limit(&self, side: Side, level: f64, runner: &Runner) -> Result<f64> {
        let (sign, tail) = (side.sign(), 0.5 * (1.0 - level));
        let deviate = |tail: f64| normal_deviate(tail.max(f64::MIN_POSITIVE).ln());
        let limits = self.profiles.iter().map(|profile| profile.limit(side, deviate(tail), runner));
        let mut limits = limits.collect::<Result<Vec<f64>>>()?;
        limits.retain(|limit| limit.is_finite());
        // A profile that levels off keeps at least half of its probability beyond any value.
        let finite_share = limits.len() as f64 / self.profiles.len() as f64;
        if 0.5 * (1.0 - finite_share) >= tail - 1e-12 {
            return Ok(sign * f64::INFINITY);
        }
        let guess = limits.iter().sum::<f64>() / limits.len() as f64;
        let scale = limits.iter().fold(self.scale, |scale, limit| scale.max((limit - guess).abs()));
        RootSearch { guess, scale, reach: REACH * scale, tolerance: TOLERANCE }.solve(|value| {
            let (below, above) = self.tails(value, runner)?;
            Ok(sign * (deviate(if side == Side::Upper { above } else { below }) - deviate(tail)))
        })
    }
}
