//! Vector arithmetic, and solvers for positive semi-definite matrices.

mod cholesky;
mod inverse;

use faer::Mat;
use pulp::{Arch, Simd};

pub use cholesky::{Cholesky, DEPENDENT_SHARE};
pub use inverse::SmallInverse;

use crate::base::error::{Error, Result, ensure_memory};

/// The most coefficients that one information matrix may hold.
pub const MAX_COEFFICIENTS: usize = 20_000;

/// Columns are padded to a multiple of this length, so that they fill whole vectors.
pub const ROW_MULTIPLE: usize = 8;

pub fn padded(rows: usize) -> usize {
    rows.next_multiple_of(ROW_MULTIPLE)
}

/// Refuses a problem whose `copies` square matrices of this order are too large.
pub fn ensure_order(order: usize, copies: usize) -> Result<()> {
    if order > MAX_COEFFICIENTS {
        return Err(Error::TooManyCoefficients { coefficients: order, limit: MAX_COEFFICIENTS });
    }
    ensure_memory(copies * order * order)
}

/// Covers `0..length` by strips of the listed heights, which are constants so that a strip is held
/// in registers.
macro_rules! for_each_strip {
    ($length:expr, |$first:ident, $height:ident| [$($size:literal)*] $body:block) => {
        let mut $first = 0;
        $(while $length - $first >= $size {
            const $height: usize = $size;
            $body
            $first += $size;
        })*
    };
}
pub(crate) use for_each_strip;

#[inline(always)]
pub fn strip<T: Copy, const HEIGHT: usize>(values: &[T], first: usize) -> [T; HEIGHT] {
    *values[first..].first_chunk().expect("within the rows")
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

/// `sum weight value^2`, for the rows of a design.
pub fn weighted_squares(weights: &[f64], values: &[f64]) -> f64 {
    let mut sums = [0.0; ROW_MULTIPLE];
    for (weights, values) in
        weights.as_chunks::<ROW_MULTIPLE>().0.iter().zip(values.as_chunks::<ROW_MULTIPLE>().0)
    {
        (0..ROW_MULTIPLE).for_each(|k| sums[k] += weights[k] * values[k] * values[k]);
    }
    sums.iter().sum()
}

/// Several running maxima, which the compiler can vectorise.
pub fn largest_size(values: &[f64]) -> f64 {
    let larger =
        |largest: f64, value: &f64| if value.abs() > largest { value.abs() } else { largest };
    let (runs, tail) = values.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for run in runs {
        lanes.iter_mut().zip(run).for_each(|(largest, value)| *largest = larger(*largest, value));
    }
    lanes.iter().chain(tail).fold(0.0, larger)
}

pub fn largest_distance(left: &[f64], right: &[f64]) -> f64 {
    let distances = left.iter().zip(right).map(|(left, right)| (left - right).abs());
    distances.fold(0.0, |largest, distance| if distance > largest { distance } else { largest })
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
    let rows = out.len();
    let (out, out_tail) = S::as_mut_simd_f64s(out);
    let mut tail = simd.partial_load_f64s(out_tail);
    let mut terms = vector.iter().enumerate().filter(|(_, factor)| **factor != 0.0).peekable();
    while let Some(&(first, _)) = terms.peek() {
        let mut sources: [(&[S::f64s], S::f64s); 4] = [(&[], simd.splat_f64s(0.0)); 4];
        for source in &mut sources {
            let (column, &factor) = terms.next().unwrap_or((first, &0.0));
            let (values, values_tail) = S::as_simd_f64s(&matrix.col_as_slice(column)[..rows]);
            *source = (values, simd.splat_f64s(factor));
            tail = simd.mul_add_e_f64s(simd.partial_load_f64s(values_tail), source.1, tail);
        }
        for (i, out) in out.iter_mut().enumerate() {
            let mut sum = *out;
            for (values, factor) in sources {
                sum = simd.mul_add_e_f64s(values[i], factor, sum);
            }
            *out = sum;
        }
    }
    simd.partial_store_f64s(out_tail, tail);
}

pub fn product(matrix: &Mat<f64>, vector: &[f64]) -> Vec<f64> {
    let mut out = vec![0.0; matrix.nrows()];
    add_product(&mut out, matrix, vector);
    out
}

/// Of two symmetric matrices, from their lower triangles. Only the leading block of `right` counts.
pub fn trace_of_product(left: &Mat<f64>, right: &Mat<f64>) -> f64 {
    let column = |j: usize| {
        2.0 * dot(&left.col_as_slice(j)[j..], &right.col_as_slice(j)[j..])
            - left[(j, j)] * right[(j, j)]
    };
    (0..left.ncols()).map(column).sum()
}

/// A Gram matrix in which only column 1 depends on earlier ones.
#[cfg(test)]
fn gram_with_a_dependent_column(order: usize) -> Mat<f64> {
    let entry = |i: usize, j: usize| {
        ((i * i * 7 + j * j * 13 + i * j * 31) % 101) as f64 + 500.0 * f64::from(i == j)
    };
    let x =
        Mat::from_fn(order + 5, order, |i, j| if j == 1 { 2.0 * entry(i, 0) } else { entry(i, j) });
    x.transpose() * &x
}
