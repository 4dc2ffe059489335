//! Minimises a quadratic model of the loss plus the penalty. Coordinate descent finds which
//! coefficients are free, and a Cholesky solve finishes them where that is cheaper than sweeping on.

use faer::Mat;
use pulp::{Arch, Simd};

use super::problem::Coordinate;
use crate::linalg::{Cholesky, add_product, add_scaled_in};

const MAX_SWEEPS: usize = 10_000;

/// The factor for one set of free coefficients. It lasts as long as the Gram matrix does.
pub(super) struct Face {
    positions: Vec<usize>,
    /// The lambda in its diagonal, if a ridge part puts one there.
    lambda: Option<f64>,
    factor: Cholesky,
}

pub(super) struct Quadratic<'a> {
    pub gram: &'a Mat<f64>,
    pub coordinates: &'a [Coordinate],
    pub lambda: f64,
    pub theta: &'a mut [f64],
    /// Minus the model's gradient at `theta`, kept up to date.
    pub score: &'a mut [f64],
}

impl Quadratic<'_> {
    pub fn minimise(&mut self, face: &mut Option<Face>, tolerance: f64) {
        let (mut previous_change, mut sweeps_since_solve) = (0.0, 0);
        for _ in 0..MAX_SWEEPS {
            let mut exact = false;
            if self.prepare(face, sweeps_since_solve) {
                exact = self.solve_on(face.as_ref().expect("prepared"));
                (previous_change, sweeps_since_solve) = (0.0, 0);
            }
            let change = sweep(self, if exact { 0.1 * tolerance } else { 0.0 });
            // Changes shrink geometrically, so the rest of the way is a multiple of the last.
            let rate = if change < previous_change { change / previous_change } else { 1.0 };
            if change * rate <= tolerance * (1.0 - rate).max(1e-3) {
                return;
            }
            previous_change = change;
            sweeps_since_solve += 1;
        }
    }

    fn is_free(&self, position: usize) -> bool {
        let (coordinate, theta) = (&self.coordinates[position], self.theta[position]);
        (theta != 0.0 || coordinate.l1 * self.lambda == 0.0)
            && coordinate.lower < theta
            && theta < coordinate.upper
    }

    /// Makes `face` fit the free coefficients, once sweeps have cost as much as doing so will.
    fn prepare(&self, face: &mut Option<Face>, sweeps: usize) -> bool {
        let free = || (0..self.theta.len()).filter(|&position| self.is_free(position));
        let fits = |face: &Face| {
            face.lambda.is_none_or(|lambda| lambda == self.lambda)
                && free().eq(face.positions.iter().copied())
        };
        if face.as_ref().is_some_and(fits) {
            return true;
        }
        if sweeps < free().count() / 48 {
            return false;
        }
        let positions: Vec<usize> = free().collect();
        let factor = Cholesky::from_columns(positions.len(), |k, target| {
            let source = self.gram.col_as_slice(positions[k]);
            target.iter_mut().zip(&positions[k..]).for_each(|(entry, &row)| *entry = source[row]);
            target[0] += self.lambda * self.coordinates[positions[k]].l2;
        });
        let lambda = positions
            .iter()
            .any(|&position| self.coordinates[position].l2 > 0.0)
            .then_some(self.lambda);
        *face = Some(Face { positions, lambda, factor });
        true
    }

    /// Moves towards the face's minimum until a coefficient meets 0 or a limit; true if none did.
    fn solve_on(&mut self, face: &Face) -> bool {
        let pull = |&position: &usize| {
            let (coordinate, theta) = (&self.coordinates[position], self.theta[position]);
            self.score[position]
                - self.lambda * (coordinate.l2 * theta + coordinate.l1.copysign(theta))
        };
        let mut step: Vec<f64> = face.positions.iter().map(pull).collect();
        face.factor.solve(&mut step);
        let (mut share, mut blocked) = (1.0, None);
        for (&position, &step) in face.positions.iter().zip(&step) {
            let (coordinate, theta) = (&self.coordinates[position], self.theta[position]);
            let limit = if step > 0.0 { coordinate.upper } else { coordinate.lower };
            let barrier =
                if coordinate.l1 * self.lambda > 0.0 && step * theta < 0.0 { 0.0 } else { limit };
            if (barrier - theta).abs() < share * step.abs() {
                (share, blocked) = ((barrier - theta) / step, Some((position, barrier)));
            }
        }
        let mut retreat = vec![0.0; self.theta.len()];
        for (&position, step) in face.positions.iter().zip(step) {
            self.theta[position] += share * step;
            retreat[position] = -share * step;
        }
        add_product(self.score, self.gram, &retreat);
        if let Some((position, barrier)) = blocked {
            self.theta[position] = barrier;
        }
        blocked.is_none()
    }
}

/// One round of coordinate descent, skipping `negligible` moves. Returns the largest move.
#[pulp::with_simd(sweep = Arch::new())]
#[inline(always)]
fn sweep_in<'a, 'b, S: Simd>(simd: S, model: &'a mut Quadratic<'b>, negligible: f64) -> f64 {
    let mut largest = 0.0_f64;
    for (position, coordinate) in model.coordinates.iter().enumerate() {
        let (old, threshold) = (model.theta[position], model.lambda * coordinate.l1);
        if old == 0.0 && model.score[position].abs() <= threshold {
            continue;
        }
        let column = model.gram.col_as_slice(position);
        let target = model.score[position] + column[position] * old;
        let shrunk = target - target.max(-threshold).min(threshold);
        let curvature = column[position] + model.lambda * coordinate.l2;
        let new = (shrunk / curvature).max(coordinate.lower).min(coordinate.upper);
        if (new - old).abs() > negligible && curvature > 0.0 {
            model.theta[position] = new;
            add_scaled_in(simd, model.score, old - new, column);
            largest = largest.max((new - old).abs());
        }
    }
    largest
}
