//! The scale of lambda on which polynomials follow a path best.

/// Shrinkage bends over about one unit of log lambda, so no polynomial reaches further.
const WIDEST_LOG_SPACING: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// Between its kinks, a lasso path is nearly linear in lambda.
    Linear,
    /// Ridge shrinks a direction of curvature `d` by `d / (d + lambda)`. This axis is logarithmic
    /// over the range of `d`, and squeezes all lambdas beyond it into a short stretch at each end.
    Ridge { low: f64, high: f64 },
}

impl Axis {
    pub const LOGARITHMIC: Self = Self::Ridge { low: 0.0, high: f64::INFINITY };

    pub fn position(self, lambda: f64) -> f64 {
        match self {
            Self::Linear => lambda,
            Self::Ridge { low, high } => ((lambda + low) / (1.0 + lambda / high)).ln(),
        }
    }

    /// The inverse of [`Self::position`].
    pub fn lambda(self, position: f64) -> f64 {
        match self {
            Self::Linear => position,
            Self::Ridge { low, high } => (position.exp() - low) / (1.0 - position.exp() / high),
        }
    }

    /// What ridge leaves of the direction of highest curvature.
    pub fn shrinkage(self, lambda: f64) -> f64 {
        match self {
            Self::Linear => 1.0,
            Self::Ridge { high, .. } => (1.0 + lambda / high).recip(),
        }
    }

    /// Solutions further apart than this say little about the next.
    pub fn widest_spacing(self) -> f64 {
        if self == Self::Linear { f64::INFINITY } else { WIDEST_LOG_SPACING }
    }
}
