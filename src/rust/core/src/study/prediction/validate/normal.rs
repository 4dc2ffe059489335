//! Exact performance with normal predictors.
//!
//! The true and the fitted linear predictor are then bivariate normal. Only the mean squared error
//! needs a double integral: every other metric is a single one.

use std::f64::consts::SQRT_2;

use super::performance::{Performance, recalibration_slope};
use crate::data::Outcomes;
use crate::study::prediction::population::{RiskPopulation, normal_covariance};
use crate::study::prediction::quadrature::{Line, Quadrature, normal_cdf};
use crate::study::prediction::truth::{Truth, auc_from_ranks};

/// Inner nodes lighter than this add less than the rules' error.
const LEAST_WEIGHT: f64 = 1e-11;

/// Keeps the step between two proportional linear predictors finite.
const LEAST_SPREAD: f64 = 1e-12;

pub struct BivariateNormal<'a> {
    correlation: f64,
    slopes: &'a [f64],
    /// The true linear predictor, in terms of a standard normal.
    line: Line,
    truth: Truth,
    rule: Quadrature,
    /// The true risk at the nodes.
    risks: Vec<f64>,
    /// The Brier score of the true model.
    least_brier: f64,
}

/// The distribution of one linear predictor, given the standardised value of the other.
struct ConditionalNormal {
    mean: Line,
    spread: f64,
}

impl ConditionalNormal {
    fn new(line: Line, agreement: f64) -> Self {
        let spread = line.slope * (1.0 - agreement * agreement).sqrt();
        Self { mean: Line { intercept: line.intercept, slope: line.slope * agreement }, spread }
    }
}

impl<'a> BivariateNormal<'a> {
    pub fn new(population: &'a RiskPopulation, correlation: f64, truth: Truth) -> Self {
        let slopes = &population.slopes[..];
        let spread = normal_covariance(correlation, slopes, slopes).sqrt();
        let line = Line { intercept: population.intercept, slope: spread };
        let rule = Quadrature::even(spread);
        let risks = line.risks(&rule.values);
        let least_brier =
            rule.mean(&risks.iter().map(|risk| risk * (1.0 - risk)).collect::<Vec<_>>());
        Self { correlation, slopes, line, truth, rule, risks, least_brier }
    }

    pub fn performance(&self, intercept: f64, slopes: &[f64]) -> Performance {
        let fitted =
            Line { intercept, slope: normal_covariance(self.correlation, slopes, slopes).sqrt() };
        let covariance = normal_covariance(self.correlation, slopes, self.slopes);
        let varies = fitted.slope > 0.0;
        let agreement = if varies {
            (covariance / (fitted.slope * self.line.slope)).clamp(-1.0, 1.0)
        } else {
            0.0
        };

        let true_given_fitted = ConditionalNormal::new(self.line, agreement);
        let rule = Quadrature::graded([fitted, true_given_fitted.mean]);
        let predicted = fitted.risks(&rule.values);
        let mspe = squared_error(&rule, &predicted, &true_given_fitted);
        Performance {
            mspe,
            mape: signed_risk(fitted, &true_given_fitted)
                + signed_risk(self.line, &ConditionalNormal::new(fitted, agreement)),
            brier: mspe + self.least_brier,
            delta_auc: self.auc(agreement) - self.truth.auc,
            calibration_slope: varies
                .then(|| self.standardised_slope(agreement))
                .flatten()
                .map(|s| s / fitted.slope),
            calibration_in_the_large: rule.mean(&predicted) - self.truth.events_fraction,
        }
    }

    /// Given the true score `u`, the expected rank of the fitted one is `Phi(r u / sqrt(2 - r^2))`.
    fn auc(&self, agreement: f64) -> f64 {
        let steepness = agreement / (2.0 - agreement * agreement).sqrt();
        let ranked = self.rule.mean_product(&self.risks, |score| normal_cdf(steepness * score));
        auc_from_ranks(ranked, self.truth.events_fraction)
    }

    /// The regression sees the outcome only through its mean and its covariance with the fitted
    /// score, so any risks with those two moments give the same slope.
    fn standardised_slope(&self, agreement: f64) -> Option<f64> {
        let (share, average) = (agreement.abs(), self.truth.events_fraction);
        let diluted =
            |(risk, weight): (&f64, &f64)| weight * (share * risk + (1.0 - share) * average);
        let events: Vec<f64> = self.risks.iter().zip(&self.rule.weights).map(diluted).collect();
        let slope = recalibration_slope(
            &self.rule.values,
            Outcomes { events: &events, trials: &self.rule.weights },
        )?;
        Some(slope.copysign(agreement))
    }
}

fn squared_error(outer: &Quadrature, predicted: &[f64], truth: &ConditionalNormal) -> f64 {
    let inner = Quadrature::even(truth.spread);
    let [mut eta, mut risks, mut errors] = std::array::from_fn(|_| vec![0.0; predicted.len()]);
    for (&value, &weight) in
        inner.values.iter().zip(&inner.weights).filter(|(_, weight)| **weight > LEAST_WEIGHT)
    {
        eta.iter_mut()
            .zip(&outer.values)
            .for_each(|(eta, &score)| *eta = truth.mean.at(score) + truth.spread * value);
        crate::likelihood::logistic::probabilities(&eta, &mut risks);
        for ((error, risk), predicted) in errors.iter_mut().zip(&risks).zip(predicted) {
            *error += weight * (risk - predicted).powi(2);
        }
    }
    outer.mean(&errors)
}

/// `E[p sign(p - q)]` for the risk `p` of `line` and the risk `q` of `other`. Adding the same with
/// their roles exchanged gives `E|p - q|` with no integral across its kink.
fn signed_risk(line: Line, other: &ConditionalNormal) -> f64 {
    let spread = other.spread.max(LEAST_SPREAD);
    let lead = Line {
        intercept: (line.intercept - other.mean.intercept) / spread,
        slope: (line.slope - other.mean.slope) / spread,
    };
    let rule = Quadrature::graded([line, lead]);
    rule.mean_product(&line.risks(&rule.values), |score| libm::erf(lead.at(score) / SQRT_2))
}
