//! Chooses the lambdas and walks down them.

use super::dual::Dual;
use super::point::PointSolver;
use super::problem::{Penalty, Problem};
use super::screen::Screen;
use super::{Solution, smooth};
use crate::error::{Error, Result, ensure_memory};
use crate::fit::intercept::best_shift;
use crate::logistic::{self, Loss};
use crate::runner::Runner;
use crate::sample::Sample;

/// The alpha that sets the top of a ridge grid, whose true top is infinite.
const LEAST_ALPHA: f64 = 1e-3;

/// The steepest fall in lambda that is taken in one stride, which keeps working sets small.
const STEEPEST_STRIDE: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    /// Enough to compare held-out losses; the training loss is not computed.
    Predictions,
    Path,
    Exact,
}

impl Accuracy {
    /// In log odds over a column's range.
    fn tolerance(self) -> f64 {
        match self {
            Self::Predictions => 2e-4,
            Self::Path => 1.5e-5,
            Self::Exact => 1e-10,
        }
    }

    fn loss(self) -> Loss {
        if self == Self::Predictions { Loss::Skipped } else { Loss::Wanted }
    }
}

/// When an automatic path ends early. The shares are of the null deviance.
#[derive(Clone, Copy, Debug)]
pub struct StopRule {
    pub least_points: usize,
    pub least_gain: f64,
    /// Whether a small gain ends the path even while gains still grow, as they do atop a ridge path.
    pub ends_rising_gains: bool,
    pub most_explained: f64,
    pub most_slopes: usize,
}

impl StopRule {
    pub const DEFAULT: Self = Self {
        least_points: 5,
        least_gain: 1e-5,
        ends_rising_gains: false,
        most_explained: 0.999,
        most_slopes: usize::MAX,
    };
}

#[derive(Clone, Debug)]
pub enum Grid {
    /// Evenly spaced in log, down from the least lambda that leaves no penalised slope.
    Automatic {
        count: usize,
        /// The last lambda over the first; by default 1e-4, or 0.01 with more predictors than rows.
        ratio: Option<f64>,
        stop: Option<StopRule>,
    },
    /// In decreasing order.
    Given(Vec<f64>),
}

impl Grid {
    pub const DEFAULT: Self =
        Self::Automatic { count: 100, ratio: None, stop: Some(StopRule::DEFAULT) };
}

#[derive(Clone, Debug)]
pub struct Path {
    pub solutions: Vec<Solution>,
    /// Columns without a penalty that separate the outcome; their coefficients are stand-ins.
    pub unbounded: Vec<usize>,
    /// Whether a stop rule ended it.
    pub exhausted: bool,
}

impl Path {
    pub fn lambdas(&self) -> Vec<f64> {
        self.solutions.iter().map(|solution| solution.lambda).collect()
    }
}

/// One sample and penalty, ready to be solved at any lambdas.
pub struct PathFitter<'a> {
    problem: Problem<'a>,
    /// The fit of the unpenalised columns alone; its lambda is the top of an automatic grid.
    pub base: Solution,
    /// Those of its columns that separate the outcome.
    pub base_unbounded: Vec<usize>,
    /// The loss of the intercept and offset alone.
    pub null_loss: f64,
    /// The loss of a perfect fit to each observation's proportion; 0 for binary outcomes.
    pub saturated_loss: f64,
    wide: bool,
}

