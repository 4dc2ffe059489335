//! Elastic-net paths and their cross-validation under glmnet's conventions.

mod score;
mod validate;

use std::collections::{HashMap, HashSet};

pub use score::mean_measures;
pub use validate::{Alignment, PathValidation, Validated};

use crate::base::error::Result;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::solve::path::{Accuracy, Axis, Grid, Path, PathFitter, Penalty, Solution};

/// The lambda at which an automatic path's first point is solved, whatever its label.
const HUGE_LAMBDA: f64 = 9.9e35;

#[derive(Clone, Debug)]
pub struct Glmnet {
    pub penalty: Penalty,
    pub grid: Grid,
    pub accuracy: Accuracy,
    /// The path ends before more slopes than this have ever been other than 0.
    pub most_entered: usize,
    /// Active sets of up to this many slopes are refitted without a penalty.
    pub most_relaxed: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct GlmnetFit {
    pub path: Path,
    /// Whether `most_entered` ended the path.
    pub overflowed: bool,
    /// Each refit carries the lambda of its active set.
    pub relaxed: Option<Path>,
    pub null_loss: f64,
    pub saturated_loss: f64,
}

impl Glmnet {
    pub fn fit(&self, sample: &Sample, runner: &Runner) -> Result<GlmnetFit> {
        let mut fitter = PathFitter::new(sample, &self.penalty, runner)?;
        if let Some(top) = self.ridge_top(sample, runner)? {
            fitter.base.lambda = top;
        }
        let mut path = fitter.path(&self.grid, self.accuracy, runner)?;
        let is_automatic = matches!(self.grid, Grid::Automatic { .. });
        if is_automatic {
            let first = &mut path.solutions[0];
            *first = Solution { lambda: first.lambda, ..self.at_huge_lambda(first, &fitter.base) };
        }
        let overflow = self.overflow(&path.solutions, sample);
        path.solutions.truncate(overflow.map_or(usize::MAX, |position| position.max(1)));
        // glmnet extrapolates the first label from the next two.
        if is_automatic && path.solutions.len() < 3 {
            path.solutions[0].lambda = HUGE_LAMBDA;
        }
        let relax = |most: usize| self.relax(&path.solutions, most, sample, runner);
        Ok(GlmnetFit {
            relaxed: self.most_relaxed.map(relax).transpose()?,
            path,
            overflowed: overflow.is_some(),
            null_loss: fitter.null_loss,
            saturated_loss: fitter.saturated_loss(),
        })
    }

    /// A ridge sequence starts from the scores of a fit that leaves out the unpenalised predictors.
    fn ridge_top(&self, sample: &Sample, runner: &Runner) -> Result<Option<f64>> {
        let applies = |factors: &&Vec<f64>| self.penalty.alpha == 0.0 && factors.contains(&0.0);
        let Some(factors) = self.penalty.factors.as_ref().filter(applies) else { return Ok(None) };
        let without: Vec<f64> = factors
            .iter()
            .map(|&factor| if factor == 0.0 { f64::INFINITY } else { factor })
            .collect();
        let penalty = Penalty { factors: Some(without), ..self.penalty.clone() };
        let rescaling = self.penalty.mean_factor() / penalty.mean_factor();
        Ok(Some(rescaling * PathFitter::new(sample, &penalty, runner)?.base.lambda))
    }

    /// Ridge slopes fall as 1 / lambda, so they become tiny but still count as degrees of freedom.
    fn at_huge_lambda(&self, top: &Solution, base: &Solution) -> Solution {
        if self.penalty.alpha > 0.0 {
            return base.clone();
        }
        let free: HashMap<&usize, &f64> = base.columns.iter().zip(&base.theta).collect();
        let shrink = |(column, theta): (&usize, &f64)| {
            free.get(column).map_or(theta * top.lambda / HUGE_LAMBDA, |&&value| value)
        };
        let theta = top.columns.iter().zip(&top.theta).map(shrink).collect();
        Solution { theta, loss: base.loss, ..top.clone() }
    }

    fn overflow(&self, solutions: &[Solution], sample: &Sample) -> Option<usize> {
        if self.most_entered >= predictors(sample) {
            return None;
        }
        let mut entered = HashSet::new();
        solutions.iter().position(|solution| {
            entered.extend(active_predictors(solution, sample));
            entered.len() > self.most_entered
        })
    }

    fn relax(
        &self,
        solutions: &[Solution],
        most: usize,
        sample: &Sample,
        runner: &Runner,
    ) -> Result<Path> {
        let mut refits: HashMap<Vec<usize>, Solution> = HashMap::new();
        let mut path = Path {
            solutions: Vec::new(),
            unbounded: Vec::new(),
            exhausted: false,
            axis: Axis::Linear,
        };
        for solution in solutions {
            let active = active_predictors(solution, sample);
            if active.len() > most {
                continue;
            }
            if !refits.contains_key(&active) {
                let mut factors = vec![f64::INFINITY; predictors(sample)];
                active.iter().for_each(|&predictor| factors[predictor] = 0.0);
                let penalty = Penalty { factors: Some(factors), ..self.penalty.clone() };
                let fitter = PathFitter::new(sample, &penalty, runner)?;
                path.unbounded.extend(fitter.base_unbounded);
                refits.insert(active.clone(), fitter.base);
            }
            path.solutions.push(Solution { lambda: solution.lambda, ..refits[&active].clone() });
        }
        path.unbounded.sort_unstable();
        path.unbounded.dedup();
        Ok(path)
    }
}

/// The positions above and below `at` on a path that has points, each with its weight: linear in
/// lambda between points, and constant beyond the ends.
pub fn neighbours<T>(path: &[T], lambda: impl Fn(&T) -> f64, at: f64) -> [(usize, f64); 2] {
    let next = path.partition_point(|point| lambda(point) > at);
    let (above, below) = (next.saturating_sub(1), next.min(path.len() - 1));
    let (top, bottom) = (lambda(&path[above]), lambda(&path[below]));
    let weight = if above == below { 0.0 } else { (at - bottom) / (top - bottom) };
    [(above, weight), (below, 1.0 - weight)]
}

fn predictors(sample: &Sample) -> usize {
    sample.data.design.width() - usize::from(sample.data.intercept)
}

/// In increasing order, counted without the intercept.
fn active_predictors(solution: &Solution, sample: &Sample) -> Vec<usize> {
    let first = usize::from(sample.data.intercept);
    let non_zero = solution.columns.iter().zip(&solution.theta).filter(|(_, theta)| **theta != 0.0);
    let mut active: Vec<usize> =
        non_zero.filter_map(|(column, _)| column.checked_sub(first)).collect();
    active.sort_unstable();
    active
}
