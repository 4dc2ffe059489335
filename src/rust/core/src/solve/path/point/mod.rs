//! Proximal Newton iterations at one lambda, over a working set of columns.
//!
//! The gradient is exact, so the Gram matrix may be stale: it is renewed only when the extra passes
//! that it causes have cost as much as renewing it.

mod predict;
mod ridge_axis;
mod working_set;

use std::sync::Arc;

use faer::Mat;

use self::predict::Remembered;
use super::Solution;
use super::active_set::ActiveSet;
use super::axis::Axis;
use super::problem::{Coordinate, Problem};
use super::quadratic::Quadratic;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::likelihood::logistic::Loss;
use crate::matrix::design::Derivatives;
use crate::matrix::linalg::{add_product, difference, relative_distance};

/// Far more than any fit that converges has needed; reaching it is an error.
const MAX_ITERATIONS: usize = 500;

/// Iterations after which the loss is computed to guard each step; before that, starts are close.
const UNGUARDED_ITERATIONS: usize = 3;

/// The longest first step, in log odds. A quadratic model says little further away.
const TRUST_RADIUS: f64 = 4.0;

/// The share of the tolerance that is spent on minimising the quadratic model.
const MODEL_SHARE: f64 = 0.3;

/// Relative errors of a Gram matrix. Steps with one above the first may diverge, and renewing one
/// below the second gains nothing.
const USELESS_GRAM: f64 = 0.8;
const GOOD_GRAM: f64 = 1e-3;

/// Log odds beyond this size are needed only to a relative accuracy.
const LARGE_LOG_ODDS: f64 = 20.0;

/// The share of the objective that rounding can change.
const ROUNDING: f64 = 1e-12;

/// The loss is at rest when, after this many iterations, one gains less than `LEAST_GAIN` of an
/// event. A coefficient that then moves by `DIVERGING_STEP` has no finite value, and steps below
/// `ROUNDING_STEP` come from rounding in a nearly singular model.
const PATIENCE: usize = 10;
const LEAST_GAIN: f64 = 1e-10;
const DIVERGING_STEP: f64 = 1e-2;
const ROUNDING_STEP: f64 = 1e-6;

/// `X' W X` on the working set, and where it was computed.
#[derive(Default)]
struct Curvature {
    gram: Option<Mat<f64>>,
    weights: Vec<f64>,
    theta: Vec<f64>,
    active: ActiveSet,
    /// The cost of passes that a fresh matrix would have saved.
    wasted: usize,
}

/// The latest pass, about which the loss is expanded. A changed working set outdates it.
#[derive(Default)]
struct Expansion {
    theta: Vec<f64>,
    score: Vec<f64>,
    loss: f64,
    gram_error: f64,
}

