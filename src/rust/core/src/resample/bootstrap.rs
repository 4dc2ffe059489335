//! Percentile bootstrap intervals for the coefficients of any method. Each replicate repeats the
//! whole method, tuning and selection included.

use super::replicates::replicate;
use super::summary::ReplicateValues;
use crate::base::error::{Result, ensure_memory};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::method::{self, Details, Fit, Method};

#[derive(Clone, Copy, Debug)]
pub struct Bootstrap {
    pub replicates: usize,
    pub level: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lower: f64,
    pub upper: f64,
    /// The share of replicates in which the coefficient is not 0.
    pub inclusion: f64,
}

impl Interval {
    pub fn excludes_zero(&self) -> bool {
        self.lower > 0.0 || self.upper < 0.0
    }
}

#[derive(Clone, Debug)]
pub struct Percentiles {
    /// One per design column.
    pub intervals: Vec<Interval>,
    /// Replicates that could not be fitted, such as those without an event. They are left out.
    pub failed: usize,
}

impl Bootstrap {
    pub fn run(
        &self,
        method: &Method,
        sample: &Sample,
        rng: &mut Rng,
        runner: &Runner,
    ) -> Result<Percentiles> {
        let design = &sample.data.design;
        ensure_memory(self.replicates.saturating_mul(design.width()))?;
        let seed = rand::Rng::next_u64(rng);
        let cost = design.gram_cost(&design.all_columns()).saturating_mul(50);
        let draws = replicate(self.replicates, seed, cost, runner, |rng, runner| {
            method::fit(method, &sample.bootstrap(rng)?, rng, runner).map(limiting_coefficients)
        })?;
        let interval =
            |column: usize| self.interval(draws.iter().map(|draw| draw[column]).collect());
        Ok(Percentiles {
            intervals: (0..design.width()).map(interval).collect(),
            failed: self.replicates - draws.len(),
        })
    }

    fn interval(&self, values: Vec<f64>) -> Interval {
        let included = values.iter().filter(|&&value| value != 0.0).count();
        let inclusion = included as f64 / values.len() as f64;
        let (values, tail) = (ReplicateValues::from_iter(values), 0.5 * (1.0 - self.level));
        Interval { lower: values.percentile(tail), upper: values.percentile(1.0 - tail), inclusion }
    }
}

/// With infinities in place of the finite values that stand in for them.
pub(crate) fn limiting_coefficients(fit: Fit) -> Vec<f64> {
    let Fit { mut coefficients, details } = fit;
    let separation = match details {
        Details::Heuristic { shrunk, .. } if shrunk.applied_factor == 0.0 => None,
        Details::Likelihood(estimate)
        | Details::Stepwise { estimate, .. }
        | Details::Heuristic { ml: estimate, .. } => estimate.separation,
        Details::ElasticNet(_) | Details::Boost(_) => None,
    };
    let direction = separation.map(|separation| separation.direction).unwrap_or_default();
    for (coefficient, heading) in coefficients.iter_mut().zip(direction) {
        if heading.abs() > f64::MIN_POSITIVE {
            *coefficient = heading * f64::INFINITY;
        }
    }
    coefficients
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_interpolate_between_order_statistics() {
        let values = (0..=10).map(f64::from).collect();
        let interval = Bootstrap { replicates: 11, level: 0.9 }.interval(values);
        assert!((interval.lower - 0.5).abs() < 1e-12 && (interval.upper - 9.5).abs() < 1e-12);
        assert_eq!(interval.inclusion, 10.0 / 11.0);
    }

    #[test]
    fn infinite_draws_give_infinite_limits_and_never_nan() {
        let values = vec![f64::NEG_INFINITY, 1.0, 2.0, f64::INFINITY, f64::INFINITY];
        let interval = Bootstrap { replicates: 5, level: 0.9 }.interval(values);
        assert_eq!((interval.lower, interval.upper), (f64::NEG_INFINITY, f64::INFINITY));
    }
}
