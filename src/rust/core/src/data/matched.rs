//! Matched sets as differences from one case of each set.
//!
//! The conditional likelihood sees only such differences. A column that is constant within sets
//! becomes 0, so the usual test of rank finds it, and a sparse column stays sparse.

use std::ops::Range;

use super::collapse::{Merge, looks_continuous};
use super::{
    Counts, Data, Grouping, Groups, Input, MatchedSet, Observation, Sets, StudyDesign, Units,
};
use crate::base::error::{Error, Result, ensure_memory};
use crate::matrix::column::{Column, integer_value};

/// Relative to the values, a difference this small is rounding, as `poly()` leaves between equal ones.
const ROUNDING: f64 = 1e-11;

#[derive(Clone)]
pub enum Matching {
    None,
    /// Every set is a pair. A design row is a control less its case, which is a binomial trial
    /// without an event. Like pairs share a row.
    Pairs,
    Sets(Sets),
}

/// The rows that enter the design, set after set.
#[derive(Default)]
struct Layout {
    rows: Vec<u32>,
    /// For each of `rows`, the case that is subtracted.
    references: Vec<u32>,
    /// Per set, its positions in `rows`.
    spans: Vec<Range<usize>>,
}

enum Differences {
    Dense(Vec<f64>),
    Sparse(Vec<i32>, Vec<f64>),
}

pub(super) fn within_sets(input: &Input, ids: &[u32], copies: Option<&[f64]>) -> Result<Data> {
    let (height, groups) = (ids.len(), Groups::new(ids));
    let copies_of = |row: usize| copies.map_or(1.0, |copies| copies[row]);
    let (layout, is_paired) = Layout::new(input, &groups, copies_of)?;
    let mut scratch = vec![0.0; height];
    let mut subtract = |column: &Column| layout.differences(column, ids, &mut scratch);
    let columns = input.columns.iter().map(&mut subtract).collect::<Result<Vec<_>>>()?;
    let offset = input.offset.map(|offset| layout.subtract(|row| offset[row]));
    let pick = |values: &[f64]| Vec::from_iter(layout.rows.iter().map(|&row| values[row as usize]));
    let differences = Input {
        columns: columns.iter().map(Differences::column).collect(),
        intercept: false,
        events: &pick(input.events),
        trials: &pick(input.trials),
        offset: offset.as_deref(),
        study: StudyDesign::default(),
    };
    let key = Vec::from_iter(layout.rows.iter().map(|&row| ids[row as usize] as i32));
    let merge = match is_paired {
        _ if input.columns.iter().any(looks_continuous) => Merge::None,
        true => Merge::All,
        false => Merge::Within(Column::Integer(&key)),
    };
    let mut data = Data::from_rows(&differences, merge)?;
    for (scaling, column) in data.scalings.iter_mut().zip(&columns) {
        scaling.binary = column.values().iter().all(|value| value * value == value.abs());
    }

    let mut differs = vec![false; layout.rows.len()];
    for column in &differences.columns {
        column.for_each_non_zero(|row, _| differs[row] = true);
        if layout.all_differ(&differs) {
            break;
        }
    }
    let set = |group: usize| {
        let copies = groups.members(group).next().map_or(0.0, copies_of);
        let total: f64 = groups.members(group).map(|row| input.trials[row]).sum();
        let is_informative = differs[layout.spans[group].clone()].contains(&true);
        MatchedSet { copies, size: if copies > 0.0 { total / copies } else { 0.0 }, is_informative }
    };
    let sets = (0..groups.count()).map(set).collect();

    let unused = |origin| Observation { row: 0, origin, events: 0.0, trials: 0.0 };
    let mut observations = Vec::from_iter((0..height as u32).map(unused));
    let mut members = Counts::tally(data.design.rows(), []);
    for (&origin, &one) in layout.rows.iter().zip(&data.observations) {
        observations[origin as usize] = Observation { origin, ..one };
        let per_copy = |count: f64| (count / copies_of(origin as usize)).round();
        members.add(Observation {
            events: per_copy(one.events),
            trials: per_copy(one.trials),
            ..one
        });
    }
    let design_rows = |span: &Range<usize>| {
        let rows = || data.observations[span.clone()].iter().map(|one| one.row as usize);
        Some(rows().next()?..rows().max()? + 1)
    };
    data.matching = if is_paired {
        Matching::Pairs
    } else {
        Matching::Sets(Sets::new(layout.spans.iter().filter_map(design_rows).collect(), members))
    };
    data.units = Units { sets, ..Units::new(&observations, None, Some(groups)) };
    data.observations = observations;
    Ok(data)
}

