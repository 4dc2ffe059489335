//! Vectorised products on one dense panel. Unlike a general matrix product they weight rows and
//! pick columns in place, which for narrow panels costs less than the copy would.

use faer::Mat;
use pulp::{Arch, Simd};

use super::Moments;

/// The most columns read together in a product with a vector.
const WIDEST: usize = 8;

/// Three by four sums of a Gram matrix, with their operands, fit in sixteen registers.
const GROUP: usize = 4;
pub(super) const WEIGHTED_GROUP: usize = 3;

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

/// Adds to the upper triangle of `X' W X`, in the columns from position `from` on. `weighted` is
/// scratch space of [`WEIGHTED_GROUP`] columns.
#[pulp::with_simd(add_upper_gram = Arch::new())]
#[inline(always)]
pub(super) fn add_upper_gram_in<'a, S: Simd>(
    simd: S,
    panel: &'a Mat<f64>,
    columns: &'a [usize],
    from: usize,
    weights: &'a [f64],
    weighted: &'a mut Mat<f64>,
    gram: &'a mut Mat<f64>,
) {
    let weights = S::as_simd_f64s(weights).0;
    let mut end = columns.len();
    // From the right, so that an incomplete group meets the fewest other columns.
    while end > from {
        let start = end.saturating_sub(WEIGHTED_GROUP).max(from);
        for (k, &column) in columns[start..end].iter().enumerate() {
            let source = S::as_simd_f64s(panel.col_as_slice(column)).0.iter().zip(weights);
            for (target, (&x, &weight)) in
                S::as_mut_simd_f64s(weighted.col_as_slice_mut(k)).0.iter_mut().zip(source)
            {
                *target = simd.mul_f64s(x, weight);
            }
        }
        let wx = group::<S, WEIGHTED_GROUP>(weighted, &[0, 1, 2], weights.len());
        for top in (0..end).step_by(GROUP) {
            let columns = &columns[top..end];
            let totals = match columns.len() {
                1 | 2 => tile::<S, 2>(simd, panel, columns, wx),
                3 => tile::<S, 3>(simd, panel, columns, wx),
                _ => tile::<S, GROUP>(simd, panel, columns, wx),
            };
            for (j, totals) in (start..end).zip(totals) {
                for (entry, total) in
                    gram.col_as_slice_mut(j)[..=j].iter_mut().skip(top).zip(totals)
                {
                    *entry += total;
                }
            }
        }
        end = start;
    }
}

/// The products of the first `N` listed columns with each weighted one.
#[inline(always)]
fn tile<S: Simd, const N: usize>(
    simd: S,
    panel: &Mat<f64>,
    columns: &[usize],
    wx: [&[S::f64s]; WEIGHTED_GROUP],
) -> [[f64; GROUP]; WEIGHTED_GROUP] {
    let x = group::<S, N>(panel, columns, wx[0].len());
    let mut sums = [[simd.splat_f64s(0.0); N]; WEIGHTED_GROUP];
    for (i, ((&first, &second), &third)) in wx[0].iter().zip(wx[1]).zip(wx[2]).enumerate() {
        for (k, x) in x.iter().enumerate() {
            for (sums, weighted) in sums.iter_mut().zip([first, second, third]) {
                sums[k] = simd.mul_add_e_f64s(x[i], weighted, sums[k]);
            }
        }
    }
    let mut totals = [[0.0; GROUP]; WEIGHTED_GROUP];
    for (totals, sums) in totals.iter_mut().zip(sums) {
        for (total, sum) in totals.iter_mut().zip(sums) {
            *total = simd.reduce_sum_f64s(sum);
        }
    }
    totals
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
