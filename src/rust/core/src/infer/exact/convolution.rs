//! The distribution of the number of events among exposed rows that share one dose.
//!
//! It is a sum of binomial counts. Fixing the total number of events multiplies it by the chance
//! that the unexposed have the rest, which makes a 2 x 2 table hypergeometric. The other
//! coefficients narrow it by a normal factor, whose precision is the information that they take.

use libm::lgamma;

use super::held::{HeldFit, Totals};
use crate::data::is_whole;
use crate::infer::test::normal_deviate;
use crate::likelihood::logistic::logit;
use crate::matrix::linalg::add_scaled;

/// Multiplications beyond which the saddlepoint is used. Counts are then large, so it is as good.
const MOST_WORK: f64 = 1e7;

/// The logarithm of a chance that is near underflow.
const LEAST_LOG_CHANCE: f64 = -500.0;

/// Counts are listed up to this many standard deviations, and this many more, beyond the observed
/// or expected one. The chance of any further count is lost in rounding.
const LISTED_DEVIATIONS: f64 = 10.0;
const FURTHER_COUNTS: f64 = 30.0;

pub struct Convolution {
    /// Of the counts from 0, up to a constant.
    log_weights: Vec<f64>,
    observed: usize,
    /// How the count's log odds change with the coefficient.
    dose: f64,
    /// What the normal factor adds to the precision of the count.
    pub lost_precision: f64,
}

impl Convolution {
    pub fn new(fit: &HeldFit) -> Option<Self> {
        let (dose, exposed) = (fit.common_dose()?, fit.moment(0));
        if !fit.exposed().all(|(_, row)| is_whole(row.events) && is_whole(row.trials)) {
            return None;
        }
        // The rarer outcome is counted, since its distribution is the shorter.
        let sign = if exposed.events + exposed.expected <= exposed.trials { 1.0 } else { -1.0 };
        let counted = |totals: Totals| {
            let part = |events: f64| if sign > 0.0 { events } else { totals.trials - events };
            (part(totals.events), part(totals.expected))
        };
        let (observed, expected) = counted(exposed);
        let centre = observed.max(expected);
        let length =
            exposed.trials.min(centre + LISTED_DEVIATIONS * centre.sqrt() + FURTHER_COUNTS).round()
                + 1.0;
        if fit.exposed().map(|(_, row)| row.trials.min(length)).sum::<f64>() * length > MOST_WORK {
            return None;
        }
        let observed_count = observed.round() as usize;
        let mut log_weights = log_chances(fit, sign, 0.0, length as usize);
        if log_weights[observed_count] < LEAST_LOG_CHANCE {
            // The far tail comes from risks that make the observed count a likely one.
            let tilt =
                logit((observed + 0.5) / (exposed.trials + 1.0)) - logit(expected / exposed.trials);
            for (near, far) in
                log_weights.iter_mut().zip(log_chances(fit, sign, tilt, length as usize))
            {
                *near = if *near < LEAST_LOG_CHANCE { far } else { *near };
            }
        }
        if !log_weights[observed_count].is_finite() {
            return None;
        }

        let mut lost_precision = dose * dose / fit.information - exposed.variance.recip();
        if fit.has_fixed_total {
            let (trials, (rest, mean)) = (fit.unexposed.trials, counted(fit.unexposed));
            let (mean, others) = (mean.max(1e-300), (trials - mean).max(1e-300));
            lost_precision -= mean.recip() + others.recip();
            for (count, log_weight) in log_weights.iter_mut().enumerate() {
                let left = rest + (observed_count as f64 - count as f64);
                *log_weight += if (-1e-6..trials + 1e-6).contains(&left) {
                    (left - rest) * (mean / others).ln()
                        - lgamma(left + 1.0)
                        - lgamma(trials - left + 1.0)
                } else {
                    f64::NEG_INFINITY
                };
            }
        }
        let lost_precision = lost_precision.max(0.0);
        for (count, log_weight) in log_weights.iter_mut().enumerate() {
            *log_weight -= 0.5 * lost_precision * (count as f64 - expected).powi(2);
        }
        Some(Self {
            log_weights,
            observed: observed_count,
            dose: sign * dose,
            lost_precision: lost_precision / (dose * dose),
        })
    }

    /// The mid-p deviate, if the coefficient is `change` above the value that it was held at.
    pub fn deviate(&self, change: f64) -> f64 {
        let tilted = |count: usize| {
            self.log_weights[count] + self.dose * change * (count as f64 - self.observed as f64)
        };
        let half = tilted(self.observed) - std::f64::consts::LN_2;
        let below = log_sum((0..self.observed).map(tilted).chain([half]));
        let above = log_sum((self.observed + 1..self.log_weights.len()).map(tilted).chain([half]));
        let smaller = below.min(above) - log_sum([below, above].into_iter());
        normal_deviate(smaller).copysign(self.dose * (above - below))
    }
}

/// Of 0, 1, ... events among the exposed, or if `sign` is -1 of non-events. The sum is taken at log
/// odds raised by `tilt`, which changes only where it underflows.
fn log_chances(fit: &HeldFit, sign: f64, tilt: f64, length: usize) -> Vec<f64> {
    let log_of_none = |log_odds: f64| -log_odds.max(0.0) - (-log_odds.abs()).exp().ln_1p();
    let (mut chances, mut next, mut log_scale) = (vec![0.0; length], vec![0.0; length], 0.0);
    chances[0] = 1.0;
    let rows = fit.rows.doses.iter().zip(&fit.rows.log_odds).zip(&fit.rows.trials);
    for ((_, log_odds), trials) in rows.filter(|((dose, _), _)| **dose != 0.0) {
        let (log_odds, trials) = (sign * log_odds + tilt, trials.round());
        let mut log_chance = trials * log_of_none(log_odds);
        if tilt != 0.0 {
            log_scale += trials * log_of_none(log_odds - tilt) - log_chance;
        }
        next.fill(0.0);
        for count in 0..length.min(trials as usize + 1) {
            if count > 0 {
                log_chance += log_odds + ((trials + 1.0) / count as f64 - 1.0).ln();
            }
            add_scaled(&mut next[count..], log_chance.exp(), &chances);
        }
        std::mem::swap(&mut chances, &mut next);
    }
    chances
        .iter()
        .zip(0..)
        .map(|(chance, count)| chance.ln() + log_scale - tilt * f64::from(count))
        .collect()
}

/// The logarithm of a sum, from the logarithms of its terms.
fn log_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()
}
