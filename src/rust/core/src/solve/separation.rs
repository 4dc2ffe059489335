//! Decides whether the likelihood keeps rising along some direction, and which.
//!
//! A diverging fit shows which rows certainly overlap. A separating direction must leave those
//! unchanged, so the linear programme runs only over their null space and the remaining rows.

use std::borrow::Cow;

use microlp::{ComparisonOp, OptimizationDirection, Problem, Variable};

use crate::base::error::{Error, Result, ensure_memory};
use crate::base::runner::Runner;
use crate::likelihood::{Comparisons, SATURATED};
use crate::matrix::linalg::{add_scaled, dot, largest_size};
use crate::solve::basis::{FullRankModel, Reduction, orthogonal_to};
use crate::solve::newton::Point;

/// Products of columns and directions are of order 1, so anything below this is rounding.
const ROUNDING: f64 = 1e-8;

/// More rows per round mean fewer rounds, but a slower programme in each.
const ROWS_ADDED_PER_ROUND: usize = 100;

/// The programme moves a row by 1 or not at all, so a move beyond this is not its solver's error.
const MOVED: f64 = 1e-4;

/// A heading that moves every row ten times as far needs no programme.
const PLAINLY_MOVED: f64 = 1e-3;

/// A coefficient's effects are scaled to at most 1, so a rise below this is the solver's error.
const UNBOUNDED: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Separation {
    /// Whether every row is predicted perfectly.
    pub complete: bool,
    /// On the original scale. Along it the linear predictor of each separated row moves towards its
    /// outcome by at least 1, and that of other rows stays. It is 0 for the finite coefficients.
    pub direction: Vec<f64>,
    cone: Cone,
}

/// The directions along which no row's fit gets worse.
#[derive(Clone, Debug)]
struct Cone {
    /// Directions in `theta` that leave the overlapping rows unchanged.
    axes: Vec<Vec<f64>>,
    /// For each other row, how each axis moves it towards its outcome.
    margins: Vec<Vec<f64>>,
}

#[derive(Clone, Copy)]
enum Aim<'a> {
    /// Move as many rows as possible by at least 1.
    MostRows,
    /// Maximise this linear function within the unit box.
    Along(&'a [f64]),
}

impl Separation {
    /// `point` is where a fit was found to be diverging.
    pub fn find(model: &FullRankModel, point: &Point, runner: &Runner) -> Result<Option<Self>> {
        let eta = model.objective().linear_predictor(&point.theta);
        let compared = model.likelihood.comparisons(&model.design, eta)?;
        let Comparisons { log_odds, sides, .. } = &compared;
        let is_saturated = |&row: &usize| sides[row].unwrap_or(0.0) * log_odds[row] > SATURATED;
        let mut rows: Vec<usize> = (0..sides.len()).filter(is_saturated).collect();
        // Rows that no direction moves overlap after all, and narrow the directions of the rest.
        let (cone, amounts, least) = loop {
            let (mut cone, reached) = Cone::new(model, &compared, &rows, &point.theta, runner)?;
            let movable = rows
                .iter()
                .copied()
                .zip(cone.margins)
                .filter(|(_, margin)| largest_size(margin) > 0.0);
            (rows, cone.margins) = movable.unzip();
            // The fit's own heading usually separates every row, which proves it at once.
            let proves = cone.margins.iter().all(|margin| dot(margin, &reached) > PLAINLY_MOVED);
            let amounts = if proves { reached } else { cone.optimise(Aim::MostRows, runner)? };
            let moves: Vec<f64> = cone.margins.iter().map(|margin| dot(margin, &amounts)).collect();
            rows = rows
                .iter()
                .zip(&moves)
                .filter(|(_, moved)| **moved > MOVED)
                .map(|(&row, _)| row)
                .collect();
            if rows.is_empty() {
                return Ok(None);
            } else if rows.len() == moves.len() {
                break (cone, amounts, moves.into_iter().fold(f64::INFINITY, f64::min));
            }
        };

        let mut heading = vec![0.0; point.theta.len()];
        cone.axes
            .iter()
            .zip(&amounts)
            .for_each(|(axis, amount)| add_scaled(&mut heading, amount / least, axis));
        let component = |column: usize| {
            let normal = model.normal(column);
            if cone.effects(&normal).is_none() {
                return 0.0;
            }
            // A coefficient that is not determined stays marked even if this heading leaves it alone.
            Some(dot(&normal, &heading)).filter(|&value| value != 0.0).unwrap_or(f64::MIN_POSITIVE)
        };
        Ok(Some(Self {
            complete: rows.len() == sides.iter().flatten().count(),
            direction: (0..model.basis.nrows()).map(component).collect(),
            cone,
        }))
    }

