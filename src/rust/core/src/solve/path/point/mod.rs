//! Proximal Newton iterations at one lambda, over a working set of columns.
//!
//! The gradient is exact, so the Gram matrix may be stale: it is renewed only when the extra passes
//! that it causes have cost as much as renewing it.

mod predict;
mod probe;
mod working_set;

use std::sync::Arc;

use faer::Mat;

use self::predict::Remembered;
use super::Solution;
use super::axis::Axis;
use super::face::Face;
use super::problem::{Coordinate, Problem};
use super::quadratic::Quadratic;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::likelihood::logistic::Loss;
use crate::likelihood::{Binomial, Likelihood, rough_intercept};
use crate::matrix::design::Derivatives;
use crate::matrix::linalg::{add_product, difference, relative_distance};

const MAX_ITERATIONS: usize = 500;

/// Iterations after which the loss is computed to guard each step; before that, starts are close.
const UNGUARDED_ITERATIONS: usize = 3;

/// `X' W X` on the working set, and where it was computed.
#[derive(Default)]
struct Curvature {
    gram: Option<Mat<f64>>,
    weights: Vec<f64>,
    theta: Vec<f64>,
    face: Face,
    /// The cost of passes that a fresh matrix would have saved.
    wasted: usize,
}

/// The latest pass that a step was taken from. A changed working set outdates it.
#[derive(Default)]
struct Anchor {
    theta: Vec<f64>,
    score: Vec<f64>,
    loss: f64,
    staleness: f64,
}

impl Anchor {
    /// The length of a step from here, and the error that it leaves.
    fn step_to(&self, theta: &[f64]) -> (f64, f64) {
        let moves = theta
            .iter()
            .zip(&self.theta)
            .map(|(now, then)| (now - then).abs() / (1.0 + 0.05 * then.abs()));
        let size = moves.fold(0.0, f64::max);
        (size, size * (self.staleness + size).min(1.0))
    }
}

pub(super) struct PointSolver<'a> {
    problem: &'a Problem<'a>,
    pub columns: Arc<Vec<usize>>,
    pub coordinates: Vec<Coordinate>,
    pub theta: Vec<f64>,
    score: Vec<f64>,
    pub residuals: Vec<f64>,
    weights: Vec<f64>,
    curvature: Curvature,
    anchor: Anchor,
    history: Vec<Remembered>,
    guide: Option<Remembered>,
    /// Scratch space for a prediction.
    signs: Vec<f64>,
    /// The scale on which solutions are predicted.
    pub axis: Axis,
    pass_cost: usize,
    gram_cost: usize,
    /// Unpenalised columns that separate the outcome, held where the loss stopped falling.
    pub unbounded: Vec<usize>,
}

impl<'a> PointSolver<'a> {
    /// Starts without slopes. `columns` begin with the intercept, if there is one.
    pub fn new(problem: &'a Problem, columns: Vec<usize>) -> Result<Self> {
        let rows = problem.design.rows();
        let mut solver = Self {
            problem,
            columns: Arc::default(),
            coordinates: Vec::new(),
            theta: Vec::new(),
            score: Vec::new(),
            residuals: vec![0.0; rows],
            weights: vec![0.0; rows],
            curvature: Curvature::default(),
            anchor: Anchor::default(),
            history: Vec::new(),
            guide: None,
            signs: Vec::new(),
            axis: Axis::LOGARITHMIC,
            pass_cost: 0,
            gram_cost: 0,
            unbounded: Vec::new(),
        };
        solver.admit(&columns)?;
        if problem.intercept {
            solver.theta[0] = rough_intercept(problem.counts, problem.offset);
        }
        Ok(solver)
    }

    /// Computes residuals, weights and score at `theta`.
    pub fn pass(&mut self, wanted: Loss) -> f64 {
        let Problem { design, counts, offset, .. } = self.problem;
        let out = Derivatives {
            residuals: &mut self.residuals,
            weights: &mut self.weights,
            score: &mut self.score,
            gram: None,
        };
        Binomial::new(counts, offset).pass(design, &self.columns, &self.theta, wanted, out)
    }

    fn renew_curvature(&mut self) {
        let gram = self.curvature.gram.get_or_insert_with(Mat::new);
        gram.truncate(0, 0);
        self.problem.design.extend_gram(&self.columns, &self.weights, gram);
        self.curvature.weights.clone_from(&self.weights);
        self.curvature.theta.clone_from(&self.theta);
        self.curvature.face.outdate();
        self.curvature.wasted = 0;
    }

    /// The relative error of the Gram matrix, which is the share of a step's length left as error.
    fn staleness(&self) -> f64 {
        if self.curvature.gram.is_none() {
            return f64::INFINITY;
        }
        let moves = self.theta.iter().zip(&self.curvature.theta).zip(&self.coordinates);
        let local = moves
            .filter(|(_, coordinate)| coordinate.binary)
            .map(|((now, then), _)| (now - then).abs());
        local.fold(2.0 * relative_distance(&self.curvature.weights, &self.weights), f64::max)
    }

    fn minimise_model(&mut self, lambda: f64, tolerance: f64) -> bool {
        let Curvature { gram: Some(gram), face, .. } = &mut self.curvature else { return false };
        let (theta, score) = (&mut self.theta[..], &mut self.score[..]);
        Quadratic { gram, coordinates: &self.coordinates, lambda, theta, score }
            .minimise(face, tolerance)
    }

    fn loss_since(&self, theta: &[f64], score: &[f64]) -> f64 {
        let (moves, scores) = (self.theta.iter().zip(theta), self.score.iter().zip(score));
        moves
            .zip(scores)
            .map(|((now, then), (score, earlier))| 0.5 * (then - now) * (score + earlier))
            .sum()
    }

