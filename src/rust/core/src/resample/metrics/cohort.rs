//! The people on whom predictions are scored, and how they were sampled.

use super::predictions::pad;
use crate::data::{Counts, Outcomes};
use crate::infer::rubin::Uncertain;
use crate::matrix::linalg::{dot, sum};

/// Arrays of two hold a value for the non-events, and then one for the events.
pub struct Cohort {
    /// Weighted to the population, and padded like a design's rows.
    pub counts: Counts,
    /// Per row, the root of the sum of its independent units' squared weights.
    spreads: [Vec<f64>; 2],
    /// Per row, how many units it holds.
    units: [Vec<f64>; 2],
    /// Per row, numbered from 0 without gaps, and how many there are.
    clusters: Option<(Vec<u32>, usize)>,
    is_weighted: bool,
    /// In a case-control sample, the share of events does not vary.
    has_fixed_share: bool,
}

/// An estimate with each independent unit's contribution to its error.
#[derive(Clone)]
pub struct Linearised {
    pub estimate: Uncertain,
    pub contributions: Vec<f64>,
}

impl Linearised {
    pub fn without_error(value: f64) -> Self {
        Self { estimate: Uncertain { value, ..Uncertain::UNKNOWN }, contributions: Vec::new() }
    }

    /// Both must come from the same cohort.
    pub fn minus(&self, other: &Self) -> Uncertain {
        let pairs = self.contributions.iter().zip(&other.contributions);
        let variance = pairs.map(|(a, b)| (a - b).powi(2)).reduce(|sum, term| sum + term);
        Uncertain {
            value: self.estimate.value - other.estimate.value,
            standard_error: variance.map_or(f64::NAN, f64::sqrt),
        }
    }
}

/// The weights that give a case-control sample the population's share of events.
fn outcome_weights(outcomes: Outcomes, prevalence: Option<f64>) -> [f64; 2] {
    let share = sum(outcomes.events) / sum(outcomes.trials);
    prevalence.map_or([1.0; 2], |risk| [(1.0 - risk) / (1.0 - share), risk / share])
}

pub fn in_population(outcomes: Outcomes, prevalence: Option<f64>) -> Counts {
    let [of_other, of_event] = outcome_weights(outcomes, prevalence);
    let rows = outcomes.events.iter().zip(outcomes.trials);
    let (events, trials) = rows
        .map(|(events, all)| (of_event * events, of_event * events + of_other * (all - events)))
        .unzip();
    Counts { events: pad(events), trials: pad(trials) }
}

impl Cohort {
    /// Per row, `sampling_weights` has the weight of each individual, and `clusters` a label.
    pub fn new(
        outcomes: Outcomes,
        sampling_weights: Option<&[f64]>,
        clusters: Option<&[u32]>,
        prevalence: Option<f64>,
    ) -> Self {
        let (factors, Outcomes { events, trials }) =
            (outcome_weights(outcomes, prevalence), outcomes);
        let per_row = |y: usize, value: &dyn Fn(f64, f64) -> f64| {
            let of_row = |row: usize| match [trials[row] - events[row], events[row]][y] {
                total if total > 0.0 => value(total, sampling_weights.map_or(1.0, |all| all[row])),
                _ => 0.0,
            };
            pad((0..trials.len()).map(of_row).collect())
        };
        let counts = in_population(outcomes, prevalence);
        Self {
            spreads: [0, 1].map(|y| per_row(y, &|total, each| factors[y] * (total * each).sqrt())),
            units: [0, 1].map(|y| per_row(y, &|total, each| total / each)),
            clusters: clusters.and_then(|labels| numbered(labels.to_vec(), &counts.trials)),
            is_weighted: sampling_weights.is_some() || prevalence.is_some(),
            has_fixed_share: prevalence.is_some(),
            counts,
        }
    }

