//! A dense design, stored in panels of rows that each fit in cache.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};

use super::{Moments, kernels, padded};
use crate::linalg::Cholesky;

/// Not a power of two, which would map every column to the same cache sets.
pub(super) const PANEL_ROWS: usize = 496;

#[derive(Clone)]
pub struct Dense {
    pub(super) rows: usize,
    width: usize,
    pub(super) panels: Vec<Mat<f64>>,
}

impl Dense {
    pub fn zeros(rows: usize, width: usize) -> Self {
        let rows = padded(rows);
        let panel = |start: usize| Mat::zeros(PANEL_ROWS.min(rows - start), width);
        Self { rows, width, panels: (0..rows).step_by(PANEL_ROWS).map(panel).collect() }
    }

    /// `fill(column, values)` is handed `rows` zeros to overwrite.
    pub fn from_columns(
        rows: usize,
        width: usize,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Self {
        let mut design = Self::zeros(rows, width);
        let mut values = vec![0.0; design.rows];
        for column in 0..width {
            values.fill(0.0);
            fill(column, &mut values[..rows]);
            design.set_column(column, &values);
        }
        design
    }

    pub fn set_column(&mut self, column: usize, values: &[f64]) {
        for (panel, values) in self.panels.iter_mut().zip(values.chunks(PANEL_ROWS)) {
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
        // Each value loaded is used several times, which makes a multiplication cheaper.
        self.rows * columns.len() * (columns.len() + 6) / 5
    }

    pub(super) fn add_moments(
        &self,
        columns: &[usize],
        centres: &[f64],
        [values, weights]: [&[f64]; 2],
        out: &mut [Moments],
    ) {
        let runs = values.chunks(PANEL_ROWS).zip(weights.chunks(PANEL_ROWS));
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
        let mut weighted = Mat::zeros(PANEL_ROWS.min(self.rows), kernels::WEIGHTED_GROUP);
        for (panel, weights) in self.panels.iter().zip(weights.chunks(PANEL_ROWS)) {
            kernels::add_upper_gram(panel, columns, from, weights, &mut weighted, gram);
        }
    }

    pub(super) fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        // Multiplying by the root in bands skips most of its zeros.
        const BAND: usize = 12;
        let root = factor.inverse_root().transpose().to_owned();
        let mut forms = vec![0.0; self.rows];
        let mut scratch = Mat::zeros(PANEL_ROWS.min(self.rows), BAND.min(self.width));
        for (panel, forms) in self.panels.iter().zip(forms.chunks_mut(PANEL_ROWS)) {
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
        self.panels[row / PANEL_ROWS].row(row % PANEL_ROWS).iter().copied().collect()
    }

    pub(super) fn select_columns(&self, columns: &[usize]) -> Self {
        let mut selected = Self::zeros(self.rows, columns.len());
        for (target, source) in selected.panels.iter_mut().zip(&self.panels) {
            for (position, &column) in columns.iter().enumerate() {
                target.col_as_slice_mut(position).copy_from_slice(source.col_as_slice(column));
            }
        }
        selected
    }

    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        let mut selected = Self::zeros(rows.len(), self.width);
        for (target, rows) in selected.panels.iter_mut().zip(rows.chunks(PANEL_ROWS)) {
            let mut filled = 0;
            for run in rows.chunk_by(|a, b| a / PANEL_ROWS == b / PANEL_ROWS) {
                let panel = run[0] / PANEL_ROWS;
                for column in 0..self.width {
                    let source = self.panels[panel].col_as_slice(column);
                    for (value, row) in
                        target.col_as_slice_mut(column)[filled..].iter_mut().zip(run)
                    {
                        *value = source[row - panel * PANEL_ROWS];
                    }
                }
                filled += run.len();
            }
        }
        selected
    }
}
