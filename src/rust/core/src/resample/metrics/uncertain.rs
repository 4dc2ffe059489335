//! An estimate with its standard error.

#[derive(Clone, Copy, Debug)]
pub struct Uncertain {
    pub value: f64,
    pub standard_error: f64,
}

impl Uncertain {
    pub const UNKNOWN: Self = Self { value: f64::NAN, standard_error: f64::NAN };

    /// From the first two moments of `count` independent values.
    pub(super) fn mean([mean, square]: [f64; 2], count: f64) -> Self {
        Self {
            value: mean,
            standard_error: ((square - mean * mean).max(0.0) / (count - 1.0)).sqrt(),
        }
    }
}
