//! Runs more trials at one sample size.

use rand::RngExt;

use super::criterion::Target;
use super::estimate::{DataSetResult, Trial};
use super::strata::Allocation;
use crate::base::error::Result;
use crate::base::random::stream;
use crate::matrix::linalg::add_scaled;
use crate::study::prediction::{Controls, Scenario, Strategy};

/// Data sets given to the stand-in for each that gets the slow fit. It is about fifteen times faster.
const DRAWN_PER_FIT: usize = 6;

/// See [`Strategy::effort`].
const CONTROLS_EFFORT: f64 = 4.0;

/// In nanoseconds: validating a model, and sorting each of the rows that it is validated on.
const VALIDATION_EFFORT: f64 = 3e4;
const SORTING_EFFORT: f64 = 50.0;

/// Setting up a fit costs as much as this many rows.
const OVERHEAD_ROWS: f64 = 200.0;

#[derive(Clone, Copy)]
pub(super) enum FittedModel {
    Planned,
    StandIn,
}

/// Roughly the seconds of one thread that a data set takes.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    fixed: f64,
    per_row: f64,
}

impl Cost {
    pub fn new(scenario: &Scenario, strategy: &Strategy) -> Self {
        let predictors = scenario.population.slopes.len() as f64;
        let per_row = (predictors + 4.0) * (strategy.effort(predictors) + CONTROLS_EFFORT);
        let validation =
            VALIDATION_EFFORT + scenario.validation_rows() as f64 * (SORTING_EFFORT + predictors);
        Self { fixed: 1e-9 * (OVERHEAD_ROWS * per_row + validation), per_row: 1e-9 * per_row }
    }

    pub fn at(self, size: f64) -> f64 {
        self.fixed + self.per_row * size
    }
}

/// `simulate(model, size, replicates)` fits that model to the data sets of those numbers.
pub(super) struct Source<F> {
    pub simulate: F,
    pub cost: Cost,
    /// The cost of the stand-in, which only a tuned strategy has.
    pub stand_in: Option<Cost>,
    pub is_like_ml: bool,
}

impl<F: FnMut(FittedModel, usize, &[usize]) -> Result<Vec<DataSetResult>>> Source<F> {
    pub fn seconds_per_trial(&self, size: f64) -> f64 {
        self.cost.at(size) + DRAWN_PER_FIT as f64 * self.stand_in.unwrap_or_default().at(size)
    }

    /// About `count` trials, of data sets numbered from `first` on. They serve any target, and this
    /// one best. `similar` holds earlier trials at sizes near this one.
    pub fn run<'a>(
        &mut self,
        target: Target,
        size: usize,
        first: usize,
        count: usize,
        similar: impl Iterator<Item = &'a [Trial]>,
    ) -> Result<Vec<Trial>> {
        let numbers = |count: usize| Vec::from_iter(first..first + count);
        if self.stand_in.is_none() {
            let outcomes = (self.simulate)(FittedModel::Planned, size, &numbers(count))?;
            return Ok(outcomes.into_iter().map(Trial::alone).collect());
        }
        let drawn = numbers(count * DRAWN_PER_FIT);
        let stand_ins = (self.simulate)(FittedModel::StandIn, size, &drawn)?;
        let mut screened: Vec<(usize, DataSetResult)> = drawn.into_iter().zip(stand_ins).collect();
        let key = |(_, outcome): &(usize, DataSetResult)| target.key(outcome.performance);
        screened.sort_by(|left, right| key(left).total_cmp(&key(right)));
        let strata = Allocation::new(target, similar).cut(screened.len(), count);
        let mut rng = stream(size as u64, &[first as u64]);
        let (chosen, stand_ins): (Vec<usize>, Vec<DataSetResult>) =
            strata.iter().map(|stratum| screened[rng.random_range(stratum.clone())]).unzip();
        let outcomes = (self.simulate)(FittedModel::Planned, size, &chosen)?;
        let trial = |((outcome, stand_in), stratum): (
            (DataSetResult, DataSetResult),
            std::ops::Range<usize>,
        )| {
            let (members, mut pooled_controls) = (&screened[stratum], Controls::default());
            members
                .iter()
                .for_each(|(_, member)| add_scaled(&mut pooled_controls, 1.0, &member.controls));
            Trial {
                outcome,
                stand_in: stand_in.performance,
                weight: members.len() as f64,
                pooled_controls,
            }
        };
        Ok(outcomes.into_iter().zip(stand_ins).zip(strata).map(trial).collect())
    }
}
