//! Tests and limits for clusters and sampling weights.
//!
//! They are Wald's, from the sandwich, against Student's t. That cannot be trusted where few events
//! or clusters inform a coefficient. There the result is the more cautious of it and of the one for
//! independent, unweighted rows, whose statistic is divided by the effect of the clusters.

mod clusters;
mod plain;
mod sandwich;

pub use plain::rows_behind;
pub use sandwich::Sandwich;

use self::sandwich::FEW_EVENTS;
use super::coefficient::{Report, Request, Support};
use super::exact::HeldFits;
use super::inference::Inference;
use super::profile::{Limit, Side};
use super::test::{Test, TestMethod, critical_f};
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::{LikelihoodFit, LikelihoodMethod};

pub struct Robust<'a> {
    fit: &'a LikelihoodFit<'a>,
    sample: &'a Sample<'a>,
    own: Estimates,
    /// If the fit is separated, Firth's estimates, which stand in for the infinite ones.
    finite: Option<Estimates>,
}

struct Estimates {
    coefficients: Vec<f64>,
    sandwich: Sandwich,
}

impl Estimates {
    fn new(fit: &LikelihoodFit, sample: &Sample, runner: &Runner) -> Result<Self> {
        let sandwich = Sandwich::new(&fit.model, fit.theta(), sample, runner)?;
        Ok(Self { coefficients: fit.coefficients(), sandwich })
    }
}

impl<'a> Robust<'a> {
    pub fn new(
        fit: &'a LikelihoodFit<'a>,
        sample: &'a Sample<'a>,
        runner: &Runner,
    ) -> Result<Self> {
        let firth = || {
            let refit = refit(fit, sample, &LikelihoodMethod::FIRTH.prior, runner)?;
            Estimates::new(&refit, sample, runner)
        };
        let finite = fit.separation.is_some().then(firth).transpose()?;
        Ok(Self { fit, sample, own: Estimates::new(fit, sample, runner)?, finite })
    }

    pub fn sandwich(&self) -> &Sandwich {
        &self.own.sandwich
    }

    /// `column` is free in the fit.
    pub fn report(&self, column: usize, request: Request, runner: &Runner) -> Result<Report> {
        let Estimates { coefficients, sandwich } = self.estimates(&[column]);
        let mut test = sandwich.test(&[column], coefficients);
        let critical =
            request.chi_squared.map(|value| critical_f(value, sandwich.df)).transpose()?;
        let mut limits = critical.map(|critical| {
            let margin = (critical * sandwich.covariance[(column, column)]).sqrt();
            let limit = |side: Side| coefficients[column] + side.sign() * margin;
            Side::BOTH.map(|side| Limit { value: limit(side), beyond_gap: false })
        });
        let mut support = Support::default();
        self.if_scant(&[column], runner, |independent, effect| {
            let Some(other) = independent.coefficient(column, runner)? else { return Ok(()) };
            (test, support) = (less_significant(test, other.test(runner)?, effect), other.support);
            let Some((limits, chi_squared)) = limits.as_mut().zip(request.chi_squared) else {
                return Ok(());
            };
            for (limit, side) in limits.iter_mut().zip(Side::BOTH) {
                let value = match other.limit(side, chi_squared * effect, runner) {
                    // A large design effect can put it where every risk is 0 or 1.
                    Err(Error::NotConverged) => side.sign() * f64::INFINITY,
                    found => found?.value,
                };
                limit.value = side.sign() * (side.sign() * limit.value).max(side.sign() * value);
            }
            Ok(())
        })?;
        Ok(Report { kind: test.kind, support, test: request.test.then_some(test), limits })
    }

    /// Of the hypothesis that the coefficients of `columns` are 0.
    pub fn test(&self, columns: &[usize], runner: &Runner) -> Result<Test> {
        let free = Vec::from_iter(columns.iter().copied().filter(|&j| self.fit.model.is_free(j)));
        let Estimates { coefficients, sandwich } = self.estimates(&free);
        let wald = sandwich.test(&free, coefficients);
        let cautious = self.if_scant(&free, runner, |independent, effect| {
            Ok(less_significant(wald, independent.test(&free, runner)?, effect))
        })?;
        Ok(cautious.unwrap_or(wald))
    }

    fn estimates(&self, columns: &[usize]) -> &Estimates {
        let is_infinite = columns.iter().any(|&column| self.fit.is_infinite(column));
        self.finite.as_ref().filter(|_| is_infinite).unwrap_or(&self.own)
    }

    /// If any of `columns` rests on little, runs `job` on the inference for independent, unweighted
    /// rows and the largest effect of the clusters on such a column.
    fn if_scant<T>(
        &self,
        columns: &[usize],
        runner: &Runner,
        job: impl FnOnce(&Inference, f64) -> Result<T>,
    ) -> Result<Option<T>> {
        let (evidence, units) =
            (&self.estimates(columns).sandwich.evidence, &self.sample.data.units);
        let is_slope = |column: usize| column > 0 || !self.fit.model.intercept;
        let is_certain = |column: usize| {
            self.fit.is_infinite(column) || evidence[column].is_thin && units.groups.is_some()
        };
        let is_doubtful = |&column: &usize| {
            is_certain(column)
                || is_slope(column) && evidence[column].events_under_null < FEW_EVENTS
        };
        let doubtful = Vec::from_iter(columns.iter().copied().filter(is_doubtful));
        if doubtful.is_empty() {
            return Ok(None);
        }
        let unweighted = units.sampling_weights.is_some().then(|| self.sample.unweighted());
        let prior = match self.fit.model.prior {
            Prior::Flat if self.fit.has_pseudo_events() => &LikelihoodMethod::FIRTH.prior,
            ref own => own,
        };
        let fit =
            unweighted.as_ref().map(|sample| refit(self.fit, sample, prior, runner)).transpose()?;
        let (fit, sample) =
            (fit.as_ref().unwrap_or(self.fit), unweighted.as_ref().unwrap_or(self.sample));
        let independent = Inference::of_independent_rows(fit, sample, TestMethod::Auto);
        let mut applies = doubtful.iter().any(|&column| is_certain(column));
        for &column in &doubtful {
            applies = applies
                || independent.held_at(column, 0.0, runner)?.smallest_cell().expected < FEW_EVENTS;
        }
        let effect =
            doubtful.iter().map(|&column| evidence[column].design_effect).fold(1.0, f64::max);
        applies.then(|| job(&independent, effect)).transpose()
    }
}

fn refit<'a>(
    fit: &LikelihoodFit,
    sample: &'a Sample,
    prior: &Prior,
    runner: &Runner,
) -> Result<LikelihoodFit<'a>> {
    let model = FullRankModel::new(sample, &fit.model.columns, prior, runner)?;
    let start = fit.separation.is_none().then(|| fit.coefficients());
    LikelihoodFit::new(model, start.as_deref(), runner)
}

fn less_significant(robust: Test, independent: Test, design_effect: f64) -> Test {
    let scaled = Test { statistic: independent.statistic / design_effect, ..independent };
    if scaled.p_value() > robust.p_value() { scaled } else { robust }
}
