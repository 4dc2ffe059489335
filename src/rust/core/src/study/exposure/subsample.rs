//! Subsamples of a case-control study with as many cases as controls.

use rand::seq::index;

use super::study::{CaseControlStudy, SparseValues};
use crate::base::error::{Error, Result, ensure_memory};
use crate::base::random::Rng;
use crate::data::Input;

pub struct Subsampler<'a> {
    columns: Vec<SparseValues>,
    offset: Option<&'a [f64]>,
    height: usize,
    /// The row of each control, and of each case.
    individuals: [Vec<u32>; 2],
}

impl<'a> Subsampler<'a> {
    /// The counts of `input` are whole numbers of individuals.
    pub fn new(input: &Input<'a>) -> Result<Self> {
        let height = input.trials.len();
        ensure_memory(crate::matrix::linalg::sum(input.trials) as usize)?;
        let mut columns = vec![SparseValues::default(); input.columns.len()];
        for (column, sparse) in input.columns.iter().zip(&mut columns) {
            column.check_shape(height)?;
            column.for_each_non_zero(|row, value| sparse.push(row, value));
        }
        let mut individuals = [Vec::new(), Vec::new()];
        for ((&events, &trials), row) in input.events.iter().zip(input.trials).zip(0..) {
            for (group, count) in individuals.iter_mut().zip([trials - events, events]) {
                group.extend(std::iter::repeat_n(row, count.round() as usize));
            }
        }
        Ok(Self { columns, offset: input.offset, height, individuals })
    }

    /// Draws without replacement. The result holds only its own rows, so that fits do not pass
    /// over the rest.
    pub fn draw(&self, pairs: usize, rng: &mut Rng) -> Result<CaseControlStudy> {
        let (mut events, mut trials) = (vec![0.0; self.height], vec![0.0; self.height]);
        for (group, outcome) in self.individuals.iter().zip([0.0, 1.0]) {
            if group.len() < pairs {
                return Err(Error::Invalid("`size` needs more cases or controls than there are."));
            }
            for drawn in index::sample(rng, group.len(), pairs) {
                events[group[drawn] as usize] += outcome;
                trials[group[drawn] as usize] += 1.0;
            }
        }
        let kept: Vec<usize> = (0..self.height).filter(|&row| trials[row] > 0.0).collect();
        let mut new_rows = vec![None; self.height];
        kept.iter().enumerate().for_each(|(new, &row)| new_rows[row] = Some(new));
        let take = |values: &[f64]| kept.iter().map(|&row| values[row]).collect();
        let take_sparse = |column: &SparseValues| {
            let mut taken = SparseValues::default();
            for (&row, &value) in column.rows.iter().zip(&column.values) {
                if let Some(new) = new_rows[row as usize] {
                    taken.push(new, value);
                }
            }
            taken
        };
        Ok(CaseControlStudy {
            columns: self.columns.iter().map(take_sparse).collect(),
            events: take(&events),
            trials: take(&trials),
            offset: self.offset.map(take),
        })
    }
}
