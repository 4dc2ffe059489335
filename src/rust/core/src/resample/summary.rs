//! Summaries over replicates, with their Monte Carlo errors.

/// The half-width of a 95% interval, in standard errors, as the papers round it.
pub const Z_95: f64 = 1.96;

/// A rank this close to a whole number is one, so that rounding cannot reach an infinite neighbour.
const RANK_ROUNDING: f64 = 1e-9;

/// Both parts are NaN where there are too few values.
#[derive(Clone, Copy, Debug)]
pub struct MonteCarloEstimate {
    pub value: f64,
    pub mcse: f64,
}

impl MonteCarloEstimate {
    /// The square root, with its error by the delta method.
    pub fn root(self) -> Self {
        Self { value: self.value.sqrt(), mcse: 0.5 * self.mcse / self.value.sqrt() }
    }
}

/// The values that replicates gave, in increasing order.
pub struct ReplicateValues(Vec<f64>);

impl FromIterator<f64> for ReplicateValues {
    /// NaN marks a replicate without a value.
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }
}

impl ReplicateValues {
    pub fn count(&self) -> f64 {
        self.0.len() as f64
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    pub fn standard_deviation(&self) -> f64 {
        let mean = self.total() / self.count();
        let squares: f64 = self.0.iter().map(|value| (value - mean).powi(2)).sum();
        (squares / (self.count() - 1.0).max(0.0)).sqrt()
    }

    pub fn mean(&self) -> MonteCarloEstimate {
        MonteCarloEstimate {
            value: self.total() / self.count(),
            mcse: self.standard_deviation() / self.count().sqrt(),
        }
    }

    /// The error is that of McKean and Schrader: the width of the distribution-free 95% interval.
    pub fn quantile(&self, probability: f64) -> MonteCarloEstimate {
        let error = (probability * (1.0 - probability) / self.count()).sqrt();
        let mcse = error * sparsity(probability, error, |share| self.percentile(share));
        MonteCarloEstimate {
            value: self.percentile(probability),
            mcse: if self.0.len() > 1 { mcse } else { f64::NAN },
        }
    }

    /// R's default definition of a quantile. Beside an infinite value it takes the outer neighbour.
    pub fn percentile(&self, probability: f64) -> f64 {
        let rank = probability * (self.count() - 1.0).max(0.0);
        let at = |rank: f64| self.0.get(rank as usize).copied().unwrap_or(f64::NAN);
        let (low, high) = (at(rank + RANK_ROUNDING), at((rank - RANK_ROUNDING).ceil()));
        match probability {
            _ if (high - low).is_finite() => low + rank.fract() * (high - low),
            0.5 => low.midpoint(high),
            ..0.5 => low,
            _ => high,
        }
    }
}

/// The slope of a quantile function over the 95% interval of a `probability` with this `error`.
pub fn sparsity(probability: f64, error: f64, quantile: impl Fn(f64) -> f64) -> f64 {
    let (low, high) =
        ((probability - Z_95 * error).max(0.0), (probability + Z_95 * error).min(1.0));
    (quantile(high) - quantile(low)) / (high - low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_a_uniform_has_its_textbook_error() {
        let values: ReplicateValues =
            (0..=400).map(|step| f64::from(step) / 400.0).chain([f64::NAN]).collect();
        let median = values.quantile(0.5);
        assert!((median.value - 0.5).abs() < 1e-12);
        assert!((median.mcse - 0.5 / 401_f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn no_values_give_no_estimate() {
        let values: ReplicateValues = [f64::NAN].into_iter().collect();
        assert!(values.mean().value.is_nan() && values.standard_deviation().is_nan());
        assert!(values.quantile(0.5).value.is_nan());
    }
}
