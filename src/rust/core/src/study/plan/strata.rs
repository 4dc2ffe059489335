//! Chooses the data sets that are worth a slow fit.
//!
//! A quick stand-in is fitted to many, and they are sorted by its performance and cut into strata.
//! One of each stratum, drawn at random, is then fitted and counts for them all. Strata are small
//! where the stand-in leaves the result in doubt. A poor stand-in costs precision but adds no bias.

use std::ops::Range;

use super::criterion::Target;
use super::estimate::{Observed, Trial};

/// Doubt is estimated in this many equally likely ranges of the stand-in's performance.
const BINS: usize = 24;

/// Added to every range's doubt, as a share of the mean doubt, so that no stratum is huge.
const LEAST_DOUBT: f64 = 0.1;

/// A range with few trials is taken to vary as all do, on the strength of this many more.
const BORROWED: f64 = 0.5;

/// How densely to fit the data sets in each range.
pub(super) struct Allocation([f64; BINS]);

impl Allocation {
    /// In proportion to how much results have varied there (Neyman), in trials at similar sizes.
    pub fn new<'a>(target: Target, earlier: impl Iterator<Item = &'a [Trial]>) -> Self {
        let mut binned: [Vec<f64>; BINS] = Default::default();
        for trials in earlier {
            let keys =
                Observed::new(trials, |trial| Some(target.key(trial.stand_in))).distribution();
            let edges: Vec<f64> =
                (1..BINS).map(|bin| keys.quantile(bin as f64 / BINS as f64)).collect();
            for (trial, value) in trials.iter().zip(target.influences(trials)) {
                binned[edges.partition_point(|&edge| edge <= target.key(trial.stand_in))]
                    .push(value);
            }
        }
        let all = binned.concat();
        let overall = sum_of_squares(&all) / all.len().max(1) as f64;
        let doubts = binned.map(|values| {
            ((sum_of_squares(&values) + BORROWED * overall) / (values.len() as f64 + BORROWED))
                .sqrt()
        });
        let mean = doubts.iter().sum::<f64>() / BINS as f64;
        Self(doubts.map(|doubt| LEAST_DOUBT + if mean > 0.0 { doubt / mean } else { 0.0 }))
    }

    /// Cuts `count` sorted data sets into about `wanted` strata.
    pub fn cut(&self, count: usize, wanted: usize) -> Vec<Range<usize>> {
        let density = |rank: usize| self.0[rank * BINS / count];
        let per_stratum = (0..count).map(density).sum::<f64>() / wanted as f64;
        let (mut strata, mut start, mut filled) = (Vec::with_capacity(wanted + 1), 0, 0.0);
        for end in 1..=count {
            filled += density(end - 1);
            if filled >= per_stratum || end == count {
                strata.push(start..end);
                (start, filled) = (end, filled % per_stratum);
            }
        }
        strata
    }
}

fn sum_of_squares(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum()
}
