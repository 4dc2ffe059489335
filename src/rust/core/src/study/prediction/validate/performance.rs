//! What validation measures.

use crate::data::Outcomes;
use crate::likelihood::logistic::{Loss, derivatives, logit};
use crate::matrix::linalg::dot;
use crate::study::prediction::quadrature::Line;

/// Newton's method leaves an error of about the square of its last step, here that of quadrature.
const LAST_STEP: f64 = 1e-4;

/// A few steps find a finite slope. Only scores that separate a sample take more.
const MOST_STEPS: usize = 200;

/// A loss that rises by less than this share has not risen.
const LOSS_ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy, Debug)]
pub struct Performance {
    pub mspe: f64,
    pub mape: f64,
    pub brier: f64,
    pub delta_auc: f64,
    /// `None` if every individual gets the same prediction.
    pub calibration_slope: Option<f64>,
    pub calibration_in_the_large: f64,
}

/// The slope of the logistic regression of the outcomes on a score of mean 0 and variance 1.
/// The trials sum to 1 and fill whole vectors. This runs for every model of every replicate, where
/// the general Newton loop would slow a simulation of ML by up to a fifth.
pub(super) fn recalibration_slope(scores: &[f64], outcomes: Outcomes) -> Option<f64> {
    let events_fraction: f64 = outcomes.events.iter().sum();
    let squares: Vec<f64> = scores.iter().map(|score| score * score).collect();
    let [mut residuals, mut weights] = std::array::from_fn(|_| vec![0.0; scores.len()]);
    let ones = vec![1.0; scores.len()];
    let mut accepted = Line { intercept: logit(events_fraction), slope: 0.0 };
    let mut least_loss = f64::INFINITY;
    let mut step = Line { intercept: 0.0, slope: 0.0 };
    for _ in 0..MOST_STEPS {
        let line = Line {
            intercept: accepted.intercept + step.intercept,
            slope: accepted.slope + step.slope,
        };
        residuals.iter_mut().zip(scores).for_each(|(eta, &score)| *eta = line.at(score));
        let loss = derivatives(outcomes, &mut residuals, &mut weights, Loss::Wanted);
        if loss > least_loss * (1.0 + LOSS_ROUNDING) {
            step = Line { intercept: 0.5 * step.intercept, slope: 0.5 * step.slope };
            continue;
        }
        (accepted, least_loss) = (line, loss);
        let (level, tilt) = (dot(&residuals, &ones), dot(&residuals, scores));
        let (mass, first, second) =
            (dot(&weights, &ones), dot(&weights, scores), dot(&weights, &squares));
        let slope = (mass * tilt - first * level) / (mass * second - first * first);
        step = Line { intercept: (level - first * slope) / mass, slope };
        if step.intercept.abs() + step.slope.abs() < LAST_STEP {
            return Some(accepted.slope + step.slope);
        }
    }
    None
}
