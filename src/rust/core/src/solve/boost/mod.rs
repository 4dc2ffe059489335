//! Component-wise likelihood-based boosting (Tutz and Binder).
//!
//! Each step refreshes the unpenalised part, tries one penalised Newton step for every candidate,
//! and keeps the one that leaves the least deviance.

mod choose;
mod running;
mod trace;

use self::choose::Proposal;
use self::running::Running;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::likelihood::logistic::{self, Loss};
use crate::matrix::design::Design;
use crate::matrix::linalg::{Cholesky, add_scaled};
use crate::penalty::Prior;
use crate::solve::basis::FullRankModel;
use crate::solve::fit::LikelihoodFit;

/// Keeps an unpenalised column that separates a training part from growing without end. It
/// shrinks with weights that sum to less than one event.
const GUARD_PENALTY: f64 = 1e-9;

/// The units in which candidates are penalised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standardize {
    /// 0/1 columns as they are; others centred and divided by two standard deviations.
    NonBinary,
    /// All centred and divided by their standard deviation.
    All,
    None,
}

/// The candidates `scale * (column - centre)`.
#[derive(Clone, Default)]
struct Candidates {
    columns: Vec<usize>,
    centres: Vec<f64>,
    scales: Vec<f64>,
    /// Whether each holds only 0 and 1, so that its `running` moments can be kept.
    are_binary: Vec<bool>,
    /// Empty unless that saves time.
    running: Vec<Option<Running>>,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The change to the unpenalised coefficients.
    refresh: Vec<f64>,
    taken: Proposal,
}

/// A linear predictor with its derivatives.
#[derive(Clone)]
struct State {
    eta: Vec<f64>,
    residuals: Vec<f64>,
    weights: Vec<f64>,
}

impl State {
    fn update(&mut self, sample: &Sample, wanted: Loss) -> f64 {
        self.residuals.copy_from_slice(&self.eta);
        logistic::derivatives(
            sample.counts.outcomes(),
            &mut self.residuals,
            &mut self.weights,
            wanted,
        )
    }
}

/// A path that can be lengthened.
#[derive(Clone)]
pub struct Booster<'a> {
    sample: &'a Sample<'a>,
    /// The estimable unpenalised columns, intercept first.
    pub free: Vec<usize>,
    /// Their coefficients before the first step, in the design's coordinates.
    start: Vec<f64>,
    candidates: Candidates,
    pub penalty: f64,
    guard: f64,
    state: State,
    pub steps: Vec<Step>,
    /// Minus the log-likelihood after each step, from step 0.
    pub losses: Vec<f64>,
    /// Unpenalised columns that separate the outcome; their coefficients are stand-ins.
    pub unbounded: Vec<usize>,
}

impl<'a> Booster<'a> {
    /// Step 0, with a penalty that halves the most promising first step. `unpenalized` lists design columns.
    pub fn new(
        sample: &'a Sample,
        unpenalized: &[usize],
        standardize: Standardize,
        runner: &Runner,
    ) -> Result<Self> {
        let (data, rows) = (sample.data, sample.data.design.rows());
        if !data.intercept {
            return Err(Error::Invalid("Boosting needs a model with an intercept."));
        }
        sample.counts.require_both_outcomes()?;
        let mut is_free = vec![false; data.design.width()];
        unpenalized.iter().chain(&[0]).for_each(|&column| is_free[column] = true);
        let free: Vec<usize> = (0..is_free.len()).filter(|&column| is_free[column]).collect();
        let base = LikelihoodFit::new(
            FullRankModel::new(sample, &free, &Prior::Flat, runner)?,
            None,
            runner,
        )?;
        let theta = data.to_design_scale(&base.coefficients());

        let total = sample.counts.total_trials();
        let bessel = if total > 1.0 { (total / (total - 1.0)).sqrt() } else { 1.0 };
        let mut candidates = Candidates::default();
        for (column, spread) in sample
            .spreads()
            .into_iter()
            .enumerate()
            .filter(|(j, spread)| !is_free[*j] && spread.sd > 0.0)
        {
            let scaling = data.scalings[column];
            let (centre, scale) = match (standardize, scaling.binary) {
                (Standardize::All, _) => (spread.mean, (bessel * spread.sd).recip()),
                (Standardize::NonBinary, false) => {
                    (spread.mean, (2.0 * bessel * spread.sd).recip())
                }
                _ => (-scaling.centre * scaling.factor, scaling.factor.recip()),
            };
            candidates.columns.push(column);
            candidates.centres.push(centre);
            candidates.scales.push(scale);
            candidates.are_binary.push(scaling.binary && scaling.centre == 0.0 && centre == 0.0);
        }
        let binary = candidates.columns.iter().zip(&candidates.are_binary).filter(|one| *one.1);
        if data.design.prefers_rows_for(&Vec::from_iter(binary.map(|one| *one.0))) {
            candidates.running = vec![None; candidates.columns.len()];
        }
        let mut state = State {
            eta: base.linear_predictor(),
            residuals: vec![0.0; rows],
            weights: vec![0.0; rows],
        };
        let losses = vec![state.update(sample, Loss::Wanted)];
        let moments = data.design.moments(
            &candidates.columns,
            &candidates.centres,
            &state.residuals,
            &state.weights,
        );
        let promise = |k: usize| moments[k].cross.powi(2) / moments[k].squares;
        let strongest = (0..moments.len()).max_by(|&a, &b| promise(a).total_cmp(&promise(b)));
        let directions =
            base.separation.iter().flat_map(|separation| separation.direction.iter().enumerate());
        Ok(Self {
            sample,
            start: base.model.columns.iter().map(|&column| theta[column]).collect(),
            unbounded: directions
                .filter(|(_, direction)| **direction != 0.0)
                .map(|(column, _)| column)
                .collect(),
            free: base.model.columns,
            penalty: strongest.map_or(1.0, |k| moments[k].squares * candidates.scales[k].powi(2)),
            guard: GUARD_PENALTY * sample.counts.rarer_total().min(1.0),
            candidates,
            state,
            steps: Vec::new(),
            losses,
        })
    }

