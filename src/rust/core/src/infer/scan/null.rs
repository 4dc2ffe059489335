//! The covariates' maximum-likelihood fit, which is the null fit of every exposure.

use super::Exposure;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::{Data, Observation};
use crate::infer::exact::{HeldFit, HeldFits, Rows, Totals, invertible_information};
use crate::likelihood::logistic::probabilities;
use crate::matrix::linalg::{Cholesky, add_scaled, dot};
use crate::penalty::Prior;
use crate::solve::fit::LikelihoodFit;
use crate::solve::newton::{Goal, Maximum};

/// An exposure of which the covariates leave less than this share may be a common level in
/// disguise, which only the test on all rows can tell.
const LEAST_UNEXPLAINED: f64 = 0.75;

pub(super) struct NullFit<'a> {
    data: &'a Data,
    log_odds: Vec<f64>,
    risks: Vec<f64>,
    pub all: Totals,
    /// In the coordinates of the covariates' penalised fit.
    information: Cholesky,
}

impl<'a> NullFit<'a> {
    pub fn new(data: &'a Data, penalised: &LikelihoodFit, runner: &Runner) -> Result<Self> {
        let mut model = penalised.model.clone();
        model.prior = Prior::Flat;
        let fit = LikelihoodFit::maximise(
            model,
            Some(&penalised.coefficients()),
            Goal::Position,
            runner,
        )?;
        let log_odds = fit.linear_predictor();
        let mut risks = vec![0.0; log_odds.len()];
        probabilities(&log_odds, &mut risks);
        let information = invertible_information(&Maximum::at(fit.model.objective(), fit.theta()));
        let mut null = Self { data, log_odds, risks, all: Totals::default(), information };
        null.all = null.totals(0..data.observations.len());
        Ok(null)
    }

    pub fn totals(&self, observations: impl IntoIterator<Item = usize>) -> Totals {
        let mut sums = Totals::default();
        for Observation { row, origin, events, trials } in
            observations.into_iter().map(|index| self.data.observations[index])
        {
            // Tables count people, whatever they weigh.
            let per_person = self.data.units.sampling_weight(origin).max(f64::MIN_POSITIVE).recip();
            sums.add(per_person, Totals::of_row(events, trials, self.risks[row as usize]));
        }
        sums
    }
}

/// The null fit as one exposure's exact test needs it, from the exposed rows alone.
pub(super) struct FromExposedRows<'a> {
    pub null: &'a NullFit<'a>,
    pub exposure: &'a Exposure,
    /// Of each exposed row.
    pub covariates: &'a [&'a [f64]],
}

impl HeldFits for FromExposedRows<'_> {
    /// Fails wherever the other rows would have to be read.
    fn held_at(&self, _: usize, value: f64, _: &Runner) -> Result<HeldFit> {
        let Self { null, exposure, covariates } = *self;
        let (mut rows, mut cross, mut own) =
            (Rows::default(), vec![0.0; null.information.order()], 0.0);
        for (&(index, dose), covariates) in exposure.non_zero.iter().zip(covariates) {
            let (row, totals) = (null.data.observations[index].row as usize, null.totals([index]));
            rows.doses.push(dose);
            rows.log_odds.push(null.log_odds[row]);
            rows.risks.push(null.risks[row]);
            rows.events.push(totals.events);
            rows.trials.push(totals.trials);
            add_scaled(&mut cross, dose * totals.variance, covariates);
            own += dose * dose * totals.variance;
        }
        let mut regression = cross.clone();
        null.information.solve(&mut regression);
        let information = own - dot(&cross, &regression);
        if value != 0.0 || information < LEAST_UNEXPLAINED * own {
            return Err(Error::NotConverged);
        }
        let adjusted =
            rows.doses.iter().zip(covariates).map(|(dose, row)| dose - dot(row, &regression));
        rows.adjusted = adjusted.collect();
        let mut unexposed = null.all;
        unexposed.add(-1.0, null.totals(exposure.removed()));
        Ok(HeldFit { rows, unexposed, information, has_fixed_total: null.data.intercept })
    }
}
