//! The design matrix, seen by solvers only through a few products.
//!
//! Rows are padded with zeros to a multiple of [`ROW_MULTIPLE`], so kernels have no remainder
//! loops. Where a product takes `columns`, coefficients and results follow that list.

macro_rules! either {
    ($design:expr, $inner:ident => $body:expr) => {
        match $design {
            Design::Dense($inner) => $body,
            Design::Sparse($inner) => $body,
        }
    };
}

mod by_row;
mod dense;
mod gram;
mod grouped;
mod kernels;
mod rounded;
mod sparse;

use std::ops::Range;

use faer::Mat;

pub use dense::Dense;
pub use rounded::ROUNDED_ERROR;
pub use sparse::{Sparse, SparseColumn};

pub use crate::matrix::linalg::{ROW_MULTIPLE, padded};

/// Sums over the rows of a centred column `x`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    /// `x' values`.
    pub cross: f64,
    /// `x' W x`.
    pub squares: f64,
}

/// Where a pass over the rows writes.
pub struct Derivatives<'a> {
    /// Per row, the log-likelihood's derivative by the linear predictor.
    pub residuals: &'a mut [f64],
    /// Per row, minus its second derivative.
    pub weights: &'a mut [f64],
    /// Per column.
    pub score: &'a mut [f64],
    /// Zeros to become `X' W X`, if that is wanted. Here it needs no reading of its own from memory.
    pub gram: Option<&'a mut Mat<f64>>,
}

#[derive(Clone)]
pub enum Design {
    Dense(Dense),
    Sparse(Sparse),
}

impl Design {
    /// Padding included.
    pub fn rows(&self) -> usize {
        either!(self, design => design.rows)
    }

    pub fn width(&self) -> usize {
        either!(self, design => design.width())
    }

    pub fn all_columns(&self) -> Vec<usize> {
        (0..self.width()).collect()
    }

    /// Rough time of one product with a vector, in vectorised multiplications.
    pub fn product_cost(&self, columns: &[usize]) -> usize {
        either!(self, design => design.product_cost(columns))
    }