impl<'a> PathFitter<'a> {
    pub fn new(sample: &'a Sample, penalty: &Penalty, runner: &Runner) -> Result<Self> {
        sample.counts.require_both_outcomes()?;
        let problem = Problem::new(sample, penalty)?;
        let (free, penalised) = problem.split_columns();
        let intercept_only = free.len() == usize::from(problem.intercept);
        let mut solver = PointSolver::new(&problem, free)?;
        solver.solve(0.0, Accuracy::Exact.tolerance(), Loss::Skipped, runner)?;
        let loss = solver.pass(Loss::Wanted);
        let scores = problem.design.cross(&penalised, &solver.residuals);
        let entries = scores
            .iter()
            .zip(&penalised)
            .map(|(score, &column)| score.abs() / problem.coordinates[column].entry_score);
        let base =
            solver.solution(entries.fold(0.0, f64::max) / penalty.alpha.max(LEAST_ALPHA), loss);
        let null_loss = match (intercept_only, problem.intercept) {
            (true, _) => loss,
            (false, true) => -best_shift(problem.offset, problem.counts)?.log_likelihood,
            (false, false) => logistic::loss(problem.offset, problem.counts.outcomes()),
        };
        let predictors = problem.design.width() - usize::from(problem.intercept);
        let (wide, saturated_loss) = (sample.observations() < predictors, sample.saturated_loss());
        Ok(Self {
            base,
            base_unbounded: solver.unbounded,
            null_loss,
            saturated_loss,
            wide,
            problem,
        })
    }

    /// The share of the null deviance that a solution explains.
    pub fn explained(&self, solution: &Solution) -> f64 {
        (self.null_loss - solution.loss) / (self.null_loss - self.saturated_loss)
    }

    pub fn path(&self, grid: &Grid, accuracy: Accuracy, runner: &Runner) -> Result<Path> {
        match *grid {
            Grid::Given(ref lambdas) => self.solve(lambdas, None, &self.base, accuracy, runner),
            Grid::Automatic { count, ratio, stop } => {
                let ratio = ratio.unwrap_or(if self.wide { 0.01 } else { 1e-4 });
                // Without any score, every positive lambda gives the same fit.
                let top = if self.base.lambda > 1e-14 { self.base.lambda } else { 1.0 };
                ensure_memory(count)?;
                let step = ratio.powf(1.0 / count.saturating_sub(1).max(1) as f64);
                let lambdas: Vec<f64> =
                    std::iter::successors(Some(top), |lambda| Some(lambda * step))
                        .take(count)
                        .collect();
                self.solve(&lambdas, stop, &self.base, accuracy, runner)
            }
        }
    }

    /// The solutions at decreasing `lambdas`, starting from a solution near the first.
    pub fn solve(
        &self,
        lambdas: &[f64],
        stop: Option<StopRule>,
        start: &Solution,
        accuracy: Accuracy,
        runner: &Runner,
    ) -> Result<Path> {
        if lambdas.is_empty()
            || !lambdas.is_sorted_by(|a, b| a >= b)
            || !lambdas.iter().all(|l| (0.0..f64::INFINITY).contains(l))
        {
            return Err(Error::Invalid(
                "`lambda` must hold finite, decreasing numbers that are not negative.",
            ));
        }
        ensure_memory(lambdas.len() * self.problem.eligible.len().min(self.problem.design.rows()))?;
        let loss = if stop.is_some() { Loss::Wanted } else { accuracy.loss() };
        let walk = Walk { tolerance: accuracy.tolerance(), loss, runner };
        let is_done =
            |solutions: &[Solution]| stop.is_some_and(|rule| self.should_stop(rule, solutions));
        let (mut solutions, mut unbounded) = if !self.problem.smooth {
            walk.kinked(&self.problem, lambdas, start, is_done)?
        } else if Dual::suits(&self.problem) {
            let dual = Dual::new(&self.problem, runner)?;
            let (mut solutions, unbounded) = walk.smooth(&dual.problem(), lambdas, None)?;
            dual.restore(&mut solutions, runner)?;
            let named = |&column: &usize| {
                dual.primal_column(column).or(self.problem.eligible.last().copied())
            };
            (solutions, unbounded.iter().filter_map(named).collect())
        } else {
            walk.smooth(&self.problem, lambdas, Some(start))?
        };
        let first_checked = if self.problem.smooth { 1 } else { solutions.len() };
        let end = (first_checked..=solutions.len()).find(|&length| is_done(&solutions[..length]));
        solutions.truncate(end.unwrap_or(usize::MAX));
        unbounded.extend(&self.base_unbounded);
        unbounded.sort_unstable();
        unbounded.dedup();
        Ok(Path { solutions, unbounded, exhausted: end.is_some() })
    }

