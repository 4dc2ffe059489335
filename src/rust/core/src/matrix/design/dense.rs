//! A dense design, stored in panels of rows that each fit in cache.

use std::sync::OnceLock;

use faer::Mat;

use super::rounded::Rounded;
use super::{Moments, kernels, padded};
use crate::base::error::ensure_memory;
use crate::matrix::linalg::Cholesky;

/// A panel of a hundred such columns stays in the second-level cache.
pub(super) const TALLEST_PANEL: usize = 752;

/// More values than this no longer fit in any cache.
const CACHED_VALUES: usize = 2_000_000;

/// Fewer values than this are read from cache, and rounding them would gain nothing.
const FEWEST_ROUNDED: usize = 250_000;

#[derive(Clone)]
pub struct Dense {
    pub(super) rows: usize,
    width: usize,
    /// Of every panel but the last.
    pub(super) height: usize,
    /// The panels side by side. One block of memory can have huge pages, which fill much faster.
    values: Mat<f64>,
    /// `None` if there was no memory for it.
    rounded: OnceLock<Option<Rounded>>,
}

/// A run of rows, in which each column is contiguous.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    values: &'a Mat<f64>,
    first_column: usize,
    rows: usize,
}

impl<'a> Panel<'a> {
    #[inline(always)]
    pub fn column(self, column: usize) -> &'a [f64] {
        &self.values.col_as_slice(self.first_column + column)[..self.rows]
    }
}

impl Dense {
    /// `fill(column, values)` is handed `rows` zeros to overwrite.
    pub fn from_columns(
        rows: usize,
        width: usize,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Self {
        let (mut design, mut values) = (Self::zeros(padded(rows), width), vec![0.0; padded(rows)]);
        for column in 0..width {
            values.fill(0.0);
            fill(column, &mut values[..rows]);
            design.set_column(column, &values);
        }
        design
    }

    fn zeros(rows: usize, width: usize) -> Self {
        let height = padded(rows.div_ceil(rows.div_ceil(TALLEST_PANEL).max(1)).max(1));
        // A stride that is a power of two would map every column to the same cache sets.
        let gap = if height.next_multiple_of(16).is_multiple_of(256) { 16 } else { 0 };
        let values = Mat::zeros(height + gap, width * rows.div_ceil(height));
        Self { rows, width, height, values, rounded: OnceLock::new() }
    }

    pub fn set_column(&mut self, column: usize, values: &[f64]) {
        self.rounded.take();
        for (panel, values) in values.chunks(self.height).enumerate() {
            let own = self.values.col_as_slice_mut(panel * self.width + column);
            own[..values.len()].copy_from_slice(values);
        }
    }

    pub(super) fn panel(&self, index: usize) -> Panel<'_> {
        let rows = self.height.min(self.rows - index * self.height);
        Panel { values: &self.values, first_column: index * self.width, rows }
    }

    pub(super) fn panels(&self) -> impl Iterator<Item = Panel<'_>> {
        (0..self.rows.div_ceil(self.height)).map(|index| self.panel(index))
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn is_rounded_for(&self, columns: &[usize]) -> bool {
        self.product_cost(columns) >= FEWEST_ROUNDED
    }

    /// The rounded copy, if products with these `columns` gain by it.
    pub(super) fn rounded(&self, columns: &[usize]) -> Option<&Rounded> {
        let parts = |column| self.panels().map(move |panel| panel.column(column));
        let round = || {
            ensure_memory(self.rows * self.width / 4).ok()?;
            Some(Rounded::new(self.rows, self.width, parts))
        };
        self.is_rounded_for(columns).then(|| self.rounded.get_or_init(round))?.as_ref()
    }

    pub(super) fn product_cost(&self, columns: &[usize]) -> usize {
        self.rows * columns.len()
    }

    pub(super) fn gram_cost(&self, columns: &[usize]) -> usize {
        // Each value loaded is used several times, which matters most when loads miss the cache.
        let values = self.rows * columns.len();
        values * (columns.len() + 6) / if values > CACHED_VALUES { 12 } else { 5 }
    }

    pub(super) fn add_moments(
        &self,
        columns: &[usize],
        centres: &[f64],
        [values, weights]: [&[f64]; 2],
        out: &mut [Moments],
    ) {
        let runs = values.chunks(self.height).zip(weights.chunks(self.height));
        for (panel, (values, weights)) in self.panels().zip(runs) {
            kernels::add_moments(panel, columns, centres, [values, weights], out);
        }
    }

    pub(super) fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        let root = factor.inverse_root();
        let mut forms = vec![0.0; self.rows];
        for (panel, forms) in self.panels().zip(forms.chunks_mut(self.height)) {
            kernels::add_squared_lengths(panel, &root, forms);
        }
        forms
    }

    pub(super) fn row(&self, row: usize) -> Vec<f64> {
        let (panel, row) = (self.panel(row / self.height), row % self.height);
        (0..self.width).map(|column| panel.column(column)[row]).collect()
    }

    pub(super) fn select_columns(&self, columns: &[usize]) -> Self {
        let mut selected = Self::zeros(self.rows, columns.len());
        let parts = self.panels().flat_map(|panel| columns.iter().map(move |&j| panel.column(j)));
        for (index, part) in parts.enumerate() {
            selected.values.col_as_slice_mut(index)[..part.len()].copy_from_slice(part);
        }
        selected
    }

    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        let (mut runs, mut rest) = (Vec::new(), rows);
        for end in (1..=self.panels().count()).map(|panel| panel * self.height) {
            let run;
            (run, rest) = rest.split_at(rest.partition_point(|&row| row < end));
            runs.push(run);
        }
        Self::from_columns(rows.len(), self.width, |column, out| {
            let mut rest = out;
            for (index, (run, panel)) in runs.iter().zip(self.panels()).enumerate() {
                let (source, first, out) = (panel.column(column), index * self.height, rest);
                out.iter_mut().zip(*run).for_each(|(value, row)| *value = source[row - first]);
                rest = &mut out[run.len()..];
            }
        })
    }
}
