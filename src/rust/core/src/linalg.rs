//! Vector arithmetic, and a Cholesky factor that sets dependent columns aside.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{
    LltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, Par};
use pulp::{Arch, Simd};

use crate::error::{Error, Result, ensure_memory};

/// The most coefficients that one information matrix may hold.
pub const MAX_COEFFICIENTS: usize = 20_000;

/// Refuses a problem whose `copies` square matrices of this order are too large.
pub fn ensure_order(order: usize, copies: usize) -> Result<()> {
    if order > MAX_COEFFICIENTS {
        return Err(Error::TooManyCoefficients { coefficients: order, limit: MAX_COEFFICIENTS });
    }
    ensure_memory(copies * order * order)
}

#[pulp::with_simd(dot = Arch::new())]
#[inline(always)]
pub fn dot_in<'a, S: Simd>(simd: S, left: &'a [f64], right: &'a [f64]) -> f64 {
    let (left_runs, left_tail) = left.as_chunks::<16>();
    let (right_runs, right_tail) = right[..left.len()].as_chunks::<16>();
    let mut sum = 0.0;
    if !left_runs.is_empty() {
        let mut sums = [simd.splat_f64s(0.0); 2];
        for (left, right) in left_runs.iter().zip(right_runs) {
            let (left, right) = (S::as_simd_f64s(left).0, S::as_simd_f64s(right).0);
            for k in 0..left.len() {
                sums[k % 2] = simd.mul_add_e_f64s(left[k], right[k], sums[k % 2]);
            }
        }
        sum = simd.reduce_sum_f64s(simd.add_f64s(sums[0], sums[1]));
    }
    for (left, right) in left_tail.iter().zip(right_tail) {
        sum += left * right;
    }
    sum
}

/// `target += factor * source`.
#[pulp::with_simd(add_scaled = Arch::new())]
#[inline(always)]
pub fn add_scaled_in<'a, S: Simd>(simd: S, target: &'a mut [f64], factor: f64, source: &'a [f64]) {
    let (source, source_tail) = S::as_simd_f64s(&source[..target.len()]);
    let (target, target_tail) = S::as_mut_simd_f64s(target);
    for (target, &source) in target.iter_mut().zip(source) {
        *target = simd.mul_add_e_f64s(simd.splat_f64s(factor), source, *target);
    }
    for (target, source) in target_tail.iter_mut().zip(source_tail) {
        *target += factor * source;
    }
}

/// Several running sums, which the compiler can vectorise.
pub fn sum(values: &[f64]) -> f64 {
    let (runs, tail) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for run in runs {
        sums.iter_mut().zip(run).for_each(|(sum, value)| *sum += value);
    }
    sums.iter().chain(tail).sum()
}

pub fn largest_size(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(0.0, |largest, value| if value.abs() > largest { value.abs() } else { largest })
}

/// `sum |other - reference| / sum reference`, for the rows of a design.
#[pulp::with_simd(relative_distance = Arch::new())]
#[inline(always)]
pub fn relative_distance_in<'a, S: Simd>(simd: S, reference: &'a [f64], other: &'a [f64]) -> f64 {
    let (mut distance, mut total) = (simd.splat_f64s(0.0), simd.splat_f64s(0.0));
    for (&reference, &other) in S::as_simd_f64s(reference).0.iter().zip(S::as_simd_f64s(other).0) {
        distance = simd.add_f64s(distance, simd.abs_f64s(simd.sub_f64s(other, reference)));
        total = simd.add_f64s(total, reference);
    }
    simd.reduce_sum_f64s(distance) / simd.reduce_sum_f64s(total)
}

pub fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

/// `out += matrix * vector`, skipping zeros.
#[pulp::with_simd(add_product = Arch::new())]
#[inline(always)]
pub fn add_product_in<'a, S: Simd>(
    simd: S,
    out: &'a mut [f64],
    matrix: &'a Mat<f64>,
    vector: &'a [f64],
) {
    for (column, &factor) in vector.iter().enumerate() {
        if factor != 0.0 {
            add_scaled_in(simd, out, factor, matrix.col_as_slice(column));
        }
    }
}

pub fn product(matrix: &Mat<f64>, vector: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.nrows()];
    add_product(&mut out, matrix, vector);
    out
}

/// A column is dependent when earlier ones explain all but this share of its sum of squares.
const DEPENDENT_SHARE: f64 = 1e-13;

/// The pivot given to a dependent column, so large that it takes no part in a solution.
const SET_ASIDE: f64 = 1e100;

/// `A = D L L' D` with `D` diagonal, for a positive semi-definite `A`.
#[derive(Clone)]
pub struct Cholesky {
    lower: Mat<f64>,
    inverse_scale: Vec<f64>,
    /// 0 for a dependent column.
    inverse_pivot: Vec<f64>,
}

