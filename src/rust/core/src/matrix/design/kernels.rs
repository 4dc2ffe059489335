//! Vectorised products on one dense panel. Unlike a general matrix product they weight rows and
//! pick columns in place, which for narrow panels costs less than the copy would.

use std::cell::Cell;

use faer::Mat;
use pulp::{Arch, Simd};

use super::Moments;
use super::dense::{Panel, TALLEST_PANEL};
use crate::matrix::linalg::{for_each_strip, strip};

/// The most columns read together in a product with a vector.
const WIDEST: usize = 8;

thread_local! {
    /// Room for a few weighted columns. Allocating it would cost as much as a small Gram matrix.
    static WEIGHTED: Cell<Option<Mat<f64>>> = const { Cell::new(None) };
}

/// A tile of four by this many sums, with their operands, fills the registers.
fn tile_width<S: Simd>() -> usize {
    if S::REGISTER_COUNT >= 32 { 6 } else { 3 }
}

/// Calls a function whose const parameter is `count`, from 1 to [`WIDEST`].
macro_rules! with_width {
    ($count:expr, $function:ident $arguments:tt) => {
        match $count {
            1 => $function::<S, 1> $arguments,
            2 => $function::<S, 2> $arguments,
            3 => $function::<S, 3> $arguments,
            4 => $function::<S, 4> $arguments,
            5 => $function::<S, 5> $arguments,
            6 => $function::<S, 6> $arguments,
            7 => $function::<S, 7> $arguments,
            _ => $function::<S, WIDEST> $arguments,
        }
    };
}

/// The listed columns as vectors; a short list repeats its last column.
#[inline(always)]
fn group<'a, S: Simd, const N: usize>(
    panel: Panel<'a>,
    columns: &[usize],
    length: usize,
) -> [&'a [S::f64s]; N] {
    let mut group: [&[S::f64s]; N] = [&[]; N];
    for (k, member) in group.iter_mut().enumerate() {
        *member = &S::as_simd_f64s(panel.column(columns[k.min(columns.len() - 1)])).0[..length];
    }
    group
}

#[pulp::with_simd(add_product = Arch::new())]
#[inline(always)]
pub(super) fn add_product_in<'a, S: Simd>(
    simd: S,
    panel: Panel<'a>,
    columns: &'a [usize],
    beta: &'a [f64],
    eta: &'a mut [f64],
) {
    let eta = S::as_mut_simd_f64s(eta).0;
    let mut next = 0;
    loop {
        let (mut picked, mut factors, mut count) = ([0; WIDEST], [0.0; WIDEST], 0);
        while count < WIDEST && next < columns.len() {
            (picked[count], factors[count]) = (columns[next], beta[next]);
            count += usize::from(beta[next] != 0.0);
            next += 1;
        }
        if count == 0 {
            return;
        }
        with_width!(count, add_group_product(simd, panel, &picked, &factors, eta));
    }
}

#[inline(always)]
fn add_group_product<S: Simd, const N: usize>(
    simd: S,
    panel: Panel,
    columns: &[usize],
    factors: &[f64; WIDEST],
    eta: &mut [S::f64s],
) {
    let (x, factors) = (group::<S, N>(panel, columns, eta.len()), *factors);
    for (i, eta) in eta.iter_mut().enumerate() {
        let mut sum = *eta;
        for k in 0..N {
            sum = simd.mul_add_e_f64s(x[k][i], simd.splat_f64s(factors[k]), sum);
        }
        *eta = sum;
    }
}

#[pulp::with_simd(add_cross = Arch::new())]
#[inline(always)]
pub(super) fn add_cross_in<'a, S: Simd>(
    simd: S,
    panel: Panel<'a>,
    columns: &'a [usize],
    values: &'a [f64],
    out: &'a mut [f64],
) {
    let values = S::as_simd_f64s(values).0;
    // Even groups, since a narrow one would wait on its own sums.
    let width = columns.len().div_ceil(columns.len().div_ceil(WIDEST).max(1)).max(1);
    for (columns, out) in columns.chunks(width).zip(out.chunks_mut(width)) {
        with_width!(columns.len(), add_group_cross(simd, panel, columns, values, out));
    }
}

