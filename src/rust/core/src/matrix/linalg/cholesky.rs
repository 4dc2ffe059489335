//! A Cholesky factor that sets dependent columns aside, in their given order. faer does the block
//! products; its own factorisations either reorder the columns or stop at the first dependent one.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, Par};
use pulp::{Arch, Simd};

use super::{ROW_MULTIPLE, padded};

/// A column is dependent when earlier ones explain all but this share of its sum of squares.
pub const DEPENDENT_SHARE: f64 = 1e-13;

/// The pivot of a dependent column, so large that it takes no part in an inverse.
const SET_ASIDE: f64 = 1e75;

/// Columns factored between two block products.
const BLOCK: usize = 32;

#[derive(Clone, Copy)]
struct Pivot {
    /// 0 for a dependent column.
    inverse: f64,
    /// The matrix's own diagonal entry.
    diagonal: f64,
}

/// `A = L L'` for a positive semi-definite `A`.
#[derive(Clone)]
pub struct Cholesky {
    /// Strictly below the diagonal, with zeros elsewhere and rows padded to whole vectors.
    lower: Mat<f64>,
    pivots: Vec<Pivot>,
}

impl Cholesky {
    /// Reads the lower triangle.
    pub fn new(matrix: &Mat<f64>) -> Self {
        Self::from_columns(matrix.nrows(), |j, below| {
            below.copy_from_slice(&matrix.col_as_slice(j)[j..])
        })
    }

    /// `fill(j, values)` writes column `j` from the diagonal down.
    pub fn from_columns(order: usize, mut fill: impl FnMut(usize, &mut [f64])) -> Self {
        let mut lower = Mat::zeros(padded(order), order);
        let mut pivots = Vec::with_capacity(order);
        for j in 0..order {
            fill(j, &mut lower.col_as_slice_mut(j)[j..order]);
            pivots.push(Pivot { inverse: 0.0, diagonal: lower[(j, j)] });
        }
        let mut factor = Self { lower, pivots };
        for start in (0..order).step_by(BLOCK) {
            let width = BLOCK.min(order - start);
            if start > 0 {
                let (done, rest) = factor.lower.get_mut(start.., ..).split_at_col_mut(start);
                let (done, block) = (done.as_ref(), rest.get_mut(.., ..width));
                matmul(block, Accum::Add, done, done.get(..width, ..).transpose(), -1.0, Par::Seq);
            }
            factor_block(&mut factor, start, start + width);
        }
        factor
    }

    pub fn order(&self) -> usize {
        self.pivots.len()
    }

    pub fn is_dependent(&self, column: usize) -> bool {
        self.pivots[column].inverse == 0.0
    }

    pub fn has_full_rank(&self) -> bool {
        self.pivots.iter().all(|pivot| pivot.inverse != 0.0)
    }

    /// The share of a column's sum of squares that earlier columns leave unexplained.
    pub fn unexplained_share(&self, column: usize) -> f64 {
        let Pivot { inverse, diagonal } = self.pivots[column];
        if inverse == 0.0 { 0.0 } else { (inverse * inverse * diagonal).recip() }
    }

    /// Minus infinity without full rank.
    pub fn log_determinant(&self) -> f64 {
        if !self.has_full_rank() {
            return f64::NEG_INFINITY;
        }
        let products =
            self.pivots.chunks(4).map(|run| run.iter().map(|pivot| pivot.inverse).product::<f64>());
        -2.0 * products.map(f64::ln).sum::<f64>()
    }

    /// Replaces `vector` by `A^-1 vector`, with 0 for dependent columns. A shorter vector is
    /// solved against the leading block of `A`.
    pub fn solve(&self, vector: &mut [f64]) {
        substitute(self, vector);
    }

    /// The lower triangular `R` with `A^-1 = R' R`.
    pub fn inverse_root(&self) -> Mat<f64> {
        let mut lower = Mat::zeros(self.order(), self.order());
        for (j, pivot) in self.pivots.iter().enumerate() {
            lower.col_as_slice_mut(j)[j..]
                .copy_from_slice(&self.lower.col_as_slice(j)[j..self.order()]);
            lower[(j, j)] = if pivot.inverse == 0.0 { SET_ASIDE } else { pivot.inverse.recip() };
        }
        let mut root = Mat::zeros(self.order(), self.order());
        invert_lower_triangular(root.as_mut(), lower.as_ref(), Par::Seq);
        root
    }

    pub fn inverse(&self) -> Mat<f64> {
        let root = self.inverse_root();
        root.transpose() * &root
    }

    /// The lower triangle of `A^-1`, at a third of the cost.
    pub fn inverse_lower(&self) -> Mat<f64> {
        let root = self.inverse_root();
        let mut inverse = Mat::zeros(self.order(), self.order());
        let (lower, upper) = (BlockStructure::TriangularLower, BlockStructure::TriangularUpper);
        triangular::matmul(
            inverse.as_mut(),
            lower,
            Accum::Replace,
            root.transpose(),
            upper,
            &root,
            lower,
            1.0,
            Par::Seq,
        );
        inverse
    }
}

