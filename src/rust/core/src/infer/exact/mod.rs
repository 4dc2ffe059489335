//! Mid-p tests and limits of one coefficient, adjusted for the others.
//!
//! With the coefficient held at a value and the others at their maximum-likelihood estimates, the
//! dose-weighted number of events is a sum of independent binomial counts. The test takes its tails,
//! with half the probability of the observed value in each, and the limits invert the test.

mod convolution;
mod held;
mod matched;
mod saddlepoint;
mod unpenalised;

pub use held::{Cell, HeldFit, Rows, Totals, invertible_information};
pub use unpenalised::Unpenalised;

use self::convolution::Convolution;
use self::saddlepoint::{Saddlepoint, is_at_edge};
use super::profile::Side;
use super::test::{Test, TestKind};
use crate::base::error::Result;
use crate::base::root::RootSearch;
use crate::base::runner::Runner;

/// With less information than this, per squared dose, the other columns determine the count.
const NO_INFORMATION: f64 = 1e-7;

/// In log odds at the dose of most rows. A limit further from the estimate counts as infinite.
const REACH: f64 = 60.0;

/// The other coefficients are fitted again for the limits if moving to one would otherwise shift
/// them by more than a standard error.
const LARGEST_SHIFT: f64 = 1.0;

/// How near its target the deviate at a limit must be. A refit's own error allows less.
const TOLERANCE: f64 = 1e-8;
const REFIT_TOLERANCE: f64 = 1e-6;

/// Where the exact test gets its fits.
pub trait HeldFits: Sync {
    fn held_at(&self, column: usize, value: f64, runner: &Runner) -> Result<HeldFit>;
}

enum Distribution {
    Convolution(Convolution),
    Saddlepoint(Saddlepoint),
    /// Only the observed value is possible.
    Fixed,
}

impl Distribution {
    fn new(fit: &HeldFit) -> Result<Self> {
        let largest = fit.exposed().fold(0.0, |largest, (dose, _)| dose.abs().max(largest));
        let scale = largest * largest * fit.moment(0).trials.min(1.0);
        let least = NO_INFORMATION * fit.moment(2).variance.max(1e-2 * scale);
        if fit.information <= least || largest == 0.0 {
            return Ok(Self::Fixed);
        }
        match Convolution::new(fit) {
            Some(convolution) => Ok(Self::Convolution(convolution)),
            None => Saddlepoint::new(fit).map(Self::Saddlepoint),
        }
    }

    fn deviate(&self, fit: &HeldFit, change: f64) -> f64 {
        match self {
            Self::Convolution(convolution) => convolution.deviate(change),
            Self::Saddlepoint(saddlepoint) => saddlepoint.deviate(fit, change),
            Self::Fixed => 0.0,
        }
    }
}

pub struct ExactTest<'a> {
    source: &'a dyn HeldFits,
    column: usize,
    null: HeldFit,
    distribution: Distribution,
    /// Whether other values of the coefficient need fits of their own.
    refits: bool,
}

impl<'a> ExactTest<'a> {
    /// `null` is the fit of `source` at 0.
    pub fn new(source: &'a dyn HeldFits, column: usize, null: HeldFit) -> Result<Self> {
        let (distribution, dose) = (Distribution::new(&null)?, null.typical_dose());
        let lost_precision = match &distribution {
            Distribution::Convolution(convolution) => convolution.lost_precision,
            _ => {
                let of_total = f64::from(null.has_fixed_total)
                    / (dose * dose * null.unexposed.variance.max(1e-300));
                null.information.recip() - null.moment(2).variance.recip() + of_total
            }
        };
        // A limit expects about this many more or fewer events than the null fit does.
        let distance = null.score().abs() + 2.0 * null.information.sqrt() + 3.0 * dose;
        let stays = lost_precision * distance * distance < LARGEST_SHIFT;
        let refits = !stays || matches!(distribution, Distribution::Fixed);
        Ok(Self { source, column, null, distribution, refits })
    }

    /// Of the hypothesis that the coefficient is 0.
    pub fn test(&self) -> Test {
        let statistic = self.distribution.deviate(&self.null, 0.0).powi(2);
        Test { statistic, df: 1, kind: TestKind::Exact }
    }

    /// The normal deviate of the one-sided mid-p value at `value`. It rises with `value`.
    pub fn deviate(&self, value: f64, runner: &Runner) -> Result<f64> {
        if !self.refits || value == 0.0 {
            return Ok(self.distribution.deviate(&self.null, value));
        }
        let fit = self.source.held_at(self.column, value, runner)?;
        Ok(Distribution::new(&fit)?.deviate(&fit, 0.0))
    }

    /// Where the deviate reaches the root of `chi_squared`.
    pub fn limit(&self, side: Side, chi_squared: f64, runner: &Runner) -> Result<f64> {
        if is_at_edge(&self.null, side) {
            return Ok(side.sign() * f64::INFINITY);
        }
        let (target, dose) = (side.sign() * chi_squared.sqrt(), self.null.typical_dose());
        let miss_of_null = |value: f64| self.distribution.deviate(&self.null, value) - target;
        let scale = (self.null.information + dose * dose).sqrt().recip();
        let mut search = RootSearch {
            guess: 0.0,
            scale,
            reach: REACH / self.null.bulk_dose(),
            tolerance: TOLERANCE,
        };
        let from_null = search.solve(|value| Ok(miss_of_null(value)))?;
        if !self.refits {
            return Ok(from_null);
        }
        // Each search keeps to the side of 0 that the test gives, so that the two agree.
        let at_zero = miss_of_null(0.0);
        search.guess = if from_null.is_finite() { from_null } else { 0.0 };
        search.tolerance = REFIT_TOLERANCE;
        search.solve(|value| match value * at_zero < 0.0 {
            true => Ok(self.deviate(value, runner)? - target),
            false => Ok(at_zero),
        })
    }
}
