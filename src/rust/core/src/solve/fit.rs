//! The maximum of a likelihood and its prior, with the FLIC and FLAC corrections.

use super::basis::FullRankModel;
use super::intercept::best_shift;
use super::newton::{Constraints, Goal, Iterate, Maximum, Newton, Status};
use super::restarts::Restarts;
use super::separation::Separation;
use crate::base::error::{Error, Result};
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::penalty::Prior;

/// With this many rows per coefficient, Jeffreys' prior hardly steers until the maximum is near.
const AMPLE_ROWS: usize = 50;

/// Ways to undo the pull of Firth's penalty on predicted risks, which is towards 1/2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Correction {
    None,
    /// Re-estimate the intercept without a penalty.
    Flic,
    /// Refit on the augmented data, giving the pseudo-observations their own intercept.
    Flac,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LikelihoodMethod {
    pub prior: Prior,
    pub correction: Correction,
    /// Design columns whose coefficients have given values.
    pub held: Vec<(usize, f64)>,
}

impl LikelihoodMethod {
    pub const ML: Self = Self::new(Prior::Flat);
    pub const FIRTH: Self = Self::new(Prior::Jeffreys { tau: 0.5 });

    pub const fn new(prior: Prior) -> Self {
        Self { prior, correction: Correction::None, held: Vec::new() }
    }

    /// The model of all columns. `start` may hold its coefficients.
    pub fn fit<'a>(
        &self,
        sample: &'a Sample,
        start: Option<&[f64]>,
        runner: &Runner,
    ) -> Result<LikelihoodFit<'a>> {
        let observations = sample.observations().max(sample.counts.total_trials() as usize);
        let coefficients = sample.data.design.width();
        if coefficients - self.prior.proper_columns().len() > observations {
            return Err(Error::TooFewObservations { observations, coefficients });
        }
        if !self.prior.keeps_maximum_finite() {
            sample.require_both_outcomes()?;
        }
        let model = FullRankModel::full(sample, &self.prior, runner)?.hold(&self.held);
        LikelihoodFit::new(model, start, runner)?.corrected(self.correction, runner)
    }
}

/// A maximised likelihood, with all that tests and limits need.
#[derive(Clone)]
pub struct LikelihoodFit<'a> {
    /// For FLAC, the augmented data without a prior.
    pub model: FullRankModel<'a>,
    /// Highest first.
    pub maxima: Vec<Maximum>,
    pub separation: Option<Separation>,
    /// FLIC's change to the intercept.
    pub intercept_shift: Option<f64>,
    /// Whether maxima, restricted ones too, are sought from many starts. Steps of a selection are not.
    pub thorough: bool,
}

impl<'a> LikelihoodFit<'a> {
    /// `start` holds coefficients on the original scale, from a similar fit.
    pub fn new(model: FullRankModel<'a>, start: Option<&[f64]>, runner: &Runner) -> Result<Self> {
        Self::maximise(model, start, Goal::Position, runner)?.examined(runner)
    }

    pub fn corrected(mut self, correction: Correction, runner: &Runner) -> Result<Self> {
        let Some(tau) = self.model.prior.tau().filter(|_| correction != Correction::None) else {
            return Ok(self);
        };
        if !(self.model.intercept && self.model.is_free(0)) {
            return Err(Error::Invalid(
                "`correction` needs a model with an intercept to estimate.",
            ));
        }
        let counts = self.model.likelihood.counts();
        counts.require_both_outcomes()?;
        if correction == Correction::Flic {
            self.intercept_shift = Some(best_shift(&self.linear_predictor(), counts)?.amount);
            return Ok(self);
        }
        let objective = self.model.objective();
        let iterate = objective.differentiate(objective.at(self.theta()), None);
        let leverages = iterate.variances.iter().zip(&iterate.point.rows.weights);
        let pseudo_events: Vec<f64> =
            leverages.map(|(variance, weight)| tau * variance * weight).collect();
        Self::new(self.model.with_pseudo_rows(&pseudo_events)?, Some(&self.coefficients()), runner)
    }

    /// The maximum alone: separation is not examined.
    pub fn maximise(
        model: FullRankModel<'a>,
        start: Option<&[f64]>,
        goal: Goal,
        runner: &Runner,
    ) -> Result<Self> {
        Self::search(model, start, goal, None, runner)
    }

