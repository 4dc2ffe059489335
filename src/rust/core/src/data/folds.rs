//! Splits a sample into training and held-out parts.

use std::borrow::Cow;

use super::deal::{Deck, members_in_fold};
use super::sample::Sample;
use super::units::{Observation, Record, Weights, count_members, distinct};
use super::{Counts, Data, Matching, Sets};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random::{self, Rng};
use crate::base::runner::Runner;
use crate::matrix::design::{Design, padded};

/// The most fold numbers that are reported, if there are several repeats: 40 MB.
const MAX_REPORTED: usize = 10_000_000;

#[derive(Clone, Debug)]
pub enum Folds {
    /// Events and non-events are each spread evenly. Clusters and matched sets stay whole.
    Stratified {
        count: usize,
        repeats: usize,
    },
    LeaveOneOut,
    /// A fold for each observation, from 0. It keeps that fold in a resample.
    Given(Vec<u32>),
}

/// One or several complete partitions of a sample.
pub struct Splits<'a> {
    pub sample: &'a Sample<'a>,
    records: Cow<'a, [Record]>,
    partition: Partition,
    pub repeats: usize,
    /// Per repeat.
    pub folds: usize,
}

enum Partition {
    /// The fold of each record.
    Given(Vec<u32>),
    Shuffled(Deck),
    /// Of records with several members, who go their own ways.
    Divided {
        seed: u64,
    },
    /// Every unit is a fold. The members of a record would give the same fit, so they share a split.
    LeaveOneOut,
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
    /// Its rows as matched sets, unless those are pairs.
    pub sets: Option<Sets>,
    /// Of matched data, in which not everyone has a row.
    pub matched_individuals: Option<f64>,
}

impl<'a> Splits<'a> {
    pub fn new(sample: &'a Sample, folds: &Folds, rng: &mut Rng) -> Result<Self> {
        let (count, repeats) = match folds {
            Folds::Given(ids) => return Self::given(sample, ids),
            Folds::Stratified { count, repeats } => (Some(*count), (*repeats).max(1)),
            Folds::LeaveOneOut => (None, 1),
        };
        let mut records = sample.records()?;
        sample.ensure_room_to_refit(&records)?;
        let units = count_members(&*records) as usize;
        let events = count_members(records.iter().filter(|record| record.is_event())) as usize;
        let is_grouped = sample.data.units.groups.is_some();
        if is_grouped && events < 2 {
            return Err(Error::TooFewGroupsForFolds);
        } else if !is_grouped && sample.is_whole() && events.min(units - events) < 2 {
            return Err(Error::TooFewForFolds);
        }
        let folds = count.map_or(units, |count| count.clamp(2, units.max(2)));
        let (partition, repeats) = match count {
            Some(_) if folds < units && units == records.len() => {
                (Partition::Shuffled(Deck::new(&records, folds, repeats, rng)), repeats)
            }
            Some(_) if folds < units => {
                (Partition::Divided { seed: rand::Rng::next_u64(rng) }, repeats)
            }
            _ => {
                if sample.data.units.weights == Weights::Counts && !is_grouped {
                    let mut alike = records.into_owned();
                    alike.iter_mut().for_each(|record| record.each.origin = 0);
                    records = distinct(alike).into();
                }
                (Partition::LeaveOneOut, 1)
            }
        };
        Ok(Self { sample, records, partition, repeats, folds })
    }

    fn given(sample: &'a Sample, ids: &[u32]) -> Result<Self> {
        let Data { observations, units, matching, .. } = sample.data;
        if ids.len() != observations.len() || !(2..=ids.len()).contains(&fold_count(ids)) {
            return Err(Error::Invalid(
                "`folds` must give each row a fold, and name at least two.",
            ));
        }
        if let Some(groups) = &units.groups {
            let is_whole = |group| all_equal(groups.members(group).map(|row| ids[row]));
            if !(0..groups.count()).all(is_whole) {
                return Err(Error::Invalid(
                    "`folds` must give all the rows of a cluster or matched set the same fold.",
                ));
            }
        }
        let records: Cow<[Record]> = if sample.is_whole() && units.groups.is_none() {
            observations.iter().copied().map(Record::single).collect()
        } else {
            sample.records()?
        };
        let mut ids = Vec::from_iter(records.iter().map(|record| ids[record.each.origin as usize]));
        // A resample may have lost a fold.
        let mut present = ids.clone();
        present.sort_unstable();
        present.dedup();
        ids.iter_mut().for_each(|id| *id = present.partition_point(|other| other < id) as u32);
        let is_in_one_fold = |weight: fn(&Observation) -> f64| {
            let units = records.iter().zip(&ids).filter(|(one, _)| weight(&one.each) > 0.0);
            all_equal(units.map(|(_, &fold)| fold))
        };
        if is_in_one_fold(|one| one.events)
            && (!matches!(matching, Matching::None)
                || is_in_one_fold(|one| one.trials - one.events))
        {
            return Err(Error::TooFewForFolds);
        }
        let partition = Partition::Given(ids);
        Ok(Self { sample, records, partition, repeats: 1, folds: present.len() })
    }

