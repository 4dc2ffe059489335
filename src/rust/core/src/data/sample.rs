//! A sample is a vector of counts over the rows of one design, so resampling copies no predictors.

use std::borrow::Cow;

use faer::Mat;

use super::units::{Observation, Record, count_members};
use super::{Counts, Data, Matching, WORKING_VECTORS, draws};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random::Rng;
use crate::matrix::design::Moments;
use crate::matrix::linalg::DEPENDENT_SHARE;

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub mean: f64,
    /// 0 for a column that is constant in the sample.
    pub sd: f64,
    /// The sum of squares about 0.
    pub squares: f64,
}

#[derive(Clone)]
pub struct Sample<'a> {
    pub data: &'a Data,
    pub counts: Cow<'a, Counts>,
    /// `None` for the whole data, whose units are listed only if it is resampled.
    records: Option<Vec<Record>>,
}

impl Data {
    /// All the observations.
    pub fn sample(&self) -> Sample<'_> {
        Sample { data: self, counts: Cow::Borrowed(&self.counts), records: None }
    }
}

impl<'a> Sample<'a> {
    pub(super) fn from_records(data: &'a Data, records: Vec<Record>) -> Self {
        let mut counts = Counts::tally(data.design.rows(), []);
        for record in &records {
            data.units.observations_of(record.total(), &data.observations, |one| counts.add(one));
        }
        Self { data, counts: Cow::Owned(counts), records: Some(records) }
    }

    pub fn is_whole(&self) -> bool {
        self.records.is_none()
    }

    /// How many observations it has, or for a resample of individuals how many of those.
    pub fn observations(&self) -> usize {
        match &self.records {
            Some(records) if self.data.units.groups.is_none() => count_members(records) as usize,
            _ => self.data.observations.len(),
        }
    }

    /// Visits its rows, each with the weight that it has here.
    pub fn for_each_observation(&self, mut visit: impl FnMut(Observation)) {
        let Data { units, observations, .. } = self.data;
        match &self.records {
            Some(records) => records
                .iter()
                .for_each(|record| units.observations_of(record.total(), observations, &mut visit)),
            None => observations.iter().copied().for_each(visit),
        }
    }

    /// The total weight, in matched data with the sets that add nothing to the likelihood.
    pub fn individuals(&self) -> f64 {
        let sets = &self.data.units.sets;
        let of_record =
            |record: &Record| record.total().trials * sets[record.each.row as usize].size;
        match &self.records {
            _ if sets.is_empty() => self.counts.total_trials(),
            Some(records) => records.iter().map(of_record).sum(),
            None => sets.iter().map(|set| set.copies * set.size).sum(),
        }
    }

    /// How often it has each cluster or matched set.
    pub fn copies_of_groups(&self) -> Vec<f64> {
        let Data { units, observations, .. } = self.data;
        let Some(groups) = &units.groups else { return Vec::new() };
        let mut copies = vec![0.0; groups.count()];
        match &self.records {
            Some(records) => {
                records.iter().for_each(|one| copies[one.each.row as usize] += one.total().trials)
            }
            None if units.sets.is_empty() => {
                let used =
                    groups.of_observation.iter().zip(observations).filter(|row| row.1.trials > 0.0);
                used.for_each(|(&group, _)| copies[group as usize] = 1.0);
            }
            None => copies = units.sets.iter().map(|set| set.copies).collect(),
        }
        copies
    }

    /// Fails unless it has events and non-events to compare.
    pub fn require_both_outcomes(&self) -> Result<()> {
        match self.data.matching {
            Matching::None => self.counts.require_both_outcomes(),
            _ if self.counts.total_trials() > 0.0 => Ok(()),
            _ => Err(Error::NoCompleteSets),
        }
    }

    /// The same individuals without their sampling weights.
    pub fn unweighted(&self) -> Self {
        let mut counts = Counts::tally(self.data.design.rows(), []);
        self.for_each_observation(|one| {
            if one.trials > 0.0 {
                let weight = self.data.units.sampling_weight(one.origin);
                let (events, trials) = (one.events / weight, one.trials / weight);
                counts.add(Observation { events, trials, ..one });
            }
        });
        Self { counts: Cow::Owned(counts), ..self.clone() }
    }