    /// Whether `normal . theta` can grow without limit at no cost in likelihood.
    pub fn is_unbounded(&self, normal: &[f64], runner: &Runner) -> Result<bool> {
        let Some(effects) = self.cone.effects(normal) else { return Ok(false) };
        Ok(dot(&effects, &self.cone.optimise(Aim::Along(&effects), runner)?) > UNBOUNDED)
    }
}

impl Cone {
    /// For the `rows` that may be separated. Also returns how far `theta` lies along each axis.
    fn new(
        model: &FullRankModel,
        Comparisons { design, sides, .. }: &Comparisons,
        rows: &[usize],
        theta: &[f64],
        runner: &Runner,
    ) -> Result<(Self, Vec<f64>)> {
        let mut overlapping = Vec::from_iter(sides.iter().map(|side| f64::from(side.is_some())));
        rows.iter().for_each(|&row| overlapping[row] = 0.0);
        let null_space = Reduction::new(Cow::Borrowed(&**design), &overlapping, runner)?.null_space;
        let null_space = orthogonal_to(null_space, &model.bounded_normals(), runner)?;
        ensure_memory(null_space.len() * (overlapping.len() + rows.len()))?;
        let (reached, axes): (Vec<f64>, Vec<Vec<f64>>) =
            null_space.into_iter().map(|axis| (theta[axis.column], axis.direction)).unzip();
        let moves: Vec<Vec<f64>> = axes.iter().map(|axis| design.product(axis)).collect();
        let cleaned = |value: f64| if value.abs() > ROUNDING { value } else { 0.0 };
        let margin = |&row: &usize| {
            Vec::from_iter(
                moves.iter().map(|moved| cleaned(sides[row].unwrap_or(0.0) * moved[row])),
            )
        };
        Ok((Self { axes, margins: rows.iter().map(margin).collect() }, reached))
    }

    /// How each axis moves `normal . theta`, relative to the largest; `None` if none does.
    fn effects(&self, normal: &[f64]) -> Option<Vec<f64>> {
        let effects: Vec<f64> = self.axes.iter().map(|axis| dot(axis, normal)).collect();
        let largest = largest_size(&effects);
        (largest > ROUNDING * largest_size(normal))
            .then(|| effects.iter().map(|effect| effect / largest).collect())
    }

    /// Solves with few rows and adds those that the solution fails, until it fails none.
    fn optimise(&self, aim: Aim, runner: &Runner) -> Result<Vec<f64>> {
        let needed = if matches!(aim, Aim::MostRows) { 0.5 } else { -1e-9 };
        let mut included = vec![false; self.margins.len()];
        loop {
            runner.check()?;
            let amounts = self.solve(aim, &included)?;
            let outside = (0..included.len()).filter(|&row| !included[row]);
            let mut failed: Vec<(f64, usize)> =
                outside.map(|row| (dot(&self.margins[row], &amounts), row)).collect();
            failed.retain(|&(margin, _)| margin < needed);
            if failed.is_empty() {
                return Ok(amounts);
            }
            failed.sort_by(|a, b| a.0.total_cmp(&b.0));
            failed.iter().take(ROWS_ADDED_PER_ROUND).for_each(|&(_, row)| included[row] = true);
        }
    }

    fn solve(&self, aim: Aim, included: &[bool]) -> Result<Vec<f64>> {
        let mut problem = Problem::new(OptimizationDirection::Maximize);
        let amount = |axis: usize| match aim {
            Aim::MostRows => problem.add_var(0.0, (f64::NEG_INFINITY, f64::INFINITY)),
            Aim::Along(effects) => problem.add_var(effects[axis], (-1.0, 1.0)),
        };
        let amounts: Vec<Variable> = (0..self.axes.len()).map(amount).collect();
        for (margin, _) in self.margins.iter().zip(included).filter(|(_, included)| **included) {
            let mut terms: Vec<(Variable, f64)> =
                amounts.iter().copied().zip(margin.iter().copied()).collect();
            terms.retain(|term| term.1 != 0.0);
            if matches!(aim, Aim::MostRows) {
                terms.push((problem.add_var(1.0, (0.0, 1.0)), -1.0));
            }
            problem.add_constraint(&terms, ComparisonOp::Ge, 0.0);
        }
        let solution = problem
            .solve()
            .ok()
            .and_then(|outcome| outcome.into_solution().ok())
            .ok_or(Error::NotConverged)?;
        Ok(amounts.iter().map(|&amount| solution.var_value(amount)).collect())
    }
}
