//! A dense design, stored in panels of rows that each fit in cache.

use std::sync::OnceLock;

use faer::Mat;

use super::rounded::Rounded;
use super::{Moments, kernels, padded};
use crate::base::error::ensure_memory;
use crate::matrix::linalg::Cholesky;

pub(super) const TALLEST_PANEL: usize = 752;
const CACHED_VALUES: usize = 2_000_000;

/// Fewer values than this are read from cache, and rounding them would gain nothing.
const FEWEST_ROUNDED: usize = 250_000;

#[derive(Clone)]
pub struct Dense {
    pub(super) rows: usize,
    width: usize,
    /// Of every panel but the last.
    pub(super) height: usize,
    pub(super) panels: Vec<Mat<f64>>,
    /// `None` if there was no memory for it.
    rounded: OnceLock<Option<Rounded>>,
}

impl Dense {
    /// `fill(column, values)` is handed `rows` zeros to overwrite.
    pub fn from_columns(
        rows: usize,
        width: usize,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Self {
        let mut values = vec![0.0; padded(rows)];
        let height = padded(rows.div_ceil(rows.div_ceil(TALLEST_PANEL).max(1)).max(1));
        let mut panels: Vec<Mat<f64>> =
            values.chunks(height).map(|rows| empty_panel(rows.len(), width)).collect();
        for column in 0..width {
            values.fill(0.0);
            fill(column, &mut values[..rows]);
            for (panel, values) in panels.iter_mut().zip(values.chunks(height)) {
                push_column(panel, values);
            }
        }
        Self { rows: values.len(), width, height, panels, rounded: OnceLock::new() }
    }

    pub fn set_column(&mut self, column: usize, values: &[f64]) {
        self.rounded.take();
        for (panel, values) in self.panels.iter_mut().zip(values.chunks(self.height)) {
            panel.col_as_slice_mut(column).copy_from_slice(values);
        }
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn is_rounded_for(&self, columns: &[usize]) -> bool {
        self.product_cost(columns) >= FEWEST_ROUNDED
    }

    /// The rounded copy, if products with these `columns` gain by it.
    pub(super) fn rounded(&self, columns: &[usize]) -> Option<&Rounded> {
        let parts = |column| self.panels.iter().map(move |panel| panel.col_as_slice(column));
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
        for (panel, (values, weights)) in self.panels.iter().zip(runs) {
            kernels::add_moments(panel, columns, centres, [values, weights], out);
        }
    }

    pub(super) fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        let root = factor.inverse_root();
        let mut forms = vec![0.0; self.rows];
        for (panel, forms) in self.panels.iter().zip(forms.chunks_mut(self.height)) {
            kernels::add_squared_lengths(panel, &root, forms);
        }
        forms
    }

    pub(super) fn row(&self, row: usize) -> Vec<f64> {
        self.panels[row / self.height].row(row % self.height).iter().copied().collect()
    }

    pub(super) fn select_columns(&self, columns: &[usize]) -> Self {
        let select = |source: &Mat<f64>| {
            let mut panel = empty_panel(source.nrows(), columns.len());
            columns.iter().for_each(|&column| push_column(&mut panel, source.col_as_slice(column)));
            panel
        };
        let panels = self.panels.iter().map(select).collect();
        Self { width: columns.len(), panels, rounded: OnceLock::new(), ..*self }
    }

    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        let (mut runs, mut rest) = (Vec::with_capacity(self.panels.len()), rows);
        for end in (1..=self.panels.len()).map(|panel| panel * self.height) {
            let run;
            (run, rest) = rest.split_at(rest.partition_point(|&row| row < end));
            runs.push(run);
        }
        Self::from_columns(rows.len(), self.width, |column, out| {
            let mut rest = out;
            for (index, (run, panel)) in runs.iter().zip(&self.panels).enumerate() {
                let (source, first, out) = (panel.col_as_slice(column), index * self.height, rest);
                out.iter_mut().zip(*run).for_each(|(value, row)| *value = source[row - first]);
                rest = &mut out[run.len()..];
            }
        })
    }
}

fn empty_panel(height: usize, width: usize) -> Mat<f64> {
    // A stride that is a power of two would map every column to the same cache sets.
    let stride = if height.next_multiple_of(16).is_multiple_of(256) { height + 16 } else { height };
    let mut panel = Mat::with_capacity(stride, width);
    panel.resize_with(height, 0, |_, _| 0.0);
    panel
}

fn push_column(panel: &mut Mat<f64>, values: &[f64]) {
    let column = panel.ncols();
    panel.resize_with(values.len(), column + 1, |_, _| 0.0);
    panel.col_as_slice_mut(column).copy_from_slice(values);
}
