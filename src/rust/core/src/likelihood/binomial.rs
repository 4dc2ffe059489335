//! Independent binomial counts with a logistic link.

use std::borrow::Cow;

use faer::Mat;
use pulp::Simd;

use super::logistic::{self, Loss, logit};
use super::{Comparisons, Leverage, Likelihood, RowDerivatives, RowLikelihood};
use crate::base::error::Result;
use crate::data::Counts;
use crate::data::sample::Sample;
use crate::matrix::design::{Derivatives, Design};
use crate::matrix::linalg::{Cholesky, dot, weighted_squares};

/// Leverage below which a row's pseudo-observations add nothing worth their cost.
const LOW_LEVERAGE: f64 = 0.01;

#[derive(Clone)]
pub struct Binomial<'a> {
    pub counts: Cow<'a, Counts>,
    pub offset: Cow<'a, [f64]>,
}

impl<'a> Binomial<'a> {
    pub fn new(counts: &'a Counts, offset: &'a [f64]) -> Self {
        Self { counts: Cow::Borrowed(counts), offset: Cow::Borrowed(offset) }
    }

    pub fn of(sample: &'a Sample) -> Self {
        Self::new(&sample.counts, &sample.data.offset)
    }
}

impl Likelihood for Binomial<'_> {
    fn counts(&self) -> &Counts {
        &self.counts
    }

    fn offset(&self) -> &[f64] {
        &self.offset
    }

    fn start(&self, width: usize, intercept: bool) -> Vec<f64> {
        let mut theta = vec![0.0; width];
        if intercept {
            theta[0] = rough_intercept(&self.counts, &self.offset);
        }
        theta
    }

    fn pass(
        &self,
        design: &Design,
        columns: &[usize],
        theta: &[f64],
        wanted: Loss,
        out: Derivatives,
    ) -> f64 {
        design.pass(columns, theta, &self.offset, out, |rows, residuals, weights| {
            logistic::derivatives(self.counts.outcomes_of(rows), residuals, weights, wanted)
        })
    }

    fn leverage(
        &self,
        design: &Design,
        _: &[f64],
        rows: &RowDerivatives,
        information: &Cholesky,
    ) -> Leverage {
        let variances = design.quadratic_forms(information);
        let (derivatives, per_trial, highest) = leverages(&self.counts, rows, &variances);
        let gradient = design.cross(&design.all_columns(), &derivatives);
        Leverage { gradient, variances, per_trial, highest }
    }

    fn pseudo_information(
        &self,
        design: &Design,
        rows: &RowDerivatives,
        of: &Leverage,
    ) -> Mat<f64> {
        let weight = |(&leverage, weight): (&f64, &f64)| {
            if leverage > LOW_LEVERAGE { 2.0 * leverage * weight } else { 0.0 }
        };
        design.gram_of_few_rows(&Vec::from_iter(of.per_trial.iter().zip(&rows.weights).map(weight)))
    }

    fn comparisons<'a>(&self, design: &'a Design, eta: Vec<f64>) -> Result<Comparisons<'a>> {
        let side = |(&events, &trials): (&f64, &f64)| match (events, trials) {
            (_, 0.0) => None,
            (0.0, _) => Some(-1.0),
            _ => Some(f64::from(events >= trials)),
        };
        let sides = self.counts.events.iter().zip(&self.counts.trials).map(side).collect();
        Ok(Comparisons { design: Cow::Borrowed(design), log_odds: eta, sides })
    }
}

impl RowLikelihood for Binomial<'_> {
    fn derivatives(&self, values: &mut [f64], weights: &mut [f64], wanted: Loss) -> f64 {
        logistic::derivatives(self.counts.outcomes(), values, weights, wanted)
    }

    fn information_along(&self, weights: &[f64], change: &[f64]) -> f64 {
        weighted_squares(weights, change)
    }

    fn extend_information(
        &self,
        design: &Design,
        columns: &[usize],
        weights: &[f64],
        known: &mut Mat<f64>,
    ) {
        design.extend_gram(columns, weights, known);
    }
}

/// The log odds of an event less the mean offset; finite even without events.
pub fn rough_intercept(counts: &Counts, offset: &[f64]) -> f64 {
    let (events, trials) = (counts.total_events(), counts.total_trials());
    let one_class = events <= 0.0 || events >= trials;
    let fraction = if one_class { (events + 0.5) / (trials + 1.0) } else { events / trials };
    logit(fraction) - dot(offset, &counts.trials) / trials
}

/// Per row, the log-determinant's derivative `h (1 - 2 mu)` and the leverage of one trial; and the
/// highest such leverage.
#[pulp::with_simd(leverages = pulp::Arch::new())]
#[inline(always)]
fn leverages_in<'a, S: Simd>(
    simd: S,
    counts: &'a Counts,
    rows: &'a RowDerivatives,
    variances: &'a [f64],
) -> (Vec<f64>, Vec<f64>, f64) {
    let RowDerivatives { residuals: mut derivatives, weights: mut leverages, .. } = rows.clone();
    let outputs = S::as_mut_simd_f64s(&mut derivatives).0.iter_mut();
    let outputs = outputs.zip(S::as_mut_simd_f64s(&mut leverages).0);
    let counts = S::as_simd_f64s(&counts.events).0.iter().zip(S::as_simd_f64s(&counts.trials).0);
    let mut highest = simd.splat_f64s(0.0);
    for (((derivative, leverage), (&events, &trials)), &variance) in
        outputs.zip(counts).zip(S::as_simd_f64s(variances).0)
    {
        let divisor = simd.add_f64s(trials, simd.splat_f64s(f64::MIN_POSITIVE));
        *leverage = simd.div_f64s(simd.mul_f64s(variance, *leverage), divisor);
        let minus_expected = simd.sub_f64s(*derivative, events);
        let skew = simd.mul_add_e_f64s(simd.splat_f64s(2.0), minus_expected, trials);
        *derivative = simd.mul_f64s(*leverage, skew);
        highest = simd.max_f64s(highest, *leverage);
    }
    (derivatives, leverages, simd.reduce_max_f64s(highest))
}
