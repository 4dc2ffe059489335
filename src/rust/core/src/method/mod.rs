//! From a strategy and a sample to coefficients: the one entry for users, resampling and simulation.

mod candidate;
mod earlier_tests;
pub mod heuristic;
pub mod select;
pub mod tune;

use self::heuristic::{Fallback, Shrunk};
use crate::base::error::Result;
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::sample::Sample;
use crate::method::select::{Direction, Selection, Step, Stepwise};
use crate::method::tune::boost::{Boost, TunedBoost};
use crate::method::tune::elastic_net::{ElasticNet, TunedPath};
use crate::solve::fit::{Correction, LikelihoodFit, LikelihoodMethod};
use crate::solve::separation::Separation;

#[derive(Clone, Debug)]
pub enum Method {
    Likelihood(LikelihoodMethod),
    /// The tests use the likelihood's penalty; its correction applies to the final model.
    Stepwise(LikelihoodMethod, Stepwise),
    Heuristic(Fallback),
    ElasticNet(ElasticNet),
    Boost(Boost),
}

#[derive(Clone, Debug)]
pub struct Fit {
    /// One per design column, on the original scale. Always finite: 0 where aliased or not
    /// selected, and under separation large enough to predict as the limit does.
    pub coefficients: Vec<f64>,
    pub details: Details,
}

#[derive(Clone, Debug)]
pub enum Details {
    Likelihood(Estimate),
    Stepwise { estimate: Estimate, included: Vec<bool>, steps: Vec<Step> },
    Heuristic { ml: Estimate, shrunk: Shrunk },
    ElasticNet(TunedPath),
    Boost(TunedBoost),
}

/// What a maximised likelihood has to say besides its coefficients.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The design columns that were in the model and not aliased.
    pub columns: Vec<usize>,
    pub separation: Option<Separation>,
    /// The maximised objective at each local maximum found, highest first.
    pub maxima: Vec<f64>,
    pub iterations: usize,
}

impl From<&LikelihoodFit<'_>> for Estimate {
    fn from(fit: &LikelihoodFit) -> Self {
        Self {
            columns: fit.model.columns.clone(),
            separation: fit.separation.clone(),
            maxima: fit
                .maxima
                .iter()
                .map(|maximum| fit.model.original_value(maximum.value))
                .collect(),
            iterations: fit.best().iterations,
        }
    }
}

impl Fit {
    pub fn estimate(&self) -> Option<&Estimate> {
        match &self.details {
            Details::Likelihood(estimate)
            | Details::Stepwise { estimate, .. }
            | Details::Heuristic { ml: estimate, .. } => Some(estimate),
            Details::ElasticNet(_) | Details::Boost(_) => None,
        }
    }

    /// Whether some coefficients stand in for infinite ones.
    pub fn is_separated(&self) -> bool {
        match &self.details {
            Details::ElasticNet(tuned) => !tuned.path.unbounded.is_empty(),
            Details::Boost(tuned) => !tuned.unbounded.is_empty(),
            _ => self.estimate().is_some_and(|estimate| estimate.separation.is_some()),
        }
    }
}

pub fn fit(method: &Method, sample: &Sample, rng: &mut Rng, runner: &Runner) -> Result<Fit> {
    Fitter::new(sample).fit(method, rng, runner)
}

/// Fits several methods to one sample, sharing the work that they have in common. Backward
/// eliminations share most when the larger threshold comes first.
pub struct Fitter<'a> {
    sample: &'a Sample<'a>,
    full_models: Vec<(LikelihoodMethod, LikelihoodFit<'a>)>,
    eliminations: Vec<(&'a LikelihoodMethod, &'a Stepwise, Selection<'a>)>,
}

impl<'a> Fitter<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        Self { sample, full_models: Vec::new(), eliminations: Vec::new() }
    }

    pub fn fit(&mut self, method: &'a Method, rng: &mut Rng, runner: &Runner) -> Result<Fit> {
        let sample = self.sample;
        let (coefficients, details) = match method {
            Method::Likelihood(likelihood) => {
                let full = self.full_model(likelihood, runner)?;
                let corrected = (likelihood.correction != Correction::None)
                    .then(|| full.clone().corrected(likelihood.correction, runner));
                let corrected = corrected.transpose()?;
                let fit = corrected.as_ref().unwrap_or(full);
                (fit.coefficients(), Details::Likelihood(fit.into()))
            }
            Method::Stepwise(likelihood, stepwise) => {
                let selection = self.select(likelihood, stepwise, runner)?;
                let fit = selection.finish(likelihood.correction, runner)?;
                let (included, steps) = (selection.included.clone(), selection.steps.clone());
                (fit.coefficients(), Details::Stepwise { estimate: (&fit).into(), included, steps })
            }
            Method::Heuristic(fallback) => {
                let ml = self.full_model(&LikelihoodMethod::ML, runner)?;
                let shrunk = heuristic::shrink(ml, sample, *fallback, runner)?;
                (shrunk.coefficients.clone(), Details::Heuristic { ml: ml.into(), shrunk })
            }
            Method::ElasticNet(net) => {
                let tuned = net.fit(sample, rng, runner)?;
                (tuned.coefficients(sample.data), Details::ElasticNet(tuned))
            }
            Method::Boost(boost) => {
                let tuned = boost.fit(sample, rng, runner)?;
                (tuned.path.at(tuned.chosen, sample.data.design.width()), Details::Boost(tuned))
            }
        };
        Ok(Fit { coefficients, details })
    }

    /// Without its correction.
    pub fn full_model(
        &mut self,
        method: &LikelihoodMethod,
        runner: &Runner,
    ) -> Result<&LikelihoodFit<'a>> {
        let method = LikelihoodMethod { correction: Correction::None, ..method.clone() };
        let known = self.full_models.iter().position(|(known, _)| *known == method);
        if known.is_none() {
            let fit = method.fit(self.sample, None, runner)?;
            self.full_models.push((method, fit));
        }
        Ok(&self.full_models[known.unwrap_or(self.full_models.len() - 1)].1)
    }

    fn select(
        &mut self,
        method: &'a LikelihoodMethod,
        rules: &'a Stepwise,
        runner: &Runner,
    ) -> Result<&Selection<'a>> {
        let passes_through =
            |(earlier_method, earlier, _): &(&LikelihoodMethod, &Stepwise, Selection)| {
                rules.direction == Direction::Backward
                    && *earlier_method == method
                    && earlier.threshold >= rules.threshold
                    && **earlier == Stepwise { threshold: earlier.threshold, ..rules.clone() }
            };
        let mut selection =
            match (self.eliminations.iter().position(passes_through), rules.direction) {
                (Some(earlier), _) => self.eliminations.swap_remove(earlier).2,
                (None, Direction::Backward) => Selection::from_full(
                    self.sample,
                    &rules.terms,
                    self.full_model(method, runner)?.clone(),
                ),
                (None, Direction::Forward) => {
                    Selection::from_fixed(self.sample, &rules.terms, &method.prior, runner)?
                }
            };
        selection.run(rules, runner)?;
        self.eliminations.push((method, rules, selection));
        Ok(&self.eliminations[self.eliminations.len() - 1].2)
    }
}
