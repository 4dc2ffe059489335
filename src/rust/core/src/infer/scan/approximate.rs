//! Fits an exposure without reading every row at every step.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::expansion::Expansion;
use super::null::{FromExposedRows, NullFit};
use super::series::{Rows, Series};
use super::{Effect, Exposure, Scan, start};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::runner::Runner;
use crate::data::{Counts, Data, Observation};
use crate::infer::coefficient::Coefficient;
use crate::infer::test::TestMethod;
use crate::likelihood::Binomial;
use crate::matrix::design::{Dense, Design, padded};
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::{Goal, Objective};

/// The expansion's size grows as the cube of the number of covariates.
const WIDEST_EXPANSION: usize = 60;

/// A row that is fitted as it is costs as much as this many in a series.
const EXPLICIT_COST: usize = 25;

/// Vectors that a series holds besides the covariates.
const SERIES_VECTORS: usize = 8;

/// A series must reach this many standard errors. Only an exposure with ample events lets it.
const LEAST_DEVIATE: f64 = 1.96;

pub(super) struct Approximation<'a> {
    data: &'a Data,
    /// Of the covariates alone.
    fit: &'a LikelihoodFit<'a>,
    null: &'a NullFit<'a>,
    scan: &'a Scan,
    expansion: Expansion,
    /// The design row by row, since exposed rows are scattered.
    covariates: Vec<f64>,
    /// Built for the first exposure that needs a series.
    rows: OnceLock<Rows>,
}

impl<'a> Approximation<'a> {
    /// `None` unless the covariates' fit is a plain one.
    pub fn new(
        scan: &'a Scan,
        data: &'a Data,
        fit: &'a LikelihoodFit<'a>,
        null: &'a NullFit<'a>,
    ) -> Result<Option<Self>> {
        let (design, width) = (&fit.model.design, fit.model.design.width());
        let is_plain =
            fit.maxima.len() == 1 && fit.separation.is_none() && !data.units.need_sandwich();
        if !is_plain || !(1..=WIDEST_EXPANSION).contains(&width) {
            return Ok(None);
        }
        ensure_memory(design.rows() * width)?;
        let mut covariates = vec![0.0; design.rows() * width];
        (0..width).for_each(|j| design.for_each_entry(j, |row, x| covariates[row * width + j] = x));
        let expansion = Expansion::new(fit.model.objective(), &fit.theta());
        Ok(Some(Self { data, fit, null, scan, expansion, covariates, rows: OnceLock::new() }))
    }

    fn covariates_of(&self, row: u32) -> &[f64] {
        let width = self.fit.model.design.width();
        &self.covariates[row as usize * width..][..width]
    }

    /// By the cheaper way that is accurate enough, if either is.
    pub fn effect(&self, exposure: &Exposure, runner: &Runner) -> Result<Option<Effect>> {
        let mut ways = [Self::on_exposed_rows, Self::by_series];
        if EXPLICIT_COST * exposure.non_zero.len() > self.data.observations.len() {
            ways.reverse();
        }
        ways.iter().find_map(|way| way(self, exposure, runner).transpose()).transpose()
    }

    /// The unexposed rows enter through the expansion.
    pub fn on_exposed_rows(&self, exposure: &Exposure, runner: &Runner) -> Result<Option<Effect>> {
        if !self.can_remove(exposure.non_zero.len() + exposure.missing.len()) {
            return Ok(None);
        }
        self.fit_with(exposure, None, runner)
    }

    /// All rows enter through the expansion and a series in the exposure's coefficient.
    pub fn by_series(&self, exposure: &Exposure, runner: &Runner) -> Result<Option<Effect>> {
        if self.scan.method == TestMethod::Exact || !self.can_remove(exposure.missing.len()) {
            return Ok(None);
        }
        let (objective, centre) = (self.fit.model.objective(), self.fit.theta());
        let held = if self.rows.get().is_none() { centre.len() } else { 0 };
        ensure_memory(self.data.observations.len() * (held + SERIES_VECTORS))?;
        let rows = self.rows.get_or_init(|| {
            Rows::new(self.data, objective, &objective.at(centre), |row| self.covariates_of(row))
        });
        let deviate = self.scan.request.chi_squared.map_or(0.0, f64::sqrt).max(LEAST_DEVIATE);
        match rows.series(exposure, deviate) {
            Some(series) => self.fit_with(exposure, Some(&series), runner),
            None => Ok(None),
        }
    }

    /// Leaving rows out moves the fit by about their share times the number of coefficients.
    fn can_remove(&self, rows: usize) -> bool {
        let share = rows as f64 / self.data.observations.len() as f64;
        share * self.fit.model.design.width() as f64 <= self.expansion.reach
    }