    /// Runs of rows small enough to stay in cache from one product to the next.
    fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let rows = self.rows();
        let height = match self {
            Self::Dense(design) => design.height,
            Self::Sparse(_) => rows.max(1),
        };
        (0..rows).step_by(height).map(move |start| start..rows.min(start + height))
    }

    /// `eta += X beta` within the block of that index.
    fn add_block_product(&self, block: usize, columns: &[usize], beta: &[f64], eta: &mut [f64]) {
        match self {
            Self::Dense(design) => kernels::add_product(design.panel(block), columns, beta, eta),
            Self::Sparse(design) => design.add_product(columns, beta, eta),
        }
    }

    /// `out += X' values` within the block of that index.
    fn add_block_cross(&self, block: usize, columns: &[usize], values: &[f64], out: &mut [f64]) {
        match self {
            Self::Dense(design) => kernels::add_cross(design.panel(block), columns, values, out),
            Self::Sparse(design) => design.add_cross(columns, values, out),
        }
    }

    /// Computes `offset + X theta`, hands each block of it to `link`, and multiplies what that
    /// leaves by `X'` while the block is still in cache. `link(rows, values, weights)` overwrites
    /// the linear predictors in `values` with residuals. Returns the sum of what it returns.
    pub fn pass(
        &self,
        columns: &[usize],
        theta: &[f64],
        offset: &[f64],
        mut out: Derivatives,
        link: impl Fn(Range<usize>, &mut [f64], &mut [f64]) -> f64,
    ) -> f64 {
        let mut loss = 0.0;
        out.score.fill(0.0);
        for (block, rows) in self.blocks().enumerate() {
            let (residuals, weights) =
                (&mut out.residuals[rows.clone()], &mut out.weights[rows.clone()]);
            residuals.copy_from_slice(&offset[rows.clone()]);
            self.add_block_product(block, columns, theta, residuals);
            loss += link(rows, residuals, weights);
            self.add_block_cross(block, columns, residuals, out.score);
            if let Some(gram) = &mut out.gram {
                self.add_block_gram(block, columns, 0, weights, gram);
            }
        }
        if let Some(gram) = out.gram {
            gram::mirror(gram, 0);
        }
        loss
    }

    /// `eta += X beta`.
    pub fn add_product(&self, columns: &[usize], beta: &[f64], eta: &mut [f64]) {
        for (block, rows) in self.blocks().enumerate() {
            self.add_block_product(block, columns, beta, &mut eta[rows]);
        }
    }

    /// `X beta` over all columns.
    pub fn product(&self, beta: &[f64]) -> Vec<f64> {
        let mut eta = vec![0.0; self.rows()];
        self.add_product(&self.all_columns(), beta, &mut eta);
        eta
    }

    /// `X' values`.
    pub fn cross(&self, columns: &[usize], values: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; columns.len()];
        for (block, rows) in self.blocks().enumerate() {
            self.add_block_cross(block, columns, &values[rows], &mut out);
        }
        out
    }

    /// Whether the rough products of these `columns` may be rounded, and so faster.
    pub fn is_rounded_for(&self, columns: &[usize]) -> bool {
        matches!(self, Self::Dense(design) if design.is_rounded_for(columns))
    }

    fn rounded(&self, columns: &[usize]) -> Option<&rounded::Rounded> {
        if let Self::Dense(design) = self { design.rounded(columns) } else { None }
    }

    /// As [`Self::cross`], where each value of `X` may be off by [`ROUNDED_ERROR`].
    pub fn rough_cross(&self, columns: &[usize], values: &[f64]) -> Vec<f64> {
        match self.rounded(columns) {
            Some(rounded) => rounded.cross(columns, values),
            None => self.cross(columns, values),
        }
    }

    /// Likewise for [`Self::add_product`].
    pub fn add_rough_product(&self, columns: &[usize], beta: &[f64], eta: &mut [f64]) {
        match self.rounded(columns) {
            Some(rounded) => rounded.add_product(columns, beta, eta),
            None => self.add_product(columns, beta, eta),
        }
    }

    /// Whether reading these `columns` costs much more than [`Self::cross_of_few_rows`] can.
    pub fn prefers_rows_for(&self, columns: &[usize]) -> bool {
        matches!(self, Self::Sparse(design) if design.prefers_rows_for(columns))
    }

    /// `X' values` over all columns, for values that may be mostly 0.
    pub fn cross_of_few_rows(&self, values: &[f64]) -> Vec<f64> {
        match self {
            Self::Sparse(design) if design.prefers_rows(values) => design.by_row().cross(values),
            _ => self.cross(&self.all_columns(), values),
        }
    }

    /// Both sums of each column about its centre, in one pass.
    pub fn moments(
        &self,
        columns: &[usize],
        centres: &[f64],
        values: &[f64],
        weights: &[f64],
    ) -> Vec<Moments> {
        let mut moments = vec![Moments::default(); columns.len()];
        either!(self, design => design.add_moments(columns, centres, [values, weights], &mut moments));
        moments
    }

    pub fn column(&self, column: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.rows()];
        self.add_product(&[column], &[1.0], &mut values);
        values
    }

    /// Calls `visit(row, value)` down a column. It may skip zeros.
    #[inline(always)]
    pub fn for_each_entry(&self, column: usize, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Sparse(design) => design.column(column).for_each_entry(visit),
            Self::Dense(design) => {
                for (panel, first) in design.panels().zip((0..).step_by(design.height)) {
                    (first..).zip(panel.column(column)).for_each(|(row, &x)| visit(row, x));
                }
            }
        }
    }

    /// Another design, stored as this one is. `fill(column, values)` is handed `rows` zeros.
    pub fn like(&self, rows: usize, width: usize, mut fill: impl FnMut(usize, &mut [f64])) -> Self {
        if let Self::Dense(_) = self {
            return Self::Dense(Dense::from_columns(rows, width, fill));
        }
        let mut values = vec![0.0; rows];
        let sparse_column = |column: usize| {
            values.fill(0.0);
            fill(column, &mut values);
            SparseColumn::from_values(&values)
        };
        Self::Sparse(Sparse::new(rows, (0..width).map(sparse_column).collect()))
    }

    pub fn row(&self, row: usize) -> Vec<f64> {
        either!(self, design => design.row(row))
    }

    pub fn select_columns(&self, columns: &[usize]) -> Self {
        match self {
            Self::Dense(design) => Self::Dense(design.select_columns(columns)),
            Self::Sparse(design) => Self::Sparse(design.select_columns(columns)),
        }
    }

    /// `rows` must increase.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        match self {
            Self::Dense(design) => Self::Dense(design.select_rows(rows)),
            Self::Sparse(design) => Self::Sparse(design.select_rows(rows)),
        }
    }

    pub fn set_column(&mut self, column: usize, values: &[f64]) {
        either!(self, design => design.set_column(column, values));
    }

    /// The rows twice over, and a last column that marks the second copy.
    pub fn doubled(&self) -> Self {
        let (rows, width) = (self.rows(), self.width());
        self.like(2 * rows, width + 1, |column, out| {
            if column < width {
                out.chunks_mut(rows).for_each(|copy| self.add_product(&[column], &[1.0], copy));
            } else {
                out[rows..].fill(1.0);
            }
        })
    }
}
