//! Runs more trials at one sample size.

use rand::RngExt;

use super::criterion::Target;
use super::estimate::{DataSetResult, Trial};
use super::strata::Allocation;
use crate::base::error::Result;
use crate::base::random::stream;
use crate::matrix::linalg::add_scaled;
use crate::study::prediction::{Controls, Strategy};

/// Data sets given to the stand-in for each that gets the slow fit. It is about fifteen times faster.
const DRAWN_PER_FIT: usize = 6;

#[derive(Clone, Copy)]
pub(super) enum FittedModel {
    Planned,
    StandIn,
}

/// `simulate(model, size, replicates)` fits that model to the data sets of those numbers.
pub(super) struct Source<F> {
    pub simulate: F,
    /// The planned one. If it is tuned, it has a stand-in.
    pub strategy: Strategy,
}

impl<F: FnMut(FittedModel, usize, &[usize]) -> Result<Vec<DataSetResult>>> Source<F> {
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
        if !self.strategy.is_tuned() {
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
