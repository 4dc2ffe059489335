//! What a row stands for, and so what resampling draws.

use crate::base::error::{Error, Result, ensure_memory};

/// Doubles hold whole numbers exactly only up to 9e15.
const MAX_INDIVIDUALS: u64 = 1_000_000_000_000_000;

/// Up to this many individuals, or this many per row, dealing them out one by one is cheap. Which
/// folds a seed gives depends on both, and stored fits rely on that.
const LISTED_IN_ALL: u64 = 100_000;
const LISTED_PER_ROW: u64 = 4;

/// Events and trials on one design row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Observation {
    pub row: u32,
    pub events: f64,
    pub trials: f64,
}

impl Observation {
    pub fn is_event(&self) -> bool {
        self.events > 0.0
    }

    pub fn times(self, factor: f64) -> Self {
        Self { row: self.row, events: factor * self.events, trials: factor * self.trials }
    }
}

/// Units that are alike. Each is drawn, or held out, whole and on its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub each: Observation,
    pub members: u64,
}

impl Record {
    pub fn single(each: Observation) -> Self {
        Self { each, members: 1 }
    }

    pub fn is_event(&self) -> bool {
        self.each.is_event()
    }

    pub fn total(&self) -> Observation {
        self.each.times(self.members as f64)
    }
}

pub fn count_members<'a>(records: impl IntoIterator<Item = &'a Record>) -> u64 {
    records.into_iter().map(|record| record.members).sum()
}

/// The same units, with one record for each kind.
pub fn distinct(mut records: Vec<Record>) -> Vec<Record> {
    records.sort_unstable_by_key(|Record { each, .. }| {
        (each.row, each.events.to_bits(), each.trials.to_bits())
    });
    records.dedup_by(|next, kept| {
        let is_alike = next.each == kept.each;
        kept.members += if is_alike { next.members } else { 0 };
        is_alike
    });
    records
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weights {
    /// No row is more than one individual.
    Absent,
    /// A row stands for as many individuals as it has trials.
    Counts,
    /// A row's events are one unit and its non-events another, whatever they weigh.
    Sampling,
}

/// How a data set's rows make up independent units.
#[derive(Clone, Debug)]
pub struct Units {
    pub weights: Weights,
}

impl Units {
    /// Weights are counts if all the events and trials are whole.
    pub fn of(observations: &[Observation]) -> Self {
        let all = |holds: fn(f64) -> bool| {
            observations.iter().all(|one| holds(one.events) && holds(one.trials))
        };
        let weights = if all(|count| count * (1.0 - count) == 0.0) {
            Weights::Absent
        } else if all(|count| (count - count.round()).abs() < 1e-9) && !all(|count| count < 0.5) {
            Weights::Counts
        } else {
            Weights::Sampling
        };
        Self { weights }
    }

    /// The units of `observations`, each holding only events or only non-events.
    pub fn records(&self, observations: &[Observation]) -> Result<Vec<Record>> {
        let total: f64 = observations.iter().map(|one| one.trials).sum();
        if self.weights == Weights::Counts && total > MAX_INDIVIDUALS as f64 {
            return Err(Error::TooManyToResample { limit: MAX_INDIVIDUALS });
        }
        let is_listed =
            total <= LISTED_IN_ALL.max(LISTED_PER_ROW * observations.len() as u64) as f64;
        let is_single = is_listed && self.weights != Weights::Sampling;
        let most = if is_single { total.round() as usize } else { 2 * observations.len() };
        ensure_memory(most * size_of::<Record>() / 8)?;
        let mut records = Vec::with_capacity(most);
        for &Observation { row, events, trials } in observations {
            for (weight, outcome) in [(events, 1.0), (trials - events, 0.0)] {
                let each = Observation { row, events: outcome, trials: 1.0 };
                let members = (weight + 0.5) as u64;
                if self.weights == Weights::Sampling {
                    records.extend((weight > 0.0).then(|| Record::single(each.times(weight))));
                } else if is_listed {
                    records.extend(std::iter::repeat_n(Record::single(each), members as usize));
                } else if members > 0 {
                    records.push(Record { each, members });
                }
            }
        }
        Ok(records)
    }
}
