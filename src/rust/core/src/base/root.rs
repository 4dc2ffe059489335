//! Where a rising function passes 0: strides that double until it is passed, then false position.

use super::error::{Error, Result};

/// Enough to double a stride across every scale that data have, and then to close in.
pub const MAX_STEPS: usize = 200;

/// A bracket this narrow, as a share of the distances at hand, holds a jump rather than a root.
const NARROWEST: f64 = 1e-9;

/// A first stride aims this much beyond the predicted root, so that it usually brackets it.
const OVERSHOOT: f64 = 1.2;

#[derive(Clone, Copy)]
struct End {
    position: f64,
    value: f64,
}

/// The search one step at a time, for functions that carry state from one point to the next.
pub struct Bracket {
    below: End,
    above: Option<End>,
    pub stride: f64,
    was_below: bool,
}

impl Bracket {
    /// The function has the negative `value` at `position`.
    pub fn new(position: f64, value: f64, stride: f64) -> Self {
        Self { below: End { position, value }, above: None, stride, was_below: true }
    }

    pub fn next_position(&self) -> f64 {
        let End { position, value } = self.below;
        match self.above {
            None => position + self.stride,
            Some(above) if above.value.is_infinite() || value.is_infinite() => {
                0.5 * (position + above.position)
            }
            Some(above) => position + (above.position - position) * value / (value - above.value),
        }
    }

    /// The Illinois rule halves the value at an end that is kept twice running.
    pub fn record(&mut self, position: f64, value: f64) {
        let is_below = value < 0.0;
        let decay = if is_below == self.was_below { 0.5 } else { 1.0 };
        if is_below {
            self.below = End { position, value };
            match &mut self.above {
                Some(above) => above.value *= decay,
                None => self.stride *= 2.0,
            }
        } else {
            self.above = Some(End { position, value });
            self.below.value *= decay;
        }
        self.was_below = is_below;
    }

    /// The upper end, once the two ends have met on the scale of `unit`.
    pub fn closed(&self, unit: f64) -> Option<f64> {
        let upper = self.above?.position;
        (upper - self.below.position < NARROWEST * unit).then_some(upper)
    }
}

/// How to look for a root.
#[derive(Clone, Copy)]
pub struct RootSearch {
    pub guess: f64,
    /// Roughly how far the position must move to raise the function by 1.
    pub scale: f64,
    /// A root further than this from the guess counts as infinite.
    pub reach: f64,
    /// How near 0 the function must come.
    pub tolerance: f64,
}

impl RootSearch {
    pub fn solve(self, mut rising: impl FnMut(f64) -> Result<f64>) -> Result<f64> {
        let first = rising(self.guess)?;
        if first.abs() < self.tolerance {
            return Ok(self.guess);
        }
        let direction = -first.signum();
        let stride = (OVERSHOOT * first.abs() * self.scale).min(0.25 * self.reach);
        let mut bracket = Bracket::new(0.0, -first.abs(), stride);
        for _ in 0..MAX_STEPS {
            let distance = bracket.next_position().min(self.reach);
            let position = self.guess + direction * distance;
            let value = direction * rising(position)?;
            bracket.record(distance, value);
            if value.abs() < self.tolerance || bracket.closed(distance + self.scale).is_some() {
                return Ok(position);
            } else if value < 0.0 && distance == self.reach {
                return Ok(direction * f64::INFINITY);
            }
        }
        Err(Error::NotConverged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEARCH: RootSearch = RootSearch { guess: 0.0, scale: 1.0, reach: 1e6, tolerance: 1e-12 };

    #[test]
    fn roots_are_found_on_either_side_of_the_guess() {
        for target in [1e-9_f64, 0.3, 40.0] {
            let root = SEARCH.solve(|x| Ok(x.exp() / target - 1.0)).unwrap();
            assert!((root - target.ln()).abs() < 1e-7, "{target}");
        }
    }

    #[test]
    fn a_function_that_levels_off_has_an_infinite_root() {
        assert_eq!(SEARCH.solve(|x| Ok(x.tanh() - 2.0)), Ok(f64::INFINITY));
        assert_eq!(SEARCH.solve(|x| Ok(x.tanh() + 2.0)), Ok(f64::NEG_INFINITY));
    }

    #[test]
    fn a_jump_counts_as_a_root() {
        let root = SEARCH.solve(|x| Ok(if x < 2.5 { -1.0 } else { 1.0 })).unwrap();
        assert!((root - 2.5).abs() < 1e-7);
    }
}
