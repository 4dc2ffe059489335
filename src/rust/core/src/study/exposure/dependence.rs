//! Binary variables as thresholded normal ones, with given pairwise odds ratios.

use std::f64::consts::{FRAC_PI_2, TAU};

use faer::{Mat, Side};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::base::random::Rng;

/// Of Simpson's rule, and of its root: both far finer than any simulation can tell.
const PANELS: usize = 32;
const ANGLE_TOLERANCE: f64 = 1e-9;

/// More than halving needs, so a search that takes them all has no root.
const MOST_STEPS: usize = 100;

/// No normal distribution has all the correlations that the pairs need.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Infeasible;

pub struct Dependence {
    /// The probability that both variables are 1; the diagonal holds the prevalences.
    pub joint: Mat<f64>,
    /// The lower Cholesky factor of the normal variables' correlations.
    pub root: Mat<f64>,
}

impl Dependence {
    /// Reads the odds ratios below the diagonal.
    pub fn new(
        prevalences: &[f64],
        odds_ratio: impl Fn(usize, usize) -> f64,
    ) -> Result<Self, Infeasible> {
        let order = prevalences.len();
        let thresholds: Vec<f64> = prevalences.iter().map(|&p| threshold(p)).collect();
        let (mut joint, mut correlation) = (Mat::zeros(order, order), Mat::identity(order, order));
        for (i, &p) in prevalences.iter().enumerate() {
            joint[(i, i)] = p;
            for (j, &q) in prevalences[..i].iter().enumerate() {
                let both = joint_probability(p, q, odds_ratio(i, j));
                (joint[(i, j)], joint[(j, i)]) = (both, both);
                correlation[(i, j)] = tetrachoric(thresholds[i], thresholds[j], both - p * q)?;
            }
        }
        let root = correlation.llt(Side::Lower).map_err(|_| Infeasible)?.L().to_owned();
        Ok(Self { joint, root })
    }

    /// A symmetric matrix whose logarithms are normal with mean 0, and 1 on its diagonal.
    pub fn random_odds_ratios(order: usize, log_sd: f64, rng: &mut Rng) -> Mat<f64> {
        let mut ratios = Mat::full(order, order, 1.0);
        for i in 0..order {
            for j in 0..i {
                let ratio = (log_sd * rng.sample::<f64, _>(StandardNormal)).exp();
                (ratios[(i, j)], ratios[(j, i)]) = (ratio, ratio);
            }
        }
        ratios
    }
}

/// The value that a standard normal variable exceeds with this probability.
pub(super) fn threshold(prevalence: f64) -> f64 {
    -Normal::standard().inverse_cdf(prevalence)
}

/// Plackett's root, in the form that is stable at an odds ratio of 1.
fn joint_probability(p: f64, q: f64, odds_ratio: f64) -> f64 {
    let sum = 1.0 + (p + q) * (odds_ratio - 1.0);
    let product = odds_ratio * p * q;
    2.0 * product / (sum + (sum * sum - 4.0 * (odds_ratio - 1.0) * product).sqrt())
}

/// The correlation at which indicators of exceeding `a` and `b` have this covariance. The
/// covariance is the integral of the bivariate density over the correlation, which is smooth in
/// the correlation's arcsine. Stored checkpoints know their designs by every digit of this root.
fn tetrachoric(a: f64, b: f64, covariance: f64) -> Result<f64, Infeasible> {
    let density = |angle: f64| {
        let (sin, cos) = angle.sin_cos();
        (-(a * a + b * b - 2.0 * a * b * sin) / (2.0 * cos * cos)).exp() / TAU
    };
    let simpson = |end: f64| {
        let step = end / PANELS as f64;
        let inner = |k: usize| (2 + 2 * (k % 2)) as f64 * density(k as f64 * step);
        (density(0.0) + (1..PANELS).map(inner).sum::<f64>() + density(end)) * step / 3.0
    };
    let (mut low, mut high, mut angle) = (-FRAC_PI_2, FRAC_PI_2, 0.0);
    for _ in 0..MOST_STEPS {
        let excess = simpson(angle) - covariance;
        let step = excess / density(angle);
        if step.abs() < ANGLE_TOLERANCE {
            return Ok(angle.sin());
        }
        *(if excess > 0.0 { &mut high } else { &mut low }) = angle;
        angle =
            if (low..high).contains(&(angle - step)) { angle - step } else { low.midpoint(high) };
    }
    Err(Infeasible)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_splits_follow_sheppards_formula() {
        for correlation in [-0.9_f64, -0.2, 0.0, 0.5, 0.95] {
            let found = tetrachoric(0.0, 0.0, correlation.asin() / TAU).unwrap();
            assert!((found - correlation).abs() < 1e-8);
        }
    }

    #[test]
    fn joint_probabilities_have_their_odds_ratio() {
        for (p, q, ratio) in [(0.03, 5e-5, 1.7), (0.5, 0.5, 0.1), (0.9, 0.8, 1.0), (0.9, 0.8, 0.2)]
        {
            let both = joint_probability(p, q, ratio);
            let found = both * (1.0 - p - q + both) / ((p - both) * (q - both));
            assert!((found / ratio - 1.0).abs() < 1e-10);
        }
    }

    #[test]
    fn three_variables_cannot_all_avoid_each_other() {
        assert!(Dependence::new(&[0.5; 3], |_, _| 0.05).is_err());
    }
}
