//! How held-out predictions are scored.

use crate::data::Counts;
use crate::likelihood::logistic;
use crate::matrix::linalg::sum;

/// The log odds of 1 - 1e-5.
const GLMNET_CAP: f64 = 11.512_915_464_920_228;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Deviance,
    /// glmnet's deviance, which keeps risks 1e-5 from 0 and 1 and so cannot score rarer events.
    CappedDeviance,
    Brier,
    AbsoluteError,
    Misclassification,
    Auc,
}

impl Measure {
    pub fn is_maximised(self) -> bool {
        self == Self::Auc
    }

    /// The measure as glmnet computes it.
    pub fn capped(self) -> Self {
        if self == Self::Deviance { Self::CappedDeviance } else { self }
    }

    /// Whether it is a proper score that varies smoothly with the predictions, short of any cap.
    pub fn is_smooth(self) -> bool {
        matches!(self, Self::Deviance | Self::CappedDeviance | Self::Brier)
    }

    /// Whether the measure is analytic from the null model up to these predictions.
    pub fn is_smooth_at(self, eta: &[f64], counts: &Counts) -> bool {
        let rows = eta.iter().zip(&counts.events).zip(&counts.trials);
        let is_capped = |((&eta, &events), &trials): ((&f64, &f64), &f64)| {
            (eta > GLMNET_CAP) & (events < trials) | (eta < -GLMNET_CAP) & (events > 0.0)
        };
        matches!(self, Self::Brier | Self::Deviance)
            || self == Self::CappedDeviance && !rows.fold(false, |any, row| any | is_capped(row))
    }

    /// The sum over trials, for AUC its value times their number. NaN for an AUC of one class.
    /// `eta` is used as scratch space.
    pub fn total(self, eta: &mut [f64], counts: &Counts) -> f64 {
        let mut over_risks = |loss: fn(f64) -> f64| {
            let log_odds = eta.to_vec();
            logistic::probabilities(&log_odds, eta);
            for ((risk, events), trials) in eta.iter_mut().zip(&counts.events).zip(&counts.trials) {
                *risk = events * loss(1.0 - *risk) + (trials - events) * loss(*risk);
            }
            sum(eta)
        };
        match self {
            Self::Brier => over_risks(|error| error * error),
            Self::AbsoluteError => over_risks(|error| error),
            Self::Deviance => 2.0 * logistic::loss(eta, counts.outcomes()),
            Self::CappedDeviance => {
                eta.iter_mut().for_each(|eta| *eta = eta.clamp(-GLMNET_CAP, GLMNET_CAP));
                Self::Deviance.total(eta, counts)
            }
            Self::Misclassification => {
                let rows = eta.iter().zip(&counts.events).zip(&counts.trials);
                rows.map(
                    |((&eta, &events), trials)| if eta > 0.0 { trials - events } else { events },
                )
                .sum()
            }
            Self::Auc => super::ranking::auc(eta, counts.outcomes()) * counts.total_trials(),
        }
    }
}
