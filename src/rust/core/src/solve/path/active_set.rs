//! The coefficients that are held neither at 0 nor at a limit, with their factored curvature.

use faer::Mat;

use super::problem::Coordinate;
use crate::matrix::linalg::{Cholesky, SmallInverse};

#[derive(Default)]
pub(super) struct ActiveSet {
    /// Per working column; empty if the Gram matrix has changed since.
    pub free: Vec<bool>,
    /// The lambda in its diagonal, if a ridge part puts one there.
    pub lambda: Option<f64>,
    small: SmallInverse,
    /// For a large working set, the positions of the free coefficients and their factor.
    large: Option<(Vec<usize>, Cholesky)>,
    /// Scratch space for a step.
    pub step: Vec<f64>,
}

impl ActiveSet {
    pub fn outdate(&mut self) {
        self.free.clear();
        self.large = None;
    }

    /// Factors for the coefficients that `self.free` marks.
    pub fn renew(&mut self, gram: &Mat<f64>, coordinates: &[Coordinate], lambda: f64) {
        let (free, order) = (&self.free, self.free.len());
        let has_ridge = coordinates.iter().zip(free).any(|(one, &free)| free && one.l2 > 0.0);
        self.lambda = has_ridge.then_some(lambda);
        self.large = None;
        if order <= SmallInverse::LARGEST_ORDER {
            return self.small.renew(order, |j, target| {
                if free[j] {
                    target.copy_from_slice(gram.col_as_slice(j));
                    target[j] += lambda * coordinates[j].l2;
                }
            });
        }
        let positions: Vec<usize> = (0..order).filter(|&position| free[position]).collect();
        let factor = Cholesky::from_columns(positions.len(), |k, target| {
            let source = gram.col_as_slice(positions[k]);
            target.iter_mut().zip(&positions[k..]).for_each(|(entry, &row)| *entry = source[row]);
            target[0] += lambda * coordinates[positions[k]].l2;
        });
        self.large = Some((positions, factor));
    }

    /// Turns `self.step` from the net score of every coefficient into the move that cancels it on
    /// the free ones.
    pub fn solve(&mut self) {
        let Some((positions, factor)) = &self.large else {
            return self.small.solve(&mut self.step);
        };
        let mut moves: Vec<f64> = positions.iter().map(|&position| self.step[position]).collect();
        factor.solve(&mut moves);
        self.step.fill(0.0);
        positions.iter().zip(moves).for_each(|(&position, step)| self.step[position] = step);
    }
}
