//! Tests and limits for one fit, which fall back on the data alone where a prior could mislead.

use std::sync::OnceLock;

use super::coefficient::{Coefficient, Report, Request};
use super::covariance::{InformationKind, Precision};
use super::exact::{ExactTest, HeldFit, HeldFits, Unpenalised};
use super::robust::Robust;
use super::rubin::Uncertain;
use super::test::{Test, TestKind, TestMethod};
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::Goal;

pub struct Inference<'a> {
    pub fit: &'a LikelihoodFit<'a>,
    sample: &'a Sample<'a>,
    method: TestMethod,
    unpenalised: OnceLock<Result<Unpenalised<'a>>>,
    /// `None` if the rows count as independent.
    robust: Option<OnceLock<Result<Robust<'a>>>>,
}

impl<'a> Inference<'a> {
    pub fn new(fit: &'a LikelihoodFit<'a>, sample: &'a Sample<'a>, method: TestMethod) -> Self {
        let robust = sample.data.units.need_sandwich().then(OnceLock::new);
        Self { robust, ..Self::of_independent_rows(fit, sample, method) }
    }

    pub(super) fn of_independent_rows(
        fit: &'a LikelihoodFit<'a>,
        sample: &'a Sample<'a>,
        method: TestMethod,
    ) -> Self {
        Self { fit, sample, method, unpenalised: OnceLock::new(), robust: None }
    }

    /// `None` unless the study has clusters or sampling weights.
    pub fn robust(&self, runner: &Runner) -> Result<Option<&Robust<'a>>> {
        let build = || Robust::new(self.fit, self.sample, runner);
        let found = self.robust.as_ref().map(|robust| robust.get_or_init(build).as_ref());
        found.transpose().map_err(Error::clone)
    }

    /// Each coefficient with its standard error under the study's design.
    pub fn estimates(&self, runner: &Runner) -> Result<Vec<Uncertain>> {
        let covariance = match self.robust(runner)? {
            Some(robust) => robust.sandwich().covariance.clone(),
            None => Precision::new(&self.fit.model, self.fit.theta())
                .covariance(InformationKind::Fisher),
        };
        let estimate = |(j, value)| Uncertain { value, standard_error: covariance[(j, j)].sqrt() };
        Ok(self.fit.coefficients().into_iter().enumerate().map(estimate).collect())
    }

    /// Under the study's design. `None` unless the column's coefficient is estimated.
    pub fn report(
        &self,
        column: usize,
        request: Request,
        runner: &Runner,
    ) -> Result<Option<Report>> {
        match self.robust(runner)? {
            Some(robust) if self.fit.model.is_free(column) => {
                robust.report(column, request, runner).map(Some)
            }
            _ => {
                self.coefficient(column, runner)?.map(|one| one.report(request, runner)).transpose()
            }
        }
    }

    /// For independent rows. `None` unless the column's coefficient is estimated.
    pub fn coefficient(&self, column: usize, runner: &Runner) -> Result<Option<Coefficient<'_>>> {
        let is_free = self.fit.model.is_free(column);
        is_free.then(|| Coefficient::new(self.fit, self, column, self.method, runner)).transpose()
    }

    /// Of the hypothesis that the coefficients of `columns` are 0.
    pub fn test(&self, columns: &[usize], runner: &Runner) -> Result<Test> {
        if let Some(robust) = self.robust(runner)? {
            return robust.test(columns, runner);
        }
        let constraints = self.fit.model.holding(columns.iter().map(|&column| (column, 0.0)));
        let profile = self.fit.test(&constraints, runner)?;
        Ok(self.choose(columns, profile, self.unpenalised_test(columns, runner)?))
    }

    /// Of the likelihood-ratio test of `columns` and their [`Self::unpenalised_test`], the one to report.
    pub fn choose(&self, columns: &[usize], profile: Test, unpenalised: Option<Test>) -> Test {
        let must_be_exact = columns.iter().any(|&column| self.must_be_exact(column));
        unpenalised
            .filter(|test| must_be_exact && test.df == 1 || test.statistic < profile.statistic)
            .unwrap_or(profile)
    }

    /// The test from the data alone, unless the likelihood ratio is asked for or beyond doubt.
    pub fn unpenalised_test(&self, columns: &[usize], runner: &Runner) -> Result<Option<Test>> {
        let free: Vec<usize> =
            columns.iter().copied().filter(|&column| self.fit.model.is_free(column)).collect();
        if self.method == TestMethod::Profile {
            return Ok(None);
        }
        if let [column] = free[..] {
            let must_be_exact = self.must_be_exact(column);
            if !(must_be_exact || self.fit.may_be_scant(column)) {
                return Ok(None);
            }
            let null = self.held_at(column, 0.0, runner)?;
            let applies = must_be_exact || null.smallest_cell().is_scant();
            return applies.then(|| Ok(ExactTest::new(self, column, null)?.test())).transpose();
        }
        let mut doubtful =
            free.iter().copied().filter(|&column| self.fit.may_be_scant(column)).peekable();
        if doubtful.peek().is_none() {
            return Ok(None);
        }
        let unpenalised = self.unpenalised(runner)?;
        let zeros: Vec<(usize, f64)> = free.iter().map(|&column| (column, 0.0)).collect();
        let null = unpenalised.maximise(&zeros, Goal::Position, runner)?;
        if !doubtful.any(|column| {
            HeldFit::new(&unpenalised.model, column, &null).smallest_cell().is_scant()
        }) {
            return Ok(None);
        }
        let statistic = 2.0 * (unpenalised.maximise(&[], Goal::Value, runner)?.value - null.value);
        Ok(Some(Test {
            statistic: statistic.max(0.0),
            df: free.len(),
            kind: TestKind::Unpenalised,
        }))
    }

    fn must_be_exact(&self, column: usize) -> bool {
        self.method == TestMethod::Exact || self.fit.is_infinite(column)
    }

    fn unpenalised(&self, runner: &Runner) -> Result<&Unpenalised<'a>> {
        let build = || {
            let own = &self.fit.model;
            let model = FullRankModel::new(self.sample, &own.columns, &Prior::Flat, runner)?
                .hold(&own.held);
            let unpenalised = Unpenalised::new(model, &self.fit.coefficients());
            match self.fit.has_several_scant_columns() {
                true => unpenalised.started_at_maximum(runner),
                false => Ok(unpenalised),
            }
        };
        self.unpenalised.get_or_init(build).as_ref().map_err(Error::clone)
    }
}

impl HeldFits for Inference<'_> {
    fn held_at(&self, column: usize, value: f64, runner: &Runner) -> Result<HeldFit> {
        self.unpenalised(runner)?.held_at(column, value, runner)
    }
}