    /// The number of splits over all repeats.
    pub fn count(&self) -> usize {
        match self.partition {
            Partition::LeaveOneOut => self.records.len(),
            _ => self.folds.saturating_mul(self.repeats),
        }
    }

    /// The fold of each row of unweighted data, in as many of the first repeats as are reported.
    pub fn assignments(&self) -> Vec<Vec<u32>> {
        let Data { units, observations, .. } = self.sample.data;
        let has_every_row = match &units.groups {
            Some(groups) => {
                self.records.iter().map(|record| record.each.row as usize).eq(0..groups.count())
            }
            None => units.weights == Weights::Absent,
        };
        if !self.sample.is_whole() || !has_every_row {
            return Vec::new();
        }
        let assignment = |repeat| {
            let folds = match &self.partition {
                Partition::Given(ids) => ids.clone(),
                Partition::Shuffled(deck) => deck.assignment(repeat).to_vec(),
                _ => (0..self.folds as u32).collect(),
            };
            let Some(groups) = &units.groups else { return folds };
            groups.of_observation.iter().map(|&group| folds[group as usize]).collect()
        };
        (0..(MAX_REPORTED / observations.len()).clamp(1, self.repeats)).map(assignment).collect()
    }

    /// The training sample of a split, and what it is scored on.
    pub fn split(&self, index: usize) -> (Sample<'a>, Vec<Observation>) {
        let (repeat, fold) = (index / self.folds, index % self.folds);
        let whole_records = |ids: &[u32]| {
            let held = |(&id, one): (&u32, &Record)| u64::from(id == fold as u32) * one.members;
            self.part(ids.iter().zip(&*self.records).map(held))
        };
        match &self.partition {
            Partition::Given(ids) => whole_records(ids),
            Partition::Shuffled(deck) => whole_records(&deck.assignment(repeat)),
            Partition::Divided { seed } => {
                let seed = rand::Rng::next_u64(&mut random::stream(*seed, &[repeat as u64]));
                let held = members_in_fold(&self.records, self.folds as u64, fold as u64, seed);
                self.part(held.into_iter())
            }
            Partition::LeaveOneOut => {
                let (training, _) = self.part((0..).map(|record| (record == index).into()));
                let mut held_out = Vec::new();
                self.hold_out(self.records[index].total(), &mut held_out);
                (training, held_out)
            }
        }
    }

    /// Takes out so many members of each record.
    fn part(&self, held: impl Iterator<Item = u64>) -> (Sample<'a>, Vec<Observation>) {
        let (mut training, mut held_out) = (Vec::with_capacity(self.records.len()), Vec::new());
        for (&Record { each, members }, held) in self.records.iter().zip(held) {
            if held > 0 {
                self.hold_out(each.times(held as f64), &mut held_out);
            }
            if held < members {
                training.push(Record { each, members: members - held });
            }
        }
        (Sample::from_records(self.sample.data, training), held_out)
    }

    fn hold_out(&self, unit: Observation, held_out: &mut Vec<Observation>) {
        let Data { units, observations, .. } = self.sample.data;
        units.observations_of(unit, observations, |one| held_out.push(one));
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
            self.sample.ensure_room_to_refit(&self.records)?;
            let (training, held) = self.split(index);
            score(&training, &self.held_out(index, &training, held)?, runner)
        })
    }

    /// Per split of leave-one-out, the like units of which it leaves one out.
    pub fn left_out(&self) -> Option<&[Record]> {
        matches!(self.partition, Partition::LeaveOneOut).then_some(&self.records)
    }

    /// `training` and `held` are those of [`Self::split`].
    pub fn held_out(
        &self,
        split: usize,
        training: &Sample,
        mut held: Vec<Observation>,
    ) -> Result<HeldOut> {
        let data = self.sample.data;
        held.sort_by_key(|one| one.row);
        let mut rows: Vec<usize> = Vec::with_capacity(held.len());
        for one in &mut held {
            if rows.last() != Some(&(one.row as usize)) {
                rows.push(one.row as usize);
            }
            one.row = rows.len() as u32 - 1;
        }
        let whole_cost = data.design.product_cost(&data.design.all_columns());
        ensure_memory(whole_cost.div_ceil(data.design.rows()) * rows.len())?;
        let mut offset: Vec<f64> = rows.iter().map(|&row| data.offset[row]).collect();
        offset.resize(padded(rows.len()), 0.0);
        let copies = self.left_out().map_or(1.0, |records| records[split].members as f64);
        let individuals = || copies * (self.sample.individuals() - training.individuals());
        Ok(HeldOut {
            split,
            sets: if let Matching::Sets(sets) = &data.matching {
                Some(sets.select(&rows))
            } else {
                None
            },
            matched_individuals: (!data.units.sets.is_empty()).then(individuals),
            design: data.design.select_rows(&rows),
            counts: Counts::tally(offset.len(), held),
            offset,
            rows,
        })
    }
}

fn fold_count(ids: &[u32]) -> usize {
    ids.iter().max().map_or(0, |&last| last as usize + 1)
}

fn all_equal(mut ids: impl Iterator<Item = u32>) -> bool {
    ids.next().is_none_or(|first| ids.all(|id| id == first))
}