/// Per column, the number of sets in which a case and a control differ.
pub fn informative_sets(input: &Input) -> Result<Vec<f64>> {
    super::check_input(input)?;
    let Grouping::Matched { sets, copies } = input.study.grouping else {
        return Err(Error::NoCompleteSets);
    };
    let copies_of = |row: usize| copies.map_or(1.0, |copies| copies[row]);
    let (layout, _) = Layout::new(input, &Groups::new(sets), copies_of)?;
    let mut scratch = vec![0.0; sets.len()];
    let count = |column: &Column| {
        let (mut count, mut last) = (0.0, None);
        layout.differences(column, sets, &mut scratch)?.column().for_each_non_zero(|at, _| {
            let case = layout.references[at];
            if last.replace(case) != Some(case) {
                count += copies_of(case as usize);
            }
        });
        Ok(count)
    };
    input.columns.iter().map(count).collect()
}

impl Layout {
    /// Also says whether all the sets that enter are pairs. Their cases then have no rows.
    fn new(input: &Input, groups: &Groups, copies: impl Fn(usize) -> f64) -> Result<(Self, bool)> {
        let Input { events, trials, .. } = input;
        let members = |group: usize| groups.members(group).filter(|&row| trials[row] > 0.0);
        let first_case = |group: usize| {
            let has_control = members(group).any(|row| events[row] < trials[row]);
            members(group).find(|&row| events[row] > 0.0).filter(|_| has_control)
        };
        let cases = Vec::from_iter((0..groups.count()).map(first_case));
        let is_pair = |group: usize| {
            members(group).count() == 2 && members(group).all(|row| trials[row] == copies(row))
        };
        let is_paired = (0..cases.len()).all(|group| cases[group].is_none() || is_pair(group));
        let mut layout = Self::default();
        for (group, case) in cases.into_iter().enumerate() {
            let start = layout.rows.len();
            if let Some(case) = case {
                let kept = members(group).filter(|&row| !is_paired || row != case);
                layout.rows.extend(kept.map(|row| row as u32));
                layout.references.resize(layout.rows.len(), case as u32);
            }
            layout.spans.push(start..layout.rows.len());
        }
        if layout.rows.is_empty() { Err(Error::NoCompleteSets) } else { Ok((layout, is_paired)) }
    }

    fn all_differ(&self, differs: &[bool]) -> bool {
        self.spans.iter().all(|span| span.is_empty() || differs[span.clone()].contains(&true))
    }

    fn subtract(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let pairs = self.rows.iter().zip(&self.references);
        pairs.map(|(&row, &case)| difference(value(row as usize), value(case as usize))).collect()
    }

    /// `scratch` has a 0 per observation, and is left so.
    fn differences(
        &self,
        column: &Column,
        ids: &[u32],
        scratch: &mut [f64],
    ) -> Result<Differences> {
        column.check_shape(ids.len())?;
        ensure_memory(self.rows.len())?;
        let (rows, values) = match *column {
            Column::Real(values) => {
                return Ok(Differences::Dense(self.subtract(|row| values[row])));
            }
            Column::Integer(values) => {
                return Ok(Differences::Dense(self.subtract(|row| integer_value(values[row]))));
            }
            Column::Sparse { rows, values } => (rows, values),
        };
        rows.iter().zip(values).for_each(|(&row, &value)| scratch[row as usize] = value);
        let mut touched = Vec::from_iter(rows.iter().map(|&row| ids[row as usize]));
        touched.sort_unstable();
        touched.dedup();
        let entry = |at: usize| {
            let [own, case] = [&self.rows, &self.references].map(|rows| scratch[rows[at] as usize]);
            (at as i32, difference(own, case))
        };
        let entries = touched.iter().flat_map(|&set| self.spans[set as usize].clone()).map(entry);
        let (positions, differences) = entries.filter(|entry| entry.1 != 0.0).unzip();
        rows.iter().for_each(|&row| scratch[row as usize] = 0.0);
        Ok(Differences::Sparse(positions, differences))
    }
}

fn difference(value: f64, reference: f64) -> f64 {
    let difference = value - reference;
    if difference.abs() < ROUNDING * reference.abs() { 0.0 } else { difference }
}

impl Differences {
    fn column(&self) -> Column<'_> {
        match self {
            Self::Dense(values) => Column::Real(values),
            Self::Sparse(rows, values) => Column::Sparse { rows, values },
        }
    }

    fn values(&self) -> &[f64] {
        let (Self::Dense(values) | Self::Sparse(_, values)) = self;
        values
    }
}