    /// The loss of fitting each observation's own proportion; 0 for binary outcomes.
    pub fn saturated_loss(&self) -> f64 {
        let mut loss = 0.0;
        if matches!(self.data.matching, Matching::None) {
            self.for_each_observation(|Observation { events, trials, .. }| {
                if events * (trials - events) > 0.0 {
                    let part = |count: f64| -count * (count / trials).ln();
                    loss += part(events) + part(trials - events);
                }
            });
        }
        loss
    }

    /// The events or the non-events, whichever are fewer. The likelihood is of this size.
    pub fn rarer_total(&self) -> f64 {
        match self.data.matching {
            Matching::Pairs => self.counts.total_trials(),
            _ => self.counts.rarer_total(),
        }
    }

    /// Of every design column, with the total weight as divisor. In matched data they are taken
    /// within sets, since differences between sets say nothing.
    pub fn spreads(&self) -> Vec<Spread> {
        let (design, trials, total) = (&self.data.design, &self.counts.trials, self.individuals());
        let columns = design.all_columns();
        let moments = design.moments(&columns, &vec![0.0; design.width()], trials, trials);
        let between = match &self.data.matching {
            Matching::Sets(sets) => sets.squares_between(design, &columns, trials),
            _ => Vec::new(),
        };
        let spread = |(column, &Moments { cross, squares }): (usize, &Moments)| {
            let (mean, mean_square) = (cross / total, squares / total);
            let (mean, variance) = match self.data.matching {
                Matching::None => (mean, mean_square - mean * mean),
                Matching::Pairs => (0.0, 0.5 * mean_square),
                Matching::Sets(_) => (0.0, mean_square - between[column] / total),
            };
            let sd = if variance > DEPENDENT_SHARE * mean_square { variance.sqrt() } else { 0.0 };
            Spread { mean, sd, squares }
        };
        moments.iter().enumerate().map(spread).collect()
    }

    /// Likewise for some `columns` together, except that without an intercept or matching they are
    /// not centred. The second matrix holds their mean products about 0. `total` is
    /// [`Self::individuals`].
    pub fn covariance(&self, columns: &[usize], total: f64) -> [Mat<f64>; 2] {
        let (design, trials) = (&self.data.design, &self.counts.trials);
        let (products, mut covariance) = (design.gram(columns, trials), Mat::new());
        match &self.data.matching {
            Matching::Sets(sets) => sets.extend_gram(design, columns, trials, &mut covariance),
            Matching::Pairs => covariance = 0.5 * &products,
            Matching::None => {
                let sums = design.cross(columns, trials);
                let centring = f64::from(self.data.intercept) / total;
                let entry = |i, j| products[(i, j)] - centring * sums[i] * sums[j];
                covariance = Mat::from_fn(columns.len(), columns.len(), entry);
            }
        }
        [covariance / total, products / total]
    }

    /// What resampling draws.
    pub fn records(&self) -> Result<Cow<'_, [Record]>> {
        match &self.records {
            Some(records) => Ok(Cow::Borrowed(records)),
            None => self.data.units.records(&self.data.observations).map(Cow::Owned),
        }
    }

    /// A draw with replacement. Copies of a unit stay one unit, so cross-validation within the
    /// draw never tests on what it trained on.
    pub fn bootstrap(&self, rng: &mut Rng) -> Result<Self> {
        let records = self.records()?;
        self.ensure_room_to_refit(&records)?;
        Ok(Self::from_records(self.data, draws::with_replacement(&records, rng)))
    }

    /// The units that come from these rows of the input, which must not split a group.
    pub fn only(&self, is_kept: impl Fn(u32) -> bool) -> Result<Self> {
        let mut records = self.records()?.into_owned();
        self.ensure_room_to_refit(&records)?;
        records.retain(|record| is_kept(record.each.origin));
        Ok(Self::from_records(self.data, records))
    }

    /// Tries the memory for drawing a resample of `records` and fitting it.
    pub(super) fn ensure_room_to_refit(&self, records: &[Record]) -> Result<()> {
        // A record takes 4 values, and a draw holds up to 3 lists in which one of many members
        // has become about a dozen.
        let listed: u64 = records.iter().map(|record| record.members.min(12)).sum();
        let Data { design, .. } = self.data;
        ensure_memory(12 * listed as usize + WORKING_VECTORS * (design.rows() + design.width()))
    }
}
