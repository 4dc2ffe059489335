//! Percentile bootstrap intervals for the coefficients of any method. Each replicate repeats the
//! whole method, tuning and selection included.

use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random::{self, Rng};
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
        let results = runner.map(self.replicates, cost, |replicate, runner| {
            let mut rng = random::stream(seed, &[replicate as u64]);
            match method::fit(method, &sample.bootstrap(&mut rng)?, &mut rng, runner) {
                Err(error) if !is_bad_luck(&error) => Err(error),
                fit => Ok(fit.map(limiting_coefficients)),
            }
        })?;
        let draws: Vec<&Vec<f64>> = results.iter().flatten().collect();
        if draws.is_empty() {
            let first = results.into_iter().find_map(Result::err);
            return Err(first.unwrap_or(Error::Invalid("`replicates` must be at least 1.")));
        }
        let interval =
            |column: usize| self.interval(draws.iter().map(|draw| draw[column]).collect());
        Ok(Percentiles {
            intervals: (0..design.width()).map(interval).collect(),
            failed: self.replicates - draws.len(),
        })
    }

    fn interval(&self, mut values: Vec<f64>) -> Interval {
        values.sort_by(f64::total_cmp);
        let tail = 0.5 * (1.0 - self.level);
        let included = values.iter().filter(|&&value| value != 0.0).count();
        let inclusion = included as f64 / values.len() as f64;
        let upper = upper_percentile(&values, tail);
        let mirrored: Vec<f64> = values.iter().rev().map(|value| -value).collect();
        Interval { lower: -upper_percentile(&mirrored, tail), upper, inclusion }
    }
}

/// Whether the failure belongs to one draw rather than to the request.
pub(crate) fn is_bad_luck(error: &Error) -> bool {
    matches!(
        error,
        Error::NoEvents
            | Error::OnlyEvents
            | Error::TooFewForFolds
            | Error::NoFiniteSolution
            | Error::NotConverged
    )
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

/// The value with a share `tail` above it, interpolated as R's `quantile()` does by default.
fn upper_percentile(sorted: &[f64], tail: f64) -> f64 {
    let position = (1.0 - tail) * (sorted.len() - 1) as f64;
    let below = (position + 1e-9).floor();
    let (value, share) = (sorted[below as usize], position - below);
    match sorted.get(below as usize + 1) {
        Some(&next) if share > 1e-9 && value.is_finite() => value + share * (next - value),
        Some(&next) if share > 1e-9 => next,
        _ => value,
    }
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
