//! Keeps the candidates' moments up to date without reading their columns. A step on a sparse 0/1
//! column changes few rows, which are read by row, and a refresh changes all rows nearly alike.

use super::{Candidates, State};
use crate::matrix::design::{Design, Moments};
use crate::matrix::linalg::difference;

/// Of a moment's size, per change. Far more than rounding can add.
const ROUNDING: f64 = 1e-12;

/// A candidate's moments, and how far each may be off.
#[derive(Clone, Copy)]
pub(super) struct Running {
    pub moments: Moments,
    pub errors: Moments,
}

impl Running {
    /// Those that promise the least gain, and the most.
    pub fn extremes(&self) -> [Moments; 2] {
        [-1.0, 1.0].map(|side| Moments {
            cross: (self.moments.cross.abs() + side * self.errors.cross).max(0.0),
            squares: (self.moments.squares - side * self.errors.squares).max(0.0),
        })
    }
}

impl Candidates {
    /// `change` is that of the unpenalised coefficients, intercept first.
    pub(super) fn follow_refresh(&mut self, change: &[f64]) {
        let largest: f64 = change.iter().map(|by| by.abs()).sum();
        let growth = largest.exp_m1() + ROUNDING;
        // For a 0/1 column, the squares are the rate at which the intercept lowers the score.
        for Running { moments, errors } in self.running.iter_mut().flatten() {
            let most = moments.squares + errors.squares;
            moments.cross -= change[0] * moments.squares;
            errors.cross += change[0].abs() * errors.squares + most * (growth - change[0].abs());
            errors.squares += most * growth;
        }
    }

    pub(super) fn follow_step(&mut self, design: &Design, before: &State, after: &State) {
        let [residuals, weights] =
            [(&after.residuals, &before.residuals), (&after.weights, &before.weights)]
                .map(|(after, before)| design.cross_of_few_rows(&difference(after, before)));
        for (one, &column) in self.running.iter_mut().zip(&self.columns) {
            let Some(Running { moments, .. }) = one else { continue };
            moments.cross += residuals[column];
            moments.squares += weights[column];
        }
    }
}