/// Finishes the columns `start..end`, from which all earlier blocks have been subtracted.
#[pulp::with_simd(factor_block = Arch::new())]
#[inline(always)]
fn factor_block_in<S: Simd>(simd: S, factor: &mut Cholesky, start: usize, end: usize) {
    for j in start..end {
        let top = j - j % ROW_MULTIPLE;
        let (done, rest) = factor.lower.as_mut().split_at_col_mut(j);
        let (done, column) = (
            done.as_ref(),
            rest.col_mut(0).try_as_col_major_mut().expect("contiguous").as_slice_mut(),
        );
        let target = S::as_mut_simd_f64s(&mut column[top..]).0;
        for first in (start..j).step_by(4) {
            let mut sources: [(&[S::f64s], S::f64s); 4] = [(&[], simd.splat_f64s(0.0)); 4];
            for (k, source) in (first..).zip(&mut sources) {
                let values =
                    done.col(k.min(j - 1)).try_as_col_major().expect("contiguous").as_slice();
                let multiple = if k < j { -values[j] } else { 0.0 };
                *source =
                    (&S::as_simd_f64s(&values[top..]).0[..target.len()], simd.splat_f64s(multiple));
            }
            for (i, target) in target.iter_mut().enumerate() {
                let mut sum = *target;
                for (values, multiple) in sources {
                    sum = simd.mul_add_e_f64s(values[i], multiple, sum);
                }
                *target = sum;
            }
        }
        let pivot = &mut factor.pivots[j];
        if column[j] > DEPENDENT_SHARE * pivot.diagonal.abs() && column[j].is_finite() {
            pivot.inverse = column[j].sqrt().recip();
            for value in S::as_mut_simd_f64s(&mut column[top..]).0 {
                *value = simd.mul_f64s(*value, simd.splat_f64s(pivot.inverse));
            }
            column[start..=j].fill(0.0);
        } else {
            column.fill(0.0);
        }
    }
}

/// Forward and back substitution, a vector's worth of unknowns at a time: scalar within each small
/// diagonal block, vectorised below it.
#[pulp::with_simd(substitute = Arch::new())]
#[inline(always)]
fn substitute_in<'a, S: Simd>(simd: S, factor: &'a Cholesky, vector: &'a mut [f64]) {
    let order = vector.len();
    for top in (0..order).step_by(ROW_MULTIPLE) {
        let (block, below) = vector[top..].split_at_mut(ROW_MULTIPLE.min(order - top));
        let mut unknowns = [0.0; ROW_MULTIPLE];
        unknowns[..block.len()].copy_from_slice(block);
        for k in 0..ROW_MULTIPLE {
            if k < block.len() {
                let column = &factor.lower.col_as_slice(top + k)[top..];
                unknowns[k] *= factor.pivots[top + k].inverse;
                for i in k + 1..ROW_MULTIPLE {
                    unknowns[i] -= unknowns[k] * column[i];
                }
                super::add_scaled_in(simd, below, -unknowns[k], &column[ROW_MULTIPLE..]);
            }
        }
        block.copy_from_slice(&unknowns[..block.len()]);
    }
    for top in (0..order).step_by(ROW_MULTIPLE).rev() {
        let (block, below) = vector[top..].split_at_mut(ROW_MULTIPLE.min(order - top));
        let mut unknowns = [0.0; ROW_MULTIPLE];
        for k in (0..ROW_MULTIPLE).rev() {
            if k < block.len() {
                let column = &factor.lower.col_as_slice(top + k)[top..];
                let mut rest = block[k] - super::dot_in(simd, below, &column[ROW_MULTIPLE..]);
                for i in (k + 1..ROW_MULTIPLE).rev() {
                    rest -= unknowns[i] * column[i];
                }
                unknowns[k] = rest * factor.pivots[top + k].inverse;
            }
        }
        block.copy_from_slice(&unknowns[..block.len()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::linalg::{difference, gram_with_a_dependent_column, largest_size, product};

    #[test]
    fn dependent_columns_are_set_aside_at_any_order() {
        for order in [3, 8, 13, 70, 150] {
            let gram = gram_with_a_dependent_column(order);
            let factor = Cholesky::new(&gram);
            assert!((0..order).all(|j| factor.is_dependent(j) == (j == 1)));
            let expected: Vec<f64> = (0..order).map(|j| j as f64 - 1.0).collect();
            let mut solution = product(&gram, &expected);
            factor.solve(&mut solution);
            assert!(largest_size(&difference(&solution, &expected)) < 1e-7, "order {order}");
        }
    }
}