    fn should_stop(&self, rule: StopRule, solutions: &[Solution]) -> bool {
        let [.., third, second, last] = solutions else { return false };
        let [third, second, explained] =
            [third, second, last].map(|solution| self.explained(solution));
        let gain = explained - second;
        solutions.len() >= rule.least_points
            && (explained > rule.most_explained
                || (gain < rule.least_gain && (rule.ends_rising_gains || gain <= second - third))
                || last.df(self.problem.intercept) > rule.most_slopes)
    }
}

struct Walk<'a> {
    tolerance: f64,
    loss: Loss,
    runner: &'a Runner<'a>,
}

/// A solver over `columns` that starts from a solution.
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
    /// Solves at knots and interpolates between them.
    fn smooth(
        &self,
        problem: &Problem,
        lambdas: &[f64],
        start: Option<&Solution>,
    ) -> Result<(Vec<Solution>, Vec<usize>)> {
        let mut solver = solver_from(problem, problem.eligible.clone(), start)?;
        let knots = smooth::knots(lambdas);
        let mut solved = Vec::with_capacity(knots.len());
        for lambda in knots.iter().map(|&knot| lambdas[knot]) {
            solver.predict(lambda, self.tolerance);
            let loss = solver.solve(lambda, self.tolerance, self.loss, self.runner)?;
            solver.remember(lambda);
            solved.push(solver.solution(lambda, loss));
        }
        if knots.len() == lambdas.len() {
            return Ok((solved, solver.unbounded));
        }
        let mut solutions = Vec::with_capacity(lambdas.len());
        for interval in 0..knots.len() - 1 {
            let (mut between, error) = smooth::interpolate(lambdas, &knots, &solved, interval);
            for guess in between.iter_mut().filter(|_| error > 3.0 * self.tolerance) {
                solver.theta.clone_from(&guess.theta);
                let loss = solver.solve(guess.lambda, self.tolerance, self.loss, self.runner)?;
                *guess = solver.solution(guess.lambda, loss);
            }
            solutions.push(solved[interval].clone());
            solutions.append(&mut between);
        }
        solutions.extend(solved.pop());
        Ok((solutions, solver.unbounded))
    }

    /// Solves at every lambda. With many columns, only those that the strong rule or a failed
    /// optimality check lets in are worked on.
    fn kinked(
        &self,
        problem: &Problem,
        lambdas: &[f64],
        start: &Solution,
        is_done: impl Fn(&[Solution]) -> bool,
    ) -> Result<(Vec<Solution>, Vec<usize>)> {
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

        let mut strides = Vec::new();
        let mut reached = start.lambda;
        for &lambda in lambdas {
            while STEEPEST_STRIDE * reached > lambda.max(1e-5 * start.lambda) {
                reached *= STEEPEST_STRIDE;
                strides.push((reached, false));
            }
            strides.push((lambda, true));
            reached = reached.min(lambda);
        }
        let mut solutions = Vec::with_capacity(lambdas.len());
        for (index, &(lambda, is_wanted)) in strides.iter().enumerate() {
            let tolerance = if is_wanted { self.tolerance } else { 1e-2 };
            solver.predict(lambda, tolerance);
            let mut loss = solver.solve(lambda, tolerance, self.loss, self.runner)?;
            if let Some(screen) = &mut screen {
                // One scan both checks this solution and applies the strong rule for the next.
                let next = strides.get(index + 1).map_or(lambda, |stride| stride.0);
                let strong = (2.0 * next - lambda).max(0.85 * next).min(lambda);
                loop {
                    solver.pass(Loss::Skipped);
                    let (entrants, largest) = screen.entrants(&solver.residuals, strong);
                    screen.take_back(&solver.prune(0.97 * strong));
                    solver.admit(&entrants)?;
                    if largest <= lambda {
                        break;
                    }
                    loss = solver.solve(lambda, tolerance, self.loss, self.runner)?;
                }
            }
            solver.remember(lambda);
            if is_wanted {
                solutions.push(solver.solution(lambda, loss));
                if is_done(&solutions) {
                    break;
                }
            }
        }
        Ok((solutions, solver.unbounded))
    }
}