    /// Another `model` of the same rows, accurately enough for tests.
    pub fn nearby(&self, model: FullRankModel<'a>, start: &[f64], runner: &Runner) -> Result<Self> {
        let explored = (self.maxima.len() == 1).then_some(&self.best().last);
        Self::search(model, Some(start), Goal::Value, explored, runner)
    }

    fn search(
        model: FullRankModel<'a>,
        start: Option<&[f64]>,
        goal: Goal,
        explored: Option<&Iterate>,
        runner: &Runner,
    ) -> Result<Self> {
        let constraints = &model.held_constraints();
        let newton = Newton { objective: model.objective(), constraints, goal };
        let from = |mut theta: Vec<f64>| {
            constraints.project(&mut theta, <[f64]>::to_vec);
            newton.maximise(newton.objective.at(theta), runner)
        };
        let first = match start.map(|start| from(model.theta(start))).transpose()? {
            Some(maximum) if maximum.status != Status::Failed => maximum,
            _ => from(cold_start(&model, runner)?)?,
        };
        let thorough = goal != Goal::Value;
        let restarts = Restarts { continuous: &model.continuous, thorough, explored };
        let maxima = newton.all_maxima(first, restarts, runner)?;
        if maxima[0].status == Status::Failed {
            return Err(Error::NotConverged);
        }
        Ok(Self { model, maxima, separation: None, intercept_shift: None, thorough })
    }

    /// With any separation found. An extreme but finite estimate looks like separation until the
    /// iteration is continued.
    pub fn examined(mut self, runner: &Runner) -> Result<Self> {
        if self.best().status != Status::Diverging || self.separation.is_some() {
            return Ok(self);
        }
        self.separation = Separation::find(&self.model, &self.best().last.point, runner)?;
        if self.separation.is_none() {
            let (objective, constraints) = (self.model.objective(), &self.model.held_constraints());
            let newton = Newton { objective, constraints, goal: Goal::FinitePosition };
            self.maxima[0] = newton.maximise(objective.at(self.best().theta.clone()), runner)?;
        }
        if self.best().status == Status::Failed { Err(Error::NotConverged) } else { Ok(self) }
    }

    /// Whether Firth's pseudo-events shape the estimate, through the prior or as FLAC's rows.
    pub fn has_pseudo_events(&self) -> bool {
        self.model.prior.tau().is_some() || self.model.design.width() > self.model.columns.len()
    }

    pub fn is_penalised(&self) -> bool {
        self.has_pseudo_events() || self.model.prior != Prior::Flat
    }

    /// Whether separation leaves a column's coefficient without a finite estimate.
    pub fn is_infinite(&self, column: usize) -> bool {
        self.separation.as_ref().is_some_and(|separation| separation.direction[column] != 0.0)
    }

    /// For fits under constraints.
    pub fn restarts(&self) -> Restarts<'_> {
        let explored = (!self.thorough).then_some(&self.best().last);
        Restarts { continuous: &self.model.continuous, thorough: self.thorough, explored }
    }

    pub fn best(&self) -> &Maximum {
        &self.maxima[0]
    }

    /// The rough cost of a refit from a nearby start, for [`Runner::map`].
    pub fn refit_cost(&self) -> usize {
        let design = &self.model.design;
        20 * design.gram_cost(&design.all_columns()) + design.width().pow(3)
    }

    /// With FLIC's intercept.
    pub fn theta(&self) -> Vec<f64> {
        let mut theta = self.best().theta.clone();
        if let Some(shift) = self.intercept_shift {
            theta[0] += shift;
        }
        theta
    }

    /// On the original scale, 0 where aliased. Under separation some are large stand-ins for infinity.
    pub fn coefficients(&self) -> Vec<f64> {
        self.model.coefficients(&self.theta())
    }

    pub fn linear_predictor(&self) -> Vec<f64> {
        self.model.objective().linear_predictor(&self.theta())
    }

    /// The maximised (penalised) log-likelihood.
    pub fn value(&self) -> f64 {
        self.model.original_value(self.best().value)
    }
}

/// Leverages cost more than the rest of a step, so the first steps do without them.
fn cold_start(model: &FullRankModel, runner: &Runner) -> Result<Vec<f64>> {
    let theta = model.null_theta();
    if model.prior.tau().is_none() || model.design.rows() < AMPLE_ROWS * theta.len() {
        return Ok(theta);
    }
    let objective = model.objective().without_prior();
    let newton = Newton { objective, constraints: &Constraints::default(), goal: Goal::Vicinity };
    Ok(newton.maximise(objective.at(theta), runner)?.theta)
}