    /// Without a `series`, the exposed rows are fitted as they are. `None` if it goes out of reach.
    fn fit_with(
        &self,
        exposure: &Exposure,
        series: Option<&Series>,
        runner: &Runner,
    ) -> Result<Option<Effect>> {
        let (shared, scale) = (&self.fit.model, exposure.largest_dose());
        let width = shared.design.width();
        let exposed = if series.is_some() { 0 } else { exposure.non_zero.len() };
        let removed = exposure.removed().skip(exposure.non_zero.len() - exposed);
        let units: Vec<Observation> = removed.map(|row| self.data.observations[row]).collect();
        let covariates: Vec<&[f64]> =
            units.iter().map(|unit| self.covariates_of(unit.row)).collect();
        let leading = |rows: usize, columns: usize| {
            let value = |i: usize, j: usize| {
                if j < width { covariates[i][j] } else { exposure.non_zero[i].1 / scale }
            };
            let design = Dense::from_columns(rows, columns, |j, out| {
                (0..rows).for_each(|i| out[i] = value(i, j))
            });
            let mut offset: Vec<f64> =
                units[..rows].iter().map(|unit| self.data.offset[unit.row as usize]).collect();
            offset.resize(padded(rows), 0.0);
            let renumbered =
                units[..rows].iter().zip(0..).map(|(unit, row)| Observation { row, ..*unit });
            let counts = Cow::Owned(Counts::tally(padded(rows), renumbered));
            (Design::Dense(design), Binomial { counts, offset: Cow::Owned(offset) })
        };
        let (removed, explicit) = (leading(units.len(), width), leading(exposed, width + 1));
        let removed = Objective::unpenalised(&removed.0, &removed.1);
        let likelihood = Arc::new(self.expansion.replacing(removed, explicit.1, series));
        let (Scan { prior, method, request }, column) = (self.scan, self.data.design.width());
        let regression = series.map_or(&[][..], |series| &series.regression);
        let model = shared.extended(explicit.0, likelihood.clone(), prior, scale, regression);
        let source = FromExposedRows { null: self.null, exposure, covariates: &covariates };
        let effect = || {
            let fit =
                LikelihoodFit::maximise(model, Some(&start(self.fit)), Goal::Position, runner)?;
            if likelihood.has_strayed() {
                return Ok(None);
            }
            let coefficient = match series {
                Some(_) => Coefficient::ample(&fit, column),
                None => Coefficient::new(&fit, &source, column, *method, runner)?,
            };
            Ok(Some(Effect::new(&fit, self.fit, coefficient.report(*request, runner)?)))
        };
        match effect() {
            Err(Error::NotConverged) => Ok(None),
            effect => Ok(effect?.filter(|_| !likelihood.has_strayed())),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::stream;
    use crate::data::Input;
    use crate::infer::coefficient::Request;
    use crate::likelihood::logistic::expit;
    use crate::matrix::column::Column;
    use crate::penalty::{LogF, Prior};
    use crate::solve::fit::LikelihoodMethod;

    #[test]
    fn each_way_serves_its_exposures_and_agrees_with_all_rows() {
        let (rng, runner) = (&mut stream(1, &[]), &Runner::sequential());
        let age: Vec<f64> = (0..20_000).map(|_| rng.random_range(-2.0..2.0)).collect();
        let events = Vec::from_iter(
            age.iter().map(|age| f64::from(rng.random_bool(expit(0.4 * age - 3.0)))),
        );
        let trials = vec![1.0; age.len()];
        let input = Input {
            columns: vec![Column::Real(&age)],
            intercept: true,
            events: &events,
            trials: &trials,
            offset: None,
            study: Default::default(),
        };
        let data = Data::new(&input).unwrap();
        let sample = data.sample();
        let request = Request { test: true, chi_squared: Some(3.84) };
        let figures = |effect: Option<Effect>| {
            let Effect { estimate, standard_error, report, .. } = effect.expect("the way serves");
            let [lower, upper] = report.limits.unwrap().map(|limit| limit.value.clamp(-50.0, 50.0));
            [estimate, standard_error, lower, upper, report.test.unwrap().statistic]
        };
        let first = |count: usize| Exposure {
            non_zero: (0..count).map(|row| (row, 1.0)).collect(),
            missing: Vec::new(),
        };
        let confounded = Exposure {
            non_zero: (200..age.len()).map(|row| (row, age[row] + rng.random::<f64>())).collect(),
            missing: (0..200).collect(),
        };
        for prior in [Prior::with_tau(0.5), Prior::LogF(LogF::new([0.0, 1.0, 1.0]))] {
            let fit = LikelihoodMethod::new(prior.clone()).fit(&sample, None, runner).unwrap();
            let null = NullFit::new(&data, &fit, runner).unwrap();
            let scan = Scan { prior, method: TestMethod::Auto, request };
            let ways = Approximation::new(&scan, &data, &fit, &null).unwrap().unwrap();
            let check = |exposure: &Exposure, found: Result<Option<Effect>>| {
                let found = figures(found.unwrap());
                let whole = figures(scan.on_all_rows(&input, exposure, &fit, runner).unwrap().ok());
                let is_close = found.iter().zip(whole).all(|(a, b)| (a - b).abs() < 1e-3);
                assert!(is_close, "{found:?} {whole:?}");
            };
            for exposure in [1, 4, 60].map(first) {
                check(&exposure, ways.on_exposed_rows(&exposure, runner));
                assert!(ways.by_series(&exposure, runner).unwrap().is_none());
            }
            for exposure in [&first(10_000), &confounded] {
                check(exposure, ways.by_series(exposure, runner));
                assert!(ways.on_exposed_rows(exposure, runner).unwrap().is_none());
            }
        }
    }
}
