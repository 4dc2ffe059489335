//! A sample is a vector of counts over the rows of one design, so resampling copies no predictors.

use std::borrow::Cow;

use rand::RngExt;

use super::{Counts, Data, Unit};
use crate::base::error::{Error, Result};
use crate::base::random::Rng;
use crate::matrix::design::Moments;

/// The most individuals that are resampled one by one.
const MAX_INDIVIDUALS: usize = 20_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub mean: f64,
    /// 0 for a column that is constant in the sample.
    pub sd: f64,
}

#[derive(Clone)]
pub struct Sample<'a> {
    pub data: &'a Data,
    pub counts: Cow<'a, Counts>,
    /// `None` for the whole data, whose units are listed only if it is resampled.
    units: Option<Vec<Unit>>,
}

impl Data {
    /// All the observations.
    pub fn sample(&self) -> Sample<'_> {
        Sample { data: self, counts: Cow::Borrowed(&self.counts), units: None }
    }
}

impl<'a> Sample<'a> {
    pub fn from_units(data: &'a Data, units: Vec<Unit>) -> Self {
        let counts = Counts::tally(data.design.rows(), units.iter().copied());
        Self { data, counts: Cow::Owned(counts), units: Some(units) }
    }

    pub fn is_whole(&self) -> bool {
        self.units.is_none()
    }

    /// How many observations, or for a resample units, it has.
    pub fn observations(&self) -> usize {
        self.units.as_ref().unwrap_or(&self.data.observations).len()
    }

    /// The loss of fitting each observation's own proportion; 0 for binary outcomes.
    pub fn saturated_loss(&self) -> f64 {
        let units = self.units.as_ref().unwrap_or(&self.data.observations);
        let mixed = units.iter().filter(|unit| unit.events * (unit.trials - unit.events) > 0.0);
        let part = |count: f64, trials: f64| -count * (count / trials).ln();
        mixed
            .map(|unit| {
                part(unit.events, unit.trials) + part(unit.trials - unit.events, unit.trials)
            })
            .sum()
    }

    /// Of every design column, with the total weight as divisor.
    pub fn spreads(&self) -> Vec<Spread> {
        let (design, trials) = (&self.data.design, &self.counts.trials);
        let total = self.counts.total_trials();
        let moments =
            design.moments(&design.all_columns(), &vec![0.0; design.width()], trials, trials);
        let spread = |moments: &Moments| {
            let (mean, mean_square) = (moments.cross / total, moments.squares / total);
            let variance = mean_square - mean * mean;
            Spread { mean, sd: if variance > 1e-13 * mean_square { variance.sqrt() } else { 0.0 } }
        };
        moments.iter().map(spread).collect()
    }

    /// What resampling draws, each unit holding only events or only non-events. Whole-number counts
    /// stand for that many individuals; otherwise each observation keeps its weight.
    pub fn units(&self) -> Result<Cow<'_, [Unit]>> {
        if let Some(units) = &self.units {
            return Ok(Cow::Borrowed(units));
        }
        let observations = &self.data.observations;
        let is_whole = |count: f64| (count - (count + 0.5) as u64 as f64).abs() < 1e-9;
        let individuals =
            observations.iter().all(|unit| is_whole(unit.events) && is_whole(unit.trials));
        if individuals
            && self.counts.total_trials() > MAX_INDIVIDUALS.max(observations.len()) as f64
        {
            return Err(Error::TooManyToResample { limit: MAX_INDIVIDUALS });
        }
        let mut units = Vec::with_capacity(observations.len());
        for &Unit { row, events, trials } in observations {
            for (weight, outcome) in [(events, 1.0), (trials - events, 0.0)] {
                let individual = Unit { row, events: outcome, trials: 1.0 };
                if individuals {
                    units.extend(std::iter::repeat_n(individual, (weight + 0.5) as usize));
                } else if weight > 0.0 {
                    units.push(individual.times(weight));
                }
            }
        }
        Ok(Cow::Owned(units))
    }

    /// A draw with replacement. Copies of a unit stay one unit, so cross-validation within the
    /// draw never tests on what it trained on.
    pub fn bootstrap(&self, rng: &mut Rng) -> Result<Self> {
        let units = self.units()?;
        let mut draws = vec![0_u32; units.len()];
        for _ in 0..units.len() {
            draws[rng.random_range(0..units.len())] += 1;
        }
        let drawn = units.iter().zip(draws).filter(|(_, draws)| *draws > 0);
        Ok(Self::from_units(
            self.data,
            drawn.map(|(unit, draws)| unit.times(f64::from(draws))).collect(),
        ))
    }
}
