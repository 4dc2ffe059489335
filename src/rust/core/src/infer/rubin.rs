//! Rubin's rules for estimates from multiply imputed data, and their counterpart for tests.

use super::coefficient::{Report, Request};
use super::inference::Inference;
use super::pool::Pooled;
use super::test::{Test, TestKind, critical_f};
use crate::base::error::Result;
use crate::base::runner::Runner;

/// Keeps the statistic of a p-value that has underflowed finite.
const LEAST_P_VALUE: f64 = 1e-300;

/// An estimate with its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Uncertain {
    pub value: f64,
    pub standard_error: f64,
}

impl Uncertain {
    pub const UNKNOWN: Self = Self { value: f64::NAN, standard_error: f64::NAN };

    /// Takes a value as known.
    pub fn exact(value: f64) -> Self {
        Self { value, standard_error: 0.0 }
    }

    /// Rubin's rules.
    fn of_imputations(each: &[Self]) -> Self {
        let (value, between) = mean_and_between(each.iter().map(|one| one.value));
        let within = mean(each.iter().map(|one| one.standard_error.powi(2)));
        Self { value, standard_error: (within + between).sqrt() }
    }

    /// The same for each position of the lists that the imputations gave.
    pub fn pool(imputations: &[Vec<Self>]) -> Vec<Self> {
        let at = |k: usize| Vec::from_iter(imputations.iter().map(|list| list[k]));
        match imputations {
            [only] => only.clone(),
            _ => (0..imputations[0].len()).map(|k| Self::of_imputations(&at(k))).collect(),
        }
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// The mean of the imputations' values, and what their spread adds to its variance.
fn mean_and_between(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let (count, centre) = (values.len() as f64, mean(values.clone()));
    let spread = mean(values.map(|value| (value - centre).powi(2)));
    (centre, spread * (count + 1.0) / (count - 1.0).max(1.0))
}

/// Wald limits and tests of pooled coefficients, with Barnard and Rubin's degrees of freedom.
#[derive(Clone, Copy)]
pub struct RubinsRules {
    /// Those of one complete data set.
    pub df: f64,
    /// The statistic at the limits of a known variance.
    pub chi_squared: f64,
    /// Where few events have made a fit's robust limit or test more cautious than its standard
    /// error, whether the error that it implies takes the place of that one.
    pub keeps_caution: bool,
}

impl RubinsRules {
    /// `estimates` are those of the `fits`. `None` unless each can estimate the column's.
    pub fn pool(
        self,
        fits: &[Inference],
        estimates: &[Vec<Uncertain>],
        column: usize,
        runner: &Runner,
    ) -> Result<Option<Pooled>> {
        let is_flic_intercept = column == 0 && fits[0].fit.intercept_shift.is_some();
        let test = self.keeps_caution && !is_flic_intercept;
        let request = Request { test, chi_squared: test.then_some(self.chi_squared) };
        let reports = fits.iter().map(|fit| fit.report(column, request, runner));
        let Some(reports) = reports.collect::<Result<Option<Vec<Report>>>>()? else {
            return Ok(None);
        };
        let each = Vec::from_iter(estimates.iter().map(|all| all[column]));
        let Uncertain { value, standard_error } = Uncertain::of_imputations(&each);
        let share = mean_and_between(each.iter().map(|one| one.value)).1 / standard_error.powi(2);
        let observed = self.df * (self.df + 1.0) / (self.df + 3.0) * (1.0 - share);
        let denominator =
            (share * share / (each.len() as f64 - 1.0).max(1.0) + observed.recip()).recip();

        let error = |implied: &dyn Fn(f64, &Report) -> Result<f64>| -> Result<f64> {
            let mut each = each.clone();
            for (one, report) in each.iter_mut().zip(&reports) {
                one.standard_error = one.standard_error.max(implied(one.value, report)?);
            }
            Ok(Uncertain::of_imputations(&each).standard_error)
        };
        let own = critical_f(self.chi_squared, self.df)?.sqrt();
        let pooled = critical_f(self.chi_squared, denominator)?.sqrt();
        let of_limit = |side: usize| {
            error(&|value, report| {
                Ok(report.limits.map_or(0.0, |limits| (limits[side].value - value).abs() / own))
            })
        };
        let of_test = error(&|value, report| match report.test {
            None | Some(Test { kind: TestKind::Robust { .. }, .. }) => Ok(0.0),
            Some(test) => Ok(value.abs() / critical_f(test.statistic, self.df)?.sqrt()),
        })?;
        let kind = TestKind::Robust { denominator };
        Ok(Some(Pooled {
            limits: [value - pooled * of_limit(0)?, value + pooled * of_limit(1)?],
            p_value: Test { statistic: (value / of_test).powi(2), df: 1, kind }.p_value(),
            is_exact: false,
            is_penalty_only: mean(reports.iter().map(|one| one.support.penalty_only.into())) > 0.5,
            cdf: Vec::new(),
        }))
    }
}

/// The F test of Li, Meng, Raghunathan and Rubin, from the imputations' tests on `df` degrees of
/// freedom. `None` if any is missing.
pub fn pool_tests(p_values: &[f64], df: usize) -> Result<Option<Test>> {
    if df == 0 || p_values.iter().any(|p| p.is_nan()) {
        return Ok(None);
    }
    let (m, k) = (p_values.len() as f64, df as f64);
    let chi_squared = Test { statistic: k, df, kind: TestKind::Profile };
    let statistics = p_values.iter().map(|p| chi_squared.statistic_at(p.max(LEAST_P_VALUE)));
    let statistics = statistics.collect::<Result<Vec<f64>>>()?;
    let (_, increase) = mean_and_between(statistics.iter().map(|statistic| statistic.sqrt()));
    let excess = mean(statistics.into_iter()) - k * increase * (m + 1.0) / (m - 1.0);
    let denominator = k.powf(-3.0 / m) * (m - 1.0) * (1.0 + increase.recip()).powi(2);
    let statistic = (excess / (1.0 + increase)).max(0.0);
    Ok(Some(Test { statistic, df, kind: TestKind::Robust { denominator } }))
}