impl Expansion {
    /// The length of a step from here, and the error that it leaves.
    fn step_to(&self, theta: &[f64]) -> (f64, f64) {
        let moves = theta
            .iter()
            .zip(&self.theta)
            .map(|(now, then)| (now - then).abs() / (1.0 + then.abs() / LARGE_LOG_ODDS));
        let size = moves.fold(0.0, f64::max);
        (size, size * (self.gram_error + size).min(1.0))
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
    expansion: Expansion,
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
            expansion: Expansion::default(),
            history: Vec::new(),
            guide: None,
            signs: Vec::new(),
            axis: Axis::LOGARITHMIC,
            pass_cost: 0,
            gram_cost: 0,
            unbounded: Vec::new(),
        };
        solver.admit(&columns)?;
        solver.theta = problem.likelihood.start(columns.len(), problem.intercept);
        Ok(solver)
    }

    /// Computes residuals, weights and score at `theta`.
    pub fn pass(&mut self, wanted: Loss) -> f64 {
        let Problem { design, likelihood, .. } = self.problem;
        let out = Derivatives {
            residuals: &mut self.residuals,
            weights: &mut self.weights,
            score: &mut self.score,
            gram: None,
        };
        likelihood.pass(design, &self.columns, &self.theta, wanted, out)
    }

    fn renew_curvature(&mut self) {
        let gram = self.curvature.gram.get_or_insert_with(Mat::new);
        gram.truncate(0, 0);
        self.problem.extend_information(&self.columns, &self.weights, gram);
        self.curvature.weights.clone_from(&self.weights);
        self.curvature.theta.clone_from(&self.theta);
        self.curvature.active.outdate();
        self.curvature.wasted = 0;
    }

    /// The relative error of the Gram matrix, which is the share of a step's length left as error.
    fn gram_error(&self) -> f64 {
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
        let Curvature { gram: Some(gram), active, .. } = &mut self.curvature else { return false };
        let (theta, score) = (&mut self.theta[..], &mut self.score[..]);
        Quadratic { gram, coordinates: &self.coordinates, lambda, theta, score }
            .minimise(active, tolerance)
    }

    fn loss_since(&self, theta: &[f64], score: &[f64]) -> f64 {
        let (moves, scores) = (self.theta.iter().zip(theta), self.score.iter().zip(score));
        moves
            .zip(scores)
            .map(|((now, then), (score, earlier))| 0.5 * (then - now) * (score + earlier))
            .sum()
    }

    /// Solves without a pass if the solution is so near the expansion that its model is good enough.
    fn solve_without_pass(&mut self, lambda: f64, tolerance: f64) -> bool {
        let is_near = |solver: &Self| solver.expansion.step_to(&solver.theta).1 < tolerance;
        let Some(gram) = self
            .curvature
            .gram
            .as_ref()
            .filter(|_| !self.expansion.theta.is_empty() && is_near(self))
        else {
            return false;
        };
        self.score.copy_from_slice(&self.expansion.score);
        add_product(&mut self.score, gram, &difference(&self.expansion.theta, &self.theta));
        let is_minimum = self.minimise_model(lambda, MODEL_SHARE * tolerance);
        if self.expansion.step_to(&self.theta).0 > 1.0 {
            self.theta.copy_from_slice(&self.expansion.theta);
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
        if !self.solve_without_pass(lambda, tolerance) {
            self.iterate(lambda, tolerance, wanted, runner)?;
        }
        let Expansion { theta, score, loss, .. } = &self.expansion;
        Ok(if wanted == Loss::Wanted { loss + self.loss_since(theta, score) } else { f64::NAN })
    }

    fn iterate(
        &mut self,
        lambda: f64,
        tolerance: f64,
        wanted: Loss,
        runner: &Runner,
    ) -> Result<()> {
        let (mut best, mut radius, mut previous_size) =
            (f64::INFINITY, TRUST_RADIUS, f64::INFINITY);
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
                if objective.is_nan() || objective > best + ROUNDING * best.abs() {
                    self.shorten_step(0.5);
                    (slow, radius) = (true, TRUST_RADIUS);
                    continue;
                }
                (gain, best) = (best - objective, objective);
            }
            let mut gram_error = self.gram_error();
            if gram_error > USELESS_GRAM || (gram_error > GOOD_GRAM && slow) {
                self.renew_curvature();
                gram_error = 0.0;
            }
            self.expansion.theta.clone_from(&self.theta);
            self.expansion.score.clone_from(&self.score);
            (self.expansion.loss, self.expansion.gram_error) = (loss, gram_error);
            let (size, error) = self.step(lambda, tolerance);
            let event = || self.problem.likelihood.counts().rarer_total().min(1.0);
            let is_flat =
                iteration > PATIENCE && gain < LEAST_GAIN * event() + 0.1 * ROUNDING * best;
            if error < tolerance || (is_flat && self.hold_diverging(lambda, size)) {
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

    /// Steps from the expansion, and returns the length and the error left. A step that would need
    /// another pass is taken again with a fresh Gram matrix, if that is due.
    fn step(&mut self, lambda: f64, tolerance: f64) -> (f64, f64) {
        let is_minimum = self.minimise_model(lambda, MODEL_SHARE * tolerance);
        let (size, error) = self.expansion.step_to(&self.theta);
        let error = if is_minimum { error } else { f64::INFINITY };
        if error < tolerance {
            return (size, error);
        }
        self.curvature.wasted += self.pass_cost;
        if self.expansion.gram_error <= size.max(GOOD_GRAM)
            || self.curvature.wasted < self.gram_cost
        {
            return (size, error);
        }
        self.theta.copy_from_slice(&self.expansion.theta);
        self.score.copy_from_slice(&self.expansion.score);
        self.renew_curvature();
        self.expansion.gram_error = 0.0;
        self.step(lambda, tolerance)
    }

    fn shorten_step(&mut self, share: f64) {
        self.theta
            .iter_mut()
            .zip(&self.expansion.theta)
            .for_each(|(theta, from)| *theta = from + share * (*theta - from));
    }

    /// With the loss at rest: stops unpenalised coefficients that still grow, and says whether the
    /// solution is as good as it will get.
    fn hold_diverging(&mut self, lambda: f64, size: f64) -> bool {
        let origin = &self.expansion.theta;
        let mut held = false;
        for (position, coordinate) in self.coordinates.iter_mut().enumerate() {
            let theta = self.theta[position];
            if (lambda == 0.0 || !coordinate.is_penalised())
                && (theta - origin[position]).abs() > DIVERGING_STEP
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
        held || size < ROUNDING_STEP
    }

    pub fn solution(&self, lambda: f64, loss: f64) -> Solution {
        Solution { lambda, columns: Arc::clone(&self.columns), theta: self.theta.clone(), loss }
    }
}
