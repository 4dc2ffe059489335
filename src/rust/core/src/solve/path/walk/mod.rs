//! Goes down a sequence of lambdas, each solution starting the next.

mod lasso;
mod ridge;

pub use ridge::Guide;

use super::point::PointSolver;
use super::problem::Problem;
use super::{Axis, Solution};
use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::likelihood::logistic::Loss;

pub(super) struct Walk<'a> {
    pub tolerance: f64,
    /// Whether a lasso path may be solved at some lambdas and interpolated at the rest.
    pub skips: bool,
    pub loss: Loss,
    pub runner: &'a Runner<'a>,
}

pub(super) struct Walked {
    pub solutions: Vec<Solution>,
    /// The unpenalised columns that separate the outcome.
    pub unbounded: Vec<usize>,
    pub axis: Axis,
}

impl Walked {
    fn new(solutions: Vec<Solution>, solver: PointSolver) -> Self {
        Self { solutions, unbounded: solver.unbounded, axis: solver.axis }
    }
}

fn solver_from<'a>(
    problem: &'a Problem,
    columns: Vec<usize>,
    start: Option<&Solution>,
) -> PointSolver<'a> {
    let mut solver = PointSolver::new(problem, columns);
    if let Some(start) = start {
        let theta = start.full_theta(problem.design.width());
        solver.theta = solver.columns.iter().map(|&column| theta[column]).collect();
    }
    solver
}

impl Walk<'_> {
    fn solve(&self, solver: &mut PointSolver, lambda: f64) -> Result<Solution> {
        let loss = solver.solve(lambda, self.tolerance, self.loss, self.runner)?;
        Ok(solver.solution(lambda, loss))
    }
}
