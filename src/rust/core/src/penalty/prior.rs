//! Priors, whose log density is added to the log-likelihood.

use crate::matrix::linalg::Cholesky;

#[derive(Clone, Debug, PartialEq)]
pub enum Prior {
    /// Maximum likelihood.
    Flat,
    /// `tau` times the log-determinant of the information. Firth's method has 1/2.
    Jeffreys { tau: f64 },
}

impl Prior {
    /// Jeffreys' prior of a weight that may be 0.
    pub fn with_tau(tau: f64) -> Self {
        if tau > 0.0 { Self::Jeffreys { tau } } else { Self::Flat }
    }

    /// The weight of the log-determinant, if the prior has one. Only that term can give the
    /// objective several maxima.
    pub fn tau(&self) -> Option<f64> {
        match *self {
            Self::Jeffreys { tau } => Some(tau),
            Self::Flat => None,
        }
    }

    /// Whether every coefficient has a finite estimate, whatever the data.
    pub fn keeps_maximum_finite(&self) -> bool {
        matches!(self, Self::Jeffreys { .. })
    }

    /// The part of the log density that depends on the information.
    pub fn determinant_term(&self, information: &Cholesky) -> f64 {
        self.tau().map_or(0.0, |tau| tau * information.log_determinant())
    }
}
