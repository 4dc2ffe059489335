//! The test and limits of one coefficient, by the profile or exactly.

use super::exact::{ExactTest, HeldFits};
use super::profile::{Limit, Side};
use super::test::{Test, TestKind, TestMethod};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::linalg::dot;
use crate::solve::fit::LikelihoodFit;

/// A fit whose bound on the expected count is above this is not examined further. A scant side
/// has a bound below 2; the rest allows for covariates.
const AMPLE_COUNT: f64 = 4.0;

/// What the data alone say of a penalised estimate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Support {
    /// One side expects under one event (or non-event) and has none.
    pub penalty_only: bool,
    /// The estimate and the data lie on opposite sides of 0.
    pub opposed: bool,
}

/// What to compute for a coefficient.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub test: bool,
    /// The statistic at the limits, if they are wanted.
    pub chi_squared: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub kind: TestKind,
    pub support: Support,
    pub test: Option<Test>,
    pub limits: Option<[Limit; 2]>,
}

impl Report {
    pub fn is_in_pieces(&self) -> bool {
        self.limits.iter().flatten().any(|limit| limit.beyond_gap)
    }
}

pub struct Coefficient<'a> {
    fit: &'a LikelihoodFit<'a>,
    column: usize,
    /// If it is the one in use.
    exact: Option<ExactTest<'a>>,
    /// If choosing the method has already made it.
    profile_test: Option<Test>,
    pub support: Support,
}

impl<'a> Coefficient<'a> {
    /// By the profile, for a free `column` that is known to have ample data.
    pub fn ample(fit: &'a LikelihoodFit<'a>, column: usize) -> Self {
        Self { fit, column, exact: None, profile_test: None, support: Support::default() }
    }

    /// `column` is free in `fit`. `source` holds the same data and columns.
    pub fn new(
        fit: &'a LikelihoodFit<'a>,
        source: &'a dyn HeldFits,
        column: usize,
        method: TestMethod,
        runner: &Runner,
    ) -> Result<Self> {
        let mut this = Self::ample(fit, column);
        let is_slope = column > 0 || !fit.model.intercept;
        let is_auto = method == TestMethod::Auto && is_slope;
        let must_be_exact = method == TestMethod::Exact || is_auto && fit.is_infinite(column);
        let compares = is_auto && fit.has_pseudo_events();
        let may_be_scant = is_slope && fit.is_penalised() && {
            let counts = fit.effective_counts(column);
            AMPLE_COUNT > if compares { counts.under_null } else { counts.fitted }
        };
        if !(must_be_exact || may_be_scant) {
            return Ok(this);
        }
        let null = source.held_at(column, 0.0, runner)?;
        let cell = null.smallest_cell();
        if is_slope && fit.is_penalised() {
            this.support = Support {
                penalty_only: cell.is_scant() && cell.observed == 0.0,
                opposed: null.score() * fit.coefficients()[column] < 0.0,
            };
        }
        if must_be_exact {
            this.exact = Some(ExactTest::new(source, column, null)?);
        } else if compares && cell.is_scant() {
            let (exact, profile) = (ExactTest::new(source, column, null)?, this.test(runner)?);
            this.profile_test = Some(profile);
            this.exact = (profile.statistic > exact.test().statistic).then_some(exact);
        }
        Ok(this)
    }

    pub fn report(&self, request: Request, runner: &Runner) -> Result<Report> {
        let limits = request.chi_squared.map(|chi_squared| {
            let limit =
                |side: usize, runner: &Runner| self.limit(Side::BOTH[side], chi_squared, runner);
            runner.map(2, self.fit.refit_cost(), limit).map(|limits| [limits[0], limits[1]])
        });
        Ok(Report {
            kind: self.kind(),
            support: self.support,
            test: request.test.then(|| self.test(runner)).transpose()?,
            limits: limits.transpose()?,
        })
    }

    pub fn kind(&self) -> TestKind {
        if self.exact.is_some() { TestKind::Exact } else { TestKind::Profile }
    }

    /// Of the hypothesis that the coefficient is 0.
    pub fn test(&self, runner: &Runner) -> Result<Test> {
        let known = self.exact.as_ref().map(ExactTest::test).or(self.profile_test);
        known.map_or_else(
            || self.fit.test(&self.fit.model.holding([(self.column, 0.0)]), runner),
            Ok,
        )
    }

    /// The signed root of the test of `value`, which rises with `value`.
    pub fn deviate(&self, value: f64, runner: &Runner) -> Result<f64> {
        if let Some(exact) = &self.exact {
            return exact.deviate(value, runner);
        }
        let test = self.fit.test(&self.fit.model.holding([(self.column, value)]), runner)?;
        Ok(test.statistic.sqrt().copysign(value - self.fit.coefficients()[self.column]))
    }

    /// Where the statistic of the test reaches `chi_squared`.
    pub fn limit(&self, side: Side, chi_squared: f64, runner: &Runner) -> Result<Limit> {
        match &self.exact {
            Some(exact) if !self.fit.is_unbounded(self.column, side, runner)? => {
                Ok(Limit { value: exact.limit(side, chi_squared, runner)?, beyond_gap: false })
            }
            _ => self.fit.limit(self.column, side, chi_squared, runner),
        }
    }
}

/// Roughly how many events, or non-events if those are rarer, inform a coefficient.
struct EffectiveCounts {
    fitted: f64,
    /// At least this many if the coefficient were 0.
    under_null: f64,
}

impl LikelihoodFit<'_> {
    /// From one pass over the rows, which spares most coefficients a fit without them.
    fn effective_counts(&self, column: usize) -> EffectiveCounts {
        let point = &self.best().last.point;
        let direction = self.model.profile_direction(column, &point.information.factor);
        let (mut second, mut fourth) = (0.0, 0.0);
        let mut values = self.model.design.product(&direction);
        point.rows.within_sets.iter().for_each(|sets| sets.centre(&mut values));
        for (value, weight) in values.iter().zip(&point.rows.weights) {
            second += value * value * weight;
            fourth += value * value * weight * value * value;
        }
        // Holding the coefficient at 0 moves the log odds by its estimate times a typical dose.
        let estimate = dot(&self.model.normal(column), &point.theta);
        let shift = 2.0 * estimate.abs() * (fourth / second).sqrt();
        let fitted = (second * second / fourth).max(0.0);
        EffectiveCounts { fitted, under_null: (fitted * (-shift).exp()).max(0.0) }
    }

    /// Whether three or more columns need a fit without the prior, in which the others may diverge.
    pub(super) fn has_several_scant_columns(&self) -> bool {
        let is_scant = |&&column: &&usize| {
            self.model.is_free(column) && self.effective_counts(column).fitted < AMPLE_COUNT
        };
        self.is_penalised() && self.model.columns.iter().filter(is_scant).nth(2).is_some()
    }

    /// Whether the likelihood-ratio test of the column could rest on Firth's pseudo-events.
    pub(super) fn may_be_scant(&self, column: usize) -> bool {
        self.has_pseudo_events() && self.effective_counts(column).under_null < AMPLE_COUNT
    }
}
