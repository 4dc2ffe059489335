//! Summaries over replicates, with their Monte Carlo errors.

/// Both parts are NaN where there are too few values.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub mcse: f64,
}

impl Estimate {
    /// The square root, with its error by the delta method.
    pub fn root(self) -> Self {
        Self { value: self.value.sqrt(), mcse: 0.5 * self.mcse / self.value.sqrt() }
    }
}

/// The values that replicates gave, in increasing order.
pub struct Values(Vec<f64>);

impl FromIterator<f64> for Values {
    /// NaN marks a replicate without a value.
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }
}

impl Values {
    fn count(&self) -> f64 {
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

    pub fn mean(&self) -> Estimate {
        Estimate {
            value: self.total() / self.count(),
            mcse: self.standard_deviation() / self.count().sqrt(),
        }
    }

    /// The error is that of McKean and Schrader: the width of the distribution-free 95% interval.
    pub fn quantile(&self, probability: f64) -> Estimate {
        let error = (probability * (1.0 - probability) / self.count()).sqrt();
        let (low, high) =
            ((probability - 1.96 * error).max(0.0), (probability + 1.96 * error).min(1.0));
        let mcse = error * (self.interpolate(high) - self.interpolate(low)) / (high - low);
        Estimate {
            value: self.interpolate(probability),
            mcse: if self.0.len() > 1 { mcse } else { f64::NAN },
        }
    }

    /// R's default definition of a quantile.
    fn interpolate(&self, probability: f64) -> f64 {
        let position = probability * (self.count() - 1.0).max(0.0);
        let at = |position: f64| self.0.get(position as usize).copied().unwrap_or(f64::NAN);
        at(position) + position.fract() * (at(position.ceil()) - at(position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_a_uniform_has_its_textbook_error() {
        let values: Values =
            (0..=400).map(|step| f64::from(step) / 400.0).chain([f64::NAN]).collect();
        let median = values.quantile(0.5);
        assert!((median.value - 0.5).abs() < 1e-12);
        assert!((median.mcse - 0.5 / 401_f64.sqrt()).abs() < 1e-12);
    }

    #[test]
    fn no_values_give_no_estimate() {
        let values: Values = [f64::NAN].into_iter().collect();
        assert!(values.mean().value.is_nan() && values.standard_deviation().is_nan());
        assert!(values.quantile(0.5).value.is_nan());
    }
}
