//! Splits a sample into training and held-out parts.

use rand::seq::SliceRandom;

use crate::base::error::{Error, Result};
use crate::base::random::Rng;
use crate::base::runner::Runner;
use crate::data::Counts;
use crate::data::Unit;
use crate::data::sample::Sample;
use crate::matrix::design::{Design, padded};

#[derive(Clone, Debug)]
pub enum Folds {
    /// Events and non-events are each spread evenly.
    Stratified {
        count: usize,
        repeats: usize,
    },
    LeaveOneOut,
    /// A fold for each observation, from 0. A resample, whose observations are not those, is
    /// stratified into as many folds.
    Given(Vec<u32>),
}

/// One or several complete partitions of a sample.
pub struct Splits<'a> {
    sample: &'a Sample<'a>,
    units: Vec<Unit>,
    /// Per repeat, the fold of each unit.
    pub assignments: Vec<Vec<u32>>,
    /// Per repeat.
    pub folds: usize,
}

/// The rows that a fold holds out, as a small design of their own.
pub struct HeldOut {
    /// The index of the split.
    pub split: usize,
    /// Rows of the whole design, increasing.
    pub rows: Vec<usize>,
    pub design: Design,
    pub counts: Counts,
    pub offset: Vec<f64>,
}

impl<'a> Splits<'a> {
    pub fn new(sample: &'a Sample, folds: &Folds, rng: &mut Rng) -> Result<Self> {
        let fold_count = |ids: &[u32]| ids.iter().max().map_or(0, |&last| last as usize + 1);
        if let Folds::Given(ids) = folds
            && sample.is_whole()
        {
            let units = sample.data.observations.clone();
            if ids.len() != units.len() || !(2..=units.len()).contains(&fold_count(ids)) {
                return Err(Error::Invalid(
                    "`folds` must give each row a fold, and name at least two.",
                ));
            }
            let is_in_one_fold = |weight: fn(&Unit) -> f64| {
                let mut folds = units
                    .iter()
                    .zip(ids)
                    .filter(|(unit, _)| weight(unit) > 0.0)
                    .map(|(_, fold)| fold);
                folds.next().is_none_or(|first| folds.all(|fold| fold == first))
            };
            if is_in_one_fold(|unit| unit.events)
                && is_in_one_fold(|unit| unit.trials - unit.events)
            {
                return Err(Error::TooFewForFolds);
            }
            return Ok(Self {
                sample,
                units,
                assignments: vec![ids.clone()],
                folds: fold_count(ids),
            });
        }
        let units = sample.units()?.into_owned();
        let (mut events, mut others): (Vec<usize>, Vec<usize>) =
            (0..units.len()).partition(|&k| units[k].is_event());
        if sample.is_whole() && events.len().min(others.len()) < 2 {
            return Err(Error::TooFewForFolds);
        }
        let (count, repeats) = match folds {
            Folds::Stratified { count, repeats } => {
                ((*count).clamp(2, units.len().max(2)), (*repeats).max(1))
            }
            Folds::Given(ids) => (fold_count(ids).clamp(2, units.len().max(2)), 1),
            Folds::LeaveOneOut => {
                let assignments = vec![(0..units.len() as u32).collect()];
                return Ok(Self { sample, folds: units.len(), units, assignments });
            }
        };
        let mut deal = || {
            events.shuffle(rng);
            others.shuffle(rng);
            let mut assignment = vec![0; units.len()];
            for (&unit, fold) in events.iter().chain(&others).zip((0..count as u32).cycle()) {
                assignment[unit] = fold;
            }
            assignment
        };
        let assignments = (0..repeats).map(|_| deal()).collect();
        Ok(Self { sample, units, assignments, folds: count })
    }

    /// The number of splits over all repeats.
    pub fn count(&self) -> usize {
        self.folds * self.assignments.len()
    }

    /// The training sample of a split, and the units that it holds out.
    pub fn split(&self, index: usize) -> (Sample<'a>, Vec<Unit>) {
        let (assignment, fold) =
            (&self.assignments[index / self.folds], (index % self.folds) as u32);
        let (mut training, mut held_out) = (self.units.clone(), vec![0; self.units.len()]);
        // Without branches, which a random assignment would defeat.
        let (mut kept, mut held) = (0, 0);
        for (index, (&unit, &assigned)) in self.units.iter().zip(assignment).enumerate() {
            (training[kept], held_out[held]) = (unit, index as u32);
            kept += usize::from(assigned != fold);
            held += usize::from(assigned == fold);
        }
        training.truncate(kept);
        let held_out = held_out[..held].iter().map(|&index| self.units[index as usize]).collect();
        (Sample::from_units(self.sample.data, training), held_out)
    }

    /// Runs `score` on the training and held-out parts of every split, in parallel.
    pub fn score<T: Send>(
        &self,
        runner: &Runner,
        score: impl Fn(&Sample, &HeldOut, &Runner) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let design = &self.sample.data.design;
        let cost =
            100 * (design.product_cost(&design.all_columns()) + design.width().pow(2).min(1 << 20));
        runner.map(self.count(), cost, |index, runner| {
            let (training, units) = self.split(index);
            score(&training, &self.held_out(index, units), runner)
        })
    }

    fn held_out(&self, split: usize, mut units: Vec<Unit>) -> HeldOut {
        let data = self.sample.data;
        units.sort_by_key(|unit| unit.row);
        let mut rows: Vec<usize> = Vec::with_capacity(units.len());
        for unit in &mut units {
            if rows.last() != Some(&(unit.row as usize)) {
                rows.push(unit.row as usize);
            }
            unit.row = rows.len() as u32 - 1;
        }
        let mut offset: Vec<f64> = rows.iter().map(|&row| data.offset[row]).collect();
        offset.resize(padded(rows.len()), 0.0);
        HeldOut {
            split,
            design: data.design.select_rows(&rows),
            counts: Counts::tally(offset.len(), units),
            offset,
            rows,
        }
    }
}
