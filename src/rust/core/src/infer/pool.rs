//! Combines the likelihood profiles of fits to multiply imputed data (Heinze, Ploner and Beyea's
//! CLIP). Each profile, or exact test, defines a distribution function, and the pooled one is their mean.

use std::f64::consts::SQRT_2;

use super::coefficient::Coefficient;
use super::inference::Inference;
use super::profile::Side;
use super::rubin::Uncertain;
use super::test::{TestKind, normal_deviate};
use crate::base::error::Result;
use crate::base::root::RootSearch;
use crate::base::runner::Runner;

/// How far the pooled tail at a limit may be from its target, as a normal deviate.
const TOLERANCE: f64 = 1e-7;

/// In steps. A limit beyond that counts as infinite.
const REACH: f64 = 1e3;

/// What the imputations together say of one coefficient.
pub struct Pooled {
    pub limits: [f64; 2],
    pub p_value: f64,
    /// Whether any fit's test is exact.
    pub is_exact: bool,
    /// Whether the estimate comes from the penalty alone in most fits.
    pub is_penalty_only: bool,
    /// The distribution function, at any values that were asked for.
    pub cdf: Vec<f64>,
}

/// `None` unless every fit can estimate the column's coefficient.
pub fn pool_profiles(
    fits: &[Inference],
    column: usize,
    level: f64,
    at: &[f64],
    runner: &Runner,
) -> Result<Option<Pooled>> {
    let profiles = fits.iter().map(|inference| Profile::new(inference, column, runner));
    let Some(profiles) = profiles.collect::<Result<Option<Vec<Profile>>>>()? else {
        return Ok(None);
    };
    let pooled = PooledProfile { profiles, scale: fits[0].fit.step_size(column) };
    let count = |holds: fn(&Coefficient) -> bool| {
        pooled
            .profiles
            .iter()
            .filter(|one| matches!(one, Profile::Tested(one) if holds(one)))
            .count()
    };
    let limit = |side| pooled.limit(side, level, runner);
    let (below, above) = pooled.tails(0.0, runner)?;
    Ok(Some(Pooled {
        limits: [limit(Side::Lower)?, limit(Side::Upper)?],
        p_value: (2.0 * below.min(above)).min(1.0),
        is_exact: count(|one| one.kind() == TestKind::Exact) > 0,
        is_penalty_only: 2 * count(|one| one.support.penalty_only) > fits.len(),
        cdf: at.iter().map(|&value| Ok(pooled.tails(value, runner)?.0)).collect::<Result<_>>()?,
    }))
}

/// One coefficient's profile in one fit.
enum Profile<'a> {
    Tested(Box<Coefficient<'a>>),
    /// FLIC's intercept maximises no joint likelihood, so its profile is the quadratic one.
    Wald(Uncertain),
}

impl<'a> Profile<'a> {
    fn new(inference: &'a Inference, column: usize, runner: &Runner) -> Result<Option<Self>> {
        if column > 0 || inference.fit.intercept_shift.is_none() {
            return Ok(inference.coefficient(column, runner)?.map(Box::new).map(Self::Tested));
        }
        Ok(Some(Self::Wald(inference.estimates(runner)?[0])))
    }

    fn deviate(&self, value: f64, runner: &Runner) -> Result<f64> {
        match self {
            Self::Tested(coefficient) => coefficient.deviate(value, runner),
            Self::Wald(own) => Ok((value - own.value) / own.standard_error),
        }
    }

    fn limit(&self, side: Side, deviate: f64, runner: &Runner) -> Result<f64> {
        match self {
            Self::Tested(coefficient) => {
                Ok(coefficient.limit(side, deviate * deviate, runner)?.value)
            }
            Self::Wald(own) => Ok(own.value + side.sign() * deviate * own.standard_error),
        }
    }
}

struct PooledProfile<'a> {
    profiles: Vec<Profile<'a>>,
    /// A standard error by which to step.
    scale: f64,
}

impl PooledProfile<'_> {
    /// The pooled probability below and above `value`, each accurate when it is tiny.
    fn tails(&self, value: f64, runner: &Runner) -> Result<(f64, f64)> {
        let (mut below, mut above, weight) = (0.0, 0.0, 0.5 / self.profiles.len() as f64);
        for profile in &self.profiles {
            let deviate = profile.deviate(value, runner)?;
            below += weight * libm::erfc(-deviate / SQRT_2);
            above += weight * libm::erfc(deviate / SQRT_2);
        }
        Ok((below, above))
    }

    fn limit(&self, side: Side, level: f64, runner: &Runner) -> Result<f64> {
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