    /// Solves without a pass if the solution is so near the anchor that its model is good enough.
    fn solve_near_anchor(&mut self, lambda: f64, tolerance: f64) -> bool {
        let is_near = |solver: &Self| solver.anchor.step_to(&solver.theta).1 < tolerance;
        let Some(gram) =
            self.curvature.gram.as_ref().filter(|_| !self.anchor.theta.is_empty() && is_near(self))
        else {
            return false;
        };
        self.score.copy_from_slice(&self.anchor.score);
        add_product(&mut self.score, gram, &difference(&self.anchor.theta, &self.theta));
        let is_minimum = self.minimise_model(lambda, 0.3 * tolerance);
        if self.anchor.step_to(&self.theta).0 > 1.0 {
            self.theta.copy_from_slice(&self.anchor.theta);
            return false;
        }
        is_minimum && is_near(self)
    }

    /// Iterates until the coefficients are within `tolerance`, and returns the loss if wanted.
    pub fn solve(
        &mut self,
        lambda: f64,
        tolerance: f64,
        wanted: Loss,
        runner: &Runner,
    ) -> Result<f64> {
        if !self.solve_near_anchor(lambda, tolerance) {
            self.iterate(lambda, tolerance, wanted, runner)?;
        }
        let Anchor { theta, score, loss, .. } = &self.anchor;
        Ok(if wanted == Loss::Wanted { loss + self.loss_since(theta, score) } else { f64::NAN })
    }

    fn iterate(
        &mut self,
        lambda: f64,
        tolerance: f64,
        wanted: Loss,
        runner: &Runner,
    ) -> Result<()> {
        let (mut best, mut radius, mut previous_size) = (f64::INFINITY, 4.0, f64::INFINITY);
        let mut slow = false;
        for iteration in 0..MAX_ITERATIONS {
            runner.check()?;
            let guarded = iteration >= UNGUARDED_ITERATIONS || slow;
            let loss = self.pass(if guarded { Loss::Wanted } else { wanted });
            let mut gain = f64::INFINITY;
            if guarded {
                let penalty: f64 = self
                    .coordinates
                    .iter()
                    .zip(&self.theta)
                    .map(|(c, &theta)| c.penalty(theta))
                    .sum();
                let objective = loss + lambda * penalty;
                if objective.is_nan() || objective > best + 1e-12 * best.abs() {
                    self.shorten_step(0.5);
                    (slow, radius) = (true, 4.0);
                    continue;
                }
                (gain, best) = (best - objective, objective);
            }
            let mut staleness = self.staleness();
            if staleness > 0.8 || (staleness > 1e-3 && slow) {
                self.renew_curvature();
                staleness = 0.0;
            }
            self.anchor.theta.clone_from(&self.theta);
            self.anchor.score.clone_from(&self.score);
            (self.anchor.loss, self.anchor.staleness) = (loss, staleness);
            let (size, error) = self.step(lambda, tolerance);
            let is_flat = iteration > 10
                && gain < 1e-10 * (self.problem.counts.rarer_total().min(1.0) + 1e-3 * best);
            if error < tolerance || (is_flat && self.hold_runaways(lambda, size)) {
                return Ok(());
            }
            if size > radius {
                self.shorten_step(radius / size);
                radius *= 2.0;
            }
            (slow, previous_size) = (size > 1.0 || size > 0.5 * previous_size, size);
        }
        Err(Error::NotConverged)
    }

    /// Steps from the anchor, and returns the length and the error left. A step that would need
    /// another pass is taken again with a fresh Gram matrix, if that is due.
    fn step(&mut self, lambda: f64, tolerance: f64) -> (f64, f64) {
        let is_minimum = self.minimise_model(lambda, 0.3 * tolerance);
        let (size, error) = self.anchor.step_to(&self.theta);
        let error = if is_minimum { error } else { f64::INFINITY };
        if error < tolerance {
            return (size, error);
        }
        self.curvature.wasted += self.pass_cost;
        if self.anchor.staleness <= size.max(1e-3) || self.curvature.wasted < self.gram_cost {
            return (size, error);
        }
        self.theta.copy_from_slice(&self.anchor.theta);
        self.score.copy_from_slice(&self.anchor.score);
        self.renew_curvature();
        self.anchor.staleness = 0.0;
        self.step(lambda, tolerance)
    }

    fn shorten_step(&mut self, share: f64) {
        self.theta
            .iter_mut()
            .zip(&self.anchor.theta)
            .for_each(|(theta, from)| *theta = from + share * (*theta - from));
    }

    /// With the loss at rest: stops unpenalised coefficients that still grow, and says whether the
    /// solution is as good as it will get.
    fn hold_runaways(&mut self, lambda: f64, size: f64) -> bool {
        let origin = &self.anchor.theta;
        let mut held = false;
        for (position, coordinate) in self.coordinates.iter_mut().enumerate() {
            let theta = self.theta[position];
            if (lambda == 0.0 || !coordinate.is_penalised())
                && (theta - origin[position]).abs() > 1e-2
            {
                held = true;
                self.unbounded.push(self.columns[position]);
                *(if theta > origin[position] {
                    &mut coordinate.upper
                } else {
                    &mut coordinate.lower
                }) = theta;
            }
        }
        held || size < 1e-6
    }

    pub fn solution(&self, lambda: f64, loss: f64) -> Solution {
        Solution { lambda, columns: Arc::clone(&self.columns), theta: self.theta.clone(), loss }
    }
}
