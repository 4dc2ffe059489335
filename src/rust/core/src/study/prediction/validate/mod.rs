//! How well a fitted model predicts for new individuals.

mod finite;
mod normal;

use finite::FiniteSet;
use normal::BivariateNormal;

use super::population::{PredictorDistribution, RiskPopulation};
use super::quadrature::Line;
use super::truth::Truth;
use crate::base::error::Result;
use crate::base::random::Rng;
use crate::data::Outcomes;
use crate::likelihood::logistic::{Loss, derivatives, logit};
use crate::matrix::linalg::dot;

/// With more binary predictors than this, a sample costs less than all their patterns.
const MOST_ENUMERATED: usize = 16;

/// The paper's validation sets hold this many events on average.
const SAMPLED_EVENTS: f64 = 5000.0;
const MOST_SAMPLED: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValidationData {
    Exact,
    Sample,
}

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

pub enum ValidationSet<'a> {
    Normal(BivariateNormal<'a>),
    Finite(FiniteSet<'a>),
}

impl<'a> ValidationSet<'a> {
    /// The whole population, if it can be integrated or summed over.
    pub fn exact(population: &'a RiskPopulation, truth: Truth) -> Option<Self> {
        match &population.predictors {
            PredictorDistribution::Normal { correlation } => {
                Some(Self::Normal(BivariateNormal::new(population, *correlation, truth)))
            }
            PredictorDistribution::Binary { prevalence } => (population.slopes.len()
                <= MOST_ENUMERATED)
                .then(|| Self::Finite(FiniteSet::patterns(population, *prevalence, truth))),
            PredictorDistribution::Observed(mix) => {
                Some(Self::Finite(FiniteSet::case_mix(population, mix, truth)))
            }
        }
    }

    pub fn sampled(population: &RiskPopulation, truth: Truth, rng: &mut Rng) -> Result<Self> {
        let rarer = truth.events_fraction.min(1.0 - truth.events_fraction);
        let size = (SAMPLED_EVENTS / rarer).round().min(MOST_SAMPLED) as usize;
        Ok(Self::Finite(FiniteSet::sample(population.draw(size, rng)?, truth)))
    }

    /// `coefficients` has the intercept first.
    pub fn performance(&self, coefficients: &[f64]) -> Performance {
        match self {
            Self::Normal(normal) => normal.performance(coefficients[0], &coefficients[1..]),
            Self::Finite(finite) => finite.performance(coefficients[0], &coefficients[1..]),
        }
    }
}

/// The slope of the logistic regression of the outcomes on a score of mean 0 and variance 1.
/// The trials sum to 1 and fill whole vectors. This runs for every model of every replicate, where
/// preparing a design for the general fitter would cost several times the solution.
fn recalibration_slope(scores: &[f64], outcomes: Outcomes) -> Option<f64> {
    let events_fraction: f64 = outcomes.events.iter().sum();
    let squares: Vec<f64> = scores.iter().map(|score| score * score).collect();
    let [mut residuals, mut weights] = std::array::from_fn(|_| vec![0.0; scores.len()]);
    let ones = vec![1.0; scores.len()];
    let mut accepted = Line { intercept: logit(events_fraction), slope: 0.0 };
    let mut least_loss = f64::INFINITY;
    let mut step = Line { intercept: 0.0, slope: 0.0 };
    for _ in 0..200 {
        let line = Line {
            intercept: accepted.intercept + step.intercept,
            slope: accepted.slope + step.slope,
        };
        residuals.iter_mut().zip(scores).for_each(|(eta, &score)| *eta = line.at(score));
        let loss = derivatives(outcomes, &mut residuals, &mut weights, Loss::Wanted);
        if loss > least_loss * (1.0 + 1e-12) {
            step = Line { intercept: 0.5 * step.intercept, slope: 0.5 * step.slope };
            continue;
        }
        (accepted, least_loss) = (line, loss);
        let (level, tilt) = (dot(&residuals, &ones), dot(&residuals, scores));
        let (mass, first, second) =
            (dot(&weights, &ones), dot(&weights, scores), dot(&weights, &squares));
        let slope = (mass * tilt - first * level) / (mass * second - first * first);
        step = Line { intercept: (level - first * slope) / mass, slope };
        // Newton's method leaves an error of about the square of this step.
        if step.intercept.abs() + step.slope.abs() < 1e-4 {
            return Some(accepted.slope + step.slope);
        }
    }
    None
}
