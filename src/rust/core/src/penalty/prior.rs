//! Priors, whose log density is added to the log-likelihood.

use faer::Mat;

use super::LogF;
use crate::likelihood::Evaluation;
use crate::matrix::linalg::Cholesky;

#[derive(Clone, Debug, PartialEq)]
pub enum Prior {
    /// Maximum likelihood.
    Flat,
    /// `tau` times the log-determinant of the information. Firth's method has 1/2.
    Jeffreys {
        tau: f64,
    },
    LogF(LogF),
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
            Self::Flat | Self::LogF(_) => None,
        }
    }

    /// Whether every coefficient has a finite estimate, whatever the data.
    pub fn keeps_maximum_finite(&self) -> bool {
        matches!(self, Self::Jeffreys { .. })
    }

    /// The columns whose coefficients have a proper prior, in increasing order. They have a finite
    /// estimate even where the data say nothing of them.
    pub fn proper_columns(&self) -> Vec<usize> {
        match self {
            Self::LogF(log_f) => log_f.columns().collect(),
            Self::Flat | Self::Jeffreys { .. } => Vec::new(),
        }
    }

    /// For the coordinates that `basis` maps to coefficients. Jeffreys' prior is the same in all.
    pub fn in_basis(&self, basis: &Mat<f64>) -> Self {
        match self {
            Self::LogF(log_f) => Self::LogF(log_f.in_basis(basis)),
            Self::Flat | Self::Jeffreys { .. } => self.clone(),
        }
    }

    /// Adds the part of the log density that depends on the coefficients alone.
    pub fn add_to(&self, theta: &[f64], sum: &mut Evaluation) {
        if let Self::LogF(log_f) = self {
            sum.value += log_f.add_to(theta, &mut sum.score, &mut sum.information);
        }
    }

    /// The part that depends on the information.
    pub fn determinant_term(&self, information: &Cholesky) -> f64 {
        self.tau().map_or(0.0, |tau| tau * information.log_determinant())
    }
}