#[inline(always)]
fn add_group_cross<S: Simd, const N: usize>(
    simd: S,
    panel: Panel,
    columns: &[usize],
    values: &[S::f64s],
    out: &mut [f64],
) {
    let x = group::<S, N>(panel, columns, values.len());
    let mut sums = [simd.splat_f64s(0.0); N];
    for (i, &value) in values.iter().enumerate() {
        for k in 0..N {
            sums[k] = simd.mul_add_e_f64s(x[k][i], value, sums[k]);
        }
    }
    for (out, sum) in out[..N].iter_mut().zip(sums) {
        *out += simd.reduce_sum_f64s(sum);
    }
}

#[pulp::with_simd(add_moments = Arch::new())]
#[inline(always)]
pub(super) fn add_moments_in<'a, S: Simd>(
    simd: S,
    panel: Panel<'a>,
    columns: &'a [usize],
    centres: &'a [f64],
    values_and_weights: [&'a [f64]; 2],
    out: &'a mut [Moments],
) {
    for ((&column, &centre), out) in columns.iter().zip(centres).zip(out) {
        let moments = column_moments_in(simd, panel.column(column), centre, values_and_weights);
        out.cross += moments.cross;
        out.squares += moments.squares;
    }
}

#[pulp::with_simd(column_moments = Arch::new())]
#[inline(always)]
pub(super) fn column_moments_in<'a, S: Simd>(
    simd: S,
    x: &'a [f64],
    centre: f64,
    values_and_weights: [&'a [f64]; 2],
) -> Moments {
    let x = S::as_simd_f64s(x).0;
    let values = &S::as_simd_f64s(values_and_weights[0]).0[..x.len()];
    let weights = &S::as_simd_f64s(values_and_weights[1]).0[..x.len()];
    let (mut cross, mut squares) = ([simd.splat_f64s(0.0); 2], [simd.splat_f64s(0.0); 2]);
    for i in 0..x.len() {
        let centred = simd.sub_f64s(x[i], simd.splat_f64s(centre));
        // Swapping two running sums keeps two chains of additions in flight.
        cross = [cross[1], simd.mul_add_e_f64s(centred, values[i], cross[0])];
        squares = [
            squares[1],
            simd.mul_add_e_f64s(simd.mul_f64s(centred, centred), weights[i], squares[0]),
        ];
    }
    Moments {
        cross: simd.reduce_sum_f64s(simd.add_f64s(cross[0], cross[1])),
        squares: simd.reduce_sum_f64s(simd.add_f64s(squares[0], squares[1])),
    }
}

/// Adds to the upper triangle of `X' W X`, in the columns from position `from` on.
#[pulp::with_simd(add_upper_gram = Arch::new())]
#[inline(always)]
pub(super) fn add_upper_gram_in<'a, S: Simd>(
    simd: S,
    panel: Panel<'a>,
    columns: &'a [usize],
    from: usize,
    weights: &'a [f64],
    gram: &'a mut Mat<f64>,
) {
    let weights = S::as_simd_f64s(weights).0;
    let mut scratch = WEIGHTED.take().unwrap_or_else(|| Mat::zeros(TALLEST_PANEL * WIDEST, 1));
    let weighted = S::as_mut_simd_f64s(scratch.col_as_slice_mut(0)).0;
    let mut end = columns.len();
    // From the right, so that an incomplete group meets the fewest other columns.
    while end > from {
        let count = tile_width::<S>().min(end - from);
        with_width!(count, add_gram_columns(simd, panel, &columns[..end], weights, weighted, gram));
        end -= count;
    }
    WEIGHTED.set(Some(scratch));
}