impl Cholesky {
    /// Reads the lower triangle.
    pub fn new(mut matrix: Mat<f64>) -> Self {
        let order = matrix.nrows();
        let inverse_root = |square: f64| if square > 0.0 { square.sqrt().recip() } else { 0.0 };
        let inverse_scale: Vec<f64> = (0..order).map(|j| inverse_root(matrix[(j, j)])).collect();
        for j in 0..order {
            for (entry, scale) in
                matrix.col_as_slice_mut(j)[j..].iter_mut().zip(&inverse_scale[j..])
            {
                *entry = *entry * scale * inverse_scale[j];
            }
        }
        let rule = LltRegularization {
            dynamic_regularization_delta: SET_ASIDE,
            dynamic_regularization_epsilon: DEPENDENT_SHARE,
        };
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(order, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut scratch);
        if cholesky_in_place(matrix.as_mut(), rule, Par::Seq, stack, Default::default()).is_err() {
            // Only non-finite entries get here; no column is then usable.
            matrix = Mat::from_fn(order, order, |i, j| if i == j { SET_ASIDE } else { 0.0 });
        }
        let invert = |pivot: f64| if pivot < 2.0 { pivot.recip() } else { 0.0 };
        let inverse_pivot = (0..order).map(|j| invert(matrix[(j, j)])).collect();
        Self { lower: matrix, inverse_scale, inverse_pivot }
    }

    pub fn order(&self) -> usize {
        self.inverse_pivot.len()
    }

    pub fn is_dependent(&self, column: usize) -> bool {
        self.inverse_pivot[column] == 0.0
    }

    pub fn has_full_rank(&self) -> bool {
        !self.inverse_pivot.contains(&0.0)
    }

    /// The share of a column's sum of squares that earlier columns leave unexplained.
    pub fn unexplained_share(&self, column: usize) -> f64 {
        if self.is_dependent(column) { 0.0 } else { self.lower[(column, column)].powi(2) }
    }

    /// Minus infinity without full rank.
    pub fn log_determinant(&self) -> f64 {
        if !self.has_full_rank() {
            return f64::NEG_INFINITY;
        }
        let inverse_roots = self.inverse_pivot.iter().zip(&self.inverse_scale);
        -2.0 * inverse_roots.map(|(pivot, scale)| (pivot * scale).ln()).sum::<f64>()
    }

    /// Replaces `vector` by `A^-1 vector`, with 0 for dependent columns. A shorter vector is
    /// solved against the leading block of `A`.
    pub fn solve(&self, vector: &mut [f64]) {
        substitute(self, vector);
    }

    /// The lower triangular `R` with `A^-1 = R' R`.
    pub fn inverse_root(&self) -> Mat<f64> {
        let mut root = Mat::zeros(self.order(), self.order());
        invert_lower_triangular(root.as_mut(), self.lower.as_ref(), Par::Seq);
        for (j, scale) in self.inverse_scale.iter().enumerate() {
            root.col_as_slice_mut(j)[j..].iter_mut().for_each(|entry| *entry *= scale);
        }
        root
    }

    /// The lower triangle of `A^-1`.
    pub fn inverse_lower(&self) -> Mat<f64> {
        let root = self.inverse_root();
        let mut inverse = Mat::zeros(self.order(), self.order());
        triangular::matmul(
            inverse.as_mut(),
            BlockStructure::TriangularLower,
            Accum::Replace,
            root.transpose(),
            BlockStructure::TriangularUpper,
            root.as_ref(),
            BlockStructure::TriangularLower,
            1.0,
            Par::Seq,
        );
        inverse
    }
}

/// Forward and back substitution. For one small right-hand side, faer's recursion costs more
/// than the arithmetic.
#[pulp::with_simd(substitute = Arch::new())]
#[inline(always)]
fn substitute_in<'a, S: Simd>(simd: S, factor: &'a Cholesky, vector: &'a mut [f64]) {
    for (value, scale) in vector.iter_mut().zip(&factor.inverse_scale) {
        *value *= scale;
    }
    for j in 0..vector.len() {
        let (solved, rest) = vector.split_at_mut(j + 1);
        solved[j] *= factor.inverse_pivot[j];
        add_scaled_in(simd, rest, -solved[j], &factor.lower.col_as_slice(j)[j + 1..]);
    }
    for j in (0..vector.len()).rev() {
        let known = dot_in(simd, &vector[j + 1..], &factor.lower.col_as_slice(j)[j + 1..]);
        vector[j] = (vector[j] - known) * factor.inverse_pivot[j];
    }
    for (value, scale) in vector.iter_mut().zip(&factor.inverse_scale) {
        *value *= scale;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependent_column_is_set_aside() {
        let x = faer::mat![[1.0, 2.0, 0.0], [1.0, 2.0, 1.0], [1.0, 2.0, 2.0]];
        let factor = Cholesky::new(x.transpose() * &x);
        assert_eq!([0, 1, 2].map(|j| factor.is_dependent(j)), [false, true, false]);
        // The normal equations of y = 1 + 2 x.
        let mut solution = [9.0, 18.0, 13.0];
        factor.solve(&mut solution);
        assert!(largest_size(&difference(&solution, &[1.0, 0.0, 2.0])) < 1e-12);
    }
}
