//! Vectorised products on one dense panel. Unlike a general matrix product they weight rows and
//! pick columns in place, which for narrow panels costs less than the copy would.

use faer::Mat;
use pulp::{Arch, Simd};

use super::Moments;
use super::dense::PANEL_ROWS;

/// Columns read together, sharing each load of the other operand.
const GROUP: usize = 4;

/// Three by four sums, with their operands, fit in sixteen registers.
const WEIGHTED_GROUP: usize = 3;

#[repr(align(64))]
struct Weighted([[f64; PANEL_ROWS]; WEIGHTED_GROUP]);

/// The listed columns as vectors; a short list repeats its last column.
#[inline(always)]
fn group<'a, S: Simd>(
    panel: &'a Mat<f64>,
    columns: &[usize],
    length: usize,
) -> [&'a [S::f64s]; GROUP] {
    let mut group: [&[S::f64s]; GROUP] = [&[]; GROUP];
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
        let (mut picked, mut factors, mut count) = ([0; GROUP], [simd.splat_f64s(0.0); GROUP], 0);
        while count < GROUP && next < columns.len() {
            if beta[next] != 0.0 {
                (picked[count], factors[count]) = (columns[next], simd.splat_f64s(beta[next]));
                count += 1;
            }
            next += 1;
        }
        if count == 0 {
            return;
        }
        let x = group::<S>(panel, &picked[..count], eta.len());
        for (i, eta) in eta.iter_mut().enumerate() {
            for k in 0..GROUP {
                *eta = simd.mul_add_e_f64s(x[k][i], factors[k], *eta);
            }
        }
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
    for (columns, out) in columns.chunks(GROUP).zip(out.chunks_mut(GROUP)) {
        let x = group::<S>(panel, columns, values.len());
        let mut sums = [simd.splat_f64s(0.0); GROUP];
        for (i, &value) in values.iter().enumerate() {
            for k in 0..GROUP {
                sums[k] = simd.mul_add_e_f64s(x[k][i], value, sums[k]);
            }
        }
        for (out, sum) in out.iter_mut().zip(sums) {
            *out += simd.reduce_sum_f64s(sum);
        }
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
    let length = weights.len();
    let mut weighted = Weighted([[0.0; PANEL_ROWS]; WEIGHTED_GROUP]);
    for start in (from..columns.len()).step_by(WEIGHTED_GROUP) {
        let end = columns.len().min(start + WEIGHTED_GROUP);
        for (target, &column) in weighted.0.iter_mut().zip(&columns[start..end]) {
            let source = S::as_simd_f64s(panel.col_as_slice(column)).0.iter().zip(weights);
            for (target, (&x, &weight)) in S::as_mut_simd_f64s(target).0.iter_mut().zip(source) {
                *target = simd.mul_f64s(x, weight);
            }
        }
        let mut wx: [&[S::f64s]; WEIGHTED_GROUP] = [&[]; WEIGHTED_GROUP];
        for (wx, values) in wx.iter_mut().zip(&weighted.0) {
            *wx = &S::as_simd_f64s(values).0[..length];
        }
        for top in (0..end).step_by(GROUP) {
            let x = group::<S>(panel, &columns[top..end], length);
            let mut sums = [[simd.splat_f64s(0.0); GROUP]; WEIGHTED_GROUP];
            for i in 0..length {
                for k in 0..GROUP {
                    for j in 0..WEIGHTED_GROUP {
                        sums[j][k] = simd.mul_add_e_f64s(x[k][i], wx[j][i], sums[j][k]);
                    }
                }
            }
            let mut totals = [[0.0; GROUP]; WEIGHTED_GROUP];
            for j in 0..WEIGHTED_GROUP {
                for k in 0..GROUP {
                    totals[j][k] = simd.reduce_sum_f64s(sums[j][k]);
                }
            }
            for (j, totals) in (start..end).zip(totals) {
                for (entry, total) in
                    gram.col_as_slice_mut(j)[..=j].iter_mut().skip(top).zip(totals)
                {
                    *entry += total;
                }
            }
        }
    }
}

/// Adds each row's sum of squares over the first `width` columns.
#[pulp::with_simd(add_row_squares = Arch::new())]
#[inline(always)]
pub(super) fn add_row_squares_in<'a, S: Simd>(
    simd: S,
    matrix: &'a Mat<f64>,
    width: usize,
    out: &'a mut [f64],
) {
    let out = S::as_mut_simd_f64s(out).0;
    for column in 0..width {
        for (out, &x) in out.iter_mut().zip(S::as_simd_f64s(matrix.col_as_slice(column)).0) {
            *out = simd.mul_add_e_f64s(x, x, *out);
        }
    }
}