    /// Goes on to `steps` steps in all; without candidates there are none.
    pub fn run_to(&mut self, steps: usize, runner: &Runner) -> Result<()> {
        let design = &self.sample.data.design;
        while self.steps.len() < steps && !self.candidates.columns.is_empty() {
            runner.check()?;
            let mut refresh = design.cross(&self.free, &self.state.residuals);
            guarded_factor(design.gram(&self.free, &self.state.weights), self.guard)
                .solve(&mut refresh);
            design.add_product(&self.free, &refresh, &mut self.state.eta);
            self.state.update(self.sample, Loss::Skipped);
            self.candidates.follow_refresh(&refresh);
            let taken = self.best_proposal();
            let before = (!self.candidates.running.is_empty()).then(|| self.state.clone());
            self.candidates.add_to(design, taken, &mut self.state.eta);
            self.losses.push(self.state.update(self.sample, Loss::Wanted));
            if let Some(before) = before {
                self.candidates.follow_step(design, &before, &self.state);
            }
            self.steps.push(Step { refresh, taken });
        }
        Ok(())
    }

    /// Whether the last step gained more deviance than `df_cost` for each degree of freedom that it
    /// can have added. That is known without the trace, which costs as much as the path.
    pub fn clearly_improves(&self, df_cost: f64) -> bool {
        matches!((&self.losses[..], self.steps.last()), ([.., before, last], Some(step))
            if 2.0 * (before - last) > df_cost * step.taken.share)
    }

    /// Calls `visit` with the linear predictor of other rows at every step from 0.
    pub fn replay(&self, design: &Design, offset: &[f64], mut visit: impl FnMut(&[f64])) {
        let mut eta = offset.to_vec();
        design.add_product(&self.free, &self.start, &mut eta);
        visit(&eta);
        for step in &self.steps {
            design.add_product(&self.free, &step.refresh, &mut eta);
            self.candidates.add_to(design, step.taken, &mut eta);
            visit(&eta);
        }
    }

    pub fn coefficient_path(&self) -> CoefficientPath {
        let scalings = &self.sample.data.scalings;
        let on_original_scale = |theta: &[f64]| {
            let mut free: Vec<f64> = theta
                .iter()
                .zip(&self.free)
                .map(|(theta, &j)| theta * scalings[j].factor)
                .collect();
            free[0] -= free
                .iter()
                .zip(&self.free)
                .map(|(slope, &j)| slope * scalings[j].centre)
                .sum::<f64>();
            free
        };
        let mut free = on_original_scale(&self.start);
        let mut path = CoefficientPath {
            free_columns: self.free.clone(),
            free: vec![free.clone()],
            updates: Vec::new(),
        };
        for step in &self.steps {
            let column = self.candidates.columns[step.taken.candidate];
            let change = step.taken.amount * scalings[column].factor;
            add_scaled(&mut free, 1.0, &on_original_scale(&step.refresh));
            free[0] -= step.taken.amount * self.candidates.centres[step.taken.candidate]
                + change * scalings[column].centre;
            path.free.push(free.clone());
            path.updates.push(Update { column, change });
        }
        path
    }
}

impl Candidates {
    fn add_to(&self, design: &Design, step: Proposal, eta: &mut [f64]) {
        let Proposal { candidate, amount, .. } = step;
        design.add_product(
            &[0, self.columns[candidate]],
            &[-amount * self.centres[candidate], amount],
            eta,
        );
    }
}

fn guarded_factor(mut gram: faer::Mat<f64>, guard: f64) -> Cholesky {
    (0..gram.nrows()).for_each(|j| gram[(j, j)] += guard);
    Cholesky::new(&gram)
}

#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub column: usize,
    pub change: f64,
}

/// Every step's coefficients, on the original scale.
#[derive(Clone, Debug)]
pub struct CoefficientPath {
    pub free_columns: Vec<usize>,
    /// The unpenalised coefficients at each step from 0.
    pub free: Vec<Vec<f64>>,
    /// From step 1.
    pub updates: Vec<Update>,
}

impl CoefficientPath {
    pub fn at(&self, step: usize, width: usize) -> Vec<f64> {
        let mut coefficients = vec![0.0; width];
        self.free_columns
            .iter()
            .zip(&self.free[step])
            .for_each(|(&column, &value)| coefficients[column] = value);
        self.updates[..step].iter().for_each(|update| coefficients[update.column] += update.change);
        coefficients
    }
}
