//! What resampling treats as one.

/// Observations on one design row that are resampled together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub row: u32,
    pub events: f64,
    pub trials: f64,
}

impl Unit {
    pub fn is_event(&self) -> bool {
        self.events > 0.0
    }

    pub fn times(self, factor: f64) -> Self {
        Self { row: self.row, events: factor * self.events, trials: factor * self.trials }
    }
}