    /// A subgroup, whose rows keep their weights.
    pub fn part(&self, rows: &[usize]) -> Self {
        let pick = |values: &Vec<f64>| pad(rows.iter().map(|&row| values[row]).collect());
        let counts =
            Counts { events: pick(&self.counts.events), trials: pick(&self.counts.trials) };
        let clusters = self.clusters.as_ref().and_then(|(labels, _)| {
            numbered(rows.iter().map(|&row| labels[row]).collect(), &counts.trials)
        });
        Self {
            spreads: self.spreads.each_ref().map(pick),
            units: self.units.each_ref().map(pick),
            clusters,
            is_weighted: self.is_weighted,
            has_fixed_share: false,
            counts,
        }
    }

    /// Whether a model's own standard errors hold.
    pub fn is_simple(&self) -> bool {
        !self.is_weighted && self.clusters.is_none()
    }

    /// How many non-events and events were sampled.
    pub fn sizes(&self) -> [f64; 2] {
        self.units.each_ref().map(|units| sum(units))
    }

    /// Of the t distribution that goes with the standard errors.
    pub fn degrees_of_freedom(&self) -> f64 {
        self.clusters.as_ref().map_or(f64::INFINITY, |(_, count)| *count as f64 - 1.0)
    }

    /// `influence` is how much `value` rises per unit of weight on each outcome of a row.
    pub fn linearise(&self, value: f64, influence: impl Fn(usize) -> [f64; 2]) -> Linearised {
        self.linearise_within(value, self.has_fixed_share, influence)
    }

    /// `by_outcome` treats events and non-events as separate samples.
    pub fn linearise_within(
        &self,
        value: f64,
        by_outcome: bool,
        influence: impl Fn(usize) -> [f64; 2],
    ) -> Linearised {
        let Counts { events, trials } = &self.counts;
        let rows = trials.len();
        let mut contributions = vec![0.0; 2 * rows];
        let (of_others, of_events) = contributions.split_at_mut(rows);
        for (row, (other, event)) in of_others.iter_mut().zip(&mut *of_events).enumerate() {
            [*other, *event] = influence(row);
        }
        let sums = [dot(of_others, trials) - dot(of_others, events), dot(of_events, events)];
        let (totals, sizes) = ([sum(trials) - sum(events), sum(events)], self.sizes());
        let within =
            |pair: [f64; 2], y: usize| if by_outcome { pair[y] } else { pair[0] + pair[1] };
        let means = [0, 1].map(|y| within(sums, y) / within(totals, y));
        let correction = |count: f64| (count / (count - 1.0)).sqrt();
        if let Some((labels, count)) = &self.clusters {
            let mut sums = vec![0.0; *count];
            for (row, &cluster) in labels.iter().enumerate() {
                sums[cluster as usize] += correction(*count as f64)
                    * ((trials[row] - events[row]) * (of_others[row] - means[0])
                        + events[row] * (of_events[row] - means[1]));
            }
            contributions = sums;
        } else {
            for (y, values) in [of_others, of_events].into_iter().enumerate() {
                let factor = correction(within(sizes, y));
                for (value, spread) in values.iter_mut().zip(&self.spreads[y]) {
                    *value = factor * spread * (*value - means[y]);
                }
            }
        }
        let standard_error = dot(&contributions, &contributions).sqrt();
        Linearised { estimate: Uncertain { value, standard_error }, contributions }
    }
}

/// Within a single cluster, the rows are taken as independent.
fn numbered(mut labels: Vec<u32>, trials: &[f64]) -> Option<(Vec<u32>, usize)> {
    let weighted = labels.iter().zip(trials).filter(|(_, trials)| **trials > 0.0);
    let mut present: Vec<u32> = weighted.map(|(&label, _)| label).collect();
    present.sort_unstable();
    present.dedup();
    labels.iter_mut().for_each(|label| *label = present.binary_search(label).unwrap_or(0) as u32);
    (present.len() > 1).then_some((labels, present.len()))
}
