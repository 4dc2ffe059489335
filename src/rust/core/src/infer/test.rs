//! Tests as chi-squared statistics, which keep p-values too small for a double.

use std::f64::consts::{PI, SQRT_2};

use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erfc_inv;

use crate::base::error::Result;
use crate::base::root::RootSearch;
use crate::base::runner::Runner;
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::{Constraints, Goal, Maximum};

/// Which tests and limits are asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TestMethod {
    /// The profile, except where it would not hold its level.
    Auto,
    Profile,
    Exact,
}

/// Which test was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TestKind {
    /// The likelihood ratio, with the prior of the whole model.
    Profile,
    /// The mid-p test of one coefficient.
    Exact,
    /// The likelihood ratio of several coefficients without the prior.
    Unpenalised,
    /// Wald's, from the sandwich. The statistic is `df` times an F with this denominator.
    Robust { denominator: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// For an exact test, the chi-squared that has its p-value.
    pub statistic: f64,
    pub df: usize,
    pub kind: TestKind,
}

impl Test {
    /// The degrees of freedom of an estimated variance, or infinity.
    pub fn denominator(&self) -> f64 {
        if let TestKind::Robust { denominator } = self.kind { denominator } else { f64::INFINITY }
    }

    pub fn p_value(&self) -> f64 {
        match self.df {
            _ if self.statistic <= 0.0 => 1.0,
            0 => 1.0,
            df if self.denominator().is_finite() => {
                let (df, denominator) = (df as f64, self.denominator());
                let share = denominator / (denominator + self.statistic);
                checked_beta_reg(0.5 * denominator, 0.5 * df, share).unwrap_or(1.0)
            }
            1 => libm::erfc((0.5 * self.statistic).sqrt()),
            df => statrs::function::gamma::checked_gamma_ur(0.5 * df as f64, 0.5 * self.statistic)
                .unwrap_or(0.0),
        }
    }

    /// The statistic at which such a test has `p_value`. The search starts from its own.
    pub fn statistic_at(self, p_value: f64) -> Result<f64> {
        if p_value >= 1.0 {
            return Ok(0.0);
        }
        let search =
            RootSearch { guess: self.statistic.ln(), scale: 1.0, reach: 200.0, tolerance: 1e-11 };
        let log_p =
            |log_statistic: f64| Self { statistic: log_statistic.exp(), ..self }.p_value().ln();
        search.solve(|log_statistic| Ok(p_value.ln() - log_p(log_statistic))).map(f64::exp)
    }
}

impl LikelihoodFit<'_> {
    /// The likelihood-ratio test.
    pub fn test(&self, constraints: &Constraints, runner: &Runner) -> Result<Test> {
        Ok(self.test_against(constraints, &self.restricted(constraints, Goal::Value, runner)?))
    }

    pub fn test_against(&self, constraints: &Constraints, restricted: &Maximum) -> Test {
        let statistic = (2.0 * (self.best().value - restricted.value)).max(0.0);
        Test { statistic, df: constraints.normals.len(), kind: TestKind::Profile }
    }
}

/// The squared t on `denominator` degrees of freedom that has the p-value of this `chi_squared`.
pub fn critical_f(chi_squared: f64, denominator: f64) -> Result<f64> {
    let test = |kind| Test { statistic: chi_squared, df: 1, kind };
    test(TestKind::Robust { denominator }).statistic_at(test(TestKind::Profile).p_value())
}

/// The standard normal deviate whose upper tail has this logarithm.
pub fn normal_deviate(log_tail: f64) -> f64 {
    // The tail itself underflows not far beyond.
    const LEAST_LOG_TAIL: f64 = -600.0;
    if log_tail > LEAST_LOG_TAIL {
        return SQRT_2 * erfc_inv(2.0 * log_tail.exp().min(1.0 - f64::EPSILON));
    }
    // Mills' ratio is (1 - 1 / z^2 + 3 / z^4) / z, and each round gains three digits.
    let square = (0..4).fold(-2.0 * log_tail, |square: f64, _| {
        let series = (3.0 / square - 1.0) / square;
        -2.0 * (log_tail - series.ln_1p()) - (2.0 * PI * square.min(f64::MAX)).ln().min(f64::MAX)
    });
    square.sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deviates_invert_the_tail_on_both_sides_of_underflow() {
        for deviate in [-3.0, 0.0, 1.96, 30.0, 36.0] {
            let log_tail = (0.5 * libm::erfc(deviate / SQRT_2)).ln();
            assert!((normal_deviate(log_tail) - deviate).abs() < 1e-8, "{deviate}");
        }
        // R's pnorm(-100, log.p = TRUE).
        assert!((normal_deviate(-5_005.524_208_694_2) - 100.0).abs() < 1e-8);
    }
}
