//! Minimises a quadratic model of the loss plus the penalty. Coordinate descent finds which
//! coefficients are free, and a direct solve finishes them where that is cheaper than sweeping on.

use faer::Mat;
use pulp::{Arch, Simd};

use super::active_set::ActiveSet;
use super::problem::Coordinate;
use crate::matrix::linalg::{DEPENDENT_SHARE, add_product, add_scaled_in, dot};

/// After this many sweeps the caller takes over, so that it can renew the model or be interrupted.
const MAX_SWEEPS: usize = 1000;

/// It does so sooner if they would take more multiplications than this, about a quarter of a second.
const MAX_WORK: usize = 1_000_000_000;

/// The slowest convergence of sweeps that is allowed for, as the share of the way that one goes.
const LEAST_PROGRESS: f64 = 1e-3;

/// Settled coefficients still move together, so each must be well within the tolerance.
const SETTLED_SHARE: f64 = 0.1;

/// Factoring costs about one sweep for every so many free coefficients.
const COEFFICIENTS_PER_SWEEP: usize = 48;

pub(super) struct Quadratic<'a> {
    pub gram: &'a Mat<f64>,
    pub coordinates: &'a [Coordinate],
    pub lambda: f64,
    pub theta: &'a mut [f64],
    /// Minus the model's gradient at `theta`, kept up to date.
    pub score: &'a mut [f64],
}

impl Quadratic<'_> {
    /// Returns whether the minimum was reached.
    pub fn minimise(&mut self, active: &mut ActiveSet, tolerance: f64) -> bool {
        if self.unsettled(LEAST_PROGRESS * tolerance).is_none() {
            return true;
        }
        let (mut previous_change, mut sweeps_since_solve) = (0.0, 0);
        let order = self.theta.len();
        let affordable = (MAX_WORK / order.pow(2)).max(2 + order / COEFFICIENTS_PER_SWEEP);
        for _ in 0..MAX_SWEEPS.min(affordable) {
            if self.prepare(active, sweeps_since_solve) {
                if self.solve_directly(active) {
                    let Some(position) = self.unsettled(SETTLED_SHARE * tolerance) else {
                        return true;
                    };
                    if active.free[position] {
                        self.exchange(active, position);
                    }
                }
                (previous_change, sweeps_since_solve) = (0.0, 0);
            }
            let change = sweep(self);
            // Changes shrink geometrically, so the rest of the way is a multiple of the last.
            let rate = if change < previous_change { change / previous_change } else { 1.0 };
            if change * rate <= tolerance * (1.0 - rate).max(LEAST_PROGRESS) {
                return true;
            }
            previous_change = change;
            sweeps_since_solve += 1;
        }
        false
    }

    /// The first coefficient that on its own wants to move further than `negligible`.
    fn unsettled(&self, negligible: f64) -> Option<usize> {
        let states = self.coordinates.iter().zip(&*self.theta).zip(&*self.score);
        states.enumerate().position(|(k, ((coordinate, &theta), score))| {
            let score = score - self.lambda * coordinate.l2 * theta;
            let curvature = self.gram[(k, k)] + self.lambda * coordinate.l2;
            coordinate.net_score(theta, score, self.lambda).abs() > negligible * curvature
        })
    }

    fn free(&self) -> impl Iterator<Item = bool> {
        self.coordinates
            .iter()
            .zip(&*self.theta)
            .map(|(one, &theta)| one.is_free(theta, self.lambda))
    }

    /// Makes `active` fit the free coefficients, once sweeps have cost as much as doing so will.
    fn prepare(&self, active: &mut ActiveSet, sweeps: usize) -> bool {
        if active.lambda.is_none_or(|lambda| lambda == self.lambda)
            && self.free().eq(active.free.iter().copied())
        {
            return true;
        }
        if sweeps < self.free().filter(|&free| free).count() / COEFFICIENTS_PER_SWEEP {
            return false;
        }
        active.free.clear();
        active.free.extend(self.free());
        active.renew(self.gram, self.coordinates, self.lambda);
        true
    }

    /// Minus the gradient of the model and the penalty, for a coefficient that keeps its sign.
    fn net_score(&self, position: usize) -> f64 {
        let (coordinate, theta) = (&self.coordinates[position], self.theta[position]);
        self.score[position] - self.lambda * (coordinate.l2 * theta + coordinate.l1.copysign(theta))
    }

    /// Moves towards the active set's minimum until a coefficient meets 0 or a limit; true if none did.
    fn solve_directly(&mut self, active: &mut ActiveSet) -> bool {
        active.step.clear();
        active.step.extend((0..self.theta.len()).map(|position| self.net_score(position)));
        active.solve();
        self.advance(&mut active.step)
    }

    /// A free coefficient that a direct solve leaves unsettled depends on the others. Trading it
    /// against them changes only the penalty, so sweeps would crawl; this goes the whole way.
    fn exchange(&mut self, active: &mut ActiveSet, position: usize) {
        let column = self.gram.col_as_slice(position);
        active.step.copy_from_slice(column);
        active.solve();
        if active.step[position] == 0.0 {
            let own = column[position] + self.lambda * self.coordinates[position].l2;
            let curvature = (own - dot(column, &active.step)).max(DEPENDENT_SHARE * own);
            let length = self.net_score(position) / (curvature + f64::MIN_POSITIVE);
            active.step[position] = -1.0;
            active.step.iter_mut().for_each(|step| *step *= -length);
            self.advance(&mut active.step);
        }
    }

    /// Takes `steps` until a coefficient meets 0 or a limit; true if none did.
    fn advance(&mut self, steps: &mut [f64]) -> bool {
        let states = self.coordinates.iter().zip(&*self.theta);
        let (mut share, mut blocked) = (1.0, None);
        for (position, ((coordinate, &theta), &step)) in states.zip(&*steps).enumerate() {
            let landing = theta + share * step;
            let crosses = coordinate.l1 * self.lambda > 0.0 && landing * theta < 0.0;
            let leaves = landing < coordinate.lower || landing > coordinate.upper;
            if crosses || (leaves && step != 0.0) {
                let limit = if step > 0.0 { coordinate.upper } else { coordinate.lower };
                let barrier = if crosses { 0.0 } else { limit };
                (share, blocked) = ((barrier - theta) / step, Some((position, barrier)));
            }
        }
        for (theta, step) in self.theta.iter_mut().zip(&mut *steps) {
            *step *= -share;
            *theta -= *step;
        }
        add_product(self.score, self.gram, steps);
        if let Some((position, barrier)) = blocked {
            self.theta[position] = barrier;
        }
        blocked.is_none()
    }
}

/// One round of coordinate descent. Returns the largest move.
#[pulp::with_simd(sweep = Arch::new())]
#[inline(always)]
fn sweep_in<'a, 'b, S: Simd>(simd: S, model: &'a mut Quadratic<'b>) -> f64 {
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
        if new != old && curvature > 0.0 {
            model.theta[position] = new;
            add_scaled_in(simd, model.score, old - new, column);
            largest = largest.max((new - old).abs());
        }
    }
    largest
}
