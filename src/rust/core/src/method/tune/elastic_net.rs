//! Chooses lambda by cross-validation.

use super::held_out::scorable;
use super::{Curve, FoldScores, Rule};
use crate::base::error::{Error, Result};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::data::folds::{Folds, HeldOut, Splits};
use crate::data::sample::Sample;
use crate::likelihood::logistic::logit;
use crate::likelihood::measure::Measure;
use crate::solve::path::{
    Accuracy, FINEST_DEFAULT_STEP, Grid, Guide, Knots, Path, PathFitter, Penalty, Solution,
    StopRule,
};

/// An automatic grid grows by this many lambdas at a time while its last one is the best.
const EXTENSION: usize = 50;

/// The estimated error allowed in one fold's interpolated mean loss, as a share of the null model's.
const INTERPOLATION_TOLERANCE: f64 = 1e-4;

/// Stands in for infinite log odds. Every measure that scores it is level long before.
const CERTAINTY: f64 = 25.0;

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
    /// Whether an automatic grid grows past a best lambda at its end.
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
        let is_single = matches!(&self.grid, Grid::Given(lambdas) if lambdas.len() == 1);
        let mut path = fitter.path(
            &self.grid,
            if is_single { Accuracy::Exact } else { Accuracy::Path },
            runner,
        )?;
        let (mut curve, mut assignments, mut chosen) = (None, Vec::new(), path.solutions.len() - 1);
        if let Some(tuning) = &self.tuning {
            let splits = Splits::new(sample, &tuning.folds, rng)?;
            let validate =
                |path: &Path| self.validate(path, tuning.measure, sample, &splits, runner);
            let mut whole = validate(&path)?;
            // The stop rule ends this, since the fit cannot go on improving.
            loop {
                let is_on_edge =
                    whole.choose(Rule::Best) + 1 == path.solutions.len() && !path.exhausted;
                let (Grid::Automatic { .. }, [.., before, last], true) =
                    (&self.grid, &path.solutions[..], self.extend && is_on_edge)
                else {
                    break;
                };
                let step = (before.lambda / last.lambda).ln().max(FINEST_DEFAULT_STEP);
                let lambdas: Vec<f64> =
                    (1..=EXTENSION).map(|k| last.lambda * (-step * k as f64).exp()).collect();
                let mut further = fitter.solve(
                    &lambdas,
                    Some(StopRule::DEFAULT),
                    last,
                    Accuracy::Path,
                    runner,
                )?;
                whole.append(validate(&further)?);
                path.solutions.append(&mut further.solutions);
                path.exhausted = further.exhausted;
            }
            (chosen, assignments, curve) =
                (whole.choose(tuning.rule), splits.assignments(), Some(whole));
        }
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

    /// Where the held-out loss is smooth in lambda, it is computed at knots and interpolated.
    fn validate(
        &self,
        path: &Path,
        measure: Measure,
        sample: &Sample,
        splits: &Splits,
        runner: &Runner,
    ) -> Result<Curve> {
        let lambdas = path.lambdas();
        let is_smooth = self.penalty.is_plain_ridge()
            && matches!(measure, Measure::Deviance | Measure::CappedDeviance | Measure::Brier);
        let knots = Knots::new(&lambdas, path.axis, Accuracy::Predictions.tolerance())
            .filter(|_| is_smooth);
        let guided = knots.map(|knots| {
            let solutions = knots.positions.iter().map(|&at| path.solutions[at].clone()).collect();
            (knots, Grid::Guided(Guide { axis: path.axis, solutions }))
        });
        let every = Grid::Given(lambdas.clone());
        let (events, trials) = (sample.counts.total_events(), sample.counts.total_trials());
        let pooled = Counts { events: vec![events / trials], trials: vec![1.0] };
        let allowed =
            INTERPOLATION_TOLERANCE * measure.total(&mut [logit(events / trials)], &pooled);
        let scores = splits.score(runner, |training, held_out, runner| {
            let fitter = match PathFitter::new(training, &self.penalty, runner) {
                Err(Error::NoEvents | Error::OnlyEvents) => {
                    return Ok(one_class_scores(training, held_out, measure, lambdas.len()));
                }
                fitter => fitter?,
            };
            let mut eta = Vec::new();
            let separated = (!fitter.base_unbounded.is_empty()).then(|| {
                predict(held_out, &[(&fitter.base, 1.0)], &mut eta);
                &eta[..]
            });
            let counts = scorable(held_out, &training.counts, measure, separated);
            let trials = counts.total_trials();
            let solve = |grid| fitter.path(grid, Accuracy::Predictions, runner);
            let mut score = |solution: &Solution, must_be_smooth: bool| {
                predict(held_out, &[(solution, 1.0)], &mut eta);
                let is_usable = !must_be_smooth || measure.is_smooth_at(&eta, &counts);
                is_usable.then(|| measure.total(&mut eta, &counts))
            };
            if let Some((knots, grid)) = &guided {
                let at_knots: Option<Vec<f64>> =
                    solve(grid)?.solutions.iter().map(|one| score(one, true)).collect();
                let trusted = |(total, error)| (error < allowed * trials).then_some(total);
                if let Some(totals) =
                    at_knots.and_then(|all| knots.fill(&all).map(trusted).collect())
                {
                    return Ok(FoldScores { trials, totals });
                }
            }
            let totals =
                solve(&every)?.solutions.iter().filter_map(|one| score(one, false)).collect();
            Ok(FoldScores { trials, totals })
        })?;
        Curve::new(measure, &scores, splits.folds)
    }
}

/// A training part with one class predicts that class at every lambda. The deviance of that is
/// infinite, so it is not scored.
fn one_class_scores(
    training: &Sample,
    held_out: &HeldOut,
    measure: Measure,
    count: usize,
) -> FoldScores {
    let mut eta = Vec::new();
    predict(held_out, &[(&certain(training), 1.0)], &mut eta);
    let total = if measure == Measure::Deviance {
        f64::NAN
    } else {
        measure.total(&mut eta, &held_out.counts)
    };
    FoldScores { trials: held_out.counts.total_trials(), totals: vec![total; count] }
}

/// The fit to a training part with one class.
pub fn certain(training: &Sample) -> Solution {
    let eta = if training.counts.total_events() > 0.0 { CERTAINTY } else { -CERTAINTY };
    let columns = Vec::from_iter(training.data.intercept.then_some(0));
    Solution { lambda: 0.0, theta: vec![eta; columns.len()], columns: columns.into(), loss: 0.0 }
}

/// The held-out linear predictor of a weighted sum of solutions.
pub fn predict(held_out: &HeldOut, blend: &[(&Solution, f64)], eta: &mut Vec<f64>) {
    eta.clone_from(&held_out.offset);
    for &(solution, weight) in blend {
        if weight == 1.0 {
            held_out.design.add_product(&solution.columns, &solution.theta, eta);
        } else {
            let theta: Vec<f64> = solution.theta.iter().map(|theta| weight * theta).collect();
            held_out.design.add_product(&solution.columns, &theta, eta);
        }
    }
}
