//! A dense design, stored in panels of rows that each fit in cache.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use super::{Moments, kernels, padded};
use crate::linalg::Cholesky;

const TALLEST_PANEL: usize = 752;
const CACHED_VALUES: usize = 2_000_000;

#[derive(Clone)]
pub struct Dense {
    pub(super) rows: usize,
    width: usize,
    /// Of every panel but the last.
    pub(super) height: usize,
    pub(super) panels: Vec<Mat<f64>>,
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
        // A stride that is a power of two would map every column to the same cache sets.
        let stride =
            if height.next_multiple_of(16).is_multiple_of(256) { height + 16 } else { height };
        let mut panels: Vec<Mat<f64>> =
            values.chunks(height).map(|_| Mat::with_capacity(stride, width)).collect();
        for (panel, values) in panels.iter_mut().zip(values.chunks(height)) {
            panel.resize_with(values.len(), 0, |_, _| 0.0);
        }
        for column in 0..width {
            values.fill(0.0);
            fill(column, &mut values[..rows]);
            for (panel, values) in panels.iter_mut().zip(values.chunks(height)) {
                panel.resize_with(values.len(), column + 1, |row, _| values[row]);
            }
        }
        Self { rows: values.len(), width, height, panels }
    }

    pub fn set_column(&mut self, column: usize, values: &[f64]) {
        for (panel, values) in self.panels.iter_mut().zip(values.chunks(self.height)) {
            panel.col_as_slice_mut(column).copy_from_slice(values);
        }
    }

    pub(super) fn width(&self) -> usize {
        self.width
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

    pub(super) fn add_upper_gram(
        &self,
        columns: &[usize],
        from: usize,
        weights: &[f64],
        gram: &mut Mat<f64>,
    ) {
        let mut weighted = Mat::zeros(self.height, kernels::WEIGHTED_GROUP);
        for (panel, weights) in self.panels.iter().zip(weights.chunks(self.height)) {
            kernels::add_upper_gram(panel, columns, from, weights, &mut weighted, gram);
        }
    }

    pub(super) fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        // Multiplying by the root in bands skips most of its zeros.
        const BAND: usize = 12;
        let root = factor.inverse_root().transpose().to_owned();
        let mut forms = vec![0.0; self.rows];
        let mut scratch = Mat::zeros(self.height, BAND.min(self.width));
        for (panel, forms) in self.panels.iter().zip(forms.chunks_mut(self.height)) {
            for start in (0..self.width).step_by(BAND) {
                let end = self.width.min(start + BAND);
                let band = scratch.get_mut(..forms.len(), ..end - start);
                matmul(
                    band,
                    Accum::Replace,
                    panel.get(.., ..end),
                    root.get(..end, start..end),
                    1.0,
                    Par::Seq,
                );
                kernels::add_row_squares(&scratch, end - start, forms);
            }
        }
        forms
    }

    pub(super) fn row(&self, row: usize) -> Vec<f64> {
        self.panels[row / self.height].row(row % self.height).iter().copied().collect()
    }

    pub(super) fn select_columns(&self, columns: &[usize]) -> Self {
        Self::from_columns(self.rows, columns.len(), |position, out| {
            for (out, panel) in out.chunks_mut(self.height).zip(&self.panels) {
                out.copy_from_slice(panel.col_as_slice(columns[position]));
            }
        })
    }

    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        let runs: Vec<&[usize]> =
            rows.chunk_by(|a, b| a / self.height == b / self.height).collect();
        Self::from_columns(rows.len(), self.width, |column, out| {
            let mut out = out.iter_mut();
            for run in &runs {
                let panel = run[0] / self.height;
                let source = self.panels[panel].col_as_slice(column);
                run.iter()
                    .zip(&mut out)
                    .for_each(|(row, value)| *value = source[row - panel * self.height]);
            }
        })
    }
}
