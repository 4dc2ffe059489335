//! Chooses the lambdas and walks down them.

use super::Solution;
use super::dual::Dual;
use super::point::PointSolver;
use super::problem::{Penalty, Problem};
use super::walk::Walk;
use crate::error::{Error, Result, ensure_memory};
use crate::fit::intercept::best_shift;
use crate::logistic::{self, Loss};
use crate::runner::Runner;
use crate::sample::Sample;

/// The alpha that sets the top of a ridge grid, whose true top is infinite.
const LEAST_ALPHA: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accuracy {
    /// Enough to compare held-out losses; the training loss is not computed.
    Predictions,
    Path,
    Exact,
}

impl Accuracy {
    /// In log odds over a column's range.
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Predictions => 4e-4,
            Self::Path => 1.2e-5,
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
        let walk = Walk {
            tolerance: accuracy.tolerance(),
            leaps: accuracy == Accuracy::Predictions,
            loss,
            runner,
        };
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
