//! A lasso or elastic-net path, which has a kink wherever a coefficient meets 0 or a limit.

use super::{Walk, Walked, solver_from};
use crate::base::error::Result;
use crate::likelihood::logistic::Loss;
use crate::matrix::linalg::largest_distance;
use crate::solve::path::point::PointSolver;
use crate::solve::path::problem::Problem;
use crate::solve::path::screen::Screen;
use crate::solve::path::{Axis, Solution};

/// The steepest fall in lambda that is taken in one stride, which keeps working sets small.
const STEEPEST_STRIDE: f64 = 0.6;

/// Near separation coefficients grow as log lambda, which a linear axis follows only in falls
/// gentler than this, and while lambda is not negligible.
const FINE_RATIO: f64 = 0.8;

/// Of the lambda that a walk starts from.
const NEGLIGIBLE_SHARE: f64 = 1e-5;

/// The accuracy at a lambda that is only a stepping stone.
const ROUGH_TOLERANCE: f64 = 1e-2;

/// A leap aims at a prediction that is off by this many tolerances. Between the solutions at its
/// ends, a prediction is then about fifteen times better.
const LEAP_ERROR: f64 = 7.0;

/// A failed leap over more lambdas than this is taken back. Otherwise they are solved one by one.
const MOST_REPAIRED: usize = 3;

/// How far the walk may leap, judged by the errors of its predictions.
struct Pace {
    /// A prediction's error, in tolerances, per unit of its remoteness; infinite if unknown.
    roughness: f64,
    /// The most lambdas to pass.
    longest: usize,
}

impl Pace {
    const START: Self = Self { roughness: f64::INFINITY, longest: usize::MAX };

    /// How many of the `further` lambdas can be predicted well enough to land on.
    fn reach(&self, solver: &PointSolver, further: &[f64]) -> usize {
        let is_near = |&&lambda: &&f64| self.roughness * solver.remoteness(lambda) < LEAP_ERROR;
        further.iter().take(self.longest).take_while(is_near).count()
    }

    fn learn(&mut self, error: f64, remoteness: f64) {
        // One good prediction may be luck, and a landing is itself accurate only to a tolerance.
        let earlier = if self.roughness.is_finite() { 0.3 * self.roughness } else { 0.0 };
        let found = (error.max(1.0) / remoteness).max(earlier);
        self.roughness = if remoteness.is_finite() { found } else { f64::INFINITY };
        self.longest = self.longest.saturating_add(1);
    }

    /// Whether the prediction at `lambda` will do as its solution.
    fn trusts(&self, solver: &PointSolver, lambda: f64) -> bool {
        self.roughness * solver.remoteness(lambda) < 1.5
    }
}

impl Walk<'_> {
    /// With many columns, only those that the strong rule or a failed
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
        let floor = NEGLIGIBLE_SHARE * start.lambda;
        if lambdas.windows(2).all(|pair| pair[1] > floor.max(FINE_RATIO * pair[0])) {
            solver.axis = Axis::Linear;
        }
        let mut screen = (!is_narrow).then(|| Screen::new(problem, &outside));

        let mut solutions: Vec<Solution> = Vec::with_capacity(lambdas.len());
        let (mut reached, mut pace, mut predicted) = (start.lambda, Pace::START, Vec::new());
        while let rest @ [next, ..] = &lambdas[solutions.len()..] {
            while STEEPEST_STRIDE * reached > next.max(floor) {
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
            let passed = pace.reach(&solver, &rest[1..]);
            let (lambda, after) = (rest[passed], *rest.get(passed + 1).unwrap_or(&rest[passed]));
            let remoteness = solver.remoteness(lambda);
            solver.predict(lambda, self.tolerance);
            predicted.clone_from(&solver.theta);
            let landed = self.solve_screened(&mut solver, screen.as_mut(), lambda, after)?;
            if self.leaps && is_narrow {
                pace.learn(
                    largest_distance(&predicted, &landed.theta) / self.tolerance,
                    remoteness,
                );
            }
            if let (Some(before), 1..) = (solutions.last(), passed) {
                solver.theta.clone_from(&before.theta);
            }
            if passed > MOST_REPAIRED && !pace.trusts(&solver, rest[passed / 4]) {
                solver.forget();
                pace.longest = passed / 2;
                continue;
            }
            let first = solutions.len();
            for &between in &rest[..passed] {
                solutions.push(self.within_leap(&mut solver, &pace, between, &landed)?);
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
        Ok(Walked::new(solutions, solver))
    }

    /// The solution at a lambda that was leapt over.
    fn within_leap(
        &self,
        solver: &mut PointSolver,
        pace: &Pace,
        lambda: f64,
        landed: &Solution,
    ) -> Result<Solution> {
        solver.predict(lambda, self.tolerance);
        // The landing says nothing of the error in a coefficient that it pins.
        let mut pairs = solver.coordinates.iter().zip(&solver.theta).zip(&landed.theta);
        let is_checked =
            pairs.all(|((one, now), &end)| *now == end || one.is_free(end, landed.lambda));
        if !(is_checked && pace.trusts(solver, lambda)) {
            return self.solve(solver, lambda);
        }
        let change = if self.loss == Loss::Wanted { solver.loss_since_remembered() } else { 0.0 };
        Ok(solver.solution(lambda, landed.loss + change))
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
