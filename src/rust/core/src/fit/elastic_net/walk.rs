//! Goes down a sequence of lambdas, each solution starting the next.

use super::Solution;
use super::point::PointSolver;
use super::problem::Problem;
use super::screen::Screen;
use super::smooth::Knots;
use crate::error::Result;
use crate::linalg::{difference, largest_size};
use crate::logistic::Loss;
use crate::runner::Runner;

/// The steepest fall in lambda that is taken in one stride, which keeps working sets small.
const STEEPEST_STRIDE: f64 = 0.6;

/// The accuracy at a lambda that is only a stepping stone.
const ROUGH_TOLERANCE: f64 = 1e-2;

/// Interpolating is about this much more accurate than extrapolating from the same solutions.
const INTERPOLATION_GAIN: f64 = 25.0;

/// The most lambdas in one leap, and the steepest fall over them.
const LONGEST_LEAP: usize = 5;
const STEEPEST_LEAP: f64 = 0.6;

pub(super) struct Walk<'a> {
    pub tolerance: f64,
    /// Whether a lasso path may be solved at some lambdas and interpolated at the rest.
    pub leaps: bool,
    pub loss: Loss,
    pub runner: &'a Runner<'a>,
}

/// The solutions, and the unpenalised columns that separate the outcome.
pub(super) type Walked = (Vec<Solution>, Vec<usize>);

fn solver_from<'a>(
    problem: &'a Problem,
    columns: Vec<usize>,
    start: Option<&Solution>,
) -> Result<PointSolver<'a>> {
    let mut solver = PointSolver::new(problem, columns)?;
    if let Some(start) = start {
        let theta = start.full_theta(problem.design.width());
        solver.theta = solver.columns.iter().map(|&column| theta[column]).collect();
    }
    Ok(solver)
}

impl Walk<'_> {
    fn solve(&self, solver: &mut PointSolver, lambda: f64) -> Result<Solution> {
        let loss = solver.solve(lambda, self.tolerance, self.loss, self.runner)?;
        Ok(solver.solution(lambda, loss))
    }

    /// Ridge: solves at knots and interpolates between them.
    pub fn smooth(
        &self,
        problem: &Problem,
        lambdas: &[f64],
        start: Option<&Solution>,
    ) -> Result<Walked> {
        let mut solver = solver_from(problem, problem.eligible.clone(), start)?;
        let knots = Knots::new(lambdas, self.tolerance);
        let positions = knots
            .as_ref()
            .map_or_else(|| (0..lambdas.len()).collect(), |knots| knots.positions.clone());
        let mut solved = Vec::with_capacity(positions.len());
        for lambda in positions.into_iter().map(|position| lambdas[position]) {
            solver.predict(lambda, self.tolerance);
            solved.push(self.solve(&mut solver, lambda)?);
            solver.remember(lambda);
        }
        let Some(knots) = knots else { return Ok((solved, solver.unbounded)) };
        let checked = |(guess, error): (Solution, f64)| {
            if error <= 3.0 * self.tolerance {
                return Ok(guess);
            }
            solver.theta = guess.theta;
            self.solve(&mut solver, guess.lambda)
        };
        let solutions = knots
            .fill_solutions(lambdas, &solved)
            .into_iter()
            .map(checked)
            .collect::<Result<_>>()?;
        Ok((solutions, solver.unbounded))
    }

    /// Lasso and elastic net. With many columns, only those that the strong rule or a failed
    /// optimality check lets in are worked on.
    pub fn kinked(
        &self,
        problem: &Problem,
        lambdas: &[f64],
        start: &Solution,
        is_done: impl Fn(&[Solution]) -> bool,
    ) -> Result<Walked> {
        let (design, eligible) = (problem.design, &problem.eligible);
        let is_narrow = eligible.len() <= 32
            || (eligible.len() < design.rows()
                && design.gram_cost(eligible) < 20 * design.product_cost(eligible));
        let theta = start.full_theta(design.width());
        let is_needed = |&column: &usize| {
            is_narrow || problem.coordinates[column].l1 == 0.0 || theta[column] != 0.0
        };
        let (working, outside): (Vec<usize>, Vec<usize>) =
            eligible.iter().copied().partition(is_needed);
        let mut solver = solver_from(problem, working, Some(start))?;
        let mut screen = (!is_narrow).then(|| Screen::new(problem, &outside));

        let mut solutions: Vec<Solution> = Vec::with_capacity(lambdas.len());
        let (mut reached, mut leap) = (start.lambda, 1);
        while let rest @ [next, ..] = &lambdas[solutions.len()..] {
            while STEEPEST_STRIDE * reached > next.max(1e-5 * start.lambda) {
                reached *= STEEPEST_STRIDE;
                solver.predict(reached, ROUGH_TOLERANCE);
                let rough = Self { tolerance: ROUGH_TOLERANCE, ..*self };
                rough.solve_screened(
                    &mut solver,
                    screen.as_mut(),
                    reached,
                    next.max(STEEPEST_STRIDE * reached),
                )?;
            }
            let passed = rest
                .iter()
                .take(leap)
                .skip(1)
                .take_while(|&&lambda| lambda > STEEPEST_LEAP * reached)
                .count();
            let lambda = rest[passed];
            solver.predict(lambda, self.tolerance);
            let predicted = self.leaps.then(|| solver.theta.clone());
            let landed = self.solve_screened(
                &mut solver,
                screen.as_mut(),
                lambda,
                *rest.get(passed + 1).unwrap_or(&lambda),
            )?;
            let error = predicted.filter(|_| is_narrow).map_or(f64::INFINITY, |predicted| {
                largest_size(&difference(&predicted, &landed.theta))
                    / (INTERPOLATION_GAIN * self.tolerance)
            });
            leap = if error < 0.4 {
                (passed + 2).min(LONGEST_LEAP)
            } else if error < 0.8 {
                passed + 1
            } else {
                passed.max(1)
            };

            let first = solutions.len();
            for &between in &rest[..passed] {
                let is_predicted = solver.predict(between, self.tolerance);
                solutions.push(if is_predicted && error < 1.0 {
                    solver.solution(between, landed.loss + solver.loss_since_remembered())
                } else {
                    self.solve(&mut solver, between)?
                });
            }
            solver.theta.clone_from(&landed.theta);
            solutions.push(landed);
            reached = reached.min(lambda);
            if let Some(end) = (first + 1..=solutions.len()).find(|&end| is_done(&solutions[..end]))
            {
                solutions.truncate(end);
                break;
            }
        }
        Ok((solutions, solver.unbounded))
    }

    /// Solves and remembers. One scan of the other columns both checks the solution and applies the
    /// strong rule for the `next` lambda.
    fn solve_screened(
        &self,
        solver: &mut PointSolver,
        screen: Option<&mut Screen>,
        lambda: f64,
        next: f64,
    ) -> Result<Solution> {
        let mut solution = self.solve(solver, lambda)?;
        if let Some(screen) = screen {
            let strong = (1.7 * next - 0.7 * lambda).max(0.85 * next).min(lambda);
            loop {
                solver.pass(Loss::Skipped);
                let (entrants, largest) = screen.entrants(&solver.residuals, strong);
                screen.take_back(&solver.prune(0.98 * strong));
                solver.admit(&entrants)?;
                if largest <= lambda {
                    break;
                }
                solution = self.solve(solver, lambda)?;
            }
            solution = solver.solution(lambda, solution.loss);
        }
        solver.remember(lambda);
        Ok(solution)
    }
}
