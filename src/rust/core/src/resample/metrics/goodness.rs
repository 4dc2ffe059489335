//! How well a model fits its own data: mean errors and the pseudo R-squareds.

use super::predictions::pad;
use crate::base::error::Result;
use crate::data::Counts;
use crate::likelihood::logistic::{loss, probabilities};
use crate::likelihood::measure::Measure;
use crate::matrix::linalg::dot;
use crate::solve::intercept::best_shift;

/// Log odds that stand for certainty, since the risk is 0 or 1 to the last digit.
const CERTAIN: f64 = 1e3;

pub struct GoodnessOfFit {
    pub brier: f64,
    pub absolute_error: f64,
    pub log_loss: f64,
    pub tjur: f64,
    pub efron: f64,
    pub cox_snell: f64,
    pub nagelkerke: f64,
    /// Plain, and adjusted for the degrees of freedom.
    pub mcfadden: [f64; 2],
}

impl GoodnessOfFit {
    /// The null model has the `offset` and any `intercept`. `eta` may be NaN in rows of weight 0.
    pub fn new(
        eta: &[f64],
        df: f64,
        counts: &Counts,
        offset: &[f64],
        intercept: bool,
    ) -> Result<Self> {
        counts.require_both_outcomes()?;
        let finite = |eta: &f64| if eta.is_nan() { 0.0 } else { eta.clamp(-CERTAIN, CERTAIN) };
        let (eta, offset) = (pad(eta.iter().map(finite).collect()), pad(offset.to_vec()));
        let null = match intercept {
            true => -best_shift(&offset, counts)?.log_likelihood,
            false => loss(&offset, counts.outcomes()),
        };
        let (own, n, events) =
            (loss(&eta, counts.outcomes()), counts.total_trials(), counts.total_events());
        let [brier, absolute_error] = [Measure::Brier, Measure::AbsoluteError]
            .map(|one| one.total(&mut eta.clone(), counts) / n);
        let mut risks = vec![0.0; eta.len()];
        probabilities(&eta, &mut risks);
        let of_events = dot(&risks, &counts.events);
        let cox_snell = -(2.0 * (own - null) / n).exp_m1();
        Ok(Self {
            brier,
            absolute_error,
            log_loss: own / n,
            tjur: of_events / events - (dot(&risks, &counts.trials) - of_events) / (n - events),
            efron: 1.0 - brier * n * n / (events * (n - events)),
            cox_snell,
            nagelkerke: cox_snell / -(-2.0 * null / n).exp_m1(),
            mcfadden: [0.0, df].map(|df| 1.0 - (own + df) / null),
        })
    }
}
