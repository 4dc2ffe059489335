//! A design's weighted Gram matrix, and quadratic forms in its inverse.

use faer::Mat;

use super::{Design, ROW_MULTIPLE, kernels, padded};
use crate::matrix::linalg::Cholesky;

impl Design {
    /// Rough time of [`Self::gram`], in the same unit.
    pub fn gram_cost(&self, columns: &[usize]) -> usize {
        either!(self, design => design.gram_cost(columns))
    }

    /// Adds one block's part to the upper triangle of `X' W X`, in the columns from position `from` on.
    pub(super) fn add_block_gram(
        &self,
        block: usize,
        columns: &[usize],
        from: usize,
        weights: &[f64],
        gram: &mut Mat<f64>,
    ) {
        match self {
            Self::Dense(design) => {
                kernels::add_upper_gram(design.panel(block), columns, from, weights, gram)
            }
            Self::Sparse(design) => design.add_upper_gram(columns, from, weights, gram),
        }
    }

    /// `X' W X`, both triangles.
    pub fn gram(&self, columns: &[usize], weights: &[f64]) -> Mat<f64> {
        let mut gram = Mat::new();
        self.extend_gram(columns, weights, &mut gram);
        gram
    }

    /// `X' W X` over all columns, for weights that are mostly 0.
    pub fn gram_of_few_rows(&self, weights: &[f64]) -> Mat<f64> {
        let rows: Vec<usize> = (0..self.rows()).filter(|&row| weights[row] != 0.0).collect();
        if matches!(self, Self::Sparse(_)) || 2 * rows.len() > self.rows() {
            return self.gram(&self.all_columns(), weights);
        }
        let mut kept: Vec<f64> = rows.iter().map(|&row| weights[row]).collect();
        kept.resize(padded(rows.len()), 0.0);
        self.select_rows(&rows).gram(&self.all_columns(), &kept)
    }

    /// Grows the `X' W X` of the first few `columns` to that of all of them.
    pub fn extend_gram(&self, columns: &[usize], weights: &[f64], gram: &mut Mat<f64>) {
        let (known, order) = (gram.ncols(), columns.len());
        if known > 0 && (gram.col_stride() as usize) < order {
            gram.reserve(order + order / 2, order + order / 2);
        }
        gram.resize_with(order, order, |_, _| 0.0);
        for (block, rows) in self.blocks().enumerate() {
            self.add_block_gram(block, columns, known, &weights[rows], gram);
        }
        mirror(gram, known);
    }

    /// `x' A^-1 x` for every row `x`.
    pub fn quadratic_forms(&self, factor: &Cholesky) -> Vec<f64> {
        either!(self, design => design.quadratic_forms(factor))
    }
}

/// Copies the upper triangle to the lower one, in the rows from `from` on. A few rows at a time keep
/// the strided side in cache.
pub(super) fn mirror(gram: &mut Mat<f64>, from: usize) {
    for first in (from..gram.ncols()).step_by(ROW_MULTIPLE) {
        let last = gram.ncols().min(first + ROW_MULTIPLE);
        let (left, right) = gram.as_mut().split_at_col_mut(first);
        left.get_mut(first..last, ..)
            .copy_from(right.get_mut(..first, ..last - first).as_ref().transpose());
        for j in first..last {
            (first..j).for_each(|i| gram[(j, i)] = gram[(i, j)]);
        }
    }
}
