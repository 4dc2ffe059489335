//! A model without its prior, which supplies the exact test's fits.

use super::{HeldFit, HeldFits};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::matrix::linalg::sum;
use crate::solve::basis::FullRankModel;
use crate::solve::newton::{Goal, Maximum};

/// In units of `mu (1 - mu)`: that of four rows at a risk of 1/2.
const LEAST_INFORMATION: f64 = 1.0;

pub struct Unpenalised<'a> {
    pub model: FullRankModel<'a>,
    origin: Maximum,
}

impl<'a> Unpenalised<'a> {
    /// `model` has a flat prior. Its fits start from `coefficients`, on the original scale.
    pub fn new(model: FullRankModel<'a>, coefficients: &[f64]) -> Self {
        Self { origin: Maximum::at(model.objective(), model.theta(coefficients)), model }
    }

    /// Separated rows take twenty steps to lose their weight. Many fits can share those steps by
    /// starting from the maximum, unless that fits every row and so says nothing of the way back.
    pub fn started_at_maximum(mut self, runner: &Runner) -> Result<Self> {
        let maximum = self.maximise(&[], Goal::Value, runner)?;
        if sum(&maximum.last.point.rows.weights) > LEAST_INFORMATION {
            self.origin = maximum;
        }
        Ok(self)
    }

    pub fn maximise(&self, held: &[(usize, f64)], goal: Goal, runner: &Runner) -> Result<Maximum> {
        let constraints =
            self.model.holding(held.iter().copied()).and(&self.model.held_constraints());
        self.model.restricted_from(&self.origin, &constraints, goal, runner)
    }
}

impl HeldFits for Unpenalised<'_> {
    fn held_at(&self, column: usize, value: f64, runner: &Runner) -> Result<HeldFit> {
        // Only a prior determines an aliased column, so the data hold nothing on it.
        if !self.model.is_free(column) {
            return Ok(HeldFit::default());
        }
        let maximum = self.maximise(&[(column, value)], Goal::Position, runner)?;
        Ok(HeldFit::new(&self.model, column, &maximum))
    }
}
