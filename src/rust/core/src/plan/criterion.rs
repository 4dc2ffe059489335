//! Targets for predictive performance, and how far a set of replicates is from them.

use super::riley::Study;
use crate::simulate::{Controls, Estimate, Performance, Values, controlled_quantile};

/// The error of a data set that gave no model or no slope, as a multiple of what is tolerated.
pub(super) const HOPELESS: f64 = 1e9;

/// Each holds the most that is tolerated; the slope's range includes 1.
#[derive(Clone, Copy, Debug)]
pub enum Criterion {
    Mape(f64),
    Rmspe(f64),
    AucLoss(f64),
    CalibrationSlope { lowest: f64, highest: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub criterion: Criterion,
    /// The share of data sets that must meet the criterion. Without it, their average must.
    pub assurance: Option<f64>,
}

/// What one data set gave.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    /// `None` without a model.
    pub performance: Option<Performance>,
    pub controls: Controls,
}

impl Trial {
    pub fn slope(&self) -> Option<f64> {
        self.performance?.calibration_slope
    }
}

impl Criterion {
    fn metric(self, trial: &Trial) -> Option<f64> {
        let performance = trial.performance?;
        match self {
            Self::Mape(_) => Some(performance.mape),
            Self::Rmspe(_) => Some(performance.mspe.sqrt()),
            Self::AucLoss(_) => Some(performance.delta_auc),
            Self::CalibrationSlope { .. } => performance.calibration_slope,
        }
    }

    /// A value of the metric as a multiple of the tolerated error.
    fn relative(self, Estimate { value, mcse }: Estimate) -> Estimate {
        let (error, tolerated) = match self {
            Self::Mape(most) | Self::Rmspe(most) => (value, most),
            Self::AucLoss(most) => (-value, most),
            Self::CalibrationSlope { lowest, .. } if value < 1.0 => (1.0 - value, 1.0 - lowest),
            Self::CalibrationSlope { highest, .. } => (value - 1.0, highest - 1.0),
        };
        Estimate { value: error / tolerated, mcse: mcse / tolerated }
    }

    /// The error falls as `n` to minus this power, or more slowly.
    pub(super) fn rate(self) -> f64 {
        match self {
            Self::Mape(_) | Self::Rmspe(_) => 0.5,
            Self::AucLoss(_) | Self::CalibrationSlope { .. } => 1.0,
        }
    }

    /// What formulas for maximum likelihood suggest.
    pub(super) fn first_guess(self, study: Study) -> f64 {
        match self {
            Self::Mape(most) => study.size_for_mape(most),
            // The usual ratios in the simulation study of van Smeden et al.
            Self::Rmspe(most) => study.size_for_mape(most / 1.4),
            Self::AucLoss(most) => study.size_for_epv(0.2 / most),
            Self::CalibrationSlope { lowest, highest } => {
                study.size_for_shrinkage(lowest.max(2.0 - highest).max(0.8))
            }
        }
    }
}

impl Goal {
    /// The average of the metric as the paper defines it, or the share of data sets that meet the
    /// criterion.
    pub(super) fn achieved(self, replicates: &[Trial]) -> Estimate {
        if self.assurance.is_some() {
            let met =
                self.relative_errors(replicates).map(|error| f64::from(u8::from(error <= 1.0)));
            return met.collect::<Values>().mean();
        }
        let values = replicates.iter().filter_map(|trial| self.criterion.metric(trial));
        match self.criterion {
            Criterion::Mape(_) | Criterion::AucLoss(_) => values.collect::<Values>().mean(),
            Criterion::Rmspe(_) => {
                values.map(|rmspe| rmspe * rmspe).collect::<Values>().mean().root()
            }
            Criterion::CalibrationSlope { .. } => {
                let pairs: Vec<_> =
                    replicates.iter().map(|trial| (trial.slope(), trial.controls)).collect();
                controlled_quantile(&pairs, 0.5)
            }
        }
    }

    /// The logarithm of the error over what is tolerated. The goal is met where it is not positive,
    /// and it is close to linear in `ln n`.
    pub(super) fn excess(self, replicates: &[Trial]) -> Estimate {
        const NEGLIGIBLE: f64 = 0.05;
        let relative = match self.assurance {
            Some(share) => {
                let errors = self.relative_errors(replicates).map(Some);
                let pairs: Vec<_> =
                    errors.zip(replicates.iter().map(|trial| trial.controls)).collect();
                controlled_quantile(&pairs, share)
            }
            None => self.criterion.relative(self.achieved(replicates)),
        };
        if relative.mcse.is_nan() {
            return Estimate { value: HOPELESS.ln(), mcse: 0.0 };
        }
        let size = relative.value.max(NEGLIGIBLE);
        Estimate { value: size.ln(), mcse: (relative.mcse / size).min(1.0) }
    }

    /// The factor by which `n` must grow before the assured share of slopes is narrow enough to fit
    /// their range, wherever they are centred. Their spread falls only as the root of `n`.
    pub(super) fn growth_to_narrow(self, replicates: &[Trial]) -> f64 {
        let (Criterion::CalibrationSlope { lowest, highest }, Some(share)) =
            (self.criterion, self.assurance)
        else {
            return 0.0;
        };
        let slopes: Values = replicates.iter().filter_map(Trial::slope).collect();
        let width =
            slopes.quantile(0.5 + 0.5 * share).value - slopes.quantile(0.5 - 0.5 * share).value;
        (width / (highest - lowest)).powi(2)
    }

    fn relative_errors(self, replicates: &[Trial]) -> impl Iterator<Item = f64> {
        replicates.iter().map(move |trial| {
            self.criterion.metric(trial).map_or(HOPELESS, |value| {
                self.criterion.relative(Estimate { value, mcse: 0.0 }).value
            })
        })
    }
}