/// Adds to the columns of the last `N` that are listed: first their own triangle, which leaves them
/// in `weighted`, and then the tiles above it.
#[inline(always)]
fn add_gram_columns<S: Simd, const N: usize>(
    simd: S,
    panel: Panel,
    columns: &[usize],
    weights: &[S::f64s],
    weighted: &mut [S::f64s],
    gram: &mut Mat<f64>,
) {
    let (start, length) = (columns.len() - N, weights.len());
    let weighted = &mut weighted.as_chunks_mut::<N>().0[..length];
    let x = group::<S, N>(panel, &columns[start..], length);
    let mut sums = [[simd.splat_f64s(0.0); N]; N];
    for i in 0..length {
        let mut row = [weights[i]; N];
        for j in 0..N {
            row[j] = x[j][i];
            let wx = simd.mul_f64s(row[j], weights[i]);
            weighted[i][j] = wx;
            for k in 0..N {
                if k <= j {
                    sums[j][k] = simd.mul_add_e_f64s(row[k], wx, sums[j][k]);
                }
            }
        }
    }
    for (j, totals) in (start..).zip(totals(simd, sums)) {
        let entries = &mut gram.col_as_slice_mut(j)[start..=j];
        entries.iter_mut().zip(totals).for_each(|(entry, total)| *entry += total);
    }
    for_each_strip!(start, |top, HEIGHT| [4 2 1] {
        let totals = tile(simd, group::<S, HEIGHT>(panel, &columns[top..], length), weighted);
        for (j, totals) in (start..).zip(totals) {
            let entries = &mut gram.col_as_slice_mut(j)[top..top + HEIGHT];
            entries.iter_mut().zip(totals).for_each(|(entry, total)| *entry += total);
        }
    });
}

/// The products of each of `x` with each column of `wx`.
#[inline(always)]
fn tile<S: Simd, const M: usize, const N: usize>(
    simd: S,
    x: [&[S::f64s]; M],
    wx: &[[S::f64s; N]],
) -> [[f64; M]; N] {
    let mut sums = [[simd.splat_f64s(0.0); M]; N];
    for (i, wx) in wx.iter().enumerate() {
        for k in 0..M {
            for j in 0..N {
                sums[j][k] = simd.mul_add_e_f64s(x[k][i], wx[j], sums[j][k]);
            }
        }
    }
    totals(simd, sums)
}

#[inline(always)]
fn totals<S: Simd, const M: usize, const N: usize>(
    simd: S,
    sums: [[S::f64s; M]; N],
) -> [[f64; M]; N] {
    let mut totals = [[0.0; M]; N];
    for j in 0..N {
        for k in 0..M {
            totals[j][k] = simd.reduce_sum_f64s(sums[j][k]);
        }
    }
    totals
}

/// Adds `|R x|^2` for each row `x` and a lower triangular `R`.
#[pulp::with_simd(add_squared_lengths = Arch::new())]
#[inline(always)]
pub(super) fn add_squared_lengths_in<'a, S: Simd>(
    simd: S,
    panel: Panel<'a>,
    root: &'a Mat<f64>,
    out: &'a mut [f64],
) {
    let out = S::as_mut_simd_f64s(out).0;
    let mut end = root.nrows();
    while end > 0 {
        let start = end.saturating_sub(tile_width::<S>());
        with_width!(end - start, add_band_squares(simd, panel, root, end, out));
        end = start;
    }
}

/// The part of that from the `N` rows of `R` before `end`.
#[inline(always)]
fn add_band_squares<S: Simd, const N: usize>(
    simd: S,
    panel: Panel,
    root: &Mat<f64>,
    end: usize,
    out: &mut [S::f64s],
) {
    let term = |j| (S::as_simd_f64s(panel.column(j)).0, strip(root.col_as_slice(j), end - N));
    let terms: Vec<(&[S::f64s], [f64; N])> = (0..end).map(term).collect();
    for_each_strip!(out.len(), |first, HEIGHT| [4 2 1] {
        let mut sums = [[simd.splat_f64s(0.0); HEIGHT]; N];
        for (column, factors) in &terms {
            let x: [S::f64s; HEIGHT] = strip(column, first);
            for j in 0..N {
                for k in 0..HEIGHT {
                    sums[j][k] = simd.mul_add_e_f64s(x[k], simd.splat_f64s(factors[j]), sums[j][k]);
                }
            }
        }
        for (k, out) in out[first..][..HEIGHT].iter_mut().enumerate() {
            for sums in &sums {
                *out = simd.mul_add_e_f64s(sums[k], sums[k], *out);
            }
        }
    });
}
