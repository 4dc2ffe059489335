//! Chooses lambda by cross-validation.

use super::validator::Validator;
pub use super::validator::{certain, predict};
use super::{Curve, Rule};
use crate::base::error::Result;
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::folds::{Folds, Splits};
use crate::data::sample::Sample;
use crate::likelihood::measure::Measure;
use crate::solve::path::{
    Accuracy, FINEST_DEFAULT_STEP, Grid, Path, PathFitter, Penalty, StopRule,
};

/// An automatic grid grows by this many lambdas at a time while its last one is the best.
const EXTENSION: usize = 50;

/// The cost of a lasso grows with its slopes. So it is first validated up to this many, and then
/// up to so many times as many, until the curve has turned.
const FIRST_STAGE: usize = 300;
const STAGE_GROWTH: usize = 2;

#[derive(Clone, Debug)]
pub struct Tuning {
    pub folds: Folds,
    pub measure: Measure,
    pub rule: Rule,
}

#[derive(Clone, Debug)]
pub struct ElasticNet {
    pub penalty: Penalty,
    pub grid: Grid,
    /// Without it the fit is that at the last lambda.
    pub tuning: Option<Tuning>,
    /// Whether an automatic grid grows past a best lambda at its end, and ends well after one.
    pub extend: bool,
}

#[derive(Clone, Debug)]
pub struct TunedPath {
    pub path: Path,
    pub null_loss: f64,
    pub saturated_loss: f64,
    pub curve: Option<Curve>,
    /// See [`Splits::assignments`].
    pub assignments: Vec<Vec<u32>>,
    /// The position of the fit on the path, where it is solved exactly.
    pub chosen: usize,
}

impl ElasticNet {
    pub fn fit(&self, sample: &Sample, rng: &mut Rng, runner: &Runner) -> Result<TunedPath> {
        let fitter = PathFitter::new(sample, &self.penalty, runner)?;
        let is_single = self.tuning.is_none()
            && matches!(&self.grid, Grid::Given(lambdas) if lambdas.len() == 1);
        let (mut curve, mut assignments) = (None, Vec::new());
        let (mut path, chosen) = if let Some(tuning) = &self.tuning {
            let splits = Splits::new(sample, &tuning.folds, rng)?;
            let (path, found) = self.search(&fitter, tuning, sample, &splits, runner)?;
            let chosen = found.choose(tuning.rule);
            (curve, assignments) = (Some(found), splits.assignments());
            (path, chosen)
        } else {
            let accuracy = if is_single { Accuracy::Exact } else { Accuracy::Path };
            let path = fitter.path(&self.grid, accuracy, runner)?;
            let last = path.solutions.len() - 1;
            (path, last)
        };
        if !is_single {
            let rough = &path.solutions[chosen];
            path.solutions[chosen] = fitter
                .solve(&[rough.lambda], None, rough, Accuracy::Exact, runner)?
                .solutions
                .remove(0);
        }
        Ok(TunedPath {
            path,
            null_loss: fitter.null_loss,
            saturated_loss: fitter.saturated_loss(),
            curve,
            assignments,
            chosen,
        })
    }

    /// The path with its curve. An adaptive path goes in stages, until the curve has its optimum
    /// inside or the fit stops improving.
    fn search(
        &self,
        fitter: &PathFitter,
        tuning: &Tuning,
        sample: &Sample,
        splits: &Splits,
        runner: &Runner,
    ) -> Result<(Path, Curve)> {
        let validator = Validator { penalty: &self.penalty, tuning, sample, splits };
        let (&Grid::Automatic { count, ratio, stop: Some(stop) }, true) = (&self.grid, self.extend)
        else {
            let path = fitter.path(&self.grid, Accuracy::Path, runner)?;
            let curve = validator.curve(&path, &mut Vec::new(), runner)?;
            return Ok((path, curve));
        };
        // Only a smooth measure turns clearly, and only a lasso's cost grows with its slopes.
        let may_end_early = self.penalty.alpha > 0.0 && tuning.measure.is_smooth();
        let rule = |slopes: usize| {
            let most = (STAGE_GROWTH * slopes).max(FIRST_STAGE);
            StopRule { most_slopes: if may_end_early { most } else { usize::MAX }, ..stop }
        };
        let mut grid = fitter.lambdas(&self.grid)?.into_owned();
        let first = Grid::Automatic { count, ratio, stop: Some(rule(0)) };
        let (mut path, mut starts) = (fitter.path(&first, Accuracy::Path, runner)?, Vec::new());
        let mut curve = validator.curve(&path, &mut starts, runner)?;
        while let [.., before, last] = &path.solutions[..]
            && !path.exhausted
        {
            let done = path.solutions.len();
            if done < grid.len() && curve.has_turned() {
                break;
            } else if done == grid.len() {
                if curve.choose(Rule::Best) + 1 < done {
                    break;
                }
                let step = (before.lambda / last.lambda).ln().max(FINEST_DEFAULT_STEP);
                grid.extend((1..=EXTENSION).map(|k| last.lambda * (-step * k as f64).exp()));
            }
            let rule = Some(rule(last.df(sample.data.intercept)));
            let mut further = fitter.solve(&grid[done..], rule, last, Accuracy::Path, runner)?;
            curve.append(validator.curve(&further, &mut starts, runner)?);
            path.solutions.append(&mut further.solutions);
            path.exhausted = further.exhausted;
        }
        Ok((path, curve))
    }
}
