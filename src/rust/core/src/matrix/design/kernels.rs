//! Vectorised products on one dense panel. Unlike a general matrix product they weight rows and
//! pick columns in place, which for narrow panels costs less than the copy would.

use faer::Mat;
use pulp::{Arch, Simd};

use super::Moments;
use crate::matrix::linalg::{for_each_strip, strip};

/// The most columns read together in a product with a vector.
const WIDEST: usize = 8;

/// A tile of sums has this many by [`tile_width`], which with their operands fill the registers.
const TILE_HEIGHT: usize = 4;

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
    panel: &'a Mat<f64>,
    columns: &[usize],
    length: usize,
) -> [&'a [S::f64s]; N] {
    let mut group: [&[S::f64s]; N] = [&[]; N];
    for (k, member) in group.iter_mut().enumerate() {
        *member =
            &S::as_simd_f64s(panel.col_as_slice(columns[k.min(columns.len() - 1)])).0[..length];
    }
    group
}

#[pulp::with_simd(add_product = Arch::new())]
#[inline(always)]
pub(super) fn add_product_in<'a, S: Simd>(
    simd: S,
    panel: &'a Mat<f64>,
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
    panel: &Mat<f64>,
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
    panel: &'a Mat<f64>,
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
    panel: &Mat<f64>,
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
    panel: &'a Mat<f64>,
    columns: &'a [usize],
    centres: &'a [f64],
    values_and_weights: [&'a [f64]; 2],
    out: &'a mut [Moments],
) {
    for ((&column, &centre), out) in columns.iter().zip(centres).zip(out) {
        let moments =
            column_moments_in(simd, panel.col_as_slice(column), centre, values_and_weights);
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
    panel: &'a Mat<f64>,
    columns: &'a [usize],
    from: usize,
    weights: &'a [f64],
    gram: &'a mut Mat<f64>,
) {
    let weights = S::as_simd_f64s(weights).0;
    let mut scratch = Mat::zeros(panel.nrows() * tile_width::<S>().min(columns.len() - from), 1);
    let weighted = S::as_mut_simd_f64s(scratch.col_as_slice_mut(0)).0;
    let mut end = columns.len();
    // From the right, so that an incomplete group meets the fewest other columns.
    while end > from {
        let start = end.saturating_sub(tile_width::<S>()).max(from);
        for (&column, weighted) in
            columns[start..end].iter().zip(weighted.chunks_mut(weights.len()))
        {
            let source = S::as_simd_f64s(panel.col_as_slice(column)).0.iter().zip(weights);
            for (target, (&x, &weight)) in weighted.iter_mut().zip(source) {
                *target = simd.mul_f64s(x, weight);
            }
        }
        with_width!(end - start, add_gram_columns(simd, panel, &columns[..end], weighted, gram));
        end = start;
    }
}

/// Adds to the columns of the last `N` that are listed, which `weighted` holds.
#[inline(always)]
fn add_gram_columns<S: Simd, const N: usize>(
    simd: S,
    panel: &Mat<f64>,
    columns: &[usize],
    weighted: &[S::f64s],
    gram: &mut Mat<f64>,
) {
    let length = S::as_simd_f64s(panel.col_as_slice(columns[0])).0.len();
    let wx: [&[S::f64s]; N] = std::array::from_fn(|k| &weighted[k * length..][..length]);
    for top in (0..columns.len()).step_by(TILE_HEIGHT) {
        let rest = &columns[top..];
        let totals = match rest.len() {
            1 | 2 => tile::<S, 2, N>(simd, group::<S, _>(panel, rest, length), wx),
            _ => tile::<S, TILE_HEIGHT, N>(simd, group::<S, _>(panel, rest, length), wx),
        };
        for (j, totals) in (columns.len() - N..).zip(totals) {
            for (entry, total) in gram.col_as_slice_mut(j)[..=j].iter_mut().skip(top).zip(totals) {
                *entry += total;
            }
        }
    }
}

/// The products of each of `x` with each of `wx`.
#[inline(always)]
fn tile<S: Simd, const M: usize, const N: usize>(
    simd: S,
    x: [&[S::f64s]; M],
    wx: [&[S::f64s]; N],
) -> [[f64; TILE_HEIGHT]; N] {
    let mut sums = [[simd.splat_f64s(0.0); M]; N];
    for i in 0..wx[0].len() {
        for k in 0..M {
            for j in 0..N {
                sums[j][k] = simd.mul_add_e_f64s(x[k][i], wx[j][i], sums[j][k]);
            }
        }
    }
    let mut totals = [[0.0; TILE_HEIGHT]; N];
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
    panel: &'a Mat<f64>,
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
    panel: &Mat<f64>,
    root: &Mat<f64>,
    end: usize,
    out: &mut [S::f64s],
) {
    let term = |j| (S::as_simd_f64s(panel.col_as_slice(j)).0, strip(root.col_as_slice(j), end - N));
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
